"""The `--schema` flag."""

import json
import os
from pathlib import Path
from typing import Any

from exarch import storage
from exarch.errors import ConfigError


def load_schema(text: str) -> dict[str, Any]:
    """A JSON Schema, given inline or as a file's path."""
    from exarch.types.schema import Schema

    inline = text.lstrip().startswith("{")
    with storage.explained(f"read the schema {text}"):
        source = text if inline else Path(os.path.expanduser(text)).read_bytes()
    called = "--schema" if inline else text
    try:
        schema = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{called} is not JSON: {error}. Give a JSON Schema, inline or in a file.") from None
    if not (schema and isinstance(schema, dict)):
        raise ConfigError(f"{called} is not a JSON Schema, which is an object with a `type`.")
    Schema.of(schema)
    return schema
