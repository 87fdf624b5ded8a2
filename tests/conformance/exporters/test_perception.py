"""Tiny image and sound models from both of PyTorch's exporters, against ONNX Runtime."""

import numpy as np
import pytest
import torch
import transformers
from torch import nn

from tests.support.onnx_models import assert_same_outputs, run_in_graphd, run_in_onnx_runtime

PICTURE, SOUND = (3, 44, 44), (900,)
TRANSFORMER = dict(hidden_size=24, num_hidden_layers=2, num_attention_heads=3, intermediate_size=40)


class Pretrained(nn.Module):
    def __init__(self, architecture, **settings):
        super().__init__()
        config = transformers.AutoConfig.for_model(architecture, initializer_range=0.2, **settings)
        self.model = transformers.AutoModel.from_config(config)

    def forward(self, x):
        return self.model(x).to_tuple()


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.GroupNorm(2, 8), nn.SiLU())
        self.inner = nn.Sequential(
            nn.AvgPool2d(2),
            nn.Conv2d(8, 12, 3, padding=2, dilation=2),
            nn.InstanceNorm2d(12, affine=True),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.ConvTranspose2d(12, 4, 4, 2, 1),
        )
        self.head = nn.Sequential(nn.Conv2d(12, 8, 1), nn.PixelShuffle(2), nn.Upsample(size=50))

    def forward(self, x):
        x = self.stem(x)
        return self.head(torch.cat([x, self.inner(x)], 1))


class Listener(nn.Module):
    def __init__(self):
        super().__init__()
        self.front = nn.Sequential(nn.Conv1d(1, 10, 64, 32), nn.ReLU(), nn.BatchNorm1d(10))
        self.lstm = nn.LSTM(10, 9, num_layers=2, bidirectional=True, batch_first=True)
        self.gru = nn.GRU(18, 7, batch_first=True)

    def forward(self, x):
        return self.gru(self.lstm(self.front(x[:, None]).transpose(1, 2))[0])


def pretrained(shape, architecture, **settings):
    return pytest.param(lambda: Pretrained(architecture, **settings), shape, id=architecture)


MODELS = [
    pretrained(PICTURE, "resnet", embedding_size=16, hidden_sizes=[128, 40], depths=[2, 1]),
    pretrained(PICTURE, "mobilenet_v2", depth_multiplier=0.25),
    pretrained(PICTURE, "convnext", num_stages=2, hidden_sizes=[12, 20], depths=[1, 2]),
    pretrained(PICTURE, "vit", image_size=44, patch_size=11, **TRANSFORMER),
    pretrained(
        SOUND,
        "wav2vec2",
        conv_dim=[10, 10, 10],
        conv_stride=[5, 2, 2],
        conv_kernel=[10, 3, 2],
        num_conv_pos_embeddings=8,
        num_conv_pos_embedding_groups=2,
        **TRANSFORMER,
    ),
    pytest.param(UNet, PICTURE, id="unet"),
    pytest.param(Listener, SOUND, id="listener"),
]


def calibrated(module, shape):
    """Gives batch normalisations the statistics of real data, which keeps results near 1."""
    for layer in module.eval().modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.train().momentum = 1
    module(torch.randn(32, *shape))
    return module.eval()


@pytest.mark.filterwarnings("ignore")  # The exporters warn about their own tracing.
@pytest.mark.parametrize("dynamo", [False, True], ids=["torchscript", "dynamo"])
@pytest.mark.parametrize(("make", "shape"), MODELS)
def test_model(session, tmp_path, make, shape, dynamo):
    torch.manual_seed(0)
    path = tmp_path / "model.onnx"
    batch = {"x": {0: "batch"}}
    options = {"dynamic_shapes" if dynamo else "dynamic_axes": batch, "input_names": ["x"]}
    example = torch.randn(2, *shape)
    torch.onnx.export(calibrated(make(), shape), (example,), path, dynamo=dynamo, **options)
    for size in (1, 3):
        feeds = {"x": np.random.default_rng(size).standard_normal((size, *shape), np.float32)}
        expected = run_in_onnx_runtime(path, feeds)
        assert_same_outputs(run_in_graphd(session, path, feeds), expected, tolerance=1e-3)
