"""The pretrained sentence encoder that the tests and benchmarks run."""

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

NAME = "Xenova/all-MiniLM-L6-v2"
OUTPUT = "last_hidden_state"
TOLERANCE = 1e-4


def model_path(name="model"):
    return hf_hub_download(NAME, f"onnx/{name}.onnx")


def tokenize(texts):
    """The model's feeds, padded to the longest text."""
    tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json")).compile()
    encodings = tokenizer.encode_batch(texts)
    length = max(sum(encoding.attention_mask) for encoding in encodings)
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    return {
        name: np.int64([getattr(encoding, field)[:length] for encoding in encodings])
        for name, field in fields.items()
    }
