"""Alerts on real homes and districts, with planted faults.

A fault is found if a leak, burst or rise of its meter overlaps it and begins within two days of it,
or within one in a district. Each is planted wherever the meter has nine tenths of its volumes.
"""

import numpy as np
import pandas as pd

import aquamotif as am
from benches import real
from benches.harness import Line

HEADER = "| fault | found | rows for each | volume over the true one |\n|---|--:|--:|--:|"
N_RUNS = 8
HOUR = pd.Timedelta(hours=1)


def losses(readings):
    alerts = am.meter_alerts(readings, segments=False)
    return alerts[alerts["kind"].isin(["leak", "burst", "rise"])]


def plant(readings, extra, rng, leeway):
    """Add each row of `extra` to its meter, once in each of as many stretches of 10 weeks as a zone has."""
    volumes = readings.volumes.to_numpy(copy=True)
    length = extra.shape[1]
    week = pd.Timedelta(weeks=1) // readings.interval
    room = volumes.shape[1] - length - 9 * week
    n_faults = room // (10 * week) if readings.role == "zone" else 1
    faults = []
    for row, number in np.ndindex(len(volumes), n_faults):
        first = 8 * week + number * room // n_faults + rng.integers(room // n_faults - 2 * week)
        stretch = volumes[row, first : first + length]
        if np.isnan(stretch).mean() < 0.1:
            stretch += extra[row]
            faults.append((row, readings.times[first], readings.times[first + length]))
    alerts = losses(readings.with_cells(volumes, readings.cells()[1]))
    for row, start, end in faults:
        own = alerts[
            (alerts["meter"] == readings.meters[row])
            & (alerts["end"] > start)
            & (alerts["start"] < end)
        ]
        is_found = len(own) and abs(own["start"].min() - start) <= leeway * HOUR
        yield (
            (1, len(own), own["volume"].sum() / extra[row].sum())
            if is_found
            else (0, np.nan, np.nan)
        )


def bench_alerts():
    if not real.are_at_hand():
        return
    homes = real.read(real.ALICANTE)
    days = homes.resample("day")
    districts = real.read(real.DISTRICTS)
    means = districts.volumes.mean(axis=1).to_numpy()[:, None]
    n_homes = len(homes)
    faults = {
        "Homes: 10 L/h for a week": (homes, lambda rng: np.full((n_homes, 168), 10.0)),
        "... 30 L/h on and off for two weeks": (
            homes,
            lambda rng: 30.0 * (rng.random((n_homes, 56)) > 0.3).repeat(6, 1),
        ),
        "... 600 L/h for six hours": (homes, lambda rng: np.full((n_homes, 6), 600.0)),
        "Homes read daily: 10 L/h for three weeks": (
            days,
            lambda rng: np.full((n_homes, 21), 240.0),
        ),
        "... 20 L/h": (days, lambda rng: np.full((n_homes, 21), 480.0)),
        "Districts: 10% more for three days": (districts, lambda rng: 0.1 * means.repeat(72, 1)),
        "... 20% more": (districts, lambda rng: 0.2 * means.repeat(72, 1)),
        "... 30% more": (districts, lambda rng: 0.3 * means.repeat(72, 1)),
    }
    for number, (title, (readings, extra_of)) in enumerate(faults.items()):
        rng = np.random.default_rng([100, number])
        leeway = 24 if readings.role == "zone" else 48
        runs = [
            result for _ in range(N_RUNS) for result in plant(readings, extra_of(rng), rng, leeway)
        ]
        found, rows, volumes = np.transpose(runs)
        yield Line(
            [
                title,
                f"{found.mean():.0%}",
                f"{np.nanmean(rows):.2f}",
                f"{np.nanmedian(volumes):.2f}",
            ]
        )
    for title, readings in ("homes", homes), ("homes read daily", days), ("districts", districts):
        years = len(readings) * ((readings.edges[-1] - readings.edges[0]) / pd.Timedelta(days=365))
        yield Line(
            [
                f"Nothing planted, {title}",
                f"{len(losses(readings)) / years:.2f} a year each",
                "",
                "",
            ]
        )
