"""A result's line as it is read. People edit these files, so decoding a line checks it too."""

from datetime import datetime
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from exarch.batch.store import lines
from exarch.batch.store.results import DONE, SKIPPED
from exarch.types.reply import CutKind, StopReason, TokenLogprob
from exarch.types.usage import Usage

_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class SavedUsage(Struct, forbid_unknown_fields=True, gc=False):
    input: int | float | UnsetType = UNSET
    output: int | float | UnsetType = UNSET
    cache_read: int | float = 0
    cache_write: int | float = 0
    unreported_turns: int | float = 0
    cost: float | None = None
    known_cost: float = 0.0
    subscription: bool = False

    def restored(self) -> Usage:
        return Usage.from_json(msgspec.to_builtins(self))


class _Error(TypedDict):
    type: str
    message: str
    remedy: NotRequired[str]
    resets_at: NotRequired[str]
    cut_short: NotRequired[CutKind]


class _Stamp(Struct, gc=False):
    version: Annotated[int, Meta(le=lines.VERSION)]
    id: str
    key: str
    job: str


class SavedAnswer(Struct, kw_only=True, gc=False):
    """The part of a line that a table shows."""

    input: Any
    text: str | None
    value: Any
    stop_reason: StopReason | None
    usage: SavedUsage
    error: dict[str, Any] | None
    served_model: str | None = None
    probabilities: dict[str, dict[str, float | None]] | None = None


class SavedLine(SavedAnswer, kw_only=True):
    row: int
    model: str
    role: str | None
    exarch: _Stamp
    line: _Count = 0
    sample: _Count = 0
    skipped: Any = False
    account: Any = None
    request_id: Any = None
    started_at: str | None = None
    seconds: float | None = None
    cached: Any = False
    overnight: Any = False
    logprobs: list[TokenLogprob] | None = None

    def __post_init__(self) -> None:
        if self.started_at is not None:
            datetime.fromisoformat(self.started_at)
        if self.error is not None and "resets_at" in msgspec.convert(self.error, _Error):
            datetime.fromisoformat(self.error["resets_at"])

    @property
    def state(self) -> int:
        return lines.state_of({"error": self.error}) if self.error else SKIPPED if self.skipped else DONE


decode_count = msgspec.json.Decoder(_Count).decode
decode_line = msgspec.json.Decoder(SavedLine).decode
"""Raises ValueError or RecursionError for anything but a line of exarch's, in this version or an earlier one."""
decode_answer = msgspec.json.Decoder(SavedAnswer).decode
