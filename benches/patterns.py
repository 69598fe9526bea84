"""Patterns.

The input is 728 meters by 365 days, with at least 20 rows and 7 columns. The yardstick is exact
mining in plain NumPy.
"""

import time
from functools import partial

import numpy as np
import pandas as pd

import aquamotif as am
from aquamotif.bicluster import CCC, Lagged
from benches.harness import Cost, in_fresh_process, race, timed
from naive import workloads, yardstick

X = workloads.resort()


PEER = {"yardstick": lambda: yardstick.mine(X, 20, 7)}


def mine(symbols=X, **rule):
    return (Lagged if "max_lag" in rule else CCC)(20, 7, n_jobs=1, **rule).fit(symbols).patterns_


def bench_exact():
    exact = race(mine, PEER, budget=3)
    found = {(pattern.start, pattern.stop, *pattern.rows) for pattern in exact.found}
    assert found == {(start, stop, *rows) for start, stop, rows in exact.expected}
    yield exact.row("exact patterns, 728 x 365", 300, f"the same {len(found):,} patterns")
    tested = race(lambda: mine().significant().without_overlap(), PEER, budget=3)
    yield tested.row("the same, tested and filtered", 30, f"{len(tested.found):,} kept")
    for name, shape in ("rows", (7280, 365)), ("columns", (728, 3650)):
        times = race(partial(mine, workloads.resort(*shape)), {"ours on a tenth": mine})
        note = f"{len(times.found):,} patterns"
        yield Cost(f"exact, ten times the {name}", times.ours, times.peer, times.theirs, 15, note)


def bench_kinds():
    setup = "from benches.patterns import mine; mine(max_errors=1, symbols=[[0]])"
    _, before, after = in_fresh_process(setup, "found = mine(max_errors=1)")
    assert after - before <= 200
    for name, rule, target, note in (
        ("one error", {"max_errors": 1}, 2.5, f", adding {after - before:.0f} MB"),
        ("shifts of one level", {"max_shift": 1}, 60, ""),
        ("unbounded lags", {"max_lag": None}, 45, ""),
    ):
        times = race(partial(mine, **rule), PEER, budget=3)
        yield times.row(name, target, f"{len(times.found):,} patterns{note}")


def bench_grid():
    def means(days):
        return np.round(X[:, : 365 // days * days].reshape(728, -1, days).mean(axis=2))

    def grid():
        total = 0
        for symbols, columns in (X, 7), (means(7), 4), (means(30), 3):
            shifted = [CCC(20, columns, max_shift=shift) for shift in range(5)]
            for miner in *shifted, CCC(20, columns, max_errors=1), Lagged(20, columns):
                total += len(miner.fit(symbols).patterns_.sort("log10_p_markov").without_overlap())
        return total

    times = race(grid, PEER, time.perf_counter)
    work = "the paper's 21 searches, tested and filtered; wall time on all cores"
    yield Cost(work, times.ours, times.peer, times.theirs, 10, f"{times.found:,} kept")


def weekday_town(n_meters):
    """Everyone's use drops at weekends, so any few meters share many patterns."""
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-02", periods=364)
    levels = rng.lognormal(5, 0.5, (n_meters, 1)) * np.where(days.day_of_week >= 5, 0.15, 1)
    return am.Readings(pd.DataFrame(levels * rng.lognormal(0, 0.25, levels.shape), columns=days))


def bench_together():
    am.local_patterns(weekday_town(50))
    for name, settings in ("all kinds", {"kinds": "all"}), ("the preset", {"preset": "paper"}):
        (small, few), (large, many) = (
            timed(partial(am.local_patterns, weekday_town(n), n_jobs=1, **settings), budget=0)
            for n in (300, 3000)
        )
        work = f"`local_patterns`, {name}, 3,000 meters that all drop at weekends"
        note = f"{len(many.mined) / len(few.mined):.1f} times the patterns"
        yield Cost(work, large, "ours on 300", small, 15, note)
