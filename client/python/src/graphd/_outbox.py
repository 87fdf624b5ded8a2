"""Sends a session the nodes that it needs and lacks."""

from __future__ import annotations

import threading
from collections.abc import Container, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from grpc import StatusCode

from graphd import _tensors
from graphd._attributes import encode_attribute
from graphd._errors import Error
from graphd._extensions import Batch, Extensions
from graphd._handle import Handle
from graphd._link import Link
from graphd._node import Definition, Like, Literal, Node
from graphd._signatures import Signature, list_signatures
from graphd._tensors import TensorType
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session

_BYTES_PER_REQUEST = 16 << 20
_NODES_PER_REQUEST = 10_000
# The attributes of a large constant that has been sent.
_FORGOTTEN: dict[str, Any] = {}


class Outbox:
    """Safe across threads. Its methods take the Session, since holding it would make a cycle."""

    def __init__(self, link: Link) -> None:
        self._lock = threading.RLock()
        self._extensions = Extensions(link)
        self._sent = self._extensions.sent
        self._types: dict[str, list[TensorType]] = {}
        self._signatures: dict[str, Signature] = {}

    def signature(self, session: Session, op: str) -> Signature:
        if not self._signatures:
            self._signatures = list_signatures(session._link.connection)
        return self._signatures.get(op) or Signature()

    def send(self, session: Session, nodes: Sequence[Node]) -> None:
        """Sends the nodes and all that they depend on."""
        for node in nodes:
            if node.serial not in self._sent:
                break
        else:
            if self._extensions.epoch == session._link.epoch:
                return
        with self._lock:
            self._extensions.catch_up()
            batch = Batch()
            for node in self._unsent_ancestors(session, nodes):
                functions = [v for v in node.attrs.values() if isinstance(v, Definition)]
                is_full = (
                    batch.tensor_bytes > _BYTES_PER_REQUEST or len(batch.nodes) > _NODES_PER_REQUEST
                )
                # Parameters take their types from nodes that the daemon must have by then.
                if is_full or functions or node.like:
                    batch = self._flush(session, batch)
                for function in functions:
                    self._define(session, function)
                if node.serial not in self._sent:
                    self._encode(session, node, batch, batch.request.graph)
                    batch.nodes.append(node)
            self._flush(session, batch)

    def output_types(self, session: Session, node: Node) -> list[TensorType]:
        self.send(session, [node])
        if node.name not in self._types:
            reply = session._link.describe(node_names=[node.name])
            self._types[node.name] = [TensorType.decode(type) for type in reply.nodes[0].outputs]
        return self._types[node.name]

    def _unsent_ancestors(self, session: Session, roots: Iterable[Node]) -> list[Node]:
        """In the order in which they were made, which puts each after its inputs."""
        found: set[Node] = set()
        waiting = list(roots)
        while waiting:
            node = waiting.pop()
            if node.serial in self._sent or node in found:
                continue
            session._joined_with(node)
            if node.op is None:
                self._sent.add(node.serial)
            else:
                found.add(node)
                waiting.extend(node.predecessors())
        return sorted(found, key=attrgetter("serial"))

    def _define(self, session: Session, function: Definition) -> None:
        if function.name in self._sent:
            return
        batch = Batch(nodes=[*function.parameters, *function.nodes], function=function.name)
        message = batch.request.graph.functions.add(
            name=function.name,
            parameters=[node.name for node in function.parameters],
            results=[function.renamed.get(t.name, t.name) for t in function.results],
        )
        own = set(batch.nodes)
        for node in batch.nodes:
            for inner in node.attrs.values():
                if isinstance(inner, Definition):
                    self._define(session, inner)
            self._encode(session, node, batch, message, function.renamed, own)
        self._flush(session, batch)

    def _encode(
        self,
        session: Session,
        node: Node,
        batch: Batch,
        scope: pb.Graph | pb.Function,
        renamed: Mapping[str, str] | None = None,
        own: Container[Node] | None = None,
    ) -> None:
        if node.attrs is _FORGOTTEN:
            loss = f"'{node.name}' is a large constant that was lost in a restart; make it again"
            raise _with_origin(Error(StatusCode.NOT_FOUND, "UNKNOWN_NODE", loss, node.name), [node])
        signature = self.signature(session, str(node.op))
        inputs = [
            "" if isinstance(t, Literal) else renamed.get(t.name, t.name) if renamed else t.name
            for t in node.inputs
        ]
        if "" in inputs:
            batch.tensor_bytes += _encode_literals(node, inputs, signature, scope)
        message = scope.nodes.add(name=node.name, op=node.op, inputs=inputs, device=node.device)
        message.control_inputs.extend(n.name for n in node.after if own is None or n in own)
        attrs = _attributes_of_parameter(session, node.like) if node.like else node.attrs
        for key, value in attrs.items():
            kind = signature.attribute_kinds.get(key, "")
            if kind == "tensor":
                value = _upload_if_large(session, value, node.device, batch)
            try:
                encode_attribute(key, value, kind, message.attrs[key])
            except Error as error:
                error.node = node.name
                raise _with_origin(error, [node]) from None

    def _flush(self, session: Session, batch: Batch) -> Batch:
        """Returns the next batch."""
        try:
            if batch.nodes or batch.function:
                self._extensions.extend(batch)
        except Error as error:
            raise _with_origin(error, batch.nodes) from None
        for node in batch.nodes:
            # No other session can need the value, and no function copies it.
            if node.op == "Const" and node.graph is session and not node.is_small_constant():
                node.attrs = _FORGOTTEN
        return Batch()


def _upload_if_large(session: Session, value: Any, device: str, batch: Batch) -> Any:
    if not isinstance(value, Handle):
        value = _tensors.as_array(value)
        if (size := _tensors.message_bytes(value)) <= _tensors.MAX_INLINE_BYTES:
            batch.tensor_bytes += size
            return value
        value = session.upload(value, device=device)
    value._await_maker()
    batch.uploads.append(value)
    return value


def _attributes_of_parameter(session: Session, like: Like) -> dict[str, Any]:
    code, shape = session._type_of(like.tensor)
    if like.open_dims and shape is not None:
        shape = (None,) * len(shape)
    return {"dtype": _tensors.type_name(code), "shape": shape}


def _encode_literals(
    node: Node, inputs: list[str], signature: Signature, scope: pb.Graph | pb.Function
) -> int:
    """Adds a constant for each literal, names it in `inputs`, and returns their bytes."""
    peers = signature.inputs_of_one_type(len(inputs))
    literals = {i: value for i, value in enumerate(node.inputs) if isinstance(value, Literal)}
    for position in literals:
        inputs[position] = f"{node.name}/input_{position}"
    # The others follow a tensor if there is one, and otherwise the first float.
    leader = min(
        peers,
        key=lambda i: (i in literals) + (i in literals and literals[i].exact.dtype.kind != "f"),
        default=None,
    )
    for position, literal in literals.items():
        if leader is not None and position in peers and position != leader:
            op, like, value = "ConstLike", [inputs[leader]], literal.exact
        else:
            op, like, value = "Const", [], literal.default
        constant = scope.nodes.add(name=inputs[position], op=op, inputs=like)
        _tensors.encode(value, constant.attrs["value"].tensor)
    return sum(literal.exact.nbytes for literal in literals.values())


def _with_origin(error: Error, nodes: Iterable[Node]) -> Error:
    for node in nodes:
        if node.name == error.node.partition("/input_")[0]:
            file, line = node.origin
            return error.reworded(f"{error} (made at {file}:{line})")
    return error
