"""The values of one run, into its request and out of its reply."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from grpc import StatusCode

from graphd import _tensors, _transfer
from graphd._attachment import Ticket
from graphd._errors import Error, invalid
from graphd._handle import Handle
from graphd._output import Operand, Output
from graphd._patience import time_left
from graphd._recipe import Feeds, Inlet, Recipe
from graphd._tensors import MAX_INLINE_BYTES, Array
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session

_NUMPY_VALUES = frozenset([np.ndarray, *np.sctypeDict.values()])


class Step:
    """While it lives, so do the handles that it feeds and makes."""

    __slots__ = ("_session", "_deadline", "_room", "_parts", "_releases", "recipe", "fed", "made")

    def __init__(
        self, session: Session, recipe: Recipe, feeds: Feeds | None, timeout: float | None
    ) -> None:
        self._session = session
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._room = MAX_INLINE_BYTES
        self._parts = [recipe.head]
        self._releases: list[str] = []
        self.recipe = recipe
        self.fed: list[Handle] = []
        # For each fetch its handle, if it is kept or turns out too large for the reply.
        self.made: list[Handle | None] = [None] * len(recipe.kept)
        if feeds:
            for inlet, value in zip(recipe.inlets, feeds.values()):  # noqa: B905
                self._add_feed(inlet, value)
        if recipe.keeps:
            self._add_fetches()

    def run(
        self, exchange: Callable[[bytes, float | None], Sequence[pb.Result]] | None = None
    ) -> Any:
        """`exchange` takes the RunRequest elsewhere than to the call Run."""
        try:
            for handle in self.fed:
                handle._await_maker()
            timeout = self._deadline and time_left(self._deadline)
            if exchange:
                return self.decode(exchange(self.serialise(), timeout))
            link = self._session._link
            with Ticket(link, None, self.recipe.epoch) as ticket:
                self._parts.append(ticket.as_run_request())
                reply = link.connection.exchange("Run", self.serialise(), timeout)
            return self.recipe.read(reply, self.decode)
        except BaseException:
            self.give_up()
            raise

    def serialise(self) -> bytes:
        """The RunRequest, with the session's releases riding on it."""
        link = self._session._link
        if link.releases or self._releases:
            self._releases += link.take_releases()
            self._parts.append(pb.RunRequest(release=self._releases).SerializeToString())
        parts, self._parts = self._parts, []
        return b"".join(parts)

    def take_handles(self, results: Sequence[pb.Result]) -> None:
        for position, result in enumerate(results):
            if result.HasField("handle"):
                handle = self.made[position] or Handle(self._session, result.handle.name)
                handle._description = result.handle
                self.made[position] = handle

    def decode(self, results: Sequence[pb.Result]) -> Any:
        self.take_handles(results)
        values: list[Any] = []
        for handle, kept, result in zip(self.made, self.recipe.kept, results, strict=True):
            if handle is None or kept:
                values.append(handle or _tensors.decode(result.value))
            else:
                link = self._session._link
                values.append(_transfer.download(link, handle.name, time_left(self._deadline)))
                link.release_now(handle.disown())
        return self.recipe.arrange(values)

    def give_up(self) -> None:
        """Frees what the run may have made, which a traceback would otherwise keep alive."""
        self._session._link.queue_releases(self._releases)
        for handle in filter(None, self.made):
            handle.release()

    def _add_fetches(self) -> None:
        request = pb.RunRequest()
        for position, tensor in enumerate(self.recipe.fetched):
            if self.recipe.kept[position]:
                handle = self.made[position] = Handle(self._session)
                request.fetches.add(tensor=tensor.name, keep=True, handle=handle.name)
            else:
                request.fetches.add(tensor=tensor.name)
        self._parts.append(request.SerializeToString())

    def _add_feed(self, inlet: Inlet, value: Any) -> None:
        if type(value) not in _NUMPY_VALUES:
            if isinstance(value, Handle):
                return self._add_handle(inlet.tensor, value)
            value = self._as_array(inlet.tensor, value)
        dtype, shape, prefix = inlet.last
        if value.dtype is dtype and value.shape == shape and value.nbytes <= self._room:
            self._room -= value.nbytes
            self._parts += prefix, value.tobytes()
        elif (size := _tensors.message_bytes(array := np.asarray(value))) <= self._room:
            self._room -= size
            self._parts.append(inlet.serialise(array))
        else:
            upload = self._session.upload(array, timeout=time_left(self._deadline))
            # Released by the very call that feeds it, it can be overwritten with the result.
            self._releases.append(upload.name)
            self._add_handle(inlet.tensor, upload)

    def _add_handle(self, tensor: Output, handle: Handle) -> None:
        if handle.session is not self._session and handle.session.id != self._session.id:
            message = f"handle {handle} belongs to another session; `adopt` it first"
            raise Error(StatusCode.NOT_FOUND, "UNKNOWN_HANDLE", message)
        self.fed.append(handle)
        request = pb.RunRequest()
        request.feeds.add(tensor=tensor.name, handle=handle.name)
        self._parts.append(request.SerializeToString())

    def _as_array(self, tensor: Output, value: Any) -> Array:
        if _tensors.has_own_type(value):
            return np.asarray(value)
        if isinstance(value, Operand):
            raise invalid("BAD_VALUE", f"'{tensor.name}' must be fed a value, got {value!r}")
        code = self._session._type_of(tensor).code
        try:
            return _tensors.as_array(value, code)
        except Error as error:
            raise error.reworded(f"feeding '{tensor.name}': {error}") from None
