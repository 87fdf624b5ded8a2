"""The epilogue, attention and rotary passes, against the plan without them."""

import numpy as np
import pytest

from tests.support.raw_client import fails


class Graph:
    """Builds on a session, with placeholders for seeded arrays."""

    def __init__(self, session, dtype, knows_shapes):
        self.session, self.dtype, self.knows_shapes = session, dtype, knows_shapes
        self.op = session.op
        self.feeds = {}
        self.rng = np.random.default_rng(3)

    def array(self, *shape):
        return (self.rng.standard_normal(shape) / 2).astype(self.dtype)

    def feed(self, array):
        shape = array.shape if self.knows_shapes else [None] * array.ndim
        name = self.session.placeholder(array.dtype, shape)
        self.feeds[name] = array
        return name

    def input(self, *shape):
        return self.feed(self.array(*shape))

    def product(self):
        return self.op("BatchMatMulV2", self.input(2, 11, 30), self.array(30, 53))

    def add(self, x, *shape):
        return self.op("AddV2", x, self.input(*shape))

    def heads(self, positions, order=(0, 2, 1, 3)):
        return self.op("Transpose", self.input(2, positions, 3, 16), list(order))

    def scores(self, rows=19, positions=23):
        return self.op("BatchMatMulV2", self.heads(rows), self.heads(positions, (0, 2, 3, 1)))

    def attend(self, logits, positions=23):
        return self.op("BatchMatMulV2", self.op("Softmax", logits), self.heads(positions))


@pytest.fixture(params=[(np.float32, False), (np.float32, True), (np.float64, False)], ids=str)
def kernels_of(request, session, unoptimised):
    """Checks a graph's results with and without passes, and returns the ops that ran with them."""

    def run(build):
        results = []
        for graph in (Graph(each, *request.param) for each in (unoptimised, session)):
            fetches = build(graph)
            fetches = fetches if isinstance(fetches, list) else [fetches]
            results.append(graph.session.run(fetches, graph.feeds))
        tolerance = 100 * np.finfo(graph.dtype).eps
        for expected, actual in zip(*results, strict=True):
            np.testing.assert_allclose(actual, expected, tolerance, tolerance, strict=True)
        ops = [event.op for event in session.trace(fetches, graph.feeds)]
        return [op for op in ops if op != "Transpose"]

    return run


@pytest.mark.parametrize(
    ("activation", "attrs"),
    [("Relu", {}), ("Tanh", {}), ("Sigmoid", {}), ("Gelu", {}), ("Gelu", {"approximate": True})],
)
@pytest.mark.parametrize("has_bias", [False, True])
def test_bias_activation_and_residual(kernels_of, has_bias, activation, attrs):
    def build(g):
        x = g.add(g.product(), 53) if has_bias else g.product()
        return g.op("AddV2", g.input(2, 11, 53), g.op(activation, x, **attrs))

    assert kernels_of(build) == ["_FusedMatMul"]


@pytest.mark.parametrize("shape", [(), (53,), (1, 1, 53), (11, 1), (2, 11, 53), (3, 1, 1, 53)])
def test_addends_broadcast_in_every_way(kernels_of, shape):
    assert kernels_of(lambda g: g.add(g.product(), *shape)) == ["_FusedMatMul"]
    assert kernels_of(lambda g: g.add(g.add(g.product(), 53), *shape)) == ["_FusedMatMul"]
    assert kernels_of(lambda g: g.op("Tanh", g.add(g.product(), *shape))) == ["_FusedMatMul"]


@pytest.mark.parametrize("size", [(1, 40, 200), (200, 40, 1), (3, 0, 5), (0, 3, 5), (90, 1100, 99)])
@pytest.mark.parametrize("transposes", [False, True])
def test_each_method_of_multiplying_runs_the_epilogue(kernels_of, transposes, size):
    def build(g):
        a, b = g.array(*size[:2]) / 4, g.array(*size[1:])
        operands = [g.feed(x.T.copy() if transposes else x) for x in (a, b)]
        product = g.op("MatMul", *operands, transpose_a=transposes, transpose_b=transposes)
        return g.add(g.op("Relu", g.add(product, size[2])), size[0], size[2])

    assert kernels_of(build) == ["_FusedMatMul"]


def test_nan_and_infinity_pass_through_the_epilogue(kernels_of):
    def build(g):
        bias = g.array(53)
        bias[:3] = np.nan, np.inf, -np.inf
        return [g.op(f, g.op("BiasAdd", g.product(), bias)) for f in ["Relu", "Gelu", "Tanh"]]

    assert kernels_of(build) == ["_FusedMatMul"] * 3


