"""The format of one result's line."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from exarch import errors
from exarch._util import jsonio
from exarch.batch.run.outcome import Outcome
from exarch.batch.store.job import Job
from exarch.errors import ExarchError, ProviderError, TruncatedError

VERSION = 1
Line = dict[str, Any]
_START = b'{"row":'
_OPENING = re.compile(rb'\{"row":(\d*|\d+,"?i?n?p?u?t?"?|\d+,"input":.*)', re.DOTALL)
_OTHER_NEWLINES = re.compile(rb"\xc2\x85|\xe2\x80[\xa8\xa9]")
_FACTS = ("remedy", "status", "blocker", "limit", "sent", "resets_at")
_SHAPE = {"row": int, "usage": dict, "model": str, "error": dict | None, "text": str | None, "role": str | None}


def compose(line_id: str, row: int, shown: bytes, key: str, role: str | None, job: Job, outcome: Outcome) -> bytes:
    """`shown` is the row as JSON."""
    reached = {"max_tokens": job.max_tokens} if outcome.stop_reason == "length" and not outcome.error else {}
    rest = {
        "text": outcome.text,
        "value": outcome.value,
        "stop_reason": outcome.stop_reason,
        "usage": outcome.usage.to_json(),
        "error": outcome.error and _error_json(outcome.error),
        "model": job.model,
        "role": role,
        "exarch": {"version": VERSION, "id": line_id, "key": key, "job": job.marks, **reached},
    }
    return _one_line(b'%b%d,"input":%b,%b' % (_START, row, shown, jsonio.encode(rest)[1:]))


def moved(line: bytes, row: int, shown: bytes) -> bytes:
    """The same result, for a row that has another place or other unused columns."""
    return _one_line(jsonio.encode(from_json(line) | {"row": row, "input": from_json(shown)}))


def _one_line(data: bytes) -> bytes:
    """Some readers split lines at U+2028 and its kin."""
    if not data.isascii():
        data = _OTHER_NEWLINES.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), data)
    return data + b"\n"


def version_of(line: Any) -> int | None:
    """None unless exarch wrote this."""
    version = jsonio.dig(line, "exarch", "version")
    if not isinstance(version, int) or version > VERSION:
        return version if isinstance(version, int) else None
    whole = all(isinstance(line.get(name, ...), kind) for name, kind in _SHAPE.items())
    stamped = all(isinstance(line["exarch"].get(name), str) for name in ("id", "key", "job"))
    return version if whole and stamped and line.keys() >= {"input", "value", "stop_reason"} else None


def is_torn(data: bytes) -> bool:
    """Whether this, which is not JSON, is what is left of a write that did not finish."""
    start, _, rest = data.strip().rstrip(b"\0").partition(b"\0")  # a power cut can leave zeros for part of it
    begins_well = _START.startswith(start) or bool(_OPENING.fullmatch(start))
    return begins_well and (not rest or rest.endswith(b"}}"))


def _error_json(error: ExarchError) -> dict[str, Any]:
    facts = {name: value for name in _FACTS if (value := getattr(error, name, None))}
    if isinstance(error, TruncatedError):
        facts["cut_short"] = error.cut_short.kind
    return {"type": type(error).__name__, "message": getattr(error, "summary", str(error)), **facts}


def error_from(data: dict[str, Any]) -> ExarchError:
    kind = getattr(errors, str(data.get("type")), None)
    error: ExarchError = (kind if isinstance(kind, type) and issubclass(kind, ExarchError) else ExarchError)(
        data.get("message", "")
    )
    if isinstance(error, ProviderError):
        vars(error).update({name: data[name] for name in _FACTS if name in data})
        if "resets_at" in data:
            vars(error)["resets_at"] = datetime.fromisoformat(data["resets_at"])
    return error
