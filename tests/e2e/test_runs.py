import numpy as np
import pytest

from tests.support.daemon import Daemon
from tests.support.protocol import Stub, decode_shape, encode_attr, pb
from tests.support.raw_client import Session, fails, keep, node

i32, f32 = np.int32, np.float32


def add_formula(session, a, b, c):
    """((A+B)/3)·(C/2), with its parts named."""
    session.op("AddV2", a, b, name="sum")
    session.op("RealDiv", "sum", f32(3), name="third")
    session.op("RealDiv", c, f32(2), name="half")
    session.op("Mul", "third", "half", name="product")


def test_a_run_executes_only_what_its_fetches_need(session):
    feeds = {session.placeholder(f32, []): f32(value) for value in (3, 9, 4)}
    add_formula(session, *feeds)
    assert session.run("product", feeds) == 8
    assert session.run(["sum", "third", "half"], feeds) == [12, 4, 2]
    before = session.stats().nodes_executed
    assert [event.node for event in session.trace(["third"], feeds)] == ["sum", "third"]
    assert session.stats().nodes_executed == before + 2


def test_constants_are_folded_unless_that_is_switched_off(session, unoptimised):
    for s, executed in (session, []), (unoptimised, ["sum", "third"]):
        add_formula(s, f32(3), f32(9), f32(4))
        assert s.run(["product", "sum", "third", "half"]) == [8, 12, 4, 2]
        assert [event.node for event in s.trace(["third"])] == executed


def test_common_subexpressions_run_once(session):
    x = session.placeholder(f32)
    twins = [session.op("Mul", session.op("Exp", x), f32(2)) for _ in range(2)]
    assert [event.op for event in session.trace(twins, {x: f32(1)})] == ["Exp", "Mul"]


def test_constants_that_only_compare_equal_are_not_merged(session):
    x = session.placeholder(f32)
    quotients = [session.op("RealDiv", x, f32(zero)) for zero in (0.0, -0.0)]
    assert session.run(quotients, {x: f32(1)}) == [np.inf, -np.inf]


def test_a_chain_works_in_place():
    with Daemon("--memory-limit=6MiB") as daemon, Session(Stub(daemon.address)) as session:
        y = x = session.placeholder(f32)
        for _ in range(20):
            y = session.op("Neg", y)
        assert session.run(session.op("Sum", y, i32(0)), {x: np.ones(1 << 20, f32)}) == 1 << 20


def test_equal_large_constants_share_their_memory(session):
    weights = np.arange(10_000, dtype=f32)
    session.constant(weights)
    session.constant(weights.reshape(100, 100))
    assert session.stats().memory_bytes == weights.nbytes


def test_any_tensor_can_be_fed_and_shapes_follow(session):
    x = session.placeholder(f32, [6])
    shape = session.constant(i32([2, 3]))
    reshaped = session.op("Reshape", session.op("Neg", x, name="negated"), shape)
    seen_shape = session.op("Shape", reshaped)
    assert session.shape(reshaped) == (2, 3)
    feeds = {"negated": np.arange(4, dtype=f32), shape: i32([4, 1, 1])}
    assert session.run(seen_shape, feeds).tolist() == [4, 1, 1]
    assert session.run(seen_shape, {x: np.zeros(6, f32)}).tolist() == [2, 3]


def test_one_output_of_a_node_can_be_fed(session):
    left, right = session.multi_op("Split", i32(0), i32([1, 2]), num_split=2)
    assert session.run(session.op("Sub", left, right), {right: i32([10])}).tolist() == [-9]


def test_changing_shapes_reuse_one_plan(session):
    x = session.placeholder(f32, [None])
    y = session.op("Tanh", x)
    assert [len(session.run(y, {x: np.zeros(n, f32)})) for n in range(50)] == list(range(50))
    assert session.stats().cached_plans == 1


def test_the_plan_cache_is_bounded(session):
    session.extend(node(f"c{i}", "Const", value=i32(i)) for i in range(1100))
    assert [session.run(f"c{i}") for i in range(1100)] == list(range(1100))
    assert session.stats().cached_plans == 1024


def test_nodes_may_come_in_any_order_and_with_the_run(session):
    nodes = [node("y", "Neg", "x"), node("x", "Const", value=i32([1, 2]))]
    assert session.run("y", graph={"nodes": nodes}).tolist() == [-1, -2]
    reply = session.extend([node("z", "Cast", "w", DstT="float64"), node("w", "Abs", "y")])
    assert reply.version == 2
    types = [(n.outputs[0].dtype, decode_shape(n.outputs[0].shape)) for n in reply.nodes]
    assert types == [(encode_attr(np.float64).dtype, (2,)), (encode_attr(i32).dtype, (2,))]


