"""The accounts, and the credential in force for each. That is derived on every use, so no copy can go stale."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from exarch._util import files
from exarch._util.clock import Clock
from exarch.accounts.address import checked_url
from exarch.accounts.declarations import load_declared
from exarch.accounts.identity import Account, label
from exarch.accounts.keychain import Keychain, keys_path
from exarch.accounts.manager import ManagerError
from exarch.accounts.oauth.logins import Logins
from exarch.accounts.oauth.tokens import tokens_path
from exarch.accounts.service import Key, Keyless, OAuth, Service
from exarch.accounts.table import ISSUER, built_in_services
from exarch.errors import ConfigError
from exarch.faults.verdict import Site
from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret

INERT = Secret("none")
"""What a keyless server is sent, since some insist on the header."""


def config_path(app: App) -> Path:
    return app.directory("config") / "config.toml"


def credential_files(*apps: App) -> list[Path]:
    """Every file that can hold a secret of exarch's, or of these other apps, for a sandbox to deny."""
    paths = (*map(keys_path, (EXARCH, *apps)), tokens_path())
    return list(dict.fromkeys(file for path in paths for file in (path, files.real(path), *files.drafts_of(path))))


class CredentialStore:
    def __init__(self, app: App, addresses: Mapping[str, str], clock: Clock, *, scrub: bool) -> None:
        addresses = dict(addresses)
        issuer = checked_url(addresses.pop("issuer", ISSUER))
        built_in = built_in_services(addresses)
        self._keyed = [Account.of(service) for service in built_in if not isinstance(service.auth, OAuth)]
        self.logins = Logins(next(service for service in built_in if isinstance(service.auth, OAuth)), issuer, clock)
        self.keychain = Keychain(app)
        self.config_path = path = config_path(app)
        self._declared = files.Watched(path, lambda: [Account.of(service) for service in load_declared(path)])
        self._environment: Mapping[str, str] = os.environ
        self._key_in = lru_cache(maxsize=32)(Secret.read)  # so that a key is not hashed again for every request
        if scrub:
            self._environment = self._sweep()

    def _sweep(self) -> dict[str, str]:
        """Take the keys out of the environment, so that no child process inherits them."""
        variables = {name for account in (*self._keyed, *self._declared.get()) for name in account.service.variables}
        return {variable: os.environ.pop(variable) for variable in variables if variable in os.environ}

    def known(self) -> list[Account]:
        """Every account, with a credential or not."""
        return [*self._keyed, *self.logins.accounts(), *self._declared.get()]

    def available(self, *, wait: bool = True) -> list[Account]:
        """The accounts that have a credential. Without `wait`, the credential manager is not asked."""
        return [account for account in self.known() if self.has_credential(account, wait=wait)]

    def has_credential(self, account: Account, *, wait: bool = True) -> bool:
        if account.given or not isinstance(account.service.auth, Key):
            return True
        with suppress(ManagerError):
            return bool(self.from_environment(account.service) or self.keychain.read(account.service, wait=wait))
        return False

    def troubles(self) -> list[str]:
        """Why keys that were given are not in force, so that their accounts do not go missing without a word."""
        services = [account.service for account in self.known()]
        variables = dict.fromkeys(variable for service in services for variable in service.variables)
        spoiled = (
            f"{variable} is ignored, since it holds a control or non-ASCII character."
            for variable in variables
            if (text := self._environment.get(variable, "").strip()) and not self._key_in(text)
        )
        moved = (
            f"The key saved for {service.name} was for another address. {service.how_to_give_key()}"
            for service in services
            if service.variables and self.keychain.saved_elsewhere(service) and not self.from_environment(service)
        )
        return [*spoiled, *moved, *filter(None, [self.keychain.trouble()])]

    def router(self) -> Service:
        """The routing service, whose public listing is the catalog of prices."""
        return next(account.service for account in self._keyed if account.service.routes)

    def from_environment(self, service: Service) -> tuple[str, Secret] | None:
        """The variable that holds this service's key, and the key."""
        for variable in service.variables:
            if (text := self._environment.get(variable)) and (key := self._key_in(text)):
                return variable, key
        return None

    def secret(self, account: Account, cancel: Cancel) -> Secret:
        """What to send now, or a ConfigError that says how to get it. A login is refreshed if it is stale."""
        service = account.service
        if account.given:
            return account.given
        if isinstance(service.auth, OAuth):
            return self.logins.access_token(account, cancel)
        # Otherwise a provider built earlier would send a later endpoint's key to this one's address.
        if service.declared and account not in self._declared.get():
            raise ConfigError(f"The endpoint {service.name!r} was removed or changed. Connect again.")
        if isinstance(service.auth, Keyless):
            return INERT
        if found := self.from_environment(service):
            return found[1]
        if key := self.keychain.read(service):
            return key
        raise ConfigError(f"{service.name} has no key{self._why_no_key(service)}. {service.how_to_give_key()}")

    def _why_no_key(self, service: Service) -> str:
        for variable in service.variables:
            if variable in self._environment:
                return f": {variable} is blank, or holds a control or non-ASCII character"
        return ": the saved one was for another address" if self.keychain.saved_elsewhere(service) else ""

    def renew(self, account: Account, refused: Secret, cancel: Cancel) -> bool:
        """After a 401: whether there is now another credential to try."""
        if account.given or not isinstance(account.service.auth, OAuth):
            return False
        return self.logins.access_token(account, cancel, refused=refused) != refused

    def fingerprint(self, account: Account) -> str:
        """Changes when the key does, but not when a login's token is refreshed."""
        return "" if isinstance(account.service.auth, OAuth) else self.secret(account, Cancel()).fingerprint

    def label(self, account: Account) -> str:
        # Only logins have siblings to be told from.
        return label(account, self.logins.accounts() if isinstance(account.service.auth, OAuth) else ())

    def site(self, account: Account, model: str | None = None) -> Site:
        service = account.service
        if account.given:
            key_remedy = "Check the key that you passed as key=."
        elif isinstance(service.auth, Key):
            key_remedy = f"Check the key. {service.how_to_give_key()} The variable outranks a saved key."
        elif isinstance(service.auth, OAuth):
            key_remedy = "Sign in again with `exarch login`."
        else:
            key_remedy = 'The server wants a key after all: remove key = "none" from its declaration.'
        see = f"Its usage is shown at {service.usage_page}." if service.usage_page else ""
        return Site(self.label(account), service.url, model, key_remedy, see, service.dialect.quota_is_rate)
