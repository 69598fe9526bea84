"""What parsing saw in the rows of a table, besides their values."""

import datetime
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from aquamotif.io.cells.numbers import Sign
from aquamotif.io.sources.table import Fault

MOST_UNREADABLE = 0.05
"""A table with a larger share of unreadable cells, and more than a handful, is refused."""
HANDFUL = 5
MOST_EXAMPLES = 10
MOST_ODD_ROWS = 100_000
"""Enough for a header above each meter of a city."""


class Cell(NamedTuple):
    line: int
    """From 0."""
    column: str
    text: str


class OddRow(NamedTuple):
    """A row that is no reading. It may be a footer, a title or another header."""

    line: int
    cells: list[str]


@dataclass(kw_only=True)
class Observed:
    """Of some consecutive rows. Lines count from the first of them."""

    n_lines: int = 0
    n_values: int = 0
    n_unreadable: int = 0
    n_errors: int = 0
    """Those of them that a spreadsheet marks as errors. They say nothing against the spec."""
    unreadable: list[Cell] = field(default_factory=list)
    """The first few."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The rows, by why."""
    signs: dict[Sign, Cell] = field(default_factory=dict)
    n_doubtful: int = 0
    units: dict[str, Cell] = field(default_factory=dict)
    """Each spelling of a row's own unit that has a value."""
    n_only_in_twin: int = 0
    """The rows with water in a column that was taken to repeat the values, and none in those."""
    odd_rows: list[OddRow] = field(default_factory=list)
    fault: Fault | None = None
    zone: datetime.tzinfo | None = None
    """The zone that typed stamps carry."""
    latest: set[int] = field(default_factory=set)
    """The keys of the stamps that may be the latest, whatever the order of day and month."""

    def absorb(self, later: "Observed") -> None:
        """Add what was seen in the rows that follow."""

        def moved(cell: Cell) -> Cell:
            return cell._replace(line=cell.line + self.n_lines)

        self.unreadable += map(moved, later.unreadable[: MOST_EXAMPLES - len(self.unreadable)])
        for sign, cell in later.signs.items():
            self.signs.setdefault(sign, moved(cell))
        for spelling, cell in later.units.items():
            self.units.setdefault(spelling, moved(cell))
        for row in later.odd_rows[: MOST_ODD_ROWS - len(self.odd_rows)]:
            self.odd_rows.append(OddRow(row.line + self.n_lines, row.cells))
        if later.fault and not self.fault:
            self.fault = Fault(later.fault.line + self.n_lines, *later.fault.parts)
        self.zone = self.zone or later.zone
        self.latest |= later.latest
        self.n_lines += later.n_lines
        self.n_values += later.n_values
        self.n_unreadable += later.n_unreadable
        self.n_errors += later.n_errors
        self.n_doubtful += later.n_doubtful
        self.n_only_in_twin += later.n_only_in_twin
        self.left_out += later.left_out

    @property
    def is_mostly_unreadable(self) -> bool:
        return self.is_many(self.n_unreadable - self.n_errors)

    def is_many(self, count: int) -> bool:
        """Return whether so many cells are too many to be set aside with a note."""
        return count > max(
            MOST_UNREADABLE * (self.n_values + count), HANDFUL if self.n_values else 0
        )
