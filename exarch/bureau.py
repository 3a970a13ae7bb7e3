"""The owner of accounts, listings and limits, and the one door to a live Provider."""

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from exarch._util.clock import Clock
from exarch.accounts.identity import Account
from exarch.accounts.service import OAuth
from exarch.accounts.table import AD_HOC
from exarch.catalog.choosing import model_of
from exarch.catalog.listing import Listing
from exarch.catalog.via import Via, require_router, upstream_rows
from exarch.engine.holdings import Holdings
from exarch.errors import ConfigError
from exarch.selection import project_default
from exarch.selection.recent import Recent
from exarch.selection.resolving import checked
from exarch.selection.selection import Built, Selection
from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.completer import Choice
from exarch.types.price import Price
from exarch.types.settings import Effort, RetryPolicy, Timeouts, Tuning

if TYPE_CHECKING:
    from exarch.accounts.entries import Entries
    from exarch.accounts.oauth.sign_in import SignIn
    from exarch.catalog.rows import ModelRows, UpstreamRows
    from exarch.engine.wrappers.backend import Backend
    from exarch.provider import Provider
    from exarch.rations.survey import Survey
    from exarch.transport.base import Transport

type Fallbacks = str | Provider | Iterable[str | Provider] | None
_TUNING = Tuning()


