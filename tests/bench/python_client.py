"""Calls through the Python package, against a bare gRPC echo and TensorFlow's master, over TCP."""

import os
import sys
from contextlib import closing

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import grpc
import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue

from tests.bench import tensorflow_master
from tests.bench.tensorflow_master import ROUNDS
from tests.bench.turns import compare, median_seconds, seconds, started
from tests.support.daemon import BIN, Daemon
from tests.support.python_package import use_source_tree

use_source_tree()

import graphd  # noqa: E402


def echo_job(address):
    # The options of graphd's client, so that the floor is not the higher for them.
    options = [("grpc.enable_retries", 0), ("grpc.enable_http_proxy", 0)]
    # BytesValue has the fields of echo.proto's Payload.
    call = grpc.insecure_channel(address, options).unary_unary(
        "/graphd.bench.Echo/Unary", BytesValue.SerializeToString, BytesValue.FromString
    )
    payload = BytesValue(value=b"four")
    return lambda: median_seconds(lambda: call(payload).value == b"four")


class Jobs:
    """Each checks its result and returns its seconds."""

    def __init__(self, address):
        self.session = graphd.Session(address)
        self.x = self.session.placeholder("float32")
        self.plus_one = self.x + 1
        self.large = (np.arange(16 << 20) % 1000).astype(np.float32)

    def scalar(self):
        one = np.float32(1)
        return median_seconds(lambda: self.session.run(self.plus_one, {self.x: one}) == 2)

    def rounds(self, earlier=0):
        with graphd.Session(self.session.target) as session:
            x = session.placeholder("float32", [])

            def play(numbers):
                assert all(session.run(x + i, {x: 1}) == i + 1 for i in numbers)

            play(range(earlier))
            return seconds(lambda: play(range(earlier, earlier + ROUNDS)))[0]

    def last_rounds(self):
        return self.rounds(9 * ROUNDS)

    def feed_and_fetch(self):
        elapsed, value = seconds(lambda: self.session.run(self.plus_one, {self.x: self.large}))
        np.testing.assert_array_equal(value, self.large + 1)
        return elapsed


def measure(ours, echo, peer):
    return [
        compare("Python: x + 1 / echo", ours.scalar, echo, 40, within=1.2, row=2),
        compare("Python: x + 1 / TensorFlow", ours.scalar, peer.scalar, 15, at_least=2, row=2),
        compare(
            "Python: feed and fetch 64 MiB / TensorFlow",
            ours.feed_and_fetch,
            peer.feed_and_fetch,
            9,
            at_least=5,
            row=8,
        ),
        compare(
            "Python: add a node and run it, 1,000 times / TensorFlow",
            ours.rounds,
            peer.add_and_run,
            2,
            at_least=20,
            row=7,
        ),
        compare(
            "Python: rounds 9,001 to 10,000 / the first 1,000",
            ours.last_rounds,
            ours.rounds,
            3,
            within=1.2,
            row=7,
        ),
    ]


def main():
    with (
        Daemon() as daemon,
        started(BIN / "echo_server") as echo,
        started(sys.executable, "-m", tensorflow_master.__name__) as master,
        closing(tensorflow_master.Jobs(master.stdout.readline().strip())) as peer,
    ):
        results = measure(Jobs(daemon.address), echo_job(echo.stdout.readline().strip()), peer)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
