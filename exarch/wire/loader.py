"""Importing litellm so that it fetches nothing, reads no `.env`, prints nothing and leaves no trace."""

from __future__ import annotations

import gc
import importlib
import logging
import os
import sys
import threading
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager

from exarch._util.threads import in_background

_DURING_IMPORT = {
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_lock = threading.Lock()
_load: futures.Future[None] | None = None


def loaded() -> bool:
    return _load is not None and _load.done() and _load.exception() is None


@contextmanager
def meanwhile() -> Iterator[None]:
    """Load litellm beside the block's own waiting, and have it ready when the block ends.

    It never goes on loading once the caller is back in control, where it would race the program's own imports. It is
    on a thread so that Ctrl-C cannot leave it half imported.
    """
    global _load
    with _lock:
        if _load is None:
            # Both set warning filters as they load, and on two threads each can undo the other's.
            importlib.import_module("requests")
            _load = in_background(_import)
    try:
        yield
    except Exception:
        futures.wait([_load])
        raise
    _load.result()


def _import() -> None:
    if "litellm" not in sys.modules and "LITELLM_LOG" not in os.environ:  # a program's own settings stand
        for logger in map(logging.getLogger, ("LiteLLM", "LiteLLM Proxy", "LiteLLM Router")):
            logger.setLevel(logger.level or logging.ERROR)
    before = {name: os.environ.get(name) for name in (*_DURING_IMPORT, "TIKTOKEN_CACHE_DIR")}
    os.environ.update(_DURING_IMPORT)
    try:
        with _collector_paused():
            importlib.import_module("exarch.wire.door")
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
    # Otherwise it prints a banner for each model that it does not know, into the program's own output.
    vars(sys.modules["litellm"])["suppress_debug_info"] = True


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The import makes a million objects and no garbage, and looking through them is much of its cost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # together they move everything to the oldest generation without a pass over it
        if was_enabled:
            gc.enable()


def _finish_before_fork() -> None:
    if _load is not None:
        futures.wait([_load])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_before_fork)
