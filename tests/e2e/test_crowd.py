"""Many clients share a few sessions, and cancel their calls and close the sessions as they go."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np

from tests.support.daemon import Daemon
from tests.support.functions import function
from tests.support.protocol import Stub, pb
from tests.support.raw_client import PartialRun, Session, keep, node
from tests.support.waiting import wait_until

CLIENTS = 32
ROUNDS = int(os.environ.get("GRAPHD_CROWD_ROUNDS", "25"))
VALUE = np.arange(50_000, dtype=np.float32)
GRAPH = pb.Graph(
    nodes=[
        node("x", "Placeholder", dtype=np.float32),
        node("twice", "AddV2", "x", "x", device="cpu:1"),
        node("negated", "Neg", "twice"),
        node("variable", "VarHandleOp", dtype=np.float32),
        node("assign", "AssignVariableOp", "variable", "x"),
        node("add", "AssignAddVariableOp", "variable", "x", after=["assign"]),
        node("true", "Const", value=np.True_),
        node("endless", "While", "true", cond="same", body="same"),
    ],
    functions=[function("same", {"go": bool}, [], ["go"])],
)


def use_handles(session, _):
    kept = session.run(keep("twice"), {"x": session.upload(VALUE)}, targets=["add"])
    assert (session.run("negated", {"x": kept}, release=[kept.name]) == -4 * VALUE).all()


def run_in_parts(session, chance):
    run = PartialRun(session, ["twice", "negated"], ["x"])
    assert (run.step(["twice"], {"x": VALUE})[0] == 2 * VALUE).all()
    if chance.random() < 0.5:
        assert (run.step(["negated"])[0] == -2 * VALUE).all()


def cancel_a_run(session, chance):
    endless = session.stub.Run.future(session.request(["endless"]))
    try:
        use_handles(session, chance)
    finally:
        endless.cancel()


def miss_a_deadline(session, chance):
    try:
        session.run("endless", timeout=chance.uniform(0, 0.02))
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
            raise


def cancel_a_stream(session, chance):
    calls = [{"run": session.request(["twice"], {"x": VALUE})}] * 8
    calls.append({"run": session.request(["endless"])})
    stream = session.stub.Stream(iter([pb.StreamRequest(calls=calls)]))
    try:
        if chance.random() < 0.7:
            next(stream)
    finally:
        stream.cancel()


def close(session, _):
    session.close()


def client(address, seed):
    """Returns how many actions were not cut short by the end of their session."""
    stub, chance, completed = Stub(address), random.Random(seed), 0
    actions = [use_handles, run_in_parts, cancel_a_run, miss_a_deadline, cancel_a_stream, close]
    for _ in range(ROUNDS):
        session = Session(stub, name=f"shared {chance.randrange(8)}", graph=GRAPH)
        try:
            chance.choice(actions)(session, chance)
            completed += 1
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.CANCELLED or "closed" in error.details()
    return completed


def test_a_crowd_gets_right_answers_and_leaves_nothing_behind():
    with Daemon("--devices=cpu:2") as daemon:
        with ThreadPoolExecutor(CLIENTS) as pool:
            completed = sum(pool.map(client, [daemon.address] * CLIENTS, range(CLIENTS)))
        assert completed > CLIENTS * ROUNDS / 6
        stub = Stub(daemon.address)
        for listed in stub.ListSessions(pb.ListSessionsRequest()).sessions:
            Session(stub, name=listed.name).close()
        wait_until(lambda: stub.ListDevices(pb.ListDevicesRequest()).memory_bytes == 0)
