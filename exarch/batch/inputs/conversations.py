"""A cell that holds a whole conversation."""

from collections.abc import Mapping
from typing import Any

from exarch._util import jsonio
from exarch.errors import InputError

_ROLES = ("system", "developer", "user", "assistant", "tool")


def conversation_in(cell: Any, place: str) -> list[Any] | None:
    """None for a cell of ordinary text. A table holds a conversation as JSON."""
    if isinstance(cell, str):
        if not cell.lstrip().startswith("[") or '"role"' not in cell:
            return None
        cell = jsonio.decode_or_text(cell)
    elif not isinstance(cell, list | tuple | Mapping):
        return None
    if not isinstance(cell, list | tuple) or any(jsonio.dig(message, "role") not in _ROLES for message in cell):
        raise InputError(
            f'{place}: a conversation is a JSON list of messages, such as [{{"role": "user", "content": "Hello"}}]. '
            "Mend it, or send the cell as text with the template {messages}."
        )
    # Frames and Parquet give every message the keys of all the others.
    return [{key: part for key, part in message.items() if part is not None or key == "content"} for message in cell]
