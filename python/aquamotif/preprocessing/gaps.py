"""Finding gaps, and interpolating the short ones."""

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.gappy import Cells, Floats, runs
from aquamotif.data import periods
from aquamotif.data.readings import Readings

MAX_GAP = "3h"
"""Over a longer time, a straight line is no likeness of use."""
ANY_GAP = "any"


def inner_gaps(
    volumes: Floats, most_columns: float
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Return the `runs` of missing volumes that lie between two readings, and are no longer than so."""
    rows, firsts, stops = runs(np.isnan(volumes))
    is_chosen = (stops - firsts <= most_columns) & (firsts > 0) & (stops < volumes.shape[1])
    return rows[is_chosen], firsts[is_chosen], stops[is_chosen]


def longest_line(interval: periods.Interval, most_seconds: float = np.inf) -> int:
    """Return the columns of the longest gap that is interpolated."""
    seconds = min(most_seconds, periods.seconds(periods.as_interval(MAX_GAP)))
    return int(seconds // periods.seconds(interval))


def interpolate(readings: Readings, most_seconds: float = np.inf) -> Readings:
    """Draw a line across each gap of up to `MAX_GAP` and `most_seconds`, and mark it estimated."""
    volumes, estimated = readings.cells()
    is_missing = np.isnan(volumes)
    if not is_missing.any():
        return readings
    longest = longest_line(readings.interval, most_seconds)
    filled = _core.interpolate(Cells.of(volumes), longest).reshape(volumes.shape)
    return readings.with_cells(filled, estimated | (is_missing & ~np.isnan(filled)))


def longest_gaps(readings: Readings) -> NDArray[np.intp]:
    """Return each meter's longest run of intervals that were not measured."""
    rows, firsts, stops = runs(np.isnan(readings.measured()))
    longest = np.zeros(len(readings), np.intp)
    np.maximum.at(longest, rows, stops - firsts)
    return longest
