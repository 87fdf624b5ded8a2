"""Times graphd and a peer in turns, and prints their ratio beside its target."""

import json
import os
import statistics
import subprocess
import time
from contextlib import contextmanager

# Names a file that gets a line of JSON for each comparison, from which report.py draws the chart.
RESULTS_VARIABLE = "GRAPHD_BENCH_RESULTS"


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


def readable(amount, unit="s"):
    if unit == "B":
        return f"{amount / 2**20:.0f} MiB"
    if amount >= 1:
        return f"{amount:.2f} s"
    return f"{amount * 1e6:.1f} us" if amount < 1e-3 else f"{amount * 1e3:.2f} ms"


def describe(result):
    ours, theirs = (readable(result[side], result["unit"]) for side in ("ours", "theirs"))
    target = f"{'cost <=' if result['within'] else 'gain >='} {result['target']}x"
    return (
        f"{result['row'] or '':>2} {result['title']:<58}{ours:>10} vs {theirs:>10}"
        f"  {result['ratio']:6.2f}x ({result['low']:.2f} to {result['high']:.2f})"
        f"  {target:<14} {'met' if result['met'] else 'MISSED'}"
    )


def compare(title, ours, theirs, turns, at_least=None, within=None, row=None, unit="s"):
    """`ours` and `theirs` return seconds, or bytes for unit "B". Returns whether the target is met.

    The target is a gain of `at_least` so many times, or a cost `within` so many times theirs.
    `row` is the work's number in the table of docs/performance.md. The spread is from the first
    quartile of the turns to the third.
    """
    pairs = [(ours(), theirs()) for _ in range(turns + 1)][1:]
    ratios = [a / b if within else b / a for a, b in pairs]
    low, ratio, high = statistics.quantiles(ratios, n=4, method="inclusive")
    our_cost, their_cost = map(statistics.median, zip(*pairs, strict=True))
    result = {
        "row": row,
        "title": title,
        "ours": our_cost,
        "theirs": their_cost,
        "unit": unit,
        "ratio": ratio,
        "low": low,
        "high": high,
        "target": within or at_least,
        "within": bool(within),
        "met": bool(ratio <= within if within else ratio >= at_least),
    }
    print(describe(result), flush=True)
    if path := os.environ.get(RESULTS_VARIABLE):
        with open(path, "a") as results:
            print(json.dumps(result), file=results)
    return result["met"]
