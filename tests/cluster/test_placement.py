"""Where nodes run and tensors stay, and that it changes no result."""

import re
import subprocess

import numpy as np
import pytest
from onnx.helper import make_node

from tests.e2e.test_appending import Appender, rows
from tests.e2e.test_random_graphs import RandomGraph, run_in_steps, run_through_handles, run_whole
from tests.support.arrays import i32
from tests.support.cluster import Cluster, task
from tests.support.functions import function
from tests.support.onnx_models import make_model, run_in_onnx_runtime
from tests.support.protocol import pb
from tests.support.raw_client import PartialRun, Session, fails, keep, node

MIB = 1 << 20


def places(session, fetches, feeds=None, **fields):
    return {event.node: event.device for event in session.trace(fetches, feeds, **fields)}


def segments(session, fetches, feeds=(), targets=()):
    request = {"session_id": session.id, "feeds": feeds, "fetches": fetches, "targets": targets}
    nodes = session.stub.DescribePlan(pb.DescribePlanRequest(**request)).nodes
    return [each.device for each in nodes if each.op == "_Segment"]


def bytes_of_tcp(daemon):
    """What its sockets have received and sent."""
    listing = subprocess.check_output(["ss", "-tinpHO"], text=True).splitlines()
    own = " ".join(line for line in listing if f"pid={daemon.process.pid}," in line)
    return sum(map(int, re.findall(r"bytes_(?:sent|received):(\d+)", own)))


@pytest.mark.parametrize("count", [1, 2, 4])
def test_random_graphs_give_numpys_results(count):
    remote = [task(i) for i in range(count)]
    with Cluster(count) as cluster:
        for seed in range(15):
            graph = RandomGraph(seed)
            for devices in [""], remote, ["", "", "", "cpu:0", *remote]:
                for each in graph.nodes:
                    each.device = graph.random.choice(devices)
                with Session(cluster.stub, graph={"nodes": graph.nodes}) as session:
                    for run in run_whole, run_through_handles:
                        run(session, graph)
                    steps = PartialRun(session, graph.fetches, list(graph.feeds))
                    for name in graph.feeds:
                        steps.step([], {name: graph.feeds[name]})
                    for fetch in graph.fetches:
                        graph.check([fetch], steps.step([fetch]))
        devices = cluster.stub.ListDevices(pb.ListDevicesRequest())
        assert [device.name for device in devices.devices] == ["cpu:0", *remote]
        assert devices.memory_bytes + devices.bookkeeping_bytes == 0


def test_a_node_runs_where_it_is_told_or_near_its_largest_input(session):
    a, b = session.placeholder("float32"), session.placeholder("float32")
    total = session.op("Cumsum", session.op("AddV2", a, b), i32(0))
    named = session.op("Neg", total, device="/job:worker/replica:0/task:1/device:CPU:0")
    for large, small in (0, 1), (1, 0):
        feeds = {
            a: session.upload(np.ones(1000, np.float32), device=task(large)),
            b: session.upload(np.float32(1), device=task(small)),
        }
        assert [places(session, [named], feeds)[n] for n in (total, named)] == [
            task(large),
            task(1),
        ]
        kept = session.run([keep(total), keep(named), keep(b)], feeds)
        assert [handle.device for handle in kept] == [task(large), task(1), task(small)]
        assert session.download(kept[1])[-1] == -2000
    with fails("UNKNOWN_DEVICE", task(1)):
        session.op("Neg", a, device=task(2))


def test_a_plan_is_split_once_into_few_segments(session):
    x = left = right = session.placeholder("float32")
    for _ in range(20):
        left = session.op("Cumsum", left, i32(0), device=task(0))
        right = session.op("Cumsum", right, i32(0), device=task(1))
    both = session.op("Sub", left, right, device=task(1))
    assert segments(session, [both], [x]) == [task(0), task(1)]
    for size in range(1, 6):
        assert not session.run(both, {x: np.ones(size, np.float32)}).any()
    assert session.stats().plan_cache_misses == 2
    assert session.stats().nodes_executed == 5 * 41


