"""A credential that a cloud's library fetches, and fetches again as it expires."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import lru_cache, partial

from exarch._util.threads import Guarded, in_background
from exarch.accounts.auth import Auth
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret

MARGIN = 120
"""Seconds before its expiry at which a credential is replaced."""


class Expiring(Auth):
    refused = False

    @abstractmethod
    def is_stale(self) -> bool: ...

    def renew(self, cancel: Cancel) -> bool:
        self.refused = True
        return True


Fetch = Callable[[str, Mapping[str, str]], Expiring]
"""It is given what the credential is for, such as a region, and the variables that are set."""


class Token(Expiring):
    """A bearer token. `project` is the one that its credential names."""

    def __init__(
        self, token: str, is_stale: Callable[[], bool], headers: Mapping[str, str] | None = None, project: str = ""
    ) -> None:
        self.secrets, self._is_stale, self.project = (Secret(token),), is_stale, project
        self._headers = {**(headers or {}), "Authorization": f"Bearer {token}"}

    def is_stale(self) -> bool:
        return self._is_stale()

    def sign(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> dict[str, str]:
        return {**headers, **self._headers}


class Renewing(Guarded):
    """One fetch serves every thread that is waiting. It runs on a thread of its own, so that they can be cancelled."""

    def __init__(self, fetch: Callable[[], Expiring], fingerprint: str) -> None:
        super().__init__()
        self._fetch, self._fingerprint = fetch, fingerprint
        self._held: Expiring | None = None
        self._fetching: Future[Expiring] | None = None

    def after_fork(self) -> None:
        super().after_fork()
        self._fetching = None

    def current(self, cancel: Cancel) -> Expiring:
        with self._lock:
            if (held := self._held) and not held.refused and not held.is_stale():
                return held
            if self._fetching is None or self._fetching.done():
                self._fetching = in_background(self._replace)
            fetching = self._fetching
        return cancel.result(fetching)

    def _replace(self) -> Expiring:
        fresh = self._fetch()
        fresh.fingerprint, self._held = self._fingerprint, fresh
        return fresh


@lru_cache(maxsize=32)
def _renewing(fetch: Fetch, names: tuple[str, ...], values: tuple[str | None, ...], subject: str) -> Renewing:
    settings = {name: value for name, value in zip(names, values, strict=True) if value}
    return Renewing(partial(fetch, subject, settings), Secret(repr((settings, subject))).fingerprint)


def current(fetch: Fetch, subject: str, environ: Mapping[str, str], names: tuple[str, ...], cancel: Cancel) -> Expiring:
    """`names` are the variables that `fetch` depends on: with other values, there is another credential."""
    return _renewing(fetch, names, tuple(map(environ.get, names)), subject).current(cancel)
