"""The end of parsing a table: the notes on what was set aside, or a refusal with its line."""

import os

from aquamotif._base.errors import InputError, Option
from aquamotif.data.notes import Note
from aquamotif.data.units import parse_unit, ratio
from aquamotif.data.wording import plural
from aquamotif.io.describe.source_unit import WHICH_GALLON, only_lacks_gallon
from aquamotif.io.observed import Cell, Observed
from aquamotif.io.options import Options
from aquamotif.io.sources.table import Table
from aquamotif.io.spec import Check, TableSpec

_LONGEST_SHOWN = 40


def _line(table: Table, line: int) -> str:
    return f"{table.row_word} {table.lines_before + line + 1}"


def _shown(table: Table, cell: Cell) -> str:
    return f"{_line(table, cell.line)}, {cell.column}: {cell.text[:_LONGEST_SHOWN]!r}"


def judge(table: Table, spec: TableSpec, seen: Observed, options: Options) -> list[Note]:
    if seen.fault:
        raise InputError(f"{table.name}, {_line(table, seen.fault.line)}: ", *seen.fault.parts)
    _check_units(table, spec, seen, options)
    if seen.is_mostly_unreadable:
        raise InputError(
            f"{table.name}: {seen.n_unreadable:,} cells cannot be read, first "
            f"{_shown(table, seen.unreadable[0])}; check ",
            Option("time"),
            ", ",
            Option("value"),
            " and ",
            Option("decimal"),
            ", or name a marker for no value with ",
            Option("missing"),
        )
    twins = [column for column in spec.columns if column.check == Check.ADDS_NOTHING]
    if twins and seen.is_many(seen.n_only_in_twin):
        raise InputError(
            f"{table.name}: {twins[0]} repeats {spec.values[0]} in some rows, and has water where that has none in "
            f"{seen.n_only_in_twin:,} others; choose with ",
            Option("value"),
        )
    name = os.path.basename(table.name)
    notes = [
        Note("left_out", f"left out of {name}: {plural(count, 'row')} {why}", count=count)
        for why, count in seen.left_out.items()
    ]
    if seen.n_unreadable:
        examples = "; ".join(_shown(table, cell) for cell in seen.unreadable)
        notes.append(
            Note(
                "unreadable",
                f"{seen.n_unreadable:,} unreadable in {name}, set aside: {examples}",
                count=seen.n_unreadable,
            )
        )
    return notes


def _check_units(table: Table, spec: TableSpec, seen: Observed, options: Options) -> None:
    """Refuse rows whose own units could not be brought to the source's."""
    known = {spelling: unit for spelling in seen.units if (unit := parse_unit(spelling))}
    for spelling, unit in known.items():
        if spec.unit is None or ratio(unit, spec.unit) is None:
            cell = _shown(table, seen.units[spelling])
            target = spec.unit or "an unknown unit"
            problem = f"{table.name}, {cell} cannot be converted to {target}; "
            if spec.unit and only_lacks_gallon(unit, spec.unit):
                raise InputError(problem, *WHICH_GALLON)
            raise InputError(problem, "keep the rows of one unit with ", Option("where"))
    unknown = [spelling for spelling in seen.units if spelling not in known]
    # A row without a unit has that of all the others.
    if len(set(known.values())) <= 1 and unknown == [""]:
        return
    listed = "; ".join(_shown(table, seen.units[spelling]) for spelling in unknown)
    if len({spelling.casefold() for spelling in unknown} - {""}) > 1:
        raise InputError(
            f"{table.name} has several units that are not understood ({listed}); keep the rows of one with ",
            Option("where"),
        )
    # Values can be taken as they are only if no others have a unit.
    is_answered = options.named_unit if known else options.unit
    if unknown and not is_answered:
        raise InputError(
            f"{table.name}, {listed} is not understood as a unit; say what it is with ",
            Option("unit"),
            ", or leave those rows out with ",
            Option("where"),
        )
