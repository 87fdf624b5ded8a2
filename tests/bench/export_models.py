"""Writes models of the usual sizes for model_bench.py. Their weights are random.

Usage: python -m tests.bench.export_models FOLDER [NAME]...
"""

import sys
import warnings
from pathlib import Path

import torch
import transformers
from onnxruntime import quantization

PICTURE = torch.zeros(1, 3, 224, 224)
TOKENS = torch.ones(1, 128, dtype=torch.int64)


class Tagger(torch.nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.layers = kind(256, 256, num_layers=2)
        self.head = torch.nn.Linear(256, 64)

    def forward(self, x):
        return self.head(self.layers(x)[0])


class Backbone(torch.nn.Module):
    def __init__(self, architecture, **settings):
        super().__init__()
        config = transformers.AutoConfig.for_model(architecture, **settings)
        self.model = transformers.AutoModel.from_config(config)

    def forward(self, x):
        return (self.model.encoder if self.model.config.is_encoder_decoder else self.model)(x)[0]


def backbone(example, architecture, **settings):
    return lambda: Backbone(architecture, **settings), example


SMALL = dict(hidden_size=384, num_attention_heads=6, intermediate_size=1536)
MODELS = {
    "convnext": backbone(PICTURE, "convnext"),
    "deberta": backbone(
        TOKENS,
        "deberta-v2",
        num_hidden_layers=6,
        relative_attention=True,
        pos_att_type=["p2c", "c2p"],
        vocab_size=30000,
        **SMALL,
    ),
    "distilbert": backbone(TOKENS, "distilbert"),
    "efficientnet": backbone(
        PICTURE, "efficientnet", width_coefficient=1.0, depth_coefficient=1.0, hidden_dim=1280
    ),
    "gru": (lambda: Tagger(torch.nn.GRU), torch.zeros(100, 1, 256)),
    "lstm": (lambda: Tagger(torch.nn.LSTM), torch.zeros(100, 1, 256)),
    "mobilenet_v2": backbone(PICTURE, "mobilenet_v2"),
    "mobilevit": backbone(PICTURE, "mobilevit"),
    "resnet": backbone(PICTURE, "resnet"),
    "segformer": backbone(PICTURE, "segformer"),
    "swin": backbone(PICTURE, "swin"),
    "t5": backbone(TOKENS, "t5"),
    "vit": backbone(PICTURE, "vit", **SMALL),
    "wav2vec2": backbone(torch.zeros(1, 48000), "wav2vec2", num_hidden_layers=4),
}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([{"x": torch.randn_like(PICTURE).numpy()}])

    def get_next(self):
        return next(self.feeds, None)


@torch.no_grad()
def as_if_trained(module, example):
    """Exporters merge equal parameters, and fresh batch statistics make results vanish."""
    for parameter in module.eval().parameters():
        parameter += 0.01 * torch.randn_like(parameter)
    if example is PICTURE:
        for layer in module.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.train().momentum = 1
        module(torch.randn(4, *example.shape[1:]))
    return module.eval()


def export(name, folder):
    make, example = MODELS[name]
    path = folder / f"{name}.onnx"
    torch.manual_seed(0)
    port = "input_ids" if example is TOKENS else "x"
    torch.onnx.export(
        as_if_trained(make(), example), (example,), path, dynamo=False, input_names=[port]
    )
    if name == "distilbert":
        quantization.quantize_dynamic(path, folder / f"{name}_quantized.onnx")
    if name == "resnet":
        quantization.quantize_static(path, folder / f"{name}_quantized.onnx", Calibration())


def main():
    warnings.simplefilter("ignore")  # The exporter warns about its own tracing.
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or MODELS:
        if not (folder / f"{name}.onnx").exists():
            export(name, folder)


if __name__ == "__main__":
    main()
