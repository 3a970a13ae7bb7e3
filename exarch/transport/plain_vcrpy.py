"""Noticing vcrpy, which works by replacing urllib3's connection classes."""

import sys
from contextlib import AbstractContextManager

from exarch._util.threads import Guarded


class _Vcrpy(Guarded):
    def cassette(self) -> object | None:
        """Something that identifies the cassette in use, if there is one."""
        if "vcr" not in sys.modules or (pools := sys.modules.get("urllib3.connectionpool")) is None:
            return None
        with self._lock:
            current: type = pools.HTTPConnectionPool.ConnectionCls
        return None if current is pools.HTTPConnection else current

    def one_at_a_time(self) -> AbstractContextManager[object]:
        """While vcrpy records a request it takes its patches off, and another thread's would slip past."""
        return self._lock


VCRPY = _Vcrpy()
