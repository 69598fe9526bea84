"""When a zone's night flow stepped to another level."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

_NIGHTS = 14
"""A level is the median of so many measured nights. Whole weeks let each weekday count alike."""
FEWEST_NIGHTS = 2 * _NIGHTS
_NEAREST = 4
_SUDDEN_SHARE = 0.6
"""So many nights on either side show this share of a step. A season's slope shows a third."""
_LEAST_SHARE = 0.05
"""Of the median night flow."""
_DEVIATIONS = 4
"""A step is so many times the median deviation of the nights from their two levels."""


class NightStep(NamedTuple):
    date: pd.Timestamp
    """The first night at the new level."""
    before: float
    after: float


def find_steps(nights: pd.Series) -> list[NightStep]:
    """Take one zone's nights, and return its steps in order."""
    nights = nights.dropna()
    if len(nights) < FEWEST_NIGHTS:
        return []
    # Weekend nights are often unlike the others, which would pull a step's date towards them.
    swings = nights - nights.rolling(_NIGHTS, center=True).median()
    nights = nights - swings.groupby(nights.index.day_of_week).transform("median").fillna(0)
    windows = sliding_window_view(nights.to_numpy(), 2 * _NIGHTS)
    sides = windows.reshape(-1, 2, _NIGHTS)
    levels = np.median(sides, axis=2)
    sizes = levels[:, 1] - levels[:, 0]
    deviations = np.abs(sides - levels[:, :, None]).reshape(len(sides), -1)
    nearest = np.median(sides[:, 1, :_NEAREST], axis=1) - np.median(sides[:, 0, -_NEAREST:], axis=1)
    least = np.maximum(_DEVIATIONS * np.median(deviations, axis=1), _LEAST_SHARE * nights.median())
    is_step = (np.abs(sizes) > least) & (nearest * np.sign(sizes) >= _SUDDEN_SHARE * np.abs(sizes))
    # The true date is the one at which the two levels fit best.
    misfits = deviations.sum(axis=1) / np.where(is_step, np.abs(sizes), 1)
    chosen: list[int] = []
    for place in np.flatnonzero(is_step)[np.argsort(misfits[is_step], kind="stable")].tolist():
        if all(abs(place - other) >= _NIGHTS for other in chosen):
            chosen.append(place)
    return [NightStep(nights.index[place + _NIGHTS], *levels[place]) for place in sorted(chosen)]


def latest_jump(nights: pd.Series) -> float:
    """Return how far the last few nights lie above those of two to four weeks before, or 0 if not clearly.

    That is a step which is too recent to be dated.
    """
    known = nights.dropna().to_numpy()
    if len(known) < FEWEST_NIGHTS:
        return 0.0
    before = known[-FEWEST_NIGHTS:-_NIGHTS]
    level = np.median(before)
    least = max(2 * _DEVIATIONS * np.median(np.abs(before - level)), 2 * _LEAST_SHARE * level)
    is_clear = known[-_NEAREST:].min() - level > least
    return float(np.median(known[-_NEAREST:]) - level) if is_clear else 0.0
