"""Which columns give the time of a row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif._base.gappy import Floats
from aquamotif.io.cells import stamps
from aquamotif.io.cells.stamps import NO_OFFSET, NO_STAMP
from aquamotif.io.cells.times import column_keys, read_keys
from aquamotif.io.describe import time_parts
from aquamotif.io.describe.columns import Column, Holds, Sample, leading
from aquamotif.io.describe.questions import listing, name_for, named_by, shown
from aquamotif.io.spec import Spelling, StampSpec

DAY = 86_400
_MOST_CANDIDATES = 6
_UNRELATED = 62 * DAY
"""A bill is read, sent and due within two months. Dates further apart are of other things."""
_LONGEST_OFFSET = 14 * 3600
_MOSTLY = 0.8
_JITTER = 0.15
"""The share of its step by which a logger's clock may be early or late."""
_MARKS = 300
"""Readings are taken at multiples of five minutes, and arrive when they will."""
_OFFSET_STEP = 900
_LONGEST_COUNTED_IN_MINUTES = 6 * DAY
"""A longer interval may end on its last day, and a shorter one on its last minute."""
_YEARS = range(1990, 2060)
"""Those in which a bare number may be a date."""


class NoTimeColumn(InputError):
    """The table has no dates, so it is not a meter export."""


@dataclass(frozen=True, eq=False)
class Stamp:
    """One way to give each row a time."""

    spec: StampSpec
    columns: list[Column]

    @cached_property
    def fields(self) -> stamps.Fields:
        return stamps.unpack(np.maximum(self._keys, 0))

    @cached_property
    def _keys(self) -> stamps.Ints:
        keys, codes = read_keys(
            self.spec, {column.place: column.array() for column in self.columns}
        )
        return keys[codes]

    @cached_property
    def seconds(self) -> Floats:
        """Each row's time as it is written, in the order of day and month that keeps them closest."""
        year, first, second, unordered, clock, _ = self.fields
        orders = [
            (year, first, second),
            (year, np.where(unordered, second, first), np.where(unordered, first, second)),
        ]
        if unordered.all() and (year < 100).all():
            orders.append((first, second, year))
        readings = []
        for order in orders:
            days, exists = stamps.days_since_1970(*order)
            readings.append(np.where(exists & (self._keys != NO_STAMP), days * DAY + clock, np.nan))
        return min(readings, key=lambda own: (np.isnan(own).sum(), np.nansum(np.abs(np.diff(own)))))

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.seconds[~np.isnan(self.seconds)])

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.distinct))) if len(self.distinct) > 1 else np.inf

    @property
    def keys(self) -> stamps.Ints:
        # Rows without a time do not share one.
        apart = -1 - np.arange(len(self._keys))
        return pd.factorize(np.where(self._keys == NO_STAMP, apart, self._keys))[0]

    @property
    def is_utc(self) -> bool:
        return bool((self.fields.offset[self._keys != NO_STAMP] == 0).all())

    @property
    def has_clock(self) -> bool:
        return bool((self.distinct % DAY).any())

    def says(self, *topics: str) -> bool:
        return any(column.header.says(*topics) for column in self.columns)


@dataclass(frozen=True)
class Times:
    time: Stamp
    until: Stamp | None = None

    @property
    def are_periods(self) -> bool:
        """Whether each row is of a span, a whole month or a year, and not of a moment."""
        if self.time.spec.spelling == Spelling.PARTS:
            return len(self.time.columns) <= 2
        return self.until is not None or stamps.is_whole_month(self.time.columns[0].filled[0])

    @property
    def columns(self) -> list[Column]:
        return [*self.time.columns, *(self.until.columns if self.until else [])]


def find_times(sample: Sample, taken: set[Column]) -> Times:
    free = [column for column in sample.columns if column not in taken]
    if named := named_by("time", sample.options.time, sample):
        times = _from_named(named, free, sample)
    else:
        times = _choose(_candidates(free, sample), sample)
    if times.time.spec.spelling == Spelling.PARTS:
        time_parts.refuse_fiscal_years(times.time.columns, sample)
    if _midnight_ends_day(times.time):
        times = replace(
            times, time=Stamp(replace(times.time.spec, midnight_ends_day=True), times.time.columns)
        )
    return times


def _from_named(named: list[Column], free: list[Column], sample: Sample) -> Times:
    first = named[0]
    if first.holds == Holds.SPANS:
        return _span(first)
    spelling = Spelling.TEXT if first.holds == Holds.STAMPS else _number_spelling(first)
    if spelling is None and time_parts.holds_years(first):
        return Times(_stamp(named, Spelling.PARTS))
    if spelling is None:
        raise NoTimeColumn(f"{sample.name}: {shown(first)} holds no dates that can be read")
    if len(named) == 1:
        return Times(_with_clock(_stamp(named, spelling), free, sample))
    if named[1].holds == Holds.STAMPS:
        return Times(_stamp(named[:1], spelling), _stamp(named[1:2], spelling))
    return Times(_stamp(named, spelling))


