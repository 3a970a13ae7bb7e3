"""One request's hold on its socket, through which another thread can cut it off."""

import errno
import os
import selectors
import socket
import ssl
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Any

from exarch._util.threads import in_background
from exarch.types.cancel import Cancel

# A silent peer is probed after 15 s, and given up after three probes 10 s apart. macOS names the first differently.
_KEEPALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPALIVE": 15, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3, "TCP_NODELAY": 1}
_CONNECT_POLL = 0.02


class Interrupter:
    __slots__ = ("_cancel", "_lock", "_process", "_secure", "_spare", "send_timeout", "sock", "was_cut")

    def __init__(self, cancel: Cancel, send_timeout: float) -> None:
        self.send_timeout = send_timeout
        self._secure = self.was_cut = False
        self._cancel = cancel
        self._process = os.getpid()
        self._lock = threading.RLock()  # re-entrant, since a signal handler may cancel
        self.sock: socket.socket | None = None
        self._spare: socket.socket | None = None
        cancel.watch(self.cut)

    def hold(self, sock: socket.socket) -> None:
        self.sock = getattr(sock, "socket", sock)  # TLS through a TLS proxy is a wrapper, not a socket
        self._cancel.check()
        self._secure = type(self.sock) is ssl.SSLSocket
        if self._secure:
            _forget_tls_errors()

    def release(self) -> None:
        """Let go, so that a late cancel cannot hit the socket's next user."""
        self._cancel.unwatch(self.cut)
        with self._lock:
            if self._spare:
                self._spare.close()
            self.sock = self._spare = None
        if self._secure:  # for another stream that this thread is reading
            self._secure = False
            _forget_tls_errors()

    def cut(self) -> None:
        if os.getpid() != self._process:  # a forked child shares the connection, and the parent is still reading it
            return
        # close() does not wake a blocked reader, and a TLS socket's own shutdown() is not thread-safe.
        with self._lock, suppress(OSError):
            if sock := self._spare or self.sock:
                self.was_cut = True
                socket.socket.shutdown(sock, socket.SHUT_RDWR)

    def dial(self, host: str, port: int, timeout: float) -> socket.socket:
        """Connect, cancellably. A duplicate is kept, which stays valid while TLS takes over the socket."""
        lookup = in_background(lambda: socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        addresses = self._cancel.result(lookup, timeout)
        failure: OSError = socket.gaierror(f"{host} has no address")
        for family, kind, protocol, _, address in addresses:
            try:
                sock = self._connect(socket.socket(family, kind, protocol), address, timeout / min(len(addresses), 2))
            except OSError as error:
                failure = error
                continue
            sock.settimeout(timeout)
            return sock
        raise failure

    def _connect(self, sock: socket.socket, address: Any, timeout: float) -> socket.socket:
        try:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _KEEPALIVE.items():
                if hasattr(socket, name):
                    sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
            sock.setblocking(False)
            with suppress(BlockingIOError):
                sock.connect(address)
            give_up = time.monotonic() + timeout
            with selectors.DefaultSelector() as selector:
                selector.register(sock, selectors.EVENT_WRITE)
                while not selector.select(_CONNECT_POLL):
                    self._cancel.check()
                    if time.monotonic() > give_up:
                        raise TimeoutError(errno.ETIMEDOUT, "Connecting timed out")
            if code := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                raise OSError(code, os.strerror(code))
            self._spare = sock.dup()
            self._cancel.check()
        except BaseException:
            sock.close()
            raise
        return sock


def _forget_tls_errors() -> None:
    """Empty this thread's OpenSSL error queue, as making a TLS object does.

    A broken connection can leave an error there, which Python then raises on a healthy one (cpython issue 148594).
    That would send a request again after the service had taken it.
    """
    context, buffer = _idle_tls()
    context.wrap_bio(buffer, buffer, server_hostname="unused")


@cache
def _idle_tls() -> tuple[ssl.SSLContext, ssl.MemoryBIO]:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.MemoryBIO()
