"""Sequences against ONNX Runtime, with static and open lengths."""

import numpy as np
import pytest

from tests.conformance.test_onnx_graphs import numbers, parse
from tests.support.onnx_models import check_model, run_in_graphd
from tests.support.raw_client import fails

SHAPES = pytest.mark.parametrize("shape", ["3, 5", "m, n"])


@SHAPES
@pytest.mark.parametrize(
    "split", ["<axis = -1>(x, two)", "<axis = 1>(x, sizes)", "(x)", "<axis = 1, keepdims = 0>(x)"]
)
def test_parts(session, shape, split):
    model = parse(f"""
        parts (float[{shape}] x, int64 position) => (float[] y, float[] z, int64 count)
        <int64 two = {{2}}, int64[2] sizes = {{1, 4}}, int64 first = {{0}}> {{
            sequence = SplitToSequence{split}
            y = SequenceAt(sequence, first)
            z = SequenceAt(sequence, position)
            count = SequenceLength(sequence)
        }}""")
    check_model(session, model, {"x": numbers(3, 5), "position": np.array(-1)})


@SHAPES
@pytest.mark.parametrize("join", ["axis = 0", "axis = -1", "axis = 1, new_axis = 1"])
@pytest.mark.parametrize("position", [0, 1, -1])
def test_a_change_leaves_the_earlier_sequence_as_it_was(session, shape, join, position):
    model = parse(f"""
        edits (float[{shape}] x, int64 position) => (float[] a, float[] b, float[] c) {{
            minus = Neg(x)
            square = Mul(x, x)
            pair = SequenceConstruct(x, minus)
            longer = SequenceInsert(pair, square, position)
            shorter = SequenceErase(longer)
            a = ConcatFromSequence<{join}>(shorter)
            b = ConcatFromSequence<{join}>(longer)
            c = ConcatFromSequence<{join}>(pair)
        }}""")
    check_model(session, model, {"x": numbers(3, 5), "position": np.array(position)})


RAGGED_LOOP = """
    ragged (int64 n, bool flip) => (float[] y, float[] z) <float zero = {0.0}, float one = {1.0}> {
        empty = SequenceEmpty()
        all = Loop(n, "", empty) <body = step (int64 i, bool on, seq(float[?]) rows)
                => (bool more, seq(float[?]) next) {
            more = Identity(on)
            end = Cast<to = 1>(i)
            row = Range(zero, end, one)
            next = If(flip) <
                then_branch = front () => (seq(float[?]) p) <int64 first = {0}> {
                    p = SequenceInsert(rows, row, first)
                },
                else_branch = back () => (seq(float[?]) q) { q = SequenceInsert(rows, row) }>
        }>
        y = ConcatFromSequence<axis = 0>(all)
        halves = SequenceMap(all, one) <body = each (float[?] u, float v) => (float[?] w) {
            w = Sub(u, v)
        }>
        joined = ConcatFromSequence<axis = 0>(halves)
        z = Transpose(joined)
    }"""


@pytest.mark.parametrize("flip", [False, True])
def test_a_loop_collects_rows_of_different_lengths(session, flip):
    check_model(session, parse(RAGGED_LOOP), {"n": np.array(6), "flip": np.array(flip)})
    assert session.stats().memory_bytes < 10_000


def test_a_position_past_the_end_fails(session):
    model = parse("""
        past (float[n] x, int64 position) => (float[] y) {
            parts = SplitToSequence(x)
            y = SequenceAt(parts, position)
        }""")
    with fails("INDEX_OUT_OF_RANGE", "position 3 is not in a list of 3"):
        run_in_graphd(session, model, {"x": numbers(3), "position": np.array(3)})


def test_a_sequence_is_no_output(session):
    model = parse("parts (float[2] x) => (seq(float[1]) y) { y = SplitToSequence(x) }")
    with fails("UNSUPPORTED", "output 'y' is not a tensor"):
        run_in_graphd(session, model, {"x": numbers(2)})
