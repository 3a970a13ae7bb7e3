"""What a recording depended on besides its traffic, and a stand-in for that on a machine that has none of it."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from typing import Any
from unittest import mock

from exarch._util.clock import Clock
from exarch.accounts.identity import Account
from exarch.accounts.oauth.tokens import Login, Tokens
from exarch.accounts.service import Key, Service, key_variable
from exarch.accounts.store import CredentialStore
from exarch.accounts.table import BUILT_IN, EMBEDDED
from exarch.accounts.wallet import Wallet
from exarch.catalog.listed import Listed
from exarch.embedded import server
from exarch.embedded.weights import canonical
from exarch.errors import ExarchError
from exarch.selection import project_default
from exarch.testing.tape import Exchange
from exarch.types.app import EXARCH
from exarch.types.cancel import Cancel
from exarch.types.completer import Choice
from exarch.types.secret import Secret

_STAND_IN = "replayed"
_FOR_EVER = 1e11


def _store() -> CredentialStore:
    return CredentialStore(EXARCH, {}, Clock(), scrub=False)


def describe(began: float, exchanges: list[Exchange], secrets: Collection[Secret]) -> dict[str, Any]:
    """The accounts that were used, by service alone, and the project's remembered choice."""
    store, urls = _store(), {each.url for each in exchanges}
    used = [account for account in store.known() if _was_used(store, account, urls, secrets)]
    services = {account.service.name: account.service for account in used}.values()
    setting: dict[str, Any] = {
        "recorded_at": int(began),
        "services": [{"name": each.name} | (_declaration(each) if each.declared else {}) for each in services],
    }
    with suppress(ExarchError):
        names = {EMBEDDED: EMBEDDED} | {str(account.id): account.service.name for account in used}
        if (saved := project_default.remembered(EXARCH)) and saved.account in names:
            setting["remembered"] = asdict(saved) | {"account": names[saved.account]}
    return setting


def _declaration(service: Service) -> dict[str, Any]:
    return {"url": service.url, "protocol": service.protocol, "keyless": not isinstance(service.auth, Key)}


def _was_used(store: CredentialStore, account: Account, urls: set[str], secrets: Collection[Secret]) -> bool:
    if login := store.logins.file.current().logins.get(account.id):  # asking the store could set off a refresh
        return bool(login.tokens and Secret(login.tokens.access) in secrets)
    if not any(url.startswith(f"{account.service.url}/") for url in urls):
        found = store.from_environment(account.service)  # a bureau may have pointed the service elsewhere
        return bool(found and found[1] in secrets)
    with suppress(ExarchError):
        return store.secret(account, Cancel()) in secrets
    return False


@contextmanager
def restored(setting: dict[str, Any]) -> Iterator[None]:
    """An empty home with only the recording's accounts, on a clock that starts when it did and never waits."""
    ahead = setting["recorded_at"] - time.time()

    def sleep(_: Clock, seconds: float, cancel: Cancel) -> None:
        nonlocal ahead
        cancel.check()
        ahead += seconds

    def serve(model: str) -> tuple[Account, Listed]:
        return server.account_at("http://localhost", _STAND_IN), Listed(canonical(model))

    with ExitStack() as stack:
        # It outlives the test, as a provider that the code under test has cached may.
        atexit.register(shutil.rmtree, home := tempfile.mkdtemp(prefix="exarch-"), ignore_errors=True)
        stack.enter_context(_variables(_environment(home, {service["name"] for service in setting["services"]})))
        stack.enter_context(mock.patch.multiple(Clock, now=lambda _: time.time() + ahead, sleep=sleep))
        stack.enter_context(mock.patch.object(server, "serve", serve))
        stack.enter_context(mock.patch("exarch.accounts.keychain.Keychain.read", return_value=None))

        _furnish(setting)
        yield


def _environment(home: str, used: set[str]) -> dict[str, str | None]:
    keyed = [(str(service.name), service.auth.variables) for service in BUILT_IN if isinstance(service.auth, Key)]
    keyed += [(name, (key_variable(name),)) for name in used - {service.name for service in BUILT_IN}]
    unset: dict[str, str | None] = {variable: None for _, variables in keyed for variable in variables}
    return unset | {variables[0]: _STAND_IN for name, variables in keyed if name in used} | {"EXARCH_HOME": home}


@contextmanager
def _variables(wanted: dict[str, str | None]) -> Iterator[None]:
    def apply(values: dict[str, str | None]) -> None:
        for name, value in values.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})

    before = {name: os.environ.get(name) for name in wanted}
    apply(wanted)
    try:
        yield
    finally:
        apply(before)


def _furnish(setting: dict[str, Any]) -> None:
    store = _store()
    for service in setting["services"]:
        if "url" in service:
            Wallet().add_endpoint(service["name"], service["url"], service["protocol"], keyless=service["keyless"])
        elif service["name"] == store.logins.service.name:
            tokens = Tokens(
                access=_STAND_IN, refresh=_STAND_IN, id_token="", expires_at=_FOR_EVER, refresh_at=_FOR_EVER
            )
            login = Login(store.logins.service.name, store.logins.issuer, _STAND_IN, sub=_STAND_IN, tokens=tokens)
            with store.logins.file.changing() as ledger:
                ledger.logins[login.id] = login
    if saved := setting.get("remembered"):
        account = project_default.account_named(store, saved["account"])
        project_default.remember(EXARCH, Choice(account.id, saved["model"], saved["via"]))
