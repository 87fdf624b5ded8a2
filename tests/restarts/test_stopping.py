"""After SIGTERM and a new start, a session is as it was."""

import queue
import signal
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np

from tests.e2e.test_appending import Appender, rows
from tests.support.arrays import i32, i64, odd_shapes, sample
from tests.support.functions import add_endless_loop, function
from tests.support.onnx_node_cases import as_array, load_cases
from tests.support.protocol import pb
from tests.support.raw_client import PartialRun, fails, keep, node
from tests.support.restarts import Counter, DurableDaemon, checkpoint
from tests.support.waiting import wait_until

DTYPES = ["bool", "int8", "uint16", "int64", "float16", ml_dtypes.bfloat16, "float32", "float64"]


def test_handles_of_every_type_and_size_come_back(durable):
    session, rng = durable.session(), np.random.default_rng(0)
    shapes = [(), (0, 3), (70, 71), (700, 1501), *odd_shapes(rng, 6)]
    values = [sample(rng, shape, dtype) for shape in shapes for dtype in DTYPES]
    handles = [session.upload(value, device=f"cpu:{i % 2}") for i, value in enumerate(values)]
    strings = np.array([b"", b"\xff\0", b"x" * (3 << 20)], object)
    x = session.placeholder(object)
    texts = [session.run(keep(x), {x: strings[:count]}, timeout=60) for count in (0, 2, 3)]
    listing = pb.ListHandlesRequest(session_id=session.id)
    listed, before = session.stub.ListHandles(listing), session.stats()
    durable.restart()
    assert session.stub.ListHandles(listing) == listed
    assert session.stats().memory_bytes == before.memory_bytes
    for handle, value in zip(handles, values, strict=True):
        np.testing.assert_array_equal(session.download(handle), value, strict=True)
    for handle, count in zip(texts, (0, 2, 3), strict=True):
        assert list(session.run(x, {x: handle})) == list(strings[:count])


def test_the_graph_variables_and_random_streams_go_on(durable):
    def build(session):
        less = function("less", {"i": np.int32}, [node("n", "Const", value=i32(5))], ["go"])
        less.nodes.append(node("go", "Less", "i", "n"))
        twice = function("twice", {"i": np.int32}, [node("next", "AddV2", "i", "i")], ["next"])
        session.extend(functions=[less, twice])
        total = session.op("While", i32(1), cond="less", body="twice", device="cpu:1")
        for _ in range(300):
            total = session.op("AddV2", total, i32(1))
        return total, session.op("RandomUniform", i32([4]), dtype=np.float32, seed=1, name="random")

    session, twin = durable.session(name="kept", lease_ms=123_000), durable.session()
    (total, random), _ = build(session), build(twin)
    expected = [twin.run(random) for _ in range(3)]
    counter, unset = Counter(session, i64(7)), session.op("VarHandleOp", dtype=np.int32)
    assert not session.run(session.op("VarIsInitializedOp", unset))
    describe = pb.DescribeSessionRequest(session_id=session.id, node_count=10_000)
    for turn in range(3):
        nodes, version = session.stub.DescribeSession(describe).nodes, session.stats().graph_version
        durable.restart()
        assert session.stub.DescribeSession(describe).nodes == nodes
        assert session.stats().graph_version == version
        np.testing.assert_array_equal(session.run(random), expected[turn])
        assert counter.add(i64(1), epoch=1) == 8 + turn
        assert session.run(session.op("Call", total, f="twice")) == 2 * 308
    assert not session.run(session.op("VarIsInitializedOp", unset))
    again = durable.session(name="kept").info
    assert (again.session_id, again.created, again.lease_ms) == (session.id, False, 123_000)
    assert (again.label, again.epoch, again.durable) == (session.info.label, 1, True)
    assert again.prefix != session.info.prefix


def test_every_model_that_can_be_imported_gives_the_same_bits(durable):
    def outputs(session, model, feeds):
        results = session.run([port.tensor for port in model.outputs], feeds)
        return [r.tolist() if r.dtype == object else (r.dtype, r.tobytes()) for r in results]

    session, calls = durable.session(repeatable=True), []
    for case in load_cases():
        try:
            model = session.import_model(case.model.SerializeToString())
        except Exception as error:
            assert error.code().name == "UNIMPLEMENTED"
            continue
        names = [port.name for port in case.model.graph.input]
        values = dict(zip(names, map(as_array, case.data_sets[0][0]), strict=True))
        feeds = {port.tensor: values[port.name] for port in model.inputs}
        calls.append((model, feeds, outputs(session, model, feeds)))
    assert len(calls) > 1000
    durable.restart()
    for model, feeds, expected in calls:
        assert outputs(session, model, feeds) == expected


