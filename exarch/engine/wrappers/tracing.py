"""A span and a debug line for each call and tool. Until the program asks for one, nothing here runs or is imported."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from exarch.engine.wrappers.backend import Backend
from exarch.types.completer import Choice, Playback
from exarch.types.reply import Reply, ToolCall
from exarch.types.request import Request
from exarch.types.settings import Tuning

log = logging.getLogger("exarch")


def is_watched() -> bool:
    return log.isEnabledFor(logging.DEBUG) or ("opentelemetry.trace" in sys.modules and _tracing_is_set_up())


def _tracing_is_set_up() -> bool:
    trace = sys.modules.get("opentelemetry.trace")
    if trace is None or not hasattr(trace, "get_tracer_provider"):  # another thread may be importing it
        return False
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


def watched_call(playback: Playback, request: Request, backend: Backend, choice: Choice, tuning: Tuning) -> Playback:
    if _tracing_is_set_up():
        from exarch.engine.wrappers.spans import call_span

        playback = call_span(playback, request, backend, choice, tuning)
    return _logged(playback, choice) if log.isEnabledFor(logging.DEBUG) else playback


def _logged(playback: Playback, choice: Choice) -> Playback:
    started = time.perf_counter()

    def tell(outcome: str, source: Reply[Any] | BaseException) -> None:
        usage, request_id = (getattr(source, name, None) for name in ("usage", "request_id"))
        seconds = time.perf_counter() - started
        log.debug(
            "Call to %s on %s: %s in %.2f s, %s, request %s",
            choice.model,
            choice.account,
            outcome,
            seconds,
            usage,
            request_id,
        )

    try:
        reply = yield from playback
    except BaseException as error:
        tell(type(error).__name__, error)
        raise
    tell("cached" if reply.cached else reply.stop_reason, reply)
    return reply


@contextmanager
def watched_tool(call: ToolCall) -> Iterator[None]:
    """Wrap the function itself, so that an exception which the model is told of is seen here too."""
    span: Any = nullcontext()
    if _tracing_is_set_up():
        from exarch.engine.wrappers.spans import tool_span

        span = tool_span(call)
    started, outcome = time.perf_counter(), "done"
    try:
        with span:
            yield
    except BaseException as error:
        outcome = type(error).__name__
        raise
    finally:
        log.debug("Tool %.64r: %s in %.2f s", call.name, outcome, time.perf_counter() - started)
