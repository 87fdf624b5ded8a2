"""What a session offers besides arithmetic: feeds, variables, handles, partial runs, options."""

import json
import re
import subprocess
import sys
import threading

import grpc
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf import config_pb2
from tensorflow.python.client import timeline

from tests.support.daemon import ROOT, Daemon
from tests.support.protocol import Stub, pb
from tests.support.raw_client import Session

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"


def only_session(stub):
    (listed,) = stub.ListSessions(pb.ListSessionsRequest()).sessions
    return listed.stats


def endless_loop():
    return tf.while_loop(lambda x: x > 0, lambda x: x * 1, [tf.placeholder_with_default(1, [])])


def test_values_of_every_type_and_encoding(compare):
    def program(sess):
        results = []
        for dtype in [*map(tf.as_dtype, TYPES.split()), tf.complex64, tf.complex128, tf.string]:
            items = [b"a\xff", b"", b"bc"] if dtype == tf.string else [1, 0, 100]
            value = np.array(items, dtype.as_numpy_dtype)
            value = value * (1 + 2j) if dtype.is_complex else value
            x = tf.placeholder(dtype)
            constants = [value, value[0], value[:0], np.tile(value, 999)]
            filled = [tf.constant(value[2], shape=[2, 2]), tf.zeros([0, 3], dtype)]
            results += sess.run([*map(tf.constant, constants), *filled])
            results += [sess.run(tf.identity(x), {x: constant}) for constant in constants]
        return results

    compare(program, 0)


def test_any_tensor_can_be_fed(compare):
    def program(sess):
        x, unused = tf.placeholder(tf.float32), tf.placeholder(tf.int32)
        values, indices = tf.nn.top_k(x, 2)
        above = values > 1
        item = tf.FIFOQueue(1, tf.int64).dequeue()
        return (
            sess.run(tf.cast(above, tf.int32), {above: [True, False], unused: 1}),
            sess.run([values, indices + 1], {x: [1, 3, 2], indices: [7, 8]}),
            sess.run(item + 1, {item: 4}),
        )

    compare(program)


@pytest.mark.parametrize(
    ("error", "make"),
    [
        (tf.errors.InvalidArgumentError, lambda x: x + tf.placeholder(tf.int32)),
        (tf.errors.InvalidArgumentError, lambda x: x + [1, 2, 3]),
        (tf.errors.InvalidArgumentError, lambda x: 1 // (x - x)),
        (tf.errors.InvalidArgumentError, lambda x: tf.gather([1], x)),
        (tf.errors.FailedPreconditionError, lambda x: x + tf.Variable(1)),
    ],
)
def test_errors_are_of_tensorflows_class(compare, error, make):
    def program(sess):
        x = tf.placeholder(tf.int32)
        sess.run(make(x), {x: [1, 2]})

    compare(program, raises=error)


def test_an_error_names_its_op(sess):
    x = tf.placeholder(tf.float32)
    y = tf.matmul(x, x, name="product")
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        sess.run(y + 1, {x: [[1, 2]]})
    assert caught.value.op is y.op


def test_an_op_that_we_lack_fails_only_the_steps_that_need_it(sess):
    queued, product = tf.FIFOQueue(1, tf.int32).size(), tf.constant(1j) * 2
    assert sess.run(tf.constant(2) * 3) == 6
    for tensor, name in (queued, "FIFOQueueV2"), (product, "Mul"):
        with pytest.raises(tf.errors.UnimplementedError, match=name):
            sess.run(tensor)


def test_a_value_that_was_read_stays_as_it_is(sess, behaviour):
    v = tf.Variable([1.0, 2.0])
    before = tf.identity(v)
    with tf.control_dependencies([before]):
        first = v.assign_add([1, 1])
    with tf.control_dependencies([first]):
        between = v * 1
    with tf.control_dependencies([between]):
        second = v.assign_add([1, 1])
    sess.run(v.initializer)
    kept = sess.run(tf.get_session_handle(v.read_value()))
    np.testing.assert_array_equal(sess.run([before, between, second]), [[1, 2], [2, 3], [3, 4]])
    np.testing.assert_array_equal(kept.eval(), [1, 2])


def test_variables_are_shared_by_container_until_a_reset(behaviour):
    with Daemon() as daemon, tf.Graph().as_default(), Session(Stub(daemon.address)) as native:
        target = f"grpc://{daemon.address}"
        plain = tf.Variable(1, name="v")
        with tf.container("other"):
            other = tf.Variable(2, name="w")
        known = [tf.is_variable_initialized(v) for v in (plain, other)]
        with tf.Session(target) as first:
            first.run(tf.global_variables_initializer())
        assert tf.Session(target).run([plain, other]) == [1, 2]
        isolated = tf.Session(target, config=tf.ConfigProto(isolate_session_state=True))
        assert isolated.run(known) == [False, False]

        tf.Session.reset(target, ["other"])
        with pytest.raises(tf.errors.AbortedError):
            isolated.run(known)
        with tf.Session(target) as last:
            assert last.run(known) == [True, False]
        tf.Session.reset(target)
        with tf.Session(target) as last:
            assert last.run(known) == [False, False]
        assert native.run(native.constant(3)) == 3
        isolated.close()


def test_a_native_session_cannot_be_reached(daemon, session):
    request = b"\n" + bytes([len(session.id)]) + session.id.encode()
    channel = grpc.insecure_channel(daemon.address)
    for rpc in "CloseSession", "ExtendSession", "RunStep", "ListDevices", "PartialRunSetup":
        with pytest.raises(grpc.RpcError) as caught:
            channel.unary_unary(f"/tensorflow.MasterService/{rpc}")(request)
        assert caught.value.code() == grpc.StatusCode.ABORTED
    assert session.run(session.constant(3)) == 3


def test_the_service_can_be_switched_off():
    with Daemon("--no-tensorflow") as daemon, tf.Graph().as_default():
        with pytest.raises(tf.errors.UnimplementedError):
            tf.Session(f"grpc://{daemon.address}").run(tf.constant(1))


def test_handles(sess):
    h = sess.run(tf.get_session_handle(tf.constant(10) * tf.constant(5)))
    holder, x = tf.get_session_tensor(h.handle, tf.int32)
    assert sess.run(x * 10, {holder: h.handle}) == 500
    direct = tf.placeholder(tf.int32)
    assert sess.run(direct * 10, {direct: h}) == 500
    name = h.handle
    h.delete()
    with pytest.raises(tf.errors.InvalidArgumentError):
        sess.run(x, {holder: name})


def test_dropped_handles_are_freed_and_so_is_the_rest_at_close():
    with Daemon() as daemon, tf.Graph().as_default():
        stub = Stub(daemon.address)
        with tf.Session(f"grpc://{daemon.address}") as sess:
            keep = tf.get_session_handle(tf.random_uniform([1000]))
            for _ in range(100):
                sess.run(keep)
            assert only_session(stub).handles <= 10
        assert stub.ListDevices(pb.ListDevicesRequest()).memory_bytes == 0


def test_a_partial_run_orders_its_effects(compare):
    def program(sess):
        a, b = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [])
        total = tf.Variable(1.0)
        with tf.control_dependencies([total.assign_add(a)]):
            first = total.read_value() + 0
        second = tf.cond(b > 0, lambda: first * b, lambda: first)
        sess.run(total.initializer)
        run = sess.partial_run_setup([first, second], [a, b])
        results = sess.partial_run(run, first, {a: 2}), sess.partial_run(run, second, {b: 5})
        return *results, sess.run(total)

    compare(program)


