"""Reading one ended batch's results into the job. It can be done again after a kill, and counts nothing twice."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from exarch._util.clock import instant
from exarch.batch.cap.budget import Budget
from exarch.batch.cap.experience import STEPS
from exarch.batch.cap.terms import LinkTerms
from exarch.batch.overnight.packing import MOST_TRIES
from exarch.batch.overnight.records import Batch, Records
from exarch.batch.overnight.routes.base import Routes, RowResult, Status
from exarch.batch.run.local import outcome_of
from exarch.batch.run.outcome import Outcome
from exarch.batch.run.state import RunState
from exarch.batch.store import lines
from exarch.batch.store.amount import ZERO, Amount
from exarch.batch.store.results import DONE
from exarch.batch.store.spending import Doubt, Spending
from exarch.chat.turn import answer
from exarch.errors import ApiError, ExarchError, InvalidReplyError, ProviderError, TransientError, TruncatedError
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.reply import Reply, StopReason
from exarch.types.request import Request
from exarch.types.settings import Tuning
from exarch.types.usage import NOTHING_SPENT, Usage

GONE = -1
"""Stands for a row that has left the input."""
_ROWS_PER_TICK = 1000


@dataclass
class _Answered:
    """Gives a turn the one reply that there is. Whatever the turn would ask next waits for another batch."""

    tuning: Tuning
    reply: Reply[Any]
    played: bool = False

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        reply = self.reply
        if self.played and reply.cut_short:
            error: ExarchError = TruncatedError.of(reply, reply.cut_short)
        elif self.played:
            error = InvalidReplyError("The model gave no usable answer.", remedy="Reword the request.")
        else:
            self.played = True
            return reply
        error.usage = NOTHING_SPENT
        raise error
        yield  # which makes this a generator


class Collection:
    def __init__(
        self, state: RunState, records: Records, routes: Routes, batch: Batch, status: Status, rows: Sequence[int]
    ) -> None:
        """`rows` has the plan's row for each of the batch's entries, or GONE."""
        self._state, self._records, self._routes, self._batch, self._status = state, records, routes, batch, status
        self._rows, self._entries = rows, list(records.entries(batch)) if GONE in rows or batch.reserved != ZERO else []
        self._seen = bytearray(batch.rows)
        self._answered = 0
        self._tries, self._cuts = bytearray(records.tries), bytearray(records.cuts)
        self._rowless: list[bytes] = []
        tuning = routes.link.target.tuning
        self._tuning = Tuning(tuning.effort, tuning.temperature, tuning.top_p, batch.job.max_tokens)
        self._plain = Request((), schema=state.plan.schema)
        self._provenance = {
            "started_at": instant(status.created).isoformat(timespec="milliseconds"),
            "seconds": status.ended and round(status.ended - status.created, 3),
            "overnight": True,
        }
        if batch.reserved != ZERO:
            self._budget = state.budget or Budget(Amount(math.inf, math.inf), state.spending, 1)
            self._terms = LinkTerms(routes.link, overnight=True)
        self.spending = Spending()
        self.blocker: ApiError | None = None
        """An error that every further row would meet."""

    def collect(self, tick: Callable[[], object]) -> None:
        for number, result in enumerate(self._routes.results(self._status), 1):
            label, _, digits = str(result.id).rpartition("-")
            if label != self._batch.label or not digits.isdecimal() or (place := int(digits)) >= len(self._seen):
                raise self._routes.misshapen(f"the batch {self._status.id} has a result for no row of its own")
            if result.body is not None and not self._seen[place]:
                self._seen[place] = True
                self._take(place, result)
            if not number % _ROWS_PER_TICK:
                self._state.cancelled.check()
                tick()
        self._count_the_missing()

    def commit(self) -> None:
        """Put the results on disk with their cost, in an order that lets a kill come between any two steps."""
        state, journal = self._state, self._state.journal
        assert journal
        if self._rowless:
            journal.keep_rowless(self._rowless)
        if self._batch.label not in state.spending.collected:
            state.spending.add_batch(self._batch.label, self.spending)
            state.spent += self.spending.usage
        journal.checkpoint()
        self._records.tries[:], self._records.cuts[:] = self._tries, self._cuts

    def _take(self, place: int, result: RowResult) -> None:
        link, row = self._routes.link, self._rows[place]
        if result.is_error:
            self._settle(place, Outcome.failed(link.error_from(result.status, result.body)), result)
            return
        self._answered += 1
        request = self._request(row)
        try:
            reply = link.whole_reply(result.body, len(request.transcript))
        except ExarchError as error:
            self.spending.add(error.usage, self._doubt(error.usage))
            self._settle(place, Outcome.failed(error), result)
            return
        if self._batch.reserved != ZERO:
            if not self._count_within_cap(place, reply):
                return
        else:
            self.spending.add(reply.usage, Doubt.unbounded(reply.usage))
        if row == GONE or self._state.results.states[row] < DONE:
            turn = answer(_Answered(self._tuning, reply), request, None, Audience.READER)
            self._settle(place, outcome_of(turn), result)

    def _request(self, row: int) -> Request:
        """As much of the row's request as its answer is judged by."""
        plan = self._state.plan
        is_request = row != GONE and plan.template is None and isinstance(plan.order(row), Request)
        return plan.request(row) if is_request else self._plain

    def _doubt(self, usage: Usage) -> Doubt:
        if usage.cost is not None or self._batch.reserved == ZERO:
            return Doubt.unbounded(usage)
        return Doubt((self._batch.most_for_a_row * (usage.unreported or 1) - Amount.known(usage)).at_least(ZERO))

    def _count_within_cap(self, place: int, reply: Reply[Any]) -> bool:
        """False for an answer that a lent max_tokens cut, which is no result."""
        row, lent, usage = self._rows[place], self._entries[place].lent, reply.usage
        try:
            quote = self._budget.quote(self._terms, self._state.plan.request(row)) if row != GONE else None
        except ExarchError:  # its attachment has gone since
            quote = None
        if quote is None:
            self.spending.add(usage, self._doubt(usage))
            return not (lent and reply.stop_reason is StopReason.length)
        loan = quote.loan(lent) if lent else quote.own_loan()
        is_cut = quote.is_cut(reply, usage, loan)
        self.spending.add(usage, Doubt((quote.charge(usage, loan) - Amount.known(usage)).at_least(ZERO)))
        self._budget.learn(quote.observation(loan, usage, "cut" if is_cut else "whole"))
        if is_cut:
            self._cuts[row] = bisect_left(STEPS, lent + 1)
        return not is_cut

    def _settle(self, place: int, outcome: Outcome, result: RowResult | None = None) -> None:
        state, batch, row, error = self._state, self._batch, self._rows[place], outcome.error
        outcome.provenance.update(self._provenance, account=batch.account, request_id=result and result.request_id)
        if row == GONE:
            if error is None:
                entry, line_id = self._entries[place], f"{batch.label}-{place}"
                former_row = entry.row // state.plan.samples
                self._rowless.append(lines.orphan(entry.key, former_row, batch.role, batch.job, outcome, line_id))
        elif state.results.states[row] < DONE:
            if error:
                self._tries[row] = self._tries[row] + 1 if _may_pass(error) else MOST_TRIES
            if isinstance(error, ApiError) and error.blocker in ("billing", "model"):
                self.blocker = error
            state.count(row, outcome)
            state.record_collected(row, outcome, batch.job)

    def _count_the_missing(self) -> None:
        """Rows that were never run go again. That is no failure of theirs if the batch got anywhere."""
        status, site = self._status, self._routes.link.site
        if (lost := status.answered - self._answered) > 0:  # Gemini drops an expired batch's answers
            self.spending.add(usage := Usage(unreported=lost), self._doubt(usage))
        if status.phase in ("cancelled", "failed") and status.failure is None:
            return
        if status.phase == "expired" and self._answered:
            return
        error: ProviderError = TransientError(
            site.summary(message=f"the batch {status.id} {status.phase} without an answer to this row"),
            remedy="Run again, live or overnight.",
        )
        if status.failure is not None:
            error = self._routes.link.error_from(None, status.failure)
            if isinstance(error, ApiError):
                self.blocker = error
                return
        for place, row in enumerate(self._rows):
            if self._seen[place] or row == GONE:
                continue
            if self._tries[row] + 1 < MOST_TRIES:
                self._tries[row] += 1
            else:
                self._settle(place, Outcome.failed(error))


def _may_pass(error: ExarchError) -> bool:
    """Whether the same request could well be answered next time."""
    if isinstance(error, TruncatedError):
        return error.cut_short.kind not in ("length", "filtered")
    if isinstance(error, InvalidReplyError):
        return not (error.reply and error.reply.stop_reason is StopReason.refusal)
    return isinstance(error, ProviderError) and error.retryable
