"""Names that a person binds to models, so that a program can ask for `reviewer` without knowing who that is."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from exarch.catalog.choosing import NAME_THE_ACCOUNT
from exarch.errors import ConfigError


class Connector[P](Protocol):
    """A Bureau."""

    def connect(self, model: str, *, account: str | None, via: str | None) -> P: ...


class Roles[P](Mapping[str, P]):
    """Providers by role. They are built once, and never stored."""

    def __init__(self, providers: Mapping[str, P] | None = None) -> None:
        self._providers = dict(providers or {})

    @classmethod
    def from_flags(
        cls,
        bureau: Connector[P],
        role: Iterable[str] = (),
        role_provider: Iterable[str] = (),
        role_via: Iterable[str] = (),
        **settings: Any,
    ) -> Roles[P]:
        """From `NAME=MODEL`, `NAME=ACCOUNT` and `NAME=TAGS`. `settings` go to `connect` for every role."""
        models = _bindings("--role", "MODEL", role)
        accounts = _bindings("--role-provider", "ACCOUNT", role_provider, models)
        vias = _bindings("--role-via", "TAGS", role_via, models)
        providers = {}
        for name, model in models.items():
            try:
                providers[name] = bureau.connect(model, account=accounts.get(name), via=vias.get(name), **settings)
            except ConfigError as error:
                reason = str(error).replace(NAME_THE_ACCOUNT, f"--role-provider {name}=ACCOUNT")
                raise ConfigError(f"The role {name!r}: {reason}") from None
        return cls(providers)

    def __getitem__(self, name: str) -> P:
        return self._providers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._providers)

    def __len__(self) -> int:
        return len(self._providers)

    def __repr__(self) -> str:
        return f"Roles({self._providers})"


def _bindings(flag: str, what: str, given: Iterable[str], bound: Mapping[str, str] | None = None) -> dict[str, str]:
    found: dict[str, str] = {}
    for binding in [given] if isinstance(given, str) else given:
        name, _, value = (part.strip() for part in binding.partition("="))
        if not (name and value):
            raise ConfigError(f"{flag} takes NAME={what}, not {binding!r}.")
        if name in found:
            raise ConfigError(f"{flag} names {name!r} twice. Give each role once.")
        if bound is not None and name not in bound:
            raise ConfigError(f"{flag} names {name!r}, which no --role binds. Add --role {name}=MODEL.")
        found[name] = value
    return found
