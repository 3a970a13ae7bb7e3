"""litellm's table of models, read as a file: importing litellm takes seconds, and parsing all 6 MB takes 30 ms."""

from __future__ import annotations

import json
import mmap
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
_NAME_STARTS, _ENTRY_ENDS = b'\n    "', b"\n    }"


def table_path() -> Path:
    spec = find_spec("litellm")
    assert spec and spec.origin
    return Path(spec.origin).with_name("model_prices_and_context_window_backup.json")


@cache
def _text() -> mmap.mmap:
    with table_path().open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


@lru_cache(maxsize=4096)
def table_entry(name: str) -> Entry | None:
    """The entry of this very name, which nobody may change. The file is indented, so a name is found by its indent."""
    text, heading = _text(), b"\n    " + json.dumps(name).encode() + b": "
    if (start := text.find(heading, 0)) < 0:
        return None
    entry: Entry = json.loads(text[start + len(heading) : text.find(_ENTRY_ENDS, start) + len(_ENTRY_ENDS)])
    return entry


@cache
def table_names(prefix: str) -> tuple[str, ...]:
    """The names that begin with `prefix`, without it."""
    text, heading, names = _text(), _NAME_STARTS + prefix.encode(), []
    start = text.find(heading, 0)
    while start >= 0:
        end = text.find(b'": ', start)
        names.append(text[start + len(heading) : end].decode())
        start = text.find(heading, end)
    return tuple(names)
