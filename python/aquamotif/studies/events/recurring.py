"""Whether an event comes back each year."""

from datetime import datetime, timedelta
from typing import NamedTuple

import pandas as pd
from dateutil.easter import easter

from aquamotif.studies.events.finds import Find

_LEAST_OVERLAP = 0.6
"""Of the longer of two years' events: a closure from March to October is not last year's summer."""
_EASTER_MONTHS = 3, 4, 5, 6
"""Those of the holidays that move with Easter."""
_LENGTHS_IN_A_SEEN_PART = 3
"""Where the readings cut an event short, a third of it must be left to know it by."""
_MOST_RATIO_OF_MEMBERS = 2
_YEAR = 365.25
_WEEK = 7


class Recurrence(NamedTuple):
    other_years: list[int]
    """Those in which about as many meters did the same at that time."""
    is_yearly: bool
    """Whether there are any, and no year that the readings span goes without."""


class _Span(NamedTuple):
    """On the wall clock."""

    start: datetime
    end: datetime

    def within(self, bounds: "_Span") -> "_Span":
        return _Span(max(self.start, bounds.start), min(self.end, bounds.end))

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def is_like(self, other: "_Span") -> bool:
        return self.within(other).length >= _LEAST_OVERLAP * max(self.length, other.length)


def recurrences(finds: list[Find]) -> list[Recurrence]:
    """Look for each event in every other year."""
    if not finds:
        return []
    spans = {find: _on_the_wall(find.start, find.end) for find in finds}
    readings = _on_the_wall(*finds[0].view.edges[[0, -1]])
    return [_recurrence(find, spans, readings) for find in finds]


def _on_the_wall(start: pd.Timestamp, end: pd.Timestamp) -> _Span:
    return _Span(start.tz_localize(None).to_pydatetime(), end.tz_localize(None).to_pydatetime())


def _recurrence(find: Find, spans: dict[Find, _Span], readings: _Span) -> Recurrence:
    own = spans[find]
    years = []
    is_missed = False
    for year in range(readings.start.year - 1, readings.end.year + 1):
        if year == own.start.year:
            continue
        moved = [_Span(own.start + shift, own.end + shift) for shift in _shifts(own.start, year)]
        seen = [span.within(readings) for span in moved]
        matches = [span for span in seen if span.length > own.length / _LENGTHS_IN_A_SEEN_PART]
        for other, span in spans.items():
            if other is not find and any(map(span.is_like, matches)) and _is_as_large(find, other):
                years.append(span.start.year)
                break
        else:
            is_missed |= seen[0] == moved[0]
    return Recurrence(other_years=years, is_yearly=bool(years) and not is_missed)


def _is_as_large(find: Find, other: Find) -> bool:
    """The members need not be the same, as other homes go away each Easter."""
    fewer, more = sorted([len(find.meters), len(other.meters)])
    return (find.volume > 0) == (other.volume > 0) and more <= _MOST_RATIO_OF_MEMBERS * fewer


def _shifts(start: datetime, year: int) -> list[timedelta]:
    """Return the ways to another year: to the same date, its weekday on either side, or with Easter."""
    same_date = round((year - start.year) * _YEAR)
    same_weekday = same_date // _WEEK * _WEEK
    shifts = [timedelta(days) for days in (same_date, same_weekday, same_weekday + _WEEK)]
    if start.month in _EASTER_MONTHS:
        shifts.append(easter(year) - easter(start.year))
    return shifts
