"""urllib3's connections, taught to hand their socket to the request's Interrupter."""

import socket
import threading
from typing import Any

from urllib3 import HTTPResponse, connectionpool

from exarch.transport.cancellation import Interrupter
from exarch.transport.response_reader import ResponseReader


class _Sending(threading.local):
    """The request that this thread is sending. urllib3 has no way to pass anything between it and its connection."""

    interrupter: Interrupter
    is_written: bool


sending = _Sending()


class _Opened(HTTPResponse):
    """Gives the connection back to its pool. The response itself is `inner`."""

    def __init__(self, inner: ResponseReader) -> None:
        super().__init__(status=inner.status, preload_content=False)
        self.inner = inner


class _Connection(connectionpool.HTTPConnection):  # type: ignore[name-defined,misc]
    """Its base is taken from `connectionpool`, where vcrpy leaves it alone."""

    response_class = ResponseReader

    def _new_conn(self) -> socket.socket:
        """The one private name of urllib3 that exarch uses. Its own SOCKS support overrides it in the same way."""
        return sending.interrupter.dial(self.host, self.port, self.timeout)

    def request(self, *arguments: Any, **options: Any) -> None:
        if self.sock is None:
            self.connect()
        interrupter = sending.interrupter
        interrupter.hold(self.sock)
        self.timeout = interrupter.send_timeout  # for the upload, and then for the response's headers
        super().request(*arguments, **options)
        sending.is_written = True

    def getresponse(self) -> _Opened:
        """urllib3's own would copy the headers twice and wrap each read, which is a tenth of a short call."""
        return _Opened(super(connectionpool.HTTPConnection, self).getresponse())  # type: ignore[attr-defined,misc]


class _SecureConnection(_Connection, connectionpool.HTTPSConnection):  # type: ignore[name-defined,misc]
    pass


class _Pool(connectionpool.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(connectionpool.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


POOL_CLASSES = {"http": _Pool, "https": _SecurePool}
