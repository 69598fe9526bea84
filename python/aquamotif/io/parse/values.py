"""The values of a batch, in the source's unit."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aquamotif._base.gappy import Flags, Floats
from aquamotif.data.units import Unit, parse_unit, ratio
from aquamotif.io.cells.numbers import Numbers, parse_numbers
from aquamotif.io.cells.text import Codes, as_text, distinct_texts, is_blank, typed_text
from aquamotif.io.describe.unit_words import may_be_amount
from aquamotif.io.observed import Cell, Observed
from aquamotif.io.sources.table import Batch
from aquamotif.io.spec import ColumnSpec, Role, TableSpec

_SPREADSHEET_ERROR = r"^#[\pL/0_]+[!?]$"


class Values(NamedTuple):
    values: Floats
    """A row for each column of values."""
    unreadable: NDArray[np.intp]
    """Flat positions."""
    of_water: Flags | None
    """Which rows are in a unit of the source's sort, if rows have units."""


def cell_at(batch: Batch, column: ColumnSpec, row: int) -> Cell:
    text = batch.broken.get(row) or as_text(batch.columns[column.place][row : row + 1])[0].as_py()
    return Cell(batch.line_of(row), str(column), text)


def read_numbers(spec: TableSpec, cells: pa.Array) -> Numbers:
    return parse_numbers(cells, spec.decimal, spec.decimal_is_given, spec.markers)


def _scale(unit: Unit | None, spec: TableSpec) -> float:
    return (unit and spec.unit and ratio(unit, spec.unit)) or 1.0


def read_values(spec: TableSpec, batch: Batch, kept: Flags, observed: Observed) -> Values:
    """Read all columns of values. Only the rows that are `kept` count as evidence."""
    n_rows = batch.n_rows
    cells = _stacked([batch.columns[column.place] for column in spec.values])
    numbers = read_numbers(spec, cells)
    values = numbers.values.reshape(len(spec.values), n_rows)
    unreadable = numbers.unreadable
    if len(unreadable):
        is_error = pc.match_substring_regex(as_text(cells.take(unreadable)), _SPREADSHEET_ERROR)
        observed.n_errors = int(
            np.count_nonzero(is_error.to_numpy(zero_copy_only=False) & kept[unreadable % n_rows])
        )
    evidence = numbers
    if numbers.signs and not kept.all():
        evidence = read_numbers(spec, pc.if_else(np.tile(kept, len(values)), cells, None))
    observed.n_doubtful = evidence.n_doubtful
    observed.signs = {
        sign: cell_at(batch, spec.values[at // n_rows], at % n_rows)
        for sign, at in evidence.signs.items()
    }

    scales = np.array([_scale(column.unit or spec.unnamed_unit, spec) for column in spec.values])[
        :, None
    ]
    of_water = None
    unit_columns = spec.having(Role.UNIT)
    if unit_columns:
        spellings, codes = distinct_texts(batch.columns[unit_columns[0].place])
        has_value = kept & ~np.isnan(values).all(axis=0)
        scales = _row_scales(spellings, codes, has_value, unit_columns[0], spec, batch, observed)[
            codes
        ]
        of_water = ~np.isnan(scales)
    elif numbers.unit_codes is not None:
        values, scales, unreadable = _with_units_in_cells(
            numbers, numbers.unit_codes, scales, kept, spec, batch, observed
        )
    for column in spec.having(Role.PREVIOUS):
        values = values - read_numbers(spec, batch.columns[column.place]).values
    if (scales != 1).any():
        values = values * scales
    for column in spec.having(Role.MULTIPLIER):
        factors = read_numbers(spec, batch.columns[column.place])
        values = values * np.where(np.isnan(factors.values), 1, factors.values)
        values[:, factors.unreadable] = np.nan
        unreadable = np.union1d(unreadable, factors.unreadable)
    return Values(values, unreadable, of_water)


def _stacked(columns: list[pa.Array]) -> pa.Array:
    if len(columns) == 1:
        return columns[0]
    types = {column.type for column in columns}
    if len(types) == 1:
        return pa.concat_arrays(columns)
    if all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in types):
        return pa.concat_arrays([column.cast(pa.float64(), safe=False) for column in columns])
    return pa.concat_arrays([typed_text(column) for column in columns])


def is_other_quantity(spelling: str, target: Unit | None) -> bool:
    """Return whether rows in a unit hold something else than the source's, such as energy beside water."""
    unit = parse_unit(spelling)
    if unit is None:
        return not may_be_amount(spelling)
    return target is not None and unit.is_water != target.is_water


def _row_scales(
    spellings: list[str],
    codes: Codes,
    counted: Flags,
    column: ColumnSpec,
    spec: TableSpec,
    batch: Batch,
    observed: Observed,
) -> Floats:
    """Return the factor of each spelling, or NaN, and note where each that has a value first stands."""
    scales = np.ones(len(spellings))
    used = np.bincount(codes[counted], minlength=len(spellings)) > 0
    for code, spelling in enumerate(spellings):
        spelling = "" if is_blank(spelling) else spelling
        if is_other_quantity(spelling, spec.unit):
            scales[code] = np.nan
            continue
        unnamed = spec.unnamed_unit or (None if spelling else spec.values[0].unit)
        scales[code] = _scale(parse_unit(spelling) or unnamed, spec)
        if used[code]:
            first = int(np.argmax((codes == code) & counted)) % batch.n_rows
            observed.units.setdefault(spelling, Cell(batch.line_of(first), str(column), spelling))
    return scales


def _with_units_in_cells(
    numbers: Numbers,
    codes: Codes,
    scales: Floats,
    kept: Flags,
    spec: TableSpec,
    batch: Batch,
    observed: Observed,
) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Return the values, their factors and the unreadable cells, where a word follows some numbers."""
    shape = len(spec.values), batch.n_rows
    # In a table without such units, a letter after a number is a slip or a code.
    may_be_unit = [
        not word or spec.units_in_cells or bool(spec.unit and parse_unit(word))
        for word in numbers.units
    ]
    is_unit = np.array(may_be_unit) & [
        not is_other_quantity(word, spec.unit) for word in numbers.units
    ]
    readable = is_unit[codes]
    has_word = np.array(list(map(bool, numbers.units)))[codes]
    counted = readable & np.tile(kept, shape[0]) & (numbers.values != 0) & ~np.isnan(numbers.values)
    if not spec.units_in_cells:
        counted &= has_word
    by_word = _row_scales(numbers.units, codes, counted, spec.values[0], spec, batch, observed)[
        codes
    ]
    values = np.where(readable, numbers.values, np.nan).reshape(shape)
    scales = np.where(has_word.reshape(shape), by_word.reshape(shape), scales)
    return values, scales, np.union1d(numbers.unreadable, np.flatnonzero(~readable))
