"""How a model file stores its tensors, and what becomes of one that is damaged or unsupported."""

import grpc
import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node

from tests.support.onnx_models import (
    assert_same_outputs,
    check_model,
    make_model,
    run_in_graphd,
    run_in_onnx_runtime,
)
from tests.support.raw_client import fails

X = {"x": np.float32([[1, -2, 3], [4, 5, -6]])}
WEIGHTS = {
    "odd": np.uint8([1, 2, 3]),  # Leaves what follows it in a shared file unaligned.
    "w": np.arange(12, dtype=np.float32).reshape(3, 4) / 7,
    "b": np.float32([1, 2, 3, 4]),
}
ELEMENT_TYPES = [
    *"bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split(),
    ml_dtypes.bfloat16,
]


def linear_model():
    nodes = [
        make_node("Gemm", ["x", "w", "b"], ["h"], name="layer", alpha=0.5),
        make_node("Constant", [], ["shape"], value=numpy_helper.from_array(np.int64([0, 2, 2]))),
        make_node("Reshape", ["h", "shape"], ["cube"]),
        make_node("Softmax", ["cube"], ["y"], axis=1),
    ]
    return make_model(nodes, X, ["y", "odd"], WEIGHTS)


def model_of_initializer(tensor):
    model = make_model([make_node("Identity", ["w"], ["y"])], {}, ["y"])
    model.graph.initializer.append(tensor)
    return model


@pytest.mark.parametrize("dtype", ELEMENT_TYPES)
@pytest.mark.parametrize("raw", [False, True])
def test_initializer_encodings(session, dtype, raw):
    value = np.int64([[0, 1, -2], [100, -128, 7]]).astype(dtype)
    element_type = helper.np_dtype_to_tensor_dtype(value.dtype)
    tensor = helper.make_tensor("w", element_type, [2, 3], value.tobytes() if raw else value, raw)
    result = run_in_graphd(session, model_of_initializer(tensor), {})["y"]
    np.testing.assert_array_equal(result, value, strict=True)


def test_string_initializer(session):
    tensor = helper.make_tensor("w", TensorProto.STRING, [2], [b"one", b""])
    assert run_in_graphd(session, model_of_initializer(tensor), {})["y"].tolist() == [b"one", b""]


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializer(session, indices):
    model = make_model([make_node("Add", ["x", "w"], ["y"])], X, ["y"])
    values = numpy_helper.from_array(np.float32([7, 8]), "w")
    positions = numpy_helper.from_array(np.int64(indices))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, positions, [2, 3]))
    check_model(session, model, X)


def test_initializers_listed_as_inputs_need_no_feed(session):
    model = linear_model()
    model.graph.input.insert(0, helper.make_tensor_value_info("w", TensorProto.FLOAT, [3, 4]))
    check_model(session, model, X)


def save_with_external_data(folder, **options):
    path = folder / "model.onnx"
    onnx.save(linear_model(), path, save_as_external_data=True, size_threshold=0, **options)
    return path


@pytest.mark.parametrize("one_file", [False, True])
def test_external_data(session, tmp_path, one_file):
    path = save_with_external_data(
        tmp_path, all_tensors_to_one_file=one_file, location="weights", convert_attribute=True
    )
    expected = run_in_onnx_runtime(linear_model().SerializeToString(), X)
    assert_same_outputs(run_in_graphd(session, path, X), expected)


def edit_external_entry(path, key, value):
    """Of the last initializer. None removes the entry."""
    model = onnx.load(path, load_external_data=False)
    entries = model.graph.initializer[-1].external_data
    entries.remove(next(entry for entry in entries if entry.key == key))
    if value is not None:
        entries.add(key=key, value=value)
    path.write_bytes(model.SerializeToString())


