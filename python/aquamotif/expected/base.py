"""The cheap base: the average of the latest like intervals."""

from typing import NamedTuple

import numpy as np

from aquamotif._base.gappy import Flags, Floats, row_quantiles, slot_sums
from aquamotif.data.periods import WEEK
from aquamotif.data.readings import Readings
from aquamotif.expected.timeline import Ints, Timeline, like_averages, next_like

LIKE_DAYS = 4
"""Their median is safe from one odd week, and lags a season by little."""
_LIKE_DAYS_OF_SPIKES = 8
_LIKE_YEARS = 2
_RECENT_PERIODS = 3
"""How far so many weeks or months lay from their like ones shows how the level has moved since."""
_LEAST_WATER_IN_MEDIANS = 0.93
"""A home's usual hour is far below its mean one, so medians would lose much of its water."""
_HIGHEST_ORDINARY = 0.995
"""A spike is cut off at twice this quantile, so that a burst does not come back each week."""
_LEAST_MEASURED = 0.25
"""With a smaller share of its volumes measured, a meter's estimates are all there is to go by."""


class Pairs(NamedTuple):
    """Forecasts to make. Each knows the columns before its origin, and is for its target column."""

    origins: Ints
    targets: Ints

    @property
    def leads(self) -> Ints:
        return self.targets - self.origins

    def where(self, chosen: Flags | Ints) -> "Pairs":
        return Pairs(self.origins[chosen], self.targets[chosen])


def known_volumes(readings: Readings) -> Floats:
    """Return the volumes that show what a meter uses, with NaN for the rest."""
    volumes = readings.cells()[0]
    measured = readings.measured()
    if measured is volumes:
        return volumes
    n_measured = (~np.isnan(measured)).sum(axis=1)
    has_enough = n_measured >= _LEAST_MEASURED * (~np.isnan(volumes)).sum(axis=1)
    return np.where(has_enough[:, None], measured, volumes)


class Base:
    """The base of some series, from any origin.

    Parameters
    ----------
    values : ndarray of shape (n_series, n_columns)
        NaN in gaps and in the future.
    timeline : Timeline
    """

    def __init__(self, values: Floats, timeline: Timeline) -> None:
        self.values = values
        self.timeline = timeline
        count = _LIKE_YEARS if timeline.is_yearly else LIKE_DAYS
        self.like = like_averages(values, timeline.keys, count)
        """For each column, what the like ones before it give."""
        self.is_spiky = _are_spiky(values, self.like, timeline.columns_in(WEEK)) & (
            not timeline.is_yearly
        )
        """For each series, whether its base is a mean."""
        if self.is_spiky.any():
            spikes = _without_bursts(values[self.is_spiky])
            self.like[self.is_spiky] = like_averages(
                spikes, timeline.keys, _LIKE_DAYS_OF_SPIKES, is_median=False
            )

    def at(self, pairs: Pairs) -> Floats:
        """Return the base of each series for each pair, or NaN if nothing was known by then."""
        timeline = self.timeline
        base = self.like[:, next_like(timeline.keys, *pairs)]
        everything = np.zeros_like(timeline.slots)
        if timeline.is_yearly:
            moved = like_averages(self.values - self.like, everything, _RECENT_PERIODS)
            base = np.maximum(base + np.nan_to_num(moved[:, pairs.origins]), 0)
        for keys in timeline.day_type_keys, timeline.slots, everything:
            rows = np.flatnonzero(np.isnan(base).any(axis=1))
            if not len(rows):
                break
            coarser = like_averages(self.values[rows], keys, LIKE_DAYS, is_median=False)
            coarser = coarser[:, next_like(keys, *pairs)]
            base[rows] = np.where(np.isnan(base[rows]), coarser, base[rows])
        return base


def _are_spiky(values: Floats, medians: Floats, week: int) -> Flags:
    """Return the rows whose medians hold too little of their water in most weeks, as a burst does in few."""
    is_known = ~np.isnan(values + medians)
    weeks = np.arange(values.shape[1]) // week
    used = slot_sums(np.where(is_known, values, 0), weeks)[0]
    held = slot_sums(np.where(is_known, medians, 0), weeks)[0]
    is_short = held < _LEAST_WATER_IN_MEDIANS * used
    return 2 * is_short.sum(axis=1) > (used > 0).sum(axis=1)


def _without_bursts(values: Floats) -> Floats:
    n_known = (~np.isnan(values)).sum(axis=1)
    highest = row_quantiles(np.sort(values, axis=1), 0 * n_known, n_known, _HIGHEST_ORDINARY)
    return np.minimum(values, np.where(highest > 0, 2 * highest, np.inf)[:, None])
