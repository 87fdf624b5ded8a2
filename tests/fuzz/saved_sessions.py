"""Seeds from a --state-dir: sessions that a real daemon has saved, each with a call to follow."""

import contextlib

import grpc

from tests.fuzz.conversations import walk
from tests.fuzz.messages import Call, Conversation, message_class, parse
from tests.support.daemon import Daemon

# What lies in the blobs that these fields name.
BLOBS = {
    "Session.graph": "graph",
    "Session.tensorflow_graph": "tensorflow_graph",
    "Session.pages": "page",
    "Graph.functions": "function",
    "Attr.function": "function",
    "NodeList.pages": "nodes",
    "TensorFlowGraph.pages": "tensorflow_page",
    "Value.View.base": "tensor",
    "Tensor.chunks": "raw",
}
DIGEST = 16


def replay(channel, conversation):
    """Keeps what the runs fetch. Returns the session's id."""

    def ask(method, request):
        return channel.unary_unary(method)(request.SerializeToString(), timeout=1)

    first, *rest = conversation.calls
    if first.HasField("tf_create_session"):
        reply = ask("/tensorflow.MasterService/CreateSession", first.tf_create_session)
        session = parse("tensorflow.CreateSessionResponse", reply).session_handle
    else:
        reply = ask("/graphd.v1.Master/CreateSession", first.create_session)
        session = parse("graphd.v1.CreateSessionResponse", reply).session_id
    for call in rest:
        with contextlib.suppress(grpc.RpcError):
            if call.HasField("tf_run_step"):
                call.tf_run_step.session_handle = session
                ask("/tensorflow.MasterService/RunStep", call.tf_run_step)
            elif call.HasField("extend_graph"):
                call.extend_graph.session_id = session
                ask("/graphd.v1.Master/ExtendGraph", call.extend_graph)
            elif call.HasField("run"):
                call.run.session_id = session
                for fetch in call.run.fetches:
                    fetch.keep = True
                ask("/graphd.v1.Master/Run", call.run)
    return session


def read(folder):
    record = (folder / "checkpoint").read_bytes().split(b"\n", 1)[1][DIGEST:]
    saved = message_class("graphd.fuzz.SavedSession")()
    saved.checkpoint.ParseFromString(record)
    unread, seen = [saved.checkpoint], set()
    while unread:
        for message in list(walk(unread.pop())):
            for field, value in message.ListFields():
                kind = BLOBS.get(field.full_name.removeprefix("graphd.stored."))
                for digest in ([value] if isinstance(value, bytes) else value) if kind else []:
                    if digest in seen:
                        continue
                    seen.add(digest)
                    data = (folder / digest.hex()).read_bytes()
                    blob = saved.blobs.add(digest=digest)
                    if kind == "raw":
                        blob.raw = data
                    else:
                        getattr(blob, kind).ParseFromString(data)
                        unread.append(getattr(blob, kind))
    return saved


def seeds_of(conversations, folder):
    last_calls = {}
    with Daemon(f"--state-dir={folder}", "--memory-limit=2GiB") as daemon:
        with grpc.insecure_channel(daemon.address) as channel:
            for conversation in conversations:
                with contextlib.suppress(grpc.RpcError):
                    last_calls[replay(channel, conversation)] = conversation.calls[-1]
    for place in (folder / "sessions").iterdir():
        saved = read(place)
        last = last_calls.get(saved.checkpoint.id, Call())
        if last.HasField("run"):
            last.run.ClearField("graph")
        yield Conversation(calls=[Call(restore=saved), last])
