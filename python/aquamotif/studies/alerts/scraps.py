"""What is too small for a visit.

Sizes are in usual days of the town's own meters, so that the same is found whether or not the unit is known.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif.data import periods, units
from aquamotif.data.readings import MeterData
from aquamotif.data.statistics import STATISTICS
from aquamotif.studies.alerts.kind import Thresholds
from aquamotif.studies.alerts.volumes import RESOLUTIONS

_LARGEST_DAY = 300
"""In steps of the register, or else in litres. A home's day is about that, and is worth saving in a factory too."""
_DAYS_IN_A_BURST = 8
"""Less may be a paddling pool, or a garden's first watering."""


class Least(NamedTuple):
    volume: float
    burst_volume: float
    burst_rate: float


def usual_day(readings: MeterData) -> float:
    """Return the volume of a day on the median meter, but no more than a home's."""
    means = readings.result(STATISTICS)["mean"]
    day = (
        means[means > 0].median()
        * periods.seconds(periods.DAY)
        / periods.seconds(readings.interval)
    )
    step = readings.result(RESOLUTIONS)["resolution"].median()
    if np.isnan(step):
        step = 1 / (units.litres_about(readings.unit) or np.nan)
    return float(np.nan_to_num(np.fmin(day, _LARGEST_DAY * step)))


def least_of(limits: Thresholds, day: float, interval: periods.Interval) -> Least:
    volume = limits["least_volume"]
    rate = limits["burst_rate"]
    if rate is None:
        rate = day * 3600 / max(periods.seconds(interval), 3600)
    if volume is None:
        return Least(day, _DAYS_IN_A_BURST * day if limits["burst_rate"] is None else day, rate)
    return Least(volume, volume, rate)


def without_slow_bursts(found: pd.DataFrame, least: Least) -> pd.DataFrame:
    """Drop the bursts that are high only for a meter that is seldom used."""
    is_slow = (found["rate"] < least.burst_rate) | (found["volume"] < least.burst_volume)
    return found[~(is_slow & (found["kind"] == "burst"))]
