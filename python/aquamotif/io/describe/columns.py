"""A sample of a table, and what each of its columns holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from aquamotif._base.gappy import Floats
from aquamotif.data.units import parse_unit
from aquamotif.io.cells.numbers import is_number
from aquamotif.io.cells.stamps import is_stamp
from aquamotif.io.cells.text import NO_VALUE
from aquamotif.io.cells.times import split_span
from aquamotif.io.describe.headers import Header
from aquamotif.io.describe.unit_words import AMBIGUOUS
from aquamotif.io.options import Options
from aquamotif.io.sources.table import Rows

Keys = NDArray[np.int64]
"""A number for each row of a sample. Rows that agree in some way have the same."""

_CLOCK = re.compile(
    r"\d\d?[:h]\d\d(?:[:.,]\d+)*(?: ?[ap]\.?m\.?| ?uhr)?(?: ?(?:z|(?:[-+\u2013]|to) ?[\d:]+))?|\d\d? ?[ap]m",
    re.I,
)
_PLAIN_NUMBERS = re.compile(r"(?:\d++(?:[.,]\d++)?+(?:e0)?+(?:\n|\Z))++")
_WITH_UNIT = re.compile(r"[-+]?[\d.,' ]*\d\s*([^\W\d_].*)")
_CELLS_JUDGED = 24
MOST_LEADING = 50
"""Times, ids and flags are looked for in so many columns. A wider table has meters after them."""


class Holds(Enum):
    STAMPS = auto()
    SPANS = auto()
    CLOCKS = auto()
    NUMBERS = auto()
    TEXT = auto()
    NOTHING = auto()


@dataclass(eq=False)
class Column:
    place: int
    header: Header
    cells: tuple[str, ...]
    """Without padding. One with a marker for no value is empty."""
    is_folder: bool = False
    numbers: Floats = field(default_factory=lambda: np.zeros(0))
    """If it holds numbers or nothing; NaN where a cell has none."""

    @cached_property
    def filled(self) -> tuple[str, ...]:
        return self.cells if all(self.cells) else tuple(filter(None, self.cells))

    @cached_property
    def holds(self) -> Holds:
        judged = self.filled[:: len(self.filled) // _CELLS_JUDGED + 1]
        if _PLAIN_NUMBERS.fullmatch("\n".join(judged)):
            return Holds.NUMBERS
        kinds: Counter[Holds] = Counter()
        for cell, count in Counter(judged).items():
            kinds[_kind_of(cell)] += count
        return max(kinds, key=lambda kind: (kinds[kind], kind != Holds.TEXT), default=Holds.NOTHING)

    @property
    def is_numeric(self) -> bool:
        return self.holds in (Holds.NUMBERS, Holds.NOTHING)

    @cached_property
    def n_distinct(self) -> int:
        return len(set(self.filled))

    @cached_property
    def keys(self) -> Keys:
        return pd.factorize(np.array(self.cells, object))[0]

    @cached_property
    def n_runs(self) -> int:
        return 1 + int(np.count_nonzero(np.diff(self.keys)))

    @cached_property
    def is_digits(self) -> bool:
        return bool(self.filled) and all(cell.isascii() and cell.isdigit() for cell in self.filled)

    @cached_property
    def known(self) -> Floats:
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.known % 1 == 0).all())

    @cached_property
    def cell_units(self) -> list[str]:
        """The words that follow its numbers, as in "12.5 L"."""
        first = self.filled[:_CELLS_JUDGED]
        if not any(cell[-1].isalpha() or cell.endswith(("m3", "m³")) for cell in first):
            return []
        return list(dict.fromkeys(filter(None, map(_unit_after_number, self.filled))))

    def array(self) -> pa.Array:
        return pa.array(self.cells, pa.string())


def _unit_after_number(cell: str) -> str | None:
    found = _WITH_UNIT.fullmatch(cell)
    if not found:
        return None
    word = found[1]
    stands_apart = " " in cell
    return word if parse_unit(word) or (stands_apart and word.lower() in AMBIGUOUS) else None


def _kind_of(cell: str) -> Holds:
    if cell.isdigit():
        return Holds.NUMBERS
    if is_stamp(cell):
        return Holds.STAMPS
    if is_number(cell) or _unit_after_number(cell):
        return Holds.NUMBERS
    if _CLOCK.fullmatch(cell):
        return Holds.CLOCKS
    return Holds.SPANS if split_span(cell) else Holds.TEXT


def without_markers(rows: Rows, markers: Sequence[str]) -> Rows:
    blanks = NO_VALUE.union(map(str.lower, markers))
    found = {cell for cell in set().union(*rows) if cell and cell.lower() in blanks}
    if not found:
        return rows
    return [["" if cell in found else cell for cell in row] for row in rows]


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Rows from the start, the middle and the end of one table, or of several with one header."""

    name: str
    stem: str
    columns: list[Column]
    origins: Keys
    """Each row's table."""
    is_whole: bool
    """Whether these are all of their rows."""
    titles: list[list[str]]
    is_across: bool
    """Whether the header holds the times."""
    options: Options

    @property
    def n_rows(self) -> int:
        return len(self.origins)

    @cached_property
    def has_header(self) -> bool:
        return any(column.header.text for column in self.columns)


def leading(columns: list[Column]) -> list[Column]:
    """Return the first columns, and those of the folders, which come last."""
    later = columns[MOST_LEADING:]
    return columns[:MOST_LEADING] + [column for column in later if column.is_folder]


def combined(*keys: Keys) -> Keys:
    """Return keys that are the same where all of these are."""
    result = keys[0]
    for more in keys[1:]:
        result = pd.factorize(result * (more.max(initial=0) + 1) + more)[0]
    return result


def n_repeats(keys: Keys) -> int:
    return len(keys) - len(np.unique(keys))
