"""What must hold for any model that the examples' Decoder runs."""

import itertools

import numpy as np

import graphd
from client.examples.language_models.decoder import Decoder
from tests.support.counting_proxy import CountingProxy
from tests.support.reference_decoder import OnnxRuntimeModel, empty_cache, greedy_tokens


def take(steps, count):
    """The tokens of so many steps, and the state after them."""
    tokens = []
    for token, state in itertools.islice(steps, count):  # noqa: B007
        tokens.append(token)
    return tokens, state


def check_greedy_tokens(decoder, start, path, prompt, encoded=None):
    """`start` has read `prompt`; `encoded` has ONNX Runtime's outputs of the encoder."""
    peer = OnnxRuntimeModel(path)
    expected = greedy_tokens(peer, empty_cache(peer.shapes) | (encoded or {}), prompt)
    tokens, _ = take(decoder.generate(start), 100)
    assert tokens == list(itertools.islice(expected, 100))
    assert len(set(tokens)) > 5


def check_forks(decoder, start):
    """Forks that take turns say what each says alone, and leave their parent as it was."""
    _, parent = take(decoder.generate(start), 20)
    before = {name: handle.numpy() for name, handle in parent.inputs.items()}

    def fork(seed):
        return (token for token, _ in decoder.generate(parent, temperature=3, seed=seed))

    turns = itertools.islice(zip(*map(fork, range(3)), strict=True), 12)
    together = list(zip(*turns, strict=True))
    assert together == [tuple(itertools.islice(fork(seed), 12)) for seed in range(3)]
    assert len(set(together)) == 3
    for name, value in before.items():
        np.testing.assert_array_equal(parent.inputs[name].numpy(), value)


def bytes_per_token(daemon, model, contexts, encode=lambda session: {}):
    """On the wire, both ways, after a prompt of each length. `model` names a --model."""
    with (
        CountingProxy(daemon.address) as proxy,
        graphd.Session(proxy.address, model=model) as session,
    ):
        decoder = Decoder(session, session.model)
        encoded = encode(session)
        means = []
        for context in contexts:
            steps = decoder.generate(decoder.start([1] * context, **encoded))
            take(steps, 10)
            before = proxy.total()
            take(steps, 20)
            means.append((proxy.total() - before) / 20)
        return means
