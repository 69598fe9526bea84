"""Tables whose columns have names and types: frames, streams of them, and Parquet files."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from aquamotif.io.cells.text import typed_text
from aquamotif.io.sources.spill import Spill
from aquamotif.io.sources.table import (
    N_WINDOWS,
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

_MOST_LONG_COLUMNS = 10
"""A table with more is taken to have a reading in each cell, for a guess at its size."""
_SPILLED_CELLS = 1 << 22
"""A stream's frames are gathered to about this size, so that small ones cost no more than large."""
_MOST_BATCHES_AT_ONCE = 2
"""A row group up to this size, as Arrow's own are, is decoded whole on any thread. A larger one is read in order."""
_STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
"""The names under which pandas and Dask store an index that has none."""


def text_rows(rows: pa.Table | pa.RecordBatch) -> Rows:
    columns = [typed_text(column).to_pylist() for column in arrays_of(rows)]
    return [list(row) for row in zip(*columns, strict=True)]


def as_batch(wanted: list[int], rows: pa.Table | pa.RecordBatch) -> Batch:
    return Batch(columns=dict(zip(wanted, arrays_of(rows), strict=True)), n_rows=rows.num_rows)


def _header(names: list[str]) -> list[str]:
    return ["" if _STORED_INDEX.fullmatch(name) else name for name in names]


def _n_readings(n_rows: int, n_columns: int) -> int:
    return n_rows * n_columns if n_columns > _MOST_LONG_COLUMNS else n_rows


class MemoryTable(Table):
    """An Arrow table, given by a function so that it need be in memory only while it is read."""

    has_names = True

    def __init__(self, load: Callable[[], pa.Table], name: str = "the table") -> None:
        super().__init__(name, "table")
        self._load = load

    def head(self, n_rows: int) -> Rows:
        rows = self._load()
        return [
            _header(rows.column_names),
            *text_rows(rows.slice(0, head_rows(n_rows, rows.num_columns) - 1)),
        ]

    def later_rows(self, n_skipped: int, n_each: int) -> Rows:
        rows = self._load()
        windows = [
            rows.slice(start, n_each)
            for start in window_starts(rows.num_rows, n_skipped - 1, n_each)
        ]
        return text_rows(pa.concat_tables(windows)) if windows else []

    def size(self) -> Size:
        # One part, so its size decides nothing.
        return Size(0)

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        rows = self._load().select(wanted)
        size = batch_rows(len(wanted))
        for first in range(0, rows.num_rows, size):
            yield partial(as_batch, wanted, rows.slice(first, size))


class Held:
    """A table in memory, as the function that `MemoryTable` takes."""

    def __init__(self, rows: pa.Table) -> None:
        self._rows = rows

    def __call__(self) -> pa.Table:
        return self._rows


class _Spilled:
    """The same for a table on disk. It travels to a worker with its rows."""

    def __init__(self, spill: Spill, rows: pa.Table) -> None:
        self._read = partial(spill.read, spill.write(rows))

    def __call__(self) -> pa.Table:
        return self._read()

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self(),)


def stream_tables(frames: Iterable[pa.Table]) -> Iterator[Table]:
    """Keep on disk what can be gone through only once, since a source may be read several times."""
    spill = Spill()
    n_before = 0
    for rows in _gathered(frames):
        table = MemoryTable(_Spilled(spill, rows), "the stream")
        table.lines_before = n_before
        n_before += rows.num_rows
        yield table


