"""What the daemon says of its ops."""

from dataclasses import dataclass, field

from graphd._connection import Connection
from graphd.v1 import master_pb2 as pb


@dataclass
class Signature:
    """The default is for an op that the daemon lacks, and will refuse."""

    # For each input, whether it is among those that must be of one type.
    same_type: list[bool] = field(default_factory=list)
    list_input: int | None = None
    # None if it depends on the node.
    outputs: int | None = None
    attribute_kinds: dict[str, str] = field(default_factory=dict)

    def inputs_of_one_type(self, count: int) -> list[int]:
        """Their positions in a node with `count` inputs."""
        flags, at = self.same_type, self.list_input
        if at is not None:
            flags = flags[:at] + [flags[at]] * (count - len(flags) + 1) + flags[at + 1 :]
        return [position for position, flag in enumerate(flags[:count]) if flag]


def list_signatures(connection: Connection) -> dict[str, Signature]:
    return {
        op.name: Signature(
            [port.same_type for port in op.inputs],
            next((position for position, port in enumerate(op.inputs) if port.list), None),
            None if any(name.endswith("...") for name in op.outputs) else len(op.outputs),
            {attribute.name: attribute.kind for attribute in op.attributes},
        )
        for op in connection.call("ListOps", pb.ListOpsRequest(), pb.ListOpsResponse).ops
    }
