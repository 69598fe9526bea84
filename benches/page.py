"""Putting measured tables, and the chart of them, into the manual."""

import re
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
HEADLINES = (
    r"`aquamotif analyze`, CSV",
    r"`read_meters`, that file",
    r"`aquamotif analyze`, Parquet",
    r"k-means of [\d,]+ days",
    r"Ward tree",
    r"DTW matrix, 728 x 365 ",
    r"DBA k-means of",
    r"events, 900 generated",
    r"exact patterns, 728",
)
"""How the rows begin that the README repeats."""


def store(suite, table):
    """Replace what stands between a suite's two marks, on whichever page they are."""
    marks = re.compile(rf"(<!-- {suite} -->).*?(<!-- end -->)", re.DOTALL)
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        text = page.read_text(encoding="utf-8")
        page.write_text(marks.sub(lambda m: f"{m[1]}\n{table}\n{m[2]}", text), encoding="utf-8")


def store_headlines():
    """Copy some rows from the page of benchmarks into the README."""
    text = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    lines = ["| work | takes | beside | which is |", "|---|--:|---|---|"]
    for start in HEADLINES:
        if row := re.search(rf"^\| ({start}.*)", text, re.MULTILINE):
            work, ours, peer, _, ratio, *_ = row[1].split(" | ")
            ratio = re.sub("x$", " times as fast", ratio)
            peer = peer.replace("*", "").replace("yardstick", "plain NumPy")
            lines.append(f"| {work} | {ours} | {peer} | {ratio} |")
    store("headlines", "\n".join(lines))


def chart():
    """Draw the ratio of each row whose target is at least 2, beside that target."""
    rows = re.findall(
        r"^\| ([^|]+) \|[^|]+\| ([^|]+) \|[^|]+\| ([\d,.]+)x \| ([\d.]+)x",
        (DOCS / "benchmarks.md").read_text(encoding="utf-8"),
        re.MULTILINE,
    )
    bars = sorted(
        (float(ratio.replace(",", "")), float(target), f"{work} / {peer.strip('*')}")
        for work, peer, ratio, target in rows
        if float(target) >= 2
    )
    ratios, targets, names = zip(*bars, strict=True)
    figure = Figure((10, 0.3 * len(bars) + 1), layout="constrained")
    ax = figure.subplots()
    ax.bar_label(ax.barh(names, ratios, color="#56B4E9", log=True), fmt="{:,.0f}x", padding=3)
    ax.plot(targets, names, "k|", markersize=12, label="target")
    ax.set(xlabel="times faster than the peer", xlim=(1, 2 * max(ratios)), ymargin=0.01)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
    figure.savefig(DOCS / "benchmarks.png", dpi=100)
