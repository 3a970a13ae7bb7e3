"""The services whose max_tokens leaves reasoning out, and so does not bound the bill."""

import re

from exarch.accounts.model_table import table_entry
from exarch.catalog.catalog import table_name
from exarch.engine.link import Link
from exarch.types.request import Request

_QWEN_THINKS_IF_ASKED = re.compile(r"qwen3?-(flash|plus|turbo|max|coder)(?!.*thinking)")
_QWEN_TAKES_A_TOTAL = re.compile(r"qwen3\.([5-9]-(flash|plus)|[7-9]-max)")
_QWEN_LONGEST_THOUGHT = 262_144
_UNKNOWN_OUTPUT = 131_072
_MAY_ASK_FOR_REASONING = frozenset({"reasoning_effort", "thinking", "extra_body"})
TOTAL, TOTAL_OVERRUN = "max_completion_tokens", 10
"""The field in which Qwen's newer models limit reasoning and answer together, and by how much they miss it."""


class Reasoning:
    def __init__(self, link: Link) -> None:
        service, model, effort = link.account.service, link.target.model, link.target.tuning.effort
        is_qwen = service.adapter == "dashscope"
        facts = table_entry(name) if (name := table_name(service, model)) else None
        self._never = "non-reasoning" in model or (facts or {}).get("supports_reasoning") is False
        self._only_if_asked = effort == "none" or bool(is_qwen and not effort and _QWEN_THINKS_IF_ASKED.match(model))
        self.takes_a_total = is_qwen and bool(_QWEN_TAKES_A_TOTAL.match(model))
        longest = _QWEN_LONGEST_THOUGHT if is_qwen else link.catalog.max_output(service, link.listed)
        self._longest = min(filter(None, (longest, link.window)), default=_UNKNOWN_OUTPUT)

    def most_tokens(self, request: Request) -> int:
        is_off = self._never or (self._only_if_asked and _MAY_ASK_FOR_REASONING.isdisjoint(request.options or ()))
        return 0 if is_off else self._longest