def test_a_callable(sess):
    x = tf.placeholder(tf.float32)
    options = config_pb2.CallableOptions(feed=[x.name], fetch=[(x + 1).name, x.name])
    assert sess._make_callable_from_options(options)(np.array(2, np.float32)) == [3, 2]


def test_a_timeline_can_be_drawn(sess):
    x = tf.placeholder(tf.float32, [3, 3])
    y = tf.reduce_sum(tf.matmul(x, x, name="product"))
    metadata, feeds = tf.RunMetadata(), {x: np.eye(3)}
    sess.run(y, feeds, tf.RunOptions(), metadata)
    assert not metadata.HasField("step_stats")
    sess.run(y, feeds, tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), metadata)
    drawn = timeline.Timeline(metadata.step_stats).generate_chrome_trace_format()
    events = [event["args"] for event in json.loads(drawn)["traceEvents"] if event["ph"] == "X"]
    assert dict(name="product", op="MatMul", input0=x.op.name, input1=x.op.name) in events


def test_a_timeout_stops_a_step(sess, behaviour):
    with pytest.raises(tf.errors.DeadlineExceededError):
        sess.run(endless_loop(), options=tf.RunOptions(timeout_in_ms=100))
    assert sess.run(tf.constant(1)) == 1


def test_closing_stops_a_step(sess):
    loop = endless_loop()
    sess.run(tf.constant(1))
    threading.Timer(0.2, sess.close).start()
    with pytest.raises(tf.errors.CancelledError):
        sess.run(loop)


@pytest.mark.parametrize(
    ("device", "exists"),
    [("/cpu:1", True), ("/job:ps/task:0/device:CPU:*", True), ("/gpu:0", False), ("/cpu:2", False)],
)
def test_devices(target, device, exists):
    with tf.Graph().as_default():
        with tf.device(device):
            y = tf.constant(1) + 1
        with tf.Session(target, config=tf.ConfigProto(allow_soft_placement=not exists)) as sess:
            assert sess.run(y) == 2
            assert [d.name[-5:] for d in sess.list_devices()] == ["CPU:0", "CPU:1"]
        if not exists:
            with pytest.raises(tf.errors.InvalidArgumentError, match="Cannot assign a device"):
                tf.Session(target).run(y)


def test_the_manuals_code_runs(target):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tensorflow.md").read_text(), re.S)
    subprocess.run(
        [sys.executable, "-c", code.replace("grpc://127.0.0.1:7470", target)], check=True
    )
