"""The examples' models through the Python client, RPC included, against ONNX Runtime.

Usage: python -m tests.bench.decoding_bench [--threads N] [gpt2] [smollm2] [whisper] [remote]
"""

import argparse
import itertools
import os
import statistics
import sys
import time

import numpy as np

from tests.bench.onnx_runtime_server import RemoteModel
from tests.bench.turns import compare, readable, started
from tests.support.daemon import Daemon
from tests.support.pretrained import GPT2, SMOLLM2, WHISPER, folder_of
from tests.support.protocol import Stub
from tests.support.python_package import use_source_tree
from tests.support.raw_client import Session
from tests.support.reference_decoder import OnnxRuntimeModel, empty_cache, greedy_tokens

use_source_tree()

import graphd  # noqa: E402
from client.examples.language_models.decoder import Decoder  # noqa: E402

LEAST_RATIO = 0.7
LEAST_REMOTE_RATIO = 3
MOST_OPENING_SECONDS = 0.005
TURNS = 5
TOKENS_A_TURN = 4
# Both sides' threads spin for a while after a run, and must not do so in the other's turn.
REST_SECONDS = 0.05


def timed(work, count=1):
    """For compare: the mean seconds of `count` calls."""

    def take_turn():
        time.sleep(REST_SECONDS)
        start = time.perf_counter()
        for _ in range(count):
            work()
        return (time.perf_counter() - start) / count

    return take_turn


class Contest:
    """One model on both sides."""

    def __init__(self, name, session, threads):
        self.name, self.session, self.threads = name, session, threads
        self.decoder = Decoder(session, session.model)
        self.peer = OnnxRuntimeModel(folder_of(name) / "decoder.onnx", threads)
        self.our_encoded, self.their_encoded = {}, {}

    def encoder(self):
        path = folder_of(self.name) / "encoder.onnx"
        ours, theirs = self.session.import_model(path), OnnxRuntimeModel(path, self.threads)
        sound = np.random.default_rng(0).uniform(-1, 1, (1, 80, 3000)).astype(np.float32)
        kept = {name: graphd.keep(tensor) for name, tensor in ours.outputs.items()}
        sides = (
            lambda: self.session.run(kept, {ours.inputs["input_features"]: sound}),
            lambda: theirs({"input_features": sound}),
        )
        self.our_encoded, self.their_encoded = (side() for side in sides)
        for name, expected in self.their_encoded.items():
            np.testing.assert_allclose(self.our_encoded[name].numpy(), expected, atol=0.01)
        return compare(f"{self.name}, encoder", *map(timed, sides), TURNS, at_least=LEAST_RATIO)

    def prompt(self, length):
        sides = (lambda: self._ours(length), lambda: next(self._theirs(length, self.peer)))
        title = f"{self.name}, prompt of {length}"
        return compare(title, *map(timed, sides), TURNS, at_least=LEAST_RATIO)

    def token(self, context, remote=None):
        """Each side goes on decoding, so the context rises by a few tokens."""
        ours = (token for token, _ in self.decoder.generate(self._ours(context)))
        theirs = self._theirs(context, remote or self.peer)
        if list(itertools.islice(ours, 3)) != list(itertools.islice(theirs, 3)):
            sys.exit(f"{self.name}: the tokens differ at context {context}")
        return compare(
            f"{self.name}, token at {context}{', peer behind gRPC' if remote else ''}",
            *(timed(side.__next__, TOKENS_A_TURN) for side in (ours, theirs)),
            TURNS,
            at_least=LEAST_REMOTE_RATIO if remote else LEAST_RATIO,
        )

    def _ours(self, length):
        return self.decoder.start(range(100, 100 + length), **self.our_encoded)

    def _theirs(self, length, run):
        state = empty_cache(self.peer.shapes) | self.their_encoded
        return greedy_tokens(run, state, range(100, 100 + length))


def opening(address):
    stub, seconds = Stub(address), []
    for _ in range(100):
        start = time.perf_counter()
        Session(stub, model="decoder")
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds)
    met = median < MOST_OPENING_SECONDS
    print(f"{'Opening a session from a --model':<58}{readable(median):>10}", end="  ")
    print(f"time < {readable(MOST_OPENING_SECONDS)}  {'met' if met else 'MISSED'}")
    return met


def language(contest):
    return [contest.token(32), contest.token(990), contest.prompt(32), contest.prompt(512)]


def speech(contest):
    return [contest.encoder(), contest.token(4), contest.token(400)]


def remote(contest):
    path = folder_of(contest.name) / "decoder.onnx"
    command = [sys.executable, "-m", "tests.bench.onnx_runtime_server", path, str(contest.threads)]
    with started(*command) as server:
        return [contest.token(512, RemoteModel(server.stdout.readline().strip()))]


JOBS = {
    "gpt2": (GPT2, language),
    "smollm2": (SMOLLM2, language),
    "whisper": (WHISPER, speech),
    "remote": (GPT2, remote),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    arguments = parser.parse_args()

    met = []
    for name, job in map(JOBS.__getitem__, arguments.jobs):
        model = f"--model=decoder={folder_of(name) / 'decoder.onnx'}"
        with (
            Daemon(model, f"--threads={arguments.threads}") as daemon,
            graphd.Session(daemon.address, model="decoder") as session,
        ):
            met += [*job(Contest(name, session, arguments.threads)), opening(daemon.address)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