def test_what_an_epilogue_must_leave_alone(kernels_of):
    def shared(g):
        product = g.product()
        return [product, g.add(product, 53)]

    def doubled(g):
        product = g.product()
        return g.op("AddV2", product, product)

    def channels_first(g):
        product = g.op("BatchMatMulV2", g.input(2, 5, 3), g.array(3, 5))
        return g.op("BiasAdd", product, g.array(5), data_format="NCHW")

    def integers(g):
        square = g.feed(np.arange(9, dtype=np.int32).reshape(3, 3))
        return g.op("AddV2", g.op("MatMul", square, square), square)

    assert kernels_of(shared) == kernels_of(doubled) == ["BatchMatMulV2", "AddV2"]
    assert kernels_of(channels_first) == ["BatchMatMulV2", "BiasAdd"]
    assert kernels_of(integers) == ["MatMul", "AddV2"]
    assert kernels_of(lambda g: g.op("Relu", g.op("Tanh", g.product()))) == ["_FusedMatMul", "Relu"]
    late = kernels_of(lambda g: g.op("Relu", g.add(g.add(g.product(), 53), 2, 11, 53)))
    assert late == ["_FusedMatMul", "Relu"]


def test_fusing_hides_no_error(session):
    g = Graph(session, np.float32, knows_shapes=False)
    with fails("SHAPE_MISMATCH", "channels"):
        session.run(g.op("BiasAdd", g.product(), g.input(1)), g.feeds)
    with fails("SHAPE_MISMATCH", "do not broadcast"):
        session.run(g.add(g.product(), 52), g.feeds)
    with fails("SHAPE_MISMATCH", "inner dimensions are 23 and 22"):
        session.run(g.attend(g.scores(), positions=22), g.feeds)
    x = session.placeholder(np.float32)
    with fails("SHAPE_MISMATCH", "rank 2"):
        session.run(g.op("Relu", g.op("MatMul", x, x)), {x: g.array(2, 2, 2)})


@pytest.mark.parametrize("mask", [None, (), (2, 1, 1, 23), (19, 23), (19, 1), (4, 1, 1, 1, 23)])
def test_attention(kernels_of, mask):
    def build(g):
        logits = g.op("RealDiv", g.scores(), g.dtype(4))
        return g.attend(logits if mask is None else g.add(logits, *mask))

    assert kernels_of(build) == ["_Attention"]


@pytest.mark.parametrize(("rows", "positions"), [(1, 1), (1, 300), (5, 0), (0, 5), (150, 1100)])
def test_attention_at_any_length(kernels_of, rows, positions):
    def build(g):
        return g.attend(g.add(g.scores(rows, positions), rows, positions), positions)

    assert kernels_of(build) == ["_Attention"]


def test_attention_with_scaled_operands(kernels_of):
    def build(g):
        queries, keys = (g.op("Mul", g.dtype(0.6), g.heads(count)) for count in (19, 23))
        return g.attend(g.op("BatchMatMulV2", queries, keys, adj_y=True))

    assert kernels_of(build) == ["_Attention"]


@pytest.mark.parametrize("depth", [0, 7])
def test_a_mask_may_widen_the_scores(kernels_of, depth):
    def build(g):
        return g.attend(g.add(g.op("MatMul", g.input(1, depth), g.input(depth, 1)), 19, 23))

    assert kernels_of(build) == ["_Attention"]


@pytest.mark.parametrize("nan_becomes", [None, 0, 1])
def test_masks_of_infinity_and_the_lowest_float(kernels_of, nan_becomes):
    def build(g):
        mask = np.where(np.tri(19, 23), 0, -np.inf).astype(g.dtype)
        mask[4], mask[5], mask[6, 2] = -np.inf, np.finfo(g.dtype).min, np.nan
        weights = g.op("Softmax", g.op("AddV2", mask, g.scores()))
        if nan_becomes is not None:
            weights = g.op("SelectV2", g.op("IsNan", weights), g.dtype(nan_becomes), weights)
        return g.op("BatchMatMulV2", weights, g.heads(23))

    assert (kernels_of(build) == ["_Attention"]) == (nan_becomes != 1)