def _stamp(columns: list[Column], spelling: Spelling) -> Stamp:
    spec = StampSpec(places=tuple(column.place for column in columns), spelling=spelling)
    if len(columns) > 1 and spelling != Spelling.PARTS:
        spec = time_parts.with_clock_form(spec, columns[1])
    stamp = Stamp(spec, columns)
    offsets = [column.header.offset for column in columns if column.header.offset is not None]
    # A bare date is a whole day on any clock.
    if offsets and (stamp.has_clock or ":" in columns[0].filled[0]):
        return Stamp(replace(spec, offset=offsets[0]), columns)
    return stamp


def _span(column: Column) -> Times:
    return Times(_stamp([column], Spelling.SPAN_START), _stamp([column], Spelling.SPAN_END))


def _number_spelling(column: Column) -> Spelling | None:
    """Return how a column's numbers stand for times, if most of them do."""
    if column.holds != Holds.NUMBERS:
        return None
    cells = column.array().filter(np.array(column.cells, bool))
    for spelling in Spelling.DIGITS, Spelling.EPOCH, Spelling.SERIAL:
        keys = column_keys(cells, spelling)
        if np.mean((keys != NO_STAMP) & np.isin(stamps.unpack(keys).year, _YEARS)) > _MOSTLY:
            return spelling
    return None


def _counted_stamps(free: list[Column], any_name: bool) -> list[Stamp]:
    """Return the columns of numbers that are times. A register or an id can look like one."""
    found = []
    has_header = any(column.header.text for column in free)
    for column in leading(free):
        is_named = column.header.says("time") and not column.header.kind
        is_worth_a_try = is_named or (any_name and column.n_distinct > 1)
        if not is_worth_a_try or (spelling := _number_spelling(column)) is None:
            continue
        stamp = _stamp([column], spelling)
        # Any number near 45,000 could be a spreadsheet's date, so that takes a name.
        is_evident = spelling != Spelling.SERIAL and (_is_regular(stamp) or not has_header)
        if is_named or is_evident:
            found.append(stamp)
    return found[:2] if has_header else found[:1]


def _is_regular(stamp: Stamp) -> bool:
    on_step = np.isclose(np.diff(stamp.distinct), stamp.step, rtol=_JITTER)
    return len(on_step) > 1 and bool(on_step.mean() > 0.5)


def _with_clock(date: Stamp, free: list[Column], sample: Sample) -> Stamp:
    if date.has_clock:
        return date
    clock = time_parts.clock_columns(date.columns[0], date.keys, free, sample)
    return _stamp([*date.columns, *clock], date.spec.spelling) if clock else date


def _candidates(free: list[Column], sample: Sample) -> list[Times]:
    dated = [column for column in free if column.holds == Holds.STAMPS][:_MOST_CANDIDATES]
    written = [_stamp([column], Spelling.TEXT) for column in dated]
    spans = [_span(column) for column in free if column.holds == Holds.SPANS]
    parts = time_parts.date_columns(leading(free), sample)
    varies = any(len(stamp.distinct) > 1 for stamp in written)
    dates = written + _counted_stamps(free, any_name=not (varies or spans or parts))
    found = [Times(_with_clock(date, free, sample)) for date in dates] + spans
    found = [times for times in found if len(times.time.distinct)]
    if parts:
        from_parts = _stamp(parts, Spelling.PARTS)
        # Parts usually repeat a stamp. They are the time where the stamps are of something else.
        n_times = len(from_parts.distinct)
        reach = _UNRELATED + 366 * DAY if len(parts) == 1 else _UNRELATED
        unrelated = all(_apart(from_parts, times.time) > reach for times in found)
        if unrelated and all(2 * n_times > len(times.time.distinct) for times in found):
            return [Times(from_parts)]
    if not found:
        raise NoTimeColumn(
            f"{sample.name} has no time column: no dates in {listing(sample.columns)}; name one "
            "with ",
            Option("time"),
        )
    return found


def _apart(one: Stamp, other: Stamp) -> float:
    distances = np.abs(one.seconds - other.seconds)
    known = distances[~np.isnan(distances)]
    return float(np.median(known)) if len(known) else np.inf


