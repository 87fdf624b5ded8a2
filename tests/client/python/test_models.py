"""Importing and calling models."""

import grpc
import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import TensorProto, helper, numpy_helper

import graphd
from tests.support.daemon import Daemon
from tests.support.onnx_models import make_model

WEIGHTS = np.random.default_rng(0).normal(size=(600, 600)).astype(np.float32) / 25
X = np.ones((2, 600), np.float32)


def save(path, weights=WEIGHTS, location=None):
    """A model of z = x @ weights + b and a = -x, with the weights in `location` if given."""
    tensor = numpy_helper.from_array(weights, "w")
    if location:
        tensor.ClearField("raw_data")
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=location)
    ports = {"x": ["n", 600], "b.0": [], "z": ["n", 600], "a": ["n", 600]}
    x, b, z, a = (helper.make_tensor_value_info(n, TensorProto.FLOAT, d) for n, d in ports.items())
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["product"]),
        helper.make_node("Add", ["product", "b.0"], ["z"]),
        helper.make_node("Neg", ["x"], ["a"]),
    ]
    graph = helper.make_graph(nodes, "affine", [x, b], [z, a], [tensor])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    path.write_bytes(onnx.ModelProto.SerializeToString(model))
    return path


def apply(s, model):
    return s.run(model.outputs, {model.inputs["x"]: X, model.inputs["b.0"]: 1})["z"]


def test_ports_are_in_file_order(s, tmp_path):
    model = s.import_model(save(tmp_path / "a model: é.onnx"))
    assert (list(model.inputs), list(model.outputs)) == (["x", "b.0"], ["z", "a"])
    assert (model.outputs["a"].dtype, model.inputs["x"].shape) == (np.float32, (None, 600))
    assert "x float32[?, 600]" in repr(model)
    assert_allclose(apply(s, model), X @ WEIGHTS + 1, atol=1e-4)


def test_calls_connect_to_other_nodes_and_run_in_loops(s, tmp_path):
    model = s.import_model(str(save(tmp_path / "m.onnx")))
    twice = model({"b.0": 0}, x=model.outputs["z"] * 2)["z"]
    looped = s.while_loop(
        lambda i, x: i < 2, lambda i, x: (i + 1, model({"b.0": 0}, x=x)["z"]), [0, X]
    )[1]
    results = s.run([twice, looped], {model.inputs["x"]: X, model.inputs["b.0"]: 0})
    assert_allclose(results, [2 * X @ WEIGHTS @ WEIGHTS, X @ WEIGHTS @ WEIGHTS], atol=1e-4)
    with pytest.raises(graphd.Error, match="b.0.*missing"):
        model(x=X)
    with pytest.raises(graphd.Error, match="no inputs.*'y'"):
        model(y=X)


def test_importing_again_costs_nothing_until_a_file_changes(s, tmp_path):
    path = save(tmp_path / "m.onnx", location="weights")
    WEIGHTS.tofile(tmp_path / "weights")
    apply(s, s.import_model(path))
    before = s.stats()
    apply(s, s.import_model(path))
    assert s.stats().memory_bytes == before.memory_bytes
    assert s.stats().bytes_sent - before.bytes_sent < 2 * X.nbytes
    (-WEIGHTS).tofile(tmp_path / "weights")
    assert_allclose(apply(s, s.import_model(path)), 1 - X @ WEIGHTS, atol=1e-4)


def test_a_model_that_the_daemon_has_loaded(tmp_path):
    with Daemon(f"--model=affine={save(tmp_path / 'm.onnx')}") as daemon:
        with graphd.Session(daemon.address, model="affine") as s:
            assert_allclose(apply(s, s.model), X @ WEIGHTS + 1, atol=1e-4)
            with graphd.Session.attach(s.target, s.id) as guest:
                z = guest.model({"b.0": 2}, x=X)["z"]
                assert_allclose(guest.run(z), X @ WEIGHTS + 2, atol=1e-4)


def test_files_may_be_links_as_in_a_model_cache(s, tmp_path):
    (blobs := tmp_path / "blobs").mkdir()
    (snapshot := tmp_path / "snapshot").mkdir()
    WEIGHTS.tofile(blobs / "2")
    (snapshot / "m.onnx").symlink_to(save(blobs / "1", location="weights"))
    (snapshot / "weights").symlink_to("../blobs/2")
    assert_allclose(apply(s, s.import_model(snapshot / "m.onnx")), X @ WEIGHTS + 1, atol=1e-4)


@pytest.mark.parametrize("location", ["../weights", "a/../../weights", "{}/weights"])
def test_external_files_stay_in_the_folder(s, tmp_path, location):
    (folder := tmp_path / "model/a").mkdir(parents=True)
    WEIGHTS.tofile(tmp_path / "weights")
    with pytest.raises(graphd.Error, match="outside its folder"):
        s.import_model(save(folder.parent / "m.onnx", location=location.format(tmp_path)))


def test_bad_files(s, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("not a model")
    save(tmp_path / "lonely", location="weights")
    for name in "missing", "empty", "text", "lonely", ".":
        with pytest.raises(graphd.Error, match=tmp_path.name) as caught:
            s.import_model(tmp_path / name)
        assert caught.value.code == grpc.StatusCode.INVALID_ARGUMENT
    assert s.stats().nodes == 0


def test_a_model_past_two_gibibytes(s, tmp_path):
    rows, columns = 2200, 1 << 18
    table = np.memmap(tmp_path / "table.bin", np.float32, "w+", shape=(rows, columns))
    table[-1] = np.arange(columns)
    table.flush()
    weights = TensorProto(name="table", data_type=TensorProto.FLOAT, dims=table.shape)
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="table.bin")
    model = make_model(
        [helper.make_node("Gather", ["table", "i"], ["y"])], {"i": np.array(0)}, ["y"]
    )
    model.graph.initializer.append(weights)
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())

    imported = s.import_model(tmp_path / "model.onnx")
    row = s.run(imported.outputs["y"], {imported.inputs["i"]: rows - 1})
    np.testing.assert_array_equal(row, table[-1])
