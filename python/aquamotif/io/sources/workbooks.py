"""The sheets of a workbook, as calamine reads them."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from aquamotif._base.errors import InputError
from aquamotif.data.notes import Note
from aquamotif.io.cells.text import cell_text
from aquamotif.io.sources.limits import most_unpacked, too_compressed
from aquamotif.io.sources.table import (
    Batch,
    Part,
    Rows,
    Size,
    Table,
    arrays_of,
    batch_rows,
    head_rows,
    window_starts,
)
from aquamotif.io.sources.typed import as_batch, text_rows

MAX_SHEET_CELLS = 50_000_000
_USUAL_TITLES = 20
_TOP_ROWS = 110
"""More than the titles and headers that a sheet may have. Below them a column has one type."""


class SheetTable(Table):
    """A sheet, kept as two Arrow tables: its top rows, and the rest."""

    def __init__(self, name: str, stem: str, rows: list[list[Any]]) -> None:
        super().__init__(name, stem)
        self._n_rows = len(rows)
        self._parts = [_as_arrow(part) for part in (rows[:_TOP_ROWS], rows[_TOP_ROWS:]) if part]

    def _slices(self, first: int, stop: int) -> Iterator[pa.Table]:
        for part in self._parts:
            if first < part.num_rows and stop > 0:
                yield part.slice(max(first, 0), stop - max(first, 0))
            first, stop = first - part.num_rows, stop - part.num_rows

    def _rows(self, first: int, stop: int) -> Rows:
        return [row for part in self._slices(first, stop) for row in text_rows(part)]

    def head(self, n_rows: int) -> Rows:
        return self._rows(
            0, min(n_rows, _USUAL_TITLES + head_rows(n_rows, self._parts[0].num_columns))
        )

    def later_rows(self, n_skipped: int, n_each: int) -> Rows:
        starts = window_starts(self._n_rows, n_skipped, n_each)
        return [row for start in starts for row in self._rows(start, start + n_each)]

    def size(self) -> Size:
        return Size(self._n_rows * self._parts[0].num_columns)

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        def load(rows: pa.Table, n_above: int) -> Batch:
            batch = as_batch(wanted, rows.select(wanted))
            batch.starts = n_above + np.arange(rows.num_rows + 1)
            batch.all_cells = partial(arrays_of, rows)
            return batch

        size = batch_rows(len(wanted))
        n_above = first_row
        for first in range(first_row, self._n_rows, size):
            for rows in self._slices(first, first + size):
                yield partial(load, rows, n_above)
                n_above = 0

    def split_at(self, lines: list[int]) -> list[Table]:
        sections: list[Table] = []
        for first, stop in pairwise([0, *lines, self._n_rows]):
            section = SheetTable(self.name, self.stem, self._rows(first, stop))
            section.lines_before = first
            section.folders = self.folders
            sections.append(section)
        return sections


def _as_arrow(rows: list[list[Any]]) -> pa.Table:
    columns = [_as_column(cells) for cells in zip(*rows, strict=True)]
    return pa.table(columns, [str(place) for place in range(len(columns))])


def _as_column(cells: Sequence[Any]) -> pa.Array:
    types = set(map(type, cells))
    if types <= {float, int}:
        return pa.array(np.array(cells, float))
    if types <= {float, int, str} and not any(cell for cell in cells if type(cell) is str):
        return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
    return pa.array(map(_sheet_text, cells), pa.string())


def _sheet_text(cell: Any) -> str:
    # An error cell has its text, such as #DIV/0!, as its value.
    return cell if type(cell) is str else cell_text(getattr(cell, "value", cell))


def sheets(
    name: str, stem: str, content: bytes, chosen: str | None, notes: list[Note]
) -> Iterator[Table]:
    """Yield the sheet that the user chose, or else all that are visible and not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    is_ods = b"opendocument.spreadsheet" in content[:200]
    if content.startswith(b"PK"):
        _check_size(name, content)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if chosen is not None and chosen not in book.sheet_names:
            raise InputError(f"{name} has no sheet {chosen!r}; its sheets are {book.sheet_names}")
        hidden = [
            about.name
            for about in book.sheets_metadata
            if about.visible != SheetVisibleEnum.Visible
        ]
        titles = (
            [title for title in book.sheet_names if title not in hidden]
            if chosen is None
            else [chosen]
        )
        if chosen is None:
            notes += [
                Note("left_out", f"the hidden sheet {title!r} is left out") for title in hidden
            ]
        found = {
            title: book.get_sheet_by_name(title, load_merged_cells=not is_ods) for title in titles
        }
        found = {title: sheet for title, sheet in found.items() if sheet.height}
        for title, sheet in found.items():
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merged = _fill_merged(rows, [] if is_ods else sheet.merged_cell_ranges)
            is_alone = len(found) == 1
            table = SheetTable(
                name if is_alone else f"{name}, sheet {title!r}", stem if is_alone else title, rows
            )
            table.merged_numbers = merged
            yield table
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}") from None


def _fill_merged(rows: list[list[Any]], ranges: list[Any]) -> frozenset[int]:
    """Repeat each merged cell down its rows. Return the columns in which one was a number."""
    places = set()
    for (top, left), (bottom, _) in ranges:
        if top < bottom and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
            if isinstance(rows[top][left], float | int):
                places.add(left)
    return frozenset(places)


def _check_size(name: str, content: bytes) -> None:
    """Refuse a sheet whose corners are far apart, since every cell between them is stored."""
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        if sum(part.file_size for part in parts.infolist()) > (most := most_unpacked(len(content))):
            raise too_compressed(name, most)
        for part in parts.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                continue
            with parts.open(part) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                width = sum((letter - 64) * 26**n for n, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{name} has a sheet that reaches cell {(corner[1] + corner[2]).decode()}, "
                        f"past the limit of {MAX_SHEET_CELLS:,} cells; save it as CSV"
                    )
