"""Times graphd and a peer in turns, and prints their ratio beside its target."""

import statistics
import subprocess
import time
from contextlib import contextmanager


@contextmanager
def started(*command):
    """A program that speaks in lines, and ends when its input does."""
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:
        yield process


def ask(process, line):
    print(line, file=process.stdin)
    return process.stdout.readline().strip()


def seconds(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def median_seconds(call):
    """Of a quick call, which returns whether its result is right."""
    times, results = zip(*(seconds(call) for _ in range(300)), strict=True)
    assert all(results)
    return statistics.median(times)


def readable(seconds):
    return f"{seconds * 1e6:.1f} us" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def compare(title, ours, theirs, turns, at_least=None, within=None):
    """`ours` and `theirs` return seconds. Returns whether the target is met.

    The target is a speed `at_least` so many times theirs, or a time `within` so many times theirs.
    """
    pairs = [(ours(), theirs()) for _ in range(turns + 1)][1:]
    ratios = [a / b if within else b / a for a, b in pairs]
    low, ratio, high = statistics.quantiles(ratios, n=4)
    met = ratio <= within if within else ratio >= at_least
    our_time, their_time = (readable(statistics.median(side)) for side in zip(*pairs, strict=True))
    target = f"time <= {within}x" if within else f"speed >= {at_least}x"
    print(
        f"{title:<58}{our_time:>10} vs {their_time:>10}  {ratio:5.2f}x ({low:.2f} to {high:.2f})"
        f"  {target:<14} {'met' if met else 'MISSED'}",
        flush=True,
    )
    return met
