"""A job's rows beside their lines, which every view of a run reads."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from exarch.batch.inputs.source import Source
from exarch.batch.store import lines
from exarch.batch.store.results import DONE, Glance, Results
from exarch.batch.store.saved_line import SavedLine, decode_line
from exarch.types.schema import Schema


@dataclass
class Answers:
    source: Source
    results: Results
    schema: Any = None
    own_schemas: Mapping[int, Any] = field(default_factory=dict)

    def line(self, index: int) -> SavedLine | None:
        return None if (data := self.results.line(index)) is None else decode_line(data)

    def schema_of(self, index: int) -> Any:
        return self.own_schemas.get(index, self.schema)

    @property
    def fields(self) -> list[str]:
        return [] if self.schema is None else list(Schema.of(self.schema).json.get("properties", ()))

    @cached_property
    def _glances(self) -> Counter[Glance]:
        known, line = self.results.glances, self.results.line
        return Counter([known[index] or lines.glance(line(index) or b"") for index in self.results.rows(DONE)])

    @property
    def cut(self) -> int:
        return sum(count for (is_cut, _, _), count in self._glances.items() if is_cut)

    @property
    def served(self) -> dict[str | None, Counter[str]]:
        """By role, how many answers each served model gave."""
        served: dict[str | None, Counter[str]] = {}
        for (_, role, model), count in self._glances.items():
            if model:
                served.setdefault(role, Counter())[model] += count
        return served
