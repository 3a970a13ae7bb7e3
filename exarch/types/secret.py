"""A key or token that does not show, pickle or end up in a traceback by accident."""

import hashlib
import string
from functools import cached_property
from typing import NoReturn

from exarch.errors import ConfigError

# Shorter values are placeholders such as "none", and hiding them would garble ordinary words.
_SHORTEST_REAL = 8
LONGEST_KEY = 16 * 1024
_SPACE = string.whitespace + "\xa0\u200b\u202f\u3000\ufeff"


class Secret:
    def __init__(self, value: str) -> None:
        self._value = value

    @classmethod
    def read(cls, text: str | None) -> Secret | None:
        """The key in `text`, less the space around it. What cannot travel in a header is no key."""
        value = (text or "").strip(_SPACE)
        return cls(value) if value and value.isascii() and value.isprintable() else None

    @classmethod
    def checked(cls, text: str) -> Secret:
        if not isinstance(text, str) or not (key := cls.read(text)):
            raise ConfigError(
                "That is not a key: it is blank, or holds a control or non-ASCII character. Paste it again."
            )
        if len(text) > LONGEST_KEY:
            raise ConfigError(f"That is not a key: it is longer than {LONGEST_KEY} characters.")
        return key

    def reveal(self) -> str:
        return self._value

    @property
    def last_four(self) -> str:
        """Enough to recognise it by, unless that would give much of it away."""
        return self._value[-4:] if len(self._value) >= _SHORTEST_REAL else "****"

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(b"exarch" + self._value.encode()).hexdigest()[:16]

    def redact(self, text: str) -> str:
        """`text` without this secret, which a server may have echoed plainly or as JSON."""
        if len(self._value) < _SHORTEST_REAL:
            return text
        return text.replace(self._value, "[redacted]").replace(self._value.replace("/", "\\/"), "[redacted]")

    def redact_headers(self, headers: dict[str, str]) -> dict[str, str]:
        return {name: self.redact(value) for name, value in headers.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and self._value == other._value

    def __hash__(self) -> int:
        return hash(self._value)

    def __repr__(self) -> str:
        return "Secret(…)"

    def __reduce__(self) -> NoReturn:
        raise TypeError("A secret cannot be pickled or copied.")
