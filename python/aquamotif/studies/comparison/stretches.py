"""The two stretches of time that are compared, as columns of whole days, weeks or months."""

import re
from typing import Any, NamedTuple

import pandas as pd

from aquamotif._base.errors import InputError, TooLittleData
from aquamotif.data import periods, wording
from aquamotif.data.periods import DAY

_YEAR_DAYS = 365.25
_SAME_SEASON_DAYS = 7
"""Stretches that begin whole years apart, give or take so many days, are a comparison of years."""
_CALENDAR_PERIOD = re.compile(r"\d{4}(?:-\d\d?|-?Q[1-4])?")


class Span(NamedTuple):
    start: pd.Timestamp
    end: pd.Timestamp
    """Exclusive. Both are on the wall clock."""


class Stretches(NamedTuple):
    before: range
    after: range
    are_years_apart: bool


def find_stretches(before: Any, after: Any, edges: pd.DatetimeIndex) -> Stretches:
    """Return the periods, given by their edges, that lie mostly in each of the user's stretches."""
    edges = edges.tz_localize(None)
    spans = {"before": _span("before", before), "after": _span("after", after)}
    days_apart = abs((spans["after"].start - spans["before"].start) / DAY)
    n_years = round(days_apart / _YEAR_DAYS)
    are_years_apart = n_years > 0 and abs(days_apart - n_years * _YEAR_DAYS) <= _SAME_SEASON_DAYS
    for name, span in spans.items():
        _columns(name, span, edges)
    if are_years_apart:
        # A year that has only begun is compared with the same part of the other.
        skipped = max(max(edges[0] - span.start, 0 * DAY) for span in spans.values())
        cut = [edges[-1] - span.start for span in spans.values() if span.end > edges[-1]]
        for name, span in spans.items():
            end = min([span.end, *(span.start + length for length in cut)])
            spans[name] = Span(span.start + skipped, end)
            if end <= span.start + skipped:
                raise TooLittleData(
                    "the readings have no time of the year in both before and after"
                )
    one, other = (_columns(name, span, edges) for name, span in spans.items())
    if max(one.start, other.start) < min(one.stop, other.stop):
        raise InputError("before and after overlap; each includes its last date")
    return Stretches(one, other, are_years_apart)


def _span(name: str, given: Any) -> Span:
    if isinstance(given, slice):
        given = given.start, given.stop
    if not isinstance(given, tuple | list):
        return _period(name, given)
    if len(given) != 2:
        raise InputError(f"{name} must be a first and a last date, or a period such as '2024-06'")
    span = Span(_period(name, given[0]).start, _period(name, given[1]).end)
    if span.end <= span.start:
        raise InputError(f"{name} ends before it begins: {given!r}")
    return span


def _period(name: str, given: Any) -> Span:
    """Read a year, a quarter, a month or a date."""
    if not isinstance(given, pd.Period):
        if not _CALENDAR_PERIOD.fullmatch(str(given)):
            date = periods.as_date(name, given)
            return Span(date, date + DAY)
        try:
            given = pd.Period(str(given))
        except ValueError:
            raise InputError(f"{name} must be a period such as '2024-06', not {given!r}") from None
    return Span(given.start_time, (given + 1).start_time)


def _columns(name: str, span: Span, edges: pd.DatetimeIndex) -> range:
    middles = edges[:-1] + (edges[1:] - edges[:-1]) / 2
    columns = range(middles.searchsorted(span.start), middles.searchsorted(span.end))
    if not columns:
        raise TooLittleData(
            f"{name} holds no whole period that can be compared; the readings have "
            f"{wording.dates(edges[0], edges[-1], DAY)}"
        )
    return columns
