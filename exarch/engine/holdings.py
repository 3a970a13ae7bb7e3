"""What all of a bureau's providers share."""

from collections.abc import Mapping

from exarch._util.clock import Clock
from exarch.accounts.store import CredentialStore
from exarch.catalog.catalog import Catalog
from exarch.rations.rations import Rations
from exarch.transport.base import Transport
from exarch.transport.default import DEFAULT_TRANSPORT
from exarch.types.app import App


class Holdings:
    """The transport, the credentials, the catalog and the allowances.

    Each has only leaf locks of its own, held briefly and never across a network call. The catalog asks the store for
    the credential in force on every use, so a change to the store needs no announcing.
    """

    def __init__(
        self,
        app: App,
        addresses: Mapping[str, str],
        clock: Clock | None = None,
        transport: Transport | None = None,
        *,
        scrub: bool,
    ) -> None:
        self.app = app
        self.transport = transport = transport or DEFAULT_TRANSPORT
        self.clock = clock = clock or transport.clock
        self.addresses = tuple(sorted(addresses.items()))
        self.store = CredentialStore(app, addresses, clock, scrub=scrub, transport=transport)
        self.catalog = Catalog(self.store, app.directory("cache"), clock)
        self.rations = Rations(app.directory("cache") / "limits", clock, transport)
