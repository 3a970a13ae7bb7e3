"""What all of a bureau's providers share."""

from __future__ import annotations

from collections.abc import Mapping

from exarch._util.clock import Clock
from exarch.accounts.store import CredentialStore
from exarch.catalog.catalog import Catalog
from exarch.rations.rations import Rations
from exarch.types.app import App


class Holdings:
    """The credentials, the catalog and the allowances.

    Each has only leaf locks of its own, held briefly and never across a network call. The catalog asks the store for
    the credential in force on every use, so a change to the store needs no announcing.
    """

    def __init__(self, app: App, addresses: Mapping[str, str], clock: Clock, *, scrub: bool) -> None:
        self.app = app
        self.addresses = tuple(sorted(addresses.items()))
        self.store = CredentialStore(app, addresses, clock, scrub=scrub)
        self.catalog = Catalog(self.store, app.directory("cache"), clock)
        self.rations = Rations(app.directory("cache") / "limits", clock)
