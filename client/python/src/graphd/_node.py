"""The nodes and functions that a client has built. They do not change, and are sent when needed."""

from __future__ import annotations

import itertools
import os
import secrets
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphd._tensors import MAX_INLINE_BYTES, Array, TensorType, message_bytes

if TYPE_CHECKING:
    from graphd._graph import Graph
    from graphd._output import Output

_PACKAGE = os.path.dirname(__file__) + os.sep
_serials = itertools.count(1)


def _choose_prefix() -> None:
    # Not the session's prefix, since a Graph's nodes have the same names in every session.
    global _prefix
    _prefix = secrets.token_urlsafe(6)


_prefix = ""
_choose_prefix()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_choose_prefix)


def new_name(stem: str) -> str:
    return f"{_prefix}/{stem}_{next(_serials)}"


def _callers_line() -> tuple[str, int]:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


class Literal(NamedTuple):
    """An input given as Python numbers. Its type depends on the op and on the other inputs."""

    exact: Array
    default: Array


class Like(NamedTuple):
    """The type of a function's parameter: that of `tensor`, which only a daemon can tell."""

    tensor: Output
    open_dims: bool


@dataclass(eq=False, repr=False, slots=True)
class Node:
    graph: Graph
    name: str
    # None for a node that the daemon has from elsewhere.
    op: str | None = None
    inputs: Sequence[Output | Literal] = ()
    attrs: dict[str, Any] = field(default_factory=dict)
    after: Sequence[Node] = ()
    device: str = ""
    like: Like | None = None
    # That of the first output, if it is known without asking.
    type: TensorType | None = None
    serial: int = field(default_factory=_serials.__next__)
    origin: tuple[str, int] = field(default_factory=_callers_line)

    def is_small_constant(self) -> bool:
        value = self.attrs.get("value")
        is_array = self.op == "Const" and isinstance(value, np.ndarray)
        return is_array and message_bytes(np.asarray(value)) <= MAX_INLINE_BYTES

    def tensor_inputs(self) -> Iterator[Output]:
        return (tensor for tensor in self.inputs if not isinstance(tensor, Literal))

    def predecessors(self) -> Iterator[Node]:
        yield from (tensor.node for tensor in self.tensor_inputs())
        yield from self.after


@dataclass(eq=False, repr=False, slots=True)
class Definition:
    """A function as the ops Call, If and While take it."""

    name: str
    parameters: Sequence[Node]
    nodes: Sequence[Node]
    results: Sequence[Output]
    # For each outer tensor that the nodes use, the parameter that stands for it.
    renamed: dict[str, str]
