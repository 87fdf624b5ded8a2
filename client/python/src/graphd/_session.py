"""Sessions."""

from __future__ import annotations

import dataclasses
import gc
import math
import os
import sys
import threading
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from graphd import _model_files, _tensors, _transfer
from graphd._attachment import Ticket
from graphd._connection import Connection
from graphd._errors import Error, invalid
from graphd._graph import Graph, as_array
from graphd._handle import Handle
from graphd._link import Link
from graphd._model import Model
from graphd._node import Node
from graphd._outbox import Outbox
from graphd._output import Output, Outputs
from graphd._partial_run import PartialRun
from graphd._patience import waiting_at_most
from graphd._pipeline import Pipeline
from graphd._recipe import Feeds, Recipes
from graphd._step import Step
from graphd._tensors import Shape, ShapeLike, TensorType
from graphd._variable import Variable
from graphd.v1 import master_pb2 as pb

_PROGRAM_LEASE = 600.0


@dataclasses.dataclass(frozen=True)
class Stats:
    """A session's counters, as master.proto describes them, and this client's traffic."""

    nodes: int
    functions: int
    variables: int
    handles: int
    handle_bytes: int
    memory_bytes: int
    partial_runs: int
    cached_plans: int
    plan_cache_hits: int
    plan_cache_misses: int
    steps: int
    nodes_executed: int
    products_shared: int
    # Of this client's messages, without gRPC's framing.
    bytes_sent: int
    bytes_received: int
    bookkeeping_bytes: int = 0


