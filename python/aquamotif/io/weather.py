"""A table of temperature and rain. Its layout, dates and numbers are read as those of meters are."""

import datetime
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError
from aquamotif._base.gappy import Flags, Floats, cells_of_runs
from aquamotif.data import periods
from aquamotif.data.readings import MeterData
from aquamotif.data.weather import RAIN, TEMPERATURE, Weather
from aquamotif.io.cells.text import Codes
from aquamotif.io.describe.columns import Column, Sample
from aquamotif.io.describe.headers import plain_words
from aquamotif.io.describe.questions import listing
from aquamotif.io.describe.source import Description, describe_source
from aquamotif.io.describe.table import describe_sample
from aquamotif.io.options import NO_UNIT, Options
from aquamotif.io.parse.scan import SECOND_BITS, Codebook, Piece, scan
from aquamotif.io.place.clock import SET_ASIDE, read_clock
from aquamotif.io.place.plan import stated_order
from aquamotif.io.read import Pass, scan_until_settled
from aquamotif.io.spec import Form, Role, TableSpec

_TEMPERATURE = re.compile(
    r"\b(?:\w*temperat\w*|temp|teplota|lampotila|sicaklik|температура|t ?(?:avg|mean|med|moy|max|min|2 m)|t[gnxm]k?)\b"
    r"|^t(?: [cf])?$"
)
_RAIN = re.compile(
    r"\b(?:rain\w*|precip\w*|prcp|prec|ppt|rr|niederschlag\w*|regen\w*|neerslag|pluie\w*|lluvia|pioggia|chuva"
    r"|opad\w*|nederbord|sade\w*|осадки)\b"
)
_OTHER_QUANTITY = re.compile(
    r"\b(?:dew\w*|apparent|feels\w*|soil|ground|sea|water|bulb|prob\w*|chance|hours|duration|cover|type|flag"
    r"|quality|attributes|days)\b|precip(?:prob|cover|type)"
)
_HIGHEST = re.compile(r"max|high|\btxk?\b")
_LOWEST = re.compile(r"min|low|\btnk?\b")
_FAHRENHEIT = re.compile(r"\b(?:f|degf|fahrenheit)\b")
_MM_IN = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "inch": 25.4, "inches": 25.4}
_TENTHS = re.compile(r"\b0 1\b|\b1 10\b|tenths")
_NO_VALUE = ("M", "T", "trace")
"""Services write these for a value that is missing, and for a trace of rain."""
_COLDEST = -90
_HOTTEST = 60
"""In °C. Beyond the records lie markers for no value, such as -999."""
_MOST_RAIN = 2000
"""In mm, in any one row."""
_HOTTEST_WEEKS = 45
"""No place is hotter in °C for a tenth of the time, so such a table is in another scale."""
_HOTTEST_IN_FAHRENHEIT = 125
_KELVIN = 273.15
_SAME_STEP = 1.25
"""A row holds until the next if that is no further than this times the usual step."""


class _Records(NamedTuple):
    series: Codes
    stamps: Codes
    values: Floats


class _Collector:
    """A sink that keeps the records as they come."""

    def __init__(self) -> None:
        self.parts: list[_Records] = []

    def add(self, meters: Codes, stamps: Codes, values: Floats, estimated: Flags | None) -> None:
        known = (meters >= 0) & (stamps >= 0) & ~np.isnan(values)
        self.parts.append(_Records(meters[known], stamps[known] >> SECOND_BITS, values[known]))

    def records(self) -> _Records:
        if not any(len(part.values) for part in self.parts):
            raise InputError("it has no plain numbers")
        return _Records(*map(np.concatenate, zip(*self.parts, strict=True)))


def read_weather(source: Any, readings: MeterData) -> Weather | None:
    """Read a file or a table, if one is given. Stamps without a zone are on the clock of the readings."""
    if source is None or isinstance(source, Weather):
        return source
    if isinstance(source, pd.Series):
        source = source.to_frame()
    try:
        weather = _by_hour(_read_table(source, readings.times.tz))
    except InputError as error:
        # The reader's options are for the readings, so its advice to pass one is left out.
        problem = re.split(r";|\. ", str(error.parts[0]))[0] if error.options else str(error)
        raise InputError(f"the weather cannot be read: {problem}") from None
    first, last = weather.hours.index[[0, -1]]
    edges = readings.edges.tz_localize(None)
    if last < edges[0] or first >= edges[-1]:
        raise InputError(
            f"the weather runs from {first:%Y-%m-%d} to {last:%Y-%m-%d}, and the readings from "
            f"{edges[0]:%Y-%m-%d} to {edges[-1]:%Y-%m-%d}; it must cover their time too"
        )
    return weather


def _read_table(source: Any, zone: datetime.tzinfo | None) -> pd.DataFrame:
    """Return the chosen columns by the wall clock, under their headers. Several stations are averaged."""
    collector = _Collector()

    def collect(description: Description) -> Pass:
        collector.parts.clear()
        book = Codebook()
        pieces = [
            Piece(table, replace(spec, own_meter=None)) for table, spec, _ in description.tables
        ]
        seen = scan(pieces, book, collector, n_jobs=1)
        stamps = collector.records().stamps
        return Pass(seen, book, np.bincount(stamps, minlength=len(book.stamps.stamps()[0])))

    options = Options(kind="volume", unit=NO_UNIT, repeats="last", missing=_NO_VALUE)
    _, scanned = scan_until_settled(describe_source(source, options, _describe), collect)
    dayfirst = stated_order(options, scanned.specs)
    keys, until = scanned.book.stamps.stamps()
    clock = read_clock(
        keys, until, scanned.counts, zone or scanned.zone, dayfirst, scanned.name, []
    )
    records = collector.records()
    seconds = clock.times[records.stamps]
    is_dated = seconds != SET_ASIDE
    times = periods.from_seconds(seconds[is_dated], clock.zone).tz_localize(None)
    values = pd.Series(records.values[is_dated], times)
    columns = {
        header: values[records.series[is_dated] == code].groupby(level=0).mean()
        for header, code in scanned.book.meters.items()
    }
    return pd.DataFrame(columns).sort_index()


