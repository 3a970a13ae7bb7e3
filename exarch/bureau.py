"""The owner of accounts, listings and limits, and the one door to a live Provider."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from exarch._util.clock import Clock
from exarch._util.threads import in_background
from exarch.accounts.entries import Entries, entries
from exarch.accounts.identity import Account
from exarch.accounts.service import OAuth, checked_protocol
from exarch.accounts.table import AD_HOC
from exarch.catalog.choosing import model_of
from exarch.catalog.listing import Listing
from exarch.catalog.rows import ModelRows, UpstreamRows
from exarch.catalog.via import Via, require_router, upstream_rows
from exarch.engine.holdings import Holdings
from exarch.errors import ConfigError
from exarch.rations.survey import Survey, survey
from exarch.selection import project_default
from exarch.selection.resolving import Selection, account_for, checked, listed_for, target_for
from exarch.types.app import EXARCH, App
from exarch.types.cancel import Cancel
from exarch.types.completer import Choice
from exarch.types.settings import Effort, RetryPolicy, Timeouts, Tuning
from exarch.wire import loader

if TYPE_CHECKING:
    from exarch.accounts.oauth.sign_in import SignIn
    from exarch.provider import Provider

_TUNING, _RETRY, _TIMEOUTS = Tuning(), RetryPolicy(), Timeouts()


class Bureau:
    """Providers from one bureau share its connections, listings and holds. It is safe across threads and forks."""

    def __init__(self, holdings: Holdings | None, stand_in: Provider | None = None) -> None:
        self._holdings, self._stand_in = holdings, stand_in

    @classmethod
    def open(
        cls,
        *,
        services: Mapping[str, str] | None = None,
        scrub: bool = False,
        app: App = EXARCH,
        clock: Clock | None = None,
    ) -> Bureau:
        """`services` points built-in services, or the `issuer`, at other addresses.

        `scrub` takes the keys out of the environment, so that no child process inherits them.
        """
        return cls(Holdings(app, services or {}, clock or Clock(), scrub=scrub))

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
        build = partial(self.build, tuning=tuning, retry=retry, timeouts=timeouts, url=url, protocol=protocol, key=key)
        if url is not None:
            return build(Choice(AD_HOC, model or "", upstreams))
        with loader.meanwhile():
            opening = project_default.opening(holdings.catalog, holdings.app, model, account, upstreams)
            return project_default.open_on(holdings.catalog, opening, build)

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
        return project_default.open_on(catalog, opening, partial(checked, catalog))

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
    ) -> Provider:
        """Check `choice` against its account's listing, and bind it."""
        if self._stand_in:
            return self._stand_in
        holdings, retry, timeouts = self.holdings, retry or _RETRY, timeouts or _TIMEOUTS
        if not (isinstance(retry, RetryPolicy) and isinstance(timeouts, Timeouts)):
            raise ConfigError("retry takes an exarch.RetryPolicy(…), and timeouts an exarch.Timeouts(…).")
        wire = None if protocol is None else checked_protocol(protocol)
        via = None if choice.via is None else tuple(Via(choice.via))
        account = account_for(holdings.catalog, choice, url, wire, key)
        with loader.meanwhile():
            if account.service.in_process:
                from exarch.embedded.server import serve

                account, listed = serve(choice.model)
            else:
                holdings.catalog.prime_prices(account.service)
                listed = listed_for(holdings.catalog, account, choice)
                if not loader.loaded():
                    in_background(partial(_dial_ahead, account, timeouts))
            target = target_for(account, listed, wire, tuning, via)
        # Imported late, so that a command which calls no model does not pay for them.
        from exarch.engine.link import Link
        from exarch.provider import Provider

        link = Link(holdings.catalog, holdings.rations, account, listed, target, retry, timeouts)
        built = Choice(account.id, listed.id, via)
        endpoint = url and account.service.url
        where = (wire, endpoint, key is not None, holdings.app, holdings.addresses)
        return Provider(link, Selection(built, target.tuning, retry, timeouts, *where))

    def available(self) -> list[Account]:
        """The accounts that have a credential."""
        return self._holdings.store.available() if self._holdings else []

    def providers(self) -> Entries:
        """Every account, with where its credential comes from."""
        return entries(self.holdings.store)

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
        router = Account.of(store.router()) if account is None else project_default.account_named(store, account)
        require_router(catalog, router)
        return upstream_rows(catalog, router, model_of(catalog, router, model), fresh=fresh)

    def limits(self) -> Survey:
        """What is left of each account, read now."""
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


def _dial_ahead(account: Account, timeouts: Timeouts) -> None:
    """While litellm loads there is time to connect and shake hands."""
    from exarch.transport.route import Route

    Route.to(account.service.url).dial_ahead(timeouts, Cancel())
