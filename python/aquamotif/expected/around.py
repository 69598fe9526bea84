"""Expected use inside the readings, where like days on both sides are known."""

import numpy as np

from aquamotif._base.gappy import Floats, RunningSums, divide
from aquamotif.data.periods import DAY
from aquamotif.expected.base import Base, Pairs
from aquamotif.expected.timeline import Ints, Timeline

_FADING = 4 * DAY
_FEWEST_FADING_PERIODS = 3
"""How far into a gap the level at its edge still tells much."""
_MOST_FACTOR = 2
"""An edge that is higher still is a burst, which should not fill the gap."""
_TRUST_IN_EDGES = 0.8
"""One day's level is partly that day's own."""


def usual_around(values: Floats, timeline: Timeline) -> Floats:
    """Return the mean of each cell's base from earlier cells and of that from later ones."""
    columns = np.arange(values.shape[1])
    each = Pairs(columns, columns)
    sides = [Base(values, timeline), Base(values[:, ::-1], timeline.part(slice(None, None, -1)))]
    # A side that has like days outweighs one that has only other days to go by.
    usual = _mean_of_known(sides[0].like, sides[1].like[:, ::-1])
    if timeline.is_yearly or np.isnan(usual).any():
        coarser = _mean_of_known(sides[0].at(each), sides[1].at(each)[:, ::-1])
        usual = np.where(np.isnan(usual), coarser, usual)
    return usual


def _mean_of_known(one: Floats, other: Floats) -> Floats:
    return (np.fmin(one, other) + np.fmax(one, other)) / 2


def in_gaps(values: Floats, usual: Floats, timeline: Timeline, rows: Ints, columns: Ints) -> Floats:
    """Return the expected use of some missing cells: the usual, at the level of their gap's edges."""
    width = values.shape[1]
    places = np.arange(width)
    is_known = ~np.isnan(values + usual)
    used = RunningSums(np.where(is_known, values, np.nan))
    wanted = RunningSums(np.where(is_known, usual, np.nan))
    day = timeline.columns_in(DAY)
    fading = max(timeline.columns_in(_FADING), _FEWEST_FADING_PERIODS)
    last_known = np.maximum.accumulate(np.where(is_known, places, -1), axis=1)[rows, columns]
    later = np.where(is_known, places, width)[:, ::-1]
    next_known = np.minimum.accumulate(later, axis=1)[:, ::-1][rows, columns]

    pull = np.zeros(len(rows))
    weights = np.zeros(len(rows))
    for edge, first in (last_known, last_known + 1 - day), (next_known, next_known):
        stretch = rows, first.clip(0, width), (first + day).clip(0, width)
        factors = divide(used.sums_of_rows(*stretch), wanted.sums_of_rows(*stretch))
        weight = np.where(np.isnan(factors), 0, np.exp(-np.abs(columns - edge) / fading))
        pull += weight * (np.nan_to_num(factors).clip(max=_MOST_FACTOR) - 1)
        weights += weight
    return usual[rows, columns] * (1 + _TRUST_IN_EDGES * pull / np.maximum(weights, 1))
