"""Each column's unit: from its header, its cells, a column of units or a title."""

import re
from dataclasses import dataclass, replace

from aquamotif._base.errors import InputError, Option
from aquamotif.data.units import Unit, is_power_of_ten, parse_factor, parse_unit, ratio
from aquamotif.io.describe.columns import Column, Holds, Sample
from aquamotif.io.describe.headers import Header, says
from aquamotif.io.describe.questions import shown
from aquamotif.io.describe.unit_words import AMBIGUOUS, is_foreign
from aquamotif.io.options import NO_UNIT, Options
from aquamotif.io.sources.table import Rows

_MOST_UNITS = 12
_LONGEST_TITLE = 200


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
    is_one_word = len(spellings) == 1 and not any(
        map(str.isdigit, column.filled[0][:1] + column.filled[0][-2:])
    )
    return n_known + n_others > 0 or is_one_word


def unit_in_title(row: list[str]) -> ColumnUnit:
    """Return what a row above the header says of the values' unit."""
    cells = [cell for cell in row if cell][:8]
    for place, cell in enumerate(cells):
        label, _, after = cell.partition(":")
        said = after.strip() or "".join(cells[place + 1 : place + 2])
        if (
            said
            and Header(label).is_about("unit")
            and not says(label, "measure", "id")
            and not said.isdigit()
        ):
            if unit := parse_unit(said):
                return ColumnUnit(unit, is_from_title=True)
            if not is_foreign(said) or said.lower() in AMBIGUOUS:
                return ColumnUnit(doubt=said, is_from_title=True)
        if Header(label).is_about("factor") and (size := parse_factor(said)) and size != 1:
            return ColumnUnit(doubt=f"{label} {said}", is_from_title=True)
    if any(says(cell, "measure") for cell in cells):
        return ColumnUnit()
    for cell in cells:
        named = Header(cell[:_LONGEST_TITLE]).named_unit
        # "Total: 1,234 m3" shows the unit, but its number is no factor.
        has_amount = re.search(r"\d[\d.,]* ?[^\W\d]", named.doubt or "") is not None
        if named.unit and not has_amount:
            return ColumnUnit(named.unit, named.doubt, is_from_title=True)
        if (
            (scaled := re.search(r"(?i)\bin (\S+)\W*$", cell))
            and is_power_of_ten(parse_factor(scaled[1]) or 0)
            and not scaled[1].isdigit()
        ):
            return ColumnUnit(doubt=scaled[0], is_from_title=True)
    return ColumnUnit()


def unit_in_titles(titles: Rows) -> ColumnUnit:
    found = list(
        dict.fromkeys(own for row in titles if (own := unit_in_title(row)) != ColumnUnit())
    )
    if len(found) > 1:
        return ColumnUnit(
            doubt=" and ".join(own.doubt or str(own.unit) for own in found), is_from_title=True
        )
    return found[0] if found else ColumnUnit()


def _of_spellings(spellings: list[str], options: Options) -> ColumnUnit:
    """Return the unit that rows with their own units are brought to. Water goes before energy."""
    units = [unit for spelling in spellings if (unit := parse_unit(spelling))]
    unknown = [
        s for s in spellings if not parse_unit(s) and (s.lower() in AMBIGUOUS or not is_foreign(s))
    ]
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
    units = {}
    for column in numeric:
        # Of several columns of units, the one that follows a value is likeliest to be its own.
        nearest = min(
            general,
            key=lambda other: (other.place != column.place + 1, abs(other.place - column.place)),
            default=None,
        )
        units[column] = _unit_of(
            column, owned.get(column, nearest), title, len(unknowns) == 1, step, sample.options
        )
    return units


def _unit_of(
    column: Column,
    unit_column: Column | None,
    title: ColumnUnit,
    unknown_is_unit: bool,
    step: float,
    options: Options,
) -> ColumnUnit:
    named = column.header.named_unit
    if named.is_foreign:
        return ColumnUnit(is_foreign=True)
    if column.cell_units:
        return replace(_of_spellings(column.cell_units, options), in_cells=True)
    own = ColumnUnit(named.unit, named.doubt)
    if named.unit and (per := named.per or named.maybe_per) and per != step:
        own = (
            ColumnUnit(replace(named.unit, seconds=per))
            if named.per
            else ColumnUnit(named.unit, column.header.text)
        )
    if unit_column is not None and not own.doubt:
        by_row = _of_spellings(list(dict.fromkeys(unit_column.filled)), options)
        if own.unit is None or own.unit == by_row.unit:
            return replace(by_row, column=unit_column)
    if own.unit is None and not own.doubt and named.unknown and unknown_is_unit:
        return ColumnUnit(doubt=named.unknown)
    if own.unit is None and not own.doubt:
        return title
    # A factor in the title may or may not be on top of the column's own unit.
    scales = (
        title.doubt
        if title.unit is None
        else title.unit.factor != 1 and title.unit != own.unit and str(title.unit)
    )
    is_factor = scales and any(parse_factor(word) for word in str(scales).split())
    return replace(own, doubt=str(scales)) if is_factor else own


def settled(found: ColumnUnit, column: Column, sample: Sample) -> Unit | None:
    """Return the unit of a column of values, or None if it names none. Ask about a doubt."""
    options = sample.options
    if found.doubt and options.unit is None:
        raise InputError(
            f"{sample.name}: {found.doubt!r} is not understood as the unit of {shown(column)}; say what it is "
            "with ",
            Option("unit"),
            ", such as m3, kgal, million gallons, 10 L or L/s, or take the values as they are with ",
            Option("unit", NO_UNIT),
        )
    unit = None if found.doubt and not found.is_by_row else found.unit
    if unit and unit.seconds and options.kind in ("volume", "register"):
        return replace(unit, seconds=None)
    wanted = options.named_unit
    if (
        unit
        and wanted
        and wanted.seconds
        and not unit.seconds
        and ratio(unit, replace(wanted, seconds=None)) == 1
    ):
        return wanted
    return unit
