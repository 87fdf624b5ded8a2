"""TensorFlow's own master as a peer. Run as a program it is the server, until its input ends."""

import socket
import sys

import numpy as np
import tensorflow.compat.v1 as tf

from tests.bench.turns import median_seconds, seconds

CHAIN_LENGTH = 1000
ROUNDS = 1000


class Jobs:
    """The jobs of rpc_bench.cc. Each checks its result and returns its seconds."""

    def __init__(self, address):
        self.target = f"grpc://{address}"
        with tf.Graph().as_default():
            x = tf.placeholder(tf.float32)
            self.session = tf.Session(self.target)
            self.add_one = self.session.make_callable(x + 1, [x])
        self.large = (np.arange(16 << 20) % 1000).astype(np.float32)

    def close(self):
        """While the master lives: the client would wait for ever for one that has gone."""
        self.session.close()

    def scalar(self):
        one = np.float32(1)
        return median_seconds(lambda: self.add_one(one) == 2)

    def add_and_run(self):
        with tf.Graph().as_default(), tf.Session(self.target) as session:
            x = tf.placeholder(tf.float32, [])
            elapsed, values = seconds(lambda: [session.run(x + i, {x: 1}) for i in range(ROUNDS)])
        assert values == list(range(1, ROUNDS + 1))
        return elapsed

    def dependent_runs(self):
        # The values go through the client, since this master's handles do not work.
        def run_all():
            value = np.float32(0)
            for _ in range(CHAIN_LENGTH):
                value = self.add_one(value)
            return value

        elapsed, value = seconds(run_all)
        assert value == CHAIN_LENGTH
        return elapsed

    def first_run(self):
        with tf.Graph().as_default():
            x = y = tf.placeholder(tf.float32, [])
            for _ in range(CHAIN_LENGTH):
                y = y + 1
            with tf.Session(self.target) as session:
                elapsed, value = seconds(lambda: session.run(y, {x: 0}))
        assert value == CHAIN_LENGTH
        return elapsed

    def feed_and_fetch(self):
        elapsed, value = seconds(lambda: self.add_one(self.large))
        np.testing.assert_array_equal(value, self.large + 1)
        return elapsed


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    server = tf.distribute.Server({"localhost": [address]})
    print(address, flush=True)
    sys.stdin.read()
