"""Models of several nodes: computed shapes, branches, sequences and model-local functions."""

import numpy as np
import onnx.parser
import pytest

from tests.support.onnx_models import (
    IR_VERSION,
    check_model,
    run_in_graphd,
)
from tests.support.raw_client import fails


def parse(text):
    header = f'<ir_version: {IR_VERSION}, opset_import: ["": 18, "local": 1]>'
    return onnx.parser.parse_model(header + text)


def function(text):
    return '<domain: "local", opset_import: ["": 18, "local": 1]>' + text


def numbers(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("order", ["0, 1", "1, 0"])
def test_a_shape_computed_from_another_tensors(session, order):
    model = parse(f"""
        heads (float[b, s, 4] x, float[4, 6] w, float[6] bias) => (float[?, ?, 2, 3] y, int64 n)
        <int64[2] order = {{{order}}}, int64[2] rest = {{-1, 3}}, int64 last = {{-1}}> {{
            product = MatMul(x, w)
            h = Add(bias, product)
            shape = Shape(x)
            front = Gather(shape, order)
            target = Concat<axis = 0>(front, rest)
            y = Reshape(h, target)
            n = Gather(shape, last)
        }}""")
    for batch, length in [(2, 5), (3, 1)]:
        check_model(
            session, model, {"x": numbers(batch, length, 4), "w": numbers(4, 6), "bias": numbers(6)}
        )


def test_inputs_of_unknown_rank(session):
    model = parse("""
        unranked (float[] x) => (float[] y, float[] total)
        <int64[1] one = {1}, int64[1] three = {3}, int64[1] last = {-1}, int64 first = {0}> {
            part = Slice(x, one, three, last)
            row = Gather(part, first)
            column = Unsqueeze(row, one)
            y = Softmax(column)
            total = ReduceSum(x)
        }""")
    check_model(session, model, {"x": numbers(2, 3, 4)})


def test_outputs_that_are_inputs_or_each_other(session):
    model = parse(
        """
        same (float[2] x) => (float[2] x, float[2] y, float[2] z) {
            y = Neg(x)
            z = Identity(y)
        }"""
    )
    check_model(session, model, {"x": numbers(2)})


@pytest.mark.parametrize("last_dim", ["n", "static"])
@pytest.mark.parametrize("size", [1, 3])
def test_squeezing_an_axis_only_if_it_has_size_one(session, last_dim, size):
    model = parse(f"""
        squeeze (float[b, {size if last_dim == "static" else last_dim}] x) => (float[] y)
        <int64[1] one = {{1}}> {{
            dim = Shape<start = 1>(x)
            is_one = Equal(dim, one)
            y = If(is_one) <
                then_branch = a () => (float[] z) {{ z = Squeeze(x, one) }},
                else_branch = b () => (float[] z) {{ z = Identity(x) }}>
        }}""")
    x = numbers(2, size)
    y = run_in_graphd(session, model, {"x": x})["y"]
    np.testing.assert_array_equal(y, x.squeeze(), strict=True)


@pytest.mark.parametrize(("outer", "inner"), list(np.ndindex(2, 2)))
def test_nested_branches_use_outer_values(session, outer, inner):
    model = parse("""
        nested (bool outer, bool inner, float[3] a, float[3] b) => (float[3] y, float[3] z)
        <float two = {2.0}> {
            y, z = If(outer) <
                then_branch = yes () => (float[3] p, float[3] q) {
                    q = Mul(a, two)
                    p = If(inner) <
                        then_branch = both () => (float[3] r) { r = Add(q, b) },
                        else_branch = one () => (float[3] r) { r = Sub(two, a) }>
                },
                else_branch = no () => (float[3] p, float[3] q) { p = Neg(b) q = Abs(b) }>
        }""")
    flags = {"outer": np.array(bool(outer)), "inner": np.array(bool(inner))}
    check_model(session, model, flags | {"a": numbers(3), "b": numbers(3) + 1})


def test_functions_with_attributes_defaults_and_omitted_inputs(session):
    graph = """
        calls (float[2, 3] x) => (float[2, 3] y, float[2, 3] z) <float top = {0.5}> {
            y = local.Outer<slope = 0.25>(x, top)
            z = local.Outer(x)
        }"""
    outer = """
        Outer <slope: float = 3.0> (x, top) => (y) {
            inner = local.Inner<rate: float = @slope>(x)
            y = Clip(inner, , top)
        }"""
    inner = """
        Inner <rate, absent> (x) => (y) {
            leaky = LeakyRelu<alpha: float = @rate>(x)
            y = Elu<alpha: float = @absent>(leaky)
        }"""
    check_model(session, parse(graph + function(outer) + function(inner)), {"x": numbers(2, 3)})


def test_overloaded_functions(session):
    graph = "calls (float[3] x) => (float[3] y, float[3] z) { y = local.F(x) z = local.F(x) }"
    bodies = [function(f"F (x) => (y) {{ y = {op}(x) }}") for op in ["Neg", "Exp"]]
    model = parse(graph + "".join(bodies))
    for overload, call, body in zip("ab", model.graph.node, model.functions, strict=True):
        call.overload = body.overload = overload
    check_model(session, model, {"x": numbers(3)})


def test_a_function_that_calls_itself(session):
    call = "{ y = local.F(x) }"
    model = parse(f"calls (float[3] x) => (float[3] y) {call}" + function(f"F (x) => (y) {call}"))
    with fails("LIMIT_EXCEEDED", "nest"):
        run_in_graphd(session, model, {"x": numbers(3)})


def test_functions_that_would_inline_without_end(session):
    text = "calls (float[3] x) => (float[3] y) { y = local.F40(x) }"
    text += function("F0 (x) => (y) { y = Neg(x) }")
    for i in range(40):
        text += function(f"F{i + 1} (x) => (y) {{ h = local.F{i}(x) y = local.F{i}(h) }}")
    with fails("LIMIT_EXCEEDED", "too large"):
        run_in_graphd(session, parse(text), {"x": numbers(3)})


def test_a_reshape_by_its_own_dimensions_computes_no_shape(session):
    model = session.import_model(
        parse("""
        heads (float[b, s, 6] x) => (float[] y) <int64[2] rest = {2, 3}> {
            front = Shape<end = 2>(x)
            target = Concat<axis = 0>(front, rest)
            y = Reshape(x, target)
        }""").SerializeToString()
    )
    events = session.trace([model.outputs[0].tensor], {model.inputs[0].tensor: numbers(4, 5, 6)})
    assert [event.op for event in events] == ["Reshape"]


@pytest.mark.parametrize("op", ["Gather", "GatherElements"])
@pytest.mark.parametrize("index", [3, -4, np.iinfo(np.int64).min])
def test_indices_out_of_range_name_the_node(session, op, index):
    model = parse(f"pick (float[3] x, int64[1] i) => (float[1] y) {{ [lookup] y = {op}(x, i) }}")
    with fails("INDEX_OUT_OF_RANGE", "lookup"):
        run_in_graphd(session, model, {"x": numbers(3), "i": np.int64([index])})
