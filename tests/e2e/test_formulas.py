"""Element-wise ops that run as one pass give the same bits as they do one by one."""

import numpy as np
import pytest

from tests.support.raw_client import Session, fails

UNARY = "Neg Abs Tanh Sigmoid Relu Round Exp LeakyRelu Square Log Sqrt Sin Softplus".split()
BINARY = ["AddV2", "Sub", "Mul", "Maximum", "RealDiv"]
NARROWER = ["int32", "uint8", "float16", "bool", "float64", "float32"]
REDUCTIONS = ["Sum", "Mean", "Prod", "Max", "Min"]
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-42]


def random_operand(session, rng, full, dtype, feeds):
    """It broadcasts to `full`, lies in memory in one of many ways, and may hold special values."""
    shape = [dim if rng.random() < 0.7 else 1 for dim in full][rng.integers(2) :]
    order = rng.permutation(len(shape)) if rng.random() < 0.4 else np.arange(len(shape))
    value = np.array(rng.normal(0, 3, shape), dtype)
    if value.size > 20 and rng.random() < 0.5:
        value.flat[rng.integers(value.size, size=len(SPECIAL))] = SPECIAL
    source = session.placeholder(dtype, [None] * len(shape))
    feeds[source] = value.transpose(order)
    return session.op("Transpose", source, np.argsort(order).astype(np.int32))


def random_formula(session, seed):
    """Returns the fetches and the feeds."""
    rng = np.random.default_rng(seed)
    dtype = np.dtype(["float32", "float32", "float64"][seed % 3])
    full = rng.choice([1, 2, 7, 33, 70], rng.integers(0, 3)).tolist()
    full += [rng.choice([1, 3, 64, 300, 1100] if len(full) < 2 else [1, 5, 130])]
    feeds, values = {}, [session.constant(dtype.type(rng.normal()))]
    values += [random_operand(session, rng, full, dtype, feeds) for _ in range(rng.integers(1, 14))]
    for _ in range(rng.integers(2, 40)):
        x, y, z = (values[-min(len(values), rng.geometric(0.3))] for _ in range(3))
        match rng.integers(8):
            case 0 | 1:
                value = session.op(str(rng.choice(UNARY)), x)
            case 2:
                value = session.op("SelectV2", session.op("Less", x, y), z, y)
            case 3:
                narrow = session.op("Cast", x, DstT=np.dtype(rng.choice(NARROWER)))
                value = session.op("Cast", narrow, DstT=dtype)
            case 4:
                value = session.op("RealDiv", x, dtype.type(rng.choice([2, -0.25, 3, 0, 2**-127])))
            case _:
                operands = rng.permutation([x, rng.choice(values)])
                value = session.op(str(rng.choice(BINARY)), *map(str, operands))
        values.append(value)
    finite = session.op("SelectV2", session.op("IsFinite", values[-1]), values[-1], values[0])
    whole = session.op("AddV2", [finite, values[-1]][seed % 2], np.zeros(full, dtype))
    axes = np.flatnonzero(rng.random(len(full)) < 0.6)
    reduced = session.op(str(rng.choice(REDUCTIONS)), whole, axes, keep_dims=seed % 4 == 0)
    return [[reduced], [values[-1], str(rng.choice(values))]], feeds


def results_of(session, build, *arguments):
    runs, feeds = build(session, *arguments)
    return [result for fetches in runs for result in session.run(fetches, feeds)]


def check_on_against_off(stub, session, *recipe):
    fused = results_of(session, *recipe)
    for passes in ["elementwise"], ["reduction"], ["elementwise", "reduction"]:
        with Session(stub, disabled_passes=passes) as other:
            for actual, expected in zip(fused, results_of(other, *recipe), strict=True):
                np.testing.assert_array_equal(actual, expected, strict=True)
    return fused


@pytest.mark.parametrize("seed", range(60))
def test_random_formulas(stub, session, seed):
    check_on_against_off(stub, session, random_formula, seed)


def reduced_differences(session, op, x, y, order):
    """Along every set of axes. x comes as a view of a tensor whose axes are in another order."""
    stored, other = session.placeholder(x.dtype), session.placeholder(y.dtype)
    view = session.op("Transpose", stored, np.argsort(order))
    combine = "Less" if op in ("All", "Any") else "Sub"
    runs = [[session.op(op, session.op(combine, view, other), axes)] for axes in axis_sets(x.ndim)]
    return runs, {stored: x.transpose(order), other: y}


