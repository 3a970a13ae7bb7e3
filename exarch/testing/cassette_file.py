"""A cassette's contents, in vcrpy's format."""

import json
from dataclasses import dataclass, field
from http.client import responses as reasons
from pathlib import Path
from typing import Any, NamedTuple

from exarch import storage
from exarch.errors import ConfigError
from exarch.testing import first_version

try:
    import yaml
    from vcr.request import Request
    from vcr.serialize import deserialize, serialize
    from vcr.serializers import yamlserializer
except ModuleNotFoundError:
    raise ConfigError(
        'Cassettes need the `testing` extra. In a clone of exarch, run: pip install ".[testing]"'
    ) from None

VERSION = 2
UNANSWERED, NEVER_LEFT = 0, 1
"""In place of a status, for a request whose connection failed."""
_SETTING_URL = "https://exarch.invalid/setting"  # vcrpy's format has no other place for it


@dataclass(eq=False)
class Exchange:
    method: str
    url: str
    asked: dict[str, Any] = field(default_factory=dict)
    """For a completion. It is stored in place of the request's body."""
    body: Any = None
    """The JSON of any other request."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    response: bytearray = field(default_factory=bytearray)
    service: str | None = None
    """Known only while recording."""


class Cassette(NamedTuple):
    setting: dict[str, Any]
    exchanges: list[Exchange]
    version: int = VERSION


def save(path: Path, cassette: Cassette) -> None:
    described = bytearray(json.dumps({"version": cassette.version, **cassette.setting}).encode())
    exchanges = [Exchange("GET", _SETTING_URL, response=described), *cassette.exchanges]
    bodies = ({"asked": each.asked} if each.asked else each.body for each in exchanges)
    requests = [
        Request(each.method, each.url, body and json.dumps(body), {})
        for each, body in zip(exchanges, bodies, strict=True)
    ]
    responses = [
        {
            "status": {"code": each.status, "message": reasons.get(each.status, "")},
            "headers": {name: [value] for name, value in each.headers.items()},
            "body": {"string": bytes(each.response)},
        }
        for each in exchanges
    ]
    storage.write_private(path, serialize({"requests": requests, "responses": responses}, yamlserializer).encode())


def load(path: Path) -> Cassette:
    try:
        with storage.explained(f"read {path}"):
            first, *pairs = zip(*deserialize(path.read_text("utf-8"), yamlserializer), strict=True)
        setting = json.loads(first[1]["body"]["string"])
        if (version := setting["version"]) > VERSION:
            raise ConfigError(f"{path} has format version {version}, from a newer exarch. Upgrade exarch to replay it.")
        return Cassette(setting, [_exchange(request, response, version) for request, response in pairs], version)
    except yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError:
        raise ConfigError(f"{path} is damaged, or is not exarch's cassette. Delete it to record again.") from None


def _exchange(request: Any, response: Any, version: int) -> Exchange:
    body = json.loads(request.body) if request.body else None
    asked = body and (first_version.read_back(request.uri, body) if version == 1 else body.get("asked"))
    headers = {name: values[0] for name, values in response["headers"].items()}
    status, data = response["status"]["code"], bytearray(response["body"]["string"])
    return Exchange(request.method, request.uri, asked or {}, None if asked else body, status, headers, data)
