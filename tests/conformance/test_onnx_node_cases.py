"""The onnx package's own cases for single ops: all but a few are answered rightly or refused."""

import warnings

import grpc
import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.runner import Runner

from tests.support.onnx_models import run_in_graphd
from tests.support.raw_client import Session

# The cases that graphd is known to miss. Each spells an op as a chain of others, and expects more
# precision than rounding after every one of them leaves. The test fails if this list goes stale.
KNOWN_MISSES = {
    "test_attention_4d_causal_fp16_expanded",
    *(
        f"test_logsoftmax_small_log_probability_float{bits}_axis_{axis}_expanded{version}"
        for bits in (16, 32, 64)
        for axis in (0, 1, -1)
        for version in ("", "_ver18")
    ),
}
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
        Runner.assert_similar_outputs([expected], [actual], case.rtol, case.atol)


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
    assert set(wrong) == KNOWN_MISSES, {name: wrong[name] for name in set(wrong) - KNOWN_MISSES}
    assert passed >= LEAST_ANSWERED
