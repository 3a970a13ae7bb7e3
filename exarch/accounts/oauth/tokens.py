"""The file of logins. It is exarch's, whichever app signed in."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from exarch import storage
from exarch._util import files, jsonio
from exarch._util.text import one_line
from exarch.accounts.identity import AccountId, account_id
from exarch.accounts.service import ServiceName
from exarch.types.app import EXARCH
from exarch.types.secret import Secret

VERSION = 1
log = logging.getLogger("exarch")


def tokens_path() -> Path:
    return EXARCH.directory("state") / "logins.json"


@dataclass(frozen=True, repr=False)
class Tokens:
    access: str
    refresh: str
    id_token: str
    expires_at: float
    refresh_at: float

    @property
    def fingerprint(self) -> str:
        return Secret(f"{self.access} {self.refresh} {self.expires_at}").fingerprint


@dataclass(frozen=True)
class Login:
    """One registration of exarch, by one user in one workspace. It outlives its tokens."""

    service: str
    issuer: str
    client_id: str
    sub: str | None = None
    email: str | None = None
    tokens: Tokens | None = field(default=None, repr=False)
    declined: bool = False
    """The user last withheld the use of the plan, and the issuer will not ask again unless told to."""

    @property
    def id(self) -> AccountId:
        return account_id(ServiceName(self.service), self.client_id)


@dataclass(repr=False)
class _Stored:
    version: int = VERSION
    host_id: str | None = None
    accounts: dict[str, Any] = field(default_factory=dict)


@dataclass
class Ledger:
    host_id: str | None
    logins: dict[AccountId, Login]


class TokenFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._warned_of: set[str] = set()
        self.current = files.Watched(self.path, self._load).get

    @contextmanager
    def changing(self) -> Iterator[Ledger]:
        """The ledger as it is on disk, locked against every other thread and process, and saved if it changed."""
        with storage.locked(self.path):
            ledger = self._load()
            before = Ledger(ledger.host_id, dict(ledger.logins))
            yield ledger
            if ledger != before:
                self.save(ledger)

    def save(self, ledger: Ledger) -> None:
        """Only within `changing`."""
        stored = _Stored(VERSION, ledger.host_id, {str(key): login for key, login in ledger.logins.items()})
        storage.write_private(self.path, jsonio.encode(stored))

    def _load(self) -> Ledger:
        stored = storage.read_document(self.path, _Stored, VERSION, "Delete it and run `exarch login`.") or _Stored()
        logins = {}
        for key, fields in stored.accounts.items():
            try:
                login = jsonio.parse(Login, fields)
            except ValueError:
                login = None
            if login and login.id == key:
                logins[login.id] = login
            elif key not in self._warned_of:
                self._warned_of.add(key)
                log.warning("Dropped the login %s in %s: its fields do not match its key.", one_line(key), self.path)
        return Ledger(stored.host_id, logins)
