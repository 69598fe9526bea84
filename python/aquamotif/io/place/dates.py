"""Deciding, once for a source, whether its dates put the day or the month first."""

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.errors import InputError, Option
from aquamotif.io.cells.stamps import Fields, Ints, days_since_1970

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"


def resolve_dates(
    fields: Fields, dayfirst: bool | None, name: str
) -> tuple[Ints, NDArray[np.bool_], str | None]:
    """Return each stamp's day since 1970, whether it exists, and the order if there was a choice."""
    # There are few distinct dates, however many stamps there are.
    codes = ((fields.year * 128 + fields.first) * 128 + fields.second) * 2 + fields.unordered
    _, firsts, inverse, per_date = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    year, a, b, unordered = (field[firsts] for field in fields[:4])
    readings = {MONTH_FIRST: days_since_1970(year, a, b)}
    if not unordered.any():
        days, exists = readings[MONTH_FIRST]
        return days[inverse], exists[inverse], None
    readings[DAY_FIRST] = days_since_1970(
        year, np.where(unordered, b, a), np.where(unordered, a, b)
    )
    if (year < 100).all() and unordered.all():
        readings[YEAR_FIRST] = days_since_1970(a, b, year)
    if dayfirst is not None:
        order = DAY_FIRST if dayfirst else MONTH_FIRST
    elif (found := _choose(readings, bool(np.median(per_date) > 1))) is not None:
        order = found
    else:
        at = int(np.flatnonzero(unordered & (a != b))[0])
        raise InputError(
            f"{name}: the date {a[at]:02}/{b[at]:02}/{year[at]:02} could be day first or month "
            "first, and no other date settles it; pass ",
            Option("dayfirst", True),
            " or ",
            Option("dayfirst", False),
        )
    days, exists = readings[order]
    return days[inverse], exists[inverse], order


def _choose(readings: dict[str, tuple[Ints, NDArray[np.bool_]]], within_days: bool) -> str | None:
    most = max(exists.sum() for _, exists in readings.values())
    parse = {
        order: days[exists] for order, (days, exists) in readings.items() if exists.sum() == most
    }
    regular = [order for order, days in parse.items() if _is_regular(np.unique(days), within_days)]
    if regular == [YEAR_FIRST] or list(parse) == [YEAR_FIRST]:
        return YEAR_FIRST
    usual = [order for order in parse if order != YEAR_FIRST]
    if len(usual) == 1 or np.array_equal(parse[DAY_FIRST], parse[MONTH_FIRST]):
        return usual[-1]
    regular = [order for order in regular if order != YEAR_FIRST]
    return regular[0] if len(regular) == 1 else None


def _is_regular(days: Ints, within_days: bool) -> bool:
    """Return whether the dates fill most of a grid of days, weeks or calendar months."""
    if len(days) < 2:
        return True
    places, step = days, 1 if within_days else int(np.diff(days).min())
    if step >= 28:
        places = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        step = max(int(np.diff(places).min()), 1)
        if step > 6:
            return False
    return bool(len(days) >= 0.6 * ((places[-1] - places[0]) / step + 1))
