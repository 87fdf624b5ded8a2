"""The examples' models through the Python client, RPC included, against ONNX Runtime.

Usage: python -m tests.bench.decoding_bench [--threads N] [JOB]...

The jobs are gpt2, smollm2, whisper, floor, remote and crowd.
"""

import argparse
import itertools
import math
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from tests.bench.onnx_runtime_server import RemoteModel
from tests.bench.turns import ask, compare, readable, started
from tests.support.daemon import BIN, Daemon
from tests.support.pretrained import GPT2, SMOLLM2, WHISPER, folder_of
from tests.support.protocol import Stub
from tests.support.python_package import use_source_tree
from tests.support.raw_client import Session
from tests.support.reference_decoder import OnnxRuntimeModel, empty_cache, greedy_tokens

use_source_tree()

import graphd  # noqa: E402
from client.examples.language_models.decoder import Decoder  # noqa: E402

LEAST_RATIO = 1
MOST_TIMES_THE_FLOOR = 1.1
LEAST_CROWD_RATIO = 3
LEAST_REMOTE_RATIO = 3
MOST_OPENING_SECONDS = 0.005
TURNS = 9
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


def prompt(length):
    return range(100, 100 + length)


def at_once(clients, count):
    """The next tokens of each client, which has a thread of its own."""
    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(lambda tokens: list(itertools.islice(tokens, count)), clients))


class Contest:
    """One model on both sides."""

    def __init__(self, name, session, threads):
        self.name, self.session, self.threads = name, session, threads
        self.title = name.split("/")[-1]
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
        return compare(f"{self.title}, encoder", *map(timed, sides), TURNS, at_least=LEAST_RATIO)

    def prompt(self, length):
        sides = (lambda: self._ours(length), lambda: next(self._theirs(length, self.peer)))
        title = f"{self.title}, prompt of {length}"
        return compare(title, *map(timed, sides), TURNS, at_least=LEAST_RATIO)

    def token(self, context, remote=None):
        """Each side goes on decoding, so the context rises by a few tokens."""
        ours = (token for token, _ in self.decoder.generate(self._ours(context)))
        theirs = self._theirs(context, remote or self.peer)
        if list(itertools.islice(ours, 3)) != list(itertools.islice(theirs, 3)):
            sys.exit(f"{self.name}: the tokens differ at context {context}")
        return compare(
            f"{self.title}, token at {context}{', peer behind gRPC' if remote else ''}",
            *(timed(side.__next__, TOKENS_A_TURN) for side in (ours, theirs)),
            TURNS,
            at_least=LEAST_REMOTE_RATIO if remote else LEAST_RATIO,
            row=17 if remote else None,
        )

    def token_against_floor(self, context):
        """Through the C++ client. The floor is to read the weights and the cache once."""
        shapes = (past.shape for past in empty_cache(self.peer.shapes).values())
        cache = sum(4 * context * math.prod(s[1::2]) for s in shapes)
        size = cache + (folder_of(self.name) / "decoder.onnx.data").stat().st_size
        # The context is right halfway through the turns, and stays within the model's positions.
        first = context - (TURNS + 1) * TOKENS_A_TURN // 2
        with (
            started(BIN / "decoding_bench", self.session.target, str(first)) as ours,
            started(BIN / "memory_floor", str(self.threads)) as floor,
        ):
            expected = itertools.islice(self._theirs(first, self.peer), 3)
            if ask(ours, 3).split()[1:] != list(map(str, expected)):
                sys.exit(f"{self.name}: the tokens differ at context {context}")
            time.sleep(REST_SECONDS)
            return compare(
                f"{self.title}, token at {context} / reading memory",
                lambda: float(ask(ours, TOKENS_A_TURN).split()[0]),
                lambda: float(ask(floor, size)),
                TURNS,
                within=MOST_TIMES_THE_FLOOR,
                row=16,
            )

    def crowds(self, few, many):
        """Clients with a session each, and contexts of different lengths. Times are per token."""
        single_threaded = OnnxRuntimeModel(folder_of(self.name) / "decoder.onnx", 1)
        contexts = [16 + 5 * (i % few) for i in range(many)]
        with ExitStack() as stack:
            ours = []
            for context in contexts:
                session = stack.enter_context(graphd.Session(self.session.target, model="decoder"))
                decoder = Decoder(session, session.model)
                ours.append(token for token, _ in decoder.generate(decoder.start(prompt(context))))
            peers = [
                [self._theirs(context, peer) for context in contexts[:few]]
                for peer in (self.peer, single_threaded)
            ]
            if [at_once(ours[:few], 3)] * 2 != [at_once(peer, 3) for peer in peers]:
                sys.exit(f"{self.name}: the tokens of a crowd differ")

            def turn(clients, tokens):
                return timed(lambda: at_once(clients, tokens))() / (len(clients) * tokens)

            return [
                compare(
                    f"{self.title}, {few} clients at once, a token / ONNX Runtime",
                    lambda: turn(ours[:few], 12),
                    lambda: min(turn(peer, 4) for peer in peers),
                    5,
                    at_least=LEAST_CROWD_RATIO,
                    row=18,
                ),
                compare(
                    f"{self.title}, a token of {many} clients / of {few}",
                    lambda: turn(ours, 4),
                    lambda: turn(ours[:few], 12),
                    3,
                    at_least=1,
                ),
            ]

    def _ours(self, length):
        return self.decoder.start(prompt(length), **self.our_encoded)

    def _theirs(self, length, run):
        state = empty_cache(self.peer.shapes) | self.their_encoded
        return greedy_tokens(run, state, prompt(length))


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
    return [contest.token(32), contest.token(960), contest.prompt(32), contest.prompt(512)]


def floor(contest):
    return [contest.token_against_floor(32), contest.token_against_floor(1000)]


def crowd(contest):
    return contest.crowds(8, 64)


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
    "floor": (GPT2, floor),
    "remote": (GPT2, remote),
    "crowd": (GPT2, crowd),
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
