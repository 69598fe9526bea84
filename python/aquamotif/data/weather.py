"""The weather, on the clock of some readings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, RunningSums
from aquamotif.data import periods

TEMPERATURE = "temperature"
RAIN = "rain"


@dataclass(frozen=True, kw_only=True)
class Weather:
    hours: pd.DataFrame
    """By each hour of the wall clock, the `TEMPERATURE` in °C and the `RAIN` in mm. NaN is unknown."""
    is_fahrenheit: bool = False
    """Whether the source was, so that sentences should be."""

    def means(self, name: str, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex) -> Floats:
        """Return a quantity's mean over the hours of some spans, or NaN where under half are known."""
        sums = RunningSums(self.hours[name].to_numpy()[None])
        zero = periods.to_seconds(self.hours.index[:1])[0]
        firsts = (periods.to_seconds(starts.tz_localize(None)) - zero) // 3600
        stops = (periods.to_seconds(ends.tz_localize(None)) - zero) // 3600
        stops = np.maximum(stops, firsts + 1)
        low = firsts.clip(0, len(self.hours))
        high = stops.clip(0, len(self.hours))
        is_known = 2 * sums.counts(low, high)[0] >= stops - firsts
        return np.where(is_known, sums.means(low, high)[0], np.nan)
