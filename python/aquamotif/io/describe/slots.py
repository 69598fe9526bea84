"""Headers that are times within a row's own period: hours of a day, days of a month, months of a year."""

import re

import pyarrow as pa

from aquamotif._base.errors import InputError
from aquamotif.io.cells import stamps
from aquamotif.io.cells.months import month_number
from aquamotif.io.cells.times import ANY_YEAR, MIDNIGHT, is_year
from aquamotif.io.describe.columns import Column, Holds, Sample, leading
from aquamotif.io.describe.times import DAY, Stamp, Times
from aquamotif.io.spec import Spelling, StampSpec

_FEWEST_SLOTS = 12
_SLOTS_A_DAY = (24, 48, 96, 144, 288)
_WITH_THE_LONG_DAY = (25, 50, 100)
_SLOT_NAME = re.compile(r"(?:(?:h|he|hh|hr|hour|h?ora|[qtpvid]|int|interval|day) )?(\d+)")
_DAYS_A_MONTH = 31
_LONG_DAYS = 10
"""The last column of such a table is filled on no more days than these."""


def times_across(sample: Sample, free: list[Column]) -> tuple[Times | None, dict[Column, int]]:
    """Return any times of day down the rows, and the columns headed by stamps, with their keys."""
    columns = [column for column in sample.columns if stamps.is_stamp(column.header.text)]
    if not columns:
        return _years_across(sample)
    keys = stamps.text_keys(pa.array([column.header.text for column in columns]))
    if (keys == stamps.NO_STAMP).any():
        header = columns[keys.argmin()].header.text
        raise InputError(f"{sample.name}: the date {header!r} does not exist")
    times = None
    clocks = [column for column in leading(free) if column.holds == Holds.CLOCKS]
    if clocks and not stamps.seconds_of(keys).any():
        spec = StampSpec(places=(clocks[0].place,), spelling=Spelling.CLOCK)
        times = Times(Stamp(spec, clocks[:1]))
        keys = keys - MIDNIGHT
    return times, dict(zip(columns, keys.tolist(), strict=True))


def _fiscal(sample: Sample) -> InputError:
    return InputError(
        f"{sample.name} does not begin its years in January, so they are fiscal ones; save it with "
        "a row for each month, and the calendar's year"
    )


def _years_across(sample: Sample) -> tuple[Times, dict[Column, int]]:
    months, *others = sample.columns
    years = {column: int(column.header.text) for column in others if is_year(column.header.text)}
    times = Times(Stamp(StampSpec(places=(months.place,), spelling=Spelling.MONTH), [months]))
    if month_number(months.filled[0]) > 1:
        raise _fiscal(sample)
    return times, {column: (year - ANY_YEAR) * stamps.YEAR for column, year in years.items()}


def find_slots(columns: list[Column], time: Stamp, sample: Sample) -> dict[Column, int]:
    """Return the columns that each hold one time of the row's period, with what that adds to its key."""
    numeric = [column for column in columns if column.is_numeric and not column.header.is_id]
    if time.spec.spelling == Spelling.PARTS and len(time.columns) == 1:
        months = {column: month_number(column.header.name) for column in numeric}
        numbers = list(filter(None, months.values()))
        if numbers != sorted(numbers):
            raise _fiscal(sample)
        return {column: (month - 1) * stamps.MONTH for column, month in months.items() if month}
    if len(numeric) < _FEWEST_SLOTS or time.has_clock:
        return {}
    if timed := _by_clock(numeric, sample):
        return timed
    numbered = _numbered(numeric)
    is_monthly = (time.fields.second == 1).all() and not time.fields.unordered.any()
    if len(numbered) == _DAYS_A_MONTH and is_monthly:
        return {column: day * stamps.DAY for day, column in enumerate(numbered)}
    if len(numbered) in _WITH_THE_LONG_DAY and len(numbered[-1].filled) <= _LONG_DAYS:
        raise InputError(
            f"{sample.name} has {len(numbered)} columns a day, the last for the day when clocks go "
            "back, and does not say which hour repeats; save it with one row a reading"
        )
    # Rows that are weeks apart are no days, and the columns are then numbered meters.
    are_days = len(time.distinct) == 1 or time.step <= 7 * DAY
    if len(numbered) not in _SLOTS_A_DAY or not are_days:
        return {}
    length = DAY // len(numbered) * stamps.SECOND
    return {column: slot * length for slot, column in enumerate(numbered)}


def _by_clock(columns: list[Column], sample: Sample) -> dict[Column, int]:
    timed = {
        column: minutes for column in columns if (minutes := column.header.minutes) is not None
    }
    if len(timed) < _FEWEST_SLOTS:
        return {}
    last = list(timed)[-1]
    if timed[last] == 0:
        timed[last] = DAY // 60
    if len(set(timed.values())) < len(timed):
        raise InputError(
            f"{sample.name}: a time of day heads two columns; save the file with one row a reading"
        )
    return {column: 60 * minutes * stamps.SECOND for column, minutes in timed.items()}


def _numbered(columns: list[Column]) -> list[Column]:
    """Return the columns that are numbered in turn from 0 or 1, under a word for a slot or none."""
    if not any(column.header.text for column in columns):
        return columns
    numbered = [column for column in columns if column.header.words[-1:].isdigit()]
    names = [_SLOT_NAME.fullmatch(column.header.words) for column in numbered]
    numbers = [int(name[1]) for name in names if name]
    first = 1 if numbers[:1] == [1] else 0
    return numbered if numbers == list(range(first, first + len(numbered))) else []
