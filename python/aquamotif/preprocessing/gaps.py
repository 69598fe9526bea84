"""Short gaps are interpolated. Longer ones stay missing."""

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.errors import InputError
from aquamotif._base.gappy import runs
from aquamotif.data import periods
from aquamotif.data.readings import Readings

MAX_GAP = "3h"


def fill_gaps(readings: Readings, max_gap: object = MAX_GAP) -> Readings:
    """Interpolate each gap of up to `max_gap` between its neighbours, and mark it estimated.

    A register's gaps never come here: their volume is known, and the reader has spread it.

    Examples
    --------
    >>> import pandas as pd
    >>> hours = pd.date_range("2024-01-01", periods=4, freq="h")
    >>> fill_gaps(Readings(pd.DataFrame([[1, None, None, 4]], ["a"], hours))).volumes.to_numpy()
    array([[1., 2., 3., 4.]])
    """
    if not isinstance(readings, Readings):
        raise InputError(f"fill_gaps takes Readings, not {type(readings).__name__}")
    longest = periods.seconds(periods.as_interval(max_gap)) // periods.seconds(readings.interval)
    volumes, estimated = readings.cells()
    rows, firsts, stops = runs(np.isnan(volumes))
    short = (stops - firsts <= longest) & (firsts > 0) & (stops < volumes.shape[1])
    if not short.any():
        return readings
    lengths = (stops - firsts)[short]
    rows, firsts, stops = (part[short].repeat(lengths) for part in (rows, firsts, stops))
    into = np.arange(len(rows)) - (np.cumsum(lengths) - lengths).repeat(lengths)
    before, after = volumes[rows, firsts - 1], volumes[rows, stops]
    volumes, estimated = volumes.copy(), estimated.copy()
    volumes[rows, firsts + into] = before + (after - before) * (into + 1) / (stops - firsts + 1)
    estimated[rows, firsts + into] = True
    return readings.with_cells(volumes, estimated)


def longest_gaps(readings: Readings) -> NDArray[np.intp]:
    """Return each meter's longest run of intervals that were not measured."""
    rows, firsts, stops = runs(np.isnan(readings.measured()))
    longest = np.zeros(len(readings), np.intp)
    np.maximum.at(longest, rows, stops - firsts)
    return longest