def _gathered(frames: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []
    n_cells = 0
    for frame in frames:
        if waiting and (n_cells >= _SPILLED_CELLS or frame.schema != waiting[0].schema):
            yield pa.concat_tables(waiting).combine_chunks()
            waiting, n_cells = [], 0
        waiting.append(frame)
        n_cells += frame.num_rows * frame.num_columns
    if waiting:
        yield pa.concat_tables(waiting).combine_chunks()


def _in_utc(rows: pa.RecordBatch, names: set[str]) -> pa.RecordBatch:
    for place, column in enumerate(rows.schema):
        if column.name in names and pa.types.is_timestamp(column.type) and not column.type.tz:
            rows = rows.set_column(place, column.name, rows[place].cast(pa.timestamp("us", "UTC")))
    return rows


class ParquetTable(Table):
    has_names = True

    def __init__(self, path: Path) -> None:
        super().__init__(str(path), path.stem.partition(".parquet")[0])
        self._path = path

    def _open(self, **options: Any) -> Any:
        import pyarrow.parquet as pq

        # Nanoseconds cannot hold the far dates that databases use for "never".
        return pq.ParquetFile(
            self._path,
            buffer_size=1 << 20,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",
            **options,
        )

    def metadata(self) -> dict[bytes, bytes]:
        with self._open() as file:
            return file.schema_arrow.metadata or {}

    def _rows(
        self, file: Any, size: int, groups: Iterable[int], places: list[int] | None = None
    ) -> Iterator[pa.RecordBatch]:
        names = file.schema_arrow.names
        # Spark and Hive write instants as INT96, which has no room to say that it is UTC.
        instants = {column.name for column in file.schema if column.physical_type == "INT96"}
        chosen = None if places is None else [names[place] for place in places]
        for rows in file.iter_batches(size, list(groups), chosen, use_threads=False):
            rows = rows if chosen is None else rows.select(chosen)
            yield _in_utc(rows, instants) if instants else rows

    def head(self, n_rows: int) -> Rows:
        with self._open() as file:
            size = head_rows(n_rows, file.metadata.num_columns) - 1
            first = next(self._rows(file, size, range(file.num_row_groups)), None)
            return [_header(file.schema_arrow.names), *([] if first is None else text_rows(first))]

    def later_rows(self, n_skipped: int, n_each: int) -> Rows:
        with self._open() as file:
            n_groups = file.num_row_groups
            if file.metadata.num_rows * file.metadata.num_columns <= _SPILLED_CELLS:
                whole = pa.Table.from_batches(self._rows(file, _SPILLED_CELLS, range(n_groups)))
                return MemoryTable(Held(whole)).later_rows(n_skipped, n_each)
            lasts = {n_groups * window // N_WINDOWS - 1 for window in range(1, N_WINDOWS + 1)}
            groups = [group for group in lasts if group > 0]
            windows = [next(self._rows(file, n_each, [group]), None) for group in sorted(groups)]
        return [row for window in windows if window is not None for row in text_rows(window)]

    def size(self) -> Size:
        with self._open() as file:
            return Size(
                _n_readings(file.metadata.num_rows, file.metadata.num_columns), file.num_row_groups
            )

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        with self._open() as file:
            schema = file.schema_arrow
            footer = file.metadata
        columns = [schema.field(place) for place in wanted]
        texts = [
            column.name for column in columns if column.type in (pa.string(), pa.large_string())
        ]
        size = batch_rows(len(wanted))

        def rows_of(groups: list[int], n_rows: int) -> Iterator[pa.RecordBatch]:
            with self._open(read_dictionary=texts, metadata=footer) as file:
                yield from self._rows(file, n_rows, groups, wanted)

        def decoded(groups: list[int], n_rows: int) -> Batch:
            return as_batch(wanted, pa.Table.from_batches(list(rows_of(groups, n_rows))))

        first = footer.num_row_groups * part.number // part.n_parts
        end = footer.num_row_groups * (part.number + 1) // part.n_parts
        sizes = {group: footer.row_group(group).num_rows for group in range(first, end)}
        for groups, n_rows in _bundles(sizes, size):
            if n_rows <= _MOST_BATCHES_AT_ONCE * size:
                yield partial(decoded, groups, n_rows)
            else:
                yield from (partial(as_batch, wanted, rows) for rows in rows_of(groups, size))


def _bundles(sizes: dict[int, int], most_rows: int) -> Iterator[tuple[list[int], int]]:
    """Yield the row groups that make a batch together, and their rows. A larger one stands alone."""
    groups: list[int] = []
    n_rows = 0
    for group, size in sizes.items():
        if n_rows and n_rows + size > most_rows:
            yield groups, n_rows
            groups = []
            n_rows = 0
        groups.append(group)
        n_rows += size
    if n_rows:
        yield groups, n_rows
