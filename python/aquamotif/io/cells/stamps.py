"""Dates and times as people write them.

A stamp is first read into a *key*, which holds its fields without saying whether 01/02 is in
January. The order of day and month is decided later, once, from all the keys of a source.

Stamps that differ only in their digits have the same *shape*. A pattern is matched once for each
shape, and the digits of all its stamps are then read as arrays.
"""

import re
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aquamotif.io.cells.months import month_number

Ints = NDArray[np.int64]

NO_STAMP = -1
NO_OFFSET = -2048

_NAME = r"(?P<name>[^\W\d_]{3,12})\.?"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th|er|\.)?"
_DATES = (
    r"(?P<year>0000)[-/.年 ] ?(?P<month>00?)[-/.月 ] ?(?P<day>00?)[日.]?",
    r"(?P<a>00?)[-/.] ?(?P<b>00?)[-/.] ?(?P<year>0000|00)",
    # The last part is then a day, which only the other stamps can confirm.
    r"(?P<a>00)[-/](?P<b>00?)[-/](?P<year>0)",
    rf"{_DAY}[-/ ]?(?:de )?{_NAME}[-/ ,]*(?:de )?(?P<year>0000|00)",
    rf"{_NAME}[-/ ]{_DAY}[-/ ,]+(?P<year>0000|00)",
    rf"(?P<year>0000)[-/ ]{_NAME}[-/ ]{_DAY}",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)(?=[t _]0)",
)
_WHOLE_MONTHS = (
    r"(?P<year>0000)[-/m年](?P<month>00?)月?",
    rf"(?P<year>0000)[-/ ]{_NAME}",
    r"(?P<month>00?)[-/](?P<year>0000)",
    rf"{_NAME}[-/ ](?:de )?(?P<year>0000|00)",
)
_CLOCK = (
    r"(?P<hour>00?)(?:[:.h]?(?P<minute>00)(?:[:.]?(?P<second>00)(?:[.,](?P<tenth>0)0*)?)?)?"
    r"\s*(?:(?P<half>[ap])\.? ?m\.?|uhr|h)?"
)
_OFFSET = (
    r"\s*(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>00?):?(?P<minutes>00)?)?(?: ?[a-z]{1,3}t)?"
)
_PATTERNS = [
    re.compile(rf'[\s\ufeff="]*(?:{stamp})[\s"]*', re.IGNORECASE)
    for stamp in (
        *(
            rf"(?:[^\W\d_]{{2,13}}\.?,? )??{date}(?:(?:t|[\s,_:-]+){_CLOCK}{_OFFSET})?"
            for date in _DATES
        ),
        *_WHOLE_MONTHS,
    )
]
_TO_ZERO = str.maketrans("123456789", "0" * 9)


class Fields(NamedTuple):
    """The parts of some keys."""

    year: Ints
    """Below 100 if it was written with two digits."""
    first: Ints
    """The month, unless `unordered`."""
    second: Ints
    unordered: Ints
    seconds: Ints
    """Since midnight; 86,400 for 24:00."""
    offset: Ints
    """Minutes ahead of UTC, or `NO_OFFSET`."""


_BITS = (14, 7, 7, 1, 18, 12)
SECOND = 1 << _BITS[-1]
"""What one more second adds to a key."""
DAY = 1 << sum(_BITS[-3:])
MONTH = 1 << sum(_BITS[-4:])
YEAR = 1 << sum(_BITS[-5:])
"""Likewise, in a key whose month and day are in order."""


def pack(fields: Fields) -> Ints:
    keys = np.zeros_like(fields.year)
    for bits, field in zip(_BITS, (*fields[:-1], fields.offset - NO_OFFSET), strict=True):
        keys = keys << bits | field
    return keys


def unpack(keys: Ints) -> Fields:
    parts = []
    for bits in reversed(_BITS):
        parts.append(keys & ((1 << bits) - 1))
        keys = keys >> bits
    parts[0] += NO_OFFSET
    return Fields(*reversed(parts))


def with_offset(keys: Ints, minutes: int) -> Ints:
    """Give an offset from UTC to the keys that have none."""
    return np.where(keys % SECOND == 0, keys + minutes - NO_OFFSET, keys)


def seconds_of(keys: Ints) -> Ints:
    return keys // SECOND % (1 << _BITS[-2])


def latest_keys(keys: Ints) -> set[int]:
    """Return the latest of some keys for each order of year, month and day."""
    if not len(keys):
        return set()
    year, a, b, _, seconds, _ = unpack(keys)
    orders = (year, a, b), (year, b, a), (a, b, year)
    return {int(keys[np.lexsort((seconds, *reversed(order)))[-1]]) for order in orders}


def _exists(year: Ints, month: Ints, day: Ints) -> NDArray[np.bool_]:
    # Century years that are not leap years lie outside the years that are read.
    lengths = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0]).take(
        month, mode="clip"
    )
    return (day >= 1) & (day <= lengths + ((month == 2) & (year & 3 == 0)))


