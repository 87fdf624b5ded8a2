"""How long after its deadline a large op stops: python -m tests.bench.cancellation_bench [NAME...].

A call on a stream is answered only when its work has stopped, so the delay is that of the reply.
"""

import sys
import time

from tests.support.daemon import Daemon
from tests.support.long_runs import LONG_RUNS, Operands
from tests.support.protocol import Stub, pb
from tests.support.raw_client import Session, keep

TIMEOUTS_MS = 5, 30, 80, 200, 500


def delays(session, build):
    """In milliseconds, for each timeout that cuts the run short."""
    operands = Operands(session)
    run = session.request([keep(build(operands))], operands.feeds)
    for timeout in TIMEOUTS_MS:
        start = time.monotonic()
        calls = pb.StreamRequest(calls=[{"run": run, "timeout_ms": timeout}])
        reply = next(session.stub.Stream(iter([calls]))).replies[0]
        yield 1000 * (time.monotonic() - start) - timeout
        if not reply.HasField("failure"):
            return
        assert reply.failure.reason == "DEADLINE_EXCEEDED", reply.failure.message


def main(names):
    print("| Run | Worst delay, ms |\n|---|---|")
    with Daemon("--memory-limit=8GiB") as daemon:
        for name in names or LONG_RUNS:
            with Session(Stub(daemon.address)) as session:
                print(f"| {name} | {max(delays(session, LONG_RUNS[name])):.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
