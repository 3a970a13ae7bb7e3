"""Vendors' codes and wordings, as data. Patterns are matched against lower case.

A wording belongs here only if litellm's typed exceptions miss it, or if it comes under a status for which litellm is
not loaded. Each names the services that it was seen from, and a public report where there is one. Most are written
more loosely than that report, to take in its variants.
"""

import re
from typing import NamedTuple


class Phrase(NamedTuple):
    pattern: str
    source: str


def any_in(text: str, phrases: tuple[Phrase, ...]) -> bool:
    return any(re.search(phrase.pattern, text) for phrase in phrases)


WINDOW = r"(?:context|prompt|input|sequence|model)[ _](?:length|window|size|limit|len\b|token limit|tokens? limit)"
_SUBJECT = r"\b(?:input|prompt|context|conversation|messages?|request|text)\b"
_TOKENS = r"(?<![a-z_])(?<!max )(?<!output )(?<!completion )token(?:s| count| length)"
_TOO_MANY = r"(?:exceed|(?:more|greater|larger) than|too (?:long|large|many|high))"
_PLAN_LIMIT = r"(?:weekly|monthly|\d.hour|session|plan|subscription) (?:usage |token |request )?(?:limit|quota)"
_VARIANT = "a variant of the row above"

OVERFLOW_CODES = (
    Phrase(r"context_?(?:length|window|size|limit)_?(?:exceeded|overflow)", "OpenAI, OpenRouter"),
    Phrase(r"context_(?:overflow|too_large|exceeded)|(?:prompt|input)_(?:tokens_exceeded|too_long)", _VARIANT),
    Phrase(r"exceed_context", "llama.cpp, github.com/oobabooga/textgen/issues/7257"),
    Phrase(r"too_many_(?:prompt|input)_tokens", "Perplexity"),
)
OVERFLOW = (
    Phrase(rf"maximum {WINDOW} (?:is|of) ", "OpenRouter, xAI, github.com/refly-ai/refly/issues/1177"),
    Phrase(r"context (?:length|window|size) (?:is|of) (?:only )?\d", _VARIANT),
    Phrase(
        rf"(?:exceed|longer than|greater than|larger than|\bover |beyond )\w{{0,4}}[^.\n]{{0,50}}{WINDOW}",
        "OpenAI's Responses, Ollama, github.com/openai/codex/issues/20866",
    ),
    Phrase(rf"{WINDOW}[^.\n]{{0,30}} (?:exceed|(?:is )?(?:full|too (?:long|small)))", _VARIANT),
    Phrase(rf"(?:not|n't) fit[^.\n]{{0,30}}(?:context|{WINDOW})", _VARIANT),
    Phrase(rf"{_SUBJECT}[^.\n]{{0,40}}{_TOKENS}[^.\n]{{0,40}}{_TOO_MANY}", "Bedrock's Nova, GitHub Copilot"),
    Phrase(rf"{_TOKENS} (?:in|of) [^.\n]{{0,25}}{_SUBJECT}[^.\n]{{0,25}}{_TOO_MANY}", _VARIANT),
    Phrase(
        r"(?:prompt|input|context|conversation|messages?) (?:is |was |are )?too long",
        "Ollama, Perplexity, github.com/dyad-sh/dyad/issues/3498",
    ),
    Phrase(r"(?:prompt|context|conversation) (?:is |was )?too (?:large|big)", _VARIANT),
    Phrase(r"(?:prompt|input|conversation) exceeds? [^.\n]{0,30}(?:max(?:imum)? length|token)", "Z.ai"),
    Phrase(r"(?:输入|上下文|prompt ?)[^。\n]{0,12}(?:超长|过长|长度超)|上下文超|超[出过][^。\n]{0,8}上下文", "Z.ai"),
    Phrase(r"input token count is \d+ but", "Vertex"),
    Phrase(r"`inputs` must have less than \d+ tokens", "Text Generation Inference"),
    Phrase(r"too large for [^\n]{0,60}max size: \d+ tokens", "GitHub Models"),
    Phrase(r"range of input length should be", "Qwen, github.com/agentscope-ai/QwenPaw/issues/6255"),
    Phrase(r"context (?:the )?overflow|>= n_ctx", "LM Studio, github.com/dyad-sh/dyad/issues/925"),
    Phrase(r"too large for model with", "Mistral"),
    Phrase(r"reduce the length of the (?:messages|input|prompt)", "Groq, github.com/OpenHands/OpenHands/issues/1902"),
    Phrase(r"too many (?:input |prompt )?tokens(?: in|:)|too many (?:input|prompt) tokens", "Cohere's compatible API"),
    Phrase(r"max_tokens must be at least 1, got -", "vLLM, whose default cap is the window less the prompt"),
)
NOT_OVERFLOW = (
    Phrase(
        r"^\W*max_(?:completion_|output_|new_)?tokens\b[^\n]{0,30}(?:too large|cannot be|must be(?! at least)|>)",
        "an output cap that is too high, github.com/NousResearch/hermes-agent/pull/102502",
    ),
    Phrase(
        r"rate.?limit|per.(?:sec|min|hour|day|week|month)|\b[tr]p[mdh]\b|quota|daily|monthly|usage limit|please wait",
        "a limit on tokens over time, github.com/vanderschaarlab/climb/issues/1",
    ),
    Phrase(r"(?s)^(?!.*token).*\d ?(?:[kmg]i?b|bytes)\b", "a limit on an attachment or on the body"),
    Phrase(r"(?:maximum length|maxlength:) \d{1,4}\b(?! tokens|,\d)", "a name or an id that is too long"),
)

