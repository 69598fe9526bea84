"""Where a grid's intervals fall in the week, which gives each meter its typical volumes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Ints
from aquamotif.data import periods

_RAGGED = pd.Timedelta(days=3)
"""Readings arrive late by up to this, so a meter that lacks no more at an export's end has not left."""


class Timing(NamedTuple):
    """The core's ``summaries::Timing``."""

    moments: Ints
    """Each column's time of the week, from 0."""
    times_of_day: Ints
    """The time of day of each of those."""
    days: Ints
    ragged: int


@periods.once_a_grid
def timing_of(times: pd.DatetimeIndex) -> Timing:
    day = periods.seconds(periods.DAY)
    seconds, moments = np.unique(periods.seconds_into_week(times), return_inverse=True)
    return Timing(
        moments=moments,
        times_of_day=np.unique(seconds % day, return_inverse=True)[1],
        days=periods.to_seconds(times.tz_localize(None)) // day,
        ragged=int(times.searchsorted(times[0] + _RAGGED, side="right")) - 1,
    )
