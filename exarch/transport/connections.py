"""urllib3's connections, taught to hand their socket to the request's Interrupter."""

from __future__ import annotations

import http.client
import socket
import threading
from typing import Any

from urllib3 import connectionpool  # vcrpy replaces the classes in urllib3.connection, but not their names here

from exarch.transport.cancellation import Interrupter


class _Sending(threading.local):
    """The request that this thread is sending. urllib3 has no way to pass anything between it and its connection."""

    interrupter: Interrupter
    is_written: bool
    body: http.client.HTTPResponse | None


sending = _Sending()


class _Connection(connectionpool.HTTPConnection):  # type: ignore[name-defined,misc]
    def _new_conn(self) -> socket.socket:
        """The one private name of urllib3 that exarch uses. Its own SOCKS support overrides it in the same way."""
        return sending.interrupter.dial(self.host, self.port, self.timeout)

    def request(self, *arguments: Any, **options: Any) -> None:
        if self.sock is None:
            self.connect()
        interrupter = sending.interrupter
        interrupter.hold(self.sock)
        self.timeout = interrupter.send_timeout  # or a large upload would have only as long as connecting does
        super().request(*arguments, **options)
        sending.is_written = True

    def response_class(self, *arguments: Any, **options: Any) -> http.client.HTTPResponse:
        sending.body = body = http.client.HTTPResponse(*arguments, **options)
        return body


class _SecureConnection(_Connection, connectionpool.HTTPSConnection):  # type: ignore[name-defined,misc]
    pass


class _Pool(connectionpool.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(connectionpool.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


POOL_CLASSES = {"http": _Pool, "https": _SecurePool}
