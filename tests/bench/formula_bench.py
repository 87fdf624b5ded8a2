"""Element-wise formulas on tensors in handles, RPC included, against XLA in process.

Usage: python -m tests.bench.formula_bench [WORD...]

A large result stays where it is on both sides. Each side's error is measured against NumPy in
double, and graphd's may not be the greater by more than rounding.
"""

import os
import statistics
import sys
import time
from functools import partial
from types import SimpleNamespace

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import numpy as np

from tests.bench.turns import ask, compare, seconds, started
from tests.support.daemon import BIN, Daemon
from tests.support.python_package import use_source_tree

use_source_tree()
jax.config.update("jax_enable_x64", True)

import graphd  # noqa: E402

TURNS = 9
TURN_SECONDS = 0.03
# Both sides' threads spin for a while after a call, and must not do so in the other's turn.
REST_SECONDS = 0.005
FUNCTIONS = {
    **{
        name: name.capitalize()
        for name in "tanh exp log log1p sin cos sqrt abs maximum minimum".split()
    },
    "where": "SelectV2",
    "greater": "Greater",
}
REDUCTIONS = "sum", "mean", "max", "min"


def in_graphd(session):
    def reduce(op, x, axis=None):
        axes = range(len(x.shape)) if axis is None else np.ravel(axis)
        return session.op(op, x, np.int32(axes))

    return SimpleNamespace(
        **{name: partial(session.op, op) for name, op in FUNCTIONS.items()},
        **{name: partial(reduce, name.capitalize()) for name in REDUCTIONS},
        sigmoid=partial(session.op, "Sigmoid"),
    )


def in_library(module, sigmoid):
    names = *FUNCTIONS, *REDUCTIONS
    return SimpleNamespace(**{name: getattr(module, name) for name in names}, sigmoid=sigmoid)


JAX = in_library(jax.numpy, jax.nn.sigmoid)
NUMPY = in_library(np, lambda x: 1 / (1 + np.exp(-x)))


def activations(m, v):
    return m.sum(m.tanh(2 * v + 1) * m.sigmoid(v) + m.exp(-v * v) / 2)


def logistic_loss(m, x, y):
    return m.mean(m.maximum(x, 0) - x * y + m.log1p(m.exp(-m.abs(x))))


def huber_loss(m, x, y):
    size = m.abs(x - y)
    return m.mean(m.where(m.greater(size, 1), size - 0.5, 0.5 * size * size), 1)


def polynomial(m, x):
    return ((((0.1 * x + 0.2) * x - 0.3) * x + 0.4) * x - 0.5) * x + 0.6


def wave(m, x, t):
    return m.sin(3 * x + t) * m.exp(-0.5 * m.abs(x)) + m.cos(x) / 3


def squared_distances(m, x, y):
    return m.sum((x - y) * (x - y), 2)


def kernel_density(m, x, y):
    return m.mean(m.exp(-2 * (x - y) * (x - y)), 1)


def channel_peaks(m, x, mean, scale):
    return m.max(m.abs((x - mean) * scale), 0)


def gated_cell(m, i, f, g, c):
    return m.tanh(m.sigmoid(f) * c + m.sigmoid(i) * m.tanh(g))


def entropy(m, x):
    return m.sum(m.abs(x) * m.log(m.abs(x) + 1e-3), (0, 2))


M = 1 << 20
# A formula, its type, and the shapes of its inputs. The first is the row of the table.
CASES = [
    (activations, "float32", [4 * M]),
    (activations, "float32", [300_007]),
    (activations, "float64", [M]),
    (logistic_loss, "float32", [2 * M], [2 * M]),
    (huber_loss, "float32", [2001, 999], [2001, 999]),
    (polynomial, "float32", [2 * M]),
    (wave, "float32", [1001, 999], [999]),
    (wave, "float64", [1001, 999], [1001, 1]),
    (squared_distances, "float32", [500, 1, 64], [1, 500, 64]),
    (squared_distances, "float32", [1000, 1, 3], [1, 1000, 3]),
    (kernel_density, "float32", [2000, 1], [3001]),
    (channel_peaks, "float32", [20_000, 200], [200], [200]),
    (gated_cell, "float32", *[[512, 1024]] * 4),
    (entropy, "float32", [64, 100, 333]),
]


def median_of_a_turn(call):
    time.sleep(REST_SECONDS)
    times, end = [], time.perf_counter() + TURN_SECONDS
    while len(times) < 3 or time.perf_counter() < end:
        times.append(seconds(call)[0])
    return statistics.median(times)


def measure(session, title, row, formula, dtype, *shapes):
    random = np.random.default_rng(0)
    arrays = [random.standard_normal(shape, dtype) for shape in shapes]
    feeds = {session.placeholder(dtype, x.shape): session.upload(x) for x in arrays}
    result = formula(in_graphd(session), *feeds)
    compiled, on_device = jax.jit(partial(formula, JAX)), jax.device_put(arrays)

    truth = formula(NUMPY, *(x.astype(np.longdouble if x.itemsize > 4 else float) for x in arrays))
    our_error, their_error = (
        np.abs(value - truth).max() / np.abs(truth).max()
        for value in (session.run(result, feeds), np.asarray(compiled(*on_device)))
    )
    if not our_error <= max(their_error, 4 * np.finfo(dtype).eps):
        sys.exit(f"{title} is off by {our_error}, and in XLA by {their_error}")

    def through_cpp():
        time.sleep(REST_SECONDS)
        return float(ask(client, TURN_SECONDS))

    through_python = partial(median_of_a_turn, lambda: session.run(result, feeds))
    in_xla = partial(median_of_a_turn, lambda: compiled(*on_device).block_until_ready())
    way = "keep" if truth.size > 10_000 else "fetch"
    names = [name for tensor, handle in feeds.items() for name in (tensor.name, str(handle))]
    command = BIN / "formula_bench", session.target, session.id, way, result.name, *names
    with started(*command) as client:
        met = compare(f"C++: {title} / XLA", through_cpp, in_xla, TURNS, 2 if row else 1, row=row)
    if row:
        met &= compare(f"Python: {title} / XLA", through_python, in_xla, TURNS, 1)
    return met


def main():
    met = []
    with Daemon() as daemon:
        for case in CASES:
            formula, dtype, *shapes = case
            shape = "x".join(map(str, np.broadcast_shapes(*shapes)))
            title = f"{formula.__name__.replace('_', ' ')}, {dtype} {shape}"
            if not sys.argv[1:] or any(word in title for word in sys.argv[1:]):
                with graphd.Session(daemon.address) as session:
                    met.append(measure(session, title, 10 if case is CASES[0] else None, *case))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
