"""Remembering the encoded start of recent conversations, so that a turn costs its tail and not its whole history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from exarch._util.threads import Guarded

MOST_CONVERSATIONS = 128
MOST_BYTES = 128 * 1024 * 1024


@dataclass(frozen=True, slots=True, eq=False)
class Settled:
    """The first messages of a transcript, and what they encode to."""

    owner: object
    messages: list[Any]
    """A private copy, so that comparing with it catches any later edit."""
    encoded: bytes
    replays: bool
    """Some of it is native blocks."""


NOTHING = Settled(None, [], b"", False)


@dataclass(slots=True, eq=False)
class _Number:
    """1, 1.0 and True are equal, but are not the same JSON."""

    value: float

    def __eq__(self, other: object) -> bool:
        return other is self.value or repr(other) == repr(self.value)


def snapshot(value: Any) -> Any:
    """A deep copy that shares the strings, which makes comparing with it nearly free."""
    if type(value) is str:
        return value
    if isinstance(value, dict):
        return {key: snapshot(child) for key, child in value.items()}
    if isinstance(value, list):
        return [snapshot(child) for child in value]
    if isinstance(value, tuple):
        return tuple(map(snapshot, value))
    if isinstance(value, int | float):
        return _Number(value)
    # What could change unseen gets a stand-in that equals nothing.
    return value if value is None or isinstance(value, str) else object()


class Memo(Guarded):
    def __init__(self) -> None:
        super().__init__()
        self._recent: tuple[Settled, ...] = ()

    def recall(self, owner: object, transcript: Sequence[Any]) -> Settled:
        """The latest remembered start of `transcript` that more of it follows."""
        for settled in self._recent:
            count = len(settled.messages)
            if (
                settled.owner is owner
                and count < len(transcript)
                and settled.messages[-1] == transcript[count - 1]
                and settled.messages == transcript[:count]
            ):
                return settled
        return NOTHING

    def remember(self, settled: Settled, replacing: Settled) -> None:
        with self._lock:
            kept, size = [], 0
            for entry in (settled, *self._recent[: MOST_CONVERSATIONS - 1]):
                if entry is not replacing and size + len(entry.encoded) <= MOST_BYTES:
                    kept.append(entry)
                    size += len(entry.encoded)
            self._recent = tuple(kept)
