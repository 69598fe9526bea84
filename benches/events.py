"""Shared events.

The yardstick is a plain NumPy scan with as many rotations, which refines nothing.
"""

import numpy as np

import aquamotif as am
from benches import real
from benches.harness import Row, timed, wall
from naive import event_scan


def search(days, n_jobs=1):
    return am.shared_events(am.Readings(days), n_jobs=n_jobs).events


def generated():
    return am.datasets.make_town(900, 364).readings.resample("day").volumes


def with_a_cut(n_meters):
    days = real.rotated(real.ALICANTE, np.random.default_rng(0), n_meters)
    days.iloc[: n_meters // 7, 100:107] *= 0.4
    return days


def beside_the_yardstick(work, days):
    search(days[:10])  # loads the study
    ours, events = timed(lambda: search(days))
    theirs, windows = timed(lambda: event_scan.scan(days.to_numpy()))
    assert len(events)
    assert windows
    return Row(
        work,
        ours,
        "yardstick",
        theirs,
        10,
        f"{len(events)} found; the yardstick lists {len(windows)}",
    )


def bench_events():
    yield beside_the_yardstick("events, 900 generated meters x 364 days", generated())
    if not real.are_at_hand():
        return
    yield beside_the_yardstick("events, 900 rotated real homes and one cut", with_a_cut(900))
    town = with_a_cut(1800)
    days = with_a_cut(18_000)
    town_time = timed(lambda: search(town))[0]
    time = timed(lambda: search(days))[0]
    note = f"{time / town_time:.0f} times the time"
    yield Row("events, 18,000 homes", time, "15 times ours on 1,800", 15 * town_time, 1, note)
    yield Row(
        "the same on two threads; wall time", wall(lambda: search(days, 2))[0], "ours on one", time
    )
