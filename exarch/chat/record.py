"""`record.jsonl`: a conversation's events, one to a line, only ever appended."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from exarch import storage
from exarch._util import jsonio
from exarch._util.append_log import AppendLog
from exarch.chat.shedding import Shed, without_reasoning
from exarch.errors import ConfigError, ProviderError
from exarch.types.completer import Choice
from exarch.types.usage import NOTHING_SPENT, Usage

VERSION = 2
LONGEST_LINE = 1024**3
_FIRST_BYTES = b'{"type":"started"'
_OPENINGS = ("started", "resumed")
_AFTER_A_TEAR = (*_OPENINGS, "mended")


@dataclass
class Past:
    """What a record adds up to."""

    transcript: list[Any] = field(default_factory=list)
    usage: Usage = NOTHING_SPENT
    """Of the turns that ended."""
    unended: set[str] = field(default_factory=set)
    """The turns that were begun by a process which was killed, or is still at them."""
    system: str | None = None
    session: str | None = None
    shed: Shed | None = None
    too_few: int = 0
    """How many messages the last turn left out, if even then it did not fit."""
    choice: Choice | None = None
    narrowed: int | None = None
    """The window that was learned for `choice`."""
    listed: int = 0
    """The largest window that `choice` had been listed with by then."""
    widest: int = 0


@dataclass
class _Message:
    role: str
    content: str | list[dict[str, Any]] | None = None


@dataclass
class _Event:
    type: str
    version: int = VERSION
    account: str | None = None
    model: str | None = None
    via: tuple[str, ...] | None = None
    system: str | None = None
    session: str | None = None
    turn: str | None = None
    window: int | None = None
    count: int = 0
    too_few: int = 0
    messages: list[dict[str, Any]] = field(default_factory=list)
    usage: dict[str, Any] | None = None


class Record:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.expanduser(path)).absolute()
        self._size: int | None = None
        """The file's size when all that it holds is known here."""

    def changed(self) -> bool:
        """Whether another writer, or a failed write, has left the file other than this one knows it."""
        try:
            return self.path.stat().st_size != self._size
        except OSError:
            return True

    def read(self) -> Past | None:
        """None if nothing has been recorded yet."""
        past: Past | None = None
        self._size = 0
        with storage.explained(f"read the record {self.path}"):
            if not self.path.exists():
                return None
            if not self.path.is_file():
                raise ConfigError(f"{self.path} is not a file. Name one for the record, such as talk.jsonl.")
            with open(self.path, "rb") as file:
                for number, event in self._events(iter(lambda: file.readline(LONGEST_LINE), b"")):
                    try:
                        past = _replay(past or Past(), jsonio.parse(_Event, event))
                    except ValueError as error:
                        raise self._damaged(number, str(error)) from None
                self._size = file.tell()
        return past

    def _events(self, lines: Iterable[bytes]) -> Iterator[tuple[int, Any]]:
        """A torn line is where a writer died, so the end of the file or another writer's mark follows it."""
        began, torn_at = False, 0
        for number, written in enumerate(lines, 1):
            if not (line := written.strip(b"\0 \t\r\n")):
                continue
            try:
                event = json.loads(line)
            except ValueError, RecursionError:
                event = None
            kind, version = jsonio.dig(event, "type"), jsonio.dig(event, "version")
            if not began and (kind != "started" if event else not _FIRST_BYTES.startswith(line[: len(_FIRST_BYTES)])):
                raise ConfigError(
                    f"{self.path} is not a record of exarch's in UTF-8, and was left alone. Name another."
                )
            if event is None:
                if not (b"\0" in written or _ends_early(line)):  # a power cut can leave a hole of NULs
                    raise self._damaged(number, "it is not JSON")
                torn_at = torn_at or number
                continue
            if torn_at and kind not in _AFTER_A_TEAR:
                raise self._damaged(torn_at, "it is not JSON")
            if isinstance(version, int) and version > VERSION:
                raise ConfigError(f"{self.path} has format version {version}, from a newer exarch. Upgrade exarch.")
            began, torn_at = True, 0
            yield number, event

    def _damaged(self, line: int, why: str) -> ConfigError:
        return ConfigError(f"Line {line} of the record {self.path} is damaged ({why}). Mend or delete that line.")

    def append(self, *events: dict[str, Any]) -> None:
        """Write the events in one piece, so that another writer's never come between them."""
        at = datetime.now(UTC).isoformat(timespec="seconds")
        data = b"".join(jsonio.encode({"type": event["type"], "at": at, **event}) + b"\n" for event in events)
        known, self._size = self._size, None
        opening = events[0]["type"] in _OPENINGS
        with storage.explained(f"write the record {self.path}"):
            if opening:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with AppendLog(self.path) as log:
                size = log.size
                if opening and self.path.stat().st_mode & 0o077:  # it was made beforehand, or copied
                    self.path.chmod(0o600)
                log.append(b'{"type":"mended","at":"%b"}\n' % at.encode() + data if log.torn and not opening else data)
        self._size = log.size if size == known else None


def _ends_early(line: bytes) -> bool:
    """Whether it is the start of some JSON, which a crash leaves and a slip in an editor does not."""
    try:
        from_json(line)
    except ValueError as error:
        return str(error).startswith("EOF")
    return False


def fault_of(error: BaseException) -> dict[str, Any]:
    """All the facts of a failure. A provider's errors have had their secrets removed already."""
    facts: dict[str, Any] = {"kind": "CancelledError" if isinstance(error, GeneratorExit) else type(error).__name__}
    if isinstance(error, ProviderError):
        return facts | {name: getattr(error, name) for name in ("summary", "status", "request_id", "headers", "body")}
    return facts | ({"summary": str(error)} if isinstance(error, ConfigError) else {})


def _replay(past: Past, event: _Event) -> Past:
    if event.type in (*_OPENINGS, "model_changed"):
        if event.account is None or event.model is None:
            raise ValueError("it names no account and model")
        if (choice := Choice(event.account, event.model, event.via)) != past.choice:
            past.choice, past.narrowed, past.widest, past.too_few = choice, None, 0, 0
        past.widest = max(past.widest, event.window or 0)
    if event.type in (*_OPENINGS, "system_changed"):
        past.system, past.session = event.system, past.session or event.session
    if event.type in ("started", "turn"):
        jsonio.parse(list[_Message], event.messages)
        past.transcript += event.messages
    elif event.type == "asked" and event.turn:
        past.unended.add(event.turn)
    elif event.type == "shed":
        past.transcript, window = without_reasoning(past.transcript), event.window or past.narrowed
        past.shed = Shed.of(past.transcript, event.count, past.choice, window) if event.count > 0 else None
    elif event.type == "window_narrowed":
        past.narrowed, past.listed = event.window, past.widest
    if event.usage is not None:
        counts = dict(event.usage, unreported=event.usage.get("unreported_turns", 0))
        past.usage += jsonio.parse(Usage, counts)  # unlike Usage.from_json, this checks the types
        past.too_few = max(event.too_few, 0)
        past.unended.discard(event.turn or "")
    return past
