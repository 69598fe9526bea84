"""Finding gaps, and interpolating the short ones."""

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.gappy import Floats, cells_of_runs, runs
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


def interpolate(readings: Readings, most_seconds: float = np.inf) -> Readings:
    """Draw a line across each gap of up to `MAX_GAP` and `most_seconds`, and mark it estimated."""
    longest = min(most_seconds, periods.seconds(periods.as_interval(MAX_GAP)))
    volumes, estimated = readings.cells()
    rows, firsts, stops = inner_gaps(volumes, longest / periods.seconds(readings.interval))
    if not len(rows):
        return readings
    gaps, columns = cells_of_runs(firsts, stops)
    before = volumes[rows, firsts - 1][gaps]
    after = volumes[rows, stops][gaps]
    n_steps_in = columns - firsts[gaps] + 1
    volumes = volumes.copy()
    estimated = estimated.copy()
    volumes[rows[gaps], columns] = (
        before + (after - before) * n_steps_in / (stops - firsts + 1)[gaps]
    )
    estimated[rows[gaps], columns] = True
    return readings.with_cells(volumes, estimated)


def longest_gaps(readings: Readings) -> NDArray[np.intp]:
    """Return each meter's longest run of intervals that were not measured."""
    rows, firsts, stops = runs(np.isnan(readings.measured()))
    longest = np.zeros(len(readings), np.intp)
    np.maximum.at(longest, rows, stops - firsts)
    return longest
