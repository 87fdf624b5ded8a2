"""Seeded random graphs give NumPy's results, however they are run."""

import re

import grpc
import numpy as np
import pytest

from tests.support.protocol import pb
from tests.support.raw_client import PartialRun, Session, keep, node

SIDE = 5
CONSTANTS = {
    "swap": np.int32([1, 0]),
    "last": np.int32([-1]),
    "square": np.int32([SIDE, SIDE]),
    "axis": np.int32(0),
    "order": np.int32([3, 3, 0, 4, 1]),
}
# Each maps square matrices to one: op, matrices taken, further inputs, attributes, NumPy.
OPS = [
    ("AddV2", 2, [], {}, np.add),
    ("Sub", 2, [], {}, np.subtract),
    ("Mul", 2, [], {}, np.multiply),
    ("Maximum", 2, [], {}, np.maximum),
    ("Neg", 1, [], {}, np.negative),
    ("Abs", 1, [], {}, np.abs),
    ("Relu", 1, [], {}, lambda x: np.maximum(x, 0)),
    ("Identity", 1, [], {}, lambda x: x),
    ("Reshape", 1, ["square"], {}, lambda x: x),
    ("Transpose", 1, ["swap"], {}, np.transpose),
    ("ReverseV2", 1, ["last"], {}, np.fliplr),
    ("GatherV2", 1, ["order", "axis"], {}, lambda x: x[CONSTANTS["order"]]),
    ("Cumsum", 1, ["axis"], {}, lambda x: np.cumsum(x, 0, dtype=x.dtype)),
    ("MatMul", 2, [], {}, np.matmul),
    ("MatMul", 2, [], {"transpose_b": True}, lambda a, b: a @ b.T),
    ("Square", 1, [], {}, np.square),
    ("AddN", 2, [], {}, np.add),
]
REDUCTIONS = {"Sum": np.sum, "Max": np.max, "Min": np.min}


class RandomGraph:
    """Its values are small whole numbers, so every order of arithmetic gives the same bits."""

    def __init__(self, seed, special=False):
        self.random = random = np.random.default_rng(seed)
        dtype = np.dtype(["float32", "float64", "int32", "int64", "float16"][seed % 5])
        self.nodes = [node(name, "Const", value=value) for name, value in CONSTANTS.items()]
        self.values, self.feeds, self.needs = {}, {}, {}
        for i in range(6):
            name = f"leaf{i}"
            value = self.values[name] = random.integers(-2, 3, (SIDE, SIDE)).astype(dtype)
            if special and dtype.kind == "f" and i % 2:
                value[random.integers(SIDE), random.integers(SIDE)] = [np.nan, np.inf, -np.inf][
                    i // 2
                ]
            self.needs[name] = {name} if i < 4 else set()
            if i < 4:
                self.feeds[name] = value
                shape = [[SIDE, SIDE], [None, None], pb.Shape(unknown_rank=True)][i % 3]
                self.nodes.append(node(name, "Placeholder", dtype=dtype, shape=shape))
            else:
                self.nodes.append(node(name, "Const", value=value))
        while len(self.values) < 50:
            with np.errstate(invalid="ignore"):
                self.add_node() if random.random() < 0.85 else self.add_reduction()
        self.fetches = [str(name) for name in random.choice(list(self.values), 6, replace=False)]

    def add_node(self):
        op, count, further, attrs, compute = OPS[self.random.integers(len(OPS))]
        inputs = [str(name) for name in self.random.choice(list(self.values)[-12:], count)]
        value = compute(*(self.values[name] for name in inputs))
        self.add_if_small(value, inputs, lambda name: [node(name, op, *inputs, *further, **attrs)])

    def add_reduction(self):
        """Reduces a product of two matrices, and takes that from the first of them."""
        op, axis = (str(self.random.choice(x)) for x in (list(REDUCTIONS), ["axis", "last"]))
        x, y = inputs = [str(name) for name in self.random.choice(list(self.values)[-12:], 2)]
        product = self.values[x] * self.values[y]
        total = REDUCTIONS[op](product, CONSTANTS[axis].item(), keepdims=True).astype(product.dtype)

        def nodes(name):
            yield node(f"{name}/product", "Mul", x, y)
            yield node(f"{name}/total", op, f"{name}/product", axis, keep_dims=True)
            yield node(name, "Sub", x, f"{name}/total")

        self.add_if_small(self.values[x] - total, inputs, nodes)

    def add_if_small(self, value, inputs, nodes):
        finite = value[np.isfinite(value)]
        if finite.size > value.size / 2 and np.abs(finite).max() <= 18:
            name = f"n{len(self.values)}"
            self.nodes += nodes(name)
            self.values[name] = value
            self.needs[name] = set().union(*(self.needs[name] for name in inputs))

    def check(self, fetches, results):
        for fetch, result in zip(fetches, results, strict=True):
            np.testing.assert_array_equal(result, self.values[fetch], strict=True)


