"""Where in a grid of cells the titles, the header and the rows of data are."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from aquamotif._base.errors import InputError
from aquamotif.data.units import parse_unit
from aquamotif.io.cells.numbers import is_number
from aquamotif.io.cells.stamps import is_stamp
from aquamotif.io.cells.text import is_blank
from aquamotif.io.cells.times import split_span
from aquamotif.io.describe.headers import says
from aquamotif.io.describe.unit_words import is_foreign
from aquamotif.io.sources.table import Rows, Table

_MOST_TITLE_ROWS = 100
OUTLINE_ROWS = 130
"""All titles, the header and some rows below it."""
_ROWS_BELOW = 20
_LAST_COLUMNS = 40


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
        padded = (
            row if len(row) == width else [*row, *[""] * width][:width] for row in rows if any(row)
        )
        if self.date_place is None:
            return [
                row
                for row in padded
                if row != self.header and any(map(is_number, row[:: width // 50 + 1] + row[-50:]))
            ]
        return [row for row in padded if _is_dated(row[self.date_place])]


def find_outline(table: Table, rows: Rows) -> Outline:
    """Find the outline of a table from its first rows, whose cells have no padding."""
    rows = rows[:OUTLINE_ROWS]
    if not any(map(any, rows)):
        raise NoReadings(f"{table.name} is empty")
    top = rows[: 1 if table.has_names else _MOST_TITLE_ROWS]
    header = next(
        (n for n, row in enumerate(top) if _holds_times(row, rows[n + 1 :][:_ROWS_BELOW])), None
    )
    is_across = header is not None
    date_place = None
    if is_across or table.has_names:
        header = header or 0
        body = [n for n in range(header + 1, len(rows)) if any(rows[n])]
    else:
        header, body, date_place = _header_and_body(rows)
    if not body:
        if header is not None and sum(map(any, rows[header + 1 :])) > 1:
            body = [n for n in range(header + 1, len(rows)) if any(rows[n])]
        else:
            raise NoReadings(f"{table.name} has a header and no readings")

    names = [] if header is None else rows[header]
    first_row = body[0] if header is None else header + 1
    n_titles = first_row if header is None else header
    if header and _names_groups(rows[header - 1], names):
        names = _under_groups(rows[header - 1], names)
        n_titles -= 1
    if header is not None and first_row < body[0] and _names_units(rows[first_row]):
        units = [*rows[first_row], *[""] * len(names)]
        names = [
            f"{name} ({unit.strip('()[]')})" if unit else name
            for name, unit in zip(names, units, strict=False)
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
        names=tuple([*names, *[""] * width][:width]),
        header=[] if header is None else rows[header],
        first_row=first_row,
        is_across=is_across,
        date_place=date_place,
    )


def _is_dated(cell: str) -> bool:
    return is_stamp(cell) or (len(cell) > 15 and split_span(cell) is not None)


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


def _holds_times(row: list[str], below: Rows) -> bool:
    """Return whether a row ends in dates that stand above numbers, and not above more dates."""
    places = [place for place, cell in enumerate(row) if cell][-_LAST_COLUMNS:]
    dated = [place for place in places if is_stamp(row[place])]
    if len(dated) < 2 or (len(dated) < 4 and dated != places[-len(dated) :]):
        return False
    # Names such as "Gen 01" and "Gen 02" are one word with a number, which months are not.
    stems = {row[place].rstrip("0123456789") for place in dated}
    are_names = len(stems) == 1 and not any(map(str.isdigit, stems.pop()))
    has_stamps_below = any(is_stamp(cell) for other in below for cell in other[:3])
    if has_stamps_below and (are_names or len(dated) < 4):
        return False
    under = [
        other[place]
        for other in below
        for place in dated
        if place < len(other) and not is_blank(other[place])
    ]
    return any(map(any, below)) and 2 * sum(map(is_number, under)) >= len(under)


def _header_and_body(rows: Rows) -> tuple[int | None, list[int], int | None]:
    """Return the row of the header, those of the data, and the column by whose dates they are known."""
    dated = Counter(
        place for row in rows[:300] for place, cell in enumerate(row[:50]) if _is_dated(cell)
    )
    for place in sorted(dated, key=lambda place: (-dated[place], place))[:1]:
        body = [n for n, row in enumerate(rows) if place < len(row) and _is_dated(row[place])]
        if 2 * len(body) > len(_numeric_rows(rows)):
            break
    else:
        place, body = None, _numeric_rows(rows)
    if not body:
        return next(n for n, row in enumerate(rows) if any(row)), [], None
    # A title may hold a date too, but a header does not follow two rows of data.
    in_run = next(
        (a for a, b in pairwise(body) if b == a + 1 and _alike(rows[a], rows[b])),
        body[0],
    )
    usual = Counter(sum(map(bool, rows[n])) for n in body).most_common(1)[0][0]

    def is_header(n: int) -> bool:
        if (
            n in body[:_MOST_TITLE_ROWS]
            or _names_units(rows[n])
            or sum(map(bool, rows[n])) < max(usual - 1, 2)
        ):
            return False
        # Numbers in a header are meters or hours, and the column of the dates has a name or none.
        named = (
            place is None or place >= len(rows[n]) or not any(map(str.isdigit, rows[n][place][:1]))
        )
        return named and not all(is_number(cell) for cell in rows[n])

    headers = [n for n in range(min(in_run, _MOST_TITLE_ROWS)) if is_header(n)]
    header = max(
        headers,
        key=lambda n: (min(sum(map(bool, rows[n])), usual), _n_words(rows[n]), n),
        default=None,
    )
    return (
        header,
        [
            n
            for n in body
            if n > (-1 if header is None else header) and (header is not None or n >= in_run)
        ],
        place,
    )


def _alike(row: list[str], other: list[str]) -> bool:
    """Return whether two dated rows could both be data: a title has no numbers beside its date."""
    counts = [sum(map(bool, cells)) for cells in (row, other)]
    have_numbers = [any(map(is_number, cells)) for cells in (row, other)]
    return all(has or count != 2 for has, count in zip(have_numbers, counts, strict=True))


def _n_words(row: list[str]) -> int:
    return min(sum(bool(cell) and not is_number(cell) for cell in row), 2)


def _numeric_rows(rows: Rows) -> list[int]:
    """Return the rows that could be data where times are numbers too."""
    counts = [sum(map(is_number, row[:50])) for row in rows]
    usual = Counter(count for count in counts if count).most_common(1)
    return [n for n, count in enumerate(counts) if count and 2 * count >= usual[0][0]]


def _names_units(row: list[str]) -> bool:
    filled = [cell.strip("()[]") for cell in row[1:] if cell]
    return (
        bool(filled)
        and not (row[0] and says(row[0], "time"))
        and all(parse_unit(cell) or is_foreign(cell) for cell in filled)
        and any(map(parse_unit, filled))
    )
