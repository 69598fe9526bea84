"""Columns of numbers that are no meter: counters, parts of the date, factors and other quantities."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats
from aquamotif.data.units import is_power_of_ten
from aquamotif.io.describe.columns import Sample
from aquamotif.io.describe.series import Series
from aquamotif.io.describe.times import Stamp

_FEWEST_ROWS = 6
"""In fewer, volumes can count up or match the hours by chance."""
_MOSTLY = 0.8
_ALL_BUT_A_FEW = 0.95
"""A clock change, or midnight under the day before, spoils the others."""


class Calendar:
    """All that a column could repeat of the rows' times."""

    def __init__(self, time: Stamp | None) -> None:
        self._parts = np.zeros((0, 0))
        if time is not None and not np.isnan(time.seconds).all():
            self._parts = np.array(list(_parts_of(time)), float)

    def is_repeated_by(self, values: Floats) -> bool:
        known = ~np.isnan(values)
        if not self._parts.size or known.sum() < _FEWEST_ROWS:
            return False
        matches = np.abs(self._parts[:, known] - values[known]) < 1e-3
        return bool((matches.mean(axis=1) >= _ALL_BUT_A_FEW).any())


def _parts_of(time: Stamp) -> Iterator[object]:
    seconds = np.where(np.isnan(time.seconds), np.nanmin(time.seconds), time.seconds).clip(0, 2**33)
    times = pd.to_datetime(seconds, unit="s")
    weekday = times.day_of_week
    yield from (time.fields.first, time.fields.second, times.year, times.year % 100, times.quarter)
    yield from (times.month, times.month - 1, times.day, times.day_of_year, times.days_in_month)
    yield from (times.hour, times.hour + 1, times.minute, times.hour + times.minute / 60)
    yield from (100 * times.hour + times.minute, 60 * times.hour + times.minute, seconds % 86_400)
    yield from (
        weekday,
        weekday + 1,
        (weekday + 1) % 7,
        (weekday + 1) % 7 + 1,
        weekday >= 5,
        weekday < 5,
    )
    yield from (times.isocalendar().week, 100 * times.year + times.month)
    yield 10_000 * times.year + 100 * times.month + times.day
    yield from (seconds, 1000 * seconds, seconds / 86_400 + 25_569)


def counts_rows(series: Series, sample: Sample) -> bool:
    """Return whether a column numbers the rows, as an index or a database's key does."""
    column = series.column
    if (
        series.unit.is_named
        and not series.unit.is_by_row
        or not column.is_digits
        or len(column.known) < 2
    ):
        return False
    header = series.header
    has_header = any(other.header.text for other in sample.columns)
    is_named = header.is_id or header.is_about("row") or (has_header and not header.text)
    if is_named and not header.is_only("meter"):
        return len(np.unique(column.known)) > len(column.known) / 2 or not header.text
    moves = np.diff(column.numbers)
    by_one = (
        np.mean(np.abs(moves) == 1) >= _MOSTLY
        and max(np.mean(moves > 0), np.mean(moves < 0)) >= _MOSTLY
    )
    # A register that gains one each hour is rare, and does not begin at nothing.
    may_be_register = header.kind == "register" and column.known.min() > 1
    is_long = len(column.known) >= _FEWEST_ROWS or header.is_only("register")
    return bool(by_one and is_long and not may_be_register)


def is_factor(series: Series) -> bool:
    """Return whether a column is named as a multiplier, or holds nothing but some powers of ten."""
    if (
        series.header.is_about("factor")
        and not series.header.says("measure")
        and "power" not in series.header.words
    ):
        return True
    levels = np.unique(series.column.known)
    stands_still = np.count_nonzero(series.changes[~np.isnan(series.changes)]) <= len(levels)
    are_powers = 1 < len(levels) < _FEWEST_ROWS <= len(series.column.known) and all(
        map(is_power_of_ten, levels)
    )
    return bool(are_powers and stands_still and not series.names_water)


def why_no_meter(series: Series, calendar: Calendar, sample: Sample) -> str | None:
    """Return what shows, without a look at the other columns, that a column is no meter."""
    header = series.header
    has_own_unit = header.named_unit.unit is not None
    if series.unit.is_foreign:
        return "its unit is of something else"
    if counts_rows(series, sample):
        return "it numbers the rows"
    if not has_own_unit and series.n_levels > 1 and calendar.is_repeated_by(series.column.numbers):
        return "it is a part of the date"
    if header.is_about("comparison"):
        return "it is there for comparison"
    if has_own_unit:
        return None
    is_flow_rate = header.kind == "flow" and header.words.count("rate") > 0
    if header.is_about("measure") and not is_flow_rate:
        return "it is named as something else"
    if header.kind or header.says("value") or header.is_numbered:
        return None
    if series.column.is_whole and header.is_about("year", "month", "day", "hour", "flag", "label"):
        return "it is named as something else"
    return "it is an id" if header.is_id and header.says("id") and series.column.is_digits else None
