"""Moving a request to the next provider when one cannot serve it."""

import logging
from collections.abc import Iterator, Sequence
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
        failures, spent = list[ProviderError](), NOTHING_SPENT
        candidates = self._candidates(failures)
        member = next(candidates)
        while True:
            try:
                reply = yield from member.play(request, cancel, audience)
            except ExarchError as error:
                lost = error.usage
                error.usage = spent = spent + lost
                if error.reply:
                    error.reply.usage = spent
                was_read = audience is Audience.READER and error.reply and error.reply.text
                earlier, following = failures.copy(), None
                if isinstance(error, ProviderError) and _another_may_serve(error) and not was_read:
                    failures.append(error.detached())
                    following = next(candidates, None)
                if following is None:
                    if isinstance(error, ContextOverflowError):
                        error.from_fallback = member not in (self.inner, self._patient)
                    for failure in earlier:
                        error.add_note(f"Tried before: {failure.summary}")
                    raise
            else:
                reply.usage += spent
                return reply
            member = following
            log.info("Falling back to %s. %s", member.label, failures[-1].summary)
            yield Retry(failures[-1], lost or None)

    def _candidates(self, failures: Sequence[ProviderError]) -> Iterator[Backend]:
        *earlier, last = self._members
        first_is_held = False
        for member in earlier:
            if not (is_held := _seconds_held(member) > BRIEF.rate_ceiling):
                yield member
            if member is self.inner:
                first_is_held = is_held or isinstance(failures[0], RefusedError)
        yield last
        # Having a fallback must not fail a call that the first provider would have served after a wait.
        patient = self._patient
        if patient and first_is_held and _seconds_held(patient) <= patient.links[0].retry.rate_ceiling:
            yield patient


def _seconds_held(member: Backend) -> float:
    until = member.held_until()
    return until - member.links[0].clock.now() if until else 0


def _another_may_serve(error: ProviderError) -> bool:
    if isinstance(error, ApiError):
        return error.blocker == "billing"
    return isinstance(error, RefusedError | TransientError | ContextOverflowError)
