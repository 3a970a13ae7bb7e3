"""Leaving out of a cassette whatever identifies an account. Request headers are never kept at all."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from exarch._util import jsonio
from exarch.testing.tape import Exchange
from exarch.types.secret import Secret

_KEPT_HEADERS = re.compile(r"content-type|retry-after.*")
_KEPT_ON_FAILURE = re.compile(r"content-type|retry-after.*|.*ratelimit.*")
_ID_FIELDS = re.compile(
    r"(user|account|org|organization|workspace|project|team|creator_user)(_?id|_uuid)?|owned_by|email|label"
    r"|safety_identifier|prompt_cache_key|session_?id|workspace_?name",
    re.IGNORECASE,
)
_ENVELOPES = ("response", "error", "metadata", "details", "data", "models")
_IDS_IN_PROSE = re.compile(
    r"\b(?:org|proj|user|wrkspc|wrk|acct|oaiapp)[-_][A-Za-z0-9]{12,}|\bprojects?(?:_number)?[/: ]\d{6,}"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\bsk-[\w*.-]{6,}|[\w.+-]{1,64}@[\w-]+\.[\w.-]+"
)
_EVENT = re.compile(rb"(?m)^(data: ?)(\{.*\})")


def scrubbed(exchanges: list[Exchange], secrets: Collection[Secret], connected: set[str]) -> list[Exchange]:
    called = (
        each.body.get("model") or each.url.rpartition("/")[2].partition(":")[0] for each in exchanges if each.body
    )
    models, kept = connected.union(called), []
    for each in exchanges:
        answer = bytes(each.answer)
        # Resolving a model reads every account's listing, of which a replay needs only that model's entry.
        if each.method == "GET" and models and not (each.status == 200 and (answer := _only(models, answer))):
            continue
        pattern = _KEPT_HEADERS if each.status == 200 else _KEPT_ON_FAILURE
        headers = {name: value for name, value in each.headers.items() if pattern.fullmatch(name)}
        answer = _anonymous(answer, failed=each.status != 200)
        body = json.loads(_redacted(json.dumps(each.body).encode(), secrets))
        kept.append(replace(each, body=body, headers=headers, answer=bytearray(_redacted(answer, secrets))))
    return kept


def _redacted(data: bytes, secrets: Collection[Secret]) -> bytes:
    text = data.decode(errors="surrogateescape")  # a stream may have broken off inside a character
    for secret in secrets:
        text = secret.redact(text)
    return text.encode(errors="surrogateescape")


def _only(models: set[str], listing: bytes) -> bytes:
    page = jsonio.decode_or_text(listing)
    for key in ("data", "models"):
        if isinstance(entries := jsonio.dig(page, key), list):
            needed = [entry for entry in entries if _is_one_of(models, entry)]
            page[key] = needed or ([{}] if page.get("has_more") else [])  # an empty page would end the paging
            return json.dumps(page).encode() if page[key] or page.get("nextPageToken") else b""
    return listing


def _is_one_of(models: set[str], entry: Any) -> bool:
    name = str(jsonio.dig(entry, "id") or jsonio.dig(entry, "slug") or jsonio.dig(entry, "name"))
    return any(name.removeprefix("models/") in (model, model.rpartition(":")[0]) or name == model for model in models)


def _anonymous(answer: bytes, *, failed: bool) -> bytes:
    def cleaned(data: bytes) -> bytes:
        if not isinstance(value := jsonio.decode_or_text(data), dict | list):
            return _IDS_IN_PROSE.sub("[redacted]", data.decode(errors="replace")).encode() if failed else data
        return data if (clean := _without_ids(value, failed)) == value else json.dumps(clean).encode()

    return _EVENT.sub(lambda event: event[1] + cleaned(event[2]), answer) if _EVENT.search(answer) else cleaned(answer)


def _without_ids(value: Any, in_error: bool) -> Any:
    """It looks only in envelopes, since a model's own output may use the same names."""
    if isinstance(value, str):
        return _IDS_IN_PROSE.sub("[redacted]", value) if in_error else value
    if isinstance(value, list):
        return [_without_ids(each, in_error) for each in value]
    if not isinstance(value, dict):
        return value
    in_error = in_error or value.get("type") == "error"
    return {
        key: _without_ids(child, in_error or key == "error") if in_error or key in _ENVELOPES else child
        for key, child in value.items()
        if not (child and _ID_FIELDS.fullmatch(key))
    }
