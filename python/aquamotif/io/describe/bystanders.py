"""Columns of numbers that are no meter: counters, parts of the date, factors and other quantities."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats
from aquamotif.data.units import is_power_of_ten
from aquamotif.io.cells.times import SERIAL_OF_1970
from aquamotif.io.describe.columns import Sample
from aquamotif.io.describe.series import Series
from aquamotif.io.describe.times import DAY, Stamp

_FEWEST_ROWS = 6
"""In fewer, volumes can count up or match the hours by chance."""
_MOSTLY = 0.8
_ALL_BUT_A_FEW = 0.95
"""A clock change, or midnight under the day before, spoils the others."""


_LATEST_SECOND = 2**33
"""Within the years that pandas can hold."""
_ROUNDING = 1e-3
_THURSDAY = 3
"""A week has the number of its Thursday's."""
_SATURDAY = 5


class Reason(StrEnum):
    """Why a column is no meter, from the surest to the least sure."""

    OTHER_UNIT = "its unit is of something else"
    ROW_NUMBER = "it numbers the rows"
    DATE_PART = "it is a part of the date"
    ID = "it is an id"
    OTHER_NAME = "it is named as something else"
    COMPARISON = "it is there for comparison"


class Calendar:
    """All that a column could repeat of the rows' times."""

    def __init__(self, time: Stamp | None) -> None:
        self._time = time

    @cached_property
    def _parts(self) -> Floats:
        if self._time is None or not len(self._time.distinct):
            return np.zeros((0, 0))
        return np.array(list(_parts_of(self._time)), float)

    def is_repeated_by(self, values: Floats) -> bool:
        known = ~np.isnan(values)
        if not self._parts.size or known.sum() < _FEWEST_ROWS:
            return False
        matches = np.abs(self._parts[:, known] - values[known]) < _ROUNDING
        return bool((matches.mean(axis=1) >= _ALL_BUT_A_FEW).any())


def _parts_of(time: Stamp) -> Iterator[object]:
    seconds = np.where(np.isnan(time.seconds), np.nanmin(time.seconds), time.seconds)
    seconds = seconds.clip(0, _LATEST_SECOND)
    times = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
    year, month, day = times.year.to_numpy(), times.month.to_numpy(), times.day.to_numpy()
    hour, minute = times.hour.to_numpy(), times.minute.to_numpy()
    from_monday = times.day_of_week.to_numpy()
    from_sunday = (from_monday + 1) % 7
    thursdays = times + (_THURSDAY - from_monday).astype("timedelta64[D]")
    week = (thursdays.day_of_year.to_numpy() + 6) // 7
    yield from (time.fields.first, time.fields.second, year, year % 100, times.quarter, week)
    yield from (month, month - 1, day, times.day_of_year, times.days_in_month)
    yield from (hour, hour + 1, minute, hour + minute / 60)
    yield from (100 * hour + minute, 60 * hour + minute, seconds % DAY)
    yield from (from_monday, from_monday + 1, from_sunday, from_sunday + 1)
    yield from (from_monday >= _SATURDAY, from_monday < _SATURDAY)
    yield from (100 * year + month, 10_000 * year + 100 * month + day)
    yield from (seconds, 1000 * seconds, seconds / DAY + SERIAL_OF_1970)


def counts_rows(series: Series, sample: Sample) -> bool:
    """Return whether a column numbers the rows, as an index or a database's key does."""
    column, header = series.column, series.header
    if header.named_unit.unit or not column.is_digits or len(column.known) < 2:
        return False
    if not header.text and sample.has_header:
        return True
    if header.names_rows:
        return column.n_distinct >= _ALL_BUT_A_FEW * len(column.known)
    moves = np.diff(column.numbers)
    goes_by_one = max(np.mean(moves == 1), np.mean(moves == -1)) >= _MOSTLY
    is_long = len(column.known) >= _FEWEST_ROWS or header.is_only("register")
    # A register that gains one each hour is rare, and does not begin at nothing.
    may_be_register = header.kind == "register" and column.known.min() > 1
    return bool(goes_by_one and is_long and not may_be_register)


def is_factor(series: Series) -> bool:
    """Return whether a column is named as a multiplier, or holds nothing but some powers of ten."""
    header = series.header
    if header.is_about("factor") and not header.says("measure", "electricity"):
        return True
    known = series.column.known
    if len(known) < _FEWEST_ROWS or not is_power_of_ten(known[0]):
        return False
    if not 1 < series.n_levels < _FEWEST_ROWS:
        return False
    are_powers = all(map(is_power_of_ten, np.unique(known)))
    n_changes = np.count_nonzero(np.nan_to_num(series.changes))
    return bool(are_powers and n_changes <= series.n_levels and not series.names_water)


def why_no_meter(series: Series, calendar: Calendar, sample: Sample) -> Reason | None:
    """Return what shows, without a look at the other columns, that a column is no meter."""
    column, header = series.column, series.header
    if series.unit.is_foreign:
        return Reason.OTHER_UNIT
    if header.is_about("comparison"):
        return Reason.COMPARISON
    if header.named_unit.unit:
        return None
    if series.n_levels > 1 and calendar.is_repeated_by(column.numbers):
        return Reason.DATE_PART
    if counts_rows(series, sample):
        return Reason.ROW_NUMBER
    is_flow_rate = header.kind == "flow" and "rate" in header.words
    if header.is_about("measure") and not is_flow_rate:
        return Reason.OTHER_NAME
    if header.names_values or header.is_numbered:
        return None
    if column.is_whole and header.is_about("year", "month", "day", "hour", "flag", "label"):
        return Reason.OTHER_NAME
    if column.is_digits and header.is_id and header.says("id"):
        return Reason.ID
    return None
