"""Filling one batch's payload, within the vendor's limits and the cap."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import count
from typing import BinaryIO, NamedTuple

from msgspec.structs import replace

from exarch.batch.cap.budget import Budget
from exarch.batch.cap.experience import STEPS
from exarch.batch.cap.quote import Loan
from exarch.batch.cap.terms import Options, Terms
from exarch.batch.overnight.entries import Entries
from exarch.batch.overnight.records import Batch, Entry, Records
from exarch.batch.overnight.routes.base import Routes
from exarch.batch.run.outcome import Outcome
from exarch.batch.run.state import RunState
from exarch.batch.store.amount import ZERO, Amount
from exarch.errors import InputError

MOST_TRIES = 3
_ENVELOPE = 1000
"""Bytes kept for what surrounds the entries."""
_FRAMING = 24
"""What a row adds to the vendor's queue besides its text, as bytes of text."""
_AT_ONCE, _MOST_TOGETHER = 64, 1024 * 1024
"""Rows, and bytes of text."""
_MARGIN = 2.0
"""A cut costs hours here, so an answer is given this many times the room that others needed."""


class _Grant(NamedTuple):
    loan: Loan
    options: Options | None
    is_least: bool
    """The row would get as much even where that is more than its share."""


class Packer:
    def __init__(
        self, state: RunState, records: Records, routes: Routes, terms: Terms | None, batch: Batch, largest: int | None
    ) -> None:
        """`largest` is the most that the vendor's queue is known to take, in the units of `Batch.size`."""
        self._state, self._records, self._routes, self._terms, self._batch = state, records, routes, terms, batch
        self._entries, self._largest = Entries(state.plan, routes, batch.label, state.cancelled), largest
        self._room = self._most_bytes = routes.api.most_bytes - _ENVELOPE
        self.rows = array("Q")
        self._lent: list[int] = []
        self._free = state.budget.free() if state.budget else ZERO
        self._grants: dict[tuple[int, int, int], _Grant] = {}
        """Each serves later rows of the same size too, since a quote costs more than all else that is done here."""

    def entries(self) -> Iterator[Entry]:
        return zip(self.rows, map(self._state.plan.keys.__getitem__, self.rows), self._lent, strict=True)

    def pack(self, waiting: Sequence[int], payload: BinaryIO) -> None:
        """Write as many of the rows as fit. Raises OverBudgetError if the cap has no room for the first."""
        payload.write(self._routes.opening(self._batch.label))
        for start in range(0, len(waiting), _AT_ONCE):
            self._state.cancelled.check()
            rows, left = waiting[start : start + _AT_ONCE], len(waiting) - start
            if not (self._add_together(payload, rows, left) or self._add_each(payload, rows, left)):
                break
        payload.write(self._routes.closing(self._batch.label))
        payload.flush()

    def _add_together(self, payload: BinaryIO, rows: Sequence[int], rows_left: int) -> bool:
        """A shortcut to what `_add_each` would write. False if it does not suit these rows, and none was added."""
        plan, budget, grant = self._state.plan, self._state.budget, None
        if not self._batch.rows or (size := sum(map(plan.sizes.__getitem__, rows))) > _MOST_TOGETHER:
            return False
        if self._terms and budget and not (grant := self._joint_grant(budget, self._terms, rows, rows_left)):
            return False
        entries = self._entries.together(rows, self._batch.rows, grant.options if grant else None)
        return entries is not None and self._add(payload, rows, size, entries, grant.loan if grant else None)

    def _add_each(self, payload: BinaryIO, rows: Sequence[int], rows_left: int) -> bool:
        """False once the batch is full."""
        state, plan = self._state, self._state.plan
        for row, text, left in zip(rows, plan.own_texts(rows), count(rows_left, -1)):
            state.cancelled.check()
            loan, options = None, None
            try:
                if self._terms and state.budget:
                    if (grant := self._grant(state.budget, self._terms, row, left)) is None:
                        return False
                    loan, options = grant.loan, grant.options
                if len(entry := self._entries.of(row, self._batch.rows, text, options)) > self._most_bytes:
                    raise InputError("The row is larger than a whole batch may be. Run it live.")
            except InputError as error:
                self._give_up(row, Outcome.failed(error))
                continue
            if not self._add(payload, [row], plan.sizes[row], entry, loan):
                return False
        return True

    def _add(self, payload: BinaryIO, rows: Sequence[int], size: int, entries: bytes, loan: Loan | None) -> bool:
        """False if they do not fit. The amount of `loan` is for them all."""
        batch, routes, added = self._batch, self._routes, len(rows)
        separator = routes.separator if batch.rows else b""
        all_rows, all_size = batch.rows + added, batch.size + size + _FRAMING * added
        room = self._room - len(separator) - len(entries)
        if room < 0 or all_rows > routes.api.most_rows or (self._largest and all_rows > 1 and all_size > self._largest):
            return False
        payload.write(separator)
        payload.write(entries)
        self.rows.extend(rows)
        self._lent += [loan.max_tokens if loan and loan.lent else 0] * added
        batch.rows, batch.size, self._room = all_rows, all_size, room
        if loan:
            batch.reserved += loan.amount
        return True

    def _give_up(self, row: int, outcome: Outcome) -> None:
        self._records.tries[row] = MOST_TRIES
        self._state.count(row, outcome)
        self._state.record(row, outcome)

    def _joint_grant(self, budget: Budget, terms: Terms, rows: Sequence[int], rows_left: int) -> _Grant | None:
        """The sum of the rows' own, if those have the same options and each is within its share."""
        plan, cuts, known = self._state.plan, self._records.cuts, self._grants
        if not (plan.is_all_text and plan.samples == 1):
            return None
        grants: list[_Grant] = []
        for row in rows:
            grant = known.get((plan.sizes[row], cuts[row], 0)) or self._grant(budget, terms, row, rows_left)
            if grant is None or (grants and grant.options != grants[0].options):
                return None
            grants.append(grant)
        costs, tokens = [each.loan.amount.cost for each in grants], [each.loan.amount.tokens for each in grants]
        if not (Amount(max(costs), max(tokens)) * rows_left).fits(self._free - self._batch.reserved):
            return None
        return grants[0]._replace(loan=replace(grants[0].loan, amount=Amount(sum(costs), sum(tokens))))

    def _grant(self, budget: Budget, terms: Terms, row: int, rows_left: int) -> _Grant | None:
        """None if the batch has taken all that the cap leaves."""
        plan, step = self._state.plan, self._records.cuts[row]
        free = self._free - self._batch.reserved
        if grant := self._grants.get(alike := (plan.sizes[row], step, row % plan.samples)):
            needed, times = grant.loan.amount, 1 if grant.is_least else rows_left
            if needed.cost * times <= free.cost and needed.tokens * times <= free.tokens:
                return grant
        share = free * (1 / rows_left)
        quote = budget.quote(terms, plan.request(row))
        budget.check_priced(quote)
        quote.cut, usual = step and STEPS[step - 1], None
        if not (loan := quote.negligible_within(share)):
            if not (usual := quote.usual(_MARGIN)).amount.fits(free):
                if self._batch.rows:
                    return None
                raise budget.refusal(usual.amount, quote)
            loan = quote.most_within(share, usual)
        grant = _Grant(loan, quote.options(loan), loan == usual)
        self._batch.most_for_a_row = self._batch.most_for_a_row.at_least(loan.amount)
        if plan.is_all_text:
            self._grants[alike] = grant
        return grant
