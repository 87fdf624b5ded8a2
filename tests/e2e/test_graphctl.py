import os
import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.support.daemon import BIN, ROOT
from tests.support.graphctl import graphctl
from tests.support.onnx_models import save_with_external_weights

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()


def save_identity(path, dtype, rank, outputs=("y",)):
    def info(name):
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None] * rank
        )

    nodes = [helper.make_node("Identity", ["x"], [output]) for output in outputs]
    graph = helper.make_graph(nodes, "identity", [info("x")], [info(name) for name in outputs])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


@pytest.fixture
def run(daemon, tmp_path):
    def run_model(*arguments):
        feed = f"x={tmp_path}/x.npy"
        model, out = tmp_path / "model.onnx", tmp_path / "out"
        return graphctl(
            "run", "--feed", feed, model, "--out", out, *arguments, GRAPHD_TARGET=daemon.address
        )

    return run_model


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_files_are_read_in_every_order_and_version(run, tmp_path, dtype):
    array = np.random.default_rng(0).integers(0, 100, (2, 3, 5)).astype(dtype)
    save_identity(tmp_path / "model.onnx", dtype, 3)
    for order, bytes_order, version in ("C", "<", 1), ("F", "<", 2), ("C", ">", 3), ("F", ">", 1):
        stored = array.astype(array.dtype.newbyteorder(bytes_order), order=order)
        with open(tmp_path / "x.npy", "wb") as file:
            np.lib.format.write_array(file, stored, version=(version, 0))
        assert run().returncode == 0
        np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), array, strict=True)


@pytest.mark.parametrize("shape", [(), (1,), (0, 3), (3_000_000,)])
def test_scalar_empty_and_large_arrays_pass(run, tmp_path, shape):
    array = np.asarray(np.random.default_rng(0).random(shape))
    save_identity(tmp_path / "model.onnx", array.dtype, array.ndim)
    np.save(tmp_path / "x.npy", array)
    assert run().returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), array, strict=True)


BAD_FEEDS = {
    "No such file": lambda path: None,
    "not a .npy file": lambda path: path.write_text("1,2,3\n"),
    ".npz archive": lambda path: np.savez(path.open("wb"), x=np.zeros(1)),
    "cut short": lambda path: (np.save(path, np.zeros(9)), os.truncate(path, 150)),
    "takes 8796093022208 bytes, but there are 0": lambda path: np.lib.format.write_array_header_1_0(
        path.open("wb", buffering=0), {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
    ),
    "element type, <U1": lambda path: np.save(path, ["a"]),
    "must be of type float64, got int64": lambda path: np.save(path, [1]),
    "must have shape [?], got [1,1]": lambda path: np.save(path, [[1.0]]),
}


@pytest.mark.parametrize("cause", BAD_FEEDS)
def test_a_bad_feed_is_explained(run, tmp_path, cause):
    save_identity(tmp_path / "model.onnx", "float64", 1)
    BAD_FEEDS[cause](tmp_path / "x.npy")
    result = run()
    assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "out").exists()


def test_missing_and_unknown_inputs_are_named(run, tmp_path):
    np.save(tmp_path / "x.npy", [1.0])
    save_identity(tmp_path / "model.onnx", "float64", 1)
    assert "x (float64 [?])" in graphctl("run", tmp_path / "model.onnx", "--out", tmp_path).stderr
    assert "no 'z' among x" in run("--feed", f"z={tmp_path}/x.npy").stderr


def test_output_names_stay_inside_the_folder(run, tmp_path):
    np.save(tmp_path / "x.npy", [1.0])
    save_identity(tmp_path / "model.onnx", "float64", 1, ["../up", "a/b", "a_b"])
    assert "would both be a_b.npy" in run().stderr
    assert "no 'z' among ../up, a/b, a_b" in run("--fetch", "z").stderr
    assert run("--fetch", "../up", "--fetch", "a/b").returncode == 0
    assert sorted(os.listdir(tmp_path / "out")) == [".._up.npy", "a_b.npy"]


def test_external_weights_may_be_links_but_not_named_outside_the_folder(run, tmp_path):
    np.save(tmp_path / "x.npy", [1.0, 10.0])
    (tmp_path / "blob").write_bytes(np.float64([2, 3]).tobytes())
    (tmp_path / "weights.bin").symlink_to(tmp_path / "blob")
    save_with_external_weights(tmp_path / "model.onnx", "weights.bin")
    assert run().returncode == 0
    assert np.load(tmp_path / "out/y.npy").tolist() == [2, 30]
    for location in f"../{tmp_path.name}/blob", str(tmp_path / "blob"):
        save_with_external_weights(tmp_path / "model.onnx", location)
        assert "outside" in run().stderr
    save_with_external_weights(tmp_path / "model.onnx", "absent.bin")
    assert "absent.bin: No such file" in run().stderr


def test_without_a_target_a_private_daemon_comes_and_goes(tmp_path):
    save_identity(tmp_path / "model.onnx", "int32", 2)
    result = graphctl("describe", tmp_path / "model.onnx", TMPDIR=str(tmp_path))
    assert result.stdout.split()[:8] == "input x int32 [?,?] output y int32 [?,?]".split()
    assert os.listdir(tmp_path) == ["model.onnx"]


def test_listings(daemon, session):
    target = ["--target", daemon.address]
    assert session.info.label in graphctl("sessions", *target).stdout
    assert "cpu:1" in graphctl("devices", *target).stdout
    assert "transpose_a: bool = false" in graphctl("ops", "matmul", *target).stdout


def test_an_absent_daemon_is_named(tmp_path):
    result = graphctl("sessions", "--target", f"unix:{tmp_path}/none")
    assert (result.returncode, "cannot reach graphd at unix:" in result.stderr) == (1, True)


def test_the_op_reference_is_current():
    assert graphctl("ops", "--markdown").stdout == (ROOT / "docs/ops.md").read_text()


def test_the_conjugate_gradients_example_solves_its_system(daemon):
    side = 31
    environment = os.environ | {"GRAPHD_TARGET": daemon.address}
    output = subprocess.check_output(
        [BIN / "conjugate_gradients", str(side)], env=environment, text=True
    )
    line = 2 * np.eye(side) - np.eye(side, k=1) - np.eye(side, k=-1)
    matrix = np.kron(line, np.eye(side)) + np.kron(np.eye(side), line)
    peak = np.linalg.solve(matrix, np.full(side * side, (side + 1) ** -2.0)).max()
    assert f"max u = {peak:.6f}" in output
