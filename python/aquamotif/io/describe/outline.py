"""Where in a grid of cells the titles, the header and the rows of data are."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from aquamotif._base.errors import InputError
from aquamotif.data.units import parse_unit
from aquamotif.io.cells.months import month_number
from aquamotif.io.cells.numbers import is_number
from aquamotif.io.cells.stamps import is_stamp
from aquamotif.io.cells.text import is_blank
from aquamotif.io.cells.times import is_dated, is_year
from aquamotif.io.describe.columns import MOST_LEADING
from aquamotif.io.describe.headers import says
from aquamotif.io.describe.unit_words import is_foreign
from aquamotif.io.sources.table import Rows, Table

_MOST_TITLE_ROWS = 100
OUTLINE_ROWS = 130
"""All titles, the header and some rows below it."""
_ROWS_BELOW = 20
_LAST_COLUMNS = 40
_SEVERAL_DATES = 4
"""Fewer in a row may be a title's period, or a reading's start and end."""


class NoReadings(InputError):
    """A table is empty, or has only a header."""


@dataclass(frozen=True, kw_only=True)
class Outline:
    titles: Rows
    names: tuple[str, ...]
    """One for each column, and empty if there is no header."""
    header: list[str]
    """The row of the header as it stands."""
    first_row: int
    is_across: bool
    date_place: int | None
    """The column that has a date in each row of data, if there is one."""

    def data_in(self, rows: Rows) -> Rows:
        """Return those of some rows that hold data, each with a cell for every column."""
        width = len(self.names)
        filled = [padded(row, width) for row in rows if any(row)]
        if self.date_place is None:
            return [row for row in filled if row != self.header and _has_numbers(row)]
        return [row for row in filled if is_dated(row[self.date_place])]


class _Places(NamedTuple):
    header: int | None
    body: list[int]
    """The rows of data."""
    date_place: int | None = None


def padded(row: list[str], width: int) -> list[str]:
    return row if len(row) == width else [*row, *[""] * width][:width]


def _n_filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _filled_below(rows: Rows, header: int) -> list[int]:
    return [n for n in range(header + 1, len(rows)) if any(rows[n])]


def _has_numbers(row: list[str]) -> bool:
    """Look at some cells throughout a long row, and at its last ones."""
    spread = row[:: len(row) // MOST_LEADING + 1]
    return any(map(is_number, spread + row[-_LAST_COLUMNS:]))


def find_outline(table: Table, rows: Rows) -> Outline:
    """Find the outline of a table from its first rows, whose cells have no padding."""
    rows = rows[:OUTLINE_ROWS]
    if not any(map(any, rows)):
        raise NoReadings(f"{table.name} is empty")
    top = rows[: 1 if table.has_names else _MOST_TITLE_ROWS]
    of_times = next((n for n in range(len(top)) if _is_header_of_times(rows[n:])), None)
    if of_times is not None or table.has_names:
        places = _Places(of_times or 0, _filled_below(rows, of_times or 0))
    else:
        places = _header_and_body(rows)
    header, body, date_place = places
    if not body:
        # Several rows of text get an error that shows them, and one is a remark such as "no data".
        body = _filled_below(rows, header or 0)
        if len(body) <= 1:
            raise NoReadings(f"{table.name} has a header and no readings")

    names = [] if header is None else rows[header]
    first_row = body[0] if header is None else header + 1
    n_titles = first_row if header is None else header
    if header and _names_groups(rows[header - 1], names):
        names = _under_groups(rows[header - 1], names)
        n_titles -= 1
    if header is not None and first_row < body[0] and _names_units(rows[first_row]):
        units = padded(rows[first_row], len(names))
        names = [
            f"{name} ({unit.strip('()[]')})" if unit else name
            for name, unit in zip(names, units, strict=True)
        ]
        first_row += 1
    n_named = max((place + 1 for place, name in enumerate(names) if name), default=0)
    if table.separator == "," and n_named and any(rows[body[0]][len(names) :]):
        raise InputError(
            f"{table.name}, line {table.lines_before + body[0] + 1}: there are more cells than the header "
            "has names; are decimal commas written without quotes?"
        )
    width = max(Counter(len(rows[n]) for n in body).most_common(1)[0][0], n_named)
    return Outline(
        titles=[row for row in rows[:n_titles] if any(row)],
        names=tuple(padded(names, width)),
        header=[] if header is None else rows[header],
        first_row=first_row,
        is_across=of_times is not None,
        date_place=date_place,
    )


def _names_groups(upper: list[str], names: list[str]) -> bool:
    """Return whether the row above the header tells apart columns that have one name."""
    filled = [name for name in names if name]
    return len(set(filled)) < len(filled) and sum(map(bool, upper[1:])) > 1


def _under_groups(upper: list[str], names: list[str]) -> list[str]:
    """Put each name behind its group's, which stands only above the group's first column."""
    joined = []
    group = ""
    for place, name in enumerate(names):
        above = upper[place] if place < len(upper) else ""
        group = above or group
        joined.append(name if place == 0 or group == name else f"{group} {name}".strip())
    return joined


def _is_header_of_times(rows: Rows) -> bool:
    row, below = rows[0], rows[1:_ROWS_BELOW]
    n_months = sum(bool(other and month_number(other[0])) for other in below)
    names_years = any(map(is_year, row[1:2])) and not month_number(row[0])
    has_years_above_months = names_years and n_months >= _SEVERAL_DATES
    return has_years_above_months or _holds_times(row, below)


def _holds_times(row: list[str], below: Rows) -> bool:
    """Return whether a row ends in dates that stand above numbers, and not above more dates."""
    places = [place for place, cell in enumerate(row) if cell][-_LAST_COLUMNS:]
    dated = [place for place in places if is_stamp(row[place])]
    are_few = len(dated) < _SEVERAL_DATES
    if len(dated) < 2 or (are_few and dated != places[-len(dated) :]):
        return False
    # Names such as "Gen 01" and "Gen 02" are one word with a number, which months are not.
    stems = {row[place].rstrip("0123456789") for place in dated}
    are_names = len(stems) == 1 and not any(map(str.isdigit, stems.pop()))
    has_stamps_below = any(is_stamp(cell) for other in below for cell in other[:3])
    if has_stamps_below and (are_names or are_few):
        return False
    under = [
        other[place]
        for other in below
        for place in dated
        if place < len(other) and not is_blank(other[place])
    ]
    return any(map(any, below)) and 2 * sum(map(is_number, under)) >= len(under)


def _rows_of_data(rows: Rows) -> _Places:
    """Return the rows with a date in the likeliest column, or else those with many numbers."""
    numeric = _numeric_rows(rows)
    n_dates = Counter(
        place for row in rows for place, cell in enumerate(row[:MOST_LEADING]) if is_dated(cell)
    )
    if not n_dates:
        return _Places(None, numeric)
    place = max(sorted(n_dates), key=n_dates.__getitem__)
    dated = [n for n, row in enumerate(rows) if place < len(row) and is_dated(row[place])]
    return _Places(None, dated, place) if 2 * len(dated) > len(numeric) else _Places(None, numeric)


def _header_and_body(rows: Rows) -> _Places:
    _, body, place = _rows_of_data(rows)
    if not body:
        return _Places(next(n for n, row in enumerate(rows) if any(row)), [])
    # A title may hold a date too, but a header does not follow two rows of data.
    runs = (a for a, b in pairwise(body) if b == a + 1 and _alike(rows[a], rows[b]))
    first_run = next(runs, body[0])
    usual = Counter(_n_filled(rows[n]) for n in body).most_common(1)[0][0]

    def is_header(n: int) -> bool:
        row = rows[n]
        if n in body or _names_units(row) or _n_filled(row) < max(usual - 1, 2):
            return False
        # Numbers in a header are meters or hours, and the column of the dates has a name or none.
        above_dates = "" if place is None else "".join(row[place : place + 1])
        return not above_dates[:1].isdigit() and not all(map(is_number, row))

    def merit(n: int) -> tuple[int, int, int]:
        return min(_n_filled(rows[n]), usual), _n_words(rows[n]), n

    headers = filter(is_header, range(min(first_run, _MOST_TITLE_ROWS)))
    header = max(headers, key=merit, default=None)
    first = first_run if header is None else header + 1
    return _Places(header, [n for n in body if n >= first], place)


def _alike(row: list[str], other: list[str]) -> bool:
    """Return whether two dated rows could both be data: a title has no numbers beside its date."""
    return all(_n_filled(cells) != 2 or any(map(is_number, cells)) for cells in (row, other))


def _n_words(row: list[str]) -> int:
    return min(sum(bool(cell) and not is_number(cell) for cell in row), 2)


def _numeric_rows(rows: Rows) -> list[int]:
    """Return the rows that could be data where times are numbers too."""
    counts = [sum(map(is_number, row[:MOST_LEADING])) for row in rows]
    usual = Counter(count for count in counts if count).most_common(1)
    return [n for n, count in enumerate(counts) if count and 2 * count >= usual[0][0]]


def _names_units(row: list[str]) -> bool:
    filled = [cell.strip("()[]") for cell in row[1:] if cell]
    if not any(map(parse_unit, filled)) or says(row[0], "time"):
        return False
    return all(parse_unit(cell) or is_foreign(cell) for cell in filled)
