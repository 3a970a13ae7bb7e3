"""Recognising a request that does not fit the model's window, and the counts stated with it."""

from __future__ import annotations

import re

from exarch.faults.complaint import Complaint

_NAMES = re.compile(
    r"context_?(?:length|window|size|limit)_?(?:exceeded|overflow)|exceed_context|context_(?:overflow|too_large|exceeded)"
    r"|(?:prompt|input)_(?:tokens_exceeded|too_long)"
)
_WINDOW = r"(?:context|prompt|input|sequence|model)[ _](?:length|window|size|limit|len\b|token limit|tokens? limit)"
_SUBJECT = r"(?:input|prompt|context|conversation|messages?|request|text)"
_TOKENS = r"(?<![a-z_])(?<!max )(?<!output )(?<!completion )token(?:s| count| length)"
_TOO_MANY = r"(?:exceed|(?:more|greater|larger) than|too (?:long|large|many|high))"
_PHRASES = re.compile(
    "|".join(
        (
            rf"maximum {_WINDOW} (?:is|of) ",  # OpenAI, OpenRouter, vLLM, xAI
            r"context (?:length|window|size) (?:is|of) (?:only )?\d",
            rf"(?:exceed|longer than|greater than|larger than|\bover |beyond )\w{{0,4}}[^.\n]{{0,50}}{_WINDOW}",
            rf"{_WINDOW}[^.\n]{{0,30}} (?:exceed|(?:is )?(?:full|too (?:long|small)))",
            rf"(?:not|n't) fit[^.\n]{{0,30}}(?:context|{_WINDOW})",
            rf"\b{_SUBJECT}\b[^.\n]{{0,40}}{_TOKENS}[^.\n]{{0,40}}{_TOO_MANY}",
            rf"{_TOKENS} (?:in|of) [^.\n]{{0,25}}\b{_SUBJECT}\b[^.\n]{{0,25}}{_TOO_MANY}",
            r"(?:prompt|input|conversation) exceeds? [^.\n]{0,30}(?:max(?:imum)? length|token)",  # Z.ai
            r"input token count is \d+ but",  # Vertex
            r"`inputs` must have less than \d+ tokens",
            r"too large for [^\n]{0,60}max size: \d+ tokens",  # GitHub Models
            r"(?:输入|上下文|prompt ?)[^。\n]{0,12}(?:超长|过长|长度超)|上下文超|超[出过][^。\n]{0,8}上下文",
            r"(?:prompt|input|context|conversation|messages?) (?:is |was |are )?too long",  # Anthropic, Bedrock
            r"(?:prompt|context|conversation) (?:is |was )?too (?:large|big)",
            r"input token count[^\n]{0,30} exceeds",  # Gemini
            r"input tokens exceed",
            r"prompt token count[^\n]{0,30} exceeds",  # Copilot
            r"range of input length should be",  # Qwen
            r"context (?:the )?overflow|>= n_ctx",  # LM Studio
            r"too large for model with",  # Mistral
            r"exceeded model token limit",  # Moonshot
            r"reduce the length of the (?:messages|input|prompt)",  # Groq, Cerebras
            r"`inputs` tokens \+ `max_new_tokens` must be",  # Text Generation Inference
            r"too many (?:input |prompt )?tokens(?: in|:)|too many (?:input|prompt) tokens",
        )
    )
)
# An output cap that is too high is cured by lowering it, not by shortening the conversation.
_OUTPUT_CAP = re.compile(r"^\W*max_(?:completion_|output_|new_)?tokens\b[^\n]{0,30}(?:too large|cannot be|must be|>)")
_IN_BYTES = re.compile(r"\d ?(?:[kmg]i?b|bytes)\b")
# A limit on tokens over time is not the window, though its advice is often to shorten the prompt.
_OVER_TIME = re.compile(
    r"rate.?limit|per.(?:sec|min|hour|day|week|month)|\b[tr]p[mdh]\b|quota|daily|monthly|usage limit"
)

_N = r"(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?![\dkm]|\.\d)"  # "128k" is no exact count
_GREATER = r"\)?(?: tokens\)?)? (?:has |is |which )?(?:too long and )?(?:exceed\w{0,3}|(?:longer|greater|more) than)"
_LIMITS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"tokens > {_N}",
        rf"\+ \d+ > {_N}",
        rf"allowed \(?{_N}",
        rf"should be \[\d+, ?{_N}",
        rf"must be <= {_N}",
        rf"model with {_N}",
        rf"n_ctx\W{{1,3}}{_N}",
        rf"(?:maximum|max|model'?s?|available|loaded with|the) (?:allowed )?(?:{_WINDOW}|length|token limit)"
        rf"(?: is| of|:| =)?(?: only)? \(?{_N}",
        rf"context (?:length|window|size)(?: is| of|:)(?: only)? {_N}",
        rf"limit (?:is|of) {_N}",
        rf"max input tokens[:=] ?{_N}",
        rf"maximum context length of \S+ is {_N}",
        rf"(?:supports up to|must have less than|cannot exceed|max size:) {_N}",
        rf"\d{_GREATER}(?:(?! by )[^\d\n]){{0,70}}{_N}",
    )
)
_REQUESTED = rf"requested(?: about|:| a total of)? {_N}(?! output)(?: tokens|\))"
_FOR_OUTPUT = re.compile(rf"{_N}(?: tokens)? (?:in|for) the (?:completion|output)")
_SENT = tuple(
    re.compile(pattern)
    for pattern in (
        rf"{_N} tokens >",
        rf"{_N} \+ \d+ >",
        rf"(?:contains|has|resulted in|passed|will take)(?: at least| about)? {_N} (?:input )?tokens",
        _REQUESTED,
        rf"token count(?: of | is | \(|: ){_N}",
        rf"(?:request|input|prompt)(?: length)? \((?:length )?{_N}",
        rf"keep the first {_N}|n_keep\W{{1,3}}{_N}",
        rf"(?:current|input|prompt) length(?: is| of|:)? {_N}",
        rf"(?:given: |received |too long: |\bgot=){_N}",
        rf"{_N}{_GREATER}",
    )
)


def is_overflow(complaint: Complaint) -> bool:
    if any(map(_NAMES.search, complaint.names)):
        return True
    text = complaint.text
    if _IN_BYTES.search(text) and "token" not in text:
        return False
    if "max_tokens must be at least 1, got -" in text:  # vLLM's default cap: the window less the prompt
        return True
    return bool(_PHRASES.search(text)) and not (_OUTPUT_CAP.search(text) or _OVER_TIME.search(text))


def counts(complaint: Complaint) -> tuple[int | None, int | None]:
    """The tokens sent and the tokens that fit, each None unless stated."""

    def stated(field: str, patterns: tuple[re.Pattern[str], ...]) -> int | None:
        if type(value := complaint.field(field)) is int:
            return value if value > 0 else None
        found = next(filter(None, (pattern.search(complaint.text) for pattern in patterns)), None)
        if found and found.re.pattern == _REQUESTED and (output := _FOR_OUTPUT.search(complaint.text)):
            return _number(found) - _number(output)  # that total includes the room asked for the reply
        return _number(found) if found else None

    return stated("n_prompt_tokens", _SENT), stated("n_ctx", _LIMITS)


def _number(found: re.Match[str]) -> int:
    return int(found[found.lastindex or 0].replace(",", ""))
