"""The time to a first answer and the memory that it takes, each in a fresh process.

Usage: python -m tests.bench.footprint_bench [MODEL]...

Without a model it starts graphd and TensorFlow's master. With models it imports and runs each, in
graphd through the Python client and in ONNX Runtime; memory is then the growth of the peak.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import onnxruntime

from tests.bench.model_bench import name_of, random_feed
from tests.bench.turns import compare, seconds, started
from tests.support.daemon import BIN, Daemon
from tests.support.python_package import use_source_tree

use_source_tree()

import graphd  # noqa: E402

TURNS = 3
SCRIPT = """
import sys, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
feeds = {port.name: numpy.load(f"{sys.argv[2]}/{port.name}.npy") for port in session.get_inputs()}
for i, result in enumerate(session.run(None, feeds)):
    numpy.save(f"{sys.argv[2]}/out{i}.npy", result)
"""


def memory(field, pid="self"):
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", status)[1])


def compare_both(titles, ours, theirs, targets, row=None):
    """Each side returns seconds and bytes."""
    turns = [[side() for side in (ours, theirs)] for _ in range(TURNS + 1)]
    return [
        compare(
            title,
            *(iter([turn[side][i] for turn in turns]).__next__ for side in (0, 1)),
            TURNS,
            at_least=targets[i],
            row=row,
            unit="sB"[i],
        )
        for i, title in enumerate(titles)
    ]


def start_up():
    import tensorflow.compat.v1 as tf

    def first_answer(address, pid, start):
        with tf.Graph().as_default(), tf.Session(f"grpc://{address}") as session:
            x = tf.placeholder(tf.float32, [])
            assert session.run(x + 1, {x: 1}) == 2
            return time.perf_counter() - start, memory("VmRSS", pid)

    def ours():
        start = time.perf_counter()
        with Daemon() as daemon:
            return first_answer(daemon.address, daemon.process.pid, start)

    def theirs():
        start = time.perf_counter()
        with started(sys.executable, "-m", "tests.bench.tensorflow_master") as master:
            return first_answer(master.stdout.readline().strip(), master.pid, start)

    titles = ["start to first answer / TensorFlow", "idle memory / TensorFlow"]
    return compare_both(titles, ours, theirs, [30, 10], row=19)


def in_onnx_runtime(path):
    """Returns the seconds, the bytes, the feeds and the first output."""
    before = memory("VmRSS")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    loading, session = seconds(lambda: onnxruntime.InferenceSession(path, options))
    feeds = {port.name: random_feed(port, "1x32") for port in session.get_inputs()}
    running, results = seconds(lambda: session.run(None, feeds))
    return loading + running, memory("VmHWM") - before, feeds, results[0]


def first_run(path):
    def in_fresh_process():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(in_onnx_runtime, path).result()

    *_, feeds, expected = in_fresh_process()

    def ours():
        with Daemon() as daemon, graphd.Session(daemon.address) as session:
            before = memory("VmRSS", daemon.process.pid)
            start = time.perf_counter()
            model = session.import_model(path)
            given = {model.inputs[name]: value for name, value in feeds.items()}
            results = session.run(list(model.outputs.values()), given)
            elapsed = time.perf_counter() - start
            # Quantised models differ by whole steps; model_bench.py looks more closely.
            assert np.linalg.norm(results[0] - expected) < 0.5 * np.linalg.norm(expected)
            return elapsed, memory("VmHWM", daemon.process.pid) - before

    titles = [f"{name_of(path)}, import to first answer", f"{name_of(path)}, peak memory"]
    return [*compare_both(titles, ours, in_fresh_process, [1, 1]), as_commands(path, feeds)]


def as_commands(path, feeds):
    """`graphctl run`, with its private daemon, against a Python script for ONNX Runtime."""
    with tempfile.TemporaryDirectory() as folder:
        for name, value in feeds.items():
            np.save(f"{folder}/{name}.npy", value)

        def turn(*command):
            return lambda: seconds(lambda: subprocess.check_output(command))[0]

        flags = [f"--feed={name}={folder}/{name}.npy" for name in feeds]
        ours = turn(BIN / "graphctl", "run", path, "--out", f"{folder}/out", *flags)
        theirs = turn(sys.executable, "-c", SCRIPT, path, folder)
        return compare(f"{name_of(path)}, graphctl run / a script", ours, theirs, TURNS, at_least=1)


if __name__ == "__main__":
    met = [each for path in sys.argv[1:] for each in first_run(path)] or start_up()
    sys.exit(0 if all(met) else 1)
