"""urllib3's pools, taught to hand each connection's socket to the request's Line.

The hooks are on the pool, not on a connection subclass, because vcrpy works by replacing the connection class.
"""

from __future__ import annotations

import threading
from functools import partial
from typing import Any

from urllib3 import connectionpool

from exarch.transport.cancellation import Line

sending = threading.local()
"""Its `line` belongs to the request that this thread is sending."""


def _is_real(connection: object) -> bool:
    return type(connection).__module__ == "urllib3.connection"  # vcrpy's stand-ins are subclasses of these


def _dial(connection: Any) -> Any:
    line: Line = sending.line
    return line.dial(connection._dns_host, connection.port, connection.timeout)


class HTTPPool(connectionpool.HTTPConnectionPool):
    def _new_conn(self) -> Any:
        connection: Any = super()._new_conn()
        if _is_real(connection):
            vars(connection)["_new_conn"] = partial(_dial, connection)
        return connection

    def _validate_conn(self, conn: Any) -> None:
        super()._validate_conn(conn)
        if _is_real(conn):
            if conn.sock is None:
                conn.connect()
            line = vars(conn)["line"] = sending.line
            line.hold(conn.sock)
            conn.timeout = line.send_timeout  # or a large upload would have only as long as connecting does

    def _put_conn(self, conn: Any) -> None:
        if conn is not None and (line := vars(conn).pop("line", None)):
            line.release()
        super()._put_conn(conn)

    def dial_ahead(self, timeout: float) -> None:
        """Leave one connection open for the next request."""
        connection = self._get_conn()
        try:
            connection.timeout = timeout
            self._validate_conn(connection)
        except BaseException:
            connection.close()
            raise
        finally:
            self._put_conn(connection)


class HTTPSPool(HTTPPool, connectionpool.HTTPSConnectionPool):
    pass


POOL_CLASSES = {"http": HTTPPool, "https": HTTPSPool}
