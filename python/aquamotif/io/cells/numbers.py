"""Numbers as people write them: with either decimal mark, thousands marks, padding and units.

A cell that can be read in only one way is read so. Only one such as 1,234 is *doubtful*, and
takes the mark that the spec gives. What the cells show about the marks is reported, so that the
spec can be checked once all of them are seen.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.gappy import Flags, Floats
from aquamotif.io.cells.text import NO_VALUE, Bytes, Codes, as_text

LARGEST = 1e30
"""Larger numbers are a logger's way to say "no value", and would overflow a sum of squares."""
MARKS = ".,"

_SPACES = "[ '\u2019\u00a0\u202f\u2009]"
_NUMBER = re.compile(
    rf"[-+\u2212]?(?=[.,]?\d)(?:\d|[.,]|{_SPACES}(?=\d{{3}}))+(?:e[-+]?\d+)?", re.I
)
_WITH_UNIT = rf"^(?P<number>[-+]?(?:[\d.,]|{_SPACES}\d)*\d)\s*(?P<unit>\pL[\pL\d/^. -]*)$"
_TYPED = r"^[-+]?\d+(?:\.\d+)?[eE][-+]?\d+$"
_GROUP = 3
"""The digits after a thousands mark."""


class Sign(NamedTuple):
    """Something that a number shows about the marks."""

    what: str
    mark: str = ""


DECIMAL = {mark: Sign("decimal", mark) for mark in MARKS}
DOUBTFUL = {mark: Sign("doubtful", mark) for mark in MARKS}
GROUPED = Sign("thousands beyond doubt, as in 1,234.5")
THREE_PLACES = Sign("three decimals beyond doubt, as in 0.012")
UNGROUPED = Sign("thousands without a mark")
HUNDREDS = Sign("a whole number of three digits")
WHOLE = Sign("a whole number other than 0")
_LEAST = {WHOLE: 1, HUNDREDS: 100, UNGROUPED: 1000}


@dataclass
class Numbers:
    values: Floats
    """NaN where there is none."""
    unreadable: NDArray[np.intp]
    signs: dict[Sign, int] = field(default_factory=dict)
    """The position of a cell that shows each."""
    n_doubtful: int = 0
    units: list[str] = field(default_factory=list)
    """The distinct words that follow a number, if any does; "" is none."""
    unit_codes: Codes | None = None


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def other_mark(mark: str) -> str:
    return MARKS.replace(mark, "")


def parse_numbers(
    cells: pa.Array, decimal: str = ".", strict: bool = False, markers: Collection[str] = ()
) -> Numbers:
    """Read a column of any type.

    `decimal` is the decimal mark of doubtful cells; any other text makes both marks decimal. With
    `strict`, a cell that needs the other mark is unreadable.
    """
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        numbers = Numbers(_floats(cells), np.zeros(0, np.intp))
    else:
        text = as_text(cells)
        numbers = _plain(text, decimal, strict) or _spelt(text, decimal, strict, markers)
    if numeric := [float(marker) for marker in markers if re.fullmatch(r"-?\d+(\.\d+)?", marker)]:
        numbers.values = np.where(np.isin(numbers.values, numeric), np.nan, numbers.values)
    largest = max(
        np.fmax.reduce(numbers.values, initial=0), -np.fmin.reduce(numbers.values, initial=0)
    )
    if largest > LARGEST:
        numbers.unreadable = np.flatnonzero(np.abs(numbers.values) > LARGEST)
        numbers.values = numbers.values.copy()
        numbers.values[numbers.unreadable] = np.nan
    return numbers


def _floats(cells: pa.Array) -> Floats:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _first_of(shown: dict[Sign, Flags]) -> dict[Sign, int]:
    return {sign: int(cells.argmax()) for sign, cells in shown.items() if cells.any()}


