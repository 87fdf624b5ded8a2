"""Writes models of the usual sizes for model_bench.py. Their weights are random.

The one open dimension of each is the batch.

Usage: python -m tests.bench.export_models FOLDER [NAME]...
"""

import sys
import warnings
from pathlib import Path

import torch
import torchvision
import transformers
from onnxruntime import quantization

PICTURE = torch.zeros(1, 3, 224, 224)
TOKENS = torch.ones(1, 128, dtype=torch.int64)
STEPS = torch.zeros(100, 1, 256)


class Tagger(torch.nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.layers = kind(256, 256, num_layers=2)
        self.head = torch.nn.Linear(256, 64)

    def forward(self, x):
        return self.head(self.layers(x)[0])


def convolved(inputs, outputs, size=3, axes=2, **settings):
    return torch.nn.Sequential(
        getattr(torch.nn, f"Conv{axes}d")(inputs, outputs, size, **{"padding": "same"} | settings),
        getattr(torch.nn, f"BatchNorm{axes}d")(outputs),
        torch.nn.ReLU(),
    )


class UNet(torch.nn.Module):
    """Each level holds the next, and spreads its result out by one of the two usual ways."""

    def __init__(self, inputs=3, width=16, levels=4):
        super().__init__()
        self.down = torch.nn.Sequential(convolved(inputs, width), convolved(width, width))
        self.levels = levels
        if levels > 0:
            spread = (
                torch.nn.ConvTranspose2d(2 * width, 2 * width, 2, stride=2)
                if levels % 2
                else torch.nn.Upsample(scale_factor=2, mode="bilinear")
            )
            inner = UNet(width, 2 * width, levels - 1)
            self.inner = torch.nn.Sequential(torch.nn.MaxPool2d(2), inner, spread)
            self.up = torch.nn.Sequential(convolved(3 * width, width), convolved(width, width))

    def forward(self, x):
        x = self.down(x)
        return self.up(torch.cat([x, self.inner(x)], 1)) if self.levels > 0 else x


def segmenter():
    return torch.nn.Sequential(UNet(), torch.nn.Conv2d(16, 2, 1))


def sound_classifier():
    layers = [convolved(1, 48, 80, axes=1, stride=4, padding=0), torch.nn.MaxPool1d(4)]
    for inputs, outputs, dilation in [(48, 48, 1), (48, 96, 2), (96, 192, 4), (192, 192, 8)]:
        layers += [
            convolved(inputs, outputs, 5, axes=1, dilation=dilation, padding=2 * dilation),
            convolved(outputs, outputs, 11, axes=1, groups=outputs, padding=5),
            torch.nn.MaxPool1d(2),
        ]
    head = [torch.nn.AdaptiveAvgPool1d(1), torch.nn.Flatten(), torch.nn.Linear(192, 35)]
    return torch.nn.Sequential(*layers, *head)


class Backbone(torch.nn.Module):
    def __init__(self, architecture, **settings):
        super().__init__()
        config = transformers.AutoConfig.for_model(architecture, **settings)
        self.model = transformers.AutoModel.from_config(config)

    def forward(self, x):
        return (self.model.encoder if self.model.config.is_encoder_decoder else self.model)(x)[0]


def backbone(example, architecture, **settings):
    return lambda: Backbone(architecture, **settings), example


def classifier(name, **settings):
    return lambda: torchvision.models.get_model(name, **settings), PICTURE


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
    "densenet": classifier("densenet121"),
    "distilbert": backbone(TOKENS, "distilbert"),
    "efficientnet": backbone(
        PICTURE, "efficientnet", width_coefficient=1.0, depth_coefficient=1.0, hidden_dim=1280
    ),
    "googlenet": classifier("googlenet", aux_logits=False, init_weights=False),
    "gru": (lambda: Tagger(torch.nn.GRU), STEPS),
    "lstm": (lambda: Tagger(torch.nn.LSTM), STEPS),
    "mobilenet_v2": backbone(PICTURE, "mobilenet_v2"),
    "mobilenet_v3": classifier("mobilenet_v3_large"),
    "mobilevit": backbone(PICTURE, "mobilevit"),
    "regnet": classifier("regnet_y_400mf"),
    "resnet": backbone(PICTURE, "resnet"),
    "resnet18": classifier("resnet18"),
    "resnext": classifier("resnext50_32x4d"),
    "segformer": backbone(PICTURE, "segformer"),
    "shufflenet": classifier("shufflenet_v2_x1_0"),
    "sound": (sound_classifier, torch.zeros(1, 1, 48000)),
    "squeezenet": classifier("squeezenet1_1"),
    "swin": backbone(PICTURE, "swin"),
    "t5": backbone(TOKENS, "t5"),
    "unet": (segmenter, PICTURE),
    "vgg": classifier("vgg11"),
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
        as_if_trained(make(), example),
        (example,),
        path,
        dynamo=False,
        input_names=[port],
        dynamic_axes={port: {1 if example is STEPS else 0: "batch"}},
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
