"""The throughput of 64 busy clients against that of 8, each with a session and a thread.

Usage: python -m tests.bench.crowd_bench
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from tests.bench.turns import compare, seconds
from tests.support import minilm
from tests.support.daemon import Daemon
from tests.support.python_package import use_source_tree

use_source_tree()

import graphd  # noqa: E402

FEW, MANY = 8, 64


def scalar(session):
    x = session.placeholder("float32", [])
    y = x + 1
    return lambda: session.run(y, {x: 1})


def sentence(length):
    def job(session):
        ones = np.ones((1, length), np.int64)
        feeds = dict.fromkeys(session.model.inputs.values(), ones)
        y = session.op("Mean", next(iter(session.model.outputs.values())), 1)
        return lambda: session.run(y, feeds)

    return job


# The title, the job, and the number of calls in a turn.
ROWS = [
    ("x + 1", scalar, 2560),
    ("MiniLM 1x5", sentence(5), 640),
    ("MiniLM 1x128", sentence(128), 128),
]


def measure(sessions, title, job, calls):
    clients = [job(session) for session in sessions]
    expected = clients[0]()

    def call(client, count):
        for _ in range(count):
            result = client()
        np.testing.assert_allclose(result, expected, atol=1e-5)

    def turn(count):
        with ThreadPoolExecutor(count) as pool:
            work = clients[:count], [calls // count] * count
            return seconds(lambda: list(pool.map(call, *work)))[0] / calls

    title = f"{title}, a call of {MANY} clients / of {FEW}"
    return compare(title, lambda: turn(MANY), lambda: turn(FEW), 5, at_least=1)


def main():
    with Daemon(f"--model=minilm={minilm.model_path()}") as daemon, ExitStack() as stack:
        sessions = [
            stack.enter_context(graphd.Session(daemon.address, model="minilm")) for _ in range(MANY)
        ]
        return 0 if all([measure(sessions, *row) for row in ROWS]) else 1


if __name__ == "__main__":
    sys.exit(main())
