"""A call beside its peer, at three sizes."""

import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

import aquamotif as am
from aquamotif import metrics
from aquamotif import preprocessing as prep
from benches.harness import Line, added_memory, race, ratio_text, seconds, timed

SIZES = (17, 43), (701, 371), (7013, 371)
BUDGET = 0.3
"""In seconds, for each side."""
ONE = {"random_state": 0, "n_jobs": 1}


@dataclass(frozen=True)
class Case:
    """A call beside its peer. `scale` says how many times more work we are given than the peer."""

    call: str
    ours: object
    peer: str = ""
    theirs: object = None
    judge: object = None
    scale: float = 1
    least: float = 1
    """The ratio below which the row fails; a call that gives more than its peer has none."""


def equal(ours, theirs):
    np.testing.assert_allclose(np.squeeze(ours), np.squeeze(theirs), rtol=1e-6, atol=1e-9)
    return "equal"


def inertia(X):
    def judge(ours, theirs):
        ratio = metrics.ssw(X, ours.labels_) / metrics.ssw(X, getattr(theirs, "labels_", theirs))
        return f"inertia {ratio - 1:+.1%}"

    return judge


def over_sizes(cases, clock=time.process_time):
    cells, holds, notes = defaultdict(list), defaultdict(lambda: True), defaultdict(str)
    for size in SIZES:
        for case in cases(am.datasets.make_town(*size, start="2021-03-09", seed=size[0])):
            key = f"`{case.call}`", case.peer
            try:
                cell, is_enough, note = measure(case, clock)
            except am.TooLittleData:
                cell, is_enough, note = "too short", True, ""
            cells[key].append(cell)
            holds[key] &= is_enough
            if size == SIZES[1]:
                notes[key] = note
    return [Line([*key, *own, notes[key]], holds[key]) for key, own in cells.items()]


def measure(case, clock):
    """Return a case's cell, whether it is fast enough, and how the results compare."""
    megabytes = added_memory(case.ours)
    memory = f", {megabytes:,.0f} MB" if megabytes >= 1 else ""
    if case.theirs is None:
        return seconds(timed(case.ours, clock, BUDGET)[0]) + memory, True, ""
    times = race(case.ours, {case.peer: case.theirs}, clock, BUDGET, fewest_runs=1)
    ratio = times.theirs * case.scale / times.ours
    note = case.judge(times.found, times.expected) if case.judge else ""
    return f"{seconds(times.ours)}, {ratio_text(ratio)}{memory}", ratio >= case.least, note


def daily(town):
    return prep.period_means(town.readings, "day", "capped").fillna(0).to_numpy().copy("C")


def standardised(rows):
    spread = rows.std(axis=-1, keepdims=True)
    return (rows - rows.mean(axis=-1, keepdims=True)) / np.where(spread > 1e-12, spread, np.inf)
