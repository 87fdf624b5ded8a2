"""Decoders and encoder-decoders with a cache and random weights, from both of PyTorch's exporters.

They are exported as the examples do it, and each step is compared with ONNX Runtime's.
"""

import numpy as np
import pytest
import torch
import transformers

from client.examples.language_models import export
from tests.support.onnx_models import assert_same_outputs, run_in_graphd
from tests.support.reference_decoder import OnnxRuntimeModel, empty_cache, next_state, step_feeds

VOCABULARY = 70
TOKENS = dict(vocab_size=VOCABULARY, pad_token_id=0, bos_token_id=1, eos_token_id=2)
SIZES = dict(hidden_size=32, num_hidden_layers=2, num_attention_heads=4, initializer_range=0.2)
GROUPED = dict(intermediate_size=48, num_key_value_heads=2, head_dim=8)
DECODERS = {
    "bloom": {},
    "gemma": GROUPED,
    "gpt2": {},
    "gpt_neox": dict(intermediate_size=48),
    "llama": GROUPED,
    "opt": dict(ffn_dim=48, word_embed_proj_dim=16),
    "phi": dict(intermediate_size=48),
    "qwen3": GROUPED,
}
TWO_STACKS = dict(
    d_model=32,
    encoder_layers=2,
    decoder_layers=2,
    encoder_attention_heads=4,
    decoder_attention_heads=4,
    encoder_ffn_dim=48,
    decoder_ffn_dim=48,
    init_std=0.2,
)
MELS, FRAMES = 10, 36
ENCODER_DECODERS = {
    "bart": TWO_STACKS,
    "t5": dict(d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=4),
    "whisper": dict(TWO_STACKS, num_mel_bins=MELS, max_source_positions=FRAMES // 2),
}

pytestmark = [
    pytest.mark.filterwarnings("ignore"),  # The exporters warn about their own tracing.
    pytest.mark.parametrize("dynamo", [False, True], ids=["torchscript", "dynamo"]),
]


def make(loader, architecture, settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(architecture, **TOKENS, **settings)
    return loader.from_config(config).eval()


def random_ids(batch, length):
    return np.random.default_rng([batch, length]).integers(3, VOCABULARY, (batch, length))


def check_run(session, path, feeds):
    """Returns the outputs."""
    expected = OnnxRuntimeModel(path, threads=1)(feeds)
    assert_same_outputs(run_in_graphd(session, path, feeds), expected, tolerance=1e-4)
    return expected


def check_steps(session, path, batch, encoded):
    """A prompt on an empty cache, single tokens, and several at once."""
    state = empty_cache(OnnxRuntimeModel(path).shapes, batch) | encoded
    for length in 6, 1, 1, 4:
        feeds = step_feeds(state, random_ids(batch, length))
        state = next_state(state, check_run(session, path, feeds))


@pytest.mark.parametrize("architecture", DECODERS)
def test_decoder(session, tmp_path, architecture, dynamo):
    model = make(transformers.AutoModelForCausalLM, architecture, SIZES | DECODERS[architecture])
    export.export_causal(model, tmp_path, dynamo)
    for batch in 1, 3:
        check_steps(session, tmp_path / "decoder.onnx", batch, {})


@pytest.mark.parametrize("architecture", ENCODER_DECODERS)
def test_encoder_decoder(session, tmp_path, architecture, dynamo):
    hears = architecture == "whisper"
    loader = transformers.AutoModelForSpeechSeq2Seq if hears else transformers.AutoModelForSeq2SeqLM
    model = make(loader, architecture, ENCODER_DECODERS[architecture])
    export.export_encoder_decoder(model, tmp_path, dynamo)
    for batch in 1, 3:
        sound = np.random.default_rng(batch).standard_normal((batch, MELS, FRAMES), np.float32)
        source = {"input_features": sound, "input_ids": random_ids(batch, 5 * batch)}
        encoded = check_run(session, tmp_path / "encoder.onnx", source)
        check_steps(session, tmp_path / "decoder.onnx", batch, encoded)
