"""What one run of a job has done so far, and why it has stopped. Live and overnight rows both end here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from exarch._util.clock import Clock
from exarch.batch.cap.budget import Budget
from exarch.batch.inputs.plan import Plan
from exarch.batch.run.ordering import InOrder
from exarch.batch.run.outcome import Outcome
from exarch.batch.store import lines
from exarch.batch.store.job import Job
from exarch.batch.store.journal import Journal
from exarch.batch.store.placing import placed
from exarch.batch.store.results import DONE, FAILED, PENDING, SKIPPED, Results, StopKind, rows_in
from exarch.batch.store.spending import Spending
from exarch.errors import CancelledError
from exarch.types.cancel import Cancel
from exarch.types.usage import NOTHING_SPENT, Usage

_LONGEST_NAP = 1.0  # so that a laptop's sleep counts towards a wait


@dataclass
class RunState:
    plan: Plan
    jobs: Mapping[str | None, Job]
    results: Results
    journal: Journal | None
    spending: Spending
    """The whole job's."""
    budget: Budget | None
    clock: Clock
    wait: bool
    cancelled: Cancel
    """Ends the requests in flight."""
    in_order: InOrder | None = None
    spent: Usage = NOTHING_SPENT
    succeeded: int = 0
    failed: set[int] = field(default_factory=set)
    """Like `spent` and `succeeded`, in this run."""
    held_until: float = 0.0
    at_vendor: int = 0
    finished_at_vendor: int = 0
    stopped: StopKind | None = None
    reason: str = ""
    fault: BaseException | None = None
    _halted: Cancel = field(default_factory=Cancel)

    @property
    def wanted(self) -> Iterable[int]:
        return range(len(self.plan)) if self.plan.chosen is None else self.plan.chosen

    def unfinished(self) -> Iterable[int]:
        """Untried rows come first, so that rows which always fail cannot keep them waiting."""
        states, chosen = bytes(self.results.states), self.plan.chosen
        if chosen is not None:
            return (row for state in (PENDING, FAILED) for row in chosen if states[row] == state)
        return chain(rows_in(states, PENDING), rows_in(states, FAILED))

    def stop(self, kind: StopKind, reason: str, fault: BaseException | None = None) -> None:
        """Send no more. Rows in flight are paid for, so they finish."""
        if self.stopped is None:
            self.stopped, self.reason, self.fault = kind, reason, fault
        self._halted.cancel()

    def cancel(self) -> None:
        """Safe in a signal handler."""
        self.stop("cancel", "The run was cancelled.")
        self.cancelled.cancel()

    def nap(self, until: float) -> bool:
        """Sleep for part of the time until then. False once it has come, or the run has stopped."""
        if (left := until - self.clock.now()) <= 0:
            return False
        try:
            self.clock.sleep(min(left, _LONGEST_NAP), self._halted)
        except CancelledError:
            return False
        return not self.stopped

    def skip_blank_rows(self) -> None:
        plan, results = self.plan, self.results
        for row in self.wanted if any(plan.blank) else ():
            if plan.blank[row] and results.states[row] != SKIPPED:
                results.put(row, line := lines.skipped(plan, row, self.jobs[plan.roles[row]]), SKIPPED)
                self._keep(line)

    def count(self, row: int, outcome: Outcome) -> None:
        if outcome.error:
            self.failed.add(row)
        else:
            self.succeeded += 1
            self.failed.discard(row)

    def record(self, row: int, outcome: Outcome) -> None:
        plan = self.plan
        (fields,) = lines.compose(plan, [row], [outcome], self.jobs[plan.roles[row]])
        line = placed(plan.inputs, row, fields)
        self._place([row], self.results.spool.append(line), [outcome])
        self._keep(line)

    def record_collected(self, rows: Sequence[int], outcomes: Sequence[Outcome], job: Job) -> None:
        """`job` is their batch's, which may have had another max_tokens than today's."""
        assert self.journal
        self._place(rows, self.results.keep_fields(lines.compose(self.plan, rows, outcomes, job)), outcomes)
        self.journal.keep_later(rows)
        self.results.spool.shed()

    def _place(self, rows: Sequence[int], first_slot: int, outcomes: Sequence[Outcome]) -> None:
        roles, place = self.plan.roles, self.results.place
        for row, slot, outcome in zip(rows, count(first_slot), outcomes):
            glance = outcome.stop_reason == "length", roles[row], outcome.served_model
            place(row, slot, FAILED if outcome.error else DONE, glance)

    def _keep(self, line: bytes) -> None:
        if self.journal:
            self.journal.keep(line)
        self.results.spool.shed()
