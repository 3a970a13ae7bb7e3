"""The part of JSON Schema that each vendor enforces, from its guide to structured output."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from exarch.wire.schemas import limits

Json = dict[str, Any]
_FORMATS = frozenset({"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"})
# Lookarounds, flags, named groups, backreferences, word boundaries, Unicode classes and long counted repeats.
_BEYOND_GRAMMARS = re.compile(r"\(\?(?!:)|\\[1-9bBAZzpPk]|\[\[:|\{(?:\d*,)?\d{3}")


@dataclass(frozen=True)
class Rules:
    keywords: frozenset[str]
    """The constraints that it takes, besides those that give a value its shape."""
    formats: frozenset[str]
    enforces: Callable[[list[Json]], bool] | None
    """Whether it can enforce all of these in one request. None if it takes any, and does what it can."""
    takes_loose_schema: bool = True
    """It takes a response's schema that it cannot enforce, as a hint."""
    closes_objects: bool = False
    """An object that does not say whether it takes other keys must be made to take none."""
    describes_references: bool = False
    """A `$ref` may have a description beside it."""
    largest_min_items: float = math.inf

    def keeps(self, keyword: str, value: Any) -> bool:
        if keyword == "format":
            return value in self.formats
        if keyword == "minItems" and value > self.largest_min_items:
            return False
        return keyword in self.keywords and is_portable(keyword, value)


def is_portable(keyword: str, value: Any) -> bool:
    """False for a value that vendors refuse even in a schema that they do not enforce."""
    if keyword == "pattern":
        return isinstance(value, str) and not _BEYOND_GRAMMARS.search(value.replace("\\\\", ""))
    if keyword in ("default", "examples") and isinstance(value, list | dict):
        return all(is_portable(keyword, each) for each in (value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


_RANGES = frozenset({"minimum", "maximum", "minItems", "maxItems"})
OPENAI = Rules(
    _RANGES | {"exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern", "const"},
    _FORMATS,
    limits.openai_enforces,
)
OPENAI_BASIC = replace(OPENAI, keywords=frozenset(), formats=frozenset())
"""For fine-tuned models, and hosts that enforce only a value's shape."""
ANTHROPIC = Rules(
    frozenset({"pattern", "const", "minItems"}),
    _FORMATS | {"uri"},
    limits.anthropic_enforces,
    takes_loose_schema=False,
    closes_objects=True,
    describes_references=True,
    largest_min_items=1,
)
GEMINI = Rules(_RANGES | {"prefixItems", "propertyOrdering"}, frozenset({"date-time", "date", "time"}), None)
