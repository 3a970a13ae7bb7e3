"""The owner of accounts, listings and limits, and the one door to a live Provider."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from exarch import state
from exarch.accounts.address import checked_url
from exarch.accounts.entries import Entries, entries
from exarch.accounts.identity import Account, find
from exarch.accounts.service import Key, Keyless, OAuth, checked_protocol
from exarch.accounts.store import INERT
from exarch.accounts.table import AD_HOC, declared_service
from exarch.cancel import Cancel
from exarch.catalog.choosing import model_of, only_model
from exarch.catalog.listed import Listed
from exarch.catalog.listing import Listing, ModelRows
from exarch.catalog.via import Via, window_via
from exarch.clock import Clock
from exarch.completer import Choice
from exarch.errors import ConfigError
from exarch.files import EXARCH, App
from exarch.holdings import Holdings
from exarch.provider import Provider
from exarch.rations.survey import Survey, survey
from exarch.secret import Secret
from exarch.selection import Selection, target_for
from exarch.threads import in_background
from exarch.tuning import Effort, RetryPolicy, Timeouts, Tuning
from exarch.wire import loader

if TYPE_CHECKING:
    from exarch.accounts.oauth.sign_in import SignIn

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
        if not isinstance(model, str | None) or (model is not None and not (model.strip() and model.isprintable())):
            raise ConfigError("model must be a model's name, such as 'claude-sonnet-5-5'.")
        if self._stand_in:
            return self._stand_in
        if url is not None and account is not None:
            raise ConfigError("Give account= or url=, not both. Bureau.open(services=…) moves a built-in service.")
        if key is not None and url is None and account is None:
            raise ConfigError("key= needs account= or url=, so that the key goes to its own service alone.")
        catalog = self.holdings.catalog
        settings: dict[str, Any] = {"retry": retry, "timeouts": timeouts, "url": url, "protocol": protocol, "key": key}
        with loader.meanwhile():
            if url is not None:
                return self.build(Choice(AD_HOC, model or "", upstreams), tuning, **settings)
            match state.opening(catalog, self.holdings.app, model, account, upstreams):
                case state.Named(choice):
                    return self.build(choice, tuning, **settings)
                case state.Restored(choice):
                    try:
                        return self.build(choice, tuning, **settings)
                    except ConfigError as error:
                        reason = f"This project's remembered model, {choice.model}, cannot be used. {error}"
                case state.Choose(reason):
                    pass
            raise state.unchosen(catalog, reason)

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
        with loader.meanwhile():
            account, listed = self._resolve(choice, url, protocol, key, timeouts)
            via = None if choice.via is None else Via(choice.via)
            if via:
                listed = replace(listed, context_window=window_via(holdings.catalog, account, listed, via))
            target = target_for(account, listed, wire, tuning, via and tuple(via))
        from exarch.engine.link import Link

        link = Link(holdings.catalog, holdings.rations, account, listed, target, retry, timeouts)
        built = Choice(account.id, listed.id, target.via)
        endpoint = url and account.service.url
        where = (wire, endpoint, key is not None, holdings.app, holdings.addresses)
        return Provider(link, Selection(built, target.tuning, retry, timeouts, *where))

    def _resolve(
        self, choice: Choice, url: str | None, protocol: str | None, key: str | None, timeouts: Timeouts
    ) -> tuple[Account, Listed]:
        store, catalog = self.holdings.store, self.holdings.catalog
        given = None if key is None else Secret.checked(key)
        if url is not None:
            url = checked_url(url)
            service = declared_service(AD_HOC, url, checked_protocol(protocol or "openai"), Keyless())
            account = Account(service, url, url, given or INERT)
        else:
            account = state.account_named(store, choice.account)
            if given and not isinstance(account.service.auth, Key):
                raise ConfigError(f"{store.label(account)} takes no key=. Leave it out.")
            if account.service.in_process:
                from exarch.embedded.server import serve

                return serve(choice.model)
            account = replace(account, given=given) if given else account
            store.secret(account, Cancel())  # a missing key is better told now than at the first call
        catalog.prime_prices(account.service)
        listed = model_of(catalog, account, choice.model or only_model(catalog, account))
        if not loader.loaded():
            in_background(lambda: _dial_ahead(account, timeouts))
        return account, listed

    def available(self) -> list[Account]:
        """The accounts that have a credential."""
        return self._holdings.store.available() if self._holdings else []

    def providers(self) -> Entries:
        """Every account, with where its credential comes from."""
        return entries(self.holdings.store)

    def listing(self, account: str | None = None, *, fresh: bool = False) -> Listing:
        """Start reading the models of every available account, or of one."""
        accounts = self.available() if account is None else [find(account, self.holdings.store.known())]
        return Listing(self.holdings.catalog, accounts, fresh=fresh)

    def models(self, filter: str = "", *, account: str | None = None, fresh: bool = False) -> ModelRows:
        """The models whose name or account holds every word of `filter`, with their windows and prices."""
        return self.listing(account, fresh=fresh).wait().rows(filter)

    def limits(self) -> Survey:
        """What is left of each account, read now."""
        return survey(self.holdings.store, self.holdings.rations, self.available())

    def remember(self, choice: Choice) -> None:
        """Make `choice` what this project opens on when no model is named."""
        state.remember(self.holdings.app, choice)

    def sign_in(self, account: str | None = None, *, new: bool = False) -> SignIn:
        """Begin a ChatGPT sign-in, for a front end that leads the user through it itself."""
        from exarch.accounts.oauth.sign_in import SignIn, returning_login

        logins = self.holdings.store.logins
        return SignIn(logins, self.holdings.app.name, None if new else returning_login(logins, account))

    def login(self, account: str | None = None, *, new: bool = False, browser: bool = True) -> str:
        """Sign in to a ChatGPT plan, and give the account's label. `new` adds an account beside those there are."""
        from exarch.accounts.oauth.dialogue import converse

        return self.holdings.store.label(converse(self.sign_in(account, new=new), browser=browser))

    def logout(self, account: str | None = None) -> bool:
        """Remove a login's tokens and revoke them. False if the issuer did not confirm that."""
        store = self.holdings.store
        if not (signed_in := store.logins.accounts()):
            raise ConfigError("No ChatGPT account is signed in.")
        chosen = find(account or store.logins.service.name, store.known() if account else signed_in)
        if not isinstance(chosen.service.auth, OAuth):
            raise ConfigError(f"{chosen.id} is not a login. `exarch providers forget-key` removes a saved key.")
        return store.logins.sign_out(chosen)


def _dial_ahead(account: Account, timeouts: Timeouts) -> None:
    """While litellm loads there is time to connect and shake hands."""
    from exarch.transport.route import Route

    Route.to(account.service.url).dial_ahead(timeouts, Cancel())
