"""What a job's prompts would cost, before anything is sent."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from exarch.batch.inputs.plan import Plan
from exarch.batch.overnight.pricing import overnight_cost
from exarch.batch.run.local import links_of
from exarch.types.completer import Completer
from exarch.types.tally import Tally
from exarch.types.usage import Usage, dollars, humanize_tokens

_BYTES_PER_TOKEN, _FRAMING_TOKENS = 4, 8


@dataclass(frozen=True, slots=True)
class InputEstimate:
    tokens: int
    cost: float | None
    overnight_cost: float | None

    def __str__(self) -> str:
        cost = "of unknown cost" if self.cost is None else f"about {dollars(self.cost)}"
        overnight = "" if self.overnight_cost is None else f", or {dollars(self.overnight_cost)} overnight"
        return (
            f"Estimate for the input alone: {humanize_tokens(self.tokens)} tokens, {cost}{overnight}. "
            "--sample 20 measures the answers and the cache too."
        )


def estimate_input(plan: Plan, providers: Mapping[str | None, Completer]) -> InputEstimate:
    """A role that has no provider has no price."""
    sizes, requests = Counter[str | None](), Counter[str | None]()
    for role, size, blank in zip(plan.roles, plan.sizes, plan.blank, strict=True):
        sizes[role] += 0 if blank else size
        requests[role] += not blank
    tokens, costs, overnight = 0, list[float | None](), list[float | None]()
    for role, count in (+requests).items():
        usual = round(sizes[role] / count / _BYTES_PER_TOKEN) + _FRAMING_TOKENS  # rates go by one prompt's length
        links = links_of(providers[role]) if role in providers else ()
        usage = links[0].pricer.usage(Tally(usual, 0)) if links else Usage(usual)
        at_batch_rates = overnight_cost(providers[role], usage) if links else None
        tokens += usual * count
        costs.append(None if usage.cost is None else usage.cost * count)
        overnight.append(None if at_batch_rates is None else at_batch_rates * count)
    return InputEstimate(tokens, _total(costs), _total(overnight) if overnight else None)


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(cost or 0.0 for cost in costs)
