"""What each column of a table holds, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from aquamotif._base.errors import InputError
from aquamotif.data.units import parse_unit
from aquamotif.io.headers import Header
from aquamotif.io.numbers import is_blank, is_number
from aquamotif.io.stamps import is_stamp

_CLOCK = re.compile(
    r"\d\d?[:h]\d\d(?:[:.,]\d+)*(?: ?[ap]\.?m\.?| ?uhr)?(?: ?(?:z|[-+\u2013] ?[\d:]+))?", re.I
)
ESTIMATED = (
    r"(?i)^\s*(e|s|.*(estim|sch.{1,2}tz|geschat|stimat|interpol|substitut|ersatz).*|est\.?)\s*$"
)
"""The values of a status column that call a reading an estimate."""


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    header: Header
    cells: list[str]

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if not is_blank(cell)]

    @cached_property
    def holds(self) -> str:
        """One of "stamps", "clocks", "numbers", "text" and "nothing"."""
        sample = self.filled[:: len(self.filled) // 50 + 1]
        kinds = Counter(map(_kind_of, sample))
        return max(kinds, key=lambda kind: (kinds[kind], kind != "text"), default="nothing")

    @cached_property
    def n_distinct(self) -> int:
        return len(set(self.filled))

    @property
    def may_be_id(self) -> bool:
        amounts = any(is_number(cell) and not cell.isdigit() for cell in self.filled[:200])
        named = self.holds != "nothing" and self.header.is_id
        return named or self.holds == "text" or (self.holds == "numbers" and not amounts)

    @property
    def counts_rows(self) -> bool:
        if len(self.cells) < 3 or not all(cell.isascii() and cell.isdigit() for cell in self.cells):
            return False
        numbers = [int(cell[:18]) for cell in self.cells]
        return numbers == list(range(numbers[0], numbers[0] + len(numbers)))

    @property
    def holds_units(self) -> bool:
        if self.holds != "text" or self.n_distinct > 6 or self.header.is_id:
            return False
        known = [parse_unit(cell) is not None for cell in set(self.filled)]
        return all(known) or (any(known) and self.header.says("unit"))

    @property
    def holds_flags(self) -> bool:
        if self.header.says("flag") and not self.header.says("time"):
            return self.holds != "numbers" or self.n_distinct <= 2
        estimates = any(
            re.match(ESTIMATED, cell) and len(cell) > 1 for cell in set(self.filled[:500])
        )
        return self.holds == "text" and self.n_distinct <= 5 and estimates and not self.header.is_id

    def __str__(self) -> str:
        return repr(self.header.text) if self.header.text else f"column {self.place}"


def _kind_of(cell: str) -> str:
    if is_stamp(cell):
        return "stamps"
    return "numbers" if is_number(cell) else "clocks" if _CLOCK.fullmatch(cell) else "text"


def find_column(choice: object, columns: list[Column], option: str, name: str) -> Column:
    """Return the column that an option names, by its header in any case or its position from 0."""
    wanted = str(choice).strip()
    for same in (
        lambda column: column.header.text == wanted,
        lambda column: (
            wanted.casefold() in (column.header.text.casefold(), column.header.name.casefold())
        ),
        lambda column: str(column.place) == wanted,
    ):
        if found := next(filter(same, columns), None):
            return found
    raise InputError(f"{name} has no column {choice!r} for {option}=; it has {listing(columns)}")


def listing(items: list[Column] | list[str]) -> str:
    shown = ", ".join(str(item)[:40] for item in items[:8])
    return f"{shown} and {len(items) - 8:,} more" if len(items) > 8 else shown or "none"


def narrowed(columns: list[Column], *tests: Callable[[Column], object]) -> list[Column]:
    """Keep the columns that pass each test in turn, skipping a test that none passes."""
    for test in tests:
        columns = list(filter(test, columns)) or columns
    return columns
