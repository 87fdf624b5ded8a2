"""What stays the same when a run is repeated with other values.

Serialised messages that are joined make one message, so a request can be put together from parts
that are kept. In Python, building it anew would add half to the time of a small call.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from graphd import _tensors
from graphd._attachment import run_request_head
from graphd._fetches import Keep, as_tensor, as_tensors, is_target, map_fetches
from graphd._output import Output
from graphd._tensors import STRING, Array
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session

Feeds: TypeAlias = Mapping[Any, Any]

_MOST_RECIPES = 256


class Inlet:
    """A tensor that is fed."""

    __slots__ = ("tensor", "last")

    def __init__(self, tensor: Output) -> None:
        self.tensor = tensor
        # The type and shape of the last value, and all of its message that came before its bytes.
        self.last: tuple[object, object, bytes] = (None, None, b"")

    def serialise(self, array: Array) -> bytes:
        request = pb.RunRequest()
        value = request.feeds.add(tensor=self.tensor.name).value
        _tensors.encode(array, value)
        message = request.SerializeToString()
        if value.dtype != STRING and array.dtype.byteorder != ">":
            self.last = array.dtype, array.shape, message[: len(message) - array.nbytes]
        return message


class Recipe:
    """Making one sends the nodes that the run needs."""

    __slots__ = ("epoch", "inlets", "fetched", "kept", "keeps", "head", "_layout", "_last_reply")

    def __init__(self, session: Session, fetches: Any, feeds: Feeds | None, targets: Any) -> None:
        self.epoch = session._link.epoch
        self.inlets = [Inlet(as_tensor(session, key)) for key in feeds or ()]
        self.fetched: list[Output] = []
        self.kept: list[bool] = []
        effects = [] if targets is None else as_tensors(session, targets)

        def add_fetch(key: Any, kept: bool) -> int | None:
            tensor = as_tensor(session, key)
            if is_target(tensor):
                effects.append(tensor)
                return None
            self.fetched.append(tensor)
            self.kept.append(kept)
            return len(self.kept) - 1

        # The caller's structure, with each fetch's position in the reply.
        self._layout = None if fetches is None else map_fetches(fetches, add_fetch)
        self.keeps = any(self.kept)
        tensors = self.fetched + effects + [inlet.tensor for inlet in self.inlets]
        session._outbox.send(session, [tensor.node for tensor in tensors])

        request = run_request_head(session.id, self.epoch)
        if effects:
            request.targets.extend(dict.fromkeys(tensor.node.name for tensor in effects))
        # Those that are kept need new names each time, and the fetches must stay in order.
        for tensor in () if self.keeps else self.fetched:
            request.fetches.add(tensor=tensor.name)
        self.head = request.SerializeToString()
        # If it was one value: all that came before the bytes, and their type, count and shape.
        self._last_reply: tuple[bytes, Any, int, list[int]] | None = None

    def read(self, reply: bytes, decode: Callable[[Sequence[pb.Result]], Any]) -> Any:
        """Leaves a reply to `decode`, unless it differs from the last only in a value's bytes."""
        if self._last_reply:
            prefix, dtype, count, shape = self._last_reply
            if reply.startswith(prefix):
                flat = np.frombuffer(reply, dtype, count, len(prefix))
                return flat.reshape(shape).copy() if shape else flat[0]
        results = pb.RunResponse.FromString(reply).results
        if self._layout == 0:
            self._remember(reply, results[0].value)
        return decode(results)

    def arrange(self, values: Sequence[Any]) -> Any:
        """Puts a value for each fetch into the caller's structure."""
        if type(self._layout) is int:
            return values[self._layout]
        return map_fetches(self._layout, lambda at, kept: None if at is None else values[at])

    def _remember(self, reply: bytes, value: pb.Tensor) -> None:
        end = len(reply.removesuffix(pb.RunResponse(epoch=self.epoch).SerializeToString()))
        if (data := value.data) and reply.endswith(data, 0, end):
            dtype = _tensors.numpy_type(value.dtype)
            count = len(data) // dtype.itemsize
            self._last_reply = reply[: end - len(data)], dtype, count, value.shape[:]


class Recipes:
    """Those of a session's recent runs."""

    def __init__(self) -> None:
        self._known: dict[tuple[Any, ...], Recipe] = {}

    def find(self, session: Session, fetches: Any, feeds: Feeds | None, targets: Any) -> Recipe:
        wanted = fetches if type(fetches) is Output else _key_of(fetches)
        if wanted is None or targets is not None:
            return Recipe(session, fetches, feeds, targets)
        key = (wanted, *feeds) if feeds else (wanted,)
        recipe = self._known.get(key)
        if recipe is None or recipe.epoch != session._link.epoch:
            if len(self._known) >= _MOST_RECIPES:
                self._known.clear()
            recipe = self._known[key] = Recipe(session, fetches, feeds, None)
        return recipe


def _key_of(fetches: Any) -> object:
    """Equal for equal structures of tensors. None for the rarer kinds."""
    kind = type(fetches)
    if issubclass(kind, Output):
        return fetches
    if kind not in (list, tuple, dict, Keep):
        return None
    parts = [fetches.fetches] if kind is Keep else fetches.values() if kind is dict else fetches
    keys = [_key_of(part) for part in parts]
    return None if None in keys else (kind, *keys, *(fetches if kind is dict else ()))
