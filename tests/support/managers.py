"""Credential managers for PYTHON_KEYRING_BACKEND. The working one writes to the file that TEST_VAULT names."""

import json
import os
import threading
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


class _Chosen(KeyringBackend):
    viable = False  # so that keyring's own discovery passes it over
    priority = 1


class Working(_Chosen):
    def __init__(self):
        self._path = Path(os.environ["TEST_VAULT"])

    def entries(self):
        return json.loads(self._path.read_text()) if self._path.exists() else {}

    def get_password(self, service, username):
        return self.entries().get(f"{service}/{username}")

    def set_password(self, service, username, password):
        self._path.write_text(json.dumps(self.entries() | {f"{service}/{username}": password}))

    def delete_password(self, service, username):
        self._path.write_text(json.dumps({k: v for k, v in self.entries().items() if k != f"{service}/{username}"}))


class Locked(_Chosen):
    def get_password(self, *arguments):
        raise KeyringLocked(f"Locked, so not doing {arguments}")

    set_password = delete_password = get_password


class Hung(_Chosen):
    asked = 0

    def get_password(self, *_):
        self.asked += 1
        threading.Event().wait(60)

    set_password = delete_password = get_password
