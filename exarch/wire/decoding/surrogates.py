"""From an event's bytes to its JSON, when the quick parse has refused them."""

import re
from typing import Any

from pydantic_core import from_json

_HIGH, _LOW = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_ESCAPES = re.compile(rf'\\\\|{_HIGH}{_LOW}|(?P<high>{_HIGH})(?P<last>(?="))?|(?P<low>{_LOW})')


class SurrogateMender:
    """Some servers split a character's two UTF-16 escapes across events. Halves are joined; strays become U+FFFD."""

    def __init__(self) -> None:
        self._held = ""

    def parse(self, data: bytes) -> Any:
        held, self._held = self._held, ""

        def mend(match: re.Match[str]) -> str:
            if match["low"]:
                return held + match["low"] if held and match.string[match.start() - 1] == '"' else "\ufffd"
            if match["last"] is not None:
                self._held = match["high"]
                return ""
            return "\ufffd" if match["high"] else match[0]

        return from_json(_ESCAPES.sub(mend, data.decode(errors="replace")))
