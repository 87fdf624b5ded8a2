"""Seeded random histories agree with a model of handles' lifetimes."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.daemon import Daemon
from tests.support.history import History
from tests.support.protocol import Stub, pb
from tests.support.waiting import wait_until

STEPS = int(os.environ.get("GRAPHD_HISTORY_STEPS", "300"))


def await_nothing_charged(daemon):
    def charged():
        reply = stub.ListDevices(pb.ListDevicesRequest())
        return reply.memory_bytes + reply.bookkeeping_bytes

    stub = Stub(daemon.address)
    wait_until(lambda: charged() == 0)


def test_histories_that_run_at_once():
    def play(seed):
        history = History(lambda: Stub(daemon.address), seed)
        for _ in range(STEPS):
            history.step()
        history.finish()

    with Daemon("--devices=cpu:2") as daemon, ThreadPoolExecutor(6) as pool:
        list(pool.map(play, range(6)))
        await_nothing_charged(daemon)


@pytest.mark.parametrize("seed", range(2))
def test_a_history_with_restarts_and_crashes(seed, tmp_path):
    def start():
        return Daemon("--devices=cpu:2", f"--state-dir={tmp_path}", "--checkpoint-seconds=0")

    daemon = start()
    try:
        history = History(lambda: Stub(daemon.address), seed, durable=True)
        for _ in range(STEPS // 30):
            for _ in range(history.chance.randrange(80)):
                history.step()
            crashed = history.chance.random() < 0.5
            daemon.process.kill() if crashed else daemon.process.terminate()
            assert (daemon.process.wait() != 0) == crashed
            daemon = start()
            history.restarted(crashed)
        history.finish()
        await_nothing_charged(daemon)
    finally:
        daemon.process.kill()
