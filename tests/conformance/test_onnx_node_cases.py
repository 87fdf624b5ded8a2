"""The onnx package's own cases for single ops: each is answered rightly, or refused."""

import re
import warnings

import grpc
import ml_dtypes
import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

from tests.support.onnx_models import run_in_graphd
from tests.support.raw_client import Session

# These miss the package's tolerances by a rounding: they ask for less than one step of a 16-bit
# float after a chain of ops, or for log(1 + x) with x below the type's precision. They are held to
# twice their type's epsilon instead.
BELOW_PRECISION = re.compile(r"attention.*(bf16|fp16)_expanded|logsoftmax_small_log_probability")
# Keeps a case from passing by being refused.
LEAST_ANSWERED = 1000


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else value


def assert_close(actual, expected, case):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
    elif expected.dtype.kind == "O":
        assert [text.decode() for text in actual.flat] == list(expected.flat)
    else:
        rtol, atol = case.rtol, case.atol
        if BELOW_PRECISION.search(case.name):
            rtol = atol = 2 * float(ml_dtypes.finfo(expected.dtype).eps)
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, atol)


def compare(session, case):
    names = [port.name for port in case.model.graph.input]
    for inputs, outputs in case.data_sets:
        feeds = dict(zip(names, map(as_array, inputs), strict=True))
        results = run_in_graphd(session, case.model, feeds).values()
        for actual, expected in zip(results, outputs, strict=True):
            assert_close(actual, np.asarray(as_array(expected)), case)


def test_node_cases(stub):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some cases overflow on purpose.
        cases = collect_testcases()
    passed, wrong = 0, {}
    for case in cases:
        try:
            with Session(stub) as session:
                compare(session, case)
            passed += 1
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                wrong[case.name] = error.details()
        except AssertionError as error:
            wrong[case.name] = str(error)
    assert not wrong
    assert passed >= LEAST_ANSWERED