def test_value_lists_go_both_ways(session):
    lists = {
        "BOOL": {"bools": [True, False]},
        "INT8": {"ints": [-128, 127]},
        "UINT64": {"uint64s": [0, 2**64 - 1]},
        "FLOAT16": {"floats": [0.5, -2048]},
        "BFLOAT16": {"floats": [1.5, 2.0**100]},
        "STRING": {"strings": [b"", b"\xff\x00"]},
    }
    for dtype, values in lists.items():
        x = session.op("Placeholder", dtype=dtype.lower())
        request = session.request([x], value_lists=True)
        request.feeds.add(tensor=x, value=pb.Tensor(dtype=dtype, shape=[2], **values))
        assert session.stub.Run(request).results[0].value == request.feeds[0].value


def test_empty_tensors_work(session):
    x = session.placeholder(f32, [None, 3])
    empty = np.zeros((0, 3), f32)
    gram = session.op("MatMul", x, x, transpose_a=True)
    product, exp, kept = session.run([gram, session.op("Exp", x), keep(x)], {x: empty})
    assert (product.tolist(), exp.shape) == ([[0] * 3] * 3, (0, 3))
    assert session.download(kept).shape == session.download(session.upload(empty)).shape == (0, 3)


def test_a_chain_of_a_million_nodes_runs(session):
    count = 1_000_000
    session.extend([node("0", "Placeholder", dtype=i32), node("one", "Const", value=i32(1))])
    # Last first, so that sorting them is as deep as running them.
    request = pb.ExtendGraphRequest(session_id=session.id, omit_types=True)
    for i in range(count, 0, -1):
        request.graph.nodes.add(name=str(i), op="AddV2", inputs=(str(i - 1), "one"))
    session.stub.ExtendGraph(request)
    assert session.run(str(count), {"0": i32(5)}) == count + 5


def test_nodes_run_where_they_are_placed_or_near_their_largest_input(session):
    x = session.placeholder(f32)
    placed = session.op("Neg", x, device="cpu:1")
    follower = session.op("AddV2", f32([1, 2]), placed)
    back = session.op("Identity", follower, device="/device:CPU:0")
    folded = session.op("Neg", f32(1), device="cpu:1")
    handles = session.run([keep(t) for t in (placed, follower, back, folded)], {x: f32(1)})
    assert [handle.device for handle in handles] == ["cpu:1", "cpu:1", "cpu:0", "cpu:1"]
    events = session.trace([session.op("Abs", x)], {x: session.upload(f32(1), device="cpu:1")})
    assert [event.device for event in events] == ["cpu:1"]


BAD_NODES = [
    ("UNKNOWN_OP", "did you mean 'Tanh'", node("bad", "tanh", "x")),
    ("UNKNOWN_NODE", "no node 'y'", node("bad", "Neg", "y")),
    ("UNKNOWN_NODE", "has 1 outputs", node("bad", "Neg", "x:1")),
    ("UNKNOWN_NODE", "no node 'y'", node("bad", "Neg", "x", after=["y"])),
    ("BAD_REQUEST", "NODE:INDEX", node("bad", "Neg", "x:99999999999")),
    ("BAD_REQUEST", "expected 2 inputs", node("bad", "Sub", "x")),
    ("TYPE_MISMATCH", "float32 and int32", node("bad", "Sub", "x", "good")),
    ("SHAPE_MISMATCH", "[3,2] and [3]", node("bad", "Sub", "x", "three")),
    ("BAD_ATTRIBUTE", "'dtype' is missing", node("bad", "Placeholder")),
    ("BAD_ATTRIBUTE", "kind type", node("bad", "Placeholder", dtype=3)),
    ("BAD_ATTRIBUTE", "unknown attribute 'alpha'", node("bad", "Neg", "x", alpha=1)),
    ("BAD_SIZE", "negative", node("bad", "Placeholder", dtype=f32, shape=[-2])),
    ("BAD_SIZE", "overflows", node("bad", "Placeholder", dtype=f32, shape=[2**40, 2**40])),
    ("UNKNOWN_DEVICE", "cpu:0, cpu:1", node("bad", "Neg", "x", device="gpu:0")),
    ("CYCLE", "cycle", node("bad", "Neg", "bad")),
    ("CYCLE", "cycle", node("bad", "NoOp", after=["bad"])),
]


@pytest.mark.parametrize(("reason", "phrase", "bad"), BAD_NODES)
def test_a_bad_extension_names_its_node_and_changes_nothing(session, reason, phrase, bad):
    session.placeholder(f32, [3, 2], name="x")
    session.constant(f32([1, 2, 3]), name="three")
    before = session.stats()
    good = node("good", "Const", value=np.ones(1000, i32))
    with fails(reason, phrase, f"({bad.op})", node="bad"):
        session.extend([good, bad], [pb.Function(name="f")])
    assert session.stats() == before
    session.extend([good], [pb.Function(name="f")])


