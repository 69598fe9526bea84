"""How the weather of a forecast's target differs from that of the like days in its base."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.gappy import Floats, RunningSums
from aquamotif.data import periods
from aquamotif.data.periods import DAY, HOUR, WEEK
from aquamotif.data.weather import RAIN, TEMPERATURE, Weather
from aquamotif.expected.base import LIKE_DAYS, Pairs
from aquamotif.expected.timeline import Timeline, like_averages, next_like

_WARM = 18
"""From about so many °C, gardens are watered."""
_DEGREES = 50
_ROOT_MM = 40
"""Dividing by these brings a usual change of the weather to the size of a usual residual."""
_SOAKED = 16
"""More mm of rain than these spare no further watering."""
_HOT_DAY = 10 / _DEGREES
"""The warmth of a day on which rain matters in full."""


class WeatherFeatures:
    """The weather's features, which all series share.

    Parameters
    ----------
    weather : Weather
    timeline : Timeline
    n_past : int
        The columns before the forecast. Every example sees the weather only as far ahead of its origin
        as the forecast does, so a backtest has no help that the forecast lacks.
    """

    def __init__(self, weather: Weather, timeline: Timeline, n_past: int) -> None:
        self._timeline = timeline
        edges = periods.edges_of(timeline.times, timeline.interval).tz_localize(None)
        starts = edges[:-1]
        ends = edges[1:]
        days = starts.normalize()

        def wetness(span: pd.Timedelta) -> Floats:
            fallen = weather.means(RAIN, ends - span, ends) * (span / HOUR)
            return np.sqrt(np.minimum(fallen, _SOAKED)) / _ROOT_MM

        of_day = weather.means(TEMPERATURE, days, days + DAY)
        lasting = [
            np.maximum(of_day - _WARM, 0) / _DEGREES,
            wetness(DAY),
            wetness(4 * DAY),
            of_day / _DEGREES,
        ]
        passing = [wetness(3 * HOUR), weather.means(TEMPERATURE, starts, ends) / _DEGREES]
        self._series = np.array(lasting + passing)
        self._like = like_averages(self._series, timeline.keys, LIKE_DAYS, is_median=False)
        self._recent = RunningSums((self._series - self._like)[: len(lasting)])
        self.n_ahead = int(np.count_nonzero(~np.isnan(passing)[:, n_past:].all(axis=0)))
        """The columns of the forecast that have weather."""

    def at(self, pairs: Pairs, shape: NDArray[np.float32]) -> tuple[list[Floats], list[Floats]]:
        """Return the plain features, and their products with each other and with the series' `shape`."""
        timeline = self._timeline
        own = np.where(pairs.leads < self.n_ahead, self._series[:, pairs.targets], np.nan)
        changes = (own - self._like[:, next_like(timeline.keys, *pairs)]).astype(np.float32)
        plain = list(changes)
        for span in DAY, WEEK:
            plain += list(self._recent.mean_before(pairs.origins, timeline.columns_in(span)))

        warmth, rain, soaking = changes[:3]
        products = [change * shape for change in changes[:-1]]
        products += [change * own[0] / _HOT_DAY for change in (warmth, rain, soaking)]
        # Gardens are watered at their own hours, and not when use is highest.
        angles = 2 * np.pi * timeline.slots[pairs.targets] / timeline.columns_in(DAY)
        for wave in np.sin(angles), np.cos(angles), np.sin(2 * angles), np.cos(2 * angles):
            products += [warmth * wave, soaking * wave]
        return plain, products
