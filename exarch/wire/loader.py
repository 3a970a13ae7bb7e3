"""Importing litellm so that it fetches nothing, reads no `.env`, prints nothing and leaves no trace."""

import importlib
import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from functools import partial

from exarch._util.collector import collector_paused
from exarch._util.threads import in_background
from exarch.types.cancel import Cancel

_DURING_IMPORT = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_starting, _importing = threading.Lock(), threading.Lock()
_loads: dict[str, futures.Future[None]] = {}
_imported_here = False


def load(cancel: Cancel | None = None, module: str = "litellm") -> None:
    """Import litellm, and `module`, which may import more of it.

    That happens on a thread, so that neither `cancel` nor Ctrl-C can leave it half imported.
    """
    # pydantic says this of litellm's types. litellm's own filter for it is lost where filters are reset, as in pytest.
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier", UserWarning)
    with _starting:
        if module not in _loads:
            # Both set warning filters as they load, and on two threads each can undo the other's.
            importlib.import_module("requests")
            _loads[module] = in_background(partial(_import, module))
    if not (loading := _loads[module]).done():
        (cancel or Cancel()).result(loading)
    loading.result()


def has_own_settings() -> bool:
    """Whether litellm has only its bundled tables and default settings, and none of the program's."""
    settings = vars(sys.modules["litellm"])
    return _imported_here and not (settings["drop_params"] or settings["modify_params"])


def _import(module: str) -> None:
    global _imported_here
    with _importing:
        if "litellm" not in sys.modules:
            _imported_here = True
            if "LITELLM_LOG" not in os.environ:  # a program's own settings stand
                for logger in map(logging.getLogger, ("LiteLLM", "LiteLLM Proxy", "LiteLLM Router")):
                    logger.setLevel(logger.level or logging.ERROR)
        with _offline(), collector_paused():
            # Otherwise it prints a banner for each model that it does not know, into the program's own output.
            vars(importlib.import_module("litellm"))["suppress_debug_info"] = True
            importlib.import_module(module)


@contextmanager
def _offline() -> Iterator[None]:
    before = {name: os.environ.get(name) for name in (*_DURING_IMPORT, "TIKTOKEN_CACHE_DIR")}
    os.environ.update(_DURING_IMPORT)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _finish_before_fork() -> None:
    _starting.acquire()
    futures.wait(_loads.values())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_before_fork, after_in_parent=_starting.release, after_in_child=_starting.release)
