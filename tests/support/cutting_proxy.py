"""A network that breaks."""

import random
import socket
import threading
from contextlib import suppress

from tests.support.counting_proxy import CountingProxy


class CuttingProxy(CountingProxy):
    """Passes all on, until it is told otherwise."""

    def __init__(self, target, seed=0):
        self.connections = self.cuts = 0
        # Bytes that a new connection gets besides, such as for TLS to shake hands.
        self.allowance = 0
        # Without it, a cancelled run would also stop, but only once it has lingered.
        self.saw_cancel_requests = False
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._most = None
        # For each connection's two ends, the bytes that it has left.
        self._left = {}
        self._silent = set()
        super().__init__(target)

    def cut_within(self, most):
        """Each connection now breaks at a random one of its next `most` bytes. None is never."""
        with self._lock:
            self._most = most
            self._left = {ends: self._draw() for ends in self._left}

    def cut_now(self):
        for ends in list(self._left):
            self._cut(ends)

    def go_silent(self):
        """The connections of this moment stay open, and carry nothing more."""
        self._silent.update(list(self._left))

    def _draw(self):
        return self._random.randrange(self._most) if self._most else float("inf")

    def _join(self, *ends):
        with self._lock:
            self._left[frozenset(ends)] = self._draw() + self.allowance
            self.connections += 1
        super()._join(*ends)

    def _forward(self, data, source, destination):
        ends = frozenset([source, destination])
        if ends in self._silent:
            return
        self.saw_cancel_requests |= b"/CancelRequests" in data
        with self._lock:
            allowed = min(len(data), self._left.get(ends, 0))
            if allowed:
                self._left[ends] -= allowed
        destination.sendall(data[:allowed])
        if allowed < len(data):
            self._cut(ends)
            raise ConnectionResetError

    def _cut(self, ends):
        with self._lock:
            self.cuts += self._left.pop(ends, None) is not None
        for end in ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
