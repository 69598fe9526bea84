"""Shared events.

The yardstick is a plain NumPy scan with as many rotations, which refines nothing.
"""

import time

import numpy as np

import aquamotif as am
from benches import real
from benches.harness import Cost, race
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
    times = race(lambda: search(days), {"yardstick": lambda: event_scan.scan(days.to_numpy())})
    assert len(times.found)
    assert times.expected
    note = f"{len(times.found)} found; the yardstick lists {len(times.expected)}"
    return times.row(work, 10, note)


def bench_generated():
    yield beside_the_yardstick("events, 900 generated meters x 364 days", generated())


def bench_real():
    if not real.are_at_hand():
        return
    yield beside_the_yardstick("events, 900 rotated real homes and one cut", with_a_cut(900))
    town = with_a_cut(1800)
    days = with_a_cut(18_000)
    larger = race(lambda: search(days), {"ours on 1,800": lambda: search(town)})
    yield Cost("events, 18,000 homes", larger.ours, larger.peer, larger.theirs, 15)
    threads = race(
        lambda: search(days, 2), {"ours on one": lambda: search(days)}, time.perf_counter
    )
    yield threads.row("the same on two threads; wall time")
