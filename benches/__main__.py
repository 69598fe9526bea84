"""Print each suite's table. Every row first checks that both sides agree, and stops the run if not."""

import argparse
import warnings
from importlib import import_module

from threadpoolctl import threadpool_limits

from benches import page
from benches.harness import HEADER

SUITES = [
    "job",
    "real_curves",
    "kernels",
    "patterns",
    "events",
    "avx2",
    "pure_python",
    "scale",
    "steps",
    "interfaces",
    "forecasts",
    "expected",
    "alerts",
    "quality",
    "power",
    "structure",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all"
    )
    parser.add_argument(
        "-k", default="", metavar="WORD", help="only the benchmarks with this in their name"
    )
    parser.add_argument("--write", action="store_true", help="put the tables into the manual")
    parser.add_argument("--strict", action="store_true", help="fail if a target is missed")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    missed = 0
    for name in arguments.suites or SUITES:
        suite = import_module(f"benches.{name}")
        lines = [getattr(suite, "HEADER", HEADER)]
        print(f"\n{suite.__doc__}\n{lines[0]}", flush=True)
        for title, benchmark in vars(suite).items():
            if title.startswith("bench_") and arguments.k in title:
                with threadpool_limits(1):
                    for row in benchmark():
                        print(row, flush=True)
                        lines.append(str(row))
                        missed += not row.holds
        if arguments.write and not arguments.k and lines[1:]:
            page.store(name, "\n".join(lines))
            page.store_headlines()
            page.chart()
    if missed:
        print(f"\nTargets missed: {missed}")
    return int(arguments.strict and missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
