"""The stamps of some rows, from the one or more columns that a `StampSpec` names."""

import datetime
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aquamotif.io.cells import stamps
from aquamotif.io.cells.months import month_number
from aquamotif.io.cells.stamps import NO_OFFSET, NO_STAMP, Ints
from aquamotif.io.cells.text import Codes, as_text, distinct, distinct_texts, paired
from aquamotif.io.spec import Spelling, StampSpec

_JOINT = re.compile(
    r"\s+(?:[-\u2013\u2014~>]+|[^\W\d_]{1,6})\s+|\s*[\u2013\u2014~\uff5e\u301c]\s*|(?<=[\dZ])[-/](?=\d)"
)
"""What may stand between the two ends of a span: a dash, or a short word in any language."""
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?", re.I)
_SHORTEST_SPAN = len("01/24 - 02/24")
_LONGEST_SPAN = 120
SERIAL_OF_1970 = 25_569
_EPOCH_SIZES = (1e11, 1e14, 1e17)
"""Past each of these an epoch is in the next finer unit: milliseconds, microseconds, nanoseconds."""
ANY_YEAR = 2000
_ANY_DAY = f"{ANY_YEAR}-01-01"
MIDNIGHT = int(stamps.text_keys(pa.array([_ANY_DAY]))[0])
"""The key from which those of bare times of day count."""


class Keys(NamedTuple):
    keys: Ints
    """The distinct ones, with `NO_STAMP` for what is no time."""
    codes: Codes
    """Which of them each row holds."""


def split_span(cell: str) -> tuple[str, str] | None:
    """Return the two ends of a cell such as "2024-05-13 00:00 to 2024-05-13 01:00".

    >>> split_span("13.05.2024 07:00 - 08:00")
    ('13.05.2024 07:00', '13.05.2024 08:00')
    """
    for joint in _JOINT.finditer(cell) if len(cell) < _LONGEST_SPAN else ():
        start, end = cell[: joint.start()], cell[joint.end() :]
        if not stamps.is_stamp(start):
            continue
        if stamps.is_stamp(end):
            return start, end
        # Without spaces, "07:00-08:00" has an offset from UTC.
        clock = _CLOCK.search(start)
        if clock and _CLOCK.fullmatch(end) and len(joint[0]) > 1:
            return start, start[: clock.start()] + end
    return None


def is_year(cell: str) -> bool:
    return re.fullmatch(r"(?:19|20)\d\d", cell) is not None


def is_dated(cell: str) -> bool:
    """Return whether a cell is a stamp or a span."""
    return stamps.is_stamp(cell) or (len(cell) >= _SHORTEST_SPAN and split_span(cell) is not None)


def zone_of(cells: pa.Array) -> datetime.tzinfo | None:
    """Return the zone of a column of timestamps, or None."""
    named = pa.types.is_timestamp(cells.type) and cells.type.tz
    return pd.Timestamp(0, tz=named).tz if named else None


def read_keys(spec: StampSpec, columns: Mapping[int, pa.Array]) -> Keys:
    cells = [columns[place] for place in spec.places]
    if spec.spelling == Spelling.PARTS:
        keys, codes = _from_parts(cells)
    elif spec.spelling == Spelling.MONTH:
        keys, codes = _from_parts([pa.array(np.full(len(cells[0]), ANY_YEAR)), cells[0]])
    elif spec.spelling == Spelling.CLOCK:
        any_day = Keys(np.array([MIDNIGHT]), np.zeros(len(cells[0]), np.int32))
        keys, codes = _with_clock(any_day, cells[0], spec)
    else:
        found, codes = distinct(cells[0])
        keys = column_keys(found, spec.spelling)
        if len(cells) > 1:
            keys, codes = _with_clock(Keys(keys, codes), cells[1], spec)
        if len(cells) > 2:
            keys, codes = _with_minute(Keys(keys, codes), cells[2])
    dated = keys != NO_STAMP
    if spec.midnight_ends_day:
        keys = np.where(dated & (stamps.seconds_of(keys) == 0), keys + 86_400 * stamps.SECOND, keys)
    if spec.offset is not None:
        keys = np.where(dated, stamps.with_offset(keys, spec.offset), keys)
    return Keys(keys, codes)