def test_what_is_not_attention(kernels_of):
    def weights_fetched(g):
        weights = g.op("Softmax", g.scores())
        return [weights, g.op("BatchMatMulV2", weights, g.heads(23))]

    def weights_transposed(g):
        return g.op("BatchMatMulV2", g.op("Softmax", g.scores(23, 23)), g.heads(23), adj_x=True)

    def weights_on_the_right(g):
        return g.op("BatchMatMulV2", g.input(5, 19), g.op("Softmax", g.scores()))

    for build in [
        weights_fetched,
        weights_transposed,
        weights_on_the_right,
        lambda g: g.attend(g.op("Mul", g.scores(), g.array(23))),
        lambda g: g.attend(g.op("RealDiv", g.dtype(0), g.scores())),
        lambda g: g.attend(g.op("RealDiv", g.scores(), g.dtype(0))),
        lambda g: g.attend(g.op("Mul", g.add(g.scores(), 23), g.dtype(0.25))),
    ]:
        assert "Softmax" in kernels_of(build)


def repeated(g, positions, copies=3, axis=2):
    """Two heads, each for `copies` query heads, as exporters spell it."""
    cache = g.op("ExpandDims", g.input(2, 2, positions, 16), axis)
    shape = [2, 2, positions, 16]
    shape.insert(axis, copies)
    return g.op("Reshape", g.op("BroadcastTo", cache, shape), [2, 2 * copies, positions, 16])


@pytest.mark.parametrize(("rows", "positions"), [(1, 1), (1, 70), (19, 23), (16, 16), (3, 0)])
@pytest.mark.parametrize("axis", [1, 2, 3, 4])
def test_heads_that_share_keys_and_values(kernels_of, rows, positions, axis):
    def build(g):
        keys = g.op("Transpose", repeated(g, positions, axis=axis), [0, 1, 3, 2])
        weights = g.op("Softmax", g.op("BatchMatMulV2", g.input(2, 6, rows, 16), keys))
        return g.op("BatchMatMulV2", weights, repeated(g, positions, axis=axis))

    assert kernels_of(build).count("_RepeatMatrices") == 2


@pytest.mark.parametrize("order", [(1, 0, 2, 3), (0, 2, 1, 3), (0, 1, 3, 2)])
def test_shared_heads_may_be_rearranged_and_read_by_others(kernels_of, order):
    def build(g):
        heads = repeated(g, 6)
        cache = g.op("Transpose", heads, list(order))
        weights = g.op("Softmax", g.op("BatchMatMulV2", cache, cache, adj_y=True))
        return [g.op("BatchMatMulV2", weights, cache), g.op("Neg", heads), cache]

    assert "_RepeatMatrices" in kernels_of(build)


def halves_by_slices(g, x, begins=(0, 8), **masks):
    masks = masks or {"begin_mask": 7, "end_mask": 7}
    return [
        g.op("StridedSlice", x, [0, 0, 0, b], [1, 1, 1, b + 8], [1] * 4, **masks) for b in begins
    ]


def halves_after_ellipsis(g, x):
    first = g.op("StridedSlice", x, [0, 0], [0, 8], [1, 1], ellipsis_mask=1, begin_mask=2)
    return first, g.op("StridedSlice", x, [0, -8], [0, 0], [1, 1], ellipsis_mask=1, end_mask=2)


@pytest.mark.parametrize(
    ("halves", "fuses"),
    [
        (halves_by_slices, True),
        (halves_after_ellipsis, True),
        (lambda g, x: g.session.multi_op("Split", -1, x, num_split=2), True),
        (lambda g, x: g.session.multi_op("SplitV", x, [8, 8], 3, num_split=2), True),
        (lambda g, x: halves_by_slices(g, x, (8, 0)), False),
        (lambda g, x: halves_by_slices(g, x, (0, 7)), False),
        (lambda g, x: halves_by_slices(g, x, begin_mask=7, end_mask=5), False),
        (lambda g, x: halves_by_slices(g, g.op("Abs", x)), False),
    ],
)
@pytest.mark.parametrize("table", [(2, 1, 19, 16), (19, 1), (4, 1, 1, 1, 16)])
def test_rotary_embeddings(kernels_of, halves, fuses, table):
    def build(g):
        values = g.array(2, 19, 3, 16)
        values[0, 0, 0, :3] = np.nan, np.inf, -np.inf
        rows = g.session.placeholder(g.dtype, [None, None, None, 16])
        g.feeds[rows] = values
        x = g.op("Transpose", rows, [0, 2, 1, 3])
        first, second = halves(g, x)
        turned = g.op("ConcatV2", g.op("Neg", second), first, -1)
        return g.op("AddV2", g.op("Mul", g.input(*table), turned), g.op("Mul", x, g.input(*table)))

    assert (kernels_of(build) == ["_Rotary"]) == fuses
