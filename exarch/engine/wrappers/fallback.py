"""Moving a request to the next provider when one cannot serve it."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from exarch.engine.wrappers.backend import Backend, Wrapper
from exarch.errors import ApiError, ContextOverflowError, ExarchError, ProviderError, RefusedError, TransientError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.deltas import Retry
from exarch.types.request import Request
from exarch.types.settings import RetryPolicy
from exarch.types.usage import NOTHING_SPENT

if TYPE_CHECKING:
    from exarch.engine.link import Link

log = logging.getLogger("exarch")
BRIEF = RetryPolicy(transient_attempts=2, rate_attempts=2, rate_ceiling=3.0)
"""For a provider that has another behind it, unless the caller gave a policy."""


class Fallback(Wrapper):
    """It acts on single requests, so a tool loop goes on from the step that failed."""

    def __init__(self, members: Sequence[Backend], patient: Backend | None = None) -> None:
        """`patient` is the first member with the usual retry policy, for when nobody can serve at once."""
        self.inner, self._members, self._patient = members[0], members, patient

    @property
    def links(self) -> Sequence[Link]:
        return [link for member in self._members for link in member.links]

    def held_until(self) -> float | None:
        return min(member.held_until() or 0 for member in self._members) or None

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        untried, failures, spent = list(self._members), list[ProviderError](), NOTHING_SPENT
        while True:
            try:
                reply = yield from untried.pop(0).play(request, cancel, audience)
            except ExarchError as error:
                lost = error.usage
                error.usage = spent = spent + lost
                if error.reply:
                    error.reply.usage = spent
                was_read = audience is Audience.READER and error.reply and error.reply.text
                movable = isinstance(error, ProviderError) and _another_may_serve(error) and not was_read
                if movable and not untried and len(failures) < len(self._members):
                    untried = self._last_resort(failures[0])
                if not (movable and untried):
                    for earlier in failures:
                        error.add_note(f"Tried before: {earlier.summary}")
                    raise
                assert isinstance(error, ProviderError)
                failures.append(error.detached())
                log.info("Falling back to %s. %s", untried[0].label, error.summary)
            else:
                reply.usage += spent
                return reply
            yield Retry(failures[-1], lost or None)

    def _last_resort(self, first_failure: ProviderError) -> list[Backend]:
        """Having a fallback must not fail a call that the first provider would have served after a wait."""
        return [self._patient] if self._patient and first_failure.retryable else []


def _another_may_serve(error: ProviderError) -> bool:
    if isinstance(error, ApiError):
        return error.blocker == "billing"
    return isinstance(error, RefusedError | TransientError | ContextOverflowError)
