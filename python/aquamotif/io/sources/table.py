"""A grid of cells, whatever holds it: a sample of its rows as text, and all of them in batches."""

import lzma
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aquamotif._base.errors import InputError, Option

Rows = list[list[str]]

BATCH_CELLS = 1 << 19
_HEAD_CELLS = 24_000
FEWEST_HEAD_ROWS = 6
"""A header and enough rows below it to see what they hold."""
N_WINDOWS = 4
"""The stretches of rows that are sampled after the first ones. The last is the table's end."""


class Part(NamedTuple):
    """Which of how many stretches of a table's rows to read."""

    number: int
    n_parts: int


WHOLE_TABLE = Part(0, 1)


class Size(NamedTuple):
    n_readings: int
    """A rough guess."""
    most_parts: int = 1


class Fault(Exception):
    """A row that stops the reading. Its line is known only once the batches before it are counted."""

    def __init__(self, line: int, *parts: str | Option) -> None:
        super().__init__(line, *parts)
        self.line = line
        self.parts = parts


@dataclass(kw_only=True)
class Batch:
    """Some rows of some columns."""

    columns: dict[int, pa.Array]
    n_rows: int
    starts: NDArray[np.int64] | None = None
    """The line on which each row begins, and the one after the last; by default a line a row."""
    broken: dict[int, str] = field(default_factory=dict)
    """The rows whose cells cannot be told apart, with their text."""
    all_cells: Callable[[], list[pa.Array]] | None = None
    """Gives every column, where rows may be titles or headers."""

    def line_of(self, row: int) -> int:
        return int(row if self.starts is None else self.starts[row])


class Table(ABC):
    """One file, sheet or data frame. It holds no open file, so it can be sent to a worker."""

    has_names = False
    """Whether its first row is known to be the header."""
    row_word = "row"
    separator: str | None = None
    kin: object = None
    """Tables that share one have the same header, so only a few of them need be looked at."""
    lines_before = 0
    """The lines above it, if it is a later section of a file."""
    merged_numbers: frozenset[int] = frozenset()
    """The columns in which a number was repeated over the rows that it is merged across."""

    def __init__(self, name: str, stem: str) -> None:
        self.name = name
        """What messages call it."""
        self.stem = stem
        """What its meter is called, if it is one series among several tables."""
        self.folders: dict[str, str] = {}
        """The folders above it that are named ``key=value``. They are columns after its own."""

    @abstractmethod
    def head(self, n_rows: int) -> Rows:
        """Return the first rows; fewer than asked for, if they are wide."""

    def later_rows(self, n_skipped: int, n_each: int) -> Rows:
        """Return `N_WINDOWS` stretches of rows after the first ones, where they are cheap to reach."""
        return []

    @abstractmethod
    def size(self) -> Size: ...

    @abstractmethod
    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        """Yield functions that each load a batch, and may run on any thread.

        The rows begin at `first_row` of `head`, and usually have `width` cells.
        """

    def split_at(self, lines: list[int]) -> "list[Table]":
        """Return the sections that begin at the top and at each of some lines, from 0."""
        raise InputError(
            f"{self.name}, row {lines[0] + 1}: there is a second header; split the table there"
        )


def arrays_of(rows: pa.Table | pa.RecordBatch) -> list[pa.Array]:
    """Return each column as one array."""
    batches = rows.to_batches() if isinstance(rows, pa.Table) else [rows]
    if len(batches) == 1:
        # A chunked array for each of thousands of columns would be slow to make.
        return list(batches[0].columns)
    return [column.combine_chunks() for column in rows.columns]


def head_rows(n_rows: int, width: int) -> int:
    return min(n_rows, max(FEWEST_HEAD_ROWS, _HEAD_CELLS // max(width, 1)))


def batch_rows(n_columns: int) -> int:
    return max(BATCH_CELLS // max(n_columns - 2, 1), 256)


def window_starts(n_rows: int, n_skipped: int, n_each: int) -> range:
    """Return where the stretches of `Table.later_rows` begin. They do not overlap."""
    if n_rows <= n_skipped + N_WINDOWS * n_each:
        return range(n_skipped, n_rows, n_each)
    stride = (n_rows - n_skipped) // N_WINDOWS
    return range(n_rows - n_each - (N_WINDOWS - 1) * stride, n_rows, stride)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a library raises about a damaged file into one line that names the file."""
    try:
        yield
    except (
        OSError,
        EOFError,
        UnicodeError,
        pa.ArrowException,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(
                f"{name} is not in one encoding throughout, or not in the one tried; pass ",
                Option("encoding"),
            ) from None
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise InputError(f"{name} cannot be read: {reason}") from None
