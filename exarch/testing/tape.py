"""A cassette's contents, in vcrpy's format."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from http.client import responses as reasons
from pathlib import Path
from typing import Any

from exarch import storage
from exarch.errors import ConfigError

try:
    import yaml
    from vcr.request import Request
    from vcr.serialize import deserialize, serialize
    from vcr.serializers import yamlserializer
except ModuleNotFoundError:
    raise ConfigError(
        'Cassettes need the `testing` extra. In a clone of exarch, run: pip install ".[testing]"'
    ) from None

VERSION = 1
_SETTING_URL = "https://exarch.invalid/setting"  # vcrpy's format has no other place for it
_LOOPBACK = re.compile(r"^(https?://)(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?(?=/)")


@dataclass
class Exchange:
    method: str
    url: str
    body: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    answer: bytearray = field(default_factory=bytearray)

    @classmethod
    def asking(cls, method: str, url: str, body: bytes | None) -> Exchange:
        sent = json.loads(body) if body else None
        if sent:
            sent.pop("prompt_cache_key", None)  # it differs in each process
        return cls(method, url, sent)

    @property
    def place(self) -> str:
        """A local server's port differs from run to run."""
        return _LOOPBACK.sub(r"\1localhost", self.url)

    def asks_the_same(self, other: Exchange) -> bool:
        if (self.method, self.place) != (other.method, other.place):
            return False
        return self.body == other.body or bool(self._redacted and self._redacted.fullmatch(json.dumps(other.body)))

    @cached_property
    def _redacted(self) -> re.Pattern[str] | None:
        """Where the prompt held the key, or a placeholder that served as one, any word will do."""
        pieces = json.dumps(self.body).split("[redacted]")
        return re.compile(r'[^\s"]+'.join(map(re.escape, pieces))) if len(pieces) > 1 else None


def save(path: Path, setting: dict[str, Any], exchanges: list[Exchange]) -> None:
    described = bytearray(json.dumps({"version": VERSION, **setting}).encode())
    exchanges = [Exchange("GET", _SETTING_URL, None, answer=described), *exchanges]
    requests = [Request(each.method, each.url, each.body and json.dumps(each.body), {}) for each in exchanges]
    responses = [
        {
            "status": {"code": each.status, "message": reasons.get(each.status, "")},
            "headers": {name: [value] for name, value in each.headers.items()},
            "body": {"string": bytes(each.answer)},
        }
        for each in exchanges
    ]
    storage.write_private(path, serialize({"requests": requests, "responses": responses}, yamlserializer).encode())


def load(path: Path) -> tuple[dict[str, Any], list[Exchange]]:
    try:
        with storage.explained(f"read {path}"):
            pairs = zip(*deserialize(path.read_text("utf-8"), yamlserializer), strict=True)
        first, *exchanges = (_exchange(*pair) for pair in pairs)
        setting = json.loads(first.answer)
        version = setting["version"]
    except (yaml.YAMLError, ValueError, KeyError, TypeError):
        raise ConfigError(f"{path} is damaged, or is not exarch's cassette. Delete it to record again.") from None
    if version > VERSION:
        raise ConfigError(f"{path} has format version {version}, from a newer exarch. Upgrade exarch to replay it.")
    return setting, exchanges


def _exchange(request: Any, response: Any) -> Exchange:
    exchange = Exchange.asking(request.method, request.uri, request.body)
    exchange.status, exchange.answer = response["status"]["code"], bytearray(response["body"]["string"])
    exchange.headers = {name: values[0] for name, values in response["headers"].items()}
    return exchange