def test_a_long_cycle_and_bad_names_are_refused(session):
    with fails("CYCLE"):
        session.extend(node(f"n{i}", "Neg", f"n{(i + 1) % 50_000}") for i in range(50_000))
    session.op("NoOp", name="taken")
    for names in ["taken"], ["twice", "twice"]:
        with fails("NAME_TAKEN", names[0]):
            session.extend(node(name, "NoOp") for name in names)
    for name in "", "a:b", "n" * 2000:
        with fails("BAD_REQUEST", "name"):
            session.extend([node(name, "NoOp")])


BAD_TENSORS = [
    ("TYPE_MISMATCH", "must be of type int32, got float32", {"dtype": "FLOAT32", "floats": [1]}),
    ("SHAPE_MISMATCH", "must have shape [?], got []", {"dtype": "INT32", "ints": [1]}),
    ("TYPE_MISMATCH", "dtype is missing", {"ints": [1]}),
    ("TYPE_MISMATCH", "no dtype number 99", {"dtype": 99}),
    ("TYPE_MISMATCH", "resource", {"dtype": "RESOURCE"}),
    ("TYPE_MISMATCH", "`ints`", {"dtype": "INT32", "floats": [1]}),
    ("BAD_VALUE", "does not fit", {"dtype": "INT32", "ints": [2**31]}),
    ("BAD_SIZE", "8 bytes, got 3", {"dtype": "INT32", "shape": [2], "data": b"abc"}),
    ("BAD_SIZE", "does not fit 1", {"dtype": "INT32", "shape": [2**40], "ints": [1]}),
    ("BAD_SIZE", "negative", {"dtype": "INT32", "shape": [-1]}),
    ("BAD_SIZE", "overflows", {"dtype": "INT32", "shape": [2**32, 2**32]}),
    ("BAD_SIZE", "rank", {"dtype": "INT32", "shape": [1] * 33, "ints": [1]}),
    ("BAD_SIZE", "elements", {"dtype": "STRING", "shape": [2**40]}),
]


@pytest.mark.parametrize(("reason", "phrase", "tensor"), BAD_TENSORS)
def test_a_bad_feed_is_named(session, reason, phrase, tensor):
    x = session.placeholder(i32, [None], name="x")
    request = session.request([x])
    request.feeds.add(tensor=x, value=tensor)
    with fails(reason, phrase, "feed 'x'"):
        session.stub.Run(request)
    assert session.run(x, {x: i32([1])}) == 1


def test_missing_and_repeated_feeds_are_named(session):
    a, b = session.placeholder(i32, name="a"), session.placeholder(i32, name="b")
    total = session.op("AddV2", a, b)
    with fails("MISSING_FEED", "'a', 'b'", node="a"):
        session.run(total)
    with fails("BAD_REQUEST", "'a' is fed twice"):
        session.run(total, {a: i32(1), "a:0": i32(1), b: i32(1)})


FAILING_RUNS = [
    ("DIVISION_BY_ZERO", "Div", i32(1), i32(0)),
    ("DIVISION_BY_ZERO", "FloorMod", np.int64([4, 5]), np.int64([2, 0])),
    ("INDEX_OUT_OF_RANGE", "GatherV2", f32([1, 2]), i32(2), i32(0)),
    ("SHAPE_MISMATCH", "MatMul", np.ones((2, 3), f32), np.ones((2, 3), f32)),
    ("BAD_SIZE", "Fill", np.int64([2**40, 2**40]), f32(0)),
    ("BAD_SIZE", "Fill", i32([-3]), f32(0)),
    ("OUT_OF_MEMORY", "RandomUniform", np.int64([2**20, 2**20])),
]


@pytest.mark.parametrize("case", FAILING_RUNS, ids=lambda case: case[1])
def test_a_failing_node_is_named_and_the_session_goes_on(session, case):
    reason, op, *values = case
    feeds = {session.placeholder(value.dtype): value for value in values}
    attrs = {"dtype": f32} if op == "RandomUniform" else {}
    failing = session.op(op, *feeds, name="failing", **attrs)
    with fails(reason, f"node 'failing' ({op})", node="failing"):
        session.run(failing, feeds)
    assert session.stats().memory_bytes == 0
    for actual, expected in zip(session.run(list(feeds), feeds), values, strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_folding_does_not_hold_a_whole_chain_of_large_constants(session):
    chain = [node("c0", "Const", value=np.zeros(1 << 18, f32)), node("one", "Const", value=f32(1))]
    session.extend(chain + [node(f"c{i + 1}", "AddV2", f"c{i}", "one") for i in range(100)])
    assert not session.trace(["c8"])
    assert len(session.trace(["c100"])) > 50
    assert (session.run("c100") == 100).all()


def test_a_default_is_not_taken_for_the_value_of_a_placeholder(session):
    length = session.op("PlaceholderWithDefault", i32([2]), shape=[1])
    ones = session.op("Fill", length, f32(1))
    assert session.shape(ones) == (None,)
    assert session.run(ones).shape == (2,)
    total = session.op("AddV2", ones, f32([1, 2, 3]))
    assert session.run(total, {length: i32([3])}).tolist() == [2, 3, 4]
