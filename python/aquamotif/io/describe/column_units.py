"""Each column's unit: from its header, its cells, a column of units or a title."""

import re
from dataclasses import dataclass, replace

from aquamotif._base.errors import InputError, Option
from aquamotif.data.units import GALLON, Unit, is_power_of_ten, parse_factor, parse_unit, ratio
from aquamotif.io.describe.columns import Column, Holds, Sample
from aquamotif.io.describe.headers import Header, says
from aquamotif.io.describe.questions import shown
from aquamotif.io.describe.unit_words import AMBIGUOUS, is_foreign, may_be_amount
from aquamotif.io.options import NO_UNIT, Options
from aquamotif.io.sources.table import Rows

_MOST_UNITS = 12
_LONGEST_TITLE = 200
_MOST_TITLE_CELLS = 8


@dataclass(frozen=True)
class ColumnUnit:
    """What is known of the unit of a column of numbers."""

    unit: Unit | None = None
    """Its own, or the first of those that its rows have."""
    doubt: str | None = None
    """What was not understood."""
    column: Column | None = None
    """The column that gives each row's."""
    in_cells: bool = False
    is_foreign: bool = False
    is_from_title: bool = False

    @property
    def is_named(self) -> bool:
        """Whether the column itself is said to hold an amount."""
        return (self.unit is not None or self.doubt is not None) and not self.is_from_title

    @property
    def is_water(self) -> bool:
        return self.unit is not None and self.unit.is_water

    @property
    def is_energy(self) -> bool:
        return self.unit is not None and not self.unit.is_water

    @property
    def is_flow(self) -> bool:
        return self.unit is not None and self.unit.seconds is not None

    @property
    def is_bare_gallon(self) -> bool:
        return self.unit is not None and self.unit.amount == GALLON

    @property
    def is_by_row(self) -> bool:
        return self.column is not None or self.in_cells


def holds_units(column: Column) -> bool:
    if column.holds != Holds.TEXT or column.n_distinct > _MOST_UNITS or column.header.is_id:
        return False
    spellings = set(column.filled)
    n_known = sum(parse_unit(cell) is not None for cell in spellings)
    n_others = sum(
        cell.lower() in AMBIGUOUS or (is_foreign(cell) and len(cell) > 1) for cell in spellings
    )
    if not column.header.says("unit"):
        return n_known > 0 and n_known + n_others == len(spellings)
    # A unit may also be a flat, such as 4A.
    first = column.filled[0]
    is_one_word = len(spellings) == 1 and not re.search(r"^\d|\d.?$", first)
    return n_known + n_others > 0 or is_one_word


def unit_in_title(row: list[str]) -> ColumnUnit:
    """Return what a row above the header says of the values' unit."""
    cells = [cell[:_LONGEST_TITLE] for cell in row if cell][:_MOST_TITLE_CELLS]
    found = list(map(_after_label, cells, [*cells[1:], ""]))
    if not any(says(cell, "measure") for cell in cells):
        found += map(_in_sentence, cells)
    return next((replace(own, is_from_title=True) for own in found if own), ColumnUnit())


def _after_label(cell: str, next_cell: str) -> ColumnUnit | None:
    """Read a title such as "Unit: m3" or "Multiplier: 10", in one cell or in two."""
    label, _, after = cell.partition(":")
    said = after.strip() or next_cell
    names_unit = Header(label).is_about("unit") and not says(label, "measure", "id")
    if names_unit and said and not said.isdigit():
        if unit := parse_unit(said):
            return ColumnUnit(unit)
        if may_be_amount(said):
            return ColumnUnit(doubt=said)
    if Header(label).is_about("factor") and parse_factor(said) not in (None, 1):
        return ColumnUnit(doubt=f"{label} {said}")
    return None


def _in_sentence(cell: str) -> ColumnUnit | None:
    """Read a title such as "Daily use in litres" or "All figures in thousands"."""
    named = Header(cell).named_unit
    # The number in "Total: 1,234 m3" is no factor.
    has_amount = re.search(r"\d[\d.,]* ?[^\W\d]", named.doubt or "") is not None
    if named.unit and not has_amount:
        return ColumnUnit(named.unit, named.doubt)
    ending = re.search(r"(?i)\bin (\S+)\W*$", cell)
    if ending and not ending[1].isdigit() and is_power_of_ten(parse_factor(ending[1]) or 0):
        return ColumnUnit(doubt=ending[0])
    return None


def names_factor(row: list[str]) -> bool:
    """Return whether a row of text says that the values are in thousands or the like."""
    return _has_factor(unit_in_title(row))


def _has_factor(title: ColumnUnit) -> bool:
    return any(map(parse_factor, _said(title).split()))


def _said(title: ColumnUnit) -> str:
    return str(title.unit) if title.unit else title.doubt or ""