def test_external_data_without_a_length(session, tmp_path):
    path = save_with_external_data(tmp_path, location="weights")
    edit_external_entry(path, "length", None)
    assert_same_outputs(run_in_graphd(session, path, X), run_in_onnx_runtime(path, X))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("offset", "60"),
        ("offset", str(2**64 - 1)),
        ("offset", "-1"),
        ("length", "8"),
        ("length", "many"),
        ("location", None),
    ],
)
def test_external_data_that_does_not_fit(session, tmp_path, key, value):
    path = save_with_external_data(tmp_path, location="weights")
    edit_external_entry(path, key, value)
    with fails("BAD_FILE", "tensor 'b'"):
        run_in_graphd(session, path, X)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda graph: graph.initializer[1].dims.append(2), "tensor 'w'"),
        (lambda graph: graph.initializer[1].dims.append(-1), "negative"),
        (lambda graph: graph.initializer[1].dims.extend([2**40, 2**40]), "tensor 'w'"),
        (lambda graph: graph.initializer[1].ClearField("data_type"), "element type"),
        (lambda graph: graph.initializer.pop(), "'b' is used"),
        (lambda graph: graph.node.reverse(), "nothing before defines it"),
        (lambda graph: graph.node.append(graph.node[0]), "'h' is defined twice"),
        (lambda graph: graph.node[2].input.pop(), "input 1 is missing"),
        (lambda graph: graph.node[2].output.append("more"), "2 are named"),
        (lambda graph: graph.node[0].input.reverse(), "layer"),
        (lambda graph: setattr(graph.node[3].attribute[0], "type", 1), "attribute 'axis'"),
        (lambda graph: setattr(graph.output[0].type.tensor_type, "elem_type", 7), "output 'y'"),
        (lambda graph: graph.node[2].attribute.add(name="allowzero", type=2, i=5), "0 or 1"),
        (lambda graph: graph.ClearField("output"), "no outputs"),
    ],
)
def test_malformed_graph(session, damage, message):
    model = linear_model()
    damage(model.graph)
    with fails("BAD_FILE", message):
        run_in_graphd(session, model, X)


def test_truncated_files(session):
    whole = linear_model().SerializeToString()
    for length in range(0, len(whole), 3):
        with fails("BAD_FILE"):
            run_in_graphd(session, whole[:length], X)


def test_files_with_changed_bytes_are_imported_or_refused(session):
    whole = np.frombuffer(linear_model().SerializeToString(), np.uint8)
    generator = np.random.default_rng(3)
    outcomes = set()
    for _ in range(500):
        damaged = whole.copy()
        damaged[generator.integers(len(whole), size=2)] = generator.integers(256, size=2)
        try:
            session.import_model(damaged.tobytes())
            outcomes.add("OK")
        except grpc.RpcError as error:
            outcomes.add(dict(error.trailing_metadata()).get("graphd-reason"))
    assert outcomes == {"OK", "BAD_FILE", "UNSUPPORTED"}


def test_all_missing_ops_are_named(session):
    branch = helper.make_graph([make_node("StringSplit", ["x"], ["z"])], "branch", [], [])
    nodes = [
        make_node("ImageDecoder", ["x"], ["a"]),
        make_node("Relu", ["a"], ["b"], domain="custom"),
        make_node("If", ["b"], ["y"], then_branch=branch, else_branch=branch),
    ]
    with fails("UNSUPPORTED", "lacks: ImageDecoder, StringSplit, custom.Relu"):
        run_in_graphd(session, make_model(nodes, X, ["y"]), X)


@pytest.mark.parametrize(
    ("node", "opset", "message"),
    [
        (make_node("Relu", ["x"], ["y"]), 6, "opset 6"),
        (make_node("Relu", ["x"], ["y"]), 1000, "opset 1000"),
        (make_node("Relu", ["x"], ["y"], slope=2), 18, "attribute 'slope'"),
        (make_node("Relu", ["x", "x"], ["y"]), 18, "input 1"),
        (make_node("ReduceMean", ["x"], ["y"], axes=[0]), 18, "attribute 'axes'"),
        (make_node("Pad", ["x", "x"], ["y"], mode="mean"), 18, "mode 'mean'"),
        (make_node("Cast", ["x"], ["y"], to=TensorProto.FLOAT8E5M2), 19, "element type 19"),
    ],
)
def test_what_is_not_implemented_is_refused(session, node, opset, message):
    with fails("UNSUPPORTED", message):
        run_in_graphd(session, make_model([node], X, ["y"], opset=opset), X)


def test_attention_on_integers_is_refused(session):
    """Its converter makes an infinity of the operands' type before any op has checked that."""
    x = np.ones((1, 1, 2, 2), np.int16)
    model = make_model([make_node("Attention", ["x"] * 3, ["y"])], {"x": x}, ["y"], opset=23)
    with fails("BAD_FILE", "float, got int16"):
        run_in_graphd(session, model, {"x": x})


def test_an_integer_convolution_with_a_scalar_filter_is_refused(session):
    x = np.ones((1, 1, 2), np.uint8)
    nodes = [make_node("ConvInteger", ["x", "w"], ["y"])]
    with fails("BAD_FILE", "3 or more axes"):
        run_in_graphd(session, make_model(nodes, {"x": x}, ["y"], {"w": np.float32(1)}), {"x": x})
