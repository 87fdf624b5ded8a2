"""Float MatMul with a constant B on one core, against the best of three libraries and the peak.

Usage: python -m tests.bench.gemm_bench [MxKxN]...
"""

import sys

from tests.bench.turns import ask, compare, started
from tests.support.daemon import BIN

SIZES = """1x768x3072 2x768x3072 4x768x3072 8x768x3072 16x384x1536 32x384x1536 64x768x768
128x384x1536 128x1536x384 197x333x1000 256x256x256 512x768x3072 1024x1024x1024"""
PEERS = ["Eigen", "oneDNN", "OpenBLAS"]
PEAK_FROM_ROWS = 32
TURNS = 15


def measure(size):
    with started(BIN / "gemm_bench", *size.split("x")) as bench:

        def turn(name):
            return lambda: float(ask(bench, name))

        ours = turn("constant")
        best = min(PEERS, key=lambda peer: min(turn(peer)() for _ in range(3)))
        met = [compare(f"MatMul {size} / {best}", ours, turn(best), TURNS, at_least=1, row=13)]
        if int(size.split("x")[0]) >= PEAK_FROM_ROWS:
            met.append(
                compare(f"MatMul {size} / peak", ours, turn("peak"), TURNS, at_least=0.9, row=13)
            )
        return all(met)


if __name__ == "__main__":
    sys.exit(0 if all([measure(size) for size in sys.argv[1:] or SIZES.split()]) else 1)
