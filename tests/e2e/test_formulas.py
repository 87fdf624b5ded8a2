"""Element-wise ops that run as one pass give the same bits as they do one by one."""

import numpy as np
import pytest

from tests.support.raw_client import Session, fails

UNARY = ["Neg", "Abs", "Tanh", "Sigmoid", "Relu", "Round", "Exp", "LeakyRelu"]
BINARY = ["AddV2", "Sub", "Mul", "Maximum", "RealDiv"]
NARROWER = ["int32", "uint8", "float16", "bool", "float64"]


@pytest.fixture
def unfused(stub):
    with Session(stub, disabled_passes=["elementwise"]) as session:
        yield session


def random_formula(session, seed):
    """Returns the fetches and the feeds. The operands broadcast, and lie in memory in many ways."""
    rng = np.random.default_rng(seed)
    full = rng.choice([1, 2, 7, 33, 70], rng.integers(0, 4)).tolist() + [rng.choice([1, 5, 300])]
    feeds, values = {}, [session.constant(np.float32(rng.normal()))]
    for _ in range(rng.integers(1, 14)):
        shape = [dim if rng.random() < 0.7 else 1 for dim in full][rng.integers(2) :]
        order = rng.permutation(len(shape)) if rng.random() < 0.4 else np.arange(len(shape))
        source = session.placeholder(np.float32, [None] * len(shape))
        feeds[source] = np.float32(rng.normal(0, 3, shape)).transpose(order)
        values.append(session.op("Transpose", source, np.argsort(order).astype(np.int32)))
    for _ in range(rng.integers(2, 40)):
        x, y, z = (values[-min(len(values), rng.geometric(0.3))] for _ in range(3))
        match rng.integers(6):
            case 0:
                value = session.op(str(rng.choice(UNARY)), x)
            case 1:
                value = session.op("SelectV2", session.op("Less", x, y), z, y)
            case 2:
                narrow = session.op("Cast", x, DstT=np.dtype(rng.choice(NARROWER)))
                value = session.op("Cast", narrow, DstT=np.dtype("float32"))
            case _:
                value = session.op(str(rng.choice(BINARY)), x, str(rng.choice(values)))
        values.append(value)
    return [values[-1], str(rng.choice(values))], feeds


@pytest.mark.parametrize("seed", range(60))
def test_random_formulas(session, unfused, seed):
    fused, plain = (s.run(*random_formula(s, seed)) for s in (session, unfused))
    for actual, expected in zip(fused, plain, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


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
