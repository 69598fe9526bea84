"""A grid of cells, whatever holds it: the first rows as text, and all rows in batches."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aquamotif._base.errors import InputError

Part = tuple[int, int]
"""Which of how many stretches of a table's rows to read. One that cannot be cut is all in the first."""

BATCH_CELLS = 1 << 19


def head_rows(width: int) -> int:
    """Return how many rows are looked at to find the layout."""
    return min(2000, max(5, 40_000 // max(width, 1)))


@dataclass
class Batch:
    """Some rows of some columns."""

    columns: dict[int, pa.Array]
    n_rows: int


class Table(ABC):
    """One file, sheet or data frame."""

    name: str
    """What messages call it."""
    stem: str
    """What its meter is called, if it holds one series among several files."""
    head: list[list[str]]
    has_names = False
    """Whether the first row of `head` is known to be the header."""
    has_siblings = False
    """Whether its archive or workbook holds other tables too."""
    separator: str | None = None
    encoding: str | None = None
    row_word = "row"

    @abstractmethod
    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        """Yield functions that each load a batch, and may run on any thread.

        The rows begin at `first_row` of `head`, and usually have `width` cells.
        """


def as_text(column: pa.Array) -> pa.Array:
    """Write any column as text, with nothing for a missing cell."""
    if pa.types.is_floating(column.type):
        # Whole numbers are ids or epoch times, which an exponent would spoil.
        column = pc.if_else(pc.is_finite(column), column, None)
        if pc.all(
            pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**62))
        ).as_py():
            column = column.cast(pa.int64(), safe=False)
    if pa.types.is_duration(column.type):
        column = column.cast(pa.duration("s"), safe=False).cast(pa.int64()).cast(pa.timestamp("s"))
        column = pc.strftime(column, "%H:%M:%S")
    try:
        return column.cast(pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.array([cell_text(cell) for cell in column.to_pylist()], pa.string())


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
    if isinstance(cell, datetime.datetime):
        # Spreadsheets keep times as fractions of a day, which land a little off the second.
        return str((cell + datetime.timedelta(milliseconds=500)).replace(microsecond=0))
    if isinstance(cell, datetime.timedelta):
        minutes = round(cell.total_seconds() / 60)
        return f"{minutes // 60:02}:{minutes % 60:02}"
    return str(cell)


class ArrowTable(Table):
    """Typed columns with names, from a Parquet file or a data frame."""

    has_names = True

    def __init__(self, name: str, stem: str, sample: pa.Table) -> None:
        self.name, self.stem = name, stem
        columns = [_head_cells(column.combine_chunks()) for column in sample.columns]
        self.head = [list(sample.column_names), *map(list, zip(*columns, strict=True))]


def _head_cells(column: pa.Array) -> list[str]:
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return [cell_text(cell) for cell in column.cast(pa.float64()).to_pylist()]
    return as_text(column).to_pylist()


def _batch_rows(n_columns: int) -> int:
    return max(BATCH_CELLS // max(n_columns - 2, 1), 256)


def _batch(wanted: list[int], rows: pa.Table | pa.RecordBatch) -> Batch:
    columns = [c.combine_chunks() if isinstance(c, pa.ChunkedArray) else c for c in rows.columns]
    return Batch(dict(zip(wanted, columns, strict=True)), rows.num_rows)


class MemoryTable(ArrowTable):
    def __init__(self, table: pa.Table, name: str = "the table", stem: str = "table") -> None:
        super().__init__(name, stem, table.slice(0, head_rows(table.num_columns)))
        self._table = table

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        table, size = self._table.select(wanted), _batch_rows(len(wanted))
        for first in range(0, table.num_rows * (part[0] == 0), size):
            yield partial(_batch, wanted, table.slice(first, size))


class ParquetTable(ArrowTable):
    """A Parquet file. Folders named ``key=value`` above it are columns too."""

    def __init__(self, path: Path, folders: dict[str, str]) -> None:
        self._path = path
        with self._open([]) as file:
            self._names = file.schema_arrow.names
            self._folders = {k: v for k, v in folders.items() if k not in self._names}
            rows = file.iter_batches(head_rows(len(self._names)), use_threads=False)
            sample = pa.Table.from_batches([b for b in [next(rows, None)] if b], file.schema_arrow)
        for key, value in self._folders.items():
            sample = sample.append_column(key, pa.repeat(value, sample.num_rows))
        super().__init__(str(path), path.stem, sample)
        self._texts = [f.name for f in sample.schema if f.type in (pa.string(), pa.large_string())]

    def _open(self, as_dictionary: list[str]) -> Any:
        import pyarrow.parquet as pq

        return pq.ParquetFile(
            self._path, read_dictionary=as_dictionary, buffer_size=1 << 20, pre_buffer=False
        )

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        names = [self.head[0][position] for position in wanted]
        stored = [name for name in names if name not in self._folders]
        with self._open([name for name in stored if name in self._texts]) as file:
            first, end = (
                file.num_row_groups * index // part[1] for index in (part[0], part[0] + 1)
            )
            for rows in file.iter_batches(
                _batch_rows(len(wanted)), range(first, end), stored, use_threads=False
            ):
                for key in set(names) - set(stored):
                    constant = np.zeros(rows.num_rows, np.int32), [self._folders[key]]
                    rows = rows.append_column(key, pa.DictionaryArray.from_arrays(*constant))
                yield partial(_batch, wanted, rows.select(names))


class SheetTable(Table):
    """A sheet of a workbook."""

    def __init__(self, name: str, stem: str, rows: list[list[Any]]) -> None:
        self.name, self.stem, self._rows = name, stem, rows
        self.head = [list(map(cell_text, row)) for row in rows[: 20 + head_rows(len(rows[0]))]]

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        def load(rows: list[list[Any]]) -> Batch:
            columns = list(zip(*rows, strict=True))
            return Batch({place: _from_cells(columns[place]) for place in wanted}, len(rows))

        size = _batch_rows(len(wanted))
        for first in range(first_row, len(self._rows) * (part[0] == 0), size):
            yield partial(load, self._rows[first : first + size])


def _from_cells(cells: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, cells))
    if kinds <= {float, int, str} and all(not cell for cell in cells if type(cell) is str):
        return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
    return pa.array(map(cell_text, cells), pa.string())


def from_pandas(frame: pd.DataFrame | pd.Series) -> pa.Table:
    """Convert a frame, with its index as columns unless that only counts rows."""
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    across = isinstance(frame.columns, pd.DatetimeIndex | pd.PeriodIndex)
    columns: list[tuple[str, Any]] = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        only_counts = name is None and pd.api.types.is_integer_dtype(values) and not across
        if not only_counts and not (name is not None and not across and name in frame.columns):
            columns.append((name or ("meter" if across else ""), values.to_series()))
    labels = (
        frame.columns.to_timestamp() if isinstance(frame.columns, pd.PeriodIndex) else frame.columns
    )
    if isinstance(labels, pd.MultiIndex):
        # A pivot puts the one value's name above the meters.
        varying = [labels.get_level_values(n) for n in range(labels.nlevels)]
        varying = [level for level in varying if level.nunique() > 1] or varying[-1:]
        labels = [" ".join(map(str, parts)) for parts in zip(*varying, strict=True)]
    names = [str(label) for label in labels]
    if len(names) > 8 and (frame.dtypes == np.float64).all():
        columns += zip(names, np.ascontiguousarray(frame.to_numpy().T), strict=True)
    else:
        columns += zip(names, (values for _, values in frame.items()), strict=True)
    if not columns:
        raise InputError("the table is empty")
    return pa.table([_from_column(values) for _, values in columns], [str(n) for n, _ in columns])


def _from_column(values: Any) -> pa.Array:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    try:
        if values.dtype != object or pd.api.types.infer_dtype(values) == "string":
            return pa.array(values, from_pandas=True)
    except pa.ArrowException:
        pass
    return pa.array(map(cell_text, values), pa.string())


def zone_of(table: pa.Array) -> Any:
    """Return the zone of a column of timestamps, or None."""
    named = pa.types.is_timestamp(table.type) and table.type.tz
    return pd.Timestamp(0, tz=named).tz if named else None
