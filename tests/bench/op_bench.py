"""Single ops against the faster of ONNX Runtime and TensorFlow, in process, on the same threads.

Usage: python -m tests.bench.op_bench [WORD...]

It runs the cases of op_cases/ whose family or description matches a WORD, which is a regular
expression, or else all. The transport is left out on every side: see op_sides.py.
"""

import importlib
import pkgutil
import re
import statistics
import sys
from contextlib import suppress
from dataclasses import dataclass

from tests.bench import op_cases
from tests.bench.op_case import Imported
from tests.bench.op_sides import THREADS, Graphd, OnnxRuntime, TensorFlow
from tests.bench.turns import readable
from tests.support.daemon import Daemon
from tests.support.protocol import Stub
from tests.support.raw_client import Session

TARGET = 0.7
TURNS = 4
CALLS_IN_A_TURN = 3
# A quick op is repeated within a call, so that the call and waking a thread count for little.
CALL_SECONDS = 5e-4
MOST_COPIES = 40


@dataclass(order=True)
class Row:
    ratio: float
    ours: float
    theirs: float
    peer: str
    title: str

    def __str__(self):
        times = f"{readable(self.ours):>10} vs {readable(self.theirs):>10}"
        return f"{self.ratio:6.2f}x {times} {self.peer:<13}{self.title}"


def chosen_cases(words):
    for family in pkgutil.iter_modules(op_cases.__path__):
        for case in importlib.import_module(f"{op_cases.__name__}.{family.name}").CASES:
            if not words or any(re.search(word, f"{family.name} {case}") for word in words):
                yield case


def peers_for(case, operands, ours):
    peers = []
    if not isinstance(case, Imported):
        with suppress(*TensorFlow.LacksKernel):
            peers.append(TensorFlow(case, operands, ours.copies))
    if case.onnx:
        with suppress(*OnnxRuntime.LacksKernel):
            peers.append(OnnxRuntime(case, operands, ours.copies, len(ours.results)))
    return peers


def agrees(case, ours, peer):
    pairs = zip(ours.results, peer.results, strict=True)
    return all(a.size == b.size and case.agree(a, b.reshape(a.shape)) for a, b in pairs)


def best_seconds(side):
    return min(side.seconds() for _ in range(CALLS_IN_A_TURN))


def measure(stub, case):
    """Gives None, and says why, for a case that has no peer or whose results differ."""
    operands = case.operands()
    with Session(stub) as session:
        ours = Graphd(session, case, operands)
        for _ in range(min(MOST_COPIES, int(CALL_SECONDS / best_seconds(ours))) - 1):
            ours.add_copy()
        peers = peers_for(case, operands, ours)
        if not peers:
            return print(f"No peer runs {case}")
        if others := [peer.name for peer in peers if not agrees(case, ours, peer)]:
            return print(f"The results differ from those of {' and '.join(others)}: {case}")
        turns = [[best_seconds(side) for side in (ours, *peers)] for _ in range(TURNS)]
    # A disturbance only ever adds time, and these calls are short enough that some escape it.
    our_time, *their_times = map(min, zip(*turns, strict=True))
    their_time, peer = min(zip(their_times, (peer.name for peer in peers), strict=True))
    return Row(their_time / our_time, our_time, their_time, peer, str(case))


def main():
    cases = list(chosen_cases(sys.argv[1:]))
    with Daemon(f"--threads={THREADS}") as daemon:
        stub = Stub(daemon.address)
        rows = sorted(filter(None, (measure(stub, case) for case in cases)))
    if not rows:
        sys.exit("No case was timed.")
    print(*rows, sep="\n")
    slow = sum(row.ratio < TARGET for row in rows)
    median = statistics.median(row.ratio for row in rows)
    print(f"{len(rows)} cases: the median speed is {median:.2f}x, and {slow} are below {TARGET}x.")
    sys.exit(0 if slow == 0 and len(rows) == len(cases) else 1)


if __name__ == "__main__":
    main()
