"""Cutting a source into pieces that any thread or machine can read by itself."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif.data.notes import Note
from aquamotif.data.units import Unit
from aquamotif.io import sources
from aquamotif.io.coding import Codes
from aquamotif.io.layout import Layout
from aquamotif.io.options import Options
from aquamotif.io.read import read_tables
from aquamotif.io.records import Records, Sink
from aquamotif.io.stamps import Ints
from aquamotif.io.tables import Part
from aquamotif.io.trouble import Trouble

PIECE_READINGS = 2_000_000
_BYTES_PER_READING, _EXPANSION = 30, 8


@dataclass(frozen=True)
class Piece:
    """A part of a file, or a table that is in memory."""

    source: Any
    root: Path | None = None
    """The folder that the user named."""
    part: Part = (0, 1)
    several: bool = False

    def read(self, records: Records) -> list[Layout]:
        tables = sources.tables(self.source, records.options, self.root)
        return read_tables(tables, records, self.several, self.part)


def estimate_readings(file: Path) -> tuple[int, int]:
    """Return about how many readings a file holds, and into how many parts it can be cut."""
    with sources.reading(str(file)):
        size, suffix = file.stat().st_size, file.suffix.lower()
        if suffix in sources.PARQUET:
            import pyarrow.parquet as pq

            meta = pq.read_metadata(file)
            return meta.num_rows * (
                meta.num_columns if meta.num_columns > 10 else 1
            ), meta.num_row_groups
    return (
        (size // _BYTES_PER_READING, size)
        if suffix in sources.TEXT
        else (size * _EXPANSION // _BYTES_PER_READING, 1)
    )


def files_of(source: Any) -> Iterator[tuple[Any, Path | None]]:
    """Yield each file of a source with the folder that was named, or each table that is in memory."""
    if isinstance(source, list | tuple) and source:
        for part in source:
            yield from files_of(part)
    elif isinstance(source, str | os.PathLike):
        root = Path(source).expanduser().absolute()
        yield from ((file, root) for file in sources.data_files(root))
    else:
        yield source, None


def cut(source: Any) -> list[Piece]:
    pieces, several = [], sources.is_several(source)
    for file, root in files_of(source):
        n_readings, most = estimate_readings(file) if root else (0, 1)
        count = max(min(round(n_readings / PIECE_READINGS), most), 1)
        pieces += [Piece(file, root, (index, count), several) for index in range(count)]
    return pieces


@dataclass(frozen=True)
class Scan:
    """What a piece holds, without its values."""

    meters: pd.DataFrame
    """By id, in the order in which they appear: `n_values` and `hint`."""
    stamps: tuple[Ints, Ints]
    counts: NDArray[np.int64]
    phases: Ints
    zone: Any
    unit: Unit | None
    layouts: list[Layout]
    notes: list[Note]
    troubles: dict[str, Trouble]


class _Counter:
    def __init__(self) -> None:
        self.by_meter = self.by_stamp = np.zeros(0, np.int64)

    def add(
        self, meters: Codes, stamps: Codes, values: NDArray[np.float64], estimated: Any
    ) -> None:
        if not (real := (meters >= 0) & (stamps >= 0) & (values == values)).all():
            meters, stamps = meters[real], stamps[real]
        self.by_meter, self.by_stamp = (
            _counted(self.by_meter, meters),
            _counted(self.by_stamp, stamps >> 6),
        )


def _counted(counts: NDArray[np.int64], codes: Codes, size: int = 0) -> NDArray[np.int64]:
    more = np.bincount(codes, minlength=max(len(counts), size))
    more[: len(counts)] += counts
    return more


def scan(piece: Piece, options: Options) -> Scan:
    records, none = (
        Records(counter := _Counter(), replace(options, n_jobs=1), quiet=True),
        np.zeros(0, np.int32),
    )
    layouts, stamps = piece.read(records), records.stamps.stamps()
    meters = pd.DataFrame(
        {"n_values": _counted(counter.by_meter, none, len(records.meters))}, list(records.meters)
    )
    return Scan(
        meters.assign(hint=list(records.hints.values())),
        stamps,
        _counted(counter.by_stamp, none, len(stamps[0])),
        records.phases,
        records.zone,
        records.measures.unit,
        layouts[: 3 * (piece.part[0] == 0)],
        records.notes,
        records.troubles,
    )


@dataclass(frozen=True)
class Codebook:
    """What pieces must agree on for their records to be put together."""

    stamps: tuple[Ints, Ints]
    unit: Unit | None
    options: Options

    def read(self, piece: Piece, meters: dict[str, int], sink: Sink) -> None:
        """Send the records of some meters to a sink, under their given codes."""
        records = Records(sink, replace(self.options, n_jobs=1), meters, quiet=True, closed=True)
        records.learn(self.stamps)
        records.measures.unit = self.unit
        piece.read(records)