class Session(Graph):
    """A graph in a daemon, with its variables and handles. Safe across threads."""

    def __init__(
        self,
        target: str | None = None,
        *,
        name: str = "",
        model: str = "",
        lease: float | None = None,
        disabled_passes: Iterable[str] = (),
        repeatable: bool = False,
        credentials: str | os.PathLike[str] | None = None,
        retry_for: float | None = None,
    ) -> None:
        """Opens a session at `target`: HOST:PORT or unix:PATH.

        The default is $GRAPHD_TARGET, or else a private daemon that ends with the session.

        With a `name`, it attaches to the session of that name, or opens one that lasts until
        `close_for_all`. `lease` is how many seconds the daemon keeps the session after this process
        has gone silent: by default 10 minutes, and a day for an interactive Python.

        `model` names one that the daemon loaded (--model NAME=PATH). The graph starts with it, and
        shares its weights with all other such sessions.

        A `repeatable` session gives equal bits for equal runs: it shares no matrix product with
        concurrent runs.

        `credentials` is a tenant's folder, as `graphctl credentials` makes it. The default is
        $GRAPHD_CREDENTIALS, or a token in $GRAPHD_TOKEN. Any of them turns on TLS.

        `retry_for` is how many seconds a call waits, in all, for a daemon that it has lost: by
        default $GRAPHD_RETRY_FOR, or 60.
        """
        if _is_interactive():
            gc.collect()  # Closes the sessions that earlier runs of a cell left behind.
        if lease is None:
            lease = 0 if name or _is_interactive() else _PROGRAM_LEASE
        request = pb.CreateSessionRequest(
            name=name,
            model=model,
            lease_ms=math.ceil(lease * 1000),
            disabled_passes=disabled_passes,
            repeatable=repeatable,
        )
        self._open(Connection(target, credentials, retry_for), request)

    @classmethod
    def attach(
        cls,
        target: str | None,
        id: str,
        *,
        credentials: str | os.PathLike[str] | None = None,
        retry_for: float | None = None,
    ) -> Session:
        """Borrows a session that another client opened."""
        if not id:
            raise invalid("BAD_REQUEST", "the id of the session to attach to is empty")
        session = cls.__new__(cls)
        connection = Connection(target, credentials, retry_for)
        session._open(connection, pb.CreateSessionRequest(session_id=id))
        return session

    @property
    def id(self) -> str:
        """A secret: with it and the target, any process can attach."""
        return self._link.id

    @property
    def target(self) -> str:
        return self._link.connection.target

    @property
    def epoch(self) -> int:
        """From 1. After a crash of the daemon, one call fails with the reason ROLLED_BACK. The
        session then works on from its last checkpoint, and this is higher.
        """
        return self._link.epoch

    @property
    def model(self) -> Model:
        """The daemon's model that this session was made from."""
        if not self._link.info.HasField("model"):
            raise invalid("BAD_REQUEST", "the session was not made from a model")
        return Model(self, self._link.info.model)

    def run(
        self,
        fetches: Any = None,
        feeds: Feeds | None = None,
        *,
        targets: Any = None,
        timeout: float | None = None,
    ) -> Any:
        """Computes a tensor, or lists, tuples and dicts of them, and returns the same structure.

        Scalars come as NumPy scalars, other tensors as arrays, those marked with `keep` as handles,
        and nodes without outputs as None. `feeds` maps tensors to handles, to arrays of their type,
        or to Python numbers and lists. `targets` run for their effects. Ctrl-C cancels the run, as
        does the end of `timeout` seconds.
        """
        find = self._recipes.find
        if timeout is None:  # A small call would feel the block below.
            return Step(self, find(self, fetches, feeds, targets), feeds, None).run()
        with waiting_at_most(timeout):
            return Step(self, find(self, fetches, feeds, targets), feeds, timeout).run()

    def partial_run(self, fetches: Any, feeds: Any = (), *, targets: Any = ()) -> PartialRun:
        """Sets up a run that will feed and fetch these tensors in steps."""
        return PartialRun(self, fetches, feeds, targets)

    def pipeline(self) -> Pipeline:
        """For runs that are sent without waiting for each other."""
        return Pipeline(self)

    def upload(
        self, value: Any, dtype: Any = None, *, device: str = "", timeout: float | None = None
    ) -> Handle:
        """Keeps an array of any size in the daemon."""
        array = as_array(value, dtype)

        def attempt(timeout: float | None) -> Handle:
            # Each has its own, so that what a broken one may have made is released.
            handle = Handle(self)
            try:
                header = pb.UploadRequest.Header(handle=handle.name, device=device, epoch=epoch)
                handle._description = _transfer.upload(self._link, header, array, timeout)
            except BaseException:
                handle.release()
                raise
            return handle

        with self._link.in_epoch() as epoch:
            return self._link.connection.retrying(attempt, timeout)

    def handle(self, name: str) -> Handle:
        """A handle from its string. It is borrowed: dropping it releases nothing."""
        return Handle(self, str(name), owned=False)

    def adopt(self, handle: Handle | str) -> Handle:
        """An independent handle for the same tensor, without a copy.

        `handle` may be of another session of the same daemon.
        """
        source = handle if isinstance(handle, Handle) else self.handle(handle)
        source._await_maker()
        adopted = Handle(self)
        request = pb.AdoptHandleRequest(
            session_id=self.id,
            source_session_id=source.session.id,
            source_handle=source.name,
            handle=adopted.name,
        )
        with Ticket(self._link, request, self.epoch):
            reply = self._link.connection.call("AdoptHandle", request, pb.AdoptHandleResponse)
        adopted._description = reply.handle
        return adopted

    def import_model(
        self,
        path: str | os.PathLike[str],
        *,
        outputs: str | Iterable[str] = (),
        signature: str = "",
        device: str = "",
    ) -> Model:
        """Sends an ONNX model, a frozen GraphDef or a SavedModel's folder, with the files it needs.

        `outputs` chooses among the model's own; TensorFlow's may also give any other tensor.
        A SavedModel's `signature` is by default "serving_default", or the only one.
        Until the files change, importing them again gives the same model at no cost.
        """
        file = _model_files.main_file(Path(path).absolute())
        names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
        options = _model_files.Options(device, names, signature)
        with self._import_lock:
            known = self._imports.get((file, options))
            if known is None or not known.is_current(self._link):
                known = _model_files.import_model(self._link, file, options)
                self._imports[file, options] = known
        return Model(self, known.model)

    def variable(
        self,
        initial: Any,
        dtype: Any = None,
        shape: ShapeLike = None,
        *,
        name: str | None = None,
        device: str = "",
    ) -> Variable:
        variable = super().variable(initial, dtype, shape, name=name, device=device)
        self.run(variable.initializer)
        return variable

    def find(self, name: str) -> Output:
        """A tensor that the daemon has already, such as one that another client added."""
        node, colon, index = name.partition(":")
        if colon and not index.isdecimal():
            raise invalid("BAD_REQUEST", f"a tensor's name is NODE or NODE:INDEX, got '{name}'")
        return Output(self._named_nodes.get(node) or Node(self, node), int(index or 0))

    def describe(self, tensor: Output) -> tuple[np.dtype[Any], Shape]:
        """The type and shape of a tensor, also of a plain Graph. Sends its node if need be."""
        self._outbox.send(self, [tensor.node])
        code, shape = self._type_of(tensor)
        return _tensors.numpy_type(code), shape

    def stats(self) -> Stats:
        """Handles that have been dropped are released first."""
        connection = self._link.connection
        self._link.flush()
        stats = self._link.describe().stats
        names = [field.name for field in dataclasses.fields(Stats)]
        return Stats(*(getattr(stats if hasattr(stats, n) else connection, n) for n in names))

    def checkpoint(self) -> int:
        """Waits until the session is in the daemon's --state-dir. Returns the bytes written."""
        link = self._link
        link.flush()
        with link.in_epoch() as epoch:
            request = pb.CheckpointRequest(session_id=self.id, epoch=epoch)
            return link.connection.call("Checkpoint", request, pb.CheckpointResponse).bytes_written

    def close(self) -> None:
        """Ends a session that this client opened.

        From a named or attached one it only detaches, and releases the handles that it owns.
        """
        self._link.close()

    def close_for_all(self) -> None:
        """Ends the session, whoever opened it."""
        self._link.close(for_all=True)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = ", closed" if self._link.connection.ended else ""
        return f"<graphd.Session {self._link.info.label} at {self.target}{state}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Session cannot be pickled; pass its target and id to Session.attach")

    def _open(self, connection: Connection, request: pb.CreateSessionRequest) -> None:
        Graph.__init__(self)
        self._link = Link(connection, request)
        weakref.finalize(self, self._link.abandon).atexit = False
        self._outbox = Outbox(self._link)
        self._recipes = Recipes()
        self._imports: dict[tuple[Path, _model_files.Options], _model_files.Import] = {}
        self._import_lock = threading.Lock()

    def _joined_with(self, node: Node) -> Graph:
        if node.graph is not self and isinstance(node.graph, Session):
            raise invalid("BAD_REQUEST", f"tensor '{node.name}' belongs to another Session")
        return self

    def _all_outputs(self, first: Output) -> Output:
        count = self._outbox.signature(self, str(first.node.op)).outputs
        return first if count == 1 else Outputs(first.node, count)

    def _output_types(self, node: Node) -> Sequence[TensorType]:
        return self._outbox.output_types(self, node)

    def _summarize(self, tensor: Output) -> str:
        epoch = self._link.epoch
        try:
            if isinstance(tensor, Outputs):
                return f"({', '.join(str(self._type_of(part)) for part in tensor)})"
            return str(self._type_of(tensor))
        except Error as error:
            if error.reason == "ROLLED_BACK":
                self._link.epoch = epoch  # A repr tells no program, so the next call must.
            return f"unusable: {error}"


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.interactive) or "ipykernel" in sys.modules
