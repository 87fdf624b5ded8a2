"""Tensors of a graph, and Python's operators on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from graphd import _tensors
from graphd._node import Node
from graphd._subscript import subscript
from graphd._tensors import Shape, TensorType

if TYPE_CHECKING:
    from graphd._graph import Graph


def _operator(op: str) -> Callable[[Operand, Any], Output]:
    return lambda self, other: self.graph._add(op, [self, other])


def _reflected(op: str) -> Callable[[Operand, Any], Output]:
    return lambda self, other: self.graph._add(op, [other, self])


class Operand:
    """What Output and Variable share. `==` is identity, since tensors are the keys of feeds."""

    __slots__ = ()
    # Makes `array + tensor` come here rather than to NumPy.
    __array_ufunc__ = None

    @property
    def graph(self) -> Graph:
        raise NotImplementedError

    def _as_input(self) -> Output:
        raise NotImplementedError

    __add__, __radd__ = _operator("AddV2"), _reflected("AddV2")
    __sub__, __rsub__ = _operator("Sub"), _reflected("Sub")
    __mul__, __rmul__ = _operator("Mul"), _reflected("Mul")
    __truediv__, __rtruediv__ = _operator("RealDiv"), _reflected("RealDiv")
    __floordiv__, __rfloordiv__ = _operator("FloorDiv"), _reflected("FloorDiv")
    __mod__, __rmod__ = _operator("FloorMod"), _reflected("FloorMod")
    __pow__, __rpow__ = _operator("Pow"), _reflected("Pow")
    __matmul__, __rmatmul__ = _operator("BatchMatMulV2"), _reflected("BatchMatMulV2")
    __and__, __rand__ = _operator("LogicalAnd"), _reflected("LogicalAnd")
    __or__, __ror__ = _operator("LogicalOr"), _reflected("LogicalOr")
    __lt__, __le__ = _operator("Less"), _operator("LessEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterEqual")

    def __neg__(self) -> Output:
        return self.graph._add("Neg", [self])

    def __abs__(self) -> Output:
        return self.graph._add("Abs", [self])

    def __invert__(self) -> Output:
        return self.graph._add("LogicalNot", [self])

    def __getitem__(self, key: Any) -> Output:
        """Takes integers, scalar tensors, slices of those, `None` and `...`, as NumPy does."""
        return subscript(self._as_input(), key)

    def astype(self, dtype: Any) -> Output:
        return self.graph._add("Cast", [self], {"DstT": dtype})

    def __iter__(self) -> Iterator[Output]:
        raise TypeError(f"{self!r} is one tensor; for a node's other outputs, see Graph.op")

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self!r} has no value until it is run; to branch on it, use `cond`")


class Output(Operand):
    """A tensor of a graph: something to compute, not a value."""

    __slots__ = ("node", "index", "name")

    def __init__(self, node: Node, index: int = 0) -> None:
        self.node = node
        self.index = index
        self.name = f"{node.name}:{index}" if index else node.name

    @property
    def graph(self) -> Graph:
        return self.node.graph

    @property
    def dtype(self) -> np.dtype[Any]:
        return _tensors.numpy_type(self.graph._type_of(self).code)

    @property
    def shape(self) -> Shape:
        """`None` stands for an unknown dimension or rank."""
        return self.graph._type_of(self).shape

    def output(self, index: int) -> Output:
        """Another output of the same node."""
        return Output(self.node, index)

    def __repr__(self) -> str:
        return f"<graphd.{type(self).__name__} {self.name} {self.graph._summarize(self)}>"

    def _as_input(self) -> Output:
        return self

    def _declared_type(self) -> TensorType | None:
        return None if self.index else self.node.type


class Outputs(Output):
    """The outputs of an op that may have several or none.

    It unpacks, indexes and is fetched like a tuple of them. As an input it is the first.
    """

    __slots__ = ("_count",)

    def __init__(self, node: Node, count: int | None) -> None:
        super().__init__(node)
        self._count = count

    def __len__(self) -> int:
        if self._count is None:
            self._count = len(self.graph._output_types(self.node))
        return self._count

    def __iter__(self) -> Iterator[Output]:
        return map(self.output, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        return tuple(self)[key]