def test_what_shared_memory_does_so_again(durable):
    session, other = durable.session(), durable.session()
    value = np.arange(1 << 20, dtype=np.float32)
    whole, x = session.upload(value), session.placeholder("float32")
    views = {start: session.op("Slice", x, i32([start]), i32([-1])) for start in range(0, 50, 7)}
    views = {start: session.run(keep(view), {x: whole}) for start, view in views.items()}
    session.op("Const", value=pb.Attr(handle=whole.name))
    request = {"session_id": other.id, "source_session_id": session.id, "source_handle": whole.name}
    adopted = other.stub.AdoptHandle(pb.AdoptHandleRequest(**request)).handle
    append = Appender(session)
    cache = [append(rows(4000), rows(1))]
    for step in range(30):
        cache.append(append(cache[-1], rows(1, step)))
    expected = [session.download(handle) for handle in cache]

    def used():
        return durable.stub.ListDevices(pb.ListDevicesRequest()).memory_bytes

    before = used()
    for _ in range(2):
        durable.restart()
        assert used() <= before
    for start, handle in views.items():
        np.testing.assert_array_equal(session.download(handle), value[start:])
    for handle, rows_of_handle in zip(cache, expected, strict=True):
        np.testing.assert_array_equal(session.download(handle), rows_of_handle)
    longer, fork = append(cache[-1], rows(1, 5)), append(cache[3], rows(1, 6))
    assert used() < before + 1.3 * expected[-1].nbytes
    for handle, head, start in (longer, expected[-1], 5), (fork, expected[3], 6):
        np.testing.assert_array_equal(session.download(handle), np.hstack([head, rows(1, start)]))
    np.testing.assert_array_equal(session.download(cache[-1]), expected[-1])
    session.close()
    durable.restart()
    np.testing.assert_array_equal(other.download(adopted), value)


def test_names_and_answers_are_remembered(durable):
    session = durable.session()
    counter, request, failed = Counter(session, i32(0)), session.new_name(), session.new_name()
    assert counter.add(i32(1), request_id=request) == 1
    with fails("UNKNOWN_NODE"):
        session.run("later", request_id=failed)
    session.constant(1, name="later")
    released, by_daemon = session.upload(1, handle=session.new_name()), session.upload(2)
    session.release(released, by_daemon)
    run = PartialRun(session, [counter.x], [counter.x])
    durable.restart()
    assert counter.add(i32(1), request_id=request) == counter.read() == 1
    with fails("UNKNOWN_NODE"):
        session.run("later", request_id=failed)
    with fails("NAME_TAKEN"):
        session.upload(3, handle=released.name)
    assert session.upload(3).name != by_daemon.name
    with fails("HANDLE_RELEASED"):
        session.download(by_daemon)
    with fails("UNKNOWN_PARTIAL_RUN", "lost in a restart"):
        run.step([counter.x], {counter.x: i32(1)})


def test_sessions_that_ended_stay_so_and_downtime_is_not_idle_time(durable):
    closed, expiring = durable.session(), durable.session(lease_ms=1500)
    checkpoint(closed)
    closed.close()
    durable.stop()
    (saved,) = (durable.folder / "sessions").iterdir()
    time.sleep(1.6)
    durable.start()
    expiring.stats()
    with fails("UNKNOWN_SESSION"):
        closed.stats()
    wait_until(lambda: not saved.exists())
    with fails("SESSION_EXPIRED"):
        expiring.stats()


def test_a_running_call_finishes_and_an_idle_stream_holds_up_nothing(folder):
    with DurableDaemon(folder, "--drain-seconds=1000") as daemon:
        session, other = daemon.session(), daemon.session()
        counter, endless = Counter(session, i32(0)), add_endless_loop(other)
        calls = queue.Queue()
        stream = session.stub.Stream(iter(calls.get, None))
        calls.put(pb.StreamRequest(calls=[{"run": session.request([counter.value])}]))
        next(stream)
        call = other.stub.Run.future(other.request([endless]))
        wait_until(lambda: other.stats().cached_plans == 1)
        daemon.process.send_signal(signal.SIGTERM)

        def is_refused():
            return session.stub.Run.future(session.request()).exception() is not None

        wait_until(is_refused)
        with fails("STOPPING"):
            counter.add(i32(1))
        assert daemon.process.poll() is None and not call.done()
        call.cancel()
        assert daemon.process.wait(60) == 0
        calls.put(None)
        daemon.stop()
        daemon.start()
        assert counter.read() == 0


