"""What the last replies said of each model's limits, kept on disk for `exarch limits` to show."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from exarch import storage
from exarch._util import jsonio
from exarch._util.clock import local_time
from exarch.errors import ConfigError, Limit
from exarch.rations.allowance import Allowance


@dataclass(frozen=True)
class Held:
    model: str | None
    """None stands for the whole account."""
    limit: Limit
    until: datetime
    named: bool
    """The service said `until`."""

    def __str__(self) -> str:
        when = f" until {local_time(self.until)}" if self.named else ", with no reset named"
        return f"{self.model or 'the account'}: refused{when}"


@dataclass(frozen=True)
class Sighting:
    model: str
    seen_at: float
    allowances: tuple[Allowance, ...]
    held: Held | None
    version: int = 1


def name_for(*identity: object) -> str:
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]


def store(folder: Path, sighting: Sighting) -> None:
    with suppress(ConfigError):
        storage.write_private(folder / f"{name_for(sighting.model)}.json", jsonio.encode(sighting), durable=False)


def load(folder: Path) -> list[Sighting]:
    found = []
    for path in folder.glob("*.json"):
        with suppress(ConfigError):
            found.append(storage.read_document(path, Sighting, Sighting.version, ""))
    return [sighting for sighting in found if sighting]


def forget_holds(directory: Path) -> None:
    for folder in {path.parent for path in directory.glob("*/*.json")}:
        for sighting in load(folder):
            if sighting.held:
                store(folder, replace(sighting, held=None))
