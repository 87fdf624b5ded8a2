import numpy as np

from tests.support.functions import function
from tests.support.raw_client import fails, node

i32 = np.int32
ONE = node("one", "Const", value=i32(1))


def counter(session):
    variable = session.op("VarHandleOp", dtype=i32, shape=[])
    session.run(targets=[session.op("AssignVariableOp", variable, i32(0))])
    return variable, session.op("ReadVariableOp", variable, dtype=i32)


def test_if_runs_only_the_branch_that_is_taken(session):
    divide = function("divide", {"x": i32}, [ONE, node("y", "Div", "one", "x")], ["y"])
    session.extend(functions=[divide, function("same", {"x": i32}, [], ["x"])])
    take, x = session.placeholder(bool), session.placeholder(i32)
    y = session.op("If", take, x, then_branch="divide", else_branch="same")
    assert session.run(y, {take: False, x: i32(0)}) == 0
    assert session.run(y, {take: True, x: i32(-1)}) == -1
    with fails("DIVISION_BY_ZERO", y, node="y"):
        session.run(y, {take: True, x: i32(0)})


def test_while_carries_values_whose_shapes_grow(session):
    carried = {"i": i32, "limit": i32, "squares": {"dtype": i32, "shape": [None]}}
    more = function("more", carried, [node("go", "Less", "i", "limit")], ["go"])
    body = [
        ONE,
        node("axis", "Const", value=i32(0)),
        node("next", "AddV2", "i", "one"),
        node("square", "Square", "next"),
        node("row", "ExpandDims", "square", "axis"),
        node("longer", "ConcatV2", "squares", "row", "axis"),
    ]
    session.extend(functions=[more, function("append", carried, body, ["next", "limit", "longer"])])
    limit = session.placeholder(i32)
    *_, squares = session.multi_op("While", i32(0), limit, i32([]), cond="more", body="append")
    for count in 0, 1, 50:
        assert session.run(squares, {limit: i32(count)}).tolist() == [
            i * i for i in range(1, count + 1)
        ]


def test_a_call_runs_its_stateful_nodes_in_order(session):
    variable, read = counter(session)
    body = [
        ONE,
        node("bump", "AssignAddVariableOp", "v", "one"),
        node("seen", "ReadVariableOp", "v", dtype=i32),
        node("again", "AssignAddVariableOp", "v", "seen"),
    ]
    session.extend(functions=[function("step", {"v": "resource"}, body, ["one"])])
    first = session.op("Call", variable, f="step")
    second = session.op("Call", variable, f="step", after=[first])
    assert session.run(second) == 1
    assert session.run(read) == ((0 + 1) * 2 + 1) * 2


def test_a_variable_is_the_same_in_every_function_that_names_it(session):
    variable, read = counter(session)
    body = [
        ONE,
        node(variable, "VarHandleOp", dtype=i32, shape=[]),
        node("bump", "AssignAddVariableOp", variable, "one"),
    ]
    session.extend(functions=[function("bump", {}, body, [])])
    branch = session.op("If", np.True_, then_branch="bump", else_branch="bump")
    session.run(targets=[session.op("Call", f="bump"), session.op("Call", f="bump"), branch])
    assert session.run(read) == 3


def test_folding_loses_no_effect(session):
    variable, read = counter(session)
    bump = session.op("AssignAddVariableOp", variable, i32(1))
    shape = session.op("Shape", session.constant(i32([7, 8]), after=[bump]))
    assert session.run(session.op("Neg", shape)) == -2
    assert session.run(read) == 1


def test_arguments_are_checked_against_parameters(session):
    pair = {"x": {"dtype": i32, "shape": [2]}}
    session.extend(functions=[function("pair", pair, [], ["x"])])
    with fails("TYPE_MISMATCH", "parameter 'x' of function 'pair'"):
        session.op("Call", np.float32([1, 2]), f="pair")
    with fails("BAD_REQUEST", "takes 1 arguments"):
        session.op("Call", f="pair")
    with fails("UNKNOWN_NODE", "no function 'none'"):
        session.op("Call", f="none")
    x = session.placeholder(i32)
    branches = {"then_branch": "pair", "else_branch": "pair"}
    for y in session.op("Call", x, f="pair"), session.op("If", np.True_, x, **branches):
        with fails("SHAPE_MISMATCH", "[2]", "[3]"):
            session.run(y, {x: i32([1, 2, 3])})


def test_recursion_and_runaway_nesting_are_refused(session):
    def calling_twice(name, callee):
        calls = [node("y", "Call", "x", f=callee), node("z", "Call", "y", f=callee)]
        return function(name, {"x": i32}, calls, ["z"])

    with fails("UNKNOWN_NODE", "no function 'self'"):
        session.extend(functions=[calling_twice("self", "self")])
    tower = [function("f0", {"x": i32}, [], ["x"])]
    tower += [calling_twice(f"f{i}", f"f{i - 1}") for i in range(1, 100)]
    with fails("LIMIT_EXCEEDED", "64 deep"):
        session.extend(functions=tower)
    session.extend(functions=tower[:60])
    with fails("LIMIT_EXCEEDED", "nodes"):
        session.run(session.op("Call", i32(1), f="f59"))


def test_a_fault_that_folding_finds_counts_only_if_its_branch_is_taken(session):
    numbers = node("numbers", "Const", value=np.arange(100, dtype=i32))
    reshape = [
        node("axis", "Const", value=i32(0)),
        node("sum", "Sum", "numbers", "axis", keep_dims=True),
        node("reshaped", "Reshape", "numbers", "sum"),
    ]
    good = function("good", {}, [numbers], ["numbers"])
    session.extend(functions=[good, function("bad", {}, [numbers, *reshape], ["reshaped"])])
    condition = session.placeholder(bool, [])
    chosen = session.op("If", condition, then_branch="good", else_branch="bad")
    assert session.run(chosen, {condition: True}).shape == (100,)
    with fails("SHAPE_MISMATCH", "[4950]", node="reshaped"):
        session.run(chosen, {condition: False})


def test_effects_keep_their_order_when_a_node_comes_before_its_input(session):
    variable, _ = counter(session)
    nodes = [
        node("result", "Identity", "read"),
        node("add", "AssignAddVariableOp", "variable", "one"),
        node("read", "ReadVariableOp", "variable", dtype=i32),
        ONE,
    ]
    parameters = {"variable": {"dtype": "resource"}}
    session.extend(functions=[function("count", parameters, nodes, ["result"])])
    assert session.run(session.op("Call", variable, f="count")) == 1


def test_a_loop_cannot_keep_handles_without_end(session):
    go = {"go": bool}
    keeping = function("keeping", go, [node("kept", "GetSessionHandle", "go")], ["go"])
    session.extend(functions=[function("same", go, [], ["go"]), keeping])
    with fails("LIMIT_EXCEEDED", "65536", node="kept"):
        session.run(session.op("While", np.True_, cond="same", body="keeping"))
    assert session.stats().handles == 0
