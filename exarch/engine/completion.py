"""One completion, over as many attempts as it takes."""

from __future__ import annotations

import logging
import threading
import time
from typing import TYPE_CHECKING, Any

from exarch._util.text import span
from exarch.engine.attempt import Attempt
from exarch.engine.retry import Budgets
from exarch.errors import CancelledError, ExarchError, ProviderError, TransientError, TruncatedError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.deltas import Retry
from exarch.types.reply import CutShort, Reply, StopReason
from exarch.types.request import Request
from exarch.types.usage import NOTHING_SPENT, Usage

if TYPE_CHECKING:
    from exarch.engine.link import Link

log = logging.getLogger("exarch")


class Deadline:
    """Cancels a call when its time is up, without touching the caller's own handle."""

    def __init__(self, seconds: float, outer: Cancel) -> None:
        self.seconds, self._outer = seconds, outer
        self.cancel = Cancel()
        self._ends = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self.cancel.cancel)
        self._timer.daemon = True
        self._timer.start()
        outer.watch(self.cancel.cancel)

    @property
    def left(self) -> float:
        return self._ends - time.monotonic()

    @property
    def passed(self) -> bool:
        return self.cancel.cancelled and not self._outer.cancelled

    def close(self) -> None:
        self._timer.cancel()
        self._outer.unwatch(self.cancel.cancel)


def play(link: Link, request: Request, cancel: Cancel, audience: Audience) -> Playback:
    deadline = Deadline(link.timeouts.deadline, cancel) if link.timeouts.deadline else None
    cancel = deadline.cancel if deadline else cancel
    budgets: Budgets | None = None
    lost, wait, renewed = NOTHING_SPENT, 0.0, False
    try:
        while True:
            attempt = Attempt(link, cancel, audience is not Audience.NOBODY)
            try:
                if wait:
                    link.clock.sleep(wait, cancel)
                yield from attempt.run(request, again=budgets is not None)
                return _whole(attempt, request, lost)
            except TruncatedError:
                raise
            except ExarchError as raised:
                error = raised
            if deadline and deadline.passed and isinstance(error, CancelledError):
                summary = link.site.summary(message=f"the deadline of {span(deadline.seconds)} passed")
                error = TransientError(summary, remedy="Try again, or allow a longer deadline.")
            lost += attempt.spent
            error.usage, error.reply = lost, _so_far(attempt, error, lost)
            if not isinstance(error, ProviderError) or attempt.gate is None:
                raise error
            if error.retryable and audience is Audience.READER and attempt.decoder.said:
                return error.reply  # sending again would double text that has been read
            if error.status == 401 and not (renewed or attempt.decoder.produced_output) and attempt.renew_credential():
                renewed, wait = True, 0
                continue
            if not (error.retryable and attempt.sent):
                raise error
            budgets = budgets or Budgets(link.retry, link.clock)
            wait = budgets.wait_after(error)
            if deadline and wait >= deadline.left:
                raise error
            log.info("Retrying in %s. %s", span(wait), error.summary)
            attempt.gate.tell_wait(wait, error.summary)
            yield Retry(error, attempt.spent or None)
    finally:
        if deadline:
            deadline.close()


def _whole(attempt: Attempt, request: Request, lost: Usage) -> Reply[Any]:
    reply = attempt.reply(len(request.transcript))
    if lost:
        reply.usage += lost
    # Nothing else in the reply would tell a caller that a call the model made is missing.
    if reply.cut_short and reply.cut_short.kind == "arguments" and reply.stop_reason is not StopReason.length:
        raise TruncatedError.of(reply, reply.cut_short)
    return reply


def _so_far(attempt: Attempt, error: ExarchError, usage: Usage) -> Reply[Any]:
    cause = error.detached() if isinstance(error, ProviderError) else None
    cut_short = CutShort("stalled", cause.summary if cause else str(error), cause)
    return Reply.partial("".join(attempt.decoder.said), "".join(attempt.decoder.thought), usage, cut_short)
