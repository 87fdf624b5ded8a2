"""Builds small ONNX models, and runs models in graphd and in ONNX Runtime."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from onnx import ModelProto, TensorProto, ValueInfoProto, helper, numpy_helper

IR_VERSION = 10


def make_graph(nodes, feeds, outputs, constants=None, symbolic=()):
    """The inputs are like `feeds`. Those named in `symbolic` have no static dimension."""
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(value.dtype),
            [f"{name}_{axis}" for axis in range(value.ndim)] if name in symbolic else value.shape,
        )
        for name, value in feeds.items()
    ]
    initializers = [
        numpy_helper.from_array(np.asarray(value), name)
        for name, value in (constants or {}).items()
    ]
    results = [ValueInfoProto(name=name) for name in outputs]
    return helper.make_graph(nodes, "model", inputs, results, initializers)


def make_model(nodes, feeds, outputs, constants=None, *, opset=18, symbolic=(), functions=()):
    domains = sorted({node.domain for node in [*nodes, *functions]} - {""})
    opsets = [helper.make_opsetid("", opset), *(helper.make_opsetid(name, 1) for name in domains)]
    graph = make_graph(nodes, feeds, outputs, constants, symbolic)
    return helper.make_model(
        graph, opset_imports=opsets, functions=functions, ir_version=IR_VERSION
    )


def save_with_external_weights(path, location):
    """y = x * w, for two doubles that the file `location` is said to hold."""
    weights = TensorProto(name="w", data_type=TensorProto.DOUBLE, dims=[2])
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=location)
    model = make_model([helper.make_node("Mul", ["x", "w"], ["y"])], {"x": np.zeros(2)}, ["y"])
    model.graph.initializer.append(weights)
    path.write_bytes(model.SerializeToString())


def run_in_onnx_runtime(source, feeds):
    """Takes a path, or a model's bytes. Returns the outputs by name."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(source, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))


def assert_same_outputs(actual, expected, tolerance=1e-5):
    assert list(actual) == list(expected)
    for name, value in expected.items():
        if value.dtype.kind in "biuO":
            np.testing.assert_array_equal(actual[name], value, err_msg=name, strict=True)
        else:
            np.testing.assert_allclose(
                actual[name], value, rtol=tolerance, atol=tolerance, err_msg=name, strict=True
            )


def run_in_graphd(session, source, feeds):
    """Takes a model, its bytes, or its path; the files beside that are its external data."""
    files = {}
    if isinstance(source, Path):
        files = {path.name: path for path in source.parent.iterdir() if path != source}
    elif isinstance(source, ModelProto):
        source = source.SerializeToString()
    model = session.import_model(source, files)
    fetches = [output.tensor for output in model.outputs]
    results = session.run(fetches, {port.tensor: feeds[port.name] for port in model.inputs})
    return {port.name: value for port, value in zip(model.outputs, results, strict=True)}


def check_model(session, model, feeds):
    expected = run_in_onnx_runtime(model.SerializeToString(), feeds)
    assert_same_outputs(run_in_graphd(session, model, feeds), expected)


def fixed(array):
    """An array as a parameter of a `case`."""
    return SimpleNamespace(
        dtype=array.dtype, __array_interface__=array.__array_interface__, of=array
    )


def case(op, *inputs, opset=18, outputs=1, **attributes):
    """Arrays are data. Lists and numbers are parameters, which models usually hold as constants."""
    return pytest.param(op, inputs, opset, outputs, attributes, id=f"{op}-{opset}")


def check_node(session, op, inputs, opset, outputs, attributes):
    """A `case` with static shapes, symbolic ones, only constants, and no constants."""
    names = [f"in{i}" if value is not None else "" for i, value in enumerate(inputs)]
    results = [f"out{i}" for i in range(outputs)]
    node = helper.make_node(op, names, results, **attributes)
    data, parameters = {}, {}
    for name, value in zip(names, inputs, strict=True):
        if isinstance(value, np.ndarray):
            data[name] = value
        elif value is not None:
            parameters[name] = np.asarray(value, getattr(value, "dtype", np.int64))

    check_model(session, make_model([node], data, results, parameters, opset=opset), data)
    check_model(
        session, make_model([node], data, results, parameters, opset=opset, symbolic=data), data
    )
    check_model(session, make_model([node], {}, results, data | parameters, opset=opset), {})
    if parameters:
        feeds = data | parameters
        check_model(session, make_model([node], feeds, results, opset=opset, symbolic=data), feeds)