def dates_exist(keys: Ints) -> NDArray[np.bool_]:
    """Return which keys are of a real date, in some order of day and month."""
    fields = unpack(keys)
    return _exists(fields.year, fields.first, fields.second) | (fields.unordered == 1)


def days_since_1970(year: Ints, month: Ints, day: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """Return the day numbers of some dates, and whether each date exists."""
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    return months.astype("datetime64[D]").astype(np.int64) + day - 1, _exists(year, month, day)


def is_stamp(cell: str) -> bool:
    """Return whether a cell has the shape of a date."""
    return 5 < len(cell) < 80 and _match(cell.translate(_TO_ZERO)) is not None


def is_whole_month(cell: str) -> bool:
    """Return whether a stamp has no day, as in 2024-05, 202405 or 05.2024."""
    shape = cell.translate(_TO_ZERO)
    found = _match(shape)
    is_number = shape in ("000000", "00.0000", "0.0000")
    return is_number or bool(found and not {"a", "day"} & found.groupdict().keys())


@lru_cache(maxsize=4096)
def _match(shape: str) -> re.Match[str] | None:
    for pattern in _PATTERNS if len(shape) < 80 else ():
        found = pattern.fullmatch(shape)
        if found and ("name" not in pattern.groupindex or month_number(found["name"])):
            return found
    return None


def text_keys(text: pa.Array) -> Ints:
    """Return the key of each cell, or `NO_STAMP`."""
    keys = np.full(len(text), NO_STAMP)
    _, offsets, data = text.buffers()
    if not len(text) or not data:
        return keys
    characters = np.frombuffer(data, np.uint8)
    starts = np.frombuffer(offsets, np.int32)[text.offset :][: len(text)]
    digits = characters - np.uint8(ord("0"))
    zeroed = [None, offsets, pa.py_buffer(characters - digits * (digits < 10))]
    shapes = pa.Array.from_buffers(
        pa.string(), len(text), zeroed, offset=text.offset
    ).dictionary_encode()
    codes = shapes.indices.to_numpy()
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(codes))[:-1])
    for shape, rows in zip(shapes.dictionary.to_pylist(), groups, strict=True):
        if found := _match(shape):
            keys[rows] = _shape_keys(found, characters, starts[rows])
    return keys


def _shape_keys(found: re.Match[str], characters: NDArray[np.uint8], starts: NDArray[Any]) -> Ints:
    parts = {name: text for name, text in found.groupdict().items() if text}

    size = len(found.string.encode())
    columns = np.lib.stride_tricks.sliding_window_view(characters, size)[starts].T

    def number(name: str, default: int = 0) -> Ints:
        if name not in parts:
            return np.full(len(starts), default, np.int64)
        at = len(found.string[: found.start(name)].encode())
        digits = (columns[place] - np.int16(ord("0")) for place in range(at, at + len(parts[name])))
        return reduce(lambda high, low: high * np.int16(10) + low, digits).astype(np.int64)

    hour, minute, second, year = number("hour"), number("minute"), number("second"), number("year")
    valid = (minute < 60) & (second <= 60) & ((year >= 100) | (len(parts["year"]) <= 2))
    if "half" in parts:
        valid &= hour <= 12
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    seconds = hour * 3600 + minute * 60 + second + (number("tenth") >= 5)
    offset = (number("hours") * 60 + number("minutes")) * (-1 if parts.get("sign") == "-" else 1)
    if "a" in parts:
        first, second = number("a"), number("b")
        exists = _exists(year, first, second) | _exists(year, second, first)
        exists |= (year < 100) & _exists(first, second, year)
    else:
        first, second = number("month", month_number(parts.get("name", ""))), number("day", 1)
        exists = _exists(year, first, second)
    valid &= exists & (seconds <= 86_400) & (np.abs(offset) <= 14 * 60)
    if not {"utc", "sign"} & set(parts):
        offset = offset + NO_OFFSET
    keys = pack(Fields(year, first, second, np.full_like(year, "a" in parts), seconds, offset))
    return np.where(valid, keys, NO_STAMP)


def part_keys(year: Ints, month: Ints, day: Ints, seconds: Ints) -> Ints:
    """Return the keys of times given by their parts."""
    valid = (year >= 1000) & (year <= 9999) & (month >= 1) & _exists(year, month, day)
    valid &= (seconds >= 0) & (seconds <= 86_400)
    keys = pack(Fields(year, month, day, 0 * year, seconds, 0 * year + NO_OFFSET))
    return np.where(valid, keys, NO_STAMP)


def instant_keys(seconds: NDArray[Any], offset: int) -> Ints:
    """Return the keys of times given as seconds since 1970, NaN for none."""
    valid = np.abs(seconds - 1e11) < 1.5e11
    days, seconds = np.divmod(np.where(valid, np.round(seconds), 0).astype(np.int64), 86_400)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    day = days - months.astype("datetime64[D]").astype(np.int64)
    keys = pack(Fields(year + 1970, month + 1, day + 1, 0 * day, seconds, 0 * day + offset))
    return np.where(valid, keys, NO_STAMP)
