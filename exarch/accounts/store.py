"""The accounts, and the credential in force for each. That is derived on every use, so no copy can go stale."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path

from exarch._util import files
from exarch._util.clock import Clock
from exarch.accounts import headers
from exarch.accounts.address import checked_url
from exarch.accounts.auth import INERT, Anonymous, Auth, KeyAuth, LoginAuth, WithHeaders
from exarch.accounts.directory import Directory, config_path
from exarch.accounts.endpoints import cloud_accounts
from exarch.accounts.identity import Account, label
from exarch.accounts.keychain import Keychain, keys_path
from exarch.accounts.keys import Keys
from exarch.accounts.oauth.logins import Logins
from exarch.accounts.oauth.tokens import tokens_path
from exarch.accounts.service import Key, OAuth, Protocol, Service
from exarch.accounts.table import ISSUER
from exarch.errors import ConfigError
from exarch.faults.site import Site
from exarch.transport.base import Transport
from exarch.transport.default import DEFAULT_TRANSPORT
from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.secret import Secret


def credential_files(*apps: App) -> list[Path]:
    """Every file that can hold a secret of exarch's, or of these other apps, for a sandbox to deny."""
    paths = (*map(keys_path, (EXARCH, *apps)), tokens_path())
    return list(dict.fromkeys(file for path in paths for file in (path, files.real(path), *files.drafts_of(path))))


