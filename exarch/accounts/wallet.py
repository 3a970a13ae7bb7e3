"""Changing keys and declarations. Live bureaus, in any process, see a change on their next call."""

import os
from collections.abc import Mapping
from contextlib import suppress

from exarch import storage
from exarch.accounts import declarations, rewrite
from exarch.accounts.directory import Directory, config_path
from exarch.accounts.keychain import Keychain
from exarch.accounts.manager import ManagerError
from exarch.accounts.service import Key, OAuth, Service
from exarch.errors import ConfigError
from exarch.types.app import EXARCH, App
from exarch.types.secret import Secret


class Wallet:
    def __init__(self, app: App = EXARCH) -> None:
        self._keychain = Keychain(app)
        self._path = config_path(app)

    def vault(self) -> str:
        """A sentence that says where saved keys are kept."""
        return self._keychain.vault()

    def keyed(self, name: str) -> Service:
        """The service that `name` means, if it takes a key."""
        service = self._service(name)
        if isinstance(service.auth, OAuth):
            raise ConfigError(f"{service.name} takes no key. Use `exarch login` and `exarch logout`.")
        if not isinstance(service.auth, Key):
            raise ConfigError(
                f'{service.name} is declared with key = "none". Remove that line from {self._path} first.'
            )
        return service

    def set_key(self, name: str, key: str) -> None:
        secret = Secret.checked(key)
        with storage.locked(self._path):
            self._keychain.write(self.keyed(name), secret)

    def forget_key(self, name: str) -> bool:
        """Delete the saved key, and say whether there was one. One in the environment stays in force."""
        return self._keychain.forget(self.keyed(name))

    def add_endpoint(
        self,
        name: str,
        url: str,
        protocol: str = "openai",
        *,
        key: str | None = None,
        keyless: bool = False,
        headers: Mapping[str, str] | None = None,
    ) -> Service:
        if keyless and key is not None:
            raise ConfigError("An endpoint cannot both be keyless and have a key.")
        secret = None if key is None else Secret.checked(key)
        with storage.locked(self._path):
            among = declarations.load_config(self._path).services
            service = declarations.declare(name, url, protocol, keyless=keyless, among=among, headers=headers)
            text = rewrite.with_service(declarations.read_text(self._path), service, url)
            if secret:
                self._keychain.write(service, secret)
            else:
                self._keychain.disown(service.name)
            storage.write_private(self._path, text.encode())
        return service

    def forget_endpoint(self, name: str) -> Service:
        """Withdraw a declaration, and its saved key with it."""
        with storage.locked(self._path):
            service = self._service(name)
            if not service.declared:
                raise ConfigError(f"{service.name} is built in. To stop using it, forget its key or sign out.")
            text = rewrite.without_service(declarations.read_text(self._path), service.name)
            storage.write_private(self._path, text.encode())
            self._keychain.disown(service.name)
            with suppress(ManagerError):  # disowned, so no endpoint can use it even if it stays
                self._keychain.forget(service)
        return service

    def _service(self, name: str) -> Service:
        """Where a variable has moved a service, it is that address's key which is meant."""
        directory = Directory(self._path, {}, os.environ)
        declared = (each for each in directory.declared() if each.name.casefold() == name.strip().casefold())
        if (service := next(declared, None) or directory.later_named(name)) is None:
            # Not quoted, since a key may have been put where its service's name goes.
            raise ConfigError(
                "No service has that name. `exarch providers --all` shows them, and `exarch providers add` adds one."
            )
        directory.check_unchanged(service)
        return service