def axis_sets(rank):
    return [np.flatnonzero(chosen) for chosen in np.ndindex((2,) * rank)]


@pytest.mark.parametrize(
    ("op", "dtype", "shape", "order"),
    [
        ("Sum", "float32", (3, 70, 1030), (0, 1, 2)),
        ("Sum", "int64", (2, 19, 5, 7), (0, 2, 3, 1)),
        ("Sum", "float32", (3, 0, 4), (0, 1, 2)),
        ("Max", "float16", (5000, 3), (0, 1)),
        ("Min", "int8", (70, 131), (1, 0)),
        ("Mean", "int16", (1, 4099), (0, 1)),
        ("All", "float32", (9, 300), (0, 1)),
        ("Any", "uint8", (300, 2), (0, 1)),
    ],
)
def test_a_closing_reduction_matches_numpy(stub, session, op, dtype, shape, order):
    rng = np.random.default_rng(0)
    x, y = (rng.integers(0, 99, each).astype(dtype) for each in (shape, shape[-1:]))
    results = check_on_against_off(stub, session, reduced_differences, op, x, y, order)
    values = x < y if op in ("All", "Any") else x - y
    for actual, axes in zip(results, axis_sets(x.ndim), strict=True):
        expected = getattr(np, op.lower())(values, tuple(axes)).astype(values.dtype)
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_a_reduction_is_part_of_the_pass_and_holds_nothing_whole(session):
    column, row = session.placeholder(np.float32), session.placeholder(np.float32)
    total = session.op("Max", session.op("Abs", session.op("Sub", column, row)), [1])
    # The differences would take more memory than the daemon may use.
    points = np.arange(50_000, dtype=np.float32)
    feeds = {column: points[:, None], row: points}
    np.testing.assert_array_equal(session.run(total, feeds), np.maximum(points, points[::-1]))
    feeds[row] = points[:9]
    assert [e.fused_with_next for e in session.trace([total], feeds)] == [True, True, False]


def test_a_bad_axis_is_blamed_on_the_reduction(session):
    x = session.placeholder(np.float32)
    total = session.op("Sum", session.op("Exp", x), [2], name="total")
    with fails("INDEX_OUT_OF_RANGE", "node 'total' (Sum)", node="total"):
        session.run(total, {x: np.ones(3, np.float32)})


def test_sums_of_known_shapes_join_a_chain(session):
    x, bias = session.placeholder(np.float32, [40, 30]), session.placeholder(np.float32, [30])
    last = session.op("Neg", session.op("AddN", session.op("BiasAdd", x, bias), x))
    feeds = {x: np.float32(np.arange(1200).reshape(40, 30)), bias: np.arange(30, dtype=np.float32)}
    np.testing.assert_array_equal(session.run(last, feeds), -2 * feeds[x] - feeds[bias])
    assert [event.fused_with_next for event in session.trace([last], feeds)] == [True, True, False]


def test_a_chain_is_one_pass_but_for_what_is_fetched(session):
    x = session.placeholder(np.float32)
    middle = session.op("Tanh", session.op("Exp", x))
    last = session.op("Mul", session.op("Sigmoid", middle), middle)
    feeds = {x: np.ones(3, np.float32)}
    passes = [event.fused_with_next for event in session.trace([last], feeds)]
    assert passes == [True, True, True, False]
    passes = [event.fused_with_next for event in session.trace([middle, last], feeds)]
    assert passes == [True, False, True, False]


def test_many_values_may_be_alive_at_once(session):
    x = session.placeholder(np.float64)
    terms = [session.op("Mul", x, np.float64(i)) for i in range(200)]
    total = terms[0]
    for term in terms[:0:-1]:
        total = session.op("Sub", term, total)
    value = np.arange(3000.0)
    np.testing.assert_array_equal(session.run(total, {x: value}), value * 100)


@pytest.mark.parametrize(
    ("op", "other", "reason"),
    [("AddV2", [1, 2, 3], "SHAPE_MISMATCH"), ("Div", [0], "DIVISION_BY_ZERO")],
)
def test_an_error_names_the_node_within_the_chain(session, op, other, reason):
    x, y = session.placeholder(np.int64), session.placeholder(np.int64)
    last = session.op("Abs", session.op(op, session.op("Neg", x), y, name="middle"))
    with fails(reason, f"node 'middle' ({op})", node="middle"):
        session.run(last, {x: np.array([1, 2]), y: np.array(other)})
