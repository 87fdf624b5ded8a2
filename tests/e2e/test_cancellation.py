"""A cancelled call stops inside its kernel, by processor time, which load does not stretch."""

import time
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.long_runs import LONG_RUNS, Operands
from tests.support.protocol import Stub
from tests.support.raw_client import Session, keep
from tests.support.waiting import wait_until

THREADS = 2
# Each would take a second or more.
RUNS = [
    "product",
    "convolution",
    "sort",
    "sparse reorder",
    "set union",
    "reversed sequences",
    "SVD",
]


@pytest.fixture(scope="module")
def daemon():
    with Daemon(f"--threads={THREADS}", "--memory-limit=8GiB") as daemon:
        yield daemon


def seconds_worked(daemon):
    # The clock of another process's processor time, as clock_getcpuclockid numbers it.
    return time.clock_gettime(~daemon.process.pid << 3 | 2)


def is_idle(daemon):
    before = seconds_worked(daemon)
    time.sleep(0.05)
    tasks = Path(f"/proc/{daemon.process.pid}/task").glob("*/stat")
    return seconds_worked(daemon) - before < 0.005 and not any(
        ") R " in t.read_text() for t in tasks
    )


def work_for(seconds, daemon):
    start = seconds_worked(daemon)
    wait_until(lambda: seconds_worked(daemon) > start + seconds)


@pytest.mark.parametrize("name", RUNS)
def test_a_large_op_stops_when_its_client_goes(daemon, name):
    with Session(Stub(daemon.address)) as session:
        operands = Operands(session)
        request = session.request([keep(LONG_RUNS[name](operands))], operands.feeds)
        call = session.stub.Run.future(request)
        work_for(0.2, daemon)
        assert call.cancel()
        cancelled_at = seconds_worked(daemon)
        wait_until(lambda: is_idle(daemon))
        assert seconds_worked(daemon) - cancelled_at < 0.1 * THREADS + 0.1
        assert session.stats().handles == len(operands.feeds)
