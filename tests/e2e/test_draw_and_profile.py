"""graphctl's pictures, profiles and traces."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from onnx import helper

import graphd
from tests.support.graphctl import fail, succeed
from tests.support.onnx_models import make_model

SVG = {"": "http://www.w3.org/2000/svg"}


@pytest.fixture
def model(tmp_path):
    x, w = np.ones((4, 8), "f"), np.ones((8, 8), "f")
    nodes = [
        helper.make_node("Neg", ["w"], ["minus"]),
        helper.make_node("MatMul", ["x", "minus"], ["product"]),
        helper.make_node("Softmax", ["product"], ["y"]),
    ]
    path = tmp_path / "model.onnx"
    path.write_bytes(make_model(nodes, {"x": x}, ["y"], {"w": w}).SerializeToString())
    np.save(tmp_path / "x.npy", x)
    return path


@pytest.fixture
def draw(daemon, tmp_path):
    def lines_and_edges(*arguments, **environment):
        out = tmp_path / "it's; $(a picture).svg"
        succeed("draw", *arguments, "--out", out, "--target", daemon.address, **environment)
        svg = ElementTree.parse(out)
        lines = [text.text for text in svg.iterfind(".//g[@class='node']/text", SVG)]
        return lines, len(svg.findall(".//g[@class='edge']", SVG))

    return lines_and_edges


def test_a_model_and_its_plan(draw, model):
    graph, plan = draw(model)[0], draw(model, "--plan")[0]
    assert {"Neg", "Softmax"} <= set(graph)
    assert "Neg" not in plan and "y" in plan


def test_a_live_session_whose_names_stay_text(draw, daemon, tmp_path):
    names = ['a"]; b [label="c', "<b>&lt;x</b>", "back\\N\\", "{a|b} é"]
    with graphd.Session(daemon.address, name="drawn") as s:
        y = x = s.placeholder("float32", [2], name="x")
        for name in names:
            y = s.op("Sin", y, name=name)
        loop = s.while_loop(lambda v: v[0] < 9, lambda v: s.op("Cosh", v), x)
        s.run([y, loop], {x: [1, 1]})
        lines, edges = draw("--session", "drawn")
        assert {*names, "While", "Cosh"} <= set(lines)
        (tmp_path / "id").write_text(s.id + "\n", "utf-16", newline="\r\n")
        assert (
            draw("--session-file", tmp_path / "id") == draw(GRAPHD_SESSION=s.id) == (lines, edges)
        )
        assert s.id not in lines

        lines, edges = draw("--session", "drawn", "--fetch", names[3], "--feed", names[2])
        assert (lines.count("Sin"), edges) == (1, 2)
        s.close_for_all()
    complaint = fail("draw", "--session=drawn", "--out=x.svg", "--target", daemon.address)
    assert "no session named 'drawn'" in complaint
    assert "drawn" not in succeed("sessions", "--target", daemon.address)


def test_only_a_picture_needs_graphviz(model, tmp_path):
    assert "needs Graphviz" in fail("draw", model, "--out", tmp_path / "a.png", PATH="/none")
    succeed("draw", model, "--out", tmp_path / "a.dot", PATH="/none")
    assert ".svg" in fail("draw", model, "--out", tmp_path / "a.doc")
    assert [path.name for path in tmp_path.glob("a.*")] == ["a.dot"]


def test_the_profile_adds_up_the_trace(model, tmp_path):
    assert "x (float32" in fail("profile", model)
    trace = tmp_path / "trace.json"
    table = succeed("profile", model, f"--feed=x={tmp_path}/x.npy", "--runs=1", "--trace", trace)
    rows = {row[0]: row for row in map(str.split, table.splitlines()[1:-1])}
    slices = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
    assert {event["name"] for event in slices} == rows.keys() - {"all"} and "Softmax" in rows
    assert float(rows["all"][2]) == pytest.approx(sum(event["dur"] for event in slices), abs=0.06)


def test_a_live_session_is_run_as_often_as_asked(s):
    count = s.variable(0)
    step = count.read(after=[count.assign_add(1)])
    s.run(step)
    table = succeed(
        "profile", "--fetch", step.name, "--by-node", "--target", s.target, GRAPHD_SESSION=s.id
    )
    assert step.name in table and (s.run(count), s.stats().handles) == (2, 0)


def test_a_loops_time_is_counted_once(s, tmp_path):
    start = [s.constant(np.ones((64, 64), "f")), s.variable(0)]
    loop = s.while_loop(lambda v, n: n < 9, lambda v, n: (s.op("Softmax", v), n + 1), start)[0]
    s.run(loop)
    arguments = ["--fetch", loop.name, "--trace", tmp_path / "trace", "--target", s.target]
    table = succeed("profile", *arguments, GRAPHD_SESSION=s.id)
    rows = {row[0]: row for row in map(str.split, table.splitlines())}
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    (whole,) = (event["dur"] for event in events if event["name"] == "While")
    assert rows["Softmax"][1] == "9"
    assert float(rows["While"][2]) + float(rows["Softmax"][2]) <= whole + 0.1
