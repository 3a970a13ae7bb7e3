"""The stream loop: from a response's bytes to deltas."""

from __future__ import annotations

import time
from collections.abc import Generator
from typing import Any

from pydantic_core import from_json

from exarch import jsonio
from exarch.cancel import Cancel
from exarch.deltas import Delta, Say
from exarch.errors import CancelledError
from exarch.transport.route import NETWORK_ERRORS, Answer
from exarch.transport.sse import Framer, OversizedError
from exarch.wire.decoder import Decoder, ErrorFrame
from exarch.wire.events import SurrogateMender

LARGEST_STREAM = 1024**3
# After the terminal event: the wait for usage that is still due, and for the body's end, which frees the connection.
_WAIT_FOR_USAGE, _WAIT_FOR_END = 5.0, 0.25
_DONE = object()


class BrokenOff(Exception):
    """The body ended before the wire's terminal event."""


class Malformed(Exception):
    def __init__(self, reason: str, *, wholly: bool = False) -> None:
        super().__init__(reason)
        self.wholly = wholly


def read_events(answer: Answer, decoder: Decoder, cancel: Cancel, *, heard: bool) -> Generator[Delta, None, None]:
    framer, mender = Framer(), SurrogateMender()
    shortcut, keep, pending = decoder.shortcut, decoder.said.append, decoder.pending
    size, events, done, give_up = 0, 0, False, 0.0
    try:
        while True:
            chunk = answer.read()
            for data in framer.feed(chunk) if chunk else framer.finish():
                if cancel.cancelled:
                    raise CancelledError
                try:
                    event = from_json(data)
                except ValueError:
                    event = _reparsed(data, mender, torn=not chunk)
                    if event is _DONE:
                        decoder.read_done()
                        done = True
                    if event is _DONE or event is None:
                        continue
                events += 1
                if text := shortcut(event):
                    keep(text)
                    if heard:
                        yield Say(text)
                elif text is None:
                    decoder.read(event)
                    if pending:
                        if heard:
                            yield from pending
                        pending.clear()
            if not chunk:
                break
            if (size := size + len(chunk)) > LARGEST_STREAM:
                raise OversizedError(f"it is larger than {LARGEST_STREAM >> 30} GB")
            if decoder.finished or done:
                patience = _WAIT_FOR_END if decoder.usage or done else _WAIT_FOR_USAGE
                now = time.monotonic()
                if now > (give_up := min(give_up or now + patience, now + patience)):
                    break
                answer.set_timeout(patience)
    except (ErrorFrame, BrokenOff, CancelledError, *NETWORK_ERRORS):
        if not decoder.finished:
            raise
    except OversizedError as error:
        raise Malformed(str(error)) from None
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise Malformed(f"an event does not have the protocol's shape ({type(error).__name__})") from None
    if not decoder.finished:
        raise _no_ending(bytes(framer.stray).strip() if not events else b"")


def _reparsed(data: bytes, mender: SurrogateMender, *, torn: bool) -> Any:
    if (data := data.strip()) == b"[DONE]":
        return _DONE
    try:
        return mender.parse(data) if data else None
    except ValueError:
        raise BrokenOff if torn else Malformed("an event is not JSON, or is nested too deeply") from None


def _no_ending(stray: bytes) -> Exception:
    """`stray` is a body that held no event at all."""
    if b"data:".startswith(stray) or b"event:".startswith(stray):  # nothing, or the torn start of a first line
        return BrokenOff()
    body = jsonio.decode_or_text(stray)
    first = body[0] if isinstance(body, list) and body else body
    if isinstance(first, dict) and (first.get("error") or first.keys() & {"code", "detail", "message"}):
        return ErrorFrame(first)
    kind = "an HTML page" if stray.startswith(b"<") else "text" if isinstance(body, str) else "one JSON document"
    return Malformed(f"it is {kind}, not an event stream", wholly=True)
