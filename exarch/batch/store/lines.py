"""The format of one result's line."""

import math
import re
import time
from datetime import datetime
from itertools import count
from typing import Any

from pydantic_core import from_json

from exarch import errors
from exarch._util import jsonio
from exarch.batch.inputs.plan import Plan
from exarch.batch.outputs.probabilities import label_probabilities
from exarch.batch.run.outcome import Outcome
from exarch.batch.store.job import Job
from exarch.batch.store.line_shape import LINE
from exarch.batch.store.results import DONE, FAILED, SKIPPED
from exarch.errors import ExarchError, ProviderError, TruncatedError
from exarch.types.reply import TokenLogprob
from exarch.types.usage import NOTHING_SPENT

VERSION = 2
Line = dict[str, Any]
_START = b'{"row":'
_OPENING = re.compile(rb'\{"row":(\d*|\d+,"?i?n?p?u?t?"?|\d+,"input":.*)', re.DOTALL)
_OTHER_NEWLINES = [(chr(code).encode(), b"\\u%04x" % code) for code in (0x85, 0x2028, 0x2029)]
_FACTS = ("remedy", "status", "blocker", "limit", "sent", "resets_at")
_PLACE = ("row", "input", "line", "sample")
_SKIPPED_IN_VERSION_1 = "The row is empty in every column"
_CUT = re.compile(rb'"stop_reason": ?"length"')
_STRING = rb'"[^"\\]*(?:\\.[^"\\]*)*"'
_SERVED = re.compile(rb'"role": ?(null|%b).*?"served_model": ?(%b)' % (_STRING, _STRING))
_LEAST_LOGPROB = -9999.0  # JSON has no infinity
_lines_made = count()


def compose(plan: Plan, index: int, job: Job, outcome: Outcome, line_id: str | None = None) -> bytes:
    fields = _fields(plan.keys[index], plan.roles[index], job, outcome, line_id)
    if outcome.logprobs is not None:
        schema = plan.own_schemas.get(index, plan.schema)
        fields = {"probabilities": label_probabilities(outcome.logprobs, outcome.value, schema), **fields}
    return _placed(plan, index, fields)


def skipped(plan: Plan, index: int, job: Job) -> bytes:
    fields = _fields(plan.keys[index], plan.roles[index], job, Outcome(NOTHING_SPENT), None)
    return _placed(plan, index, {"skipped": True, **fields})


def orphan(key: str, row: int, role: str | None, job: Job, outcome: Outcome, line_id: str | None = None) -> bytes:
    """For a result whose row has left the input."""
    return _one_line(jsonio.encode({"row": row, "input": None, **_fields(key, role, job, outcome, line_id)}))


def moved(data: bytes, plan: Plan, index: int) -> bytes:
    """The same result, for a row that has another place or other unused columns."""
    return _placed(plan, index, {name: field for name, field in from_json(data).items() if name not in _PLACE})


def _fields(key: str, role: str | None, job: Job, outcome: Outcome, line_id: str | None) -> Line:
    line_id = line_id or f"{time.time_ns():x}{next(_lines_made):x}"  # unique, since a job has one writer at a time
    stamp: Line = {"version": VERSION, "id": line_id, "key": key, "job": job.marks}
    if outcome.stop_reason == "length" and not outcome.error:
        stamp["max_tokens"] = job.max_tokens
    fields = {
        "text": outcome.text,
        "value": outcome.value,
        "stop_reason": outcome.stop_reason,
        "usage": outcome.usage.to_json(),
        "error": outcome.error and _error_json(outcome.error),
        "model": job.model,
        "role": role,
        **outcome.provenance,
        "exarch": stamp,
    }
    return fields if outcome.logprobs is None else {"logprobs": list(map(_token_json, outcome.logprobs)), **fields}


def _placed(plan: Plan, index: int, fields: Line) -> bytes:
    row, sample = divmod(index, plan.samples)
    place = b'"line":%d,' % number if (number := plan.inputs.line(index)) else b""
    if plan.samples > 1:
        place += b'"sample":%d,' % sample
    return _one_line(b'%b%d,"input":%b,%b%b' % (_START, row, plan.inputs[index], place, jsonio.encode(fields)[1:]))


def index_of(line: Line, samples: int) -> int:
    """Where it would stand in a plan, or -1 for a sample that is no longer wanted."""
    sample: int = line.get("sample", 0)
    return int(line["row"]) * samples + sample if sample < samples else -1


def is_in_place(line: Line, plan: Plan, index: int) -> bool:
    if line["exarch"]["version"] > 1 and line.get("line") != plan.inputs.line(index):
        return False
    return ("sample" in line) == (plan.samples > 1) and plan.inputs[index] == jsonio.encode(line["input"])


def state_of(line: Line) -> int:
    if error := line["error"]:
        return SKIPPED if error["message"].startswith(_SKIPPED_IN_VERSION_1) else FAILED
    return SKIPPED if line.get("skipped") else DONE


def glance(data: bytes) -> tuple[bool, bytes | None]:
    """Whether a line's answer stopped at max_tokens, and the JSON of its role and served model, without parsing it."""
    tail = max(data.rfind(b'"stop_reason":'), 0)  # the user's and the model's own keys all come before this one
    served = _SERVED.search(data, tail)
    return bool(_CUT.match(data, tail)), served and b"[%b,%b]" % served.groups()


def _token_json(token: TokenLogprob) -> dict[str, Any]:
    top = {"top": list(map(_token_json, token.top))} if token.top else {}
    return {"token": token.token, "logprob": token.logprob if math.isfinite(token.logprob) else _LEAST_LOGPROB, **top}


def token_from(data: dict[str, Any]) -> TokenLogprob:
    return TokenLogprob(data["token"], data["logprob"], tuple(map(token_from, data.get("top", ()))))


def _one_line(data: bytes) -> bytes:
    """Some readers split lines at U+2028 and its kin."""
    if not data.isascii():
        for raw, escaped in _OTHER_NEWLINES:
            data = data.replace(raw, escaped)
    return data + b"\n"


def version_of(line: Any) -> int | None:
    """None unless exarch wrote this."""
    version = jsonio.dig(line, "exarch", "version")
    if not isinstance(version, int) or version > VERSION:
        return version if isinstance(version, int) else None
    return version if LINE.isinstance_python(line) else None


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