def _choose(found: list[Times], sample: Sample) -> Times:
    if len(found) == 1:
        return found[0]
    found = [times for times in found if not times.time.says("transfer")] or found
    if spans := [times for times in found if times.until]:
        return spans[0]
    left = _that_run_with_the_rows([times.time for times in found])
    # The same instants on the local clock are the ones that show the morning peak.
    local = [stamp for stamp in left if not stamp.is_utc and stamp.has_clock]
    left = [
        s for s in left if not (s.is_utc and any(_is_on_another_clock(s, other) for other in local))
    ]
    for start in left:
        for end in left:
            if start is not end and _is_pair(start, end):
                return Times(start, end)
    left = [s for s in left if not any(_is_day_of(s, other) for other in left)]
    evenness = [round(float(np.mean(stamp.seconds % _MARKS == 0)), 1) for stamp in left]
    left = [stamp for stamp, share in zip(left, evenness, strict=True) if share == max(evenness)]
    left = [stamp for stamp in left if stamp.says("register")] or left
    first = left[0]
    if all(_apart(first, other) < first.step / 2 for other in left[1:]):
        return Times(first)
    columns = [stamp.columns[0] for stamp in left]
    raise InputError(
        f"{sample.name}: the time of a reading could be in {listing(columns)}; choose with ",
        Option("time", name_for(columns[0], sample)),
        ", or give the start and the end of each interval as two",
    )


def _that_run_with_the_rows(found: list[Stamp]) -> list[Stamp]:
    """Leave out dates such as that of installation, which stand still while the readings go on."""
    finest = max(found, key=lambda stamp: len(stamp.distinct))
    span = np.ptp(finest.distinct)

    def keeps_up(stamp: Stamp) -> bool:
        drift = finest.seconds - stamp.seconds
        known = drift[~np.isnan(drift)]
        if 2 * len(known) < len(drift):
            return False
        least, most = np.quantile(known, [0.1, 0.9])
        return bool(most - least <= span / 2) and len(stamp.distinct) > 1

    return [stamp for stamp in found if stamp is finest or keeps_up(stamp)]


def _is_on_another_clock(utc: Stamp, other: Stamp) -> bool:
    offsets = (other.seconds - utc.seconds)[~np.isnan(other.seconds - utc.seconds)]
    return bool((offsets % _OFFSET_STEP == 0).all() and (np.abs(offsets) <= _LONGEST_OFFSET).all())


def _is_day_of(coarse: Stamp, fine: Stamp) -> bool:
    """Return whether one column only gives the day or the month of another."""
    into = fine.seconds - coarse.seconds
    is_within = np.mean((into >= 0) & (into <= 1.1 * coarse.step)) > _MOSTLY
    return (
        bool(is_within) and not coarse.has_clock and len(fine.distinct) >= 2 * len(coarse.distinct)
    )


def _is_pair(start: Stamp, end: Stamp) -> bool:
    """Return whether two columns are the start and the end of each row's interval."""
    lengths = end.seconds - start.seconds
    # A period of one day may begin and end on the same date.
    is_later = lengths >= 0 if end.says("end") else lengths > 0
    if is_later.mean() < _MOSTLY:
        return False
    if end.says("end") and not start.says("end"):
        return True
    # Each interval then ends where the next begins, or on its last day or minute.
    slack = DAY if np.nanmedian(lengths) >= _LONGEST_COUNTED_IN_MINUTES else 60
    to_next = np.abs(start.seconds[1:] - end.seconds[:-1])
    to_previous = np.abs(start.seconds[:-1] - end.seconds[1:])
    joins_up = max(np.mean(to_next <= slack), np.mean(to_previous <= slack)) > 0.5
    lasts_a_step = np.mean(np.abs(lengths - start.step) <= slack) > _MOSTLY
    return bool(joins_up or lasts_a_step)


def _midnight_ends_day(stamp: Stamp) -> bool:
    """Return whether 00:00 stands beside the evening of its own date, and so ends that day."""
    seconds = stamp.seconds[~np.isnan(stamp.seconds)]
    seconds = seconds[np.diff(seconds, prepend=np.nan) != 0]
    moves = np.diff(seconds)
    if not len(moves) or (stamp.fields.offset != NO_OFFSET).any():
        return False
    is_sorted = max(np.mean(moves > 0), np.mean(moves < 0)) >= 2 / 3
    if not is_sorted:
        return False
    if np.median(moves) < 0:
        seconds = seconds[::-1]
    midnights = np.flatnonzero(seconds[1:] % DAY == 0) + 1
    since = seconds[midnights - 1] - seconds[midnights]
    ends_own_day = (since >= DAY / 2) & (since < DAY)
    # Another meter's day begins at such a midnight too, but then goes on within that day.
    following = np.append(seconds, np.inf)[midnights + 1] - seconds[midnights]
    return bool(len(midnights)) and np.mean(ends_own_day & (following > DAY)) > 0.5
