"""The computer's credential manager, on a deadline: a locked or hung one must not hang a headless run."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from exarch._util.threads import in_background
from exarch.errors import ConfigError

HEADLESS_WAIT = 4.0
PROMPT_WAIT = 60.0  # time for someone at a terminal to answer an unlock prompt
_RETRY_AFTER = 60.0


class ManagerError(ConfigError):
    """There is a credential manager, but it is locked, hung or broken."""


class CredentialManager:
    def __init__(self, app: str) -> None:
        self._app = app
        self._backend: Any = None
        self._trouble: tuple[float, str] | None = None

    def name(self) -> str | None:
        """What this computer's manager is called, or None if it has none."""
        if self._backend is None:
            import keyring  # outside the deadline, which importing could use up on a busy machine

            self._backend = self._bounded(lambda: _discover(keyring), HEADLESS_WAIT)
        return self._backend.name if self._backend else None

    def read(self, entry: str) -> str | None:
        return self._call(lambda: self._backend.get_password(self._app, entry)) if self.name() else None

    def write(self, entry: str, value: str) -> None:
        self._call(lambda: self._backend.set_password(self._app, entry, value))

    def delete(self, entry: str) -> bool:
        if found := self.read(entry) is not None:
            self._call(lambda: self._backend.delete_password(self._app, entry))
        return found

    def _call[T](self, work: Callable[[], T]) -> T:
        attended = False
        with suppress(AttributeError, ValueError):  # stdin may be missing or closed
            attended = sys.stdin.isatty()
        return self._bounded(work, PROMPT_WAIT if attended else HEADLESS_WAIT)

    def _bounded[T](self, work: Callable[[], T], seconds: float) -> T:
        if self._trouble is None or time.monotonic() > self._trouble[0]:
            try:
                return in_background(work).result(seconds)
            except TimeoutError:
                reason = f"did not answer in {seconds:.0f} s"
            except Exception as error:  # each backend has its own, and its text could quote the key
                reason = f"failed with {type(error).__name__}"
            self._trouble = (time.monotonic() + _RETRY_AFTER, reason)
        raise ManagerError(self.trouble())

    def trouble(self) -> str:
        if self._trouble is None or time.monotonic() > self._trouble[0]:
            return ""
        remedy = "Unlock it, or give the key in its environment variable. A running program asks it again in a minute."
        return f"The credential manager {self._trouble[1]}. {remedy}"


def _discover(keyring: Any) -> Any:
    if sys.platform != "darwin":  # the import would fail anyway, but only after running the linker and a compiler
        sys.modules.setdefault("keyring.backends.macOS.api", None)  # type: ignore[arg-type]
    backend = keyring.get_keyring()
    return backend if backend.priority > 0 else False
