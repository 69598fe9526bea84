"""Homes whose use is known, and the exports that utilities make of it. Volumes are litres."""

import numpy as np
import pandas as pd

import aquamotif as am

HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
CHANCE_OF_USE = (
    np.array([2, 1, 1, 1, 1, 3, 7, 9, 9, 7, 6, 6, 7, 7, 6, 6, 6, 7, 9, 9, 9, 8, 6, 3]) / 10
)


def homes(rng, count, days, start="2022-05-02"):
    """Return hourly use, with a row for each home. Most night hours have none."""
    times = pd.date_range(start, periods=24 * days, freq="h")
    shape = (count, len(times))
    is_used = rng.random(shape) < CHANCE_OF_USE[times.hour]
    sizes = rng.uniform(18, 30, (count, 1)) * rng.gamma(2.5, 0.4, shape)
    return pd.DataFrame(np.ceil(is_used * sizes), [f"M{n:03}" for n in range(count)], times)


def zones(rng, count, homes_each, days):
    """Return the hourly inflows of some zones, which leak a little and so never stop."""
    use = homes(rng, count * homes_each, days)
    inflows = use.groupby(np.arange(len(use)) % count).sum() + 2 * homes_each
    return inflows.set_axis(use.index[:count]) * rng.normal(1, 0.01, inflows.shape)


def dials(use):
    """Return the registers at the start of each hour, and at the end of the last."""
    counts = np.pad(use.to_numpy().cumsum(axis=1), ((0, 0), (1, 0))) + 345_678
    return pd.DataFrame(counts, use.index, use.columns.append(use.columns[-1:] + HOUR))


def sums(use, period):
    return use.T.resample(period).sum(min_count=1).T


def rows(values, header="volume (L)", ids="meter"):
    """Return an export with a row for each cell that is not NaN."""
    cells = values.rename_axis(index=ids, columns="time").stack().dropna()
    return cells.rename(header).reset_index()


def read(values, header="volume (L)", ids="meter", **options):
    return am.read_meters(rows(values, header, ids), **options)


def sent(rng, use, share_lost):
    """Return which cells reach the utility. The first and the last always do."""
    arrives = rng.random(use.shape) >= share_lost
    arrives[:, [0, -1]] = True
    return arrives


def carried(use, arrives):
    """Return the cells that arrive, each with the water of those before it that did not."""
    counts = use.cumsum(axis=1).where(arrives)
    return counts - counts.ffill(axis=1).shift(axis=1, fill_value=0)


def water(readings):
    return readings.total().volumes.sum(axis=None)


def day_shape(use):
    by_hour = use.sum().groupby(use.columns.hour).mean()
    return by_hour / by_hour.mean()


def alerted(readings, kind):
    alerts = am.meter_alerts(readings, segments=False)
    return sorted(alerts.loc[alerts["kind"] == kind, "meter"].unique())


def notes(readings, kind):
    return readings.notes[readings.notes["kind"] == kind]
