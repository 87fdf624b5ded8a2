"""Prints the table's rows from a file of results, and draws their chart.

Usage: python -m tests.bench.report RESULTS CHART.svg
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter

from tests.bench.turns import describe

MET, MISSED = "#2a7ab0", "#d1603d"


def speed(result, field):
    return 1 / result[field] if result["within"] else result[field]


def closest_of_each_kind(results):
    """Row 13 has a result for each of many shapes, of which the chart shows the worst."""
    kinds = {}
    for result in sorted(results, key=lambda r: speed(r, "ratio"), reverse=True):
        kind = ("peak" in result["title"]) if result["row"] == 13 else result["title"]
        kinds[result["row"], kind] = result
    return [result for result in results if result in kinds.values()]


def draw(results, path):
    plt.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "graphd"})
    figure, axes = plt.subplots(figsize=(9.5, 1 + 0.26 * len(results)), layout="constrained")
    for y, result in enumerate(results):
        ratio, target = speed(result, "ratio"), speed(result, "target")
        spread = sorted([speed(result, "low"), speed(result, "high")])
        axes.barh(y, ratio - 1, 0.62, left=1, color=MET if result["met"] else MISSED)
        axes.plot(spread, [y, y], color="#999999", linewidth=1)
        axes.plot([target] * 2, [y - 0.42, y + 0.42], color="black", linewidth=1.4)
        label = f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2f}×"
        axes.text(1.06 * max(spread[1], target, 1), y, label, va="center")
    axes.set_yticks(range(len(results)), [f"{r['title']}  {r['row']:>2}" for r in results])
    axes.set(xscale="log", ylim=(len(results) - 0.4, -0.6))
    axes.set_xlabel("graphd's gain. Black: the target. Grey: the spread. Orange: missed.")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50, 100, 200])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}×"))
    axes.minorticks_off()
    axes.axvline(1, color="#666666", linewidth=0.6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


def main(results_path, chart_path):
    results = [json.loads(line) for line in Path(results_path).read_text().splitlines()]
    rows = sorted((result for result in results if result["row"]), key=lambda r: r["row"])
    others = [result for result in results if not result["row"] and not result["met"]]
    print("\nThe table, and what else misses its target:")
    for result in rows + others:
        print(describe(result))
    if rows:
        draw(closest_of_each_kind(rows), chart_path)
        print(f"The chart is {chart_path}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
