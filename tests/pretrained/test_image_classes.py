"""ResNet-50, through its example and against ONNX Runtime."""

import os
import re
import subprocess
import sys

import numpy as np
import transformers
from PIL import Image

from client.examples.image_classes import classify
from tests.support.daemon import BIN
from tests.support.onnx_models import assert_same_outputs, run_in_graphd, run_in_onnx_runtime

MODEL_PATH = BIN.parent / "models/resnet-50/model.onnx"


def test_the_example_agrees_with_onnx_runtime(daemon, session, tmp_path):
    picture = tmp_path / "fractal.png"
    Image.effect_mandelbrot((400, 300), (-2, -1.1, 1, 1.1), 100).save(picture)
    command = [sys.executable, classify.__file__, picture, f"--model={MODEL_PATH}"]
    environment = os.environ | {"GRAPHD_TARGET": daemon.address}
    output = subprocess.check_output(command, text=True, env=environment)

    pixels = classify.read_picture(picture)
    feeds = {"pixels": np.stack([pixels, -pixels, pixels[:, ::-1]])}
    expected = run_in_onnx_runtime(MODEL_PATH, feeds)
    assert_same_outputs(run_in_graphd(session, MODEL_PATH, feeds), expected, tolerance=1e-4)

    odds = np.exp(expected["logits"][0])
    likeliest = np.argsort(-odds)[:3]
    labels = transformers.AutoConfig.from_pretrained(classify.MODEL).id2label
    percentages, names = zip(*re.findall(r"([\d.]+)%  (.+)", output), strict=True)
    assert list(names) == [labels[index] for index in likeliest]
    np.testing.assert_allclose(
        np.double(percentages), 100 * odds[likeliest] / odds.sum(), atol=0.01
    )
