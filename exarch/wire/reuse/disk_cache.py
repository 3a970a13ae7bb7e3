"""Templates on disk, so that a later process builds its requests without importing litellm."""

import hashlib
import importlib.util
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from exarch._util import jsonio
from exarch._util.files import replace_atomically
from exarch._util.version import VERSION
from exarch.wire.reuse.template import Fragment, Template

FORMAT = 1
MOST_ENTRIES = 256
LARGEST_ENTRY = 128 * 1024
_LITELLMS_VARIABLES = ("LITELLM_", "DEFAULT_")  # such as DEFAULT_REASONING_EFFORT_LOW_THINKING_BUDGET


def entry_path(folder: Path, shaped_by: str) -> Path:
    digest = hashlib.sha256(f"{FORMAT} {_installation()} {shaped_by}".encode(errors="backslashreplace"))
    return folder / digest.hexdigest()[:32]


def read(path: Path, shapes: Sequence[str]) -> Template | None:
    """None for an entry that is missing or damaged."""
    with suppress(OSError, LookupError, TypeError, ValueError, AttributeError):
        checksum, _, data = path.read_bytes().partition(b"\n")
        if checksum == _checksum(path, data):
            entry = from_json(data)
            opening, *middles, closing = (
                Fragment([(before.encode(), index, skip) for before, index, skip in holes], end.encode())
                for holes, end in entry["fragments"]
            )
            return Template(entry["path"], entry["headers"], opening, dict(zip(shapes, middles, strict=True)), closing)
    return None


def write(path: Path, shapes: Sequence[str], template: Template) -> None:
    """It does nothing where it cannot write."""
    in_order = [template.opening, *(template.middles[shape] for shape in shapes), template.closing]
    fragments = [(fragment.holes, fragment.end) for fragment in in_order]
    data = jsonio.encode(
        {"version": FORMAT, "path": template.path, "headers": template.headers, "fragments": fragments}
    )
    if len(data) <= LARGEST_ENTRY:
        with suppress(OSError):
            replace_atomically(path, _checksum(path, data) + b"\n" + data, durable=False)
            if len(entries := list(os.scandir(path.parent))) > MOST_ENTRIES:
                for oldest in sorted(entries, key=lambda entry: entry.stat().st_mtime)[: len(entries) // 4]:
                    os.unlink(oldest)


def _checksum(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).hexdigest().encode()


@cache
def _installation() -> list[Any]:
    """Both versions, and litellm's variables. Files' stamps catch a checkout that changes within one version."""
    spec = importlib.util.find_spec("litellm")
    litellm, wire = Path((spec and spec.origin) or "."), Path(__file__).parent.parent
    # The name of its metadata has the version, and importlib.metadata takes longer to import than all of this.
    versions = sorted(name for name in os.listdir(litellm.parent.parent) if name.startswith("litellm-"))
    sources = (f"{folder}/{name}" for folder, _, names in os.walk(wire) for name in names if name.endswith(".py"))
    stamps = sorted((stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, (str(litellm), *sources)))
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_LITELLMS_VARIABLES))
    return [VERSION, versions, stamps, variables]
