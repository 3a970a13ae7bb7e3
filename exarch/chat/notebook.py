"""Replies that stream into a Jupyter cell, and conversations as HTML."""

import sys
import threading
import time
from collections.abc import Iterable
from typing import Any, assert_never

from exarch._util import display
from exarch._util.text import printable
from exarch.types.completer import Playback, drive
from exarch.types.deltas import Delta, Retry, Say, Think
from exarch.types.reply import Reply
from exarch.types.request import text_of

MOST_PER_CELL = 10
"""A loop of calls stops echoing after this many, so that it does not bury the notebook."""
_INTERVAL = 0.1
_LIVE_TAIL = 8000  # redrawing all of a long reply each time would cost its length squared
_shown: list[_Live] = []


def kernel_shell() -> Any:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython and hasattr(ipython, "get_ipython") else None
    return shell if hasattr(shell, "kernel") else None


def has_room() -> bool:
    """Whether a reply asked for here should stream into a cell."""
    return (
        bool(kernel_shell()) and len(_shown) < MOST_PER_CELL and threading.current_thread() is threading.main_thread()
    )


def show(playback: Playback) -> Reply[Any]:
    live = _Live()
    kernel_shell().events.register("post_run_cell", _end_cell)
    _shown.append(live)
    try:
        live.reply = drive(playback, live.hear)
    except BaseException as error:
        live.draw("Interrupted." if isinstance(error, KeyboardInterrupt) else "Not finished.", whole=True)
        raise
    live.put(live.reply._repr_html_(), live.reply.text)
    return live.reply


def _end_cell(result: Any) -> None:
    """A reply that is also the cell's value would be shown twice."""
    for live in _shown:
        if live.reply is not None and live.reply is getattr(result, "result", None):
            live.put("", "")
    _shown.clear()


class _Live:
    def __init__(self) -> None:
        from IPython.display import display as show_bundle

        self._said: list[str] = []
        self._thought: list[str] = []
        self._drawn_at = 0.0
        self.reply: Reply[Any] | None = None
        self._handle = show_bundle({"text/html": display.footnote("…"), "text/plain": ""}, raw=True, display_id=True)

    def hear(self, delta: Delta) -> None:
        match delta:
            case Say(text):
                self._said.append(text)
            case Think(text):
                self._thought.append(text)
            case Retry(cause):
                self._said, self._thought = [], []
                self.draw(f"Trying again. {cause.summary}")
            case _:
                assert_never(delta)
        if (self._said or self._thought) and time.monotonic() - self._drawn_at >= _INTERVAL:
            self.draw("…")

    def draw(self, note: str, *, whole: bool = False) -> None:
        text, reasoning = ("".join(pieces) if whole else _tail(pieces) for pieces in (self._said, self._thought))
        self.put(display.answer(text, reasoning, note), text)
        self._drawn_at = time.monotonic()

    def put(self, html: str, text: str) -> None:
        self._handle.update({"text/html": html, "text/plain": printable(text)}, raw=True)


def _tail(pieces: list[str]) -> str:
    size = 0
    for count, piece in enumerate(reversed(pieces), 1):
        if (size := size + len(piece)) > _LIVE_TAIL:
            return "…" + "".join(pieces[-count:])[-_LIVE_TAIL:]
    return "".join(pieces)


def conversation(system: str | None, transcript: Iterable[Any]) -> str:
    opening = display.folded("System prompt", display.verbatim(system)) if system else ""
    return opening + "".join(map(_message, transcript))


def _message(message: Any) -> str:
    role, content = message.get("role"), message.get("content")
    if role == "tool":
        return display.folded("Result", display.verbatim(text_of(content)))
    notes = [
        f"→ {call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls") or ()
    ]
    if isinstance(content, list):
        attached = (part for part in content if part.get("type") != "text")
        notes += [f"Attached: {part.get('file', {}).get('filename', 'an image')}" for part in attached]
    return display.footnote(str(role).title()) + display.answer(text_of(content), "", *notes)
