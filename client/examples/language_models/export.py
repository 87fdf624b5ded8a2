"""Exports a Hugging Face language or speech model to ONNX, with its cache as inputs and outputs.

    python export.py openai-community/gpt2 models/gpt2

The folder gets decoder.onnx, encoder.onnx if the model has an encoder, and the tokeniser.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

# The example tensors of a graph's inputs, by name, each with the names of its open axes.
Inputs = dict[str, tuple[Tensor, dict[int, str]]]


def cache_names(stem: str, count: int) -> list[str]:
    return [f"{stem}.{i // 2}.{('key', 'value')[i % 2]}" for i in range(count)]


def flatten(cache: Any) -> list[Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def unflatten(tensors: Sequence[Tensor]) -> Any:
    cache = transformers.DynamicCache(zip(tensors[::2], tensors[1::2], strict=True))
    # Filling a cache joins each tensor to an empty one, which the graph can do without.
    for layer, keys, values in zip(cache.layers, tensors[::2], tensors[1::2], strict=True):
        layer.keys, layer.values = keys, values
    return cache


class Part(torch.nn.Module):
    """A use of the model that takes and returns nothing but tensors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model


class CausalDecoder(Part):
    def forward(self, *tensors: Tensor) -> list[Tensor]:
        ids, mask, positions, *past = tensors
        result = self.model(
            input_ids=ids,
            attention_mask=mask,
            position_ids=positions,
            past_key_values=unflatten(past),
            logits_to_keep=1,
        )
        return [result.logits, *flatten(result.past_key_values)]


class Encoder(Part):
    """Also makes the keys and values that the decoder attends to, which no later step changes."""

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        encoded = self.model.get_encoder()(*tensors)[0]
        start = torch.zeros(encoded.shape[0], 1, dtype=torch.int64)
        cache = self.model(encoder_outputs=(encoded,), decoder_input_ids=start).past_key_values
        return [encoded, *flatten(cache.cross_attention_cache)]


class CrossDecoder(Part):
    def forward(self, *tensors: Tensor) -> list[Tensor]:
        ids, encoded, *caches = tensors
        past, cross = caches[: len(caches) // 2], caches[len(caches) // 2 :]
        cache = transformers.EncoderDecoderCache(unflatten(past), unflatten(cross))
        result = self.model(
            encoder_outputs=(encoded,), decoder_input_ids=ids, past_key_values=cache
        )
        return [result.logits, *flatten(cache.self_attention_cache)]


def write(part: Part, inputs: Inputs, outputs: list[str], path: Path, dynamo: bool) -> None:
    examples = tuple(example for example, _ in inputs.values())
    axes = {name: {0: "batch", **open_axes} for name, (_, open_axes) in inputs.items()}
    shapes: dict[str, Any] = (
        {"dynamic_shapes": (tuple(axes.values()),)} if dynamo else {"dynamic_axes": axes}
    )
    names: dict[str, Any] = {"input_names": list(inputs), "output_names": outputs}
    torch.onnx.export(part.eval(), examples, path, dynamo=dynamo, **names, **shapes)


def tokens(length: int) -> Tensor:
    return torch.ones(2, length, dtype=torch.int64)


def cache_inputs(stem: str, tensors: list[Tensor], open_axes: dict[int, str]) -> Inputs:
    names = cache_names(stem, len(tensors))
    return {name: (tensor, open_axes) for name, tensor in zip(names, tensors, strict=True)}


@torch.no_grad()
def export_causal(model: Any, folder: Path, dynamo: bool = True) -> None:
    past = flatten(model(tokens(5)).past_key_values)
    inputs: Inputs = {
        "input_ids": (tokens(3), {1: "new"}),
        "attention_mask": (tokens(8), {1: "total"}),
        "position_ids": (tokens(3), {1: "new"}),
        **cache_inputs("past_key_values", past, {2: "past"}),
    }
    outputs = ["logits", *cache_names("present", len(past))]
    write(CausalDecoder(model), inputs, outputs, folder / "decoder.onnx", dynamo)


@torch.no_grad()
def export_encoder_decoder(model: Any, folder: Path, dynamo: bool = True) -> None:
    config = model.config
    source: Inputs = {"input_ids": (tokens(7), {1: "source"})}
    if model.main_input_name == "input_features":  # Whisper always hears the same length.
        features = torch.zeros(2, config.num_mel_bins, 2 * config.max_source_positions)
        source = {"input_features": (features, {})}
    ((example, open_axes),) = source.values()
    encoded, *cross = Encoder(model)(example)
    outputs = ["encoded", *cache_names("cross", len(cross))]
    write(Encoder(model), source, outputs, folder / "encoder.onnx", dynamo)

    cache = model(encoder_outputs=(encoded,), decoder_input_ids=tokens(5)).past_key_values
    past = flatten(cache.self_attention_cache)
    inputs: Inputs = {
        "input_ids": (tokens(3), {1: "new"}),
        "encoded": (encoded, open_axes),
        **cache_inputs("past_key_values", past, {2: "past"}),
        **cache_inputs("cross", cross, {2: "source"} if open_axes else {}),
    }
    outputs = ["logits", *cache_names("present", len(past))]
    write(CrossDecoder(model), inputs, outputs, folder / "decoder.onnx", dynamo)


def export(name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    config = transformers.AutoConfig.from_pretrained(name)
    loader: Any = transformers.AutoModelForCausalLM
    if config.model_type == "whisper":
        loader = transformers.AutoModelForSpeechSeq2Seq
    elif config.is_encoder_decoder:
        loader = transformers.AutoModelForSeq2SeqLM
    model = loader.from_pretrained(name, dtype=torch.float32)
    (export_encoder_decoder if config.is_encoder_decoder else export_causal)(model, folder)
    transformers.AutoProcessor.from_pretrained(name).save_pretrained(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    export(arguments.model, arguments.folder)


if __name__ == "__main__":
    main()
