"""How each service's requests differ from its wire's usual ones."""

from typing import Any

from exarch.accounts.service import Dialect
from exarch.types.settings import EFFORT_LADDER, Effort

_Ladder = dict[Effort, dict[str, Any]]


def _ladder(rungs: str, *, off: dict[str, Any], on: dict[str, Any] | None = None) -> _Ladder:
    """`rungs` are the service's `reasoning_effort` for each of ours, from minimal to max."""
    thinking = zip(EFFORT_LADDER[1:], rungs.split(), strict=True)
    return {"none": off, **{ours: {**(on or {}), "reasoning_effort": theirs} for ours, theirs in thinking}}


_NO_EFFORT = {"reasoning_effort": "none"}
_THINKING, _NO_THINKING = {"thinking": {"type": "enabled"}}, {"thinking": {"type": "disabled"}}
_LOW_TO_HIGH = _ladder("low low medium high high high", off=_NO_EFFORT)
_NONE_OR_HIGH = _ladder("high high high high high high", off=_NO_EFFORT)

PLAIN = Dialect()
OPENAI = Dialect(takes_cache_key=True)
OPENROUTER = Dialect(effort={rung: {"reasoning": {"effort": rung}} for rung in EFFORT_LADDER}, takes_cache_key=True)
DEEPSEEK = Dialect(
    effort=_ladder("low low high high high max", off=_NO_THINKING, on=_THINKING),
    takes_pdfs=False,
    takes_json_schema=False,
    reasoning_on_every_turn=True,
)
OPENCODE = Dialect(session_header="x-opencode-session", always_bearer=True)
QWEN = Dialect(
    effort=_ladder("low low medium xhigh xhigh xhigh", off={"enable_thinking": False}, on={"enable_thinking": True}),
    takes_pdfs=False,
    quota_is_rate=True,
)
GROQ = Dialect(
    effort=_LOW_TO_HIGH,
    takes_pdfs=False,
    takes_cache_marks=False,
    refuses=("logprobs", "prompt_cache_key"),
    reasoning_field=None,
)
MISTRAL = Dialect(
    effort=_NONE_OR_HIGH,
    takes_cache_marks=False,
    refuses=("stream_options", "max_completion_tokens", "logprobs", "prompt_cache_key"),
    reasoning_field=None,
)
TOGETHER = Dialect(effort=_ladder("low low medium high high high", off={"reasoning": {"enabled": False}}))
FIREWORKS = Dialect(effort=_LOW_TO_HIGH, takes_cache_marks=False)
CEREBRAS = Dialect(effort=_LOW_TO_HIGH, takes_pdfs=False, takes_cache_marks=False, reasoning_field="reasoning")
MOONSHOT = Dialect(effort=_ladder("low low high high high max", off=_NO_THINKING), takes_pdfs=False, fetches_urls=False)
ZAI = Dialect(effort=_ladder("low low high high high max", off=_NO_THINKING, on=_THINKING), takes_json_schema=False)
MINIMAX = Dialect(effort=_ladder("low low medium high xhigh max", off=_NO_EFFORT))
COHERE = Dialect(effort=_NONE_OR_HIGH, takes_pdfs=False)
OLLAMA = Dialect(effort=_ladder("low low medium high high max", off=_NO_EFFORT), fetches_urls=False)
LOCAL = Dialect(fetches_urls=False)
EMBEDDED = Dialect(takes_images=False, takes_pdfs=False, fetches_urls=False)
