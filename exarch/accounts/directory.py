"""Which services there are just now, and where: the table, as declarations and variables change it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from exarch._util import files
from exarch.accounts import endpoints
from exarch.accounts.address import checked_url
from exarch.accounts.declarations import load_config
from exarch.accounts.hosts import later_services, same_name, service_for_prefix
from exarch.accounts.service import Key, Service, key_variable
from exarch.accounts.table import BUILT_IN
from exarch.errors import ConfigError
from exarch.types.app import App

_FIRST = {str(service.name): service for service in BUILT_IN}


def config_path(app: App) -> Path:
    return app.directory("config") / "config.toml"


class Directory:
    def __init__(self, path: Path, addresses: Mapping[str, str], environment: Mapping[str, str]) -> None:
        """`addresses` point services elsewhere, and outrank their variables."""
        self.environment = environment
        self.config = files.Watched(path, lambda: load_config(path)).get
        self._pointed = {service.name: service for service in map(_pointed, addresses, addresses.values(), strict=True)}
        self.first = {name: self._pointed.get(row.name, row) for name, row in _FIRST.items()}
        """The first ten, before any variable has moved them."""
        self._moved: dict[str, tuple[object, Service]] = {}

    def declared(self) -> tuple[Service, ...]:
        return self.config().services

    def later(self) -> list[Service]:
        """The other rows that no declaration outranks, before any variable has moved them."""
        return self._unclaimed(later_services())

    def later_named(self, name: str) -> Service | None:
        """What `name` means in any spelling, where it is not the very name of one of the first ten or a declaration."""
        if (row := service_for_prefix(name)) is None:
            return None
        if row.name in _FIRST:
            return self.located(self.first[row.name])
        declared = (each for each in self.declared() if same_name(each.name, row.name) or same_name(each.name, name))
        return next(declared, None) or self.located(self._unclaimed([row])[0])

    def _unclaimed(self, rows: Iterable[Service]) -> list[Service]:
        """A declaration keeps its name, and its variable: that key is for the declared address."""
        declared = self.declared()
        names = {key_variable(service.name) for service in declared}
        variables = {variable for service in declared for variable in service.variables}
        found = []
        for row in (self._pointed.get(row.name, row) for row in rows):
            if isinstance(row.auth, Key) and not variables.isdisjoint(row.auth.variables):
                left = tuple(variable for variable in row.auth.variables if variable not in variables)
                row = replace(row, auth=replace(row.auth, variables=left))
            if not names or key_variable(row.name) not in names:
                found.append(row)
        return found

    def located(self, row: Service) -> Service:
        """`row` at the address that its variables give now."""
        if (found := endpoints.address_variable(row, self.environment)) is None:
            return row
        seen = self._moved.get(row.name)
        if seen is None or seen[0] != (found, row):
            seen = self._moved[row.name] = ((found, row), endpoints.moved(row, *found))
        return seen[1]

    def check_unchanged(self, service: Service) -> None:
        """Otherwise a provider built earlier would send a later address's key to its own."""
        if service.declared:
            if service not in self.declared():
                raise ConfigError(f"The endpoint {service.name!r} was removed or changed. Connect again.")
            return
        if service.name not in _FIRST and any(self._outranks(each, service) for each in self.declared()):
            raise ConfigError(f"An endpoint was declared in the place of {service.name}. Connect again.")
        found = endpoints.address_variable(service, self.environment)
        if found or (service.moved_by and not service.cloud):
            url = endpoints.address_in(*found) if found else ""
            if url.removesuffix("/v1") != service.url.removesuffix("/v1"):
                raise ConfigError(f"{service.moved_by or (found and found[0])} has changed. Connect again.")

    @staticmethod
    def _outranks(declared: Service, row: Service) -> bool:
        return same_name(declared.name, row.name) or not set(declared.variables).isdisjoint(row.variables)


def _pointed(name: str, url: str) -> Service:
    if (row := _FIRST.get(name) or service_for_prefix(name)) is None:
        raise ConfigError(f"services= names {name}, but takes only issuer and those in `exarch providers --all`.")
    # A cloud checks its own address, which may hold a query.
    return replace(row, url=url if row.cloud else checked_url(url), address_variables=())
