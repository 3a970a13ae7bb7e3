"""What makes two results comparable: they came from one model, template, system prompt, schema and settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from exarch._util import jsonio
from exarch.batch.inputs.plan import Plan, digest
from exarch.chat.tools import Function, Toolbox
from exarch.types.completer import Completer
from exarch.types.schema import Schema

_FACETS = ("template", "system prompt", "schema", "effort, temperature or top_p", "set of tools")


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
        marks = "-".join(digest(jsonio.encode(facet), 4) for facet in facets)
        return cls(completer.choice.model, marks, tuning.max_tokens)

    def differences(self, earlier: Job) -> list[str]:
        pairs = zip(_FACETS, self.marks.split("-"), earlier.marks.split("-"), strict=False)
        changed = [f"another {facet}" for facet, ours, theirs in pairs if ours != theirs]
        return [f"the model {earlier.model}"] * (earlier.model != self.model) + changed
