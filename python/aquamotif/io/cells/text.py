"""Any cell as text, and the distinct cells of a column."""

import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Codes = NDArray[np.int32]

NO_VALUE = frozenset(
    "|-|--|---|\u2013|\u2014|?|.|*|na|n/a|n.a.|#n/a|#na|#nv|<na>|nan|null|\\n|none|nil|nd|n.d.|n/d|nv|n.v."
    "|k.a.|missing|no data|no value|unknown|unavailable|not available|not applicable".split("|")
)


class Distinct(NamedTuple):
    cells: pa.Array
    codes: Codes
    """Which of them each row holds."""


def distinct(cells: pa.Array) -> Distinct:
    if not pa.types.is_dictionary(cells.type):
        can_be_hashed = pa.types.is_primitive(cells.type) or cells.type in (
            pa.string(),
            pa.large_string(),
        )
        cells = (
            cells if can_be_hashed and cells.type != pa.null() else as_text(cells)
        ).dictionary_encode()
    found = cells.dictionary
    codes = cells.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(len(found))
        found = pa.concat_arrays([found, pa.nulls(1, found.type)])
    return Distinct(found, codes.to_numpy())


def distinct_texts(cells: pa.Array) -> tuple[list[str], Codes]:
    found, codes = distinct(cells)
    return [bare(cell) for cell in as_text(found).to_pylist()], codes


def paired(first: Codes, second: Codes, n_second: int) -> tuple[Codes, Codes, Codes]:
    """Return the two halves of each distinct pair of codes, and which pair each row holds."""
    pairs, codes = distinct(pa.array(first.astype(np.int64) * n_second + second))
    firsts, seconds = np.divmod(pairs.to_numpy(), n_second)
    return firsts, seconds, codes


def bare(cell: str) -> str:
    """Take off padding, and the ``="..."`` with which spreadsheets are told that a cell is text."""
    cell = cell.strip().lstrip("\ufeff")
    quoted = cell.endswith('"') and len(cell) > 1 and cell.startswith(('"', '="'))
    return cell[cell.index('"') + 1 : -1].strip() if quoted else cell


def is_blank(cell: str) -> bool:
    return cell.lower() in NO_VALUE


_FIRST_DAYS = ((1900, 1, 1), (1904, 1, 2))
"""A spreadsheet stores 24:00 as the number 1, which is one of these dates."""


def as_text(column: pa.Array) -> pa.Array:
    """Write any column as text, with nothing for a missing cell."""
    if isinstance(column.type, pa.BaseExtensionType):
        return pa.array([cell_text(cell) for cell in column.to_pylist()], pa.string())
    if pa.types.is_floating(column.type):
        # Whole numbers are ids or epoch times, which an exponent would spoil.
        column = pc.if_else(pc.is_finite(column), column, None)
        if pc.all(
            pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**62))
        ).as_py():
            column = column.cast(pa.int64(), safe=False)
    if pa.types.is_duration(column.type):
        return pa.array([cell_text(cell) for cell in column.to_pylist()], pa.string())
    try:
        return column.cast(pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.array([cell_text(cell) for cell in column.to_pylist()], pa.string())


def typed_text(column: pa.Array) -> pa.Array:
    """Write any column as text, in which an exponent shows that a number's point is decimal."""
    if not (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        return as_text(column)
    text = as_text(column.cast(pa.float64()))
    return pc.replace_substring_regex(text, r"^([-\d]*\.\d+)$", r"\1e0")


def cell_text(cell: object) -> str:
    """Write one cell of a sheet or of an untyped column."""
    if isinstance(cell, str):
        return cell
    if (
        cell is None
        or cell is pd.NaT
        or cell is pd.NA
        or (isinstance(cell, float) and cell != cell)
    ):
        return ""
    if isinstance(cell, float):
        # The exponent marks the point as a decimal one, whatever the text cells beside it use.
        text = repr(float(cell))
        return str(int(cell)) if cell.is_integer() else text if "e" in text else f"{text}e0"
    if isinstance(cell, bytes):
        return cell.hex()
    if isinstance(cell, datetime.date) and (cell.year, cell.month, cell.day) in _FIRST_DAYS:
        return "24:00"
    if isinstance(cell, datetime.datetime):
        # Spreadsheets keep times as fractions of a day, which land a little off the second.
        return str((cell + datetime.timedelta(milliseconds=500)).replace(microsecond=0))
    if isinstance(cell, datetime.timedelta):
        minutes = round(cell.total_seconds() / 60)
        return f"{minutes // 60:02}:{minutes % 60:02}"
    return str(cell)
