"""Tensors that stay in the daemon."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from graphd import _tensors, _transfer
from graphd._tensors import Array, TensorType
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session
    from graphd._stream import Outcome


class Handle:
    """An immutable tensor in the daemon. Feed it wherever an array can be fed.

    Dropping the last reference releases it: with the session's next call, or else within a second.
    `str(handle)` is the name by which any client of the session can use the tensor.
    """

    __slots__ = ("session", "name", "_owned", "_description", "_maker", "__weakref__")

    def __init__(self, session: Session, name: str | None = None, owned: bool = True) -> None:
        self.session = session
        self.name = session._link.new_handle_name() if name is None else name
        self._description: pb.Handle | None = None
        # The pipelined run that makes the tensor, if one does.
        self._maker: Outcome | None = None
        self._owned = owned
        if owned:
            session._link.own(self.name)

    def __del__(self) -> None:
        if getattr(self, "_owned", False):  # Ctrl-C may have cut __init__ short.
            self.session._link.release(self.name)

    @property
    def dtype(self) -> np.dtype[Any]:
        return _tensors.numpy_type(self._describe().dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._describe().shape)

    @property
    def device(self) -> str:
        return self._describe().device

    def numpy(self) -> Any:
        """Downloads the tensor."""
        self._await_maker()
        return _transfer.download(self.session._link, self.name)

    def release(self) -> None:
        """Frees the tensor for everyone, although references remain or it is only borrowed."""
        self.disown()
        self.session._link.queue_releases([self.name])

    def disown(self) -> str:
        """Lets the tensor live until someone releases it or the session ends. Returns its name."""
        self._owned = False
        self.session._link.disown(self.name)
        return self.name

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.numpy(), dtype)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        facts = [self.name]
        if known := self._description:
            facts += [str(TensorType(known.dtype, tuple(known.shape))), f"on {known.device}"]
        return f"<graphd.Handle {' '.join(facts)}{'' if self._owned else ', not owned'}>"

    def __copy__(self) -> Handle:
        return self

    def __deepcopy__(self, memo: object) -> Handle:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Handle cannot be pickled; pass str(handle) to Session.handle")

    def _await_maker(self) -> None:
        if maker := self._maker:
            maker.wait()

    def _describe(self) -> pb.Handle:
        self._await_maker()
        if self._description is None:
            self._description = _transfer.describe(self.session._link, self.name)
        return self._description
