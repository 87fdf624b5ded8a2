"""all-MiniLM-L6-v2 through the C++ client, RPC included, against ONNX Runtime in process.

Usage: python -m tests.bench.minilm_bench [--threads N] [BATCHxTOKENS]...
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

from tests.support import minilm
from tests.support.daemon import BIN, Daemon

TARGET_RATIO = 0.8
SIZES = ["1x16", "1x128", "1x5", "1x47", "1x512", "16x32"]
ROUNDS = 9
TURN_SECONDS = 0.1
# Both sides' threads spin for a while after a run, and must not do so in the other's turn.
REST_SECONDS = 0.1


class OnnxRuntime:
    def __init__(self, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(minilm.model_path(), options)

    def take_turn(self, feeds, count):
        """Returns the seconds of each run, and the last result."""
        seconds = []
        for _ in range(count):
            start = time.perf_counter()
            (result,) = self.session.run(None, feeds)
            seconds.append(time.perf_counter() - start)
        return seconds, result


class Graphd:
    def __init__(self, client, folder):
        self.client = client
        self.folder = folder

    def take_turn(self, feeds, count):
        for name, value in feeds.items():
            np.save(self.folder / name, value)
        print(count, file=self.client.stdin, flush=True)
        seconds = [float(word) for word in self.client.stdout.readline().split()]
        if len(seconds) != count:
            sys.exit("the C++ client failed")
        return seconds, np.load(self.folder / f"{minilm.OUTPUT}.npy")


def random_feeds(batch, tokens):
    ids = np.random.default_rng(0).integers(1000, 30000, (batch, tokens))
    return {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }


def measure(peer, graphd, size):
    """Prints a row, and returns whether it meets the target."""
    feeds = random_feeds(*map(int, size.split("x")))
    seconds, expected = peer.take_turn(feeds, 3)
    error = np.abs(graphd.take_turn(feeds, 3)[1] - expected).max()
    if not error <= minilm.TOLERANCE:
        sys.exit(f"at {size} the results differ by {error}")

    count = max(3, round(TURN_SECONDS / min(seconds)))
    medians = np.empty((ROUNDS, 2))
    for turn, side in np.ndindex(medians.shape):
        time.sleep(REST_SECONDS)
        medians[turn, side] = np.median((peer, graphd)[side].take_turn(feeds, count)[0])
    theirs, ours = 1000 * np.median(medians, axis=0)
    ratios = medians[:, 0] / medians[:, 1]
    ratio = np.median(ratios)
    verdict = "met" if ratio >= TARGET_RATIO else "MISSED"
    spread = f"{ratios.min():.2f}-{ratios.max():.2f}"
    print(f"{size:>14}{theirs:14.2f}{ours:9.2f}{ratio:8.2f}{spread:>12}{error:12.1e}  {verdict}")
    return ratio >= TARGET_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("sizes", nargs="*", default=SIZES, metavar="BATCHxTOKENS")
    arguments = parser.parse_args()

    print(f"Milliseconds a run on {arguments.threads} threads, medians of {ROUNDS} turns each.")
    print(f"Target: {TARGET_RATIO}x the speed of ONNX Runtime {onnxruntime.__version__}.\n")
    print("batch x tokens  ONNX Runtime   graphd   ratio      spread  difference")
    with (
        Daemon(f"--threads={arguments.threads}") as daemon,
        tempfile.TemporaryDirectory() as folder,
    ):
        command = [BIN / "minilm_bench", daemon.address, minilm.model_path(), folder]
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        with subprocess.Popen(command, **pipes) as client:
            peer, graphd = OnnxRuntime(arguments.threads), Graphd(client, Path(folder))
            met = [measure(peer, graphd, size) for size in arguments.sizes]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
