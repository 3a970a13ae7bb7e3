"""Making litellm's other names, and its submodules, those of `exarch.litellm` too."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import litellm
import litellm.cost_calculator  # libraries look for it on litellm itself, which no longer imports it

_PACKAGE = __name__.rpartition(".")[0]


class _Forwarding(ModuleType):
    def __getattr__(self, name: str) -> Any:
        try:
            return getattr(litellm, name)
        except AttributeError:
            if name.startswith("__") or not find_spec(f"litellm.{name}"):
                raise
        return import_module(f"litellm.{name}")  # a program may count on its `completion` having imported it

    def __setattr__(self, name: str, value: object) -> None:
        if self._is_own(name):
            super().__setattr__(name, value)
        else:
            setattr(litellm, name, value)

    def __delattr__(self, name: str) -> None:
        if self._is_own(name):
            super().__delattr__(name)
        else:
            delattr(litellm, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(litellm)})

    def _is_own(self, name: str) -> bool:
        return name in vars(self) or name in self.__all__ or name.startswith("__")

    @property
    def __path__(self) -> Any:  # type: ignore[override]
        """Put in litellm's place in `sys.modules`, it must still lead to litellm's submodules."""
        return litellm.__path__ if sys.modules.get("litellm") is self else vars(self)["__path__"]


class _SubmoduleAliases(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(f"{_PACKAGE}."):
            return None
        own = PathFinder.find_spec(name, vars(sys.modules[_PACKAGE])["__path__"]) if name.count(".") == 2 else None
        return own or (ModuleSpec(name, self) if find_spec(_real_name(name)) else None)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_real_name(module.__name__))


def _real_name(alias: str) -> str:
    return "litellm" + alias.removeprefix(_PACKAGE)


def forward_other_names(package: ModuleType) -> None:
    package.__class__ = _Forwarding
    sys.meta_path.insert(0, _SubmoduleAliases())
