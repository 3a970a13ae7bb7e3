"""What makes two results comparable: they came from one model, template, system prompt, schema and settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from exarch._util import jsonio
from exarch.batch.inputs.plan import Plan, digest
from exarch.chat.tools import Function, Toolbox
from exarch.types.completer import Completer
from exarch.types.schema import Schema

_FACETS = (
    "template",
    "system prompt",
    "schema",
    "effort, temperature or top_p",
    "set of tools",
    "set of examples",
    "set of options",
    "number of logprobs",
)
_FREE = ("max_tokens", "max_completion_tokens", "service_tier")
"""Options that may change in the middle of a job."""


@dataclass(frozen=True, slots=True)
class Job:
    model: str
    marks: str
    """A short digest of each facet, so that a refusal can say which one changed."""
    max_tokens: int | None = None
    """It may change, since raising it is how rows are mended. Only the answers that reached it depend on it."""

    @classmethod
    def of(cls, plan: Plan, completer: Completer, tools: Sequence[Function]) -> Job:
        tuning = completer.tuning
        sampling = [None if value is None else float(value) for value in (tuning.temperature, tuning.top_p)]
        schema = None if plan.schema is None else Schema.of(plan.schema).json
        facets = (plan.template, plan.system, schema, [tuning.effort, *sampling], Toolbox(tools).offered)
        options = {name: value for name, value in sorted((plan.shared.options or {}).items()) if name not in _FREE}
        optional = (plan.shared.examples or None, options or None, plan.shared.logprobs)
        marks = [*map(_mark, facets), *("" if facet is None else _mark(facet) for facet in optional)]
        return cls(completer.choice.model, "-".join(marks).rstrip("-"), plan.max_tokens or tuning.max_tokens)

    def differences(self, earlier: Job) -> list[str]:
        pairs = zip_longest(_FACETS, self.marks.split("-"), earlier.marks.split("-"), fillvalue="")
        changed = [f"another {facet}" for facet, ours, theirs in pairs if ours != theirs]
        return [f"the model {earlier.model}"] * (earlier.model != self.model) + changed


def _mark(facet: object) -> str:
    return digest(jsonio.encode(facet), 4)