class Bureau:
    """Providers from one bureau share its connections, listings and holds. It is safe across threads and forks."""

    def __init__(self, holdings: Holdings | None, stand_in: Provider | None = None) -> None:
        self._holdings, self._stand_in = holdings, stand_in

    @functools.cached_property
    def _recent(self) -> Recent[Provider]:
        return Recent(self.holdings.catalog, lambda provider: provider.backend.links[0].account.service)

    @classmethod
    def open(
        cls,
        *,
        services: Mapping[str, str] | None = None,
        scrub: bool = False,
        app: App = EXARCH,
        clock: Clock | None = None,
        transport: Transport | None = None,
    ) -> Bureau:
        """`services` points built-in services, or the `issuer`, at other addresses.

        `scrub` takes the keys out of the environment, so that no child process inherits them. `transport` carries
        every request in place of the network.
        """
        return cls(Holdings(app, services or {}, clock, transport, scrub=scrub))

    @classmethod
    def scripted(cls, provider: Provider | None = None) -> Bureau:
        """A bureau with no accounts, files or network. It answers every choice with `provider`."""
        return cls(None, provider)

    @property
    def is_scripted(self) -> bool:
        return self._holdings is None

    @property
    def holdings(self) -> Holdings:
        if self._holdings is None:
            raise ConfigError("A scripted bureau has no accounts. Give it a scripted provider, or use Bureau.open().")
        return self._holdings

    def connect(
        self,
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
        headers: Mapping[str, str] | None = None,
        price: Price | None = None,
        fallback: Fallbacks = (),
        cache: bool | str | os.PathLike[str] = False,
        cancel: Cancel | None = None,
    ) -> Provider:
        """A provider for `model`, from the one account that lists it. With no model, this project's remembered one.

        `url` gives an endpoint for this process only, which is sent `key` and never any other.
        """
        tuning, upstreams = Tuning(effort, temperature, top_p, max_tokens), None if via is None else Via(via)
        _check_name(model)
        if self._stand_in:
            return self._stand_in
        if url is not None and account is not None:
            raise ConfigError("Give account= or url=, not both. Bureau.open(services=…) moves a built-in service.")
        if key is not None and url is None and account is None:
            raise ConfigError("key= needs account= or url=, so that the key goes to its own service alone.")
        holdings = self.holdings
        build = functools.partial(
            self.build, tuning=tuning, retry=retry, timeouts=timeouts, url=url, protocol=protocol, key=key,
            headers=headers, price=price, cancel=cancel,
        )  # fmt: skip

        def afresh() -> Provider:
            if url is not None:
                return build(Choice(AD_HOC, model or "", upstreams))
            opening = project_default.opening(holdings.catalog, holdings.app, model, account, upstreams, cancel)
            return project_default.open_on(holdings.catalog, opening, build)

        # With no model, the choice is whatever the project remembers just now.
        chosen = model or url or project_default.opening(holdings.catalog, holdings.app, None, account, upstreams)
        given = tuple(headers.items()) if isinstance(headers, Mapping) else headers
        arguments = (chosen, account, upstreams, tuning, url, protocol, key, retry, timeouts, given, price)
        provider = self._recent.get(arguments, afresh, uses_accounts=url is None).__copy__()
        if not (fallback or cache):
            return provider

        def named(model: str) -> Provider:
            try:
                return self.connect(model, **asdict(tuning), retry=retry, timeouts=timeouts, cancel=cancel)
            except ConfigError:
                if url is None and account is None:
                    raise
            return build(Choice(provider.choice.account, model), price=None)

        from exarch.selection.building import wrapped

        others = [named(each) if isinstance(each, str) else each for each in _listed(fallback)]
        spares = [(each.backend, each.selection) for each in others]
        return _provider_of(wrapped((provider.backend, provider.selection), spares, cache))

    def check(
        self,
        model: str | None = None,
        *,
        account: str | None = None,
        via: str | Iterable[str] | None = None,
        restore: bool = True,
    ) -> Choice:
        """What `connect` would choose, without the seconds that it takes to get ready for a call.

        Without `restore`, this project's remembered choice is passed over.
        """
        _check_name(model)
        catalog, app = self.holdings.catalog, self.holdings.app if restore else None
        opening = project_default.opening(catalog, app, model, account, None if via is None else Via(via))
        return project_default.open_on(catalog, opening, functools.partial(checked, catalog))

    def build(
        self,
        choice: Choice,
        tuning: Tuning = _TUNING,
        *,
        retry: RetryPolicy | None = None,
        timeouts: Timeouts | None = None,
        url: str | None = None,
        protocol: str | None = None,
        key: str | None = None,
        headers: Mapping[str, str] | None = None,
        price: Price | None = None,
        cancel: Cancel | None = None,
    ) -> Provider:
        """Check `choice` against its account's listing, and bind it."""
        if self._stand_in:
            return self._stand_in
        from exarch.selection.building import build

        return _provider_of(
            build(
                self.holdings, choice, tuning, retry=retry, timeouts=timeouts, url=url, protocol=protocol, key=key,
                headers=headers, price=price, cancel=cancel,
            )
        )  # fmt: skip

    def available(self) -> list[Account]:
        """The accounts that have a credential."""
        return self._holdings.store.available() if self._holdings else []

    def providers(self, *, all: bool = False) -> Entries:
        """The accounts, with where each one's credential comes from. `all` adds every other service."""
        from exarch.accounts.entries import entries

        return entries(self.holdings.store, every=all)

    def listing(self, account: str | None = None, *, fresh: bool = False) -> Listing:
        """Start reading the models of every available account, or of one."""
        accounts = (
            self.available() if account is None else [project_default.account_named(self.holdings.store, account)]
        )
        if any(each.service.in_process for each in accounts):
            raise ConfigError("The embedded account has no listing. Name no model for its default, or a GGUF file.")
        return Listing(self.holdings.catalog, accounts, retry=True, fresh=fresh)

    def models(self, filter: str = "", *, account: str | None = None, fresh: bool = False) -> ModelRows:
        """The models whose name or account holds every word of `filter`, with their windows and prices."""
        listing = self.listing(account, fresh=fresh)
        for each in listing.accounts:
            self.holdings.catalog.prime_prices(each.service)  # so that both fetches run at once
        rows = listing.wait().rows(filter)
        if account is None:
            rows.notes = [*rows.notes, *self.holdings.store.troubles()]
        return rows

    def upstreams(self, model: str, *, account: str | None = None, fresh: bool = False) -> UpstreamRows:
        """The upstreams that a router serves `model` through, which are what `via` takes."""
        _check_name(model)
        catalog, store = self.holdings.catalog, self.holdings.store
        router = project_default.account_named(store, account or store.router().name)
        require_router(catalog, router)
        return upstream_rows(catalog, router, model_of(catalog, router, model), fresh=fresh)

    def limits(self, *, forget: bool = False) -> Survey:
        """What is left of each account, read now. `forget` first drops the holds, for a limit that has been raised."""
        from exarch.rations.survey import survey

        if forget:
            self.holdings.rations.forget()
        return survey(self.holdings.store, self.holdings.rations, self.available())

    def remember(self, choice: Choice) -> None:
        """Make `choice` what this project opens on when no model is named."""
        account = project_default.account_named(self.holdings.store, choice.account)
        project_default.remember(self.holdings.app, replace(choice, account=account.id))

    def sign_in(self, account: str | None = None, *, new: bool = False) -> SignIn:
        """Begin a ChatGPT sign-in, for a front end that leads the user through it itself."""
        from exarch.accounts.oauth.sign_in import SignIn, returning_login

        if new and account is not None:
            raise ConfigError("--new adds an account, and naming one signs it in again. Leave out one of them.")
        logins = self.holdings.store.logins
        return SignIn(logins, self.holdings.app.name, None if new else returning_login(logins, account))

    def login(self, account: str | None = None, *, new: bool = False, browser: bool = True) -> str:
        """Sign in to a ChatGPT plan, and give the account's label. `new` adds an account beside those there are."""
        from exarch.accounts.oauth.dialogue import converse

        return self.holdings.store.label(converse(self.sign_in(account, new=new), browser=browser))

    def logout(self, account: str | None = None) -> bool:
        """Remove a login's tokens and revoke them. False if the issuer did not confirm that."""
        store = self.holdings.store
        if not store.logins.accounts():
            raise ConfigError("No ChatGPT account is signed in.")
        chosen = project_default.account_named(store, store.logins.service.name if account is None else account)
        if not isinstance(chosen.service.auth, OAuth):
            raise ConfigError(f"{chosen.id} is not a login. `exarch providers forget-key` removes a saved key.")
        return store.logins.sign_out(chosen)


