"""Functions of a graph, made by calling Python functions on placeholders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from graphd._errors import invalid
from graphd._node import Definition, Like, Node, new_name
from graphd._output import Output, Outputs

if TYPE_CHECKING:
    from graphd._graph import Graph

# Collects the nodes of the function that is being made.
traced_nodes: ContextVar[list[Node] | None] = ContextVar("traced_nodes", default=None)


def _parameter(graph: Graph, like: Output, open_dims: bool = False) -> Node:
    return Node(graph, new_name("parameter"), "Placeholder", like=Like(like, open_dims))


def _is_one(values: Any) -> bool:
    return not (values is None or isinstance(values, list | tuple | Outputs))


def _as_list(values: Any) -> list[Any]:
    return [values] if _is_one(values) else [] if values is None else list(values)


def _typed_like(value: Any, tensor: Output) -> Any:
    if type(value) not in (int, float):
        return value
    return tensor.graph._add("ConstLike", [tensor], {"value": np.array(value)})


class _Trace:
    """What a Python function adds to a graph when it is called on tensors like `examples`."""

    def __init__(
        self, graph: Graph, body: Callable[..., Any], examples: Sequence[Output], loop: bool = False
    ) -> None:
        self.graph = graph
        self.parameters = [_parameter(graph, example, open_dims=loop) for example in examples]
        self.nodes: list[Node] = []
        token = traced_nodes.set(self.nodes)
        try:
            returned = body(*map(Output, self.parameters))
            self.returns_one = _is_one(returned)
            self.results = [graph._as_tensor(value) for value in _as_list(returned)]
        finally:
            traced_nodes.reset(token)
        self._find_outer_nodes()

    def _find_outer_nodes(self) -> None:
        own = {*self.parameters, *self.nodes}
        used = [tensor for node in self.nodes for tensor in node.tensor_inputs()] + self.results
        outer = {tensor.name: tensor for tensor in used if tensor.node not in own}
        # Small constants are copied in, where they can be folded.
        self.captures = {name: t for name, t in outer.items() if not t.node.is_small_constant()}
        self.after = [Output(n) for node in self.nodes for n in node.after if n not in own]
        self.nodes[:0] = [t.node for name, t in outer.items() if name not in self.captures]

    def define(self, captures: dict[str, Output], return_captures: bool = False) -> Definition:
        """The outer tensors become further parameters."""
        extra = {name: _parameter(self.graph, tensor) for name, tensor in captures.items()}
        return Definition(
            new_name("function"),
            [*self.parameters, *extra.values()],
            self.nodes,
            self.results + [Output(node) for node in extra.values() if return_captures],
            {name: node.name for name, node in extra.items()},
        )

    def results_of(self, call: Output) -> Any:
        if self.returns_one:
            return call
        return Outputs(call.node, len(self.results))


class Function:
    """Made by `function`. Call it on tensors, or give it as an attribute of Call, If or While."""

    def __init__(self, graph: Graph, body: Callable[..., Any], examples: Sequence[Output]) -> None:
        self._trace = _Trace(graph, body, examples)
        self._definition = self._trace.define(self._trace.captures)

    def __call__(self, *arguments: Any) -> Any:
        trace = self._trace
        inputs = [*arguments, *trace.captures.values()]
        call = trace.graph._add("Call", inputs, {"f": self._definition}, after=trace.after)
        return trace.results_of(call)

    def __repr__(self) -> str:
        counts = f"{len(self._trace.parameters)} parameters, {len(self._trace.results)} results"
        return f"<graphd.Function {self._definition.name}: {counts}>"

    def _as_attribute(self) -> Definition:
        if self._trace.captures or self._trace.after:
            message = f"{self!r} uses outer nodes, so call it, or use `cond` or `while_loop`"
            raise invalid("BAD_ATTRIBUTE", message)
        return self._definition


def add_if(graph: Graph, condition: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    first, second = _Trace(graph, yes, []), _Trace(graph, no, [])
    captures = first.captures | second.captures
    attrs = {"then_branch": first.define(captures), "else_branch": second.define(captures)}
    inputs = [condition, *captures.values()]
    return first.results_of(graph._add("If", inputs, attrs, after=first.after + second.after))


def add_while(
    graph: Graph, condition: Callable[..., Any], body: Callable[..., Any], initial: Any
) -> Any:
    values = [graph._as_tensor(value) for value in _as_list(initial)]

    def turn(*current: Output) -> list[Any]:
        following = _as_list(body(*current))
        if len(following) != len(current):
            counts = f"{len(current)} values, got {len(following)}"
            raise invalid("BAD_ATTRIBUTE", f"the loop's body must return {counts}")
        return [_typed_like(*pair) for pair in zip(following, current, strict=True)]

    test, step = (_Trace(graph, function, values, loop=True) for function in (condition, turn))
    captures = test.captures | step.captures
    attrs = {"cond": test.define(captures), "body": step.define(captures, return_captures=True)}
    loop = graph._add("While", [*values, *captures.values()], attrs, after=test.after + step.after)
    return loop if _is_one(initial) else Outputs(loop.node, len(values))
