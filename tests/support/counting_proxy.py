"""Counts the bytes on the wire between a client and a daemon."""

import socket
import threading
from contextlib import suppress


class CountingProxy:
    """Listens on loopback, and passes everything on to `target`."""

    def __init__(self, target):
        host, port = target.rsplit(":", 1)
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sizes = []
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def total(self):
        """In both directions."""
        return sum(self._sizes)

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                try:
                    self._join(client, socket.create_connection(self._target))
                except OSError:
                    client.close()

    def _join(self, *ends):
        for pair in ends, ends[::-1]:
            threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _forward(self, data, source, destination):
        destination.sendall(data)

    def _pass_on(self, source, destination):
        with suppress(OSError):
            destination.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 20):
                self._sizes.append(len(data))
                self._forward(data, source, destination)
        with suppress(OSError):
            destination.shutdown(socket.SHUT_WR)
