"""Calls through the C++ client, against a bare gRPC echo and TensorFlow's master, over TCP."""

import os
import sys
from contextlib import closing

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

from tests.bench import tensorflow_master
from tests.bench.turns import ask, compare, started
from tests.support.daemon import BIN, Daemon


def measure(client, peer):
    def job(name):
        return lambda: float(ask(client, name))

    return [
        compare("C++: x + 1, unary / echo", job("unary"), job("echo unary"), 40, within=1.2, row=1),
        compare(
            "C++: x + 1, stream / echo", job("stream"), job("echo stream"), 40, within=1.2, row=1
        ),
        compare(
            "C++: 64 MiB handle kept anew / x + 1",
            job("keep identity"),
            job("unary"),
            40,
            within=1.2,
            row=9,
        ),
        compare(
            "C++: 1,000 dependent runs / TensorFlow",
            job("dependent runs"),
            peer.dependent_runs,
            9,
            at_least=20,
            row=4,
        ),
        compare(
            "C++: first run of 1,000 nodes / TensorFlow",
            job("first run"),
            peer.first_run,
            9,
            at_least=10,
            row=6,
        ),
        compare(
            "C++: add a node and run it, 1,000 times / TensorFlow",
            job("first rounds"),
            peer.add_and_run,
            2,
            at_least=20,
            row=7,
        ),
        compare(
            "C++: rounds 9,001 to 10,000 / the first 1,000",
            job("last rounds"),
            job("first rounds"),
            3,
            within=1.2,
            row=7,
        ),
        compare(
            "C++: feed and fetch 64 MiB / TensorFlow",
            job("feed and fetch"),
            peer.feed_and_fetch,
            9,
            at_least=5,
            row=8,
        ),
    ]


def main():
    with (
        Daemon() as graphd,
        started(BIN / "echo_server") as echo,
        started(sys.executable, "-m", tensorflow_master.__name__) as master,
        started(BIN / "rpc_bench", graphd.address, echo.stdout.readline().strip()) as client,
        closing(tensorflow_master.Jobs(master.stdout.readline().strip())) as peer,
    ):
        results = measure(client, peer)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
