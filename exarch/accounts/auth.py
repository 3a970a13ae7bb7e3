"""Signing a finished request, and keeping what signed it out of every message."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NoReturn

from exarch.accounts.headers import Headers, merged
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret

_SAYS_WHO_PAYS = re.compile("auth|key|token|secret|organization|project", re.IGNORECASE)
_KEY_HEADERS = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}
ANTHROPIC_VERSION = {"anthropic-version": "2023-06-01"}
INERT = Secret("none")
"""What a keyless server is sent, since some insist on the header."""


class Auth(ABC):
    """The credential in force. The store gives one for each attempt, so none is kept for long."""

    fingerprint: str
    """Tells whose limits apply. It changes with the key, but not when a token is refreshed."""
    secrets: tuple[Secret, ...]
    """All that `sign` may have put in a request and that must not be shown or recorded."""

    @abstractmethod
    def sign(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> dict[str, str]:
        """Every header to send: the request's own, and the credential's."""

    def renew(self, cancel: Cancel) -> bool:
        """After a 401: whether the store now has another credential to try."""
        return False

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            text = secret.redact(text)
        return text

    def redact_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        return {name: self.redact(value) for name, value in headers.items()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(…)"

    def __reduce__(self) -> NoReturn:
        raise TypeError("A credential cannot be pickled or copied.")


class KeyAuth(Auth):
    """A key in the wire's own header or, where the wire has none, as a bearer."""

    def __init__(self, key: Secret, protocol: str = "openai", *, own_header: bool = True, bearer: bool = False) -> None:
        self.fingerprint, self.secrets = key.fingerprint, (key,)
        self._headers = dict(ANTHROPIC_VERSION) if protocol == "anthropic" else {}
        if header := own_header and _KEY_HEADERS.get(protocol):
            self._headers[header] = key.reveal()
        if bearer or not header:
            self._headers["Authorization"] = f"Bearer {key.reveal()}"

    def sign(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> dict[str, str]:
        return {**headers, **self._headers}


class LoginAuth(KeyAuth):
    """A login's access token. `replacement` gives the token to use now that this one has been refused."""

    def __init__(self, token: Secret, replacement: Callable[[Cancel, Secret], Secret]) -> None:
        super().__init__(token)
        self.fingerprint, self._replacement = "", replacement

    def renew(self, cancel: Cancel) -> bool:
        return self._replacement(cancel, self.secrets[0]) != self.secrets[0]


class Anonymous(Auth):
    """For a public route."""

    fingerprint, secrets = "", ()

    def sign(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> dict[str, str]:
        return dict(headers)


class WithHeaders(Auth):
    """Another credential, and the user's own headers, which outrank all others."""

    def __init__(self, inner: Auth, headers: Headers) -> None:
        self._inner, self._headers = inner, headers
        payers = [f"{name.lower()}: {value.reveal()}" for name, value in headers if _SAYS_WHO_PAYS.search(name)]
        self.fingerprint = Secret("\n".join((inner.fingerprint, *payers))).fingerprint if payers else inner.fingerprint

    @property
    def secrets(self) -> tuple[Secret, ...]:  # type: ignore[override]
        values = [value for _, value in self._headers]
        # A server that echoes `Bearer abc` may leave out the scheme.
        tokens = [Secret(value.reveal().rpartition(" ")[2]) for value in values if value.reveal().count(" ") == 1]
        return (*self._inner.secrets, *values, *tokens)

    def sign(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> dict[str, str]:
        # Before, so that a signature covers them, and after, so that they outrank a key's header.
        return merged(self._inner.sign(method, url, merged(headers, self._headers), body), self._headers)

    def renew(self, cancel: Cancel) -> bool:
        return self._inner.renew(cancel)
