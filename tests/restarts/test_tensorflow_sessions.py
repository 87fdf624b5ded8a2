"""TensorFlow's client carries on after a restart, and learns of a crash in its usual way."""

import socket

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.support.restarts import DurableDaemon
from tests.tensorflow import programs
from tests.tensorflow.conftest import behaviour  # noqa: F401


@pytest.fixture
def durable(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with DurableDaemon(folder, address=address) as daemon:
        yield daemon


@pytest.mark.usefixtures("behaviour")
@pytest.mark.parametrize("isolated", [False, True])
def test_training_goes_on(durable, isolated):
    def train(target, pause):
        config = tf.ConfigProto(isolate_session_state=isolated)
        with tf.Graph().as_default(), tf.Session(target, config=config) as session:
            tf.set_random_seed(1)
            loss, step, feeds = programs.lstm()
            session.run(tf.global_variables_initializer())
            handle = session.run(tf.get_session_handle(tf.constant(np.arange(9000.0))))
            read = session.make_callable(loss, list(feeds))
            losses = [session.run([loss, step], feeds)[0] for _ in range(3)]
            pause()
            losses += [session.run([loss * 1, step], feeds)[0] for _ in range(3)]
            return [*losses, read(*feeds.values()), handle.eval().sum()]

    expected = train("", lambda: None)
    np.testing.assert_allclose(train(f"grpc://{durable.address}", durable.restart), expected, 2e-4)


def test_after_a_crash_no_variable_has_an_old_value(durable):
    target = f"grpc://{durable.address}"
    with tf.Graph().as_default():
        variable = tf.Variable(1)
        session = tf.Session(target)
        session.run(variable.initializer)
        durable.restart()
        assert session.run(variable.assign_add(1)) == 2
        durable.crash()
        with pytest.raises(tf.errors.AbortedError):
            session.run(variable)
        with tf.Session(target) as second, pytest.raises(tf.errors.FailedPreconditionError):
            second.run(variable)
        with pytest.raises(tf.errors.AbortedError):
            session.close()
    assert durable.stored_bytes() < 100
