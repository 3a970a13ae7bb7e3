"""The signed-in accounts: their live tokens, refreshing and signing out."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from exarch.accounts.identity import Account, AccountId
from exarch.accounts.oauth import claims
from exarch.accounts.oauth.tokens import Login, TokenFile, Tokens
from exarch.accounts.service import Service
from exarch.cancel import Cancel
from exarch.clock import Clock
from exarch.errors import ConfigError, ProviderError
from exarch.secret import Secret
from exarch.threads import Guarded, in_background

if TYPE_CHECKING:
    from concurrent.futures import Future

log = logging.getLogger("exarch")
_PAUSE_AFTER_FAILURE = 30.0


class Logins(Guarded):
    def __init__(self, service: Service, issuer: str, clock: Clock) -> None:
        super().__init__()
        self.service = service
        self.issuer = issuer
        self.clock = clock
        self.file = TokenFile()
        self._refreshing: dict[AccountId, Future[Tokens]] = {}
        self._paused_until = 0.0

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
        tokens, now = _tokens_of(self.file.current().logins.get(account.id)), self.clock.now()
        usable = now < tokens.expires_at and Secret(tokens.access) != refused
        if usable and now < max(tokens.refresh_at, self._paused_until):
            return Secret(tokens.access)
        with self._lock:
            refresh = self._refreshing.get(account.id)
            if refresh is None or refresh.done():
                # Not a daemon: once the issuer has rotated the token, neither Ctrl-C nor exit may lose the new one.
                refresh = in_background(lambda: self._refresh(account.id, tokens), daemon=False)
                self._refreshing[account.id] = refresh
        try:
            return Secret(cancel.result(refresh).access)
        except ProviderError as error:
            if not usable:
                raise
            log.info("Could not refresh the login yet: %s", error.summary)
            self._paused_until = now + _PAUSE_AFTER_FAILURE
            return Secret(tokens.access)

    def _refresh(self, key: AccountId, stale: Tokens) -> Tokens:
        from exarch.accounts.oauth.issuer import DeadGrantError, Issuer, tokens_from

        with self.file.changing() as ledger:
            tokens = _tokens_of(ledger.logins.get(key))
            if tokens != stale:  # another process was first, and a refresh token works only once
                return tokens
            login = ledger.logins[key]
            self.file.save(ledger)  # a disk that cannot take the new token must fail before the old one is spent
            try:
                reply = Issuer(self.issuer).refresh(login.client_id, tokens)
                fresh = claims.payload(reply.get("id_token"))
                if fresh.get("sub", login.sub) != login.sub:
                    raise DeadGrantError("The refreshed login is for a different user. Run `exarch login` again.")
            except DeadGrantError:
                ledger.logins[key] = replace(login, tokens=None)
                self.file.save(ledger)
                raise
            tokens = tokens_from(reply, self.clock.now(), tokens)
            ledger.logins[key] = replace(login, email=claims.email(fresh) or login.email, tokens=tokens)
            return tokens

    def sign_out(self, account: Account) -> bool:
        """Remove the tokens and revoke them. False if the issuer did not confirm. The registration stays."""
        from exarch.accounts.oauth.issuer import Issuer

        with self.file.changing() as ledger:
            tokens = _tokens_of(ledger.logins.get(account.id))
            login = ledger.logins[account.id] = replace(ledger.logins[account.id], tokens=None)
        return Issuer(self.issuer).revoke(login.client_id, tokens)


def _tokens_of(login: Login | None) -> Tokens:
    if login is None or login.tokens is None:
        raise ConfigError("This ChatGPT account is signed out. Run `exarch login`.")
    return login.tokens