def column_keys(cells: pa.Array, spelling: Spelling) -> Ints:
    """Return the keys of one column of any type."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("s"))
    if pa.types.is_timestamp(cells.type):
        per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[cells.type.unit]
        ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return stamps.instant_keys(ticks / per_second, 0 if cells.type.tz else NO_OFFSET)
    text = as_text(cells)
    if spelling in (Spelling.SPAN_START, Spelling.SPAN_END):
        side = int(spelling == Spelling.SPAN_END)
        text = pa.array(
            [(split_span(cell) or ("", ""))[side] for cell in text.to_pylist()], pa.string()
        )
    elif spelling == Spelling.DIGITS:
        text = pc.replace_substring_regex(text, r"^\s*(\d\d?)\.(\d{4})\s*$", r"\2-\1")
        text = pc.replace_substring_regex(text, r"^\s*(\d{4})(\d\d)\s*$", r"\1-\2")
        text = pc.replace_substring_regex(text, r"^\s*(\d{4})(\d\d)(\d\d)", r"\1-\2-\3 ")
    elif spelling in (Spelling.EPOCH, Spelling.SERIAL):
        return _counted_keys(text, spelling)
    return stamps.text_keys(text)


def _counted_keys(text: pa.Array, spelling: Spelling) -> Ints:
    text = pc.replace_substring(pc.utf8_trim(text, ' \t"'), ",", ".")
    numeric = pc.match_substring_regex(text, r"^\d+(\.\d*)?([eE]\+?\d+)?$")
    values = pc.if_else(numeric, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.where(values < 1000 * _EPOCH_SIZES[-1], values, np.nan)
    if spelling == Spelling.SERIAL:
        return stamps.instant_keys((values - SERIAL_OF_1970) * 86_400, NO_OFFSET)
    return stamps.instant_keys(values / 1000.0 ** np.searchsorted(_EPOCH_SIZES, values), 0)


def _with_clock(dates: Keys, cells: pa.Array, spec: StampSpec) -> Keys:
    texts, codes = distinct_texts(cells)
    # A range is its start, and a bare number is an hour.
    texts = [
        re.sub(r"^(\d\d?[:h]\d\d) ?(?:[-\u2013]|to) ?\d.*", r"\1", text) or "?" for text in texts
    ]
    if spec.clock_is_hhmm:
        texts = [text.zfill(4) for text in texts]
    if spec.slot_minutes:
        minutes = [(part_number(text) - 1) * spec.slot_minutes for text in texts]
        texts = [
            f"{start // 60:02}:{start % 60:02}" if 0 <= start < 1440 else "?" for start in minutes
        ]
    clocks = stamps.text_keys(pa.array([f"{_ANY_DAY} {text}" for text in texts], pa.string()))
    of_date, of_clock, codes = paired(dates.codes, codes, len(clocks))
    days, times = dates.keys[of_date], clocks[of_clock]
    # A date may come with a midnight and an offset of its own.
    keys = days + np.where(days % stamps.SECOND, times - times % stamps.SECOND, times) - MIDNIGHT
    return Keys(np.where((days == NO_STAMP) | (times == NO_STAMP), NO_STAMP, keys), codes)


def _with_minute(hours: Keys, cells: pa.Array) -> Keys:
    texts, codes = distinct_texts(cells)
    of_hour, of_minute, codes = paired(hours.codes, codes, len(texts))
    keys = hours.keys[of_hour]
    minutes = np.array(list(map(part_number, texts)), np.int64)[of_minute]
    valid = (keys != NO_STAMP) & (minutes >= 0) & (minutes < 60)
    return Keys(np.where(valid, keys + 60 * minutes * stamps.SECOND, NO_STAMP), codes)


def part_number(cell: str) -> int:
    """Return the number of a part of a date, which may be a month's name, or -1."""
    whole = re.fullmatch(r"([0-9]{1,4})(?:[.,]0*)?", cell)
    return int(whole[1]) if whole else month_number(cell) or -1


def _from_parts(cells: list[pa.Array]) -> Keys:
    codes = np.zeros(len(cells[0]), np.int32)
    parts: list[Ints] = []
    for column in cells:
        texts, own = distinct_texts(column)
        earlier, latest, codes = paired(codes, own, len(texts))
        parts = [
            *(part[earlier] for part in parts),
            np.array(list(map(part_number, texts)), np.int64)[latest],
        ]
    first_of_each = (1, 1, 0, 0)
    parts += [np.full_like(parts[0], first) for first in first_of_each[len(parts) - 1 :]]
    year, month, day, hour, minute = parts
    seconds = np.where((minute >= 0) & (minute < 60), 3600 * hour + 60 * minute, -1)
    return Keys(stamps.part_keys(year, month, day, seconds), codes)
