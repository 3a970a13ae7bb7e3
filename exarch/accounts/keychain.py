"""The vault: saved keys, in the credential manager or else in an owner-only file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from exarch import storage
from exarch._util import files, jsonio
from exarch.accounts.manager import CredentialManager, ManagerError
from exarch.accounts.service import Service
from exarch.types.app import App
from exarch.types.secret import Secret

VERSION = 1
_FORGOTTEN = ""
"""In place of an address, so that a key that is left in the credential manager is not used."""


def keys_path(app: App) -> Path:
    return app.directory("config") / "keys.json"


@dataclass(repr=False, eq=False)
class _Document:
    version: int = VERSION
    keys: dict[str, str] = field(default_factory=dict)
    """Only where there is no credential manager."""
    addresses: dict[str, str] = field(default_factory=dict)
    """The address that each key was saved for, wherever the key is. The first ten services' own keys have none."""


class _Saved(NamedTuple):
    key: Secret | None
    address: str | None = None
    """A declared endpoint's entry in the manager begins with it, since every EXARCH_HOME shares that entry."""

    @classmethod
    def read(cls, entry: str | None) -> _Saved:
        address, _, key = (entry or "").partition(" ")
        return cls(Secret.read(key), address) if "://" in address and key else cls(Secret.read(entry))


class Keychain:
    def __init__(self, app: App) -> None:
        self.path = keys_path(app)
        self._manager = CredentialManager(app.name)
        # Every change rewrites the file, which also tells other processes to forget what the manager told them.
        self._state: files.Watched[tuple[_Document, dict[str, _Saved]]]
        self._state = files.Watched(self.path, lambda: (self._load(), {}))

    def state(self) -> object:
        """Differs once any process has changed a key."""
        return self._state.get()

    def vault(self) -> str:
        """Where keys really land, as a sentence to print."""
        try:
            name = self._manager.name()
        except ManagerError as error:
            return str(error)
        if name:
            return f"Saved keys are kept in this computer's credential manager ({name})."
        return f"This computer has no credential manager: saved keys are kept unencrypted in {self.path}, owner-only."

    def trouble(self) -> str:
        """Why the credential manager could not be read just now, if it could not."""
        return self._manager.trouble()

    def read(self, service: Service, *, wait: bool = True) -> Secret | None:
        """The saved key. Without `wait`, only the file is read, never the credential manager."""
        document, managed = self._state.get()
        entry = _entry(service)
        if service.declared and document.addresses.get(entry, service.url) != service.url:
            return None
        # Asking the manager about each of a hundred services would be slow, so the file says which have a key there.
        if entry in document.keys or not wait or (service.saved_as and entry not in document.addresses):
            return Secret.read(document.keys.get(entry))
        if document.addresses.get(entry) == _FORGOTTEN:
            return None
        if entry not in managed:
            managed[entry] = _Saved.read(self._manager.read(entry))
        key, address = managed[entry]
        return key if address in (None, service.url) else None

    def saved_elsewhere(self, service: Service) -> bool:
        """Whether a key was saved under this endpoint's name when it had another address."""
        document, managed = self._state.get()
        addresses = (document.addresses.get(service.name), managed.get(service.name, _Saved(None)).address)
        return service.declared and any(address and address != service.url for address in addresses)

    def write(self, service: Service, key: Secret) -> None:
        entry = _entry(service)
        with self._changing() as document:
            if self._manager.name():
                self._manager.write(entry, f"{service.url} {key.reveal()}" if service.declared else key.reveal())
                document.keys.pop(entry, None)
            else:
                document.keys[entry] = key.reveal()
            if service.declared or service.saved_as:
                document.addresses[entry] = service.url
            else:
                document.addresses.pop(entry, None)

    def forget(self, service: Service) -> bool:
        """Whether there was a key to forget."""
        entry = _entry(service)
        with self._changing() as document:
            managed, was_in_file = self._manager.delete(entry), document.keys.pop(entry, None) is not None
            was_forgotten = document.addresses.pop(entry, None) == _FORGOTTEN
            # A manager that this session cannot see, as over SSH, may still hold one.
            if service.declared or ((was_in_file or was_forgotten) and not self._manager.name()):
                document.addresses[entry] = _FORGOTTEN
            return was_in_file or managed

    def disown(self, name: str) -> None:
        """Make any key saved under `name` useless to every endpoint, without needing the credential manager."""
        with self._changing() as document:
            document.keys.pop(name, None)
            document.addresses[name] = _FORGOTTEN

    @contextmanager
    def _changing(self) -> Iterator[_Document]:
        with storage.locked(self.path):
            document = self._load()
            yield document
            storage.write_private(self.path, jsonio.encode(document))

    def _load(self) -> _Document:
        return storage.read_document(self.path, _Document, VERSION, "Delete it and save the keys again.") or _Document()


def _entry(service: Service) -> str:
    return service.saved_as or service.name
