"""tf.device, with the remote workers as the job "worker"."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.support.cluster import Cluster, task
from tests.tensorflow import programs
from tests.tensorflow.conftest import behaviour, outcome  # noqa: F401


@pytest.mark.usefixtures("behaviour")
@pytest.mark.parametrize("model", [programs.perceptron, programs.embeddings, programs.lstm])
@pytest.mark.parametrize("split", [False, True])
def test_training_reaches_the_losses_that_it_does_in_process(target, model, split):
    def program(session, devices=None):
        with tf.device(devices):
            loss, step, feeds = model()
        session.run(tf.global_variables_initializer())
        return [session.run([loss, step], feeds)[0] for _ in range(8)]

    setter = tf.train.replica_device_setter(1, ps_device=task(0), worker_device=task(1))
    actual = outcome(lambda session: program(session, setter if split else None), target)
    np.testing.assert_allclose(actual, outcome(program, ""), 2e-4)


def test_devices_are_listed_traced_and_checked(target):
    with tf.Graph().as_default(), tf.Session(target) as session:
        names = [device.name for device in session.list_devices()]
        assert names[1:] == [f"/job:worker/replica:0/task:{i}/device:CPU:0" for i in range(2)]
        x = y = tf.placeholder(tf.float32)
        for name in names[1:]:
            with tf.device(name):
                y = y * 3
        metadata, options = tf.RunMetadata(), tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
        assert session.run(y, {x: 1}, options, metadata) == 9
        assert [stats.device for stats in metadata.step_stats.dev_stats] == names
        steps = session.partial_run_setup([y], [x])
        assert session.partial_run(steps, y, {x: 2}) == 18
        with tf.device(task(2)), pytest.raises(tf.errors.InvalidArgumentError, match="task:2"):
            session.run(y + 1, {x: 1})


def test_a_saver_writes_and_reads_the_variables_of_workers(tmp_path):
    with Cluster(2, f"--data-dir={tmp_path}") as cluster, tf.Graph().as_default():
        with tf.device(task(1)):
            variable = tf.Variable(np.arange(1000.0))
        saver = tf.train.Saver()
        with tf.Session(f"grpc://{cluster.address}") as session:
            session.run(variable.initializer)
            path = saver.save(session, str(tmp_path / "model"))
            session.run(variable.assign(variable * 0))
            saver.restore(session, path)
            np.testing.assert_array_equal(session.run(variable), np.arange(1000.0))