def test_sessions_without_a_device_are_spread():
    with Cluster(3) as cluster:
        sessions = [Session(cluster.stub) for _ in range(6)]
        homes = [session.upload(1).device for session in sessions]
        assert sorted(homes) == [task(i // 2) for i in range(6)]
        for session, home in zip(sessions, homes, strict=True):
            x = session.placeholder("int32")
            assert session.run(keep(session.op("Neg", x)), {x: i32(1)}).device == home


def test_large_tensors_go_from_worker_to_worker(cluster, session):
    size = session.placeholder("int32")
    made = session.op("Range", i32(0), size, i32(1), device=task(0))
    last = session.op("Max", made, i32(0), device=task(1))
    before = bytes_of_tcp(cluster.master), bytes_of_tcp(cluster.workers[1])
    assert session.run(last, {size: i32(8 * MIB)}) == 8 * MIB - 1
    assert bytes_of_tcp(cluster.master) - before[0] < MIB / 8
    assert bytes_of_tcp(cluster.workers[1]) - before[1] > 32 * MIB


@pytest.mark.parametrize("size", [0, 3, 3 * MIB])
def test_values_of_any_size_and_strings_cross(session, size):
    x, text = session.placeholder("uint8"), session.placeholder(object)
    value, words = np.arange(size).astype(np.uint8), np.array([b"\xff" * size, b"b"], object)
    for tensor, fed in (x, value), (text, words):
        moved = session.op("ReverseV2", tensor, i32([0]), device=task(0))
        moved = session.op("ReverseV2", moved, i32([0]), device=task(1))
        here = session.op("Identity", moved, device="cpu:0")
        for fetch in moved, here:
            np.testing.assert_array_equal(session.run(fetch, {tensor: fed}), fed)
    constant = session.op("Const", value=pb.Attr(handle=session.upload(value).name))
    np.testing.assert_array_equal(session.run(constant), value)


def test_variables_stay_where_they_were_made(session):
    x, updates, reads = session.placeholder("float32"), [], []
    for i in range(4):
        variable = session.op("VarHandleOp", dtype=np.float32, shape=[100], device=task(i % 2))
        session.run(targets=[session.op("AssignVariableOp", variable, np.zeros(100, np.float32))])
        updates.append(session.op("AssignAddVariableOp", variable, x, device=task(0)))
        reads.append(session.op("ReadVariableOp", variable, after=updates[-1:]))
    assert session.stats().memory_bytes >= 4 * 400
    assert segments(session, reads, [x]) == [task(0), task(1)]
    for step in range(1, 4):
        kept = session.run([keep(read) for read in reads], {x: np.ones(100, np.float32)})
        assert [handle.device for handle in kept] == [task(0), task(1)] * 2
        assert all((session.download(handle) == step).all() for handle in kept)


def test_random_streams_are_the_same_anywhere(session, stub):
    def draws(session, device):
        random = session.op(
            "RandomUniform", i32([3]), dtype=np.float32, seed=4, name="r", device=device
        )
        return [session.run(random).tolist() for _ in range(3)]

    with Session(stub) as local:
        assert draws(session, task(1)) == draws(local, "")


@pytest.mark.parametrize("devices", [("", ""), (task(1), task(1)), (task(0), task(1))])
def test_loops_run_on_one_worker_or_across_them(session, devices):
    types = {"i": np.int32, "x": np.float32, "v": {"dtype": pb.Attr(dtype="RESOURCE")}}
    less = [node("n", "Const", value=i32(4)), node("go", "Less", "i", "n")]
    body = [
        node("one", "Const", value=i32(1)),
        node("next", "AddV2", "i", "one"),
        node("twice", "AddV2", "x", "x", device=devices[0]),
        node("less", "Neg", "twice", device=devices[1]),
        node("count", "AssignAddVariableOp", "v", "one"),
    ]
    functions = [
        function("less", types, less, ["go"]),
        function("body", types, body, ["next", "less", "v"]),
    ]
    session.extend(functions=functions)
    variable = session.op("VarHandleOp", dtype=np.int32, shape=[], device=task(1))
    session.run(targets=[session.op("AssignVariableOp", variable, i32(0))])
    x = session.placeholder("float32")
    _, y, same = session.multi_op("While", i32(0), x, variable, cond="less", body="body")
    count = session.op("ReadVariableOp", same, dtype=np.int32)
    result, turns = session.run([y, count], {x: np.ones(1000, np.float32)})
    assert (set(result), turns) == ({16}, 4)
    assert len(segments(session, [y], [x])) == (0 if task(0) in devices else 1)


def test_variables_of_two_workers_come_out_of_a_loop(session):
    resource = {"dtype": pb.Attr(dtype="RESOURCE")}
    types, no = {"a": resource, "b": resource}, [node("go", "Const", value=np.False_)]
    session.extend(
        functions=[function("no", types, no, ["go"]), function("same", types, [], types)]
    )
    variables = [session.op("VarHandleOp", dtype=np.int32, device=task(i)) for i in range(2)]
    outputs = session.multi_op("While", *variables, cond="no", body="same")
    session.run(targets=[session.op("AssignVariableOp", v, i32(i)) for i, v in enumerate(outputs)])
    assert session.run([session.op("ReadVariableOp", v) for v in variables]) == [0, 1]


def test_a_partial_run_does_only_what_each_step_needs(session):
    for seed in range(5):
        graph = RandomGraph(seed)
        for each in graph.nodes:
            each.device = task(graph.random.integers(2))
        with Session(session.stub, disabled_passes=["all"], graph={"nodes": graph.nodes}) as own:
            run_in_steps(own, graph)
    variable = session.op("VarHandleOp", dtype=np.int32, shape=[], device=task(0))
    assign = session.op("AssignVariableOp", variable, i32(1))
    is_set, x = session.op("VarIsInitializedOp", variable), session.placeholder("int32")
    negated = session.op("Neg", x, device=task(0))
    run = PartialRun(session, [negated, is_set], [x], [assign])
    assert run.step([negated], {x: i32(2)}) == [-2]
    assert not session.run(is_set)


def test_handle_ops_and_appends_copy_nothing_through_the_master(cluster, session):
    append = Appender(session)
    cache = append(session.upload(rows(20_000), device=task(1)), rows(1))
    x = session.placeholder("float32")
    before = bytes_of_tcp(cluster.master), session.stats().memory_bytes
    for step in range(20):
        cache = append(cache, rows(1, step))
    name = session.run(session.op("GetSessionHandle", x), {x: cache})
    assert bytes_of_tcp(cluster.master) - before[0] < MIB / 8
    assert (cache.device, session.stats().memory_bytes) == (task(1), before[1])
    again = session.op("GetSessionTensor", name, dtype=np.float32)
    np.testing.assert_array_equal(session.run(again)[:, -1:], rows(1, 19))


def test_a_model_is_spread_by_its_weights(session):
    rng = np.random.default_rng(0)
    weights = {f"w{i}": rng.standard_normal((128, 128), np.float32) / 11 for i in range(6)}
    nodes = [make_node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"], f"layer{i}") for i in range(6)]
    feeds = {"x0": rng.standard_normal((2, 128), np.float32)}
    file = make_model(nodes, feeds, ["x6"], weights).SerializeToString()
    model = session.import_model(file, device=f"{task(1)}, {task(0)}")
    fed, y = {model.inputs[0].tensor: feeds["x0"]}, model.outputs[0].tensor
    np.testing.assert_allclose(
        session.run(y, fed), run_in_onnx_runtime(file, feeds)["x6"], atol=1e-5
    )
    assert [event.device for event in session.trace([y], fed)] == [task(1)] * 3 + [task(0)] * 3


def test_an_error_names_its_node(session):
    x = session.placeholder("int32")
    ratio = session.op("FloorDiv", i32(1), x, device=task(1), name="ratio")
    with fails("DIVISION_BY_ZERO", "node 'ratio'", node="ratio"):
        session.run([session.op("Neg", x, device=task(0)), ratio], {x: i32(0)})
