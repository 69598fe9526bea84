"""Each meter's cleaned volumes by day or by month."""

from contextlib import suppress

import pandas as pd

from aquamotif._base.errors import SourceGone
from aquamotif.data import periods
from aquamotif.data.readings import MeterData, Readings
from aquamotif.data.steps import Step

MOST_CELLS = 4_000_000
"""A summary keeps no larger table than this, which is 10,000 meters by the days of a year."""


def _sums(block: Readings, period: periods.Interval) -> pd.DataFrame:
    return block.resample(period).volumes


def sums_steps(readings: MeterData, period: periods.Interval) -> list[Step[pd.DataFrame]]:
    """Return the step for a period, or for the readings' own if that is longer; or none, if it is too large."""
    period = max(period, readings.interval, key=periods.seconds)
    n_periods = len(readings.times) * periods.seconds(readings.interval) / periods.seconds(period)
    if len(readings) * n_periods > MOST_CELLS:
        return []
    return [Step("sums", _sums, dense=True).using(period=period)]


def volumes_by(readings: MeterData, period: periods.Interval) -> pd.DataFrame | None:
    """Return the sums, unless they are too many or an old summary lacks them."""
    with suppress(SourceGone):
        for step in sums_steps(readings, period):
            return readings.result(step)
    return None
