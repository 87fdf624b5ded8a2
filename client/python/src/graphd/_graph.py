"""Building graphs."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from graphd import _functions, _tensors, _transfer
from graphd._attributes import freeze_attribute
from graphd._errors import invalid
from graphd._functions import Function
from graphd._handle import Handle
from graphd._node import Literal, Node, new_name
from graphd._output import Operand, Output, Outputs
from graphd._tensors import Array, ShapeLike, TensorType
from graphd._variable import Variable

# These belong to the graph even if they are made inside a function.
_SOURCES = ("Const", "Placeholder", "VarHandleOp")
# Smaller constants are never shared, so that feeding one leaves its equals as they are.
_FEW_ELEMENTS = 256


class Graph:
    """Builds nodes, without a daemon. Any number of sessions can run them.

    A Session is a Graph too, whose nodes are for itself alone. A node goes to the daemon when a
    call first needs it, so that is when a bad one fails, and it spoils only its dependents.
    """

    def __init__(self) -> None:
        self._constants: dict[tuple[object, ...], Output] = {}
        self._named_nodes: dict[str, Node] = {}
        self._name_counts: dict[str, Iterator[int]] = {}

    def op(
        self,
        op: str,
        /,
        *inputs: Any,
        name: str | None = None,
        device: str = "",
        after: Iterable[Output] = (),
        outputs: int | None = None,
        **attrs: Any,
    ) -> Output:
        """Adds a node. Lists of inputs go flat, and other keywords are the op's attributes.

        Arrays become constants. So do Python numbers, in the type of the inputs that they must
        match. `after` are nodes that must run first.

        For an op that may have several outputs or none, a Session returns `Outputs`. A plain Graph
        has no daemon to ask: it returns the first output, unless `outputs` gives their number.
        """
        tensor = self._add(op, inputs, attrs, name, device, after, outputs)
        return tensor if outputs is not None else tensor.graph._all_outputs(tensor)

    def placeholder(
        self, dtype: Any, shape: ShapeLike = None, *, name: str | None = None, device: str = ""
    ) -> Output:
        """A tensor that a run must feed. `None` leaves a dimension or the rank open."""
        type = _declare(dtype, shape)
        tensor = self._add("Placeholder", [], {"dtype": dtype, "shape": type.shape}, name, device)
        tensor.node.type = type
        return tensor

    def constant(
        self, value: Any, dtype: Any = None, *, name: str | None = None, device: str = ""
    ) -> Output:
        """A copy of `value`, or a Handle's tensor. By default, numbers are float32 and int32.

        Equal large constants without a name are one node, so they are sent and stored once.
        """
        if isinstance(value, Handle):
            if dtype is None:
                return value.session._add("Const", [], {"value": value}, name, device)
            return self.constant(value, name=name, device=device).astype(dtype)
        array = as_array(value, dtype)
        type = TensorType(_tensors.type_code(array.dtype), array.shape)
        key = (
            (type, device, _digest(array)) if name is None and array.size > _FEW_ELEMENTS else None
        )
        if key in self._constants:
            return self._constants[key]
        tensor = self._add("Const", [], {"value": array}, name, device)
        tensor.node.type = type
        return self._constants.setdefault(key, tensor) if key else tensor

    def variable(
        self,
        initial: Any,
        dtype: Any = None,
        shape: ShapeLike = None,
        *,
        name: str | None = None,
        device: str = "",
    ) -> Variable:
        """A value that runs can change. `shape` may leave dimensions of `initial` open.

        Each session has its own value. A Session sets that of its own variable now; for a plain
        Graph's, run `initializer`. Variables of one name in one session are the same.
        """
        if isinstance(initial, Handle):
            initial = self.constant(initial, dtype)
        elif not isinstance(initial, Operand):
            initial = as_array(initial, dtype)
        dtype = initial.dtype if dtype is None else dtype
        type = _declare(dtype, initial.shape if shape is None else shape)
        attrs = {"dtype": dtype, "shape": type.shape, "shared_name": name or new_name("variable")}
        return Variable(self._add("VarHandleOp", [], attrs, device=device), type, initial)

    def function(self, body: Callable[..., Any], *examples: Any) -> Function:
        """What `body` builds when it is called, once, on tensors typed and shaped as `examples`."""
        return Function(self, body, [self._as_tensor(example) for example in examples])

    def cond(self, condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
        """The result of one of two functions, of which only that one runs."""
        return _functions.add_if(self, condition, if_true, if_false)

    def while_loop(
        self, condition: Callable[..., Any], body: Callable[..., Any], initial: Any
    ) -> Any:
        """Replaces the values with `body(*values)` for as long as `condition(*values)` holds.

        `initial` is one value or a list of them. Each keeps its type and rank, but may change size.
        """
        return _functions.add_while(self, condition, body, initial)

    def __repr__(self) -> str:
        return f"<graphd.Graph at {id(self):#x}>"

    def _add(
        self,
        op: str,
        inputs: Sequence[Any],
        attrs: Mapping[str, Any] | None = None,
        name: str | None = None,
        device: str = "",
        after: Iterable[Output] = (),
        outputs: int | None = None,
    ) -> Output:
        node = Node(
            self,
            self._unused_name(name) if name else new_name(op),
            op,
            [self._as_input(value) for value in inputs],
            {key: freeze_attribute(value) for key, value in attrs.items()} if attrs else {},
            [tensor.node for tensor in ([after] if isinstance(after, Output) else after)],
            device or "",
        )
        for earlier in node.predecessors():
            node.graph = node.graph._joined_with(earlier)
        if name:
            self._named_nodes[node.name] = node
        if op not in _SOURCES and (traced := _functions.traced_nodes.get()) is not None:
            traced.append(node)
        return Output(node) if outputs is None else Outputs(node, outputs)

    def _unused_name(self, name: str) -> str:
        uses = next(self._name_counts.setdefault(name, itertools.count()))
        return self._unused_name(f"{name}_{uses}") if uses else name

    def _as_input(self, value: Any) -> Output | Literal:
        if isinstance(value, Operand | Handle) or _tensors.has_own_type(value):
            return self._as_tensor(value)
        if isinstance(value, list | tuple) and any(isinstance(v, Operand) for v in value):
            raise TypeError("an op's inputs go flat, as in op(name, *tensors); Pack stacks tensors")
        default = _tensors.as_array(value)
        if default.dtype.kind not in "biuf" or default.nbytes > _tensors.MAX_INLINE_BYTES // 2:
            return self.constant(default)
        # An empty list is most often a shape or a list of axes.
        return Literal(np.array(value), default if default.size else default.astype(np.int32))

    def _as_tensor(self, value: Any, code: int | None = None) -> Output:
        """Python's numbers take the type `code`."""
        if isinstance(value, Operand):
            return value._as_input()
        if isinstance(value, Handle):
            raise TypeError(
                "feed a Handle to a placeholder, or fix it in the graph with `constant`"
            )
        return self.constant(
            _tensors.as_array(value, None if _tensors.has_own_type(value) else code)
        )

    # A Session, which can ask its daemon, overrides the rest.

    def _joined_with(self, node: Node) -> Graph:
        """The graph of a node that is built here and depends on `node`."""
        return node.graph

    def _all_outputs(self, first: Output) -> Output:
        return first

    def _output_types(self, node: Node) -> Sequence[TensorType]:
        message = f"only a daemon knows the type of '{node.name}'; use Session.describe"
        raise invalid("BAD_REQUEST", message)

    def _type_of(self, tensor: Output) -> TensorType:
        if declared := tensor._declared_type():
            return declared
        types = self._output_types(tensor.node)
        if not 0 <= tensor.index < len(types):
            raise invalid("BAD_REQUEST", f"node '{tensor.node.name}' has no output {tensor.index}")
        return types[tensor.index]

    def _summarize(self, tensor: Output) -> str:
        return str(tensor._declared_type() or tensor.node.op)


def as_array(value: Any, dtype: Any) -> Array:
    return _tensors.as_array(value, None if dtype is None else _tensors.type_code(dtype))


def _declare(dtype: Any, shape: ShapeLike) -> TensorType:
    dims = None if shape is None else tuple(None if dim == -1 else dim for dim in shape)
    return TensorType(_tensors.type_code(dtype), dims)


def _digest(array: Array) -> bytes:
    digest = hashlib.sha256()
    for chunk in _transfer.chunks_of(_transfer.flatten_strings(array)):
        digest.update(chunk.data)
    return digest.digest()
