"""Imported models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from graphd._errors import invalid
from graphd._output import Output
from graphd._tensors import TensorType
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session


class Model:
    """Feed its `inputs` and fetch its `outputs`, or call it on other tensors.

    Both are dicts by name, in the order of the file.
    """

    def __init__(self, session: Session, message: pb.Model) -> None:
        self._session = session
        self._message = message
        self.function = message.function
        self.inputs = {port.name: session.find(port.tensor) for port in message.inputs}
        self.outputs = {port.name: session.find(port.tensor) for port in message.outputs}
        for port in message.inputs:
            self.inputs[port.name].node.type = TensorType.decode(port.type)

    def __call__(
        self, arguments: Mapping[str, Any] | None = None, /, **named: Any
    ) -> dict[str, Output]:
        """Another call, which shares the weights. A dict takes names that are not identifiers."""
        given = {**(arguments or {}), **named}
        ports = self._message.inputs
        names = [port.name for port in ports]
        if unknown := [name for name in given if name not in names]:
            raise invalid("BAD_REQUEST", f"the model has no inputs {unknown}, only {names}")
        if missing := [name for name in names if name not in given]:
            raise invalid("MISSING_FEED", f"the model's inputs {missing} are missing")
        inputs = [self._session._as_tensor(given[port.name], port.type.dtype) for port in ports]
        call = self._session._add("Call", inputs, {"f": self.function})
        return {port.name: call.output(i) for i, port in enumerate(self._message.outputs)}

    def __repr__(self) -> str:
        inputs, outputs = _list(self._message.inputs), _list(self._message.outputs)
        return f"<graphd.Model {self.function}\n  inputs: {inputs}\n  outputs: {outputs}>"


def _list(ports: Sequence[pb.Model.Port]) -> str:
    return ", ".join(f"{port.name} {TensorType.decode(port.type)}" for port in ports)
