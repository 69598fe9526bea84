"""Times that are spread over several columns: year and month apart, or a date and its hour."""

from dataclasses import replace

import numpy as np

from aquamotif._base.errors import InputError, Option
from aquamotif.io.cells.months import month_number
from aquamotif.io.cells.times import part_number
from aquamotif.io.describe.columns import (
    MOST_LEADING,
    Column,
    Holds,
    Keys,
    Sample,
    combined,
    n_repeats,
)
from aquamotif.io.describe.questions import name_for, shown
from aquamotif.io.spec import StampSpec

_YEARS = range(1900, 2100)
_PARTS = {"month": range(1, 13), "day": range(1, 32), "hour": range(25), "minute": range(60)}
_SLOTS_A_DAY = (48, 96, 144, 288)


def _values(column: Column) -> set[int]:
    return {part_number(cell) for cell in set(column.filled)}


def _is_within(column: Column, bounds: range) -> bool:
    return (
        bool(column.filled)
        and column.n_distinct <= 2 * len(bounds)
        and all(value in bounds for value in _values(column))
    )


def holds_years(column: Column) -> bool:
    return column.holds == Holds.NUMBERS and _is_within(column, _YEARS)


def _counts_up(column: Column) -> bool:
    """Return whether a column runs through evenly spaced values in turn, as hours do and volumes do not."""
    numbers = np.array([part_number(cell) for cell in column.filled])
    moves = np.abs(np.diff(numbers))
    moves = moves[moves > 0]
    spacing = np.diff(np.unique(numbers))
    return len(moves) > 1 and bool(np.mean(moves == spacing.min()) >= 0.5)


def _divides(column: Column, keys: Keys) -> bool:
    """Return whether a column tells apart many of the rows that agree in some keys."""
    return len(np.unique(combined(keys, column.keys))) >= 1.5 * len(np.unique(keys))


def date_columns(free: list[Column], sample: Sample) -> list[Column]:
    """Return the columns of the year, the month, the day, the hour and the minute, as far as they go."""
    best: list[Column] = []
    for year in sorted(filter(holds_years, free), key=lambda year: "fiscal" in year.header.words):
        header = year.header
        if header.kind or header.named_unit.unit or header.is_id:
            continue
        found = [year]
        for topic, bounds in _PARTS.items():
            if (part := _next_part(found, free, topic, bounds)) is None:
                break
            found.append(part)
        if len(found) > len(best) and (len(found) > 1 or year.header.says("year")):
            best = found
    if len(best) == 1:
        _refuse_unknown_months(free, sample)
    return best


def _refuse_unknown_months(free: list[Column], sample: Sample) -> None:
    """Refuse a column of months that has a name which is not known, rather than read whole years."""
    for column in free:
        if column.holds != Holds.TEXT:
            continue
        unknown = [cell for cell in dict.fromkeys(column.filled) if not month_number(cell)]
        if unknown and 2 * len(unknown) < column.n_distinct:
            raise InputError(
                f"{sample.name}: {shown(column)} holds months, but {unknown[0]!r} is not known as "
                "one; write them as numbers"
            )


def refuse_fiscal_years(parts: list[Column], sample: Sample) -> None:
    """Refuse years that turn in another month than January."""
    if len(parts) < 2:
        return
    years, months = (np.array(list(map(part_number, column.cells))) for column in parts[:2])
    turns_midway = (np.diff(months) == 1) & (np.diff(years) == 1)
    passes_december = (np.diff(months) == -11) & (np.diff(years) == 0)
    if turns_midway.any() or (passes_december.any() and months[0] - months[-1] == 1):
        raise InputError(
            f"{sample.name}: {shown(parts[0])} does not turn in January, so it is a fiscal year; "
            "add a column with the calendar's year, and name it and the month with ",
            Option("time"),
        )


def _next_part(found: list[Column], free: list[Column], topic: str, bounds: range) -> Column | None:
    keys = combined(*(column.keys for column in found))
    fitting = [column for column in free if column not in found and _is_within(column, bounds)]
    fitting = [column for column in fitting if not (column.header.kind or column.header.is_id)]
    if topic != "month":
        fitting = [column for column in fitting if column.holds == Holds.NUMBERS]
    for column in fitting:
        if column.header.is_about(topic) or column.holds == Holds.TEXT:
            return column
    beside = [
        column for column in fitting if any(abs(column.place - other.place) == 1 for other in found)
    ]
    return next(
        (column for column in beside if _counts_up(column) and _divides(column, keys)), None
    )


def _is_hhmm(column: Column) -> bool:
    values = _values(column)
    return max(values) > 100 and all(
        0 <= value <= 2400 and value % 100 < 60 and value % 5 == 0 for value in values
    )


def _slots_a_day(column: Column) -> int | None:
    """Return the periods of a day, if a column numbers them from 1. A long day has a few more."""
    values = _values(column)
    for count in _SLOTS_A_DAY:
        if min(values) == 1 and count <= max(values) <= count * 25 // 24:
            return count
    return None


def with_clock_form(spec: StampSpec, clock: Column) -> StampSpec:
    """Say how the numbers of a column are times of day."""
    if not clock.is_digits:
        return spec
    if _is_hhmm(clock):
        return replace(spec, clock_is_hhmm=True)
    count = _slots_a_day(clock)
    return replace(spec, slot_minutes=1440 // count) if count else spec


def clock_columns(date: Column, keys: Keys, free: list[Column], sample: Sample) -> list[Column]:
    """Return the column of the time of day that goes with a date, and that of the minute if it is apart."""
    beside = sorted(
        free, key=lambda column: (column.place < date.place, abs(column.place - date.place))
    )
    beside = [column for column in beside[:MOST_LEADING] if column is not date]
    if clocks := [column for column in beside if column.holds == Holds.CLOCKS]:
        return clocks[:1]
    if not n_repeats(keys):
        return []
    numeric = [
        column
        for column in beside
        if column.is_digits and not (column.header.kind or column.header.is_id)
    ]
    for column in numeric:
        if not column.header.named_unit.unit and _is_time_of_day(column, date, keys, sample):
            hours = combined(keys, column.keys)
            minutes = [
                other for other in numeric if other is not column and _is_minute(other, hours)
            ]
            return [column, *minutes[:1]]
    return []


def _is_time_of_day(column: Column, date: Column, keys: Keys, sample: Sample) -> bool:
    values = _values(column)
    is_hour = _is_within(column, _PARTS["hour"])
    if not (is_hour or _is_hhmm(column) or _slots_a_day(column)):
        return False
    if column.header.is_numbered:
        return False
    if column.header.says("hour") and (is_hour or _divides(column, keys)):
        return True
    if not _divides(column, keys):
        return False
    if column.header.says("time", "slot"):
        return True
    if not _counts_up(column) or len(values) < 24:
        return False
    if min(values) == 0 or _is_hhmm(column):
        return True
    raise InputError(
        f"{sample.name}: {shown(column)} could number the times of a day, or the meters; pass ",
        Option("time", [name_for(date, sample), name_for(column, sample)]),
        " or ",
        Option("meter", name_for(column, sample)),
    )


def _is_minute(column: Column, hours: Keys) -> bool:
    if not _is_within(column, _PARTS["minute"]):
        return False
    on_marks = all(value % 5 == 0 for value in _values(column))
    return column.header.is_about("minute") or (
        on_marks and _counts_up(column) and _divides(column, hours)
    )
