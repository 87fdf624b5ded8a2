"""Writes a MobileNetV2 and two recurrent networks, with random weights, for model_bench.py.

Usage: python -m tests.bench.export_models FOLDER
"""

import sys
from pathlib import Path

import torch
import transformers


class Tagger(torch.nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.layers = kind(256, 256, num_layers=2)
        self.head = torch.nn.Linear(256, 64)

    def forward(self, x):
        return self.head(self.layers(x)[0])


def main():
    torch.manual_seed(0)
    config = transformers.MobileNetV2Config(
        tf_padding=False, initializer_range=0.2, num_labels=1000
    )
    models = {
        "mobilenet_v2": (
            transformers.MobileNetV2ForImageClassification(config),
            (1, 3, 224, 224),
            0,
        ),
        "lstm": (Tagger(torch.nn.LSTM), (100, 1, 256), 1),
        "gru": (Tagger(torch.nn.GRU), (100, 1, 256), 1),
    }
    for name, (module, shape, batch_axis) in models.items():
        path = Path(sys.argv[1]) / f"{name}.onnx"
        ports = dict(input_names=["x"], dynamic_axes={"x": {batch_axis: "batch"}})
        torch.onnx.export(module.eval(), (torch.zeros(shape),), path, dynamo=False, **ports)


if __name__ == "__main__":
    main()
