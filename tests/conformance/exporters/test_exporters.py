"""Encoders from both of PyTorch's exporters, against ONNX Runtime."""

import itertools

import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidGraph

from tests.conformance.exporters import encoders
from tests.support.onnx_models import assert_same_outputs, run_in_graphd, run_in_onnx_runtime

EAGER_ONLY = {"deberta", "deberta-v2", "mpnet"}
# The exporter, the opset, the attention, and whether shapes are dynamic.
SETTINGS = [
    ("torchscript", 11, "eager", True),
    ("torchscript", 12, "eager", False),
    ("torchscript", 13, "eager", True),
    ("torchscript", 14, "sdpa", True),
    ("torchscript", 15, "sdpa", False),
    ("torchscript", 16, "eager", True),
    ("torchscript", 17, "sdpa", True),
    ("torchscript", 18, "eager", True),
    ("torchscript", 20, "sdpa", True),
    ("dynamo", 18, "eager", False),
    ("dynamo", 18, "sdpa", True),
    ("dynamo", 21, "eager", True),
    ("dynamo_unoptimised", 18, "sdpa", True),
]


def exports():
    """Every architecture in every setting. The heads take turns."""
    heads = itertools.cycle(encoders.HEADS)
    for (exporter, opset, attention, dynamic), name in itertools.product(
        SETTINGS, encoders.ARCHITECTURES
    ):
        kind = "eager" if name in EAGER_ONLY else attention
        yield encoders.Export(name, next(heads), kind, exporter, opset, dynamic)


@pytest.mark.filterwarnings("ignore")  # The exporters warn about their own tracing.
@pytest.mark.parametrize("export", list(exports()), ids=str)
def test_encoder(session, tmp_path, export):
    path = tmp_path / "model.onnx"
    module = encoders.write(export, encoders.padded_batch(2, 9), path)
    for size in [(2, 9), (1, 1), (3, 20)] if export.dynamic else [(2, 9)]:
        feeds = encoders.padded_batch(*size)
        actual = run_in_graphd(session, path, feeds)
        try:
            expected = run_in_onnx_runtime(path, feeds)
        except (
            InvalidGraph
        ):  # At opset 11 the exporter gives some ops types that they gained later.
            expected = dict(zip(actual, encoders.run_in_torch(module, feeds), strict=True))
        assert_same_outputs(actual, expected, tolerance=1e-4)
