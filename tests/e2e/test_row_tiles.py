"""The pass that runs tall tensors tile by tile, against the plan without it."""

import numpy as np
import pytest

from tests.support.raw_client import PartialRun, Session

ITEMS, SLOTS = 499, 23  # No tile divides them.
ROWS = ITEMS * SLOTS


class Graph:
    def __init__(self, session, dtype=np.float64):
        self.session, self.op, self.dtype = session, session.op, dtype
        self.random = np.random.default_rng(5)
        self.feeds = {}

    def array(self, *shape):
        return (self.random.standard_normal(shape) / 3).astype(self.dtype)

    def input(self, *shape):
        array = self.array(*shape)
        if array.size > 10_000:
            array.flat[[7, 1001, -1]] = np.nan, np.inf, -np.inf
        name = self.session.placeholder(self.dtype, shape)
        self.feeds[name] = self.session.upload(array)
        return name

    def layer(self, x, inputs, outputs):
        product = self.op("MatMul", x, self.array(inputs, outputs))
        return self.op("Tanh", self.op("BiasAdd", product, self.array(outputs)))

    def tall(self):
        x = self.layer(self.input(ROWS, 3), 3, 50)
        return x, self.op("AddV2", self.layer(x, 50, 100), self.op("ConcatV2", x, x, 1))


def pooled(g):
    x, wide = g.tall()
    items = g.op("Reshape", wide, [ITEMS, SLOTS, 100])
    weights = g.op("Transpose", g.input(ITEMS, SLOTS, 4), [0, 2, 1])
    return [
        g.op("Slice", x, [0, 3], [-1, 20]),
        g.op("Sum", g.op("BatchMatMulV2", weights, items), [-1]),
    ]


def sliced_and_padded(g):
    _, wide = g.tall()
    halves = [g.op("Slice", wide, np.int32([0, at]), np.int32([-1, 50])) for at in (0, 50)]
    total = g.op("AddN", *halves, g.input(ROWS, 50))
    product = g.op("MatMul", g.op("Softmax", total), g.input(7, 50), transpose_b=True)
    return [g.op("Pad", g.op("Mul", product, g.input(1, 7)), [[0, 0], [2, 1]])]


def across_rows(g):
    """What mixes the rows lies between two groups, and one also feeds the other directly."""
    x, wide = g.tall()
    centred = g.op("Sub", wide, g.op("Sum", g.op("Slice", x, [99, 0], [9, 9]), [0, 1]))
    narrow = g.layer(g.layer(centred, 100, 100), 100, 5)
    shifted = g.op("Slice", narrow, [1, 0], [-1, -1])
    return [shifted, g.op("Sum", narrow, [0])]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("build", [pooled, sliced_and_padded, across_rows])
def test_results_agree(session, stub, build, dtype):
    with Session(stub, disabled_passes=["row_tiles"]) as plain:
        results = []
        for graph in (Graph(plain, dtype), Graph(session, dtype)):
            fetches = build(graph)
            results.append(graph.session.run(fetches, graph.feeds))
            ops = [event.op for event in graph.session.trace(fetches, graph.feeds)]
            assert ("_RowTiles" in ops) == (graph.session is session)
    tolerance = 100 * np.finfo(dtype).eps
    for expected, actual in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, strict=True)


def test_a_partial_run_needs_only_the_feeds_of_its_fetch(session):
    graph = Graph(session)
    _, wide = graph.tall()
    first_feeds = dict(graph.feeds)
    early = graph.op("Sum", wide, [1])
    late = graph.op("Sum", graph.op("Mul", wide, graph.input(ROWS, 100)), [1])
    run = PartialRun(session, [early, late], list(graph.feeds))
    np.testing.assert_allclose(run.step([early], first_feeds), session.run([early], first_feeds))
    run.abort()
