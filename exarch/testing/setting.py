"""What a recording depended on besides its traffic, and a stand-in for that on a machine that has none of it."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from exarch._util.clock import Clock
from exarch.accounts.hosts import later_services
from exarch.accounts.oauth.tokens import Login, Tokens
from exarch.accounts.service import Key, Service, key_variable
from exarch.accounts.store import CredentialStore
from exarch.accounts.table import BUILT_IN, EMBEDDED
from exarch.accounts.wallet import Wallet
from exarch.errors import ExarchError
from exarch.selection import project_default
from exarch.types.app import EXARCH
from exarch.types.completer import Choice

_STAND_IN = "replayed"
_FOR_EVER = 1e11


def _store() -> CredentialStore:
    return CredentialStore(EXARCH, {}, Clock(), scrub=False)


def describe(began: float, service_names: Collection[str]) -> dict[str, Any]:
    """The accounts that were used, by service alone, and the project's remembered choice."""
    store = _store()
    used = [account for account in store.known() if account.service.name in service_names]
    services = {account.service.name: account.service for account in used}.values()
    setting: dict[str, Any] = {"recorded_at": int(began), "services": [_described(store, each) for each in services]}
    with suppress(ExarchError):
        names = {EMBEDDED: EMBEDDED} | {str(account.id): account.service.name for account in used}
        if (saved := project_default.remembered(EXARCH)) and saved.account in names:
            setting["remembered"] = asdict(saved) | {"account": names[saved.account]}
    return setting


def _described(store: CredentialStore, service: Service) -> dict[str, Any]:
    if service.declared:
        keyless = not isinstance(service.auth, Key)
        return {"name": service.name, "url": service.url, "protocol": service.protocol, "keyless": keyless}
    variables = {name: text for name in service.setting_variables if (text := os.environ.get(name))}
    variables |= {name: _STAND_IN for name in variables if "PROJECT" in name}
    if service.cloud:  # its library may have found these in a file, and it may have had no key
        variables = _found_by_library(store, service) | variables
        variables |= {name: _STAND_IN for name in service.variables if os.environ.get(name)}
    return {"name": service.name} | ({"variables": variables} if variables else {})


def _found_by_library(store: CredentialStore, service: Service) -> dict[str, str]:
    with suppress(ExarchError):
        place = dict(project_default.account_named(store, service.name).service.place)
        if "project" in place:
            return {"GOOGLE_CLOUD_PROJECT": _STAND_IN}
        if "region" in place:
            return {"AWS_REGION": place["region"]}
    return {}


@contextmanager
def restored(setting: dict[str, Any]) -> Iterator[None]:
    """An empty home with only the recording's accounts."""
    # It outlives the test, as a provider that the code under test has cached may.
    atexit.register(shutil.rmtree, home := tempfile.mkdtemp(prefix="exarch-"), ignore_errors=True)
    with _variables(_environment(setting["services"]) | {"EXARCH_HOME": home}):
        _furnish(setting)
        yield


def _environment(used: list[dict[str, Any]]) -> dict[str, str | None]:
    """Of the later services, those that were not used keep their variables, which other libraries read too."""
    rows = {str(row.name): row for row in (*BUILT_IN, *later_services())}
    wanted: dict[str, str | None] = {}
    for row in (*BUILT_IN, *(rows[each["name"]] for each in used if each["name"] in rows and "url" not in each)):
        wanted |= dict.fromkeys((*row.variables, *row.setting_variables))
    for each in used:
        if "url" in each or each["name"] not in rows:
            wanted[key_variable(each["name"])] = _STAND_IN
        elif (row := rows[each["name"]]).variables and not row.cloud:
            wanted[row.variables[0]] = _STAND_IN
        wanted |= each.get("variables", {})
    return wanted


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
