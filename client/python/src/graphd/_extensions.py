"""Which nodes and functions a daemon has, through calls that are cut short and through crashes."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from graphd._attachment import Ticket
from graphd._errors import Error, is_answer
from graphd._link import Link
from graphd._node import Node
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._handle import Handle


@dataclass
class Batch:
    request: pb.ExtendGraphRequest = field(default_factory=pb.ExtendGraphRequest)
    nodes: list[Node] = field(default_factory=list)
    # The name of the function that the nodes make up, if they do.
    function: str = ""
    uploads: list[Handle] = field(default_factory=list)
    tensor_bytes: int = 0


class _Receipt(NamedTuple):
    function: str
    last_node: str
    serials: list[int]

    @classmethod
    def of(cls, batch: Batch) -> _Receipt:
        if batch.function:
            return cls(batch.function, "", [])
        return cls("", batch.nodes[-1].name, [node.serial for node in batch.nodes])

    def holds(self, link: Link) -> bool:
        if self.function:
            return link.has(function=self.function)
        return link.has(node_names=[self.last_node])

    def keys(self) -> list[int | str]:
        return [self.function] if self.function else [*self.serials]


class Extensions:
    """For one thread at a time."""

    def __init__(self, link: Link) -> None:
        self._link = link
        # The serials of nodes, and the names of functions, that the daemon had in `epoch`.
        self.sent: set[int | str] = set()
        self.epoch = link.epoch
        # In order, so a checkpoint has the first so many.
        self._receipts: list[_Receipt] = []
        self._in_doubt: tuple[Batch, Ticket] | None = None

    def catch_up(self) -> None:
        if self.epoch != self._link.epoch:
            self._forget_what_was_lost()
        elif self._in_doubt:
            try:
                self._settle(*self._in_doubt)
            except Error:
                if self._in_doubt:
                    raise

    def extend(self, batch: Batch) -> None:
        batch.request.session_id = self._link.id
        batch.request.omit_types = True
        self._in_doubt = batch, Ticket(self._link, batch.request, self.epoch)
        self._settle(*self._in_doubt)

    def _settle(self, batch: Batch, ticket: Ticket) -> None:
        try:
            self._link.connection.call("ExtendGraph", batch.request, pb.ExtendGraphResponse)
        except BaseException as error:
            ticket.failed(error)
            # Before a crash, an earlier attempt may have got into the checkpoint.
            if not is_answer(error) or error.reason == "ROLLED_BACK":
                raise
            if error.reason != "ANSWER_DROPPED" or not _Receipt.of(batch).holds(self._link):
                self._in_doubt = None
                ticket.give_back()
                raise
        self._accept(batch, ticket)

    def _accept(self, batch: Batch, ticket: Ticket) -> None:
        self._receipts.append(_Receipt.of(batch))
        self.sent.update(self._receipts[-1].keys())
        self._in_doubt = None
        ticket.give_back()

    def _forget_what_was_lost(self) -> None:
        epoch = self._link.epoch
        if self._in_doubt:
            self._accept(*self._in_doubt)
        kept = bisect_left(self._receipts, True, key=lambda receipt: not receipt.holds(self._link))
        for receipt in self._receipts[kept:]:
            self.sent.difference_update(receipt.keys())
        del self._receipts[kept:]
        self.epoch = epoch
