import numpy as np
import pytest
import tensorflow.compat.v1 as tf


@pytest.fixture(params=["default", "v1"])
def behaviour(request):
    """After disable_v2_behavior(), variables are references, and loops are made of Switch nodes."""
    if request.param == "v1":
        tf.disable_resource_variables()
        tf.disable_control_flow_v2()
    yield request.param
    tf.enable_resource_variables()
    tf.enable_control_flow_v2()


@pytest.fixture
def target(daemon):
    return f"grpc://{daemon.address}"


@pytest.fixture
def sess(target):
    """A session on graphd with a graph and variables of its own."""
    config = tf.ConfigProto(isolate_session_state=True)
    with tf.Graph().as_default(), tf.Session(target, config=config) as session:
        yield session


def outcome(program, target):
    config = tf.ConfigProto(isolate_session_state=True)
    with tf.Graph().as_default(), tf.Session(target, config=config) as session:
        tf.set_random_seed(1)
        try:
            return program(session)
        except tf.errors.OpError as error:
            return error


@pytest.fixture
def compare(behaviour, target):
    """Runs `program(session)` on graphd and in process, and compares what it returns or raises."""

    def check(program, tolerance=1e-5, raises=None):
        actual, expected = outcome(program, target), outcome(program, "")
        if raises:
            assert (type(actual), type(expected)) == (raises, raises), actual
            return
        for result in expected, actual:
            if isinstance(result, Exception):
                raise result
        tf.nest.assert_same_structure(actual, expected)
        for ours, theirs in zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True):
            assert type(ours) is type(theirs)
            if np.asarray(theirs).dtype.kind == "f":
                np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)
            else:
                np.testing.assert_array_equal(ours, theirs, strict=True)

    return check