BILLING_CODES = (
    Phrase(r"billing|payment_required", "Anthropic, OpenRouter"),
    Phrase(
        r"credit|insufficient_quota|spend_limit_exceeded|organization_usage_limit_exceeded",
        "OpenAI, github.com/NVIDIA-NeMo/Guardrails/issues/371",
    ),
    Phrase(r"insufficient_(?:balance|funds|user_quota)|quota_not_enough|overdue|terminal_quota", _VARIANT),
    Phrase(r"arrearage|freetieronly", "Qwen"),
    Phrase(r"exceeded_current_quota", "Moonshot"),
    Phrase(r"(?m)^1113$", "Z.ai"),
    Phrase(r"budget_exceeded", "litellm's proxy"),
)
# Never "quota" or "billing" alone: Gemini's ordinary rate limit mentions both.
BILLING = (
    Phrase(
        r"(?:balance|credits?|funds) (?:is |are |ha(?:s|ve) been )?(?:insufficient|too low|exhausted|depleted|used up)",
        "Anthropic, Gemini, github.com/anthropics/claude-code/issues/66314",
    ),
    Phrase(
        r"(?:insufficient|not enough|out of|no remaining) (?:account )?(?:balance|credits?|funds)",
        "DeepSeek, MiniMax, Z.ai, github.com/Aider-AI/aider/issues/4851",
    ),
    Phrase(r"insufficient [\w ]{1,20} balance|positive balance|余额不足|欠费", _VARIANT),
    Phrase(r"used all available credits", "xAI, github.com/continuedev/continue/issues/10373"),
    Phrase(
        r"(?:have any|requires more|depleted your [^.\n]{0,20}) ?credits|no credits (?:left|remaining)",
        "xAI, OpenRouter, Hugging Face",
    ),
    Phrase(r"exceeded (?:its|your) (?:monthly )?(?:spending cap|included credits)", "Gemini, Hugging Face"),
    Phrase(r"no payment method", "opencode, github.com/anomalyco/opencode/issues/37161"),
    Phrase(r"hard billing limit|billing hard limit", "OpenAI"),
    Phrase(r"budget (?:has been |limit )?(?:exceeded|reached)", "litellm's proxy"),
    Phrase(r"(?:credit|key|spend(?:ing)?) limit (?:exceeded|reached)", "OpenRouter"),
    Phrase(r"account\b[^.\n]{0,40}\b(?:overdue|in arrears)|overdue (?:balance|payment|account)", "Qwen"),
    Phrase(
        r"(?s)quota exceeded for metric.*limit: 0(?![.\d]\d|\d)", "Gemini, github.com/continuedev/continue/issues/12744"
    ),
)
QUOTA_MEANS_RATE = (
    Phrase(
        r"aliyun\.com|alibabacloud\.com|allocated quota exceeded",
        "Qwen sends OpenAI's code for spent credit, github.com/can1357/oh-my-pi/issues/8496",
    ),
)

