"""Any cell as text, and the distinct cells of a column."""

import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.gappy import Flags

Codes = NDArray[np.int32]

_IS_PLAIN = np.array([bytes([byte]).isalnum() for byte in range(256)])

NO_VALUE = frozenset(
    "|-|--|---|\u2013|\u2014|?|.|*|na|n/a|n.a.|#n/a|#na|#nv|<na>|nan|null|\\n|none|nil|nd|n.d.|n/d|nv|n.v."
    "|k.a.|missing|no data|no value|unknown|unavailable|not available|not applicable".split("|")
)


class Distinct(NamedTuple):
    cells: pa.Array
    codes: Codes
    """Which of them each row holds."""


class Bytes(NamedTuple):
    """The cells of a column of text, end to end."""

    characters: NDArray[np.uint8]
    bounds: NDArray[np.int32]

    @classmethod
    def of(cls, text: pa.Array) -> "Bytes":
        _, offsets, data = text.buffers()
        bounds = np.frombuffer(offsets, np.int32)[text.offset :][: len(text) + 1]
        characters = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
        return cls(characters, laid_out(bounds - bounds[0] if bounds[0] else bounds))

    def count(self, character: str) -> int:
        return int(np.count_nonzero(self.characters == ord(character)))

    def has(self, character: str, from_end: int) -> Flags:
        """Return which cells have a character at a place. Short ones show that of an earlier cell."""
        return self.characters.take(self.bounds[1:] - from_end, mode="clip") == ord(character)

    def first_with(self, character: str) -> int:
        place = np.argmax(self.characters == ord(character))
        return int(np.searchsorted(self.bounds, np.int32(place), side="right")) - 1

    def may_be_padded(self) -> Flags:
        """Return which cells do not both begin and end with a digit or a letter of ASCII."""
        if not len(self.characters):
            return np.zeros(len(self.bounds) - 1, bool)
        firsts = self.characters.take(self.bounds[:-1], mode="clip")
        lasts = self.characters.take(self.bounds[1:] - 1, mode="clip")
        return ~(_IS_PLAIN[firsts] & _IS_PLAIN[lasts])


def distinct(cells: pa.Array) -> Distinct:
    if pa.types.is_dictionary(cells.type):
        return _of_dictionary(cells)
    is_integer = pa.types.is_timestamp(cells.type) or cells.type == pa.int64()
    if is_integer and not cells.null_count:
        firsts, codes = _core.distinct_integers(laid_out(cells.view(pa.int64()).to_numpy()))
        return Distinct(cells.take(firsts), codes)
    if pa.types.is_primitive(cells.type) and cells.type != pa.null():
        return _of_dictionary(cells.dictionary_encode())
    text = as_text(cells)
    firsts, codes = _core.distinct_texts(*Bytes.of(text))
    return Distinct(text.take(firsts), codes)


def _of_dictionary(cells: pa.DictionaryArray) -> Distinct:
    found = cells.dictionary
    codes = cells.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(len(found))
        found = pa.concat_arrays([found, pa.nulls(1, found.type)])
    return Distinct(found, laid_out(codes.to_numpy()))


def bare_texts(text: pa.Array) -> list[str]:
    """Return each cell of a column of text, made `bare`."""
    texts: list[str] = text.to_numpy(zero_copy_only=False).tolist()
    for place in np.flatnonzero(Bytes.of(text).may_be_padded()).tolist():
        texts[place] = bare(texts[place])
    return texts


def distinct_texts(cells: pa.Array) -> tuple[list[str], Codes]:
    found, codes = distinct(cells)
    return bare_texts(as_text(found)), codes


def look_up(table: NDArray[Any], codes: Codes) -> Codes:
    """Return the entry of a table of 32-bit integers for each code, without NumPy's copy of the codes."""
    return _core.look_up(laid_out(table, np.int32), laid_out(codes.ravel(), np.int32)).reshape(
        codes.shape
    )


def flags_of(flags: Flags, codes: Codes) -> Flags:
    """Return the flag of each code. Mostly all are set."""
    return np.ones(codes.shape, bool) if flags.all() else look_up(flags, codes) != 0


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
    if column.type == pa.string() and not column.null_count:
        return column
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
