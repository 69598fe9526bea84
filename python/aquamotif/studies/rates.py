"""Each meter's use an hour in each whole day, week or month."""

from typing import NamedTuple

import pandas as pd

from aquamotif._base.gappy import Floats
from aquamotif.data import periods
from aquamotif.data.periods import Interval
from aquamotif.data.readings import MeterData
from aquamotif.data.weather import Weather
from aquamotif.expected.response import Response
from aquamotif.expected.timeline import DaysOff, Timeline
from aquamotif.preprocessing import period_means
from aquamotif.studies.means import at_least


class Rates(NamedTuple):
    table: pd.DataFrame
    """NaN where a period was mostly not measured."""
    hours: Floats
    """The length of each period."""
    interval: Interval

    @classmethod
    def of(cls, readings: MeterData, period: Interval = periods.DAY) -> "Rates":
        """Take a period, or the readings' own interval if that is longer."""
        interval = at_least(period, readings)
        calendar = periods.Periods.of(readings.times, readings.interval, interval)
        is_whole = ~calendar.partial & (calendar.sizes > 0)
        firsts = calendar.firsts[is_whole]
        sizes = calendar.sizes[is_whole]
        seconds = periods.to_seconds(readings.edges)
        hours = (seconds[firsts + sizes] - seconds[firsts]) / 3600
        means = period_means(readings, interval)
        # Each of these copies the table, which for a city is large.
        if not is_whole.all():
            means = means.loc[:, is_whole]
        if not (sizes == hours).all():
            means = means * (sizes / hours)
        return cls(means, hours, interval)

    def timeline(self, days_off: DaysOff) -> Timeline:
        return Timeline.of(self.table.columns, self.interval, days_off)


def weather_response(readings: MeterData, weather: Weather, days_off: DaysOff) -> Response:
    """Return how each meter's daily use goes with the weather."""
    rates = Rates.of(readings)
    return Response.fit(rates.table, weather, rates.timeline(days_off))
