"""Values in the daemon that change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from graphd import _tensors
from graphd._output import Operand, Output
from graphd._tensors import Shape, TensorType

if TYPE_CHECKING:
    from graphd._graph import Graph


class Variable(Operand):
    """Made by `variable`. It can be fetched, and as an input it is read anew.

    The updates return nodes to run. Each is atomic; `after` orders them and reads within a run.
    """

    def __init__(self, resource: Output, type: TensorType, initial: Any) -> None:
        self.resource = resource
        self._type = type
        self.value = self.read()
        self.initializer = self.assign(initial)

    @property
    def graph(self) -> Graph:
        return self.resource.graph

    @property
    def name(self) -> str:
        return str(self.resource.node.attrs["shared_name"])

    @property
    def dtype(self) -> np.dtype[Any]:
        return _tensors.numpy_type(self._type.code)

    @property
    def shape(self) -> Shape:
        return self._type.shape

    def read(self, after: Iterable[Output] = ()) -> Output:
        attrs = {"dtype": _tensors.type_name(self._type.code)}
        return self.graph._add("ReadVariableOp", [self.resource], attrs, after=after)

    def assign(self, value: Any, after: Iterable[Output] = ()) -> Output:
        return self._update("AssignVariableOp", value, after)

    def assign_add(self, value: Any, after: Iterable[Output] = ()) -> Output:
        return self._update("AssignAddVariableOp", value, after)

    def assign_sub(self, value: Any, after: Iterable[Output] = ()) -> Output:
        return self._update("AssignSubVariableOp", value, after)

    def __repr__(self) -> str:
        return f"<graphd.Variable {self.name} {self._type}>"

    def _as_input(self) -> Output:
        return self.read()

    def _update(self, op: str, value: Any, after: Iterable[Output]) -> Output:
        value = self.graph._as_tensor(value, self._type.code)
        return self.graph._add(op, [self.resource, value], after=after, outputs=0)
