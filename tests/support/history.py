"""Random calls from several clients, checked against a small model of what the daemon keeps."""

import copy
import random
from dataclasses import dataclass, field

import grpc
import numpy as np

from tests.support.functions import function
from tests.support.protocol import pb
from tests.support.raw_client import PartialRun, Session, fails, keep, node
from tests.support.waiting import wait_until

GRAPH = pb.Graph(
    nodes=[
        *(node(name, "Placeholder", dtype=np.int64) for name in "xy"),
        node("zero", "Const", value=np.int64(0)),
        node("scrambled", "FloorMod", "squared", "prime", device="cpu:1"),
        node("squared", "Square", "x"),
        node("prime", "Const", value=np.int64(1_000_003)),
        node("longer", "ConcatV2", "x", "y", "zero"),
        node("joined", "ConcatV2", "scrambled", "y", "zero"),
        node("sum", "VarHandleOp", dtype=np.int64),
        node("start", "AssignVariableOp", "sum", "zero"),
        node("total", "Sum", "x", "zero"),
        node("add", "AssignAddVariableOp", "sum", "total"),
        node("read", "ReadVariableOp", "sum", dtype=np.int64),
        node("true", "Const", value=np.True_),
        node("endless", "While", "true", cond="same", body="same"),
    ],
    functions=[function("same", {"go": bool}, [], ["go"])],
)
MOST_HANDLES = 24


def scrambled(x):
    return x**2 % 1_000_003


@dataclass
class Model:
    """One session."""

    handles: dict = field(default_factory=dict)  # The live ones' values, by name.
    dead: dict = field(default_factory=dict)  # The reasons that each may give, by name.
    runs: dict = field(default_factory=dict)  # What each open partial run has been fed.
    sum: int = 0


