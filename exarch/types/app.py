"""A product's name, and where its files live."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from exarch.errors import ConfigError


@dataclass(frozen=True)
class App:
    """A product built on exarch. Each has its own directories and its own entries in the keychain."""

    name: str = "exarch"

    def __post_init__(self) -> None:
        if not (self.name.isascii() and self.name.replace("-", "").replace("_", "").isalnum()):
            raise ConfigError(f"An app's name takes letters, digits, - and _ only, unlike {self.name!r}.")

    def directory(self, kind: Literal["config", "state", "cache"]) -> Path:
        if home := os.environ.get("EXARCH_HOME"):
            root = Path(home).expanduser().absolute()
            root = root if self == EXARCH else root / "apps" / self.name
            return root / "cache" if kind == "cache" else root
        import platformdirs

        path: Path = getattr(platformdirs.PlatformDirs(self.name, appauthor=False), f"user_{kind}_path")
        return path


EXARCH = App()
