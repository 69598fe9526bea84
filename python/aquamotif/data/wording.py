"""Numbers and dates in the sentences that results say about themselves."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif.data import periods
from aquamotif.data.countries import is_utc
from aquamotif.data.periods import Interval, seconds

MONTHS = (
    "January February March April May June July August September October November December".split()
)
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def plural(count: int, noun: str) -> str:
    """
    >>> plural(1, "meter"), plural(1200, "meter")
    ('1 meter', '1,200 meters')
    """
    return f"{count:,} {noun if count == 1 else several(noun)}"


def counted(amount: float, noun: str) -> str:
    """
    >>> counted(1.0, "day"), counted(1.5, "day")
    ('1 day', '1.5 days')
    """
    return f"{amount:g} {noun if amount == 1 else several(noun)}"


def several(noun: str) -> str:
    """Return "days" for "day", and "periods of 6 hours" for "6 hours"."""
    return f"periods of {noun}" if noun[0].isdigit() else f"{noun}s"


def in_a_row(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def months(chosen: NDArray[np.bool_]) -> str:
    """Name some months as stretches, which may pass the new year."""
    order = np.roll(np.arange(12), -int(np.argmin(chosen)))
    runs = [
        list(run) for is_chosen, run in groupby(order, lambda month: chosen[month]) if is_chosen
    ]
    names = [[MONTHS[month] for month in run] for run in runs]
    return in_a_row(
        f"in {in_a_row(run)}" if len(run) <= 2 else f"from {run[0]} to {run[-1]}" for run in names
    )


def number(value: float) -> str:
    """Write a number to three digits, or to the unit if it is larger."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"


def volume(amount: float, unit: str | None) -> str:
    if unit == "L" and abs(amount) >= 100_000:
        amount, unit = amount / 1000, "m3"
    return (
        "1 unit"
        if unit is None and number(amount) == "1"
        else f"{number(amount)} {unit_name(unit)}"
    )


def unit_name(unit: str | None) -> str:
    return (unit or "units").replace("3", "³")


def clock_name(times: pd.DatetimeIndex | pd.Timestamp) -> str:
    """Return what must follow a time of day: " UTC" if that is its clock, and else nothing."""
    return " UTC" if is_utc(times.tz) else ""


def date(time: pd.Timestamp) -> str:
    return f"{time.day} {MONTHS[time.month - 1]} {time.year}"


def dates(start: pd.Timestamp, end: pd.Timestamp, interval: Interval) -> str:
    """Write the stretch from `start` until just before `end`, as finely as the interval.

    >>> dates(pd.Timestamp("2017-08-03"), pd.Timestamp("2017-08-12"), pd.Timedelta(days=1))
    '3 to 11 August 2017'
    """
    if seconds(interval) < 86_400:
        same_day = start.date() == end.date()
        return f"{date(start)} {start:%H:%M} to {'' if same_day else date(end) + ' '}{end:%H:%M}{clock_name(end)}"
    first, last = (
        date(time).split()[bool(periods.months(interval)) :]
        for time in (start, end - pd.Timedelta(seconds=1))
    )
    for word in reversed(last):
        if not first or first[-1] != word:
            break
        first.pop()
    return f"{' '.join(first)} to {' '.join(last)}" if first else " ".join(last)