def _describe(sample: Sample, separator: str | None) -> TableSpec:
    """Describe a table whose values are the columns of weather, each named by its whole header."""
    places = [column.place for column in _choose(sample)]
    sample = replace(sample, options=replace(sample.options, value=places))
    spec = describe_sample(sample, separator)
    columns = []
    for column in spec.columns:
        if column.role == Role.VALUE:
            columns.append(replace(column, unit=None, meter=column.header))
        elif column.role in (Role.METER, Role.UNIT):
            columns.append(replace(column, role=Role.UNUSED))
        else:
            columns.append(column)
    return replace(spec, form=Form.WIDE, columns=tuple(columns), title_unit=None)


def _choose(sample: Sample) -> list[Column]:
    def naming(pattern: re.Pattern[str], columns: list[Column]) -> list[Column]:
        return [column for column in columns if pattern.search(column.header.words)]

    others = naming(_OTHER_QUANTITY, sample.columns)
    columns = [column for column in sample.columns if column not in others and column.filled]
    temperatures = naming(_TEMPERATURE, columns)
    extremes = naming(_HIGHEST, temperatures) + naming(_LOWEST, temperatures)
    means = [column for column in temperatures if column not in extremes]
    means = [column for column in means if column.is_numeric] or means
    rains = naming(_RAIN, columns)
    # Precipitation holds the rain and the snow.
    rains = naming(re.compile("prec"), rains) or rains
    for name, found in (TEMPERATURE, means), (RAIN, rains):
        if len(found) > 1:
            raise InputError(f"{sample.name} has {listing(found)} for the {name}; keep one of them")
    if not temperatures and not rains:
        raise InputError(
            f"{sample.name} has {listing(sample.columns)}; name a column {TEMPERATURE!r} or {RAIN!r}"
        )
    return (means or extremes) + rains


def _by_hour(table: pd.DataFrame) -> Weather:
    rains = [header for header in table if _RAIN.search(plain_words(header))]
    degrees, scale = _in_celsius(table.drop(columns=rains))
    rain = pd.Series(np.nan, table.index)
    for header in rains:
        rain = rain.fillna(_in_mm(table[header], scale))
    rows = pd.DataFrame({TEMPERATURE: degrees, RAIN: rain})
    if rows.isna().all(axis=None):
        raise InputError("it has no temperature or rain that could be real")
    return Weather(hours=_spread(rows), is_fahrenheit=scale == "°F")


def _in_celsius(temperatures: pd.DataFrame) -> tuple[pd.Series, str]:
    """Return the mean of some columns, and their scale: by the headers, or else by their size."""
    words = " ".join(map(plain_words, temperatures))
    # A day's lowest alone is no mean.
    known = temperatures.where(temperatures > 10 * _COLDEST)
    degrees = known.mean(axis=1, skipna=not _LOWEST.search(words))
    hot = degrees.quantile(0.9)
    if (
        degrees.quantile(0.1) > _KELVIN + _COLDEST
        and hot < _KELVIN + _HOTTEST
        and not _TENTHS.search(words)
    ):
        scale, degrees = "K", degrees - _KELVIN
    elif _TENTHS.search(words) or hot > _HOTTEST_IN_FAHRENHEIT:
        scale, degrees = "tenths", degrees / 10
    elif _FAHRENHEIT.search(words) or hot > _HOTTEST_WEEKS:
        scale, degrees = "°F", (degrees - 32) / 1.8
    else:
        scale = "°C"
    return degrees.where(degrees.between(_COLDEST, _HOTTEST)), scale


def _in_mm(rain: pd.Series, scale: str) -> pd.Series:
    """Rain that names no unit is in that of services which use this `scale` of temperature."""
    words = plain_words(str(rain.name))
    named = [size for unit, size in _MM_IN.items() if unit in words.split()[1:]]
    size = named[0] if named else {"°F": _MM_IN["in"], "tenths": 0.1}.get(scale, 1)
    if _TENTHS.search(words):
        size = (named[0] if named else 1) / 10
    # A log without a single 0 leaves its dry days blank.
    if not (rain == 0).any():
        rain = rain.fillna(0)
    return (rain * size).where((rain * size).between(0, _MOST_RAIN))


def _spread(rows: pd.DataFrame) -> pd.DataFrame:
    """Add up rows of under an hour, and share out longer ones."""
    if len(rows) < 2:
        raise InputError("it has one time, and must cover that of the readings")
    by_hour = rows.groupby(rows.index.floor("h"))
    rows = by_hour.mean().assign(**{RAIN: by_hour[RAIN].sum(min_count=1)})
    steps = np.diff(periods.to_seconds(rows.index)) // 3600
    usual = int(np.median(steps)) if len(steps) else 1
    if usual >= 24:
        # A day's row stands for that day, at whatever hour it was taken.
        rows = rows.groupby(rows.index.normalize()).mean()
        steps = np.diff(periods.to_seconds(rows.index)) // 3600
    lengths = np.append(np.where(steps <= _SAME_STEP * usual, steps, usual), usual)
    rows[RAIN] /= lengths
    _, into = cells_of_runs(0 * lengths, lengths)
    times = rows.index.repeat(lengths) + pd.to_timedelta(into, "h")
    hours = pd.DataFrame(rows.to_numpy().repeat(lengths, axis=0), times, rows.columns)
    return hours.asfreq("h")