def test_a_call_that_outlasts_the_drain_is_cancelled(folder):
    with DurableDaemon(folder, "--drain-seconds=0.1") as daemon, ThreadPoolExecutor() as pool:
        session = daemon.session()
        handle, endless = session.upload(5), add_endless_loop(session)
        call = pool.submit(session.run, endless)
        wait_until(lambda: session.stats().cached_plans == 1)
        daemon.restart()
        assert call.exception() is not None
        assert session.download(handle) == 5


def test_a_session_that_has_filled_its_quota_is_saved_too(folder):
    with DurableDaemon(folder, "--session-memory-limit=8MiB") as daemon:
        session, weights = daemon.session(), np.eye(700, dtype=np.float32)
        x = session.placeholder("float32")
        product = session.op("MatMul", x, weights)
        session.run(product, {x: weights[:8]})  # The weights are now held only as packed.
        handles = []
        with fails("OUT_OF_MEMORY"):
            while True:
                handles.append(session.upload(np.full(1 << 14, len(handles))))
        daemon.restart()
        assert [session.download(handle)[0] for handle in handles] == list(range(len(handles)))
        session.release(*handles)
        np.testing.assert_array_equal(session.run(product, {x: weights[:8]}), weights[:8])


def test_the_state_is_its_owners_alone_and_names_no_id(durable):
    session = durable.session()
    session.upload(np.zeros(1 << 20))
    durable.stop()
    for path in [durable.folder, *durable.folder.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
        assert session.id not in str(path)


def test_a_checkpoint_needs_a_state_folder(session):
    assert not session.info.durable
    with fails("NO_STATE_DIR", "--state-dir"):
        checkpoint(session)


def test_what_a_session_has_adopted_stays_off_its_quota(folder):
    with DurableDaemon(folder, "--session-memory-limit=8MiB") as daemon:
        borrower, adopted = daemon.session(), []
        for i in range(4):
            owner = daemon.session()
            source = owner.upload(np.full(6 << 20, i, np.uint8)).name
            request = {"source_session_id": owner.id, "source_handle": source}
            request = pb.AdoptHandleRequest(session_id=borrower.id, **request)
            adopted.append(daemon.stub.AdoptHandle(request).handle)
            owner.close()
        daemon.restart()
        assert [borrower.download(handle)[-1] for handle in adopted] == [0, 1, 2, 3]
        borrower.upload(np.zeros(6 << 20, np.uint8))


def test_slices_in_constants_and_in_other_sessions_share_their_memory_again(folder):
    with DurableDaemon(folder, "--memory-limit=16MiB") as daemon:
        session, value = daemon.session(), np.arange(1 << 20, dtype=np.float32)
        whole, x, constants, adopted = session.upload(value), session.placeholder("float32"), [], []
        for start in range(1, 11):
            part = session.run(keep(session.op("Slice", x, i32([start]), i32([-1]))), {x: whole})
            constants.append(session.op("Const", value=pb.Attr(handle=part.name)))
            other = daemon.session()
            request = {"source_session_id": session.id, "source_handle": part.name}
            request = pb.AdoptHandleRequest(session_id=other.id, **request)
            adopted.append((other, daemon.stub.AdoptHandle(request).handle))
            session.release(part)
        own = daemon.session()
        request = {"source_session_id": session.id, "source_handle": whole.name}
        passing = daemon.stub.AdoptHandle(
            pb.AdoptHandleRequest(session_id=own.id, **request)
        ).handle
        own.op("Const", value=pb.Attr(handle=passing.name))
        own.release(passing)
        daemon.restart()
        assert daemon.stub.ListDevices(pb.ListDevicesRequest()).memory_bytes < 1.1 * value.nbytes
        for start, (other, handle) in enumerate(adopted, 1):
            np.testing.assert_array_equal(other.download(handle), value[start:])
            np.testing.assert_array_equal(session.run(constants[start - 1]), value[start:])


def test_large_nodes_end_their_pages(durable):
    session = durable.session()
    for i in range(3):
        session.op("VarHandleOp", dtype=np.int32, debug_name=str(i) * (2 << 20))
    durable.restart()
    assert session.stats().nodes == 3
    assert max(path.stat().st_size for path in durable.files()) < 3 << 20
