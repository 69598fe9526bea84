"""Intervals and calendar periods on the local clock. Weeks start on Monday."""

import datetime
import re
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from aquamotif._base.errors import InputError, TooLittleData

P = ParamSpec("P")
T = TypeVar("T")

Interval: TypeAlias = pd.Timedelta | pd.DateOffset
"""A length of time, or a ``DateOffset`` of whole months."""

HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
WEEK = pd.Timedelta(days=7)
MONTH = pd.DateOffset(months=1)

_SPELLINGS: dict[str, Interval] = {
    "s|secs?|seconds?": pd.Timedelta(seconds=1),
    "mins?|minutes?": pd.Timedelta(minutes=1),
    "h|hours?|hourly": HOUR,
    "d|days?|daily": DAY,
    "w|w-mon|weeks?|weekly": WEEK,
    "m|ms|me|months?|monthly": MONTH,
    "q|qs|qe|quarters?|quarterly": pd.DateOffset(months=3),
    "y|ys|ye|years?|yearly": pd.DateOffset(months=12),
}
_PANDAS_UNIT = pd.date_range("2000-01-01", periods=1).unit


_GRIDS_KEPT = 16
_LONGEST_GRID_KEPT = 200_000
"""Five years of quarter hours. The calendars of a longer grid would take much memory."""


class _Grid:
    """Some times, which equal others of the same values and clock."""

    def __init__(self, times: pd.DatetimeIndex) -> None:
        self.times = times
        self._key = (
            times.dtype,
            times.name,
            xxh3_128_digest(np.ascontiguousarray(times.asi8).data),
        )

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Grid) and self._key == other._key


def once_a_grid(
    function: Callable[Concatenate[pd.DatetimeIndex, P], T],
) -> Callable[Concatenate[pd.DatetimeIndex, P], T]:
    """Keep what a function makes of some times, since each block of meters asks for it again.

    The other arguments must be hashable, and callers must not change the result.
    """

    @lru_cache(_GRIDS_KEPT)
    def kept(grid: _Grid, *arguments: Any, **options: Any) -> T:
        return function(grid.times, *arguments, **options)

    @wraps(function)
    def wrapper(times: pd.DatetimeIndex, /, *arguments: Any, **options: Any) -> T:
        if len(times) > _LONGEST_GRID_KEPT:
            return function(times, *arguments, **options)
        return kept(_Grid(times), *arguments, **options)

    return wrapper


def as_interval(period: Any) -> Interval:
    """Read ``"day"``, ``"15min"``, ``"month"`` and the like, or a timedelta or pandas offset."""
    if type(period) is pd.DateOffset and set(period.kwds) == {"months"} and months(period) > 0:
        return period
    if isinstance(period, datetime.timedelta | np.timedelta64):
        whole = pd.Timedelta(period)
        if whole > pd.Timedelta(0) and not whole.microseconds and not whole.nanoseconds:
            return whole
    text = period.freqstr if isinstance(period, pd.offsets.BaseOffset) else period
    # "15m" is not read: it is minutes to some and months to others.
    if isinstance(text, str) and not re.fullmatch(r"\d+ ?ms?", text):
        for spelling, one in _SPELLINGS.items():
            if found := re.fullmatch(rf"([1-9]\d{{0,3}})? ?(?:{spelling})", text.strip().lower()):
                count = int(found[1] or 1)
                return pd.DateOffset(months=count * months(one)) if months(one) else count * one
    raise InputError(
        f"{period!r} is not a period; use such as '15min', 'hour', 'day', '7D', 'week' or 'month'"
    )


def as_date(name: str, date: Any) -> pd.Timestamp:
    """Read a date such as ``"2024-12-25"``. One such as 01/02/2024 could mean two days, and is refused."""
    is_iso = isinstance(date, str) and re.match(r"\s*\d{4}-\d\d?-\d", date)
    if is_iso or isinstance(date, datetime.date | np.datetime64):
        with suppress(ValueError):
            return pd.Timestamp(date).tz_localize(None).normalize()
    raise InputError(f"{name} must be a date such as '2024-12-25', not {date!r}")


def as_zone(zone: Any) -> datetime.tzinfo:
    """Read a name such as ``"Europe/Madrid"``, or an offset such as ``"+01:00"``."""
    if isinstance(zone, datetime.tzinfo):
        return zone
    try:
        if zone[:1] in "+-":
            return datetime.datetime.strptime(zone, "%z").tzinfo or datetime.UTC
        return zoneinfo.ZoneInfo(zone)
    except (KeyError, OSError, TypeError, ValueError):
        raise InputError(
            f"timezone {zone!r} is not known; use a name such as 'Europe/Madrid', "
            "or an offset such as '+01:00'"
        ) from None


def months(interval: Interval) -> int:
    """Return the calendar months in an interval, 0 for one of fixed length."""
    return 0 if isinstance(interval, pd.Timedelta) else interval.n * interval.kwds["months"]


def seconds(interval: Interval) -> int:
    """Return an interval's usual length."""
    return months(interval) * 2_629_800 or int(interval.total_seconds())


def in_words(interval: Interval) -> str:
    """Return ``"hour"``, ``"15 minutes"`` and the like."""
    count, name = months(interval), "month"
    if not count:
        lengths = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
        name = next(name for name, size in lengths.items() if seconds(interval) % size == 0)
        count = seconds(interval) // lengths[name]
    return name if count == 1 else f"{count} {name}s"


