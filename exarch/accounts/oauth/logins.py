"""The signed-in accounts: their live tokens, when to refresh them, and signing out."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from exarch._util.clock import Clock
from exarch._util.threads import Guarded, in_background
from exarch.accounts.identity import Account, AccountId
from exarch.accounts.oauth.tokens import Ledger, Login, TokenFile, Tokens, tokens_path
from exarch.accounts.service import Service
from exarch.errors import ConfigError, ProviderError
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret
from exarch.types.settings import RetryPolicy

if TYPE_CHECKING:
    from concurrent.futures import Future

log = logging.getLogger("exarch")
EARLY_PATIENCE = 5.0
_PAUSE_AFTER_FAILURE = 30.0
_RETRY = RetryPolicy(transient_attempts=3)


class Logins(Guarded):
    def __init__(self, service: Service, issuer: str, clock: Clock) -> None:
        super().__init__()
        self.service = service
        self.issuer = issuer
        self.clock = clock
        self.file = TokenFile(tokens_path())
        self._refreshing: dict[AccountId, tuple[Tokens, Future[None]]] = {}
        self._paused_until: dict[AccountId, float] = {}

    def after_fork(self) -> None:
        super().after_fork()
        self._refreshing = {}

    def registrations(self) -> list[Login]:
        """Signed in or not. Another issuer's are left out, so that their tokens never come to this one."""
        return [login for login in self.file.current().logins.values() if login.issuer == self.issuer]

    def account(self, login: Login) -> Account:
        return Account(self.service, login.email or login.client_id, login.client_id)

    def accounts(self) -> list[Account]:
        return [self.account(login) for login in self.registrations() if login.tokens]

    def access_token(self, account: Account, cancel: Cancel, refused: Secret | None = None) -> Secret:
        """The live token, refreshed first if it is due or is the one that was just `refused`."""
        key = account.id
        tokens, now = _tokens_of(self.file.current(), key), self.clock.now()
        if now >= tokens.expires_at or Secret(tokens.access) == refused:
            self._refresh_or_fail(key, tokens, cancel)
        elif now >= max(tokens.refresh_at, self._paused_until.get(key, 0)):
            self._refresh_early(key, tokens, cancel)
        else:
            return Secret(tokens.access)
        return Secret(_tokens_of(self.file.current(), key).access)

    def _refresh_or_fail(self, key: AccountId, stale: Tokens, cancel: Cancel) -> None:
        from exarch.faults.retrying import retrying

        for attempt in retrying(_RETRY, self.clock, cancel):
            with attempt:
                cancel.result(self._refresh(key, stale))

    def _refresh_early(self, key: AccountId, stale: Tokens, cancel: Cancel) -> None:
        """The old token still works, so trouble at the issuer need not stop the call."""
        try:
            cancel.result(self._refresh(key, stale), EARLY_PATIENCE)
        except (ProviderError, ConfigError, TimeoutError) as error:
            log.info("Could not refresh the login yet. %s", error)
            self._paused_until[key] = self.clock.now() + _PAUSE_AFTER_FAILURE

    def _refresh(self, key: AccountId, stale: Tokens) -> Future[None]:
        """The refresh of these tokens that is under way, or a new one."""
        from exarch.accounts.oauth.refresh import Refresh

        with self._lock:
            under_way = self._refreshing.get(key)
            if under_way is None or under_way[0] != stale or under_way[1].done():
                refresh = Refresh(str(self.file.path), key, stale.fingerprint, self.clock.now())
                under_way = self._refreshing[key] = (stale, in_background(refresh.run))
            return under_way[1]

    def sign_out(self, account: Account) -> bool:
        """Remove the tokens and revoke them. False if the issuer did not confirm. The registration stays."""
        from exarch.accounts.oauth.issuer import Issuer

        with self.file.changing() as ledger:
            tokens = _tokens_of(ledger, account.id)
            login = ledger.logins[account.id] = replace(ledger.logins[account.id], tokens=None)
        return Issuer(self.issuer).revoke(login.client_id, tokens)


def _tokens_of(ledger: Ledger, key: AccountId) -> Tokens:
    login = ledger.logins.get(key)
    if login is None or login.tokens is None:
        raise ConfigError("This ChatGPT account is signed out. Run `exarch login`.")
    return login.tokens
