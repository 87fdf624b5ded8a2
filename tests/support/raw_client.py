"""A small client on nothing but master.proto, through which tests drive a real daemon."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc
import numpy as np
import pytest

from tests.support import protocol
from tests.support.protocol import pb

CHUNK = 1 << 20


def node(name, op, *inputs, after=(), device="", **attrs):
    attrs = {key: protocol.encode_attr(value) for key, value in attrs.items()}
    return pb.Node(
        name=name, op=op, inputs=inputs, control_inputs=after, device=device, attrs=attrs
    )


@dataclass
class keep:
    """Marks a fetch that is to come back as a Handle message."""

    tensor: str
    handle: str = ""


def encode_feeds(feeds):
    """Each value is an array or a Handle message."""
    return [
        pb.Feed(tensor=tensor, handle=value.name)
        if isinstance(value, pb.Handle)
        else pb.Feed(tensor=tensor, value=protocol.encode_tensor(value))
        for tensor, value in (feeds or {}).items()
    ]


def encode_fetches(fetches):
    return [
        pb.Fetch(tensor=fetch.tensor, keep=True, handle=fetch.handle)
        if isinstance(fetch, keep)
        else pb.Fetch(tensor=fetch)
        for fetch in fetches
    ]


@contextmanager
def fails(reason, *phrases, node=None):
    """Expects a call to fail for this reason, with these phrases in its message."""
    with pytest.raises(grpc.RpcError) as caught:
        yield caught
    trailers = dict(caught.value.trailing_metadata())
    assert trailers.get("graphd-reason") == reason, caught.value.details()
    for phrase in phrases:
        assert phrase in caught.value.details()
    if node is not None:
        assert trailers["graphd-node-bin"].decode() == node


class Session:
    """Tensors are their names, and values are NumPy arrays."""

    def __init__(self, stub, **options):
        self.stub = stub
        self.info = stub.CreateSession(pb.CreateSessionRequest(**options))
        self.id = self.info.session_id
        self.types = {}  # By tensor, as ExtendGraph inferred them.
        self._counter = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.stub.CloseSession(pb.CloseSessionRequest(session_id=self.id))

    def new_name(self):
        return f"{self.info.prefix}-{next(self._counter)}"

    def extend(self, nodes=(), functions=(), **fields):
        graph = pb.Graph(nodes=nodes, functions=functions)
        return self.stub.ExtendGraph(
            pb.ExtendGraphRequest(session_id=self.id, graph=graph, **fields)
        )

    def multi_op(self, op, *inputs, name=None, **attrs):
        """Adds a node and returns its outputs. An input that is not a name becomes a constant."""
        name = name or f"{op}_{next(self._counter)}"
        inputs = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        (types,) = self.extend([node(name, op, *inputs, **attrs)]).nodes
        outputs = [f"{name}:{i}" if i else name for i in range(len(types.outputs))]
        self.types.update(zip(outputs, types.outputs, strict=True))
        return outputs

    def op(self, op, *inputs, name=None, **attrs):
        """Adds a node and returns its name, which is also that of its first output."""
        name = name or f"{op}_{next(self._counter)}"
        self.multi_op(op, *inputs, name=name, **attrs)
        return name

    def constant(self, value, **options):
        return self.op("Const", value=np.asarray(value), **options)

    def placeholder(self, dtype, shape=None, **options):
        shape = protocol.encode_shape(shape)
        return self.op("Placeholder", dtype=np.dtype(dtype), shape=shape, **options)

    def shape(self, tensor):
        return protocol.decode_shape(self.types[tensor].shape)

    def request(self, fetches=(), feeds=None, **fields):
        return pb.RunRequest(
            session_id=self.id, feeds=encode_feeds(feeds), fetches=encode_fetches(fetches), **fields
        )

    def run(self, fetches=(), feeds=None, timeout=None, **fields):
        """Returns one result for one fetch, and a list for a list."""
        if not isinstance(fetches, list | tuple):
            return self.run([fetches], feeds, timeout, **fields)[0]
        reply = self.stub.Run(self.request(fetches, feeds, **fields), timeout=timeout)
        return self.results(fetches, reply)

    def trace(self, fetches, feeds=None, **fields):
        """The events of a Run: node, op, device and times for each kernel."""
        return list(self.stub.Run(self.request(fetches, feeds, trace=True, **fields)).trace.events)

    def results(self, fetches, reply):
        return [self._result(*pair) for pair in zip(fetches, reply.results, strict=True)]

    def _result(self, fetch, result):
        if result.HasField("value"):
            return protocol.decode_tensor(result.value)
        if isinstance(fetch, keep):
            return result.handle
        return self.download(result.handle, release=True)

    def upload(self, array, **header):
        array = np.asarray(array, order="C")
        data = array.reshape(-1).view(np.uint8)
        header |= {"dtype": protocol.encode_dtype(array.dtype), "shape": array.shape}
        first = pb.UploadRequest(header={"session_id": self.id, **header})
        rest = (
            pb.UploadRequest(data=data[i : i + CHUNK].tobytes()) for i in range(0, len(data), CHUNK)
        )
        return self.stub.Upload(itertools.chain([first], rest)).handle

    def download(self, handle, release=False):
        request = pb.DownloadRequest(session_id=self.id, handle=handle.name, release=release)
        data = b"".join(chunk.data for chunk in self.stub.Download(request))
        return np.frombuffer(data, protocol.decode_dtype(handle.dtype)).reshape(handle.shape)

    def release(self, *handles):
        names = [handle.name for handle in handles]
        self.stub.ReleaseHandles(pb.ReleaseHandlesRequest(session_id=self.id, handles=names))

    def import_model(self, model, files=None, name=None, **start):
        """Takes the bytes or path of a model, and those of its other files by their names."""
        start |= {"session_id": self.id, "name": name or f"model_{next(self._counter)}"}

        def requests():
            yield pb.ImportModelRequest(start=start)
            for path, source in {"": model, **(files or {})}.items():
                data = source if isinstance(source, bytes) else Path(source).read_bytes()
                for i in range(0, max(len(data), 1), CHUNK):
                    piece = {"path": path, "size": len(data), "data": data[i : i + CHUNK]}
                    yield pb.ImportModelRequest(piece=piece)

        return list(self.stub.ImportModel(requests()))[-1].model

    def stats(self):
        return self.stub.DescribeSession(pb.DescribeSessionRequest(session_id=self.id)).stats


class PartialRun:
    def __init__(self, session, fetches, feeds, targets=()):
        self.session = session
        self.id = ""
        setup = {"feeds": feeds, "fetches": fetches, "targets": targets}
        self.id = self._call(setup=setup).partial_run_id

    def step(self, fetches=(), feeds=None, **fields):
        step = {"feeds": encode_feeds(feeds), "fetches": encode_fetches(fetches), **fields}
        return self.session.results(fetches, self._call(step=step))

    def abort(self):
        self._call(abort={})

    def _call(self, **action):
        request = pb.PartialRunRequest(session_id=self.session.id, partial_run_id=self.id, **action)
        self.reply = self.session.stub.PartialRun(request)
        return self.reply
