"""A block in the forms that the rules need."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.gappy import divide, runs, slot_sums
from aquamotif.data import periods
from aquamotif.data.readings import Readings

NIGHT = (1, 2, 3, 4)


def resolutions(block: Readings) -> pd.DataFrame:
    """Return the step in which each meter counts, or NaN if its volumes show none.

    Readings taken off the hour are shared between hours, so this looks at whole spells of use,
    from one idle interval to the next. A meter with few spells is judged by its intervals.
    """
    volumes, count = block.cells()[0], 32
    some = np.full((len(volumes), count), np.nan)
    rows, firsts, stops = runs(volumes > 0)
    padded = np.pad(volumes, ((0, 0), (1, 1)), constant_values=np.nan)
    whole = (padded[rows, firsts] == 0) & (padded[rows, stops + 1] == 0)
    bounds = np.searchsorted(rows[whole], np.arange(len(volumes) + 1))
    firsts, stops = firsts[whole], stops[whole]
    for row, (first, end) in enumerate(pairwise(bounds)):
        if end - first >= 8:
            spells = first + (end - first) * np.arange(count) // count
            sums = np.add.reduceat(
                volumes[row], np.column_stack([firsts[spells], stops[spells]]).ravel()
            )
            some[row] = sums[::2]
        elif len(used := volumes[row][volumes[row] > 0]):
            some[row] = used[len(used) * np.arange(count) // count]
    found = np.full(len(volumes), np.nan)
    for step in (size * 10.0**power for power in range(-4, 4) for size in (1, 5)):
        steps = some / step
        found[((np.abs(steps - np.round(steps)) < 1e-4) & (steps > 0.5)).mean(axis=1) >= 0.9] = step
    return pd.DataFrame({"resolution": found}, block.meters)


class Volumes:
    """A block that is hourly or coarser. `elapsed` and `rates` are in hours, and `peaks` by day."""

    def __init__(self, block: Readings) -> None:
        if periods.seconds(block.interval) < 3600:
            block = block.resample("hour")
        self.block = block
        self.elapsed = (periods.to_seconds(block.edges) - periods.to_seconds(block.edges)[0]) / 3600
        self.measured = block.measured(over=np.inf)
        """Each meter at its own resolution: a daily one has its day's share in every hour."""
        self.exact = block.measured()
        """Only the intervals that were measured by themselves."""
        self.rates = self.measured / np.diff(self.elapsed)
        self.all_rates = block.cells()[0] / np.diff(self.elapsed)
        """With the estimates, since a register's rise proves its water."""
        self.known = ~np.isnan(self.measured)
        self.means = divide(*slot_sums(self.exact, np.zeros(len(block.times), np.intp)))[:, 0]
        day = max(periods.DAY, block.interval, key=periods.seconds)
        self.days = periods.Periods.of(block.times, block.interval, day)
        sums, hours = slot_sums(self.measured, self.days.slots, np.diff(self.elapsed))
        is_whole = 2 * hours >= np.bincount(self.days.slots, np.diff(self.elapsed))
        self.daily = divide(sums, hours * is_whole)
        """The mean rate of each day, or of each longer interval."""
        self.peaks = np.fmax.reduceat(self.rates, self.days.firsts, axis=1)

    def long_runs(self, flags: Any, hours: float) -> Iterator[tuple[int, int, int]]:
        rows, firsts, stops = runs(flags)
        long = self.elapsed[stops] - self.elapsed[firsts] >= hours
        return zip(rows[long].tolist(), firsts[long].tolist(), stops[long].tolist(), strict=True)

    def hours(self, first: int, stop: int) -> float:
        return float(self.elapsed[stop] - self.elapsed[first])
