"""Numbers as people write them: with either decimal mark, thousands marks, padding and gaps."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aquamotif._base.errors import InputError, Option
from aquamotif.io.tables import as_text

NO_VALUE = frozenset(
    "|-|--|---|\u2013|\u2014|?|.|*|na|n/a|n.a.|#n/a|#na|#nv|<na>|nan|null|\\n|none|nil|nd|n.d.|n/d|nv|n.v."
    "|k.a.|missing|no data|no value|unknown|unavailable".split("|")
)
LARGEST = 1e30
"""Larger numbers are a logger's way to say "no value", and would overflow a sum of squares."""

_SPACES = "[ '\u2019\u00a0\u202f\u2009]"
_NUMBER = re.compile(
    rf"[-+\u2212]?(?=[.,]?\d)(?:\d|[.,]|{_SPACES}(?=\d{{3}}))+(?:e[-+]?\d+)?", re.I
)
_EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_TYPED = re.compile(r"[-+]?\d+(?:\.\d+)?e[-+]?\d+", re.I)


def bare(cell: str) -> str:
    """Take off padding, and the ``="..."`` with which spreadsheets are told that a cell is text."""
    cell = cell.strip().lstrip("\ufeff")
    quoted = cell.endswith('"') and len(cell) > 1 and cell.startswith(('"', '="'))
    return cell[cell.index('"') + 1 : -1].strip() if quoted else cell


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_blank(cell: str) -> bool:
    return cell.lower() in NO_VALUE


def decimal_mark(cells: Iterable[str], usual: str | None, name: str) -> str | None:
    """Return the decimal mark of some cells, or None if none of them has a mark.

    In ``1,234`` the mark could be either. Where all marked cells are like that, it is decimal only
    if it is the `usual` one for such a file.
    """
    votes, doubtful, n_doubtful, whole = {".": 0, ",": 0}, None, 0, 0
    for cell in cells:
        digits = cell.lstrip("-+\u2212")
        if not is_number(cell) or _TYPED.fullmatch(cell):
            continue
        if not (marks := re.findall("[.,]", digits)):
            whole = max(whole, len(digits.lstrip("0")))
        elif _EITHER.fullmatch(digits):
            doubtful, n_doubtful = cell, n_doubtful + 1
        else:
            votes[marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")] += 1
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    if doubtful is None:
        return None
    # 764 beside 1.012 and 2.236, with never a 0.5, points to thousands whatever is usual.
    mixed = whole > 0 if usual == "," else whole == 3 and n_doubtful >= 5
    if usual is not None and usual in doubtful and not mixed:
        return usual
    raise InputError(
        f"{name}: the mark in {doubtful!r} could be for decimals or for thousands; pass ",
        Option("decimal", "."),
        " or ",
        Option("decimal", ","),
    )


def parse_numbers(
    cells: pa.Array, decimal: str | None, usual: str | None, markers: Collection[str], name: str
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the numbers, NaN where there is none, and the positions of the unreadable cells."""
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        values = _floats(cells)
    elif (plain := _plain(text := as_text(cells), decimal)) is not None:
        values = plain
    else:
        encoded = text.dictionary_encode()
        distinct = pc.replace_substring_regex(
            pc.utf8_normalize(encoded.dictionary, "NFKC"), r'^[\s\p{Z}="]+|[\s\p{Z}"]+$', ""
        )
        decimal = decimal or decimal_mark(distinct.to_pylist(), usual, name) or "."
        values = _marked(distinct, decimal, markers)[encoded.indices.to_numpy()]
    if numeric := [float(m) for m in markers if re.fullmatch(r"-?\d+(\.\d+)?", m)]:
        values = np.where(np.isin(values, numeric), np.nan, values)
    unreadable = np.flatnonzero(np.abs(values) > LARGEST)
    if len(unreadable):
        values = values.copy()
        values[unreadable] = np.nan
    return values, unreadable


def _floats(cells: pa.Array) -> NDArray[np.float64]:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _plain(text: pa.Array, decimal: str | None) -> NDArray[np.float64] | None:
    """Convert at Arrow's speed, if every cell is empty or a number with no thousands mark."""
    characters = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    if decimal != "." and (characters == ord(".")).any():
        return None
    if decimal == ",":
        swapped = pa.py_buffer(np.where(characters == ord(","), np.uint8(ord(".")), characters))
        text = pa.Array.from_buffers(
            text.type, len(text), [*text.buffers()[:2], swapped], offset=text.offset
        )
    lengths = pc.binary_length(text)
    if pc.min(lengths).as_py() == 0:
        text = pc.if_else(pc.equal(lengths, 0), None, text)
    try:
        return _floats(text)
    except pa.ArrowInvalid:
        return None


def _marked(distinct: pa.Array, decimal: str, markers: Collection[str]) -> NDArray[np.float64]:
    """Convert any cells, giving infinity for an unreadable one."""
    point, group = re.escape(decimal), rf"(?:{re.escape('.,'.replace(decimal, ''))}|{_SPACES})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    written = rf"^[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?$"
    distinct = pc.replace_substring(distinct, "\u2212", "-")
    typed = pc.match_substring_regex(distinct, f"(?i)^{_TYPED.pattern}$")
    plain = pc.replace_substring(pc.replace_substring_regex(distinct, group, ""), decimal, ".")
    numbers = pc.if_else(
        typed, distinct, pc.if_else(pc.match_substring_regex(distinct, written), plain, "inf")
    )
    blanks = pa.array([*NO_VALUE, *(marker.lower() for marker in markers)])
    return _floats(pc.if_else(pc.is_in(pc.utf8_lower(distinct), blanks), None, numbers))
