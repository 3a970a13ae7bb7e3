"""A loopback HTTP proxy that leads to one test server, whatever it is asked for."""

import socket
import socketserver
import threading
from contextlib import suppress
from multiprocessing.connection import wait


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, vendor, tls=None):
        super().__init__(("127.0.0.1", 0), _Relay)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.target = vendor.server_address
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.heads = []
        """The first bytes of each connection."""
        self.refuses = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        with suppress(OSError), socket.create_connection(self.server.target) as server:
            self.server.heads.append(head := client.recv(65536))
            if self.server.refuses:
                return client.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            if head.startswith(b"CONNECT"):
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(head)
            while data := (source := wait([client, server])[0]).recv(65536):
                (server if source is client else client).sendall(data)
        return None
