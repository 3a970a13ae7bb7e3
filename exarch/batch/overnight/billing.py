"""What one collected batch cost, and what its answers teach a cap."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from exarch.batch.cap.budget import Budget
from exarch.batch.cap.experience import STEPS
from exarch.batch.cap.quote import Loan, Quote
from exarch.batch.cap.terms import LinkTerms
from exarch.batch.overnight.claims import GONE
from exarch.batch.overnight.records import Batch, Records
from exarch.batch.run.state import RunState
from exarch.batch.store.amount import ZERO, Amount
from exarch.batch.store.spending import Doubt, Spending
from exarch.engine.link import Link
from exarch.errors import ExarchError
from exarch.types.reply import Reply, StopReason
from exarch.types.usage import Usage

_LONGEST_KEPT = 4096
"""A quote holds its request, and longer rows seldom have the same size."""
_SAMPLE = 1024
"""Twice what a cap remembers of its answers' lengths."""
_GOLDEN = (math.sqrt(5) - 1) / 2
"""Its multiples spread evenly, and fall in step with no pattern that the rows may have."""


class Bill:
    def __init__(self, state: RunState, records: Records, link: Link, batch: Batch, rows: Sequence[int]) -> None:
        self._plan, self._batch, self._rows = state.plan, batch, rows
        self._is_capped = batch.reserved != ZERO
        if self._is_capped:
            self._budget = state.budget or Budget(Amount(math.inf, math.inf), state.spending, 1)
            self._terms = LinkTerms(link, overnight=True)
            self._lent = [lent for _, _, lent in records.entries(batch)]
            self._has_known_bounds = state.plan.is_all_text and link.pricer.rates(0, "batch") is not None
        self._spending = Spending()
        self._priced: list[Usage] = []
        """Not yet in `_spending`, since adding many at once is quicker."""
        self._quotes: dict[tuple[int, int], tuple[Quote, Loan]] = {}
        self.cuts = bytearray(records.cuts)

    def total(self) -> Spending:
        """So far. Asking now and then frees what was kept for it."""
        self._spending.add_priced(self._priced)
        self._priced.clear()
        return self._spending

    def add_failed(self, usage: Usage) -> None:
        """For turns that gave no reply, or whose request cannot be quoted again."""
        doubt = Doubt.unbounded(usage)
        if usage.cost is None and self._is_capped:
            doubt = Doubt((self._batch.most_for_a_row * (usage.unreported or 1) - Amount.known(usage)).at_least(ZERO))
        self._spending.add(usage, doubt)

    def add_answer(self, place: int, usage: Usage, reply: Reply[Any] | None = None) -> bool:
        """False for an answer that a lent max_tokens cut, which is no result. One that is whole needs no `reply`."""
        if self._is_capped and (reply or not self._may_go_unlearnt(place, usage)):
            return self._add_within_cap(self._rows[place], self._lent[place], usage, reply)
        if usage.cost is None:
            self._spending.add(usage, Doubt.unbounded(usage))
        else:
            self._priced.append(usage)
        return True

    def _may_go_unlearnt(self, place: int, usage: Usage) -> bool:
        """For a whole answer. Those within their bounds only show what is usual, and a sample does that as well."""
        row, most_output = self._rows[place], self._lent[place] or self._batch.job.max_tokens
        is_in_sample = place * _GOLDEN % 1 * len(self._rows) < _SAMPLE
        if is_in_sample or row == GONE or usage.cost is None or not (most_output and self._has_known_bounds):
            return False
        return usage.input <= self._plan.sizes[row] and usage.output <= most_output

    def _add_within_cap(self, row: int, lent: int, usage: Usage, reply: Reply[Any] | None) -> bool:
        if (quoted := self._quoted(row, lent)) is None:
            self.add_failed(usage)
            return not (lent and reply and reply.stop_reason is StopReason.length)
        quote, loan = quoted
        is_cut = reply is not None and quote.is_cut(reply, usage, loan)
        if usage.cost is None:
            loan = quote.loan(loan.max_tokens)  # by all that has been learned since
            self._spending.add(usage, Doubt((quote.charge(usage, loan) - Amount.known(usage)).at_least(ZERO)))
        else:
            self._priced.append(usage)
        self._budget.learn(quote.observation(loan, usage, "cut" if is_cut else "whole"))
        if is_cut:
            self.cuts[row] = bisect_left(STEPS, lent + 1)
        return not is_cut

    def _quoted(self, row: int, lent: int) -> tuple[Quote, Loan] | None:
        if row == GONE:
            return None
        if found := self._quotes.get(alike := (self._plan.sizes[row], lent)):
            return found
        try:
            quote = self._budget.quote(self._terms, self._plan.request(row))
        except ExarchError:  # its attachment has gone since
            return None
        found = quote, quote.loan(lent) if lent else quote.own_loan()
        if self._plan.is_all_text and self._plan.sizes[row] < _LONGEST_KEPT:
            self._quotes[alike] = found
        return found
