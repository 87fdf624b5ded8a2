"""Loop and Scan against ONNX Runtime."""

import numpy as np
import pytest

from tests.conformance.test_onnx_graphs import numbers, parse
from tests.support.onnx_models import check_model, run_in_graphd
from tests.support.raw_client import fails


@pytest.mark.parametrize(("trips", "start"), [(0, True), (5, False), (3, True), (1000, True)])
def test_a_loop_stops_at_its_count_or_its_condition(session, trips, start):
    model = parse("""
        sums (int64 trips, bool start, float[3] x, int64 stop)
                => (float[3] total, float[?, 3] all) {
            total, all = Loop(trips, start, x) <body = step (int64 i, bool on, float[3] sum)
                    => (bool more, float[3] next, float[3] row) {
                next = Add(sum, x)
                row = Neg(next)
                more = Less(i, stop)
            }>
        }""")
    feeds = {"trips": trips, "start": start, "x": numbers(3), "stop": 70}
    check_model(session, model, {name: np.asarray(value) for name, value in feeds.items()})


def test_a_loops_state_may_grow(session):
    model = parse("""
        grow (float[1, 2] x) => (float[?, 2] y, int64[?] lengths)
        <bool start = {1}, int64 most = {20}> {
            y, lengths = Loop("", start, x) <body = step (int64 i, bool on, float[?, 2] rows)
                    => (bool more, float[?, 2] next, int64 size) {
                scaled = Tanh(rows)
                next = Concat<axis = 0>(x, scaled)
                size = Size(rows)
                more = Less(size, most)
            }>
        }""")
    check_model(session, model, {"x": numbers(1, 2)})


def test_loops_nest_and_see_outer_values(session):
    model = parse("""
        nest (int64 n, float[k] x) => (float[?] y, float[?, ?, ?] all) <bool yes = {1}> {
            y, all = Loop(n, yes, x) <body = outer (int64 i, bool a, float[k] u)
                    => (bool a2, float[k] v, float[?, k] rows) {
                a2 = Identity(a)
                v, rows = Loop(n, yes, u) <body = inner (int64 j, bool b, float[k] p)
                        => (bool b2, float[k] q, float[k] row) {
                    b2 = Identity(b)
                    q = Add(p, x)
                    row = Mul(q, u)
                }>
            }>
        }""")
    check_model(session, model, {"n": np.asarray(3), "x": numbers(4)})


def test_rows_of_different_shapes_fail(session):
    model = parse("""
        ragged (int64 n) => (int64[?, ?] all) <int64 zero = {0}, int64 one = {1}> {
            all = Loop(n, "") <body = step (int64 i, bool on) => (bool on, int64[?] row) {
                row = Range(zero, i, one)
            }>
        }""")
    with fails("SHAPE_MISMATCH", "does not fit a stack"):
        run_in_graphd(session, model, {"n": np.asarray(3)})


@pytest.mark.parametrize(
    "options",
    [
        "scan_input_axes = [0, 0]",
        "scan_input_axes = [-1, 0], scan_output_axes = [1]",
        "scan_input_directions = [1, 0], scan_output_directions = [1], scan_output_axes = [-1]",
    ],
)
def test_scan(session, options):
    model = parse(f"""
        scan (float[n] start, float[n, n] x, float[n, n] w) => (float[n] last, float[n, n] all) {{
            last, all = Scan(start, x, w) <num_scan_inputs = 2, {options},
                    body = step (float[n] sum, float[n] a, float[n] b)
                    => (float[n] next, float[n] row) {{
                term = Mul(a, b)
                next = Add(sum, term)
                row = Sub(next, start)
            }}>
        }}""")
    check_model(session, model, {"start": numbers(5), "x": numbers(5, 5), "w": numbers(5, 5).T + 1})
