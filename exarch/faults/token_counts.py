"""The counts that an overflow states: the tokens sent, and the tokens that fit."""

import re

from exarch.faults.complaint import Complaint
from exarch.faults.phrases import WINDOW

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
        rf"(?:maximum|max|model'?s?|available|loaded with|the) (?:allowed )?(?:{WINDOW}|length|token limit)"
        rf"(?: is| of|:| =)?(?: only)? \(?{_N}",
        rf"context (?:length|window|size)(?: is| of|:)(?: only)? {_N}",
        rf"limit (?:for \w+ model )?(?:is|of) {_N}",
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
