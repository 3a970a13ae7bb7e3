"""Sockets that make fewer system calls. Among busy threads each one costs a handover of the interpreter's lock."""

from __future__ import annotations

import socket
import ssl
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    _Plain = socket.socket
else:
    _Plain = ssl.SSLSocket.__base__  # a test's guard against the network may be standing in for socket.socket


class Socket(_Plain):
    """Its timeout changes five times in a request, but takes effect only when there is something to wait for."""

    _wanted: float | None = None
    _head: bytes | None = None

    def settimeout(self, seconds: float | None) -> None:
        if not (seconds and self._wanted):
            super().settimeout(seconds)
        self._wanted = seconds

    def gettimeout(self) -> float | None:
        return self._wanted

    def expect_body(self) -> None:
        """The next write is a request's head, and will go out with the body that follows it."""
        self._head = b""

    def sendall(self, data: Any, flags: int = 0) -> None:
        if self._head == b"":
            self._head = bytes(data)
            return
        if self._head:
            data, self._head = self._head + data, None
        self._catch_up()
        super().sendall(data, flags)

    def recv(self, *arguments: Any) -> bytes:
        self._catch_up()
        return super().recv(*arguments)

    def recv_into(self, *arguments: Any) -> int:
        self._catch_up()
        return super().recv_into(*arguments)

    def _catch_up(self) -> None:
        if self._wanted != self.timeout:
            super().settimeout(self._wanted)


class SecureSocket(Socket, ssl.SSLSocket):
    pass


_idle_context, _idle_buffer = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.MemoryBIO()


def forget_tls_errors() -> None:
    """Empty this thread's OpenSSL error queue, as making a TLS object does.

    A broken connection can leave an error there, which Python then raises on a healthy one (cpython issue 148594).
    That would send a request again after the service had taken it.
    """
    _idle_context.wrap_bio(_idle_buffer, _idle_buffer, server_hostname="unused")
