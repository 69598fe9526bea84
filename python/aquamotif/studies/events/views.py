"""The meters' use by hour, day, week or month, laid out for the search for events."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats
from aquamotif.data import periods, wording
from aquamotif.data.periods import Interval
from aquamotif.data.readings import MeterData
from aquamotif.studies.means import at_least
from aquamotif.studies.rates import Rates
from aquamotif.studies.result import require_enough

_FEWEST_CYCLES = 3
"""With two, a fall in one could as well be a rise in the other."""
_FEWEST_PERIODS = 8
_FEWEST_WORKING_DAYS = 4
_LONGEST_SPAN_FOR_HOURS = 10 * periods.WEEK
_MOST_HOURLY_CELLS = 20_000_000
"""Hours are 24 times the work of days, so past either of these they are searched only on request."""
_SHORT_DAYS = 14
"""A change of up to two weeks is judged against the weeks around it, and not against all seasons."""
_SHORT_HOURS = 42
"""Four times these, which the running median spans, are a week."""
_FEWEST_SHORT_PERIODS = 3
"""With months, the running median then spans a year."""
_SATURDAY = 5


@dataclass(frozen=True, kw_only=True)
class View:
    """Use in whole periods. `cycle`, `short` and `with_long` are the core's settings."""

    interval: Interval
    rates: pd.DataFrame
    """Each meter's mean use an hour in each period, NaN where it was not measured."""
    hours: Floats
    """The length of each period."""
    edges: pd.DatetimeIndex
    """The start of each period, and then the end of the last."""
    cycle: int
    short: int
    with_long: bool
    has_weekends: bool


def usual_periods(readings: MeterData) -> list[Interval]:
    """Return days or the readings' longer interval, and hours too if the readings are few."""
    coarse = at_least(periods.DAY, readings)
    span = readings.edges[-1] - readings.edges[0]
    are_few = (
        span <= _LONGEST_SPAN_FOR_HOURS
        and len(readings) * (span / periods.HOUR) <= _MOST_HOURLY_CELLS
    )
    fine = at_least(periods.HOUR, readings)
    if not are_few or fine == coarse:
        return [coarse]
    n_whole_days = (readings.edges[-1].normalize() - readings.edges[0]).days
    return [coarse, fine] if n_whole_days >= _FEWEST_CYCLES * 7 else [fine]


def view_of(readings: MeterData, interval: Interval, with_long: bool) -> View:
    """Lay the readings out by one period."""
    rates, hours, _ = Rates.of(readings, interval)
    noun = wording.several(periods.in_words(interval))
    require_enough(len(hours), _FEWEST_PERIODS, f"whole {noun}")
    edges = periods.edges_of(rates.columns, interval)

    step = periods.seconds(interval)
    day, week = periods.seconds(periods.DAY), periods.seconds(periods.WEEK)
    cycle = week // math.gcd(week, step) if step < week else 1
    has_weekends = step >= day or len(hours) >= _FEWEST_CYCLES * cycle - 1
    if step < day:
        rates, edges = _by_the_clock(rates, interval)
        hours = np.full(rates.shape[1], step / 3600)
    if has_weekends:
        require_enough(len(hours), _FEWEST_CYCLES * cycle, noun)
    else:
        # Too few weeks show what a weekend is like, so working days are compared with each other.
        is_weekend = edges[:-1].day_of_week >= _SATURDAY
        require_enough(int((~is_weekend).sum() * step / day), _FEWEST_WORKING_DAYS, "working days")
        rates.loc[:, is_weekend] = np.nan
        cycle = day // math.gcd(day, step)
    short_span = _SHORT_HOURS * 3600 if step < day else _SHORT_DAYS * day
    return View(
        interval=interval,
        rates=rates,
        hours=hours,
        edges=edges,
        cycle=cycle,
        short=max(short_span // step, _FEWEST_SHORT_PERIODS),
        with_long=with_long,
        has_weekends=has_weekends,
    )


def _by_the_clock(rates: pd.DataFrame, interval: Interval) -> tuple[pd.DataFrame, pd.DatetimeIndex]:
    """Give each day the same columns, so that a change of the clocks does not shift the rhythm."""
    wall = rates.columns.tz_localize(None)
    once = ~wall.duplicated()
    every = pd.date_range(wall[0], wall[-1] + interval, freq=interval)
    edges = periods.on_clock(every, rates.columns.tz)
    placed = rates.loc[:, once].set_axis(wall[once], axis=1).reindex(columns=every[:-1])
    return placed.set_axis(edges[:-1], axis=1), edges
