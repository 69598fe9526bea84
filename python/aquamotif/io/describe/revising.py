"""What changes in a description once every row has been seen: further headers, and the decimal mark."""

import operator
from dataclasses import replace

from aquamotif._base.errors import InputError, Option
from aquamotif.io.cells.numbers import DECIMAL, DOUBTFUL, MARKS, Sign
from aquamotif.io.cells.stamps import is_stamp
from aquamotif.io.describe.column_units import ColumnUnit, unit_in_title
from aquamotif.io.describe.marks import decide_mark
from aquamotif.io.describe.source import Described, Description, describe_tables
from aquamotif.io.observed import Cell, Observed
from aquamotif.io.options import EITHER_MARK
from aquamotif.io.sources.table import Table, reading
from aquamotif.io.spec import Form, Role

_MOST_BLANK_LINES = 3
"""Between a title and its header."""


def revised(description: Description, seen: list[Observed]) -> Description | None:
    """Return a better description, or None if this one held on all rows."""
    starts = [_section_starts(one, own) for one, own in zip(description.tables, seen, strict=True)]
    if any(starts):
        tables: list[Table] = []
        for (table, *_), lines in zip(description.tables, starts, strict=True):
            with reading(table.name):
                tables += table.split_at(lines) if lines else [table]
        return describe_tables(description, tables)
    if description.options.decimal or any(own.fault for own in seen):
        return None
    marks = _marks(description, seen)
    tables_with_marks = [
        one._replace(spec=replace(one.spec, decimal=mark)) if mark != one.spec.decimal else one
        for mark, one in zip(marks, description.tables, strict=True)
    ]
    if all(map(operator.is_, tables_with_marks, description.tables)):
        return None
    return replace(description, tables=tables_with_marks)


def _folded(cells: list[str]) -> list[str]:
    folded = [cell.casefold() for cell in cells]
    while folded and not folded[-1]:
        folded.pop()
    return folded


def _is_header(cells: list[str], described: Described) -> bool:
    if described.spec.form == Form.ACROSS:
        return sum(map(is_stamp, cells[-5:])) > 1
    own = set(_folded(cells)) - {""}
    names = set(_folded(described.header)) - {""}
    of_time = {column.header.casefold() for column in described.spec.having(Role.TIME)}
    if len(own) < 2 or not names:
        return False
    shares_names = bool(own & of_time) or 2 * len(own & names) > len(names)
    is_full_of_words = len(own) >= len(names) and not any(cell[:1].isdigit() for cell in own)
    return shares_names or is_full_of_words


def _section_starts(described: Described, seen: Observed) -> list[int]:
    """Return the lines at which later headers begin with their titles, if any differs from the first."""
    starts: dict[int, bool] = {}
    start = last = -_MOST_BLANK_LINES - 1
    for line, cells in seen.odd_rows:
        if line - last > _MOST_BLANK_LINES:
            start = line
            in_another_unit = False
        last = line
        if _is_header(cells, described):
            starts[start] = in_another_unit or _folded(cells) != _folded(described.header)
        elif (title := unit_in_title(cells)) != ColumnUnit():
            in_another_unit = title.unit != described.spec.title_unit
    # What follows the last row of data is a footer.
    has_data_after = start not in starts or seen.n_lines - last > 1
    differing = [
        line for line, differs in starts.items() if differs and (line != start or has_data_after)
    ]
    return list(starts) if differing else []


def _marks(description: Description, seen: list[Observed]) -> list[str]:
    """Return each table's mark: by its own numbers where they show it, and else by the whole source's."""
    everywhere: dict[Sign, tuple[Table, Cell]] = {}
    for (table, *_), own in zip(description.tables, seen, strict=True):
        for sign, cell in own.signs.items():
            everywhere.setdefault(sign, (table, cell))
    n_doubtful = sum(own.n_doubtful for own in seen)
    marks = []
    for (table, spec, _), own in zip(description.tables, seen, strict=True):
        signs = {sign: (table, cell) for sign, cell in own.signs.items()}
        if not any(DECIMAL[mark] in signs for mark in MARKS):
            signs = everywhere | signs
        mark = (
            decide_mark(signs, n_doubtful, spec.usual_decimal) if own.n_doubtful else spec.decimal
        )
        if mark is None:
            raise _question(signs)
        marks.append(mark)
    return marks


def _question(signs: dict[Sign, tuple[Table, Cell]]) -> InputError:
    def shown(sign: Sign) -> str:
        table, cell = signs[sign]
        return (
            f"{cell.text!r} ({table.name}, {table.row_word} {table.lines_before + cell.line + 1})"
        )

    sure = [mark for mark in MARKS if DECIMAL[mark] in signs]
    doubtful = sorted((mark for mark in MARKS if DOUBTFUL[mark] in signs), key=sure.__contains__)
    problem = f"the mark in {shown(DOUBTFUL[doubtful[0]])} could be for decimals or for thousands"
    advice: list[str | Option] = ["; pass ", Option("decimal", "."), " or ", Option("decimal", ",")]
    if others := [
        sign
        for mark in MARKS
        if mark != doubtful[0]
        for sign in (DECIMAL[mark], DOUBTFUL[mark])
        if sign in signs
    ]:
        problem += f", beside {shown(others[0])}"
        advice += [", or ", Option("decimal", EITHER_MARK), " if both are decimal marks"]
    return InputError(problem, *advice)