def to_seconds(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    """Return seconds since 1970, in UTC if the times have a zone."""
    return times.as_unit("s").asi8


def from_seconds(values: NDArray[np.int64], zone: Any = None) -> pd.DatetimeIndex:
    """Undo `to_seconds`."""
    times = pd.DatetimeIndex(np.asarray(values, np.int64).astype("datetime64[s]"))
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def on_clock(wall: pd.DatetimeIndex, zone: Any, first: bool = True) -> pd.DatetimeIndex:
    """Place wall-clock times in a zone: a repeated one at its first pass, a skipped one later."""
    if zone is None:
        return wall
    return wall.tz_localize(zone, ambiguous=np.full(len(wall), first), nonexistent="shift_forward")


def grid_edges(
    first: pd.Timestamp, end: pd.Timestamp, interval: Interval, weekday: int = 0
) -> pd.DatetimeIndex:
    """Return the edges of the fewest whole intervals that hold the time from `first` to `end`."""
    wall, wall_end = first.tz_localize(None), end.tz_localize(None)
    if count := months(interval):
        start = wall.normalize().replace(day=1, month=wall.month - (wall.month - 1) % count)
        walls = pd.date_range(start, wall_end + 2 * interval, freq=f"{count}MS")
        edges = on_clock(walls, first.tz)
    else:
        start = wall.normalize()
        if interval < DAY:
            start += (wall - start) // interval * interval
        elif interval % WEEK == pd.Timedelta(0):
            start -= (start.weekday() - weekday) % 7 * DAY
        steps = np.arange((end - first) // interval + 4) * seconds(interval)
        if interval <= HOUR:
            # Short intervals run on through a clock change, which gives a day 23 or 25 hours.
            edges = from_seconds(int((first - (wall - start)).timestamp()) + steps, first.tz)
        else:
            edges = on_clock(from_seconds(int(start.timestamp()) + steps), first.tz).unique()
    return edges[: max(edges.searchsorted(end), 1) + 1].as_unit(_PANDAS_UNIT).rename("time")


@once_a_grid
def edges_of(times: pd.DatetimeIndex, interval: Interval) -> pd.DatetimeIndex:
    """Return the starts of some intervals, and then the end of the last."""
    if seconds(interval) <= 3600:
        return times.append(times[-1:] + interval)
    return times.append(on_clock(times[-1:].tz_localize(None) + interval, times.tz))


def interval_of(times: pd.DatetimeIndex) -> Interval | None:
    """Return the interval of two or more evenly spaced times, or None if they are not."""
    if len(times) < 2 or times.hasnans:
        return None
    wall = times.tz_localize(None)
    if (np.diff(wall[:2]) > np.timedelta64(27, "D")).all() and wall.is_month_start.all():
        apart = np.diff(wall.year * 12 + wall.month)
        return pd.DateOffset(months=int(apart[0])) if (apart == apart[0]).all() else None
    for steps in (np.diff(to_seconds(times)), np.diff(to_seconds(wall))):
        if steps[0] > 0 and (steps == steps[0]).all():
            return pd.Timedelta(seconds=int(steps[0]))
    return None


@once_a_grid
def are_spaced_by(times: pd.DatetimeIndex, interval: Interval) -> bool:
    """Return whether each time is one interval after the one before."""
    if times.hasnans:
        return False
    if months(interval):
        return bool((np.diff(times.year * 12 + times.month) == months(interval)).all())
    # Longer intervals keep to the clock, which may change by an hour.
    leeway = 3600 if times.tz is not None and seconds(interval) > 3600 else 0
    steps = np.diff(to_seconds(times))
    is_usual = np.abs(steps - seconds(interval)) <= leeway
    return bool(
        is_usual.all() and 2 * np.count_nonzero(steps != seconds(interval)) <= len(steps) + 2
    )


@once_a_grid
def bounds_of(times: pd.DatetimeIndex, step: Interval, interval: Interval) -> pd.DatetimeIndex:
    """Return the edges of the calendar periods that hold a grid."""
    if seconds(interval) < seconds(step):
        raise TooLittleData(
            f"this needs a reading every {in_words(interval)} or oftener, "
            f"and there is one every {in_words(step)}"
        )
    weekday = times[0].weekday() if seconds(step) % seconds(WEEK) == 0 else 0
    return grid_edges(times[0], edges_of(times, step)[-1], interval, weekday)


@dataclass(frozen=True)
class Periods:
    """The calendar periods into which a grid's intervals fall."""

    starts: pd.DatetimeIndex
    interval: Interval
    firsts: NDArray[np.intp]
    """The first column of each period."""
    sizes: NDArray[np.intp]
    """The columns in each."""
    partial: NDArray[np.bool_]
    """Whether the grid covers only a part of it."""

    @classmethod
    def of(cls, times: pd.DatetimeIndex, step: Interval, period: object) -> "Periods":
        return _periods_of(times, step, as_interval(period))

    @cached_property
    def slots(self) -> NDArray[np.intp]:
        """Each column's period."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


@once_a_grid
def _periods_of(times: pd.DatetimeIndex, step: Interval, interval: Interval) -> Periods:
    end = edges_of(times, step)[-1]
    edges = bounds_of(times, step, interval)
    edges = edges[: edges.searchsorted(times[-1], side="right") + 1]
    bounds = times.searchsorted(edges)
    partial = np.asarray((edges[:-1] < times[0]) | (edges[1:] > end))
    return Periods(edges[:-1], interval, bounds[:-1], np.diff(bounds), partial)


def seconds_into_week(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    """Return the local clock's seconds since Monday 00:00."""
    return (to_seconds(times.tz_localize(None)) + 3 * 86_400) % 604_800
