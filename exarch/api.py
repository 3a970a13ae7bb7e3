"""The top-level functions, which go through one shared bureau."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, overload

from exarch.bureau import Bureau
from exarch.chat.attachments import Part
from exarch.errors import ConfigError
from exarch.provider import OneAsk, Provider
from exarch.selection.resolving import Selection
from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.reply import Reply
from exarch.types.request import Request
from exarch.types.settings import Effort, RetryPolicy, Timeouts

if TYPE_CHECKING:
    from exarch.accounts.entries import Entries
    from exarch.catalog.rows import ModelRows
    from exarch.rations.allowance import Allowance
    from exarch.rations.survey import Survey

T = TypeVar("T")
_bureaus: dict[tuple[object, ...], Bureau] = {}
stand_ins: list[Bureau] = []
"""The last of these replaces the shared bureau, for a test's duration."""


def shared_bureau(app: App = EXARCH, addresses: tuple[tuple[str, str], ...] = ()) -> Bureau:
    if stand_ins:
        return stand_ins[-1]
    key = (os.environ.get("EXARCH_HOME"), app, addresses)
    return _bureaus.get(key) or _bureaus.setdefault(key, Bureau.open(services=dict(addresses), app=app))


def connect(
    model: str | None = None,
    *,
    account: str | None = None,
    via: str | Iterable[str] | None = None,
    effort: Effort | None = None,
    temperature: float | None = None,
    top_p: float | None = None,
    max_tokens: int | None = None,
    url: str | None = None,
    protocol: str | None = None,
    key: str | None = None,
    retry: RetryPolicy | None = None,
    timeouts: Timeouts | None = None,
) -> Provider:
    """A provider for `model`, from the one account that lists it. With no model, this project's remembered one.

    `account` names the account, and `via` a router's upstreams. `url` gives an endpoint for this process only: it is
    the prefix before `/chat/completions` or `/models`, speaks `protocol`, and is sent `key` and never any other.
    """
    return shared_bureau().connect(
        model, account=account, via=via, effort=effort, temperature=temperature, top_p=top_p, max_tokens=max_tokens,
        url=url, protocol=protocol, key=key, retry=retry, timeouts=timeouts,
    )  # fmt: skip


class _Connecting(TypedDict, total=False):
    model: str | None
    account: str | None
    via: str | Iterable[str] | None
    effort: Effort | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    url: str | None
    protocol: str | None
    key: str | None
    retry: RetryPolicy | None
    timeouts: Timeouts | None


class _Asking(_Connecting, OneAsk):
    pass


@overload
def ask(*parts: Part, schema: None = None, **options: Unpack[_Asking]) -> Reply[None]: ...
@overload
def ask(*parts: Part, schema: type[T], **options: Unpack[_Asking]) -> Reply[T]: ...
@overload
def ask(*parts: Part, schema: object, **options: Unpack[_Asking]) -> Reply[Any]: ...
def ask(*parts: Part, schema: object = None, **options: Any) -> Reply[Any]:
    """`connect(…).ask(…)` in one call, with the options of both."""
    connecting = {name: options.pop(name) for name in _Connecting.__optional_keys__ & options.keys()}
    return shared_bureau().connect(**connecting).ask(*parts, schema=schema, **options)


def providers() -> Entries:
    """Every account, with where its credential comes from."""
    return shared_bureau().providers()


def models(filter: str = "", *, account: str | None = None, fresh: bool = False) -> ModelRows:
    """The models whose name or account holds every word of `filter`, with their windows and prices."""
    return shared_bureau().models(filter, account=account, fresh=fresh)


def limits() -> Survey:
    """What is left of each account, read now."""
    return shared_bureau().limits()


def login(account: str | None = None, *, new: bool = False, browser: bool = True) -> str:
    """Sign in to a ChatGPT plan, and give the account's label. On a remote machine, pass `browser=False`."""
    return shared_bureau().login(account, new=new, browser=browser)


def logout(account: str | None = None) -> bool:
    """Remove a login's tokens and revoke them. False if the issuer did not confirm that."""
    return shared_bureau().logout(account)


class Reconnecting:
    """An unpickled provider's backend. It connects on first use, with this process's own credentials."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    @cached_property
    def _provider(self) -> Provider:
        wanted = self._selection
        bureau, url, key = shared_bureau(wanted.app, wanted.addresses), wanted.url, None
        if url and wanted.key_was_given:
            store = bureau.holdings.store
            twins = (account for account in store.known() if account.service.url == url)
            if (own := next(filter(store.has_credential, twins), None)) is None:
                raise ConfigError(
                    f"A pickled provider carries no key, and this process has no account at {url}. "
                    f"Declare one here with `exarch providers add NAME {url}`, and give it its key."
                )
            key = store.secret(own, Cancel()).reveal()
        return bureau.build(
            wanted.choice, wanted.tuning, retry=wanted.retry, timeouts=wanted.timeouts,
            url=url, protocol=wanted.protocol, key=key,
        )  # fmt: skip

    @property
    def label(self) -> str:
        return self._provider.label if "_provider" in vars(self) else self._selection.choice.account

    @property
    def window(self) -> int | None:
        return self._provider.window if "_provider" in vars(self) else None

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        return self._provider.play(request, cancel, audience)

    def allowances(self) -> list[Allowance]:
        return self._provider.allowances()

    def held_until(self) -> float | None:
        return self._provider.held_until()
