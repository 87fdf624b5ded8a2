"""ONNX models through a client of graphd, RPC included, against ONNX Runtime in process.

Usage: python -m tests.bench.model_bench [--threads N] [--python] [--size SIZE]... [MODEL]...

Without a model it times all-MiniLM-L6-v2, plain and quantised. A size such as 4x128 gives the
dimensions that the inputs leave open, in their order.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import onnxruntime

from tests.bench.turns import ask, compare, seconds, started
from tests.support import minilm
from tests.support.daemon import BIN, Daemon
from tests.support.onnx_models import run_in_onnx_runtime
from tests.support.python_package import use_source_tree

use_source_tree()

import graphd  # noqa: E402

# The least speed and the row of the table. Every other model must be no slower than the peer.
TARGETS = {"MiniLM 1x16": (1.15, 14), "MiniLM 1x128": (1.15, 14), "resnet 1": (1.2, 15)}
TOLERANCE = 1e-4  # Of the first output's largest element.
MINILM_SIZES = ["1x16", "1x128", "1x5", "1x47", "1x512", "16x32"]
ROUNDS = 9
TURN_SECONDS = 0.1
# Both sides' threads spin for a while after a run, and must not do so in the other's turn.
REST_SECONDS = 0.05


def difference(actual, expected):
    return np.abs(actual - expected).max() / np.abs(expected).max()


def unquantised(path):
    """The file beside a quantised model that it was made from."""
    original = Path(str(path).replace("_quantized.onnx", ".onnx"))
    return original if original != Path(path) else None


def timed_calls(call, count):
    """Returns the seconds of each, and the last result."""
    times, results = zip(*(seconds(call) for _ in range(count)), strict=True)
    return times, results[-1]


class OnnxRuntime:
    def __init__(self, path, threads):
        self.path = path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(path, options)
        self.output = self.session.get_outputs()[0].name

    def agrees_with(self, actual, expected, feeds):
        if original := unquantised(self.path):
            # Quantisation makes whole steps of last bits, so both are held against the original.
            truth = run_in_onnx_runtime(original, feeds)[self.output]
            return np.linalg.norm(actual - truth) <= 1.25 * np.linalg.norm(expected - truth)
        # Random weights can amplify rounding: the peer then differs from its own plain run too.
        scatter = difference(run_in_onnx_runtime(self.path, feeds)[self.output], expected)
        return difference(actual, expected) <= max(TOLERANCE, 3 * scatter)

    def take_turn(self, feeds, count):
        return timed_calls(lambda: self.session.run([self.output], feeds)[0], count)


class CppClient:
    def __init__(self, stack, address, path):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.client = stack.enter_context(started(BIN / "model_bench", address, path, self.folder))

    def take_turn(self, feeds, count):
        for name, value in feeds.items():
            np.save(self.folder / name, value)
        times = [float(word) for word in ask(self.client, count).split()]
        if len(times) != count:
            sys.exit("the C++ client failed")
        return times, np.load(self.folder / "result.npy")


class PythonClient:
    def __init__(self, stack, address, path):
        self.session = stack.enter_context(graphd.Session(address))
        self.model = self.session.import_model(path)

    def take_turn(self, feeds, count):
        output = next(iter(self.model.outputs.values()))
        given = {self.model.inputs[name]: value for name, value in feeds.items()}
        return timed_calls(lambda: self.session.run(output, given), count)


def random_feed(port, size):
    open_dims = iter(size.split("x"))
    shape = [dim if isinstance(dim, int) else int(next(open_dims, 1)) for dim in port.shape]
    random = np.random.default_rng(0)
    if port.name.startswith("past_key_values"):
        shape[2] = 0
    if port.type == "tensor(float)":
        return random.standard_normal(shape, np.float32)
    if port.name == "input_ids":
        return random.integers(1000, 30000, shape)
    return np.full(shape, port.name.endswith("mask"), np.int64)


def measure(peer, ours, name, size):
    """Prints a row, and returns whether it meets the target."""
    feeds = {port.name: random_feed(port, size) for port in peer.session.get_inputs()}
    times, expected = peer.take_turn(feeds, 3)
    actual = ours.take_turn(feeds, 3)[1]
    error = difference(actual, expected)
    if not peer.agrees_with(actual, expected, feeds):
        sys.exit(f"at {size} the results of {name} differ by {error}")

    count = np.clip(round(TURN_SECONDS / min(times)), 1, 300)

    def turn_of(side):
        def take_turn():
            time.sleep(REST_SECONDS)
            return float(np.median(side.take_turn(feeds, count)[0]))

        return take_turn

    rounds = ROUNDS if min(times) < TURN_SECONDS else ROUNDS // 3
    title = f"{name} {size}"
    at_least, row = TARGETS.get(title, (1, None))
    title += " / ONNX Runtime"
    return compare(title, turn_of(ours), turn_of(peer), rounds, at_least=at_least, row=row)


def name_of(path):
    """Pretrained models have files such as decoder.onnx and model_quantized.onnx."""
    stem = Path(path).parent.name if Path(path).stem == "decoder" else Path(path).stem
    return stem.replace("model", "MiniLM") if "MiniLM" in str(path) else stem


def measure_model(path, sizes, threads, client):
    with Daemon(f"--threads={threads}") as daemon, ExitStack() as stack:
        peer, ours = OnnxRuntime(path, threads), client(stack, daemon.address, path)
        name = name_of(path) if client is CppClient else f"Python: {name_of(path)}"
        return [measure(peer, ours, name, size) for size in sizes]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--python", action="store_true", help="in place of the C++ client")
    parser.add_argument("--size", action="append")
    parser.add_argument("models", nargs="*", metavar="MODEL")
    arguments = parser.parse_args()
    sizes = arguments.size or (["1"] if arguments.models else MINILM_SIZES)

    print(f"Against ONNX Runtime {onnxruntime.__version__}, on {arguments.threads} threads.")
    met = []
    for path in arguments.models or [minilm.model_path(), minilm.model_path("model_quantized")]:
        met += measure_model(
            path, sizes, arguments.threads, PythonClient if arguments.python else CppClient
        )
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
