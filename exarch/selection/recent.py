"""What `connect` gave for the same arguments a moment ago, for as long as nothing that it rested on has changed."""

import os
import re
from collections.abc import Callable, Hashable
from typing import NamedTuple

from exarch.accounts.headers import variables_in
from exarch.accounts.service import Service
from exarch.catalog.catalog import Catalog

_MOST_KEPT = 256
_ABOUT_THE_NETWORK = re.compile("proxy|ca_bundle|ssl_cert", re.IGNORECASE)


class _Kept(NamedTuple):
    result: object
    variables: tuple[str, ...]
    """Those that were set, of the ones that matter."""
    state: object
    since: float
    until: float


class Recent[T]:
    def __init__(self, catalog: Catalog, service_of: Callable[[T], Service]) -> None:
        self._catalog, self._service_of = catalog, service_of
        self._kept: dict[Hashable, _Kept | None] = {}

    def get(self, arguments: tuple[object, ...], connect: Callable[[], T], *, uses_accounts: bool) -> T:
        """What `connect()` would give now. It may be shared, so it must not be changed."""
        catalog, now = self._catalog, self._catalog.clock.now()
        try:
            seen = arguments in self._kept
        except TypeError:  # `connect` says what is wrong with it
            seen, arguments = False, ()
        if not seen:  # most scripts connect once, and should not pay for a second time
            if len(self._kept) >= _MOST_KEPT:
                self._kept = {}
            self._kept[arguments] = None
            return connect()
        kept = self._kept.get(arguments)
        if kept and kept.since <= now < kept.until and kept.state == self._state(kept.variables, uses_accounts):
            return kept.result  # type: ignore[return-value]
        variables = self._variables(uses_accounts)
        state = self._state(variables, uses_accounts)  # first, so that a change while connecting is noticed
        result = connect()
        service = self._service_of(result)
        # These rest on more than can be watched: a cloud's own files, a server's process, a locked manager.
        if not (service.cloud or service.in_process or catalog.store.keychain.trouble()):
            self._kept[arguments] = _Kept(result, variables, state, now, catalog.next_due(now))
        return result

    def _variables(self, uses_accounts: bool) -> tuple[str, ...]:
        names: set[str] = set()
        for service in (account.service for account in self._catalog.store.known()) if uses_accounts else ():
            names |= {*service.variables, *service.setting_variables, *variables_in(service.headers)}
            names |= {variable for variable, _ in service.header_variables}
        return tuple(name for name in os.environ if name in names or _ABOUT_THE_NETWORK.search(name))

    def _state(self, variables: tuple[str, ...], uses_accounts: bool) -> object:
        store = self._catalog.store
        # Looking for each of two hundred variables would take far longer than listing those that there are.
        names = tuple(os.environb if os.supports_bytes_environ else os.environ)
        files = uses_accounts and (store.directory.config(), store.keychain.state(), store.logins.file.current())
        return self._catalog.fetches_ended, store.transport.recording, names, [*map(os.environ.get, variables)], files