def run_whole(session, graph):
    for _ in range(2):
        graph.check(graph.fetches, session.run(graph.fetches, graph.feeds))


def run_through_handles(session, graph):
    feeds = {name: session.upload(value) for name, value in graph.feeds.items()}
    kept = session.run([keep(fetch) for fetch in graph.fetches], feeds)
    graph.check(graph.fetches, [session.download(handle, release=True) for handle in kept])
    graph.check(feeds, [session.download(handle, release=True) for handle in feeds.values()])


def run_in_steps(session, graph):
    run = PartialRun(session, graph.fetches, list(graph.feeds))
    fed, left, ran = set(), list(graph.fetches), []
    for name in map(str, graph.random.permutation(list(graph.feeds))):
        fed.add(name)
        eagerness = 1 if len(fed) == len(graph.feeds) else 0.7
        ready = [f for f in left if graph.needs[f] <= fed and graph.random.random() < eagerness]
        left = [fetch for fetch in left if fetch not in ready]
        graph.check(ready, run.step(ready, {name: graph.feeds[name]}, trace=True))
        ran += run.reply.trace.events
    assert run.reply.finished
    assert len(ran) == len(session.trace(graph.fetches, graph.feeds))


@pytest.mark.parametrize("seed", range(60))
def test_every_way_of_running_agrees(stub, seed):
    graph = RandomGraph(seed)
    before = stub.ListDevices(pb.ListDevicesRequest()).memory_bytes
    for disabled, devices in ([], [""]), (["all"], [""]), ([], ["", "cpu:0", "cpu:1"]):
        for each in graph.nodes:
            each.device = graph.random.choice(devices)
        with Session(stub, disabled_passes=disabled, graph={"nodes": graph.nodes}) as session:
            held = []
            for _ in range(2):
                for run in run_whole, run_through_handles, run_in_steps:
                    run(session, graph)
                held.append(session.stats().memory_bytes)
            # Only constants and their folded and packed forms stay, and they do not grow.
            assert (held[1], session.stats().handles) == (held[0], 0)
    assert stub.ListDevices(pb.ListDevicesRequest()).memory_bytes == before


@pytest.fixture(scope="module")
def passes(stub):
    """The daemon lists them when it is given a wrong name."""
    with pytest.raises(grpc.RpcError) as refusal:
        Session(stub, disabled_passes=["?"])
    names = re.split(", | and ", refusal.value.details().split("there are ")[1])
    assert {"fold", "elementwise", "reduction"} <= set(names)
    return names


@pytest.mark.parametrize("seed", range(30))
def test_no_pass_changes_a_result_even_if_it_is_not_finite(stub, passes, seed):
    graph = RandomGraph(seed, special=True)
    for disabled in [[], *([name] for name in passes)]:
        with Session(stub, disabled_passes=disabled, graph={"nodes": graph.nodes}) as session:
            graph.check(graph.fetches, session.run(graph.fetches, graph.feeds))
