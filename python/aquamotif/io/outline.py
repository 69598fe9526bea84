"""Where in a grid of cells the header and the rows of data are."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from aquamotif._base.errors import InputError
from aquamotif.data.units import parse_unit
from aquamotif.io.columns import Column
from aquamotif.io.headers import Header
from aquamotif.io.numbers import bare, is_blank, is_number
from aquamotif.io.stamps import is_stamp
from aquamotif.io.tables import Table

_MOST_TITLE_ROWS = 100


class NoTimeColumn(InputError):
    """The table has no dates, so it is not a meter export."""


@dataclass(frozen=True)
class Outline:
    first_row: int
    width: int
    columns: list[Column]
    across: bool
    """Whether the header holds the times."""


def find_outline(table: Table) -> Outline:
    rows = [[bare(cell) for cell in row] for row in table.head]
    if not any(map(any, rows)):
        raise NoTimeColumn(f"{table.name} is empty")
    top = rows[: 1 if table.has_names else _MOST_TITLE_ROWS]
    header = next((n for n, row in enumerate(top) if _holds_times(row, rows[n + 1 :][:20])), None)
    if across := header is not None:
        body = [n for n in range(header + 1, len(rows)) if any(rows[n])]
    elif table.has_names:
        header, body = 0, [n for n in range(1, len(rows)) if any(rows[n])]
    else:
        header, body = _header_and_body(rows)
    if not body:
        raise NoTimeColumn(f"{table.name} has a header and no readings")

    names = [] if header is None else rows[header]
    first_row = body[0] if header is None else header + 1
    if header is not None and first_row < body[0] and _names_units(rows[first_row]):
        units = [*rows[first_row], *[""] * len(names)]
        names = [f"{n} ({u.strip('()[]')})" if u else n for n, u in zip(names, units, strict=False)]
        first_row += 1
    width = Counter(len(rows[n]) for n in body).most_common(1)[0][0]
    n_named = max((place + 1 for place, name in enumerate(names) if name), default=0)
    if table.separator == "," and n_named and any(any(rows[n][len(names) :]) for n in body[:1]):
        raise InputError(
            f"{table.name}, line {body[0] + 1}: there are more cells than the header has names; "
            "are decimal commas written without quotes?"
        )
    width = max(width, n_named)
    cells = zip(*([*rows[n], *[""] * width][:width] for n in body), strict=True)
    names = [*names, *[""] * width]
    columns = [
        Column(place, Header(names[place]), list(column)) for place, column in enumerate(cells)
    ]
    return Outline(first_row, width, columns, across)


def _holds_times(row: list[str], below: list[list[str]]) -> bool:
    """Return whether a row ends in dates that stand above numbers, and not above more dates."""
    places = [place for place, cell in enumerate(row) if cell][-40:]
    dated = [place for place in places if is_stamp(row[place])]
    if len(dated) < 2 or (len(dated) < 4 and dated != places[-len(dated) :]):
        return False
    under = [
        r[place] for r in below for place in dated if place < len(r) and not is_blank(r[place])
    ]
    first = next((r for r in below if any(r)), [])
    titled = any(r and is_stamp(cell) for r in below for cell in r[:3]) and len(dated) < 4
    return bool(first) and not titled and 2 * sum(map(is_number, under)) >= len(under)


def _header_and_body(rows: list[list[str]]) -> tuple[int | None, list[int]]:
    dated = Counter(
        place for row in rows[:300] for place, cell in enumerate(row[:50]) if is_stamp(cell)
    )
    for place in sorted(dated, key=lambda place: (-dated[place], place))[:1]:
        body = [n for n, row in enumerate(rows) if place < len(row) and is_stamp(row[place])]
        if 2 * len(body) > len(_numeric_rows(rows)):
            break
    else:
        place, body = None, _numeric_rows(rows)
    if not body:
        return next(n for n, row in enumerate(rows) if any(row)), []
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
    return header, [
        n
        for n in body
        if n > (-1 if header is None else header) and (header is not None or n >= in_run)
    ]


def _alike(row: list[str], other: list[str]) -> bool:
    """Return whether two dated rows could both be data: a title has no numbers beside its date."""
    return all(
        any(map(is_number, cells)) or sum(map(bool, cells)) == 1 for cells in (row, other)
    ) or (len(row) == len(other) > 2)


def _n_words(row: list[str]) -> int:
    return min(sum(bool(cell) and not is_number(cell) for cell in row), 2)


def _numeric_rows(rows: list[list[str]]) -> list[int]:
    """Return the rows that could be data where times are numbers too."""
    counts = [sum(map(is_number, row[:50])) for row in rows]
    usual = Counter(count for count in counts if count).most_common(1)
    return [n for n, count in enumerate(counts) if count and 2 * count >= usual[0][0]]


def _names_units(row: list[str]) -> bool:
    filled = [cell.strip("()[]") for cell in row[1:] if cell]
    return (
        bool(filled)
        and not (row[0] and Header(row[0]).says("time"))
        and all(map(parse_unit, filled))
    )
