"""TensorFlow's own client, on graphd and on TensorFlow's master, over TCP."""

import os
import sys
from contextlib import ExitStack

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow.compat.v1 as tf

from tests.bench import tensorflow_master
from tests.bench.tensorflow_master import CHAIN_LENGTH, ROUNDS
from tests.bench.turns import compare, median_seconds, seconds, started
from tests.support.daemon import Daemon
from tests.tensorflow import programs

tf.logging.set_verbosity("ERROR")

STEPS_A_TURN = 10
TARGETS = {programs.perceptron: (2, 12)}  # Of training programs; the others must be no slower.


def scalar(session):
    x = tf.placeholder(tf.float32, [])
    y = x + 1
    return lambda: median_seconds(lambda: session.run(y, {x: 1}) == 2)


def scalar_callable(session):
    x = tf.placeholder(tf.float32, [])
    add_one = session.make_callable(x + 1, [x])
    return lambda: median_seconds(lambda: add_one(1) == 2)


def partial_run(session):
    a, b = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [])
    first = a + 1
    second = first * b

    def run():
        handle = session.partial_run_setup([first, second], [a, b])
        session.partial_run(handle, first, {a: 1})
        return session.partial_run(handle, second, {b: 3}) == 6

    return lambda: median_seconds(run)


def chain(session):
    x = y = tf.placeholder(tf.float32, [])
    for _ in range(CHAIN_LENGTH // 2):  # TensorFlow would make one product of a chain of sums.
        y = y * x + x
    return lambda: median_seconds(lambda: session.run(y, {x: 1}) == CHAIN_LENGTH // 2 + 1)


def node_of_chain(session):
    long, short = chain(session), scalar(session)
    return lambda: max(long() - short(), 1e-6)  # Noise must not make it negative.


def add_and_run(session):
    def turn():
        with tf.Graph().as_default(), tf.Session(session.sess_str) as fresh:
            x = tf.placeholder(tf.float32, [])
            elapsed, values = seconds(lambda: [fresh.run(x + i, {x: 1}) for i in range(ROUNDS)])
        assert values == list(range(1, ROUNDS + 1))
        return elapsed

    return turn


def loop(session):
    n = tf.placeholder(tf.int32, [])
    _, total = tf.while_loop(lambda i, _: i < n, lambda i, total: (i + 1, total + i), (0, 0))

    def turn():
        elapsed, value = seconds(lambda: session.run(total, {n: 10_000}))
        assert value == sum(range(10_000))
        return elapsed

    return turn


def training(model):
    def job(session):
        tf.set_random_seed(1)
        loss, step, feeds = model()
        session.run(tf.global_variables_initializer())

        def turn():
            return (
                seconds(lambda: [session.run(step, feeds) for _ in range(STEPS_A_TURN)])[0]
                / STEPS_A_TURN
            )

        turn.result = [session.run([loss, step], feeds)[0] for _ in range(3)]
        return turn

    return job


# The title, the job, the number of turns, the least speed and the row of the table.
ROWS = [
    ("x + 1", scalar, 15, 1.5, 3),
    ("x + 1, as a callable", scalar_callable, 15, 1.5, None),
    ("a partial run of two steps", partial_run, 9, 1.5, 3),
    ("a chain of 1,000 scalar nodes", chain, 9, 2, 5),
    ("that chain, less the time of x + 1", node_of_chain, 15, 5, 5),
    ("add a node and run it, 1,000 times", add_and_run, 2, 4, 7),
    ("a loop of 10,000 turns", loop, 9, 20, 11),
    *(
        (f"a training step: {m.__name__}", training(m), 15, *TARGETS.get(m, (1, None)))
        for m in programs.MODELS
    ),
]


def measure(targets, title, job, turns, at_least, row):
    config = tf.ConfigProto(isolate_session_state=True)
    with ExitStack() as stack:
        sides = []
        for target in targets:
            with tf.Graph().as_default():
                session = tf.Session(target, config=config)
                stack.callback(session.close)
                sides.append(job(session))
        np.testing.assert_allclose(*(getattr(side, "result", 0) for side in sides), rtol=1e-3)
        return compare(f"TensorFlow's client: {title}", *sides, turns, at_least=at_least, row=row)


def main():
    """Arguments choose the rows whose titles contain one of them."""
    rows = [row for row in ROWS if any(word in row[0] for word in sys.argv[1:] or [""])]
    with Daemon() as daemon, started(sys.executable, "-m", tensorflow_master.__name__) as master:
        targets = [f"grpc://{a}" for a in (daemon.address, master.stdout.readline().strip())]
        return 0 if all([measure(targets, *row) for row in rows]) else 1


if __name__ == "__main__":
    sys.exit(main())
