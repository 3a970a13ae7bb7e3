"""For testing code that calls exarch: a scripted provider, and cassettes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exarch.testing.cassettes import CassetteMissError, use_cassette
    from exarch.testing.script import Step, call, scripted, stall, using

__all__ = ["CassetteMissError", "Step", "call", "scripted", "stall", "use_cassette", "using"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # pytest imports this package for the plugin in every run, used or not.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{'cassettes' if 'assette' in name else 'script'}"), name)
