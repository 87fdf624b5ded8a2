"""The examples' Decoder on a tiny model. tests/pretrained has the same for real ones."""

import collections

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from client.examples.language_models.decoder import TOP_K, Decoder, State
from tests.support import decoding
from tests.support.daemon import Daemon
from tests.support.onnx_models import make_model

VOCABULARY, POSITIONS, HEADS, DEPTH = 60, 1100, 2, 8
PROMPT = [3, 1, 4, 1, 5]


def tiny_decoder():
    """One layer of attention, for the last token alone, which needs no causal mask."""
    generator = np.random.default_rng(0)
    width = HEADS * DEPTH
    sizes = {"words": (VOCABULARY, width), "places": (POSITIONS, width), "out": (width, VOCABULARY)}
    sizes |= {f"to_{role}": (width, width) for role in ("query", "key", "value")}
    constants = {name: generator.standard_normal(size, np.float32) for name, size in sizes.items()}
    constants |= {"split": [0, 0, HEADS, DEPTH], "join": [0, 0, width], "last": [-1]}
    nodes = [
        make_node("Gather", ["words", "input_ids"], ["word"]),
        make_node("Gather", ["places", "position_ids"], ["place"]),
        make_node("Add", ["word", "place"], ["x"]),
    ]
    for role in "query", "key", "value":
        nodes += [
            make_node("MatMul", ["x", f"to_{role}"], [f"flat_{role}"]),
            make_node("Reshape", [f"flat_{role}", "split"], [f"split_{role}"]),
            make_node("Transpose", [f"split_{role}"], [role], perm=[0, 2, 1, 3]),
        ]
    feeds = dict.fromkeys(["input_ids", "position_ids"], np.int64([PROMPT]))
    for role in "key", "value":
        past = f"past_key_values.0.{role}"
        feeds[past] = np.zeros((1, HEADS, 0, DEPTH), np.float32)
        nodes.append(make_node("Concat", [past, role], [f"present.0.{role}"], axis=2))
    nodes += [
        make_node("Gather", ["query", "last"], ["last_query"], axis=2),
        make_node("Transpose", ["present.0.key"], ["keys"], perm=[0, 1, 3, 2]),
        make_node("MatMul", ["last_query", "keys"], ["scores"]),
        make_node("Softmax", ["scores"], ["weights"]),
        make_node("MatMul", ["weights", "present.0.value"], ["mixed"]),
        make_node("Transpose", ["mixed"], ["heads"], perm=[0, 2, 1, 3]),
        make_node("Reshape", ["heads", "join"], ["joined"]),
        make_node("MatMul", ["joined", "out"], ["logits"]),
    ]
    model = make_model(nodes, feeds, ["logits", "present.0.key", "present.0.value"], constants)
    for port in model.graph.input:
        dims = port.type.tensor_type.shape.dim
        dims[len(dims) // 2].dim_param = "new" if len(dims) == 2 else "past"
    return model


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("tiny") / "decoder.onnx"
    onnx.save(tiny_decoder(), path)
    return path


@pytest.fixture
def decoder(s, path):
    return Decoder(s, s.import_model(path))


def test_greedy_decoding_gives_onnx_runtimes_tokens(decoder, path):
    decoding.check_greedy_tokens(decoder, decoder.start(PROMPT), path, PROMPT)


def test_forks_disturb_neither_each_other_nor_their_parent(decoder):
    decoding.check_forks(decoder, decoder.start(PROMPT))


def test_bytes_on_the_wire_do_not_grow_with_the_context(path):
    with Daemon(f"--model=tiny={path}") as daemon:
        short, long = decoding.bytes_per_token(daemon, "tiny", [5, 1000])
    assert long < 1.1 * short < 2048


def test_only_the_last_state_stays_in_the_daemon(decoder):
    _, state = decoding.take(decoder.generate(decoder.start(PROMPT)), 30)
    assert decoder.session.stats().handles == len(state.inputs) + 1


def test_samples_follow_the_softmax_of_the_best_scores(decoder):
    logits = np.full(VOCABULARY, -100, np.float32)
    logits[[TOP_K + 5, 7, 2]] = 2 * np.log([0.6, 0.3, 0.1])
    state = State(decoder.start(PROMPT).inputs, logits)
    counts = collections.Counter(next(decoder.generate(state, 2, seed))[0] for seed in range(600))
    assert counts == pytest.approx({TOP_K + 5: 360, 7: 180, 2: 60}, abs=40)