class CredentialStore:
    def __init__(
        self,
        app: App,
        addresses: Mapping[str, str],
        clock: Clock,
        *,
        scrub: bool,
        transport: Transport = DEFAULT_TRANSPORT,
    ) -> None:
        self.transport = transport
        addresses = dict(addresses)
        issuer = checked_url(addresses.pop("issuer", ISSUER))
        self.config_path = config_path(app)
        self.directory = directory = Directory(self.config_path, addresses, os.environ)
        self._keyed = [service for service in directory.first.values() if not isinstance(service.auth, OAuth)]
        self.logins = Logins(directory.first["chatgpt"], issuer, clock)
        self.keychain = Keychain(app)
        self._keys = Keys(directory, self.keychain, transport)
        self.from_environment = self._keys.from_environment
        self._key_auth = lru_cache(maxsize=32)(KeyAuth)
        if scrub:
            directory.environment = dict(os.environ)
            self._sweep()

    @property
    def environment(self) -> Mapping[str, str]:
        """The process's own or, once it has been scrubbed, what it held before."""
        return self.directory.environment

    def _sweep(self) -> None:
        """Take the keys out of the environment, so that no child process inherits them.

        General tokens stay, since the libraries that they are for read them there.
        """
        for service in (*self._keyed, *self.directory.declared(), *self.directory.later()):
            whole_headers = (variable for variable, name in service.header_variables if name is None)
            if service.local or service.cloud or not service.named_only:
                for variable in (*service.variables, *headers.variables_in(service.headers), *whole_headers):
                    os.environ.pop(variable, None)

    def foremost(self) -> list[Account]:
        """The accounts that are searched first for a model: the first ten services' and the declared ones."""
        first, declared = map(self.directory.located, self._keyed), self.directory.declared()
        return [*map(Account.of, first), *self.logins.accounts(), *map(Account.of, declared)]

    def later(self) -> list[Account]:
        """The other hosts, the local servers and the clouds."""
        return [Account.of(self.directory.located(row)) for row in self.directory.later()]

    def known(self) -> list[Account]:
        """Every account, with a credential or not."""
        return [*self.foremost(), *self.later()]

    def available(self, among: Iterable[Account] | None = None, *, wait: bool = True) -> list[Account]:
        """The accounts that have a credential and need not be named. Without `wait`, no credential manager is asked."""
        accounts = self.known() if among is None else among
        found = (each for each in accounts if not each.service.named_only and self.has_credential(each, wait=wait))
        return [each for each in found if not self._header_trouble(each)]

    def has_credential(self, account: Account, *, wait: bool = True) -> bool:
        needs_key = isinstance(account.service.auth, Key) and not account.given
        return not needs_key or self._keys.has_key(account.service, wait=wait)

    def troubles(self) -> list[str]:
        """Why accounts that were set up are not in force, so that none goes missing without a word."""
        accounts = self.known()
        about_keys = self._keys.troubles([account.service for account in accounts])
        return [*about_keys, *filter(None, map(self._header_trouble, accounts))]

    def router(self) -> Service:
        """The routing service at its own address, whose public listing is the catalog of prices."""
        return next(service for service in self._keyed if service.routes)

    def auth(self, account: Account, cancel: Cancel, protocol: Protocol | None = None) -> Auth:
        """What signs a request now, or a ConfigError that says how to get it. A stale login is refreshed."""
        auth = self._credential(account, cancel, protocol or account.service.protocol)
        extra = self._extra_headers(account)
        return WithHeaders(auth, extra) if extra else auth

    def _extra_headers(self, account: Account) -> headers.Headers:
        """Those of the vendor's variables, the declaration and the caller. A later one outranks an earlier."""
        service, extra = account.service, account.headers
        if service.headers:
            extra = (*headers.filled_in(service.headers, self.environment), *extra)
        # An organisation's variable belongs with the key in the environment, and a gateway's with the gateway.
        applies = service.header_variables and (service.moved_by or not account.given)
        if applies and (found := headers.from_variables(service.header_variables, self.environment)):
            self.directory.check_unchanged(service)
            extra = (*found, *extra)
        return extra

    def _header_trouble(self, account: Account) -> str | None:
        try:
            self._extra_headers(account)
        except ConfigError as error:
            return f"{account.id} cannot be used. {error}"
        return None

    def _credential(self, account: Account, cancel: Cancel, protocol: Protocol) -> Auth:
        service = account.service
        if isinstance(service.auth, OAuth):
            token = self.logins.access_token(account, cancel)
            return LoginAuth(token, partial(self.logins.access_token, account))
        variable, key = (None, account.given) if account.given else self._keys.in_force(service)
        if service.cloud:
            key = key or (INERT if service.declared else None)
            auth: Auth = cloud_accounts(service.cloud).auth(service, key, self.environment, protocol, cancel)
            return auth
        is_token = variable is not None and isinstance(service.auth, Key) and variable == service.auth.bearer_variable
        return self._key_auth(key or INERT, protocol, own_header=not is_token, bearer=service.dialect.always_bearer)

    def key_of(self, account: Account) -> Secret | None:
        """The key in force. None for a login, and for a cloud or a local server that goes without."""
        return account.given or self._keys.in_force(account.service)[1]

    def fingerprint(self, account: Account) -> str:
        """That of its credential, without refreshing a login."""
        if isinstance(account.service.auth, OAuth):
            return WithHeaders(Anonymous(), account.headers).fingerprint
        return self.auth(account, Cancel()).fingerprint

    def label(self, account: Account) -> str:
        # Only logins have siblings to be told from.
        return label(account, self.logins.accounts() if isinstance(account.service.auth, OAuth) else ())

    def site(self, account: Account, model: str | None = None) -> Site:
        service = account.service
        if account.given:
            key_remedy = "Check the key that you passed as key=."
        elif service.cloud:
            key_remedy = f"Check the credentials and their permissions. To use a key: {service.how_to_give_key()}"
        elif isinstance(service.auth, Key):
            where = f" for the address in {service.moved_by}" if service.moved_by else ""
            key_remedy = f"Check the key{where}. {service.how_to_give_key()} The variable outranks a saved key."
        elif isinstance(service.auth, OAuth):
            key_remedy = "Sign in again with `exarch login`."
        else:
            key_remedy = 'The server wants a key after all: remove key = "none" from its declaration.'
        see = f"Its usage is shown at {service.usage_page}." if service.usage_page else ""
        return Site(self.label(account), service.url, model, key_remedy, see, service.dialect.quota_is_rate)
