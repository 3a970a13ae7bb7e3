"""Tokens' log-probabilities, in OpenAI's shape and Gemini's."""

from collections.abc import Iterable
from itertools import accumulate, chain, repeat
from operator import attrgetter
from typing import Any

from exarch.types.reply import TokenLogprob

Json = dict[str, Any]
_LEAST = -9999.0  # OpenAI's figure for a token that is out of the question. llama.cpp says null


def from_openai(entries: Iterable[Json]) -> list[TokenLogprob]:
    return [_token(entry, entry.get("top_logprobs") or (), "logprob", _LEAST) for entry in entries]


def from_gemini(result: Json) -> list[TokenLogprob]:
    """Gemini leaves out a field that is zero."""
    tops: Iterable[Json] = chain(result.get("topCandidates") or (), repeat({}))
    chosen: Iterable[Json] = result.get("chosenCandidates") or ()
    return [
        _token(one, top.get("candidates") or (), "logProbability", 0.0) for one, top in zip(chosen, tops, strict=False)
    ]


def from_answer_on(tokens: list[TokenLogprob], answer: str, closing_tag: str) -> list[TokenLogprob]:
    """Without the tokens of what was taken off the answer's start, such as reasoning between tags or a code fence."""
    texts = [each.token for each in tokens]
    whole = "".join(texts)
    if whole.endswith(answer):
        start = len(whole) - len(answer)
    elif closing_tag and closing_tag in whole:  # tokens with part of a character do not spell the answer
        start = len(whole) - len(whole.partition(closing_tag)[2].lstrip())
    else:
        return tokens
    return [token for token, end in zip(tokens, accumulate(map(len, texts)), strict=True) if end > start or not start]


def _token(entry: Json, others: Iterable[Json], field: str, missing: float) -> TokenLogprob:
    top = sorted((_token(other, (), field, missing) for other in others), key=attrgetter("logprob"), reverse=True)
    logprob = entry.get(field)
    # Rounding can put a certain token just above zero.
    return TokenLogprob(
        str(entry.get("token") or ""), missing if logprob is None else min(float(logprob), 0.0), tuple(top)
    )
