"""Ollama cuts a prompt that passes its window, and answers as if it had not. Only its own route can be told not to."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from exarch._util import jsonio
from exarch.catalog.ollama import digest_of, loaded_windows
from exarch.engine.deadline import Deadline
from exarch.engine.link import Link
from exarch.engine.wrappers.backend import Wrapper
from exarch.errors import CancelledError, ContextOverflowError, ExarchError, ProviderError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.reply import Reply, StopReason
from exarch.types.request import Request

_LARGEST_ANSWER, _PATIENCE = 1024 * 1024, 10
_REMEDY = (
    'Shorten it, or give Ollama a larger window: options={"num_ctx": N} on the call, '
    "or OLLAMA_CONTEXT_LENGTH where it is started."
)


class OllamaWindow(Wrapper):
    """Chat Completions goes by Ollama's own route. On another wire, that route first tries the prompt for length."""

    inner: Link

    def __init__(self, link: Link) -> None:
        self.inner = link
        self._root = link.base_url.removesuffix("/v1")
        self._is_ollama: bool | None = None
        """None until the server has answered."""
        self._has_replied = False
        """Then the key is right, and a 401 means that there is no such route."""
        self._window: int | None = None
        """That of the latest call."""

    @cached_property
    def _own_route(self) -> Link:
        link = self.inner
        target = replace(link.target, protocol="ollama", adapter=None)
        own = Link(link.holdings, link.account, link.listed, target, link.retry, link.timeouts)
        own.base_url = self._root
        return own

    @property
    def window(self) -> int | None:
        """Ollama chooses it as it loads the model, which a request with no messages makes it do."""
        if self._window is None and self._recognised(cancel := Cancel()):
            with suppress(ExarchError, AssertionError):
                self._ask("POST", "/api/chat", {"model": self.inner.target.model, "messages": []}, cancel)
            self._read_window(cancel)
        return self._window or self.inner.window

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        cancel = cancel or Cancel()
        recognised = self._recognised(cancel)
        if by_own_route := (recognised and self.inner.target.protocol == "openai") or _sets_window(request):
            reply = yield from self._uncut(request, cancel, audience)
        elif recognised:
            yield from self._uncut(_trial(request), cancel, Audience.NOBODY)
            reply = yield from self.inner.play(request, cancel, audience)
        else:
            reply = yield from self.inner.play(request, cancel, audience)
            self._has_replied = True
            if self._recognised(cancel):  # it was still starting when it was first asked
                yield from self._uncut(_trial(request), cancel, Audience.NOBODY)
        if self._is_ollama and reply.stop_reason is not StopReason.stalled:
            self._check_it_fitted(reply, cancel, may_shift=not by_own_route)
        return reply

    def _uncut(self, request: Request, cancel: Cancel, audience: Audience) -> Playback:
        try:
            return (yield from self._own_route.play(request, cancel, audience))
        except ContextOverflowError as error:
            error.limit, error.remedy = error.limit or self._read_window(cancel), _REMEDY
            self._window = error.limit or self._window
            raise

    def _check_it_fitted(self, reply: Reply[Any], cancel: Cancel, *, may_shift: bool) -> None:
        """Older versions cut a prompt to the window regardless, and the other wires drop some for a long reply."""
        with suppress(CancelledError):
            window, used = self._read_window(cancel), reply.usage.input + reply.usage.output
            if window and (reply.usage.input == window or (may_shift and used > window + 1)):
                summary = self.inner.site.summary(message=f"it dropped part of the prompt to fit in {window} tokens")
                error = ContextOverflowError(summary, limit=window, remedy=_REMEDY)
                error.reply, error.usage = reply, reply.usage
                raise error

    def _recognised(self, cancel: Cancel) -> bool:
        if self._is_ollama is None:
            self._loaded_windows(cancel)
        return bool(self._is_ollama)

    def _read_window(self, cancel: Cancel) -> int | None:
        """The window that the model is loaded with."""
        if not (windows := self._loaded_windows(cancel)):
            return None
        names = (model := self.inner.target.model.casefold(), f"{model}:latest")
        if not (window := windows.get(names[0]) or windows.get(names[1])):  # only the name that loaded it is listed
            window = windows.get(digest_of(names, self._look_up("/api/tags", cancel)) or "")
        self._window = window or self._window
        return window

    def _loaded_windows(self, cancel: Cancel) -> dict[str, int] | None:
        if (answer := self._look_up("/api/ps", cancel)) is None:
            return None
        windows = loaded_windows(answer)
        self._is_ollama = self._is_ollama or windows is not None
        return windows

    def _look_up(self, path: str, cancel: Cancel) -> Any:
        """None if there is no answer. A refusal also shows that a server that is not yet known is no Ollama."""
        deadline = Deadline(min(self.inner.timeouts.deadline or _PATIENCE, _PATIENCE), cancel)
        try:
            return self._ask("GET", path, None, deadline.cancel)
        except ProviderError as error:
            may_pass = error.retryable or (error.status == 401 and not self._has_replied)
            if self._is_ollama is None and not may_pass:
                self._is_ollama = False
        except ExarchError, AssertionError:  # the latter from a cassette that was recorded without this question
            cancel.check()
        finally:
            deadline.close()
        return None

    def _ask(self, method: str, path: str, body: Any, cancel: Cancel) -> Any:
        headers, data = ({"Content-Type": "application/json"}, jsonio.encode(body)) if body else ({}, None)
        with self.inner.side_request(method, self._root + path, headers, data, cancel) as response:
            return jsonio.decode_or_text(response.read_up_to(_LARGEST_ANSWER, _PATIENCE))


def _sets_window(request: Request) -> bool:
    options = request.options
    return any(jsonio.dig(options, *path, "num_ctx") for path in ((), ("extra_body",), ("extra_body", "options")))


def _trial(request: Request) -> Request:
    """One token of the reply. Ollama keeps the prompt that it has read, so the real request is no slower for it."""
    return Request(request.transcript, request.system, request.tools, schema=request.schema, options={"max_tokens": 1})
