"""Recording exarch's requests to a vcrpy cassette, and playing them back.

A cassette is a transport. vcrpy's own patching of urllib3 would record the rest of the test's traffic too.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from exarch.errors import ConfigError
from exarch.testing import setting
from exarch.testing.cassette_file import Cassette, load, save
from exarch.testing.player import CassetteMissError, Player
from exarch.testing.recorder import Recorder
from exarch.testing.scrubbing import scrubbed
from exarch.transport.default import DefaultTransport

__all__ = ["CassetteMissError", "use_cassette"]


@contextmanager
def use_cassette(
    path: str | os.PathLike[str],
    record: Literal["once", "all", "none"] = "once",
    *,
    keep: Callable[[], bool] = lambda: True,
) -> Iterator[None]:
    """Replay `path`, or record it if it is missing. A recording is kept if the block ends well and `keep()` agrees."""
    path = Path(path).absolute()
    if record not in ("once", "all", "none"):
        raise ConfigError(f"record must be once, all or none, not {record!r}.")
    if record == "all" or (record == "once" and not path.exists()):
        began = time.time()
        with DefaultTransport.replaced_by(recorder := Recorder()):
            yield
        if keep():
            exchanges = scrubbed(recorder.exchanges(), recorder.redact, {each.model for each in recorder.recipients})
            used = {each.service for each in recorder.recipients} | {each.service or "" for each in exchanges}
            save(path, Cassette(setting.describe(began, used), exchanges))
        return
    if not path.exists():
        raise CassetteMissError(f"There is no cassette {path}. Record it with `pytest --exarch-record=once`.")
    player = Player(path, cassette := load(path))
    with DefaultTransport.replaced_by(player), setting.restored(cassette.setting):
        yield
    if player.misses and keep():  # the code under test swallowed it
        raise player.misses[0]
