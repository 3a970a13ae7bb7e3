"""What stands behind a Provider."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from exarch.types.cancel import Cancel
from exarch.types.completer import Audience, Playback
from exarch.types.request import Request

if TYPE_CHECKING:
    from exarch.engine.link import Link
    from exarch.rations.allowance import Allowance


class Backend(Protocol):
    """A Link, a script, or a wrapper around either."""

    @property
    def label(self) -> str: ...
    @property
    def window(self) -> int | None: ...
    @property
    def links(self) -> Sequence[Link]:
        """The live accounts that may serve a request, in the order that they are tried."""

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback: ...
    def allowances(self) -> list[Allowance]: ...
    def held_until(self) -> float | None: ...


class Wrapper:
    """Passes everything on to `inner`. A subclass changes what it must."""

    inner: Backend

    @property
    def label(self) -> str:
        return self.inner.label

    @property
    def window(self) -> int | None:
        return self.inner.window

    @property
    def links(self) -> Sequence[Link]:
        return self.inner.links

    def play(self, request: Request, cancel: Cancel | None, audience: Audience) -> Playback:
        return self.inner.play(request, cancel, audience)

    def allowances(self) -> list[Allowance]:
        return self.inner.allowances()

    def held_until(self) -> float | None:
        return self.inner.held_until()


class Reconnecting(Wrapper):
    """An unpickled provider's backend. It connects on first use, so that unpickling and `repr` cannot fail."""

    def __init__(self, connect: Callable[[], Backend], account: str) -> None:
        self._connect, self._account = connect, account

    @cached_property
    def inner(self) -> Backend:  # type: ignore[override]
        return self._connect()

    @property
    def label(self) -> str:
        return self.inner.label if "inner" in vars(self) else self._account

    @property
    def window(self) -> int | None:
        return self.inner.window if "inner" in vars(self) else None