def unit_in_titles(titles: Rows) -> ColumnUnit:
    found = [own for own in dict.fromkeys(map(unit_in_title, titles)) if own.is_from_title]
    if len(found) > 1:
        each = " and ".join(own.doubt or str(own.unit) for own in found)
        return ColumnUnit(doubt=each, is_from_title=True)
    return found[0] if found else ColumnUnit()


def _of_spellings(spellings: list[str], options: Options) -> ColumnUnit:
    """Return the unit that rows with their own units are brought to. Water goes before energy."""
    units = [unit for spelling in spellings if (unit := parse_unit(spelling))]
    unknown = [word for word in spellings if not parse_unit(word) and may_be_amount(word)]
    wanted = options.named_unit
    units.sort(key=lambda unit: (not wanted or ratio(unit, wanted) is None, not unit.is_water))
    if not units and not unknown:
        return ColumnUnit(is_foreign=True)
    return ColumnUnit(next(iter(units), None), next(iter(unknown), None))


def _owners(unit_column: Column, numeric: list[Column]) -> list[Column]:
    """Return the columns that a column of units is for: "Read_Unit" is for "Read"."""
    words = {
        word
        for word in unit_column.header.words.split()
        if not says(word, "unit", "filler") and word != "measure"
    }

    def shared(column: Column) -> float:
        own = set(column.header.words.split())
        return len(words & own) / max(len(words | own), 1)

    best = max(map(shared, numeric), default=0)
    return [column for column in numeric if shared(column) == best] if best else []


def find_units(
    numeric: list[Column], unit_columns: list[Column], step: float, sample: Sample
) -> dict[Column, ColumnUnit]:
    owned = {owner: column for column in unit_columns for owner in _owners(column, numeric)}
    general = [
        column
        for column in unit_columns
        if column not in owned.values() and not column.header.says("measure")
    ]
    title = unit_in_titles(sample.titles)
    unknowns = {column.header.named_unit.unknown for column in numeric} - {None}
    # Words in brackets that differ from column to column belong to the meters' names.
    brackets_hold_unit = len(unknowns) == 1
    units = {}
    for column in numeric:
        unit_column = owned.get(column) or _nearest(general, column)
        own = _own_unit(column, unit_column, step, sample.options)
        unknown = column.header.named_unit.unknown
        if unknown and brackets_hold_unit and own == ColumnUnit(own.unit):
            own = replace(own, doubt=unknown)
        units[column] = _under_title(own, title)
    return units


def _nearest(unit_columns: list[Column], column: Column) -> Column | None:
    """Of several columns of units, the one that follows a value is likeliest to be its own."""

    def remoteness(other: Column) -> tuple[bool, int]:
        return other.place != column.place + 1, abs(other.place - column.place)

    return min(unit_columns, key=remoteness, default=None)


def _own_unit(
    column: Column, unit_column: Column | None, step: float, options: Options
) -> ColumnUnit:
    if column.header.named_unit.is_foreign:
        return ColumnUnit(is_foreign=True)
    if column.cell_units:
        return replace(_of_spellings(column.cell_units, options), in_cells=True)
    own = _in_header(column.header, step)
    if unit_column is None or own.doubt:
        return own
    by_row = _of_spellings(list(dict.fromkeys(unit_column.filled)), options)
    return replace(by_row, column=unit_column) if own.unit in (None, by_row.unit) else own


def _in_header(header: Header, step: float) -> ColumnUnit:
    """An amount per day is a plain volume in a table of days, and else a flow."""
    named = header.named_unit
    if named.unit and named.per not in (None, step):
        return ColumnUnit(replace(named.unit, seconds=named.per))
    if named.unit and named.maybe_per not in (None, step):
        return ColumnUnit(named.unit, doubt=header.text)
    return ColumnUnit(named.unit, named.doubt)


def _under_title(own: ColumnUnit, title: ColumnUnit) -> ColumnUnit:
    """A title's unit is for the columns without one. Its factor may be on top of the others'."""
    if own == ColumnUnit():
        return title
    is_same = own.unit and title.unit and ratio(own.unit, title.unit) == 1
    if own.is_foreign or own.is_by_row or is_same:
        return own
    return replace(own, doubt=_said(title)) if _has_factor(title) else own


def settled(found: ColumnUnit, column: Column, sample: Sample) -> Unit | None:
    """Return the unit of a column of values, or None if it names none. Ask about a doubt."""
    options = sample.options
    if found.doubt and options.unit is None:
        raise InputError(
            f"{sample.name}: {found.doubt!r} is not understood as the unit of {shown(column)}; "
            "say what it is with ",
            Option("unit"),
            ", such as m3, kgal, million gallons, 10 L or L/s, or take the values as they are with ",
            Option("unit", NO_UNIT),
        )
    unit = found.unit
    if unit is None or (found.doubt and not found.is_by_row):
        return None
    if options.kind in ("volume", "register"):
        return replace(unit, seconds=None)
    # Under the header "Flow (m3)", unit="m3/h" adds the time that it lacks.
    given = options.named_unit
    if given and given.seconds and ratio(unit, replace(given, seconds=None)) == 1:
        return given
    return unit