def _plain(text: pa.Array, decimal: str, strict: bool) -> Numbers | None:
    """Convert in the core, if every cell is empty or a number, and they use one mark at most."""
    cells = Bytes.of(text)
    counts = {mark: cells.count(mark) for mark in MARKS}
    mark = "," if counts[","] else "."
    is_other = counts[mark] > 0 and decimal == other_mark(mark)
    if all(counts.values()) or (strict and is_other):
        return None
    found = _core.plain_numbers(*cells, mark)
    if found is None:
        return None
    values, n_decimals = found
    numbers = Numbers(values, np.zeros(0, np.intp))
    if strict:
        return numbers

    # Only that such cells exist matters, so the largest stands for them.
    largest = np.fmax.reduce(values, initial=0)
    if largest >= _LEAST[UNGROUPED]:
        numbers.signs[UNGROUPED] = 0
    if not counts[mark]:
        numbers.signs = {sign: 0 for sign, least in _LEAST.items() if largest >= least}
        return numbers
    three_places = n_decimals == _GROUP
    if n_typed := cells.count("e"):
        three_places &= ~cells.has("e", 2)
    if not n_typed and not three_places.any():
        numbers.signs[DECIMAL[mark]] = cells.first_with(mark)
        return numbers

    sizes = np.abs(values)
    doubtful = three_places & (sizes >= 1) & (sizes < _LEAST[UNGROUPED])
    numbers.n_doubtful = int(np.count_nonzero(doubtful))
    shown = {DOUBTFUL[mark]: doubtful, THREE_PLACES: three_places & ~doubtful}
    if counts[mark] > numbers.n_doubtful + n_typed:
        numbers.signs[DECIMAL[mark]] = int((~doubtful & (values > np.floor(values))).argmax())
    else:
        shown |= {sign: ~doubtful & (sizes >= _LEAST[sign]) for sign in (WHOLE, HUNDREDS)}
    numbers.signs |= _first_of(shown)
    if is_other and numbers.n_doubtful:
        numbers.values = np.where(doubtful, np.round(10**_GROUP * values), values)
    return numbers


def _matches(cells: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _spelt(text: pa.Array, decimal: str, strict: bool, markers: Collection[str]) -> Numbers:
    """Convert any cells, each distinct one once. An unreadable one becomes infinity."""
    encoded = text.dictionary_encode()
    codes = encoded.indices.to_numpy()
    cells = pc.replace_substring(pc.utf8_normalize(encoded.dictionary, "NFKC"), "\u2212", "-")
    cells = pc.replace_substring_regex(cells, r'^[\s\p{Z}="]+|[\s\p{Z}"]+$', "")
    blanks = pa.array([*NO_VALUE, *(marker.lower() for marker in markers)])
    is_blank = pc.is_in(pc.utf8_lower(cells), blanks).to_numpy(zero_copy_only=False)
    is_typed = _matches(cells, _TYPED)
    numbers = Numbers(np.zeros(0), np.zeros(0, np.intp))

    has_unit = _matches(cells, _WITH_UNIT) & ~_matches(cells, r"\d[eE]\d+$") & ~is_blank
    if has_unit.any():
        parts = pc.extract_regex(cells, _WITH_UNIT)
        words = pc.if_else(has_unit, parts.field("unit"), "").dictionary_encode()
        numbers.units = words.dictionary.to_pylist()
        numbers.unit_codes = words.indices.to_numpy()[codes]
        cells = pc.if_else(has_unit, parts.field("number"), cells)

    readings = {mark: _with_mark(cells, mark) for mark in MARKS}
    fits = {mark: np.isfinite(values) & ~is_blank & ~is_typed for mark, values in readings.items()}
    has = {mark: _matches(cells, re.escape(mark)) for mark in MARKS}
    if decimal in readings:
        values = readings[decimal]
        if not strict:
            values = np.where(fits[decimal], values, readings[other_mark(decimal)])
    else:
        values = np.where(has[","] & ~has["."], readings[","], readings["."])
    values = np.where(is_typed, readings["."], values)
    numbers.values = np.where(is_blank, np.nan, values)[codes]

    either = fits["."] & fits[","]
    only = {mark: fits[mark] & ~either for mark in MARKS}
    unmarked = either & ~has["."] & ~has[","]
    shown = {DECIMAL[mark]: only[mark] for mark in MARKS}
    shown |= {DOUBTFUL[mark]: either & has[mark] for mark in MARKS}
    shown[GROUPED] = (only["."] & has[","]) | (only[","] & has["."])
    shown[THREE_PLACES] = (only["."] | only[","]) & _matches(cells, r"[.,]\d{3}$")
    shown[UNGROUPED] = (fits["."] | fits[","]) & _matches(cells, r"^[-+]?[1-9]\d{3}")
    shown[WHOLE] = unmarked & (values != 0)
    shown[HUNDREDS] = unmarked & (np.abs(values) >= _LEAST[HUNDREDS])
    numbers.signs = _first_of({sign: own[codes] for sign, own in shown.items() if own.any()})
    numbers.n_doubtful = int(np.count_nonzero((either & ~unmarked)[codes]))
    return numbers


def _with_mark(cells: pa.Array, decimal: str) -> NDArray[Any]:
    """Convert the cells that are numbers with this decimal mark, and give infinity for the rest."""
    point = re.escape(decimal)
    group = rf"(?:{re.escape(other_mark(decimal))}|{_SPACES})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    written = rf"^[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?$"
    plain = pc.replace_substring(pc.replace_substring_regex(cells, group, ""), decimal, ".")
    return _floats(pc.if_else(pc.match_substring_regex(cells, written), plain, "inf"))
