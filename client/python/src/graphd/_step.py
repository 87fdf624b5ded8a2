"""The feeds and fetches of one run, into its request and out of its reply."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from grpc import StatusCode

from graphd import _tensors, _transfer
from graphd._errors import Error, invalid
from graphd._handle import Handle
from graphd._output import Output, Outputs
from graphd._variable import Variable
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session

Feeds: TypeAlias = Mapping[Any, Any]


@dataclass(frozen=True)
class Keep:
    """Made by `keep`."""

    fetches: Any


def keep(fetches: Any) -> Keep:
    """Marks a tensor, or a list or dict of them, to stay in the daemon and come as a Handle."""
    return Keep(fetches)


def map_fetches(fetches: Any, visit: Callable[[Any, bool], Any], kept: bool = False) -> Any:
    """The same lists, tuples and dicts, with `visit(tensor, kept)` for each tensor."""
    if type(fetches) is Output:
        return visit(fetches, kept)
    if isinstance(fetches, Keep):
        return map_fetches(fetches.fetches, visit, True)
    if isinstance(fetches, Mapping):
        return {key: map_fetches(value, visit, kept) for key, value in fetches.items()}
    if isinstance(fetches, Outputs):
        results = tuple(visit(tensor, kept) for tensor in fetches)
        return results or visit(fetches, kept)
    if isinstance(fetches, Iterable) and not isinstance(fetches, str | bytes | Variable):
        parts = [map_fetches(part, visit, kept) for part in fetches]
        if isinstance(fetches, tuple):
            return getattr(fetches, "_make", tuple)(parts)
        return parts
    return visit(fetches, kept)


def as_tensor(session: Session, key: object) -> Output:
    if isinstance(key, Output):
        return key
    if isinstance(key, Variable):
        return key.value
    if isinstance(key, str):
        return session.find(key)
    raise TypeError(f"expected a tensor of a graph or its name, got {type(key).__name__}")


def as_tensors(session: Session, keys: Any) -> list[Output]:
    """Those in any structure that `map_fetches` takes."""
    tensors: list[Output] = []
    map_fetches(keys, lambda key, kept: tensors.append(as_tensor(session, key)))
    return tensors


def is_target(tensor: Output) -> bool:
    """Whether it is a node without outputs, which is fetched for its effect."""
    return isinstance(tensor, Outputs) and not len(tensor)


class Step:
    """While it lives, so do the handles that it feeds and makes."""

    __slots__ = ("_session", "_deadline", "_layout", "_kept", "fed", "made", "_releases")

    def __init__(
        self,
        session: Session,
        message: pb.RunRequest | pb.PartialRunRequest.Step,
        fetches: Any,
        feeds: Feeds | None,
        targets: Any,
        timeout: float | None,
    ) -> None:
        self._session = session
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self.fed: list[Handle] = []
        self._releases: list[str] = []
        # One for each fetch, since a value too large for the reply comes as a handle too.
        self.made: list[Handle] = []
        self._kept: list[bool] = []
        nodes = []

        def add_fetch(key: Any, kept: bool) -> int | None:
            tensor = as_tensor(session, key)
            nodes.append(tensor.node)
            if is_target(tensor):
                message.targets.append(tensor.node.name)
                return None
            handle = Handle(session)
            message.fetches.add(tensor=tensor.name, keep=kept, handle=handle.name)
            self.made.append(handle)
            self._kept.append(kept)
            return len(self.made) - 1

        # The caller's structure, with each fetch's position in the reply.
        self._layout = None if fetches is None else map_fetches(fetches, add_fetch)
        if targets is not None:
            target_nodes = list(dict.fromkeys(t.node for t in as_tensors(session, targets)))
            message.targets.extend(node.name for node in target_nodes)
            nodes += target_nodes
        fed = [(as_tensor(session, key), value) for key, value in feeds.items()] if feeds else []
        session._outbox.send(session, nodes + [tensor.node for tensor, _ in fed])
        self._encode_feeds(fed, message)

    def time_left(self) -> float | None:
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0)

    def kept_handles(self) -> list[Handle | None]:
        return [
            handle if kept else None for handle, kept in zip(self.made, self._kept, strict=True)
        ]

    def arrange(self, values: Sequence[Any]) -> Any:
        """Puts a value for each fetch into the caller's structure."""
        if type(self._layout) is int:
            return values[self._layout]
        return map_fetches(self._layout, lambda at, kept: None if at is None else values[at])

    def take_releases(self) -> list[str]:
        """The handles that the request should release."""
        self._releases += self._session._link.take_releases()
        return self._releases

    def take_descriptions(self, results: Sequence[pb.Result]) -> None:
        for position, kept in enumerate(self._kept):
            if kept:
                self.made[position]._description = results[position].handle

    def decode(self, results: Sequence[pb.Result]) -> Any:
        values = []
        for handle, kept, result in zip(self.made, self._kept, results, strict=True):
            if kept:
                values.append(handle)
                continue
            if result.HasField("value"):
                values.append(_tensors.decode(result.value))
            else:
                link = self._session._link
                values.append(_transfer.download(link, handle.name, True, self.time_left()))
            handle.disown()
        return self.arrange(values)

    def call(self, method: str, request: pb.RunRequest | pb.PartialRunRequest, reply: Any) -> Any:
        link = self._session._link
        try:
            for handle in self.fed:
                handle._await_maker()
            if releases := self.take_releases():
                request.release.extend(releases)
            response = link.connection.call(method, request, reply, self.time_left())
            self.take_descriptions(response.results)
            return self.decode(response.results)
        except BaseException:
            self.give_up()
            raise

    def give_up(self) -> None:
        """Frees what the run may have made, which a traceback would otherwise keep alive."""
        self._session._link.queue_releases(self._releases)
        for handle in self.made:
            handle.release()

    def _encode_feeds(
        self, fed: list[tuple[Output, Any]], message: pb.RunRequest | pb.PartialRunRequest.Step
    ) -> None:
        room = _tensors.MAX_INLINE_BYTES
        for tensor, value in fed:
            feed = message.feeds.add(tensor=tensor.name)
            if not isinstance(value, Handle):
                array = self._as_array(tensor, value)
                size = _tensors.message_bytes(array)
                if size <= room:
                    room -= size
                    _tensors.encode(array, feed.value)
                    continue
                value = self._session.upload(array, timeout=self.time_left())
                # Released by the very call that feeds it, it can be overwritten with the result.
                self._releases.append(value.name)
            elif value.session is not self._session and value.session.id != self._session.id:
                problem = f"handle {value} belongs to another session; `adopt` it first"
                raise Error(StatusCode.NOT_FOUND, "UNKNOWN_HANDLE", problem)
            self.fed.append(value)
            feed.handle = value.name

    def _as_array(self, tensor: Output, value: Any) -> _tensors.Array:
        if _tensors.has_own_type(value):
            return np.asarray(value)
        if isinstance(value, Output | Variable):
            raise invalid(
                "BAD_VALUE", f"'{tensor.name}' must be fed a value or a Handle: {value!r}"
            )
        try:
            return _tensors.as_array(value, self._session._type_of(tensor).code)
        except Error as error:
            raise error.reworded(f"feeding '{tensor.name}': {error}") from None
