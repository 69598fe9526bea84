"""Which intervals are alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.gappy import Flags, Floats
from aquamotif._base.threads import check_n_jobs
from aquamotif.data import countries, periods
from aquamotif.data.periods import Interval

Ints = NDArray[np.int64]

_DAY = 86_400
_YEAR_DAYS = 365.25
_WEDNESDAY = 2
_USUAL_WEEKEND = (5, 6)


@dataclass(frozen=True)
class DaysOff:
    """The user's calendar."""

    country: str | None = None
    holidays: tuple[pd.Timestamp, ...] = ()
    """Besides those of the country."""

    @classmethod
    def of(cls, country: str | None, holidays: Any) -> "DaysOff":
        """Check the two arguments that users give."""
        if country is not None:
            countries.holidays_of(country)
        if holidays is None:
            return cls(country)
        are_several = isinstance(holidays, Iterable) and not isinstance(holidays, str)
        dates = holidays if are_several else [holidays]
        return cls(country, tuple(periods.as_date("each of holidays", date) for date in dates))


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """The calendar of a grid. Each array has an entry for each column."""

    times: pd.DatetimeIndex
    interval: Interval
    slots: Ints
    """The number of the time of day. Intervals of over a day have that of their time of year."""
    weekdays: Ints
    """From 0 for Monday. A holiday counts as the last day of the weekend."""
    is_off: Flags
    is_holiday: Flags

    @classmethod
    def of(cls, times: pd.DatetimeIndex, interval: Interval, days_off: DaysOff) -> "Timeline":
        wall = times.tz_localize(None)
        step = periods.seconds(interval)
        if step > _DAY:
            never = np.zeros(len(times), bool)
            return cls(
                times=times,
                interval=interval,
                slots=_times_of_year(wall, interval),
                weekdays=np.zeros(len(times), np.int64),
                is_off=never,
                is_holiday=never,
            )
        numbers, seconds = np.divmod(periods.to_seconds(wall), _DAY)
        dates = pd.date_range(wall[0].normalize(), wall[-1].normalize())
        weekdays, is_off = _kinds_of_day(dates, days_off)
        days = numbers - numbers[0]
        return cls(
            times=times,
            interval=interval,
            slots=seconds // step,
            weekdays=weekdays[days],
            is_off=is_off[days],
            is_holiday=(weekdays != dates.day_of_week)[days] & is_off[days],
        )

    @property
    def is_yearly(self) -> bool:
        """Whether like intervals are a year apart, and not a week."""
        return periods.seconds(self.interval) > _DAY

    @property
    def keys(self) -> Ints:
        """A number that like intervals share."""
        return self.slots * 7 + self.weekdays

    @property
    def day_type_keys(self) -> Ints:
        """The same if all working days are alike, and all days off."""
        return self.slots * 2 + self.is_off

    def columns_in(self, span: pd.Timedelta) -> int:
        """Return how many intervals make up a span, and at least one."""
        return max(1, round(span.total_seconds() / periods.seconds(self.interval)))

    def part(self, columns: slice) -> "Timeline":
        """Return some of the columns, which may run backwards."""
        arrays = {name: own[columns] for name, own in vars(self).items() if name != "interval"}
        return Timeline(interval=self.interval, **arrays)


def _times_of_year(wall: pd.DatetimeIndex, interval: Interval) -> Ints:
    if months := periods.months(interval):
        return (wall.month.to_numpy(np.int64) - 1) // months
    days = periods.seconds(interval) / _DAY
    last = max(int(_YEAR_DAYS / days) - 1, 0)
    return np.minimum((wall.day_of_year.to_numpy() - 1) // days, last).astype(np.int64)


def _kinds_of_day(dates: pd.DatetimeIndex, days_off: DaysOff) -> tuple[Ints, Flags]:
    """Return the weekday that each date is like, and whether it is a day off."""
    weekdays = dates.day_of_week.to_numpy(np.int64, copy=True)
    is_holiday = dates.isin(days_off.holidays)
    weekend: Iterable[int] = _USUAL_WEEKEND
    if days_off.country is not None:
        known = countries.holidays_of(days_off.country, range(dates[0].year, dates[-1].year + 1))
        weekend = known.weekend or _USUAL_WEEKEND
        is_holiday |= dates.isin(pd.DatetimeIndex(list(known)))
        weekdays[dates.isin(pd.DatetimeIndex(list(known.weekend_workdays)))] = _WEDNESDAY
    weekdays[is_holiday] = max(weekend)
    return weekdays, np.isin(weekdays, list(weekend))


def like_averages(values: Floats, keys: Ints, count: int, is_median: bool = True) -> Floats:
    """Return for each cell the average of its row's last `count` known cells with its key before it."""
    if keys.max() >= len(keys):
        keys = np.unique(keys, return_inverse=True)[1]
    averages = _core.like_averages(
        laid_out(values, np.float64), laid_out(keys, np.int64), count, is_median, check_n_jobs(None)
    )
    return averages.reshape(values.shape)


def next_like(keys: Ints, origins: Ints, targets: Ints) -> Ints:
    """Return the first column from each origin on that has its target's key.

    What `like_averages` gives there is all that was known of the target at the origin.
    """
    # No target lies before its origin, so the answers are among these.
    columns = np.arange(origins.min(initial=len(keys)), targets.max(initial=-1) + 1)
    codes = np.sort(keys[columns] * len(keys) + columns)
    return codes[np.searchsorted(codes, keys[targets] * len(keys) + origins)] % len(keys)
