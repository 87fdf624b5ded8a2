"""Tiny encoders with random weights, and their export to ONNX."""

import dataclasses

import numpy as np
import torch
import transformers

VOCABULARY = 90
PAD_TOKEN = 1
SIZES = dict(
    vocab_size=VOCABULARY,
    pad_token_id=PAD_TOKEN,
    hidden_size=24,
    num_hidden_layers=2,
    num_attention_heads=3,
    intermediate_size=40,
    max_position_embeddings=64,
    initializer_range=0.2,
)
RELATIVE = dict(relative_attention=True, pos_att_type=["p2c", "c2p"], position_biased_input=False)
ARCHITECTURES = {
    "albert": dict(embedding_size=8),
    "bert": {},
    "deberta": RELATIVE,
    "deberta-v2": dict(RELATIVE, position_buckets=8, share_att_key=True, norm_rel_ebd="layer_norm"),
    "distilbert": dict(hidden_dim=40),
    "electra": dict(embedding_size=8),
    "mpnet": {},
    "roberta": {},
}
HEADS = {
    "embedding": transformers.AutoModel,
    "classifier": transformers.AutoModelForSequenceClassification,
    "tagger": transformers.AutoModelForTokenClassification,
    "answerer": transformers.AutoModelForQuestionAnswering,
    "masked_lm": transformers.AutoModelForMaskedLM,
}
EXPORTERS = {
    "torchscript": dict(dynamo=False),
    "dynamo": dict(dynamo=True),
    "dynamo_unoptimised": dict(dynamo=True, optimize=False),
}


@dataclasses.dataclass(frozen=True)
class Export:
    architecture: str
    head: str
    attention: str
    exporter: str
    opset: int
    dynamic: bool

    def __str__(self):
        shapes = "dynamic" if self.dynamic else "static"
        return "-".join(map(str, [*dataclasses.astuple(self)[:-1], shapes]))


class Encoder(torch.nn.Module):
    def __init__(self, export):
        super().__init__()
        settings = SIZES | ARCHITECTURES[export.architecture]
        config = transformers.AutoConfig.for_model(export.architecture, **settings)
        self.head = export.head
        self.model = HEADS[export.head].from_config(config, attn_implementation=export.attention)

    def forward(self, input_ids, attention_mask):
        outputs = self.model(input_ids=input_ids, attention_mask=attention_mask).to_tuple()
        if self.head == "embedding":
            return *outputs, *pooled(outputs[0], attention_mask)
        return *outputs, outputs[0].softmax(-1), outputs[0].sigmoid(), outputs[0].argmax(-1)


def pooled(tokens, attention_mask):
    """The usual ways to make one vector of a sentence."""
    mask = attention_mask.unsqueeze(-1).expand(tokens.size()).to(tokens.dtype)
    mean = (tokens * mask).sum(1) / mask.sum(1).clamp(min=1e-9)
    largest = tokens.masked_fill(mask == 0, -1e9).max(1).values
    last = tokens[torch.arange(tokens.shape[0]), attention_mask.sum(1) - 1]
    first = tokens[:, 0] / tokens[:, 0].norm(dim=-1, keepdim=True)
    return torch.nn.functional.normalize(mean), largest, last, first, tokens[:, -1]


def padded_batch(batch, length):
    generator = np.random.default_rng([batch, length])
    lengths = generator.integers(1, length + 1, (batch, 1))
    mask = (np.arange(length) < lengths).astype(np.int64)
    ids = generator.integers(PAD_TOKEN + 1, VOCABULARY, (batch, length))
    return {"input_ids": np.where(mask, ids, PAD_TOKEN), "attention_mask": mask}


def write(export, example, path):
    """Returns the module that was exported."""
    torch.manual_seed(0)
    module = Encoder(export).eval()
    options = dict(
        EXPORTERS[export.exporter], input_names=list(example), opset_version=export.opset
    )
    if export.dynamic:
        key = "dynamic_shapes" if options["dynamo"] else "dynamic_axes"
        options[key] = {name: {0: "batch", 1: "length"} for name in example}
    torch.onnx.export(module, tuple(map(torch.from_numpy, example.values())), path, **options)
    return module


def run_in_torch(module, feeds):
    with torch.no_grad():
        return [output.numpy() for output in module(*map(torch.from_numpy, feeds.values()))]
