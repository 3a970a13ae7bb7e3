"""Which key is in force for a service: its variable's, or else the vault's. And where none is, why."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from exarch.accounts.auth import INERT
from exarch.accounts.directory import Directory
from exarch.accounts.keychain import Keychain
from exarch.accounts.manager import ManagerError
from exarch.accounts.service import Key, Service
from exarch.errors import ConfigError
from exarch.transport.base import Transport
from exarch.types.secret import Secret

_MOST_PAIRS = 64


class Keys:
    def __init__(self, directory: Directory, keychain: Keychain, transport: Transport) -> None:
        self._directory, self._keychain, self._transport = directory, keychain, transport
        self._key_in = lru_cache(maxsize=32)(Secret.read)  # so that a key is not hashed again for every request
        self._paired: set[tuple[str, str]] = set()

    def from_environment(self, service: Service) -> tuple[str, Secret] | None:
        """The variable that holds this service's key, and the key."""
        environment = self._directory.environment
        for variable in service.variables:
            if (text := environment.get(variable)) and (key := self._key_in(text)):
                return variable, key
        return None

    def _saved(self, service: Service, *, wait: bool = True) -> Secret | None:
        return None if self._transport.replays else self._keychain.read(service, wait=wait)

    def has_key(self, service: Service, *, wait: bool = True) -> bool:
        """Without `wait`, the credential manager is not asked."""
        with suppress(ManagerError):
            return bool(service.url and (self.from_environment(service) or self._saved(service, wait=wait)))
        return False

    def in_force(self, service: Service) -> tuple[str | None, Secret | None]:
        """The variable that the key came from, if any, and the key. One that is needed and missing is a ConfigError."""
        if service.cloud and self._transport.replays:  # or its own library would go looking for credentials
            return None, INERT
        found = self.from_environment(service)
        if found and not service.declared:
            self._check_once(service, found[1])
        else:
            self._directory.check_unchanged(service)
        if found or not isinstance(service.auth, Key):
            return found or (None, None)
        if (key := self._saved(service)) or service.auth.optional:
            return None, key
        raise ConfigError(f"{service.name} has no key{self._why_none(service)}. {service.how_to_give_key()}")

    def _check_once(self, service: Service, key: Secret) -> None:
        """A key that was once this address's stays so, whatever becomes of the address's variable."""
        if (pair := (service.url, key.fingerprint)) not in self._paired:
            self._directory.check_unchanged(service)
            self._paired = {*self._paired, pair} if len(self._paired) < _MOST_PAIRS else {pair}

    def troubles(self, services: Sequence[Service]) -> Iterator[str]:
        """Why keys that were given are not in force."""
        for variable in dict.fromkeys(variable for service in services for variable in service.variables):
            if (text := self._directory.environment.get(variable, "").strip()) and not self._key_in(text):
                yield f"{variable} is ignored, since it holds a control or non-ASCII character."
        for service in services:
            if service.moved_by and not service.url:
                yield f"{service.name} cannot be used, since {service.moved_by} holds no address."
            elif service.variables and (where := self._saved_elsewhere(service)):
                yield f"The key saved for {service.name} was for {where}. {service.how_to_give_key()}"
        if trouble := self._keychain.trouble():
            yield trouble

    def _why_none(self, service: Service) -> str:
        for variable in service.variables:
            if variable in self._directory.environment:
                return f": {variable} is blank, or holds a control or non-ASCII character"
        return f": the saved one was for {where}" if (where := self._saved_elsewhere(service)) else ""

    def _saved_elsewhere(self, service: Service) -> str | None:
        """Where a key under this name belongs, if `service` has none itself."""
        if service.declared and self._keychain.saved_elsewhere(service) and not self.from_environment(service):
            return "another address"
        if service.moved_by and not self.has_key(service):
            rows = (*self._directory.first.values(), *self._directory.later())
            if any(self.has_key(row) for row in rows if row.name == service.name):
                return f"another address than the one in {service.moved_by}"
        return None
