"""Fields that exarch adds by itself, and how a server's refusal of one is recognised."""

from __future__ import annotations

import re

from exarch._util import jsonio
from exarch.types.request import Request
from exarch.wire.adapter import WireRequest

_NOT_AN_ECHO = r"""(?!\\?["']\s*:\s*\\?[{\["'tfTF])"""  # some servers quote the whole request in any complaint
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
        if re.search(f"(?:{pattern}){_NOT_AN_ECHO}", complaint, re.IGNORECASE) and key in sent.body:
            given = [dict(request.options or {})]
            if field == "cache_control":
                given += map(dict, (*request.tools, *request.transcript))
            if key not in jsonio.encode(given):
                return field
    return None
