"""Tokens' log-probabilities, in OpenAI's shape and Gemini's."""

from __future__ import annotations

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


def after_tag(tokens: list[TokenLogprob], tag: str) -> list[TokenLogprob]:
    """The tokens of the answer that follows a closing tag."""
    texts = [each.token for each in tokens]
    whole = "".join(texts)
    start = len(whole) - len(whole.partition(tag)[2].lstrip())
    return [token for token, end in zip(tokens, accumulate(map(len, texts)), strict=True) if end > start]


def _token(entry: Json, others: Iterable[Json], field: str, missing: float) -> TokenLogprob:
    top = sorted((_token(other, (), field, missing) for other in others), key=attrgetter("logprob"), reverse=True)
    logprob = entry.get(field)
    # Rounding can put a certain token just above zero.
    return TokenLogprob(str(entry.get("token") or ""), missing if logprob is None else min(logprob, 0.0), tuple(top))
