"""The general nodes: arrays, ops, models and loops."""

import ase.io
import numpy as np
import pytest

from tests.support.atoms import argon
from tests.support.counting_proxy import CountingProxy
from tests.support.daemon import ROOT
from tests.support.onnx_models import save_with_external_weights
from tests.support.workflows import FAILED, Project, simulation


def ref(name):
    return f"${{op:{name}}}"


def op(name, *inputs, **keys):
    inputs = [ref(x) if isinstance(x, str) else x for x in inputs]
    return {"type": "op", "op": name, "inputs": inputs} | keys


def flow(result, **operations):
    """Reads x.npy as `x`, and writes y.npy."""
    operations["x"] = {"type": "read_npy", "fname": "x.npy"}
    operations["save"] = {"type": "write_npy", "input": ref(result), "fname": "y.npy"}
    return {"sessions": {"s": "save"}, "operations": operations}


def compute(project, workflow, x):
    np.save(project / "x.npy", x)
    output = project.write(workflow).run()
    return np.load(project / "y.npy"), output


def test_ops_with_literals_attributes_and_several_outputs(project):
    x = np.random.default_rng(0).normal(size=(4, 6)).astype(np.float32)
    workflow = flow(
        "joined",
        halves=op("Split", 1, "x", attrs={"num_split": 2}, outputs=2),
        product=op("MatMul", "halves.0", "halves.1", attrs={"transpose_b": True}),
        top=op("TopKV2", "product", 2),
        doubled=op("Mul", "top.values", [2, 0.5]),
        joined=op("ConcatV2", "doubled", "top", "doubled", -1),
    )
    top = -np.sort(-x[:, :3] @ x[:, 3:].T)[:, :2]
    expected = np.hstack([top * [2, 0.5], top, top * [2, 0.5]])
    np.testing.assert_allclose(compute(project, workflow, x)[0], expected, rtol=1e-5)


def test_only_what_a_change_reaches_runs_again(project):
    nodes = {"sign": op("Sign", "x"), "twice": op("Mul", "sign", 2), "sum": op("AddV2", "twice", 1)}
    compute(project, flow("sum", **nodes), np.int32([5, -5]))
    _, output = compute(project, flow("sum", **nodes), np.int32([7, -7]))
    assert "sign: done" in output and "twice: cached" in output and "save: cached" in output
    y, output = compute(project, flow("sum", **nodes | {"sum": op("AddV2", "twice", 5)}), [1, -1])
    assert list(y) == [7, 3] and "y.npy: what it held is kept in y.npy.~1~" in output
    assert list(np.load(project / "y.npy.~1~", allow_pickle=False)) == [3, -1]


def test_values_stay_in_the_daemon(daemon, tmp_path):
    nodes = {"n0": op("Fill", [1000, 1000], "x", cache=False)}
    nodes |= {f"n{i}": op("AddV2", f"n{i - 1}", 1, cache=False) for i in range(1, 5)}
    with CountingProxy(daemon.address) as proxy:
        project = Project(tmp_path, proxy.address)
        y, _ = compute(project, flow("sum", sum=op("Sum", "n4", [0, 1]), **nodes), 1.0)
    assert y == 5e6 and proxy.total() < 1e6


def test_a_failure_skips_its_consumers_and_spares_the_rest(project):
    workflow = flow("bad", bad=op("Reshape", "x", [7]), good=op("Neg", "x"))
    workflow["operations"]["all"] = {"type": "seqrun", "nodes": [ref("save"), ref("good")]}
    np.save(project / "x.npy", [1, 2])
    output = project.write(workflow | {"sessions": {"s": "all"}}).run(status=FAILED)
    assert "bad: failed" in output and "save: skipped" in output
    assert list(np.load(project / "s/0003.good/output.npy")) == [-1, -2]