class History:
    """`connect` gives a stub. Each of the clients has one, and attaches to each session."""

    def __init__(self, connect, seed, clients=3, sessions=2, durable=False, longest=40):
        self.connect, self.chance, self.longest = connect, random.Random(seed), longest
        self.numbers = np.random.default_rng(seed)
        self.stubs = [connect() for _ in range(clients)]
        self.models, self.saved, self.attached = {}, {}, {}
        for _ in range(sessions):
            self.open()
        weights = {
            self.upload: 3, self.run: 4, self.keep: 5, self.fork: 3, self.adopt: 2, self.release: 4,
            self.use_dead: 3, self.start_partial_run: 2, self.end_partial_run: 2, self.repeat: 2,
            self.cancel: 1, self.extend: 1, self.check: 2, self.disconnect: 0.5, self.expire: 0.3,
            self.close: 0.4, self.checkpoint: 1 if durable else 0,
        }  # fmt: skip
        self.actions, self.weights = list(weights), list(weights.values())

    def step(self):
        session = self.attach(self.chance.choice(list(self.models)))
        model = self.models[session.id]
        (action,) = self.chance.choices(self.actions, self.weights)
        if not model.handles:
            action = self.upload
        elif len(model.handles) > MOST_HANDLES:
            action = self.release
        action(session, model)

    def finish(self):
        for session_id in list(self.models):
            self.check(self.attach(session_id), self.models[session_id])
            self.attach(session_id).close()

    def restarted(self, crashed):
        for stub in self.stubs:
            stub.channel.close()
        self.stubs = [self.connect() for _ in self.stubs]
        for (client, _), session in self.attached.items():
            session.stub = self.stubs[client]
        for session_id, model in self.models.items():
            model.runs.clear()
            # Why a handle is dead need not survive.
            model.dead = dict.fromkeys(model.dead)
            if crashed:
                saved = self.models[session_id] = copy.deepcopy(self.saved[session_id])
                since = [*model.dead, *model.handles]
                saved.dead = {name: None for name in since if name not in saved.handles}
                saved.runs.clear()
            else:
                self.saved[session_id] = copy.deepcopy(model)
        if crashed:
            self.attached.clear()
        for session_id, model in self.models.items():
            self.check(self.attach(session_id), model)

    def open(self):
        session = Session(self.stubs[0], graph=GRAPH)
        session.run(targets=["start"])
        self.models[session.id] = Model()
        if session.info.durable:
            self.checkpoint(session, Model())

    def attach(self, session_id):
        client = self.chance.randrange(len(self.stubs))
        if (client, session_id) not in self.attached:
            self.attached[client, session_id] = Session(self.stubs[client], session_id=session_id)
        return self.attached[client, session_id]

    def value(self):
        return self.numbers.integers(1000, size=self.chance.randint(1, self.longest))

    def live(self, model):
        name = self.chance.choice(list(model.handles))
        return pb.Handle(name=name), model.handles[name]

    def bury(self, model, name, reasons=("HANDLE_RELEASED",)):
        model.handles.pop(name, None)
        model.dead[name] = reasons
        if len(model.dead) > 100:
            del model.dead[next(iter(model.dead))]

    def send(self, session, request):
        """By itself or on a stream."""
        if self.chance.random() < 0.5:
            return session.stub.Run(request)
        (message,) = session.stub.Stream(iter([pb.StreamRequest(calls=[{"run": request}])]))
        assert message.replies[0].HasField("run"), message
        return message.replies[0].run

    def upload(self, session, model):
        value = self.value()
        model.handles[session.upload(value).name] = value

    def run(self, session, model):
        handle, value = self.live(model)
        reply = self.send(session, session.request(["scrambled"], {"x": handle}, targets=["add"]))
        model.sum += value.sum()
        assert np.array_equal(session.results(["scrambled"], reply)[0], scrambled(value))

    def keep(self, session, model):
        handle, value = self.live(model)
        name = self.chance.choice(["", session.new_name()])
        request = session.request([keep("scrambled", name)], {"x": handle})
        fate = self.chance.choice(["stays", "consumed", "released"])
        request.feeds[0].consume = fate == "consumed"
        request.release.extend([handle.name] if fate == "released" else [])
        made = self.send(session, request).results[0].handle.name
        assert made not in model.handles and made not in model.dead
        model.handles[made] = scrambled(value)
        if fate != "stays":
            self.bury(model, handle.name)

    def fork(self, session, model):
        """Two appends to one tensor, of which the first may take its spare room."""
        handle, value = self.live(model)
        for _ in range(2 if len(value) < 8 * self.longest else 0):
            more = self.value()
            made = session.run(keep("longer"), {"x": handle, "y": more})
            model.handles[made.name] = np.concatenate([value, more])

    def adopt(self, session, model):
        source = self.chance.choice([key for key, one in self.models.items() if one.handles])
        handle, value = self.live(self.models[source])
        about = {"source_session_id": source, "source_handle": handle.name}
        reply = session.stub.AdoptHandle(pb.AdoptHandleRequest(session_id=session.id, **about))
        model.handles[reply.handle.name] = value

    def release(self, session, model):
        handle, value = self.live(model)
        if self.chance.random() < 0.5:
            session.release(handle, handle)
        else:
            handle.dtype, handle.shape[:] = "INT64", value.shape
            assert np.array_equal(session.download(handle, release=True), value)
        self.bury(model, handle.name)

    def use_dead(self, session, model):
        """The failed Run adds nothing, and consumes nothing."""
        foreign = [name for one in self.models.values() if one is not model for name in one.handles]
        cases = [*model.dead.items(), *((name, ["UNKNOWN_HANDLE"]) for name in foreign[:3])]
        name, reasons = self.chance.choice(cases or [("never", ["UNKNOWN_HANDLE"])])
        feeds = {"x": self.live(model)[0], "y": pb.Handle(name=name)}
        request = session.request(["longer"], feeds, targets=["add"])
        request.feeds[0].consume = True
        failure = session.stub.Run.future(request).exception()
        assert failure.code() == grpc.StatusCode.NOT_FOUND
        assert reasons is None or dict(failure.trailing_metadata())["graphd-reason"] in reasons

    def start_partial_run(self, session, model):
        if len(model.runs) < 4:
            handle, value = self.live(model)
            run = PartialRun(session, ["joined"], ["x", "y"])
            run.step(feeds={"x": handle})
            model.runs[run.id] = value

    def end_partial_run(self, session, model):
        """Its first feed may have been released meanwhile."""
        if not model.runs:
            return
        run = PartialRun.__new__(PartialRun)
        run.session, run.id = session, self.chance.choice(list(model.runs))
        value, more = model.runs.pop(run.id), self.value()
        if self.chance.random() < 0.3 or len(value) > 8 * self.longest:
            run.abort()
        else:
            (made,) = run.step([keep("joined")], {"y": more})
            model.handles[made.name] = np.concatenate([scrambled(value), more])
        with fails("UNKNOWN_PARTIAL_RUN"):
            run.step(["joined"])

    def repeat(self, session, model):
        value = self.value()
        request = session.request([keep("x")], {"x": value}, targets=["add"])
        request.request_id = session.new_name()
        first, second = (self.send(who, request) for who in (session, self.attach(session.id)))
        assert first == second
        model.handles[first.results[0].handle.name] = value
        model.sum += value.sum()

    def cancel(self, session, model):
        name = session.new_name()
        request = session.request([keep("scrambled", name), "endless"], {"x": self.live(model)[0]})
        request.feeds[0].consume = True
        request.request_id = session.new_name()
        call = session.stub.Run.future(request)
        session.stats()
        cancel = pb.CancelRequestsRequest(session_id=session.id, request_ids=[request.request_id])
        self.attach(session.id).stub.CancelRequests(cancel)
        assert call.code() == grpc.StatusCode.CANCELLED
        self.bury(model, name, ("HANDLE_NOT_MADE", "UNKNOWN_HANDLE"))

    def extend(self, session, model):
        handle, value = self.live(model)
        more = self.value()
        constant = session.constant(more, name=session.new_name())
        longer = session.op("ConcatV2", "x", constant, "zero", name=session.new_name())
        assert np.array_equal(session.run(longer, {"x": handle}), np.concatenate([value, more]))

    def disconnect(self, *_):
        client = self.chance.randrange(len(self.stubs))
        self.stubs[client].channel.close()
        self.stubs[client] = self.connect()
        self.attached = {key: one for key, one in self.attached.items() if key[0] != client}

    def expire(self, session, model):
        """A session that borrows a handle and then expires takes nothing with it."""
        brief = Session(session.stub, lease_ms=20)
        about = {"source_session_id": session.id, "source_handle": self.live(model)[0].name}
        brief.stub.AdoptHandle.future(pb.AdoptHandleRequest(session_id=brief.id, **about)).code()

        def labels():
            return [one.label for one in brief.stub.ListSessions(pb.ListSessionsRequest()).sessions]

        wait_until(lambda: brief.info.label not in labels())
        with fails("SESSION_EXPIRED"):
            brief.stats()

    def close(self, session, model):
        self.check(session, model)
        session.close()
        with fails("SESSION_CLOSED"):
            session.run("x", {"x": self.live(model)[0]})
        del self.models[session.id]
        self.saved.pop(session.id, None)
        self.attached = {key: one for key, one in self.attached.items() if key[1] != session.id}
        self.open()

    def checkpoint(self, session, model):
        session.stub.Checkpoint(pb.CheckpointRequest(session_id=session.id))
        self.saved[session.id] = copy.deepcopy(model)

    def check(self, session, model):
        listed = session.stub.ListHandles(pb.ListHandlesRequest(session_id=session.id)).handles
        assert {handle.name for handle in listed} == set(model.handles)
        for handle in self.chance.sample(list(listed), min(len(listed), 4)):
            assert np.array_equal(session.run("x", {"x": handle}), model.handles[handle.name])
        stats = session.stats()
        assert stats.handle_bytes == sum(value.nbytes for value in model.handles.values())
        assert stats.partial_runs == len(model.runs)
        assert session.run("read") == model.sum
