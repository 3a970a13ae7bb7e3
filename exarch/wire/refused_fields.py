"""Fields that exarch adds by itself, and how a server's refusal of one is recognised."""

import re
from itertools import islice

from exarch._util import jsonio
from exarch.types.request import Request
from exarch.wire.adapter import WireRequest

_NOT_AN_ECHO = r"""(?!\\?["']\s*:\s*\\?[{\["'tfTF])"""  # some servers quote the whole request in any complaint
_MOST_MENTIONS = 20
_CONTEXT = 8
_COMPLAINTS = {
    "stream_options": r"stream_options|include_usage",
    "summary": r"reasoning[. ]summar|[`'\"]summary(?=\\?[`'\"])",
    "prompt_cache_key": r"prompt_cache_key",
    "include": r"encrypted content is not supported|[`'\"]include(?=\\?[`'\"])",
    "store": r"[`'\"]store(?=\\?[`'\"])",
    "block_binding": r"block_binding|thinking-binding-controls",
    "cache_control": r"cache_control",
}


def refused_field(request: Request, sent: WireRequest, complaint: str) -> str | None:
    """The field that `complaint` is about, if it was sent and the caller did not ask for it."""
    for field, pattern in _COMPLAINTS.items():
        key = f'"{field}":'.encode()
        mentions = re.finditer(f"(?:{pattern}){_NOT_AN_ECHO}", complaint, re.IGNORECASE)
        if key in sent.body and not all(_is_quoted_from(sent.body, each) for each in islice(mentions, _MOST_MENTIONS)):
            given = [dict(request.options or {})]
            if field == "cache_control":
                given += map(dict, (*request.tools, *request.transcript))
            if key not in jsonio.encode(given):
                return field
    return None


def _is_quoted_from(body: bytes, mention: re.Match[str]) -> bool:
    """Whether the words beside it stand beside it in the request too."""
    text, (start, end) = mention.string, mention.span()
    sides = (text[max(0, start - _CONTEXT) : end], text[start : end + _CONTEXT])
    return any(len(side) == end - start + _CONTEXT and side.encode(errors="replace") in body for side in sides)
