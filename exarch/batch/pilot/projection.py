"""From a pilot's rows to an estimate for all of them."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

from exarch._util.text import span
from exarch.batch.inputs.plan import Plan
from exarch.batch.outputs.answers import Answers
from exarch.batch.overnight.pricing import overnight_cost
from exarch.batch.store.results import DONE
from exarch.types.completer import Completer
from exarch.types.usage import Usage, dollars, humanize_tokens


@dataclass(frozen=True, slots=True)
class Projection:
    """An estimate for the whole job, the pilot included. Whatever cannot be known is None."""

    rows: int
    measured: int
    """How many rows it rests on."""
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    margin: float | None
    """Two standard errors of `cost`."""
    overnight_cost: float | None
    seconds: float | None
    """Live, if no rate limit slows it."""
    concurrency: int

    def __str__(self) -> str:
        tokens = f"{humanize_tokens(self.input_tokens)} tokens in and {humanize_tokens(self.output_tokens)} out"
        cost = "an unknown cost" if self.cost is None else f"about {dollars(self.cost)}"
        cost += f" (± {dollars(self.margin)})" if self.margin else ""
        time = "" if self.seconds is None else f", about {span(self.seconds)} with {self.concurrency} at once"
        overnight = (
            "" if self.overnight_cost is None else f" Overnight: about {dollars(self.overnight_cost)}, within 24h."
        )
        return f"Estimate for all {self.rows:,} rows, from {self.measured:,}: {tokens}. Live: {cost}{time}.{overnight}"


def project(
    plan: Plan, answers: Answers, completers: Mapping[str | None, Completer], concurrency: int
) -> Projection | None:
    """None if no row of the pilot was answered by the model. A failed row's cost counts, as it will in the job."""
    usages, overnight, seconds = list[Usage](), list[float | None](), list[float]()
    was_live, answered = True, False
    for index in plan.chosen or ():
        if (line := answers.line(index)) is None or line.cached:
            continue
        usage, is_done = line.usage.restored(), answers.results.states[index] == DONE
        if not (is_done or usage.input or usage.output):
            continue  # an outage says nothing of the row
        answered |= is_done
        was_live &= not line.overnight
        usages.append(usage)
        at_batch_rates = usage.cost if line.overnight else overnight_cost(completers[plan.roles[index]], usage)
        overnight.append(at_batch_rates)
        seconds += [line.seconds] if line.seconds and not line.overnight else []
    if not answered:
        return None
    wanted = plan.blank.count(0)
    counted = [usage for usage in usages if usage.input or usage.output]
    costs = _known([usage.cost for usage in usages], usages) if was_live else []
    batch_costs = _known(overnight, usages)
    spread = statistics.stdev(costs) * math.sqrt((wanted - len(costs)) * wanted / len(costs)) if len(costs) > 1 else 0
    return Projection(
        rows=wanted // plan.samples,
        measured=math.ceil(len(usages) / plan.samples),
        input_tokens=round(statistics.fmean(usage.input for usage in counted) * wanted) if counted else None,
        output_tokens=round(statistics.fmean(usage.output for usage in counted) * wanted) if counted else None,
        cost=statistics.fmean(costs) * wanted if costs else None,
        margin=2 * spread if len(costs) > 1 else None,
        overnight_cost=statistics.fmean(batch_costs) * wanted if batch_costs else None,
        seconds=statistics.fmean(seconds) * math.ceil(wanted / concurrency) if seconds else None,
        concurrency=concurrency,
    )


def _known(costs: list[float | None], usages: list[Usage]) -> list[float]:
    """A row that lost a turn is passed over. One whose model has no price makes the whole unknown."""
    reported = [cost for cost, usage in zip(costs, usages, strict=True) if not usage.unreported]
    return [] if None in reported else [cost or 0 for cost in reported]
