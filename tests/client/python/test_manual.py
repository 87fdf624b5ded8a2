import re

import numpy as np
from onnx import helper

from tests.support.daemon import ROOT
from tests.support.onnx_models import make_model


def test_the_manuals_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = make_model([helper.make_node("Neg", ["x"], ["y"])], {"x": np.ones((1, 3), "f")}, ["y"])
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