def _check_name(model: object) -> None:
    if model is not None and not (isinstance(model, str) and model.strip() and model.isprintable()):
        raise ConfigError("model must be a model's name, such as 'claude-sonnet-5-5'.")


def _listed(fallback: Fallbacks) -> list[str | Provider]:
    from exarch.provider import Provider

    given = (
        [fallback] if isinstance(fallback, str) or not isinstance(fallback, Iterable | None) else [*(fallback or ())]
    )
    if not all(isinstance(each, str | Provider) for each in given):
        raise ConfigError('fallback takes a list of models\' names or of providers, such as ["gpt-6-luna"].')
    return given


def _provider_of(built: Built) -> Provider:
    from exarch.provider import Provider  # late, so that a command which calls no model does not pay for it

    return Provider(*built, _reconnect)


def _reconnect(selection: Selection) -> Backend:
    from exarch.selection.building import rebuild

    if (bureau := shared_bureau(selection.app, selection.addresses)).is_scripted:
        return bureau.build(selection.choice).backend
    return rebuild(selection, lambda each: shared_bureau(each.app, each.addresses).holdings)[0]


_bureaus: dict[tuple[object, ...], Bureau] = {}
stand_ins: list[Bureau] = []
"""The last of these replaces the shared bureau, for a test's duration."""


def shared_bureau(app: App = EXARCH, addresses: tuple[tuple[str, str], ...] = ()) -> Bureau:
    if stand_ins:
        return stand_ins[-1]
    key = (os.environ.get("EXARCH_HOME"), app.name, addresses)
    return _bureaus.get(key) or _bureaus.setdefault(key, Bureau.open(services=dict(addresses), app=app))