def test_independent_nodes_run_side_by_side(project):
    """The first never ends."""
    workflow = simulation({"task": "md", "steps": 10**12, "dump_period": 10**11})
    workflow["operations"]["quick"] = op("Neg", 1)
    workflow["operations"]["all"] = {"type": "seqrun", "nodes": [ref("scan"), ref("quick")]}
    with project.write(workflow | {"sessions": {"s": "all"}}, argon(1)).start() as process:
        assert any("quick: done" in line for line in process.stdout)
        process.terminate()


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (op("Matmull", "x", "x"), "unknown op 'Matmull'; did you mean 'MatMul'?"),
        (op("MatMul", "x"), "MatMul takes 2 inputs, got 1"),
        (op("MatMul", "x", "x", attrs={"transpose": True}), "did you mean 'transpose_a'?"),
        (op("Cast", "x"), "needs 'DstT'"),
        (op("Neg", "x.outpt"), "'x' has no output 'outpt'; did you mean 'output'?"),
        (op("Neg", [[1], [2, 3]]), "must be equally long"),
        ({"type": "constant", "value": 300, "dtype": "uint8"}, "300 does not fit uint8"),
        ({"type": "write_npy", "input": ref("x"), "fname": "./y.npy"}, "'y' writes y.npy too"),
        ({"type": "extract", "compute": ref("x")}, "must be structures, but 'x' gives an array"),
    ],
)
def test_mistakes_are_found_before_anything_runs(project, node, message):
    np.save(project / "x.npy", [1.0])
    assert message in project.write(flow("y", y=node)).run(status=FAILED)
    assert not (project / "s").exists()


def test_a_model_is_keyed_on_its_weights_too(project):
    save_with_external_weights(project / "m.onnx", "w.bin")
    workflow = flow("m.y", m={"type": "model", "fname": "m.onnx", "inputs": {"x": ref("x")}})
    for weights in ([2.0, 3.0], [4.0, 5.0]):
        np.array(weights).tofile(project / "w.bin")
        assert list(compute(project, workflow, [1.0, 1.0])[0]) == weights
    assert "m: cached" in project.run()


@pytest.mark.parametrize("cache", [True, False])
def test_a_loop_carries_several_states_until_told_to_stop(project, cache):
    workflow = flow(
        "loop.b",
        a={"type": "state", "initial": ref("x")},
        b={"type": "state", "initial": ref("x")},
        limit=op("Mul", "x", 50),
        sum=op("AddV2", "a", "b"),
        enough=op("Greater", "sum", "limit"),
        loop={"type": "repeat", "state": [ref("a"), ref("b")], "next": [ref("b"), ref("sum")]}
        | {"times": 100, "until": ref("enough"), "cache": cache},
    )
    y, output = compute(project, workflow, 1)
    assert y == 55 and "loop: done, 8 turns" in output and output.count("limit: done") == 1
    assert len(list(project.folder.glob("s/*.loop/iter.*"))) == (8 if cache else 0)
    assert ("loop: cached" in project.run()) == cache


def test_the_loop_in_the_docs(project):
    page = (ROOT / "docs/workflows.md").read_text()
    np.save(project / "a.npy", [2.0, 1e6])
    project.write(page.split("```yaml")[-1].split("```")[0]).run()
    np.testing.assert_allclose(np.load(project / "root.npy"), np.sqrt([2, 1e6]))


def test_loops_nest(project):
    workflow = flow(
        "outer",
        total={"type": "state", "initial": ref("x")},
        partial={"type": "state", "initial": ref("total")},
        more=op("AddV2", "partial", "total"),
        inner={"type": "repeat", "state": ref("partial"), "next": ref("more"), "times": 2},
        outer={"type": "repeat", "state": ref("total"), "next": ref("inner"), "times": 3},
    )
    assert compute(project, workflow, 1)[0] == 27


def test_a_loop_of_simulations_goes_on_as_one_would(project):

    driver = {"task": "md", "velocity_seed": 1, "steps": 30, "dump_period": 10}
    whole = project.simulate(argon(1), driver)
    workflow = simulation(driver | {"steps": 10}, builder=ref("atoms"))
    workflow["operations"] |= {
        "atoms": {"type": "state", "initial": ref("read")},
        "last": {"type": "extract", "compute": ref("scan"), "index": -1},
        "loop": {"type": "repeat", "state": ref("atoms"), "next": ref("last"), "times": 3},
    }
    project.write(workflow | {"sessions": {"s": "loop"}}).run()
    end = ase.io.read(project / "s/0002.loop/iter.0002/0002.last/frames.xyz")
    np.testing.assert_allclose(end.positions, whole[-1].positions, atol=1e-9)
