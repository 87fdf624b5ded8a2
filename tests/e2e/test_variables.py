"""What variables promise: snapshots, atomic updates, order, open dimensions and checked types."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.arrays import i32
from tests.support.daemon import Daemon
from tests.support.protocol import Stub, encode_shape, pb
from tests.support.raw_client import Session, fails, keep, node


def execute(session, op, *inputs, **attrs):
    session.run(targets=[session.op(op, *inputs, **attrs)])


def read(session, variable):
    return session.run(session.op("ReadVariableOp", variable)).tolist()


def new_variable(session, value, shape=None, **attrs):
    variable = session.op("VarHandleOp", dtype=value.dtype, shape=encode_shape(shape), **attrs)
    execute(session, "AssignVariableOp", variable, value)
    return variable


def test_a_variable_has_no_value_until_it_is_assigned(session):
    variable = session.op("VarHandleOp", dtype=np.int32, name="counter")
    initialized = session.op("VarIsInitializedOp", variable)
    assert not session.run(initialized)
    with fails("UNINITIALIZED", "'counter'"):
        read(session, variable)
    with fails("UNINITIALIZED", "'counter'"):
        execute(session, "AssignAddVariableOp", variable, i32(1))
    execute(session, "AssignVariableOp", variable, i32(7))
    assert session.run(initialized)
    assert read(session, variable) == 7


def test_names_and_containers_decide_what_is_shared(session, stub):
    def is_assigned(session, **attrs):
        handle = session.op("VarHandleOp", dtype=np.int32, **attrs)
        return session.run(session.op("VarIsInitializedOp", handle))

    new_variable(session, i32([1, 2]), shape=[2], name="v")
    assert is_assigned(session, shared_name="v")
    assert not is_assigned(session, shared_name="v", container="other")
    assert not is_assigned(session)
    with Session(stub) as stranger:
        assert not is_assigned(stranger, shared_name="v")
    with fails("TYPE_MISMATCH", "int32", "float32"):
        execute(session, "VarHandleOp", dtype=np.float32, shared_name="v")
    with fails("SHAPE_MISMATCH", "[2]", "[3]"):
        execute(session, "VarHandleOp", dtype=np.int32, shape=[3], shared_name="v")


@pytest.mark.parametrize(
    ("update", "after"),
    [
        (["AssignVariableOp", i32([5, 5])], [5, 5]),
        (["AssignAddVariableOp", i32([5, 5])], [6, 7]),
        (["AssignSubVariableOp", i32([5, 5])], [-4, -3]),
        (["ResourceScatterUpdate", i32([1]), i32([5])], [1, 5]),
        (["ResourceScatterAdd", i32([1]), i32([5])], [1, 7]),
    ],
)
def test_a_value_that_was_read_kept_or_assigned_never_changes(session, update, after):
    op, *operands = update
    variable = session.op("VarHandleOp", dtype=np.int32)
    fed = session.placeholder("int32")
    source = session.upload(i32([1, 2]))
    session.run([], {fed: source}, targets=[session.op("AssignVariableOp", variable, fed)])
    before = session.op("ReadVariableOp", variable)
    snapshot = session.run(keep(before))
    updated = session.op(op, variable, *operands, after=[before])
    assert session.run(before, targets=[updated]).tolist() == [1, 2]
    assert read(session, variable) == after
    assert session.download(snapshot).tolist() == session.download(source).tolist() == [1, 2]


def test_updates_leave_the_constant_that_a_variable_started_from(session):
    variable = session.op("VarHandleOp", dtype=np.int32)
    reset = session.op("AssignVariableOp", variable, i32([0] * 100))
    add = session.op("AssignAddVariableOp", variable, i32([1] * 100), after=[reset])
    for _ in range(3):
        session.run(targets=[add])
        assert read(session, variable) == [1] * 100


def test_an_update_is_in_place_unless_the_value_is_held():
    """There is room for the variable, but not for a copy."""
    with Daemon("--memory-limit=6MiB") as daemon, Session(Stub(daemon.address)) as session:
        variable = session.op("VarHandleOp", dtype=np.int32)
        size = session.placeholder("int32")
        assign = session.op("AssignVariableOp", variable, session.op("Fill", size, i32(1)))
        session.run([], {size: i32([1 << 20])}, targets=[assign])
        add = session.op("ResourceScatterAdd", variable, i32([3]), i32([10]))
        session.run(targets=[add])
        snapshot = session.run(keep(session.op("ReadVariableOp", variable)))
        with fails("OUT_OF_MEMORY"):
            session.run(targets=[add])
        session.release(snapshot)
        session.run(targets=[add])
        assert session.run(session.op("ResourceGather", variable, i32([2, 3]))).tolist() == [1, 21]


def test_concurrent_updates_are_atomic(session):
    shape, rounds = (64, 1024), 40
    variable = new_variable(session, np.zeros(shape, np.int32))
    value = session.op("ReadVariableOp", variable)
    updates = [
        session.op("AssignAddVariableOp", variable, np.full(shape, 3, np.int32)),
        session.op("AssignSubVariableOp", variable, np.ones(shape, np.int32)),
        session.op("ResourceScatterAdd", variable, np.arange(shape[0]), i32(5)),
    ]

    def work(update):
        for _ in range(rounds):
            seen = session.run(value, targets=[update])
            assert seen.min() == seen.max()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, updates * 2))
    assert (session.run(value) == 2 * rounds * (3 - 1 + 5)).all()


def test_control_inputs_order_reads_and_updates(session):
    one = session.constant(i32(1))
    session.extend(
        [
            node("last", "ReadVariableOp", "v", after=["add_again"]),
            node("add_again", "AssignAddVariableOp", "v", one, after=["middle"]),
            node("middle", "ReadVariableOp", "v", after=["add"]),
            node("add", "AssignAddVariableOp", "v", one, after=["first"]),
            node("first", "ReadVariableOp", "v", after=["set"]),
            node("set", "AssignVariableOp", "v", one),
            node("v", "VarHandleOp", dtype=np.int32),
        ]
    )
    for _ in range(2):
        assert session.run(["last", "middle", "first"]) == [3, 2, 1]


def test_a_variable_grows_along_an_open_dimension(session):
    variable = new_variable(session, np.zeros((0, 2), np.int32), shape=[None, 2])
    value = session.op("ReadVariableOp", variable)
    assert session.shape(value) == (None, 2)
    row = session.placeholder("int32", [1, 2])
    append = session.op("AssignVariableOp", variable, session.op("ConcatV2", value, row, i32(0)))
    for i in range(3):
        session.run([], {row: i32([[i, -i]])}, targets=[append])
    assert read(session, variable) == [[0, 0], [1, -1], [2, -2]]
    with fails("SHAPE_MISMATCH", "[?,2]", "[1,3]"):
        execute(session, "AssignVariableOp", variable, i32([[1, 2, 3]]))
    with fails("SHAPE_MISMATCH", "keep its shape [3,2]"):
        execute(session, "AssignVariableOp", variable, i32([[1, 2]]), validate_shape=True)


BAD_USES = [
    ("TYPE_MISMATCH", "AssignVariableOp", [np.float32([1, 2])], {}),
    ("TYPE_MISMATCH", "AssignAddVariableOp", [np.int64([1, 2])], {}),
    ("TYPE_MISMATCH", "ResourceScatterUpdate", [i32([0]), np.array([b"x"], object)], {}),
    ("TYPE_MISMATCH", "ReadVariableOp", [], {"dtype": np.float64}),
    ("TYPE_MISMATCH", "ResourceGather", [i32([0])], {"dtype": np.dtype(object)}),
    ("SHAPE_MISMATCH", "AssignSubVariableOp", [i32([1])], {}),
    ("SHAPE_MISMATCH", "AssignAddVariableOp", [i32(1)], {}),
    ("SHAPE_MISMATCH", "ResourceScatterAdd", [i32([0, 1]), i32([1])], {}),
    ("SHAPE_MISMATCH", "ResourceGather", [i32([0, 0])], {"dtype": np.int32, "batch_dims": 1}),
    ("BAD_ATTRIBUTE", "ResourceGather", [i32([0])], {"dtype": np.int32, "batch_dims": -1}),
    ("INDEX_OUT_OF_RANGE", "ResourceScatterAdd", [i32([0, 2]), i32([9, 9])], {}),
    ("INDEX_OUT_OF_RANGE", "ResourceScatterUpdate", [i32([0, -1]), i32(9)], {}),
    ("INDEX_OUT_OF_RANGE", "ResourceGather", [i32([2])], {"dtype": np.int32}),
]


def function_of_a_variable(op, operands, attrs):
    names = [f"operand{i}" for i in range(len(operands))]
    nodes = [node(name, "Const", value=x) for name, x in zip(names, operands, strict=True)]
    nodes += [node("v", "Placeholder", dtype="resource"), node("use", op, "v", *names, **attrs)]
    return pb.Function(name="f", nodes=nodes, parameters=["v"])


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize(("reason", "op", "operands", "attrs"), BAD_USES)
def test_a_bad_use_changes_nothing(session, in_function, reason, op, operands, attrs):
    variable = new_variable(session, i32([1, 2]))
    with fails(reason):
        if in_function:  # A branch is not inlined, so there the variable's type stays unknown.
            session.extend(functions=[function_of_a_variable(op, operands, attrs)])
            condition = session.placeholder("bool", [])
            branch = session.op("If", condition, variable, then_branch="f", else_branch="f")
            session.run([], {condition: True}, targets=[branch])
        else:
            execute(session, op, variable, *operands, **attrs)
    assert read(session, variable) == [1, 2]


def test_a_read_needs_a_type_where_the_graph_knows_none(session):
    with fails("BAD_ATTRIBUTE", "'dtype' is missing"):
        session.extend(functions=[function_of_a_variable("ReadVariableOp", [], {})])


def test_a_scalar_has_no_rows(session):
    variable = new_variable(session, i32(1))
    with fails("SHAPE_MISMATCH", "rank 1 or more"):
        execute(session, "ResourceScatterUpdate", variable, i32([0]), i32(1))


def test_a_failed_step_keeps_its_finished_updates(session):
    variable = new_variable(session, i32([1, 2]))
    add = session.op("AssignAddVariableOp", variable, i32([1, 1]))
    with fails("INDEX_OUT_OF_RANGE"):
        execute(session, "ResourceGather", variable, i32([5]), after=[add])
    assert read(session, variable) == [2, 3]
