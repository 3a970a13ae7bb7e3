"""The types in a result's line. People edit these files, so each line is checked once, where it is read."""

from datetime import datetime
from typing import Any, get_args

from pydantic_core import SchemaValidator, core_schema
from pydantic_core.core_schema import nullable_schema as or_null

from exarch.types.reply import CutKind, StopReason

_TEXT, _FLAG = core_schema.str_schema(strict=True), core_schema.bool_schema(strict=True)
_COUNT = core_schema.int_schema(strict=True, ge=0, lt=2**63)
_NUMBER, _ANY = core_schema.float_schema(strict=True), core_schema.any_schema()
_TIME = core_schema.no_info_after_validator_function(datetime.fromisoformat, _TEXT)


def _object(required: dict[str, Any], optional: dict[str, Any], *, closed: bool = False) -> Any:
    fields = {
        name: core_schema.typed_dict_field(kind, required=name in required)
        for name, kind in (required | optional).items()
    }
    return core_schema.typed_dict_schema(fields, extra_behavior="forbid" if closed else "ignore")


_USAGE: dict[str, Any] = dict.fromkeys(("input", "output", "cache_read", "cache_write", "unreported_turns"), _NUMBER)
_USAGE |= {"cost": or_null(_NUMBER), "known_cost": _NUMBER, "subscription": _FLAG}
_ERROR = {"remedy": _TEXT, "resets_at": _TIME, "cut_short": core_schema.literal_schema(list(get_args(CutKind)))}
_TOKEN = {"token": _TEXT, "logprob": _NUMBER}
_TOP = {"top": core_schema.list_schema(_object(_TOKEN, {}, closed=True))}
_LABELS = core_schema.dict_schema(_TEXT, or_null(_NUMBER))

LINE = SchemaValidator(
    _object(
        {
            "row": core_schema.int_schema(strict=True),
            "input": _ANY,
            "text": or_null(_TEXT),
            "value": _ANY,
            "stop_reason": or_null(core_schema.literal_schema([reason.value for reason in StopReason])),
            "usage": _object({}, _USAGE, closed=True),
            "error": or_null(_object({"type": _TEXT, "message": _TEXT}, _ERROR)),
            "model": _TEXT,
            "role": or_null(_TEXT),
            "exarch": _object(dict.fromkeys(("id", "key", "job"), _TEXT), {}),
        },
        {
            "line": _COUNT,
            "sample": _COUNT,
            "started_at": or_null(_TIME),
            "seconds": or_null(_NUMBER),
            "probabilities": or_null(core_schema.dict_schema(_TEXT, _LABELS)),
            "logprobs": or_null(core_schema.list_schema(_object(_TOKEN, _TOP))),
        },
    )
)
