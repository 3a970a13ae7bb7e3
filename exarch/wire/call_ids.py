"""Ids for a transcript's tool calls that the next service takes, whichever service issued them."""

import hashlib
import re

from exarch.wire.target import Target

_MISTRALS = re.compile(r"(?:mi[sx]|codes|minis|magis|devs|pix|vox)tral", re.IGNORECASE)
_NINE_LETTERS_AND_DIGITS = r"[A-Za-z0-9]{9}"
_WORD = r"(?!srvtoolu_)[A-Za-z0-9_-]{1,64}"  # that prefix is kept for Anthropic's own tools
_NO_SIGNATURE = r"(?!.*__thought__)[!-~]{1,64}"  # litellm reads what follows that as Gemini's signature


def form_of_ids(target: Target) -> re.Pattern[str]:
    """Every form takes nine letters and digits."""
    name = target.family or target.model
    if target.protocol != "gemini" and (target.adapter == "mistral" or _MISTRALS.search(name)):
        return re.compile(_NINE_LETTERS_AND_DIGITS)
    if target.protocol == "gemini":
        return re.compile(_NO_SIGNATURE)
    if target.protocol != "openai" or "claude" in name.lower():
        return re.compile(_WORD)
    # Other servers need their own ids back as they were: Kimi reads the tool's name from one.
    return re.compile(r"[!-~]{1,40}" if target.is_openais_model else r"[!-~]+")


class CallIds:
    """The ids given out so far in one transcript. Each depends only on those before it, so a cached prefix lasts."""

    def __init__(self, form: re.Pattern[str], taken: dict[str, None] | None = None) -> None:
        self._fits = form.fullmatch
        self.taken = taken or {}
        """In the order that they were given."""

    def take(self, issued: str) -> str:
        """`issued` itself, unless it is taken or has a form that is refused."""
        fitted = issued
        while fitted in self.taken or not self._fits(fitted):
            fitted = hashlib.sha256(f"{len(self.taken)} {fitted!a}".encode()).hexdigest()[:9]
        self.taken[fitted] = None
        return fitted
