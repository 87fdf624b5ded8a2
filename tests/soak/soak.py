"""Many clients play random histories for a long time against one daemon, with TLS, --state-dir,
metrics and the status page on. It must end with nothing charged, and with flat resident memory."""

import argparse
import random
import statistics
import tempfile
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tests.support import open_calls
from tests.support.history import History
from tests.support.openssl_authority import Authority
from tests.support.raw_client import Session, fails
from tests.support.waiting import wait_until
from tests.support.watched_daemon import WatchedDaemon

TENANTS = ["ada", "bob", "eve", "joe"]
WEIGHTS = np.random.default_rng(0).standard_normal((256, 256), np.float32)
MIB = 1 << 20


def model_file():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, 256]) for name in "xy")
    nodes = [helper.make_node("MatMul", ["x", "w"], ["p"]), helper.make_node("Relu", ["p"], ["y"])]
    graph = helper.make_graph(nodes, "layer", [x], [y], [numpy_helper.from_array(WEIGHTS, "w")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


def misbehave(stub):
    """What a history lacks: a model, a refusal, and calls that are abandoned."""
    with Session(stub) as session:
        model = session.import_model(model_file())
        result = session.run(model.outputs[0].tensor, {model.inputs[0].tensor: WEIGHTS[:2]})
        np.testing.assert_allclose(result, np.maximum(WEIGHTS[:2] @ WEIGHTS, 0), atol=1e-3)
        with fails("OUT_OF_MEMORY"):
            session.run(session.op("Fill", np.int32([1 << 30]), np.float32(1)))
        for abandon in open_calls.stalled_upload, open_calls.stalled_import, open_calls.idle_stream:
            call = abandon(session)
            session.stats()
            call.cancel()


def client(connect, seed, pause, stop):
    history, chance = History(connect, seed, 1, durable=True, longest=2000), random.Random(seed)
    while not stop.wait(chance.uniform(0, 2 * pause)):
        misbehave(history.stubs[0]) if chance.random() < 0.005 else history.step()
    history.finish()
    history.stubs[0].channel.close()


def watch(daemon, clients, seconds):
    """Returns samples of the resident memory, until the time is up or a client fails."""
    samples, start = [], time.monotonic()
    while (elapsed := time.monotonic() - start) < seconds:
        if wait(clients, seconds / 200, FIRST_EXCEPTION).done:
            break
        samples.append(daemon.metric("process_resident_memory_bytes") / MIB)
        if len(samples) % 10 == 0:
            daemon.page()
            daemon.reload()
            calls, charged = (daemon.metric(f"graphd_{n}") for n in ("calls_total", "memory_bytes"))
            memory = f"{charged / MIB:6.1f} MiB charged  {samples[-1]:6.1f} MiB resident"
            print(f"{elapsed:5.0f} s  {calls:8.0f} calls  {memory}", flush=True)
    return samples


def soak(options, folder):
    authority = Authority(folder / "authority")
    tokens = authority.equip(folder / "daemon", *TENANTS)
    credentials = [{"token": token} for token in tokens]
    credentials += [{"pair": authority.issue(tenant)} for tenant in TENANTS]
    flags = [f"--credentials={folder}/daemon", f"--state-dir={folder}/state", "--devices=cpu:2"]
    with WatchedDaemon(*flags, "--memory-limit=1GiB", log_level="info") as daemon:

        def play(seed):
            shown = credentials[seed % len(credentials)]
            client(
                lambda: authority.connect(daemon, **shown),
                seed,
                options.clients / options.rate,
                stop,
            )

        stop = threading.Event()
        with ThreadPoolExecutor(options.clients) as pool:
            clients = [pool.submit(play, seed) for seed in range(options.clients)]
            try:
                samples = watch(daemon, clients, 60 * options.minutes)
            finally:
                stop.set()
        for one in clients:
            one.result()
        for gauge in "memory_bytes", "sessions", "open_calls", "busy_calls", "message_bytes":
            wait_until(lambda name=f"graphd_{gauge}": daemon.metric(name) == 0)
        assert daemon.metric("graphd_calls_total", code="INTERNAL") == 0
        print(f"{daemon.metric('graphd_calls_total'):.0f} calls, and nothing is charged.")

    # The first part is for the heap to reach its size.
    fifth = len(samples) // 5
    middle, last = (statistics.median(samples[i * fifth : (i + 1) * fifth]) for i in (2, 4))
    print(f"Resident: {middle:.1f} MiB in the third fifth of the time, {last:.1f} MiB in the last.")
    assert last < 1.05 * middle


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--rate", type=float, default=100, help="actions a second, in all")
    with tempfile.TemporaryDirectory() as folder:
        soak(parser.parse_args(), Path(folder))
