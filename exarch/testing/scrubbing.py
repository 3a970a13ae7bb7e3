"""Leaving out of a cassette whatever identifies an account. Request headers are never kept at all."""

import json
import re
import struct
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from exarch._util import jsonio
from exarch.faults import request_ids
from exarch.testing.cassette_file import Exchange

_KEPT_HEADERS = re.compile("|".join(("content-type", "retry-after.*", "x-goog-upload-.*", *request_ids.HEADERS)))
_KEPT_ON_FAILURE = re.compile(rf"{_KEPT_HEADERS.pattern}|.*ratelimit.*|x-amzn-errortype")
_LISTINGS = re.compile(r"(?:models|/inference-profiles|/deployments|/endpoints|/api/tags)$")
_LISTS_OF_MODELS = ("data", "models", "publisherModels", "modelSummaries", "inferenceProfileSummaries")
_NAMES_OF_A_MODEL = ("id", "slug", "modelId", "inferenceProfileId", "name")
_PROJECT_IN_URL = re.compile(r"/projects/[^/]+/(?=locations/)")
_ID_FIELDS = re.compile(
    r"(user|account|org|organization|workspace|project|team|creator_user)(_?id|_uuid)?|owned_by|email|label"
    r"|safety_identifier|prompt_cache_key|session_?id|workspace_?name",
    re.IGNORECASE,
)
_ENVELOPES = ("response", "error", "metadata", "details", "data", "models")
_IDS_IN_PROSE = re.compile(
    r"\b(?:org|proj|user|wrkspc|wrk|acct|oaiapp)[-_][A-Za-z0-9]{12,}|\bprojects?(?:_number)?[/: ]\d{6,}"
    r"|(?<=:)\d{12}(?=:)|\bprojects/[\w.:-]+"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\bsk-[\w*.-]{6,}|[\w.+-]{1,64}@[\w-]+\.[\w.-]+"
)
_EVENT = re.compile(rb"(?m)^(data: ?)(\{.*\})")


def scrubbed(exchanges: list[Exchange], redact: Callable[[str], str], models: set[str]) -> list[Exchange]:
    kept = []
    for each in exchanges:
        response, failed = bytes(each.response), not 200 <= each.status < 300
        # Resolving a model reads every account's listing, of which a replay needs only that model's entry.
        is_listing = each.method == "GET" and _LISTINGS.search(urlsplit(each.url).path)
        if is_listing and models and (failed or not (response := _only(models, response))):
            continue
        pattern = _KEPT_ON_FAILURE if failed else _KEPT_HEADERS
        headers = {name: redact(value) for name, value in each.headers.items() if pattern.fullmatch(name)}
        if "amazon.eventstream" in headers.get("content-type", ""):
            response = _in_frames(response, redact)
        else:
            response = _redacted(_anonymous(response, failed=failed), redact)
        asked, body = json.loads(redact(json.dumps([each.asked, each.body])))
        url = _PROJECT_IN_URL.sub("/projects/replayed/", each.url)
        kept.append(replace(each, url=url, asked=asked, body=body, headers=headers, response=bytearray(response)))
    return kept


def _redacted(data: bytes, redact: Callable[[str], str]) -> bytes:
    text = data.decode(errors="surrogateescape")  # a stream may have broken off inside a character
    return redact(text).encode(errors="surrogateescape")


def _in_frames(stream: bytes, redact: Callable[[str], str]) -> bytes:
    """AWS's frames carry their lengths and checksums, so one whose payload changes is put together again."""
    frames, at = [], 0
    while len(stream) - at >= 16 and 16 <= (size := int.from_bytes(stream[at : at + 4])) <= len(stream) - at:
        frame, at = stream[at : at + size], at + size
        start = 12 + int.from_bytes(frame[4:8])
        headers, payload = frame[12:start], frame[start:-4]
        clean = _redacted(_anonymous(payload, failed=True) if b"exception" in headers else payload, redact)
        if clean != payload:
            frame = _checksummed(
                _checksummed(struct.pack(">II", start + len(clean) + 4, len(headers))) + headers + clean
            )
        frames.append(frame)
    return b"".join(frames) + _redacted(stream[at:], redact)


def _checksummed(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4)


def _only(models: set[str], listing: bytes) -> bytes:
    page = jsonio.decode_or_text(listing)
    if isinstance(page, list):
        needed = [entry for entry in page if _is_one_of(models, entry)]
        return json.dumps(needed).encode() if needed else b""
    for key in _LISTS_OF_MODELS:
        if isinstance(entries := jsonio.dig(page, key), list):
            needed = [entry for entry in entries if _is_one_of(models, entry)]
            page[key] = needed or ([{}] if page.get("has_more") else [])  # an empty page would end the paging
            goes_on = page.get("nextPageToken") or page.get("nextToken")
            return json.dumps(page).encode() if page[key] or goes_on or key.endswith("Summaries") else b""
    return listing


def _is_one_of(models: set[str], entry: Any) -> bool:
    name = str(next(filter(None, (jsonio.dig(entry, key) for key in _NAMES_OF_A_MODEL)), None))
    bare = name.rpartition("models/")[2]
    return any(bare in (model, model.rpartition(":")[0], model.partition(".")[2]) or name == model for model in models)


def _anonymous(response: bytes, *, failed: bool) -> bytes:
    def cleaned(data: bytes) -> bytes:
        if not isinstance(value := jsonio.decode_or_text(data), dict | list):
            return _IDS_IN_PROSE.sub("[redacted]", data.decode(errors="replace")).encode() if failed else data
        return data if (clean := _without_ids(value, failed)) == value else json.dumps(clean).encode()

    return (
        _EVENT.sub(lambda event: event[1] + cleaned(event[2]), response)
        if _EVENT.search(response)
        else cleaned(response)
    )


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