ALLOWANCE_CODES = (
    Phrase(r"usage_?limit", "ChatGPT, opencode Go, github.com/router-for-me/CLIProxyAPI/issues/1666"),
    Phrase(r"enforced_spend_limit_reached", "Anthropic"),
)
RENEWS = (Phrase(r"regain access", "Anthropic's monthly cap"),)
ALLOWANCE = (
    Phrase(
        r"(?:reached|hit|exceeded) your [^.\n]{0,40}usage limit",
        "Anthropic, Ollama's cloud, github.com/continuedev/continue/issues/11444",
    ),
    Phrase(
        r"usage limit (?:has been |was |is )?(?:reached|exceeded)",
        "opencode Go, github.com/can1357/oh-my-pi/pull/12091",
    ),
    Phrase(rf"{_PLAN_LIMIT} (?:has been |was |is )?(?:reached|exceeded|exhausted|used up)|使用上限", "Z.ai's plans"),
    Phrase(rf"(?:reached|hit|exceeded|exhausted) (?:your|the) {_PLAN_LIMIT}", _VARIANT),
    Phrase(r"too many (?:tokens|requests) per day", "Bedrock"),
)
LARGER_THAN_THE_LIMIT = (Phrase(r"request too large for", "OpenAI, Groq, github.com/vanderschaarlab/climb/issues/1"),)

FILTER_CODES = (
    Phrase(r"content_?filter|responsibleaipolicy", "Azure, github.com/stanford-crfm/helm/pull/3327"),
    Phrase(r"data_?inspection_?failed", "Qwen"),
)
FILTERED_UNDER_403 = (
    Phrase(r"moderation|flagged|safety|guardrail|guideline|(?:content|usage) policy", "OpenRouter, xAI"),
)
BAD_KEY_CODES = (Phrase(r"api_key_invalid", "Gemini, github.com/cequence-io/openai-scala-client/issues/109"),)
BAD_KEY = (Phrase(r"incorrect api key", "xAI, under a 400"),)
MODEL_CODES = (
    Phrase(r"model_not_found|invalid_model", "OpenAI, Groq, Mistral, github.com/shobrook/wut/issues/14"),
    Phrase(r"deploymentnotfound|resourcenotfoundexception", "Azure, Bedrock"),
)
BAD_MODEL = (
    Phrase(r"model identifier is invalid|on-demand throughput", "Bedrock"),
    Phrase(r"model not found", "Venice"),
)
BAD_ADDRESS = (Phrase(r"unexpected endpoint", "LM Studio, github.com/lmstudio-ai/lmstudio-bug-tracker/issues/618"),)

STATUS_OF_CODE = {
    401: "authentication_error invalid_api_key unauthenticated subscription_sharing_invalid_user",
    403: "permission_error permission_denied access_denied",
    429: "rate_limit_error rate_limit_exceeded rate_limited rate_limit too_many_requests slow_down"
    " resource_exhausted throttling throttling.ratequota throttling.allocationquota throttling.burstrate"
    " limit_requests limit_burst_rate insufficient_quota rate_limit_reached request_limit_exceeded throttled"
    " concurrency_limit_exceeded token_quota_exceeded request_quota_exceeded queue_exceeded service_quota_exceeded",
    503: "api_error server_error internal_error internal_server_error internal overloaded overloaded_error"
    " server_is_overloaded provider_overloaded provider_unavailable service_unavailable service_unavailable_error"
    " unavailable unavailable_error timeout timeout_error request_timeout deadline_exceeded bad_gateway"
    " gateway_timeout insufficient_system_resource subscription_sharing_usage_unavailable"
    " subscription_sharing_user_unavailable server_overloaded engine_overloaded model_overloaded server_busy"
    " capacity_exceeded no_capacity temporarily_unavailable internal_service_error upstream_error"
    " upstream_timeout stream_read_error model_stream_error model_timeout model_not_ready connection_error"
    " network_error internal_failure",
}
"""The status that an error inside a stream would have had outside it. An unknown code stays terminal."""
