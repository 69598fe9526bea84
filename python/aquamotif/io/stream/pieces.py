"""Cutting a source into pieces, and reading one by itself on any thread or machine."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aquamotif._base.gappy import Flags, Floats
from aquamotif.io.cells.stamps import Ints
from aquamotif.io.cells.text import Codes
from aquamotif.io.describe.source import Description
from aquamotif.io.observed import Observed
from aquamotif.io.parse.scan import SECOND_BITS, Codebook, Piece, Sink, scan
from aquamotif.io.sources.frames import to_arrow
from aquamotif.io.sources.table import Part, reading
from aquamotif.io.sources.typed import Held, MemoryTable
from aquamotif.io.spec import TableSpec

PIECE_READINGS = 2_000_000


class Partition(MemoryTable):
    """A partition of a Dask DataFrame, which is computed whenever it is read."""

    def __init__(self, delayed: Any, client: Any, kin: object) -> None:
        super().__init__(partial(_computed, delayed, client))
        self.delayed = delayed
        self.kin = kin


def _computed(delayed: Any, client: Any) -> pa.Table:
    is_running = client is not None and client.status == "running"
    return to_arrow(
        client.compute(delayed).result() if is_running else delayed.compute(scheduler="synchronous")
    )


def with_partitions(source: Any, client: Any) -> Any:
    """Return a Dask DataFrame as a list of tables, and any other source as it is."""
    if not hasattr(source, "to_delayed"):
        return source
    return [Partition(part, client, kin=id(source)) for part in source.to_delayed()]


def cut(description: Description) -> list[Piece]:
    pieces = []
    for table, spec, _ in description.tables:
        with reading(table.name):
            n_readings, most = table.size()
        count = max(min(round(n_readings / PIECE_READINGS), most), 1)
        pieces += [Piece(table, spec, Part(number, count)) for number in range(count)]
    return pieces


def for_workers(piece: Piece, client: Any) -> Any:
    """Return a piece, or for a partition on a cluster the future of one."""
    if client is None or not isinstance(piece.table, Partition):
        return piece
    import dask

    return client.compute(
        dask.delayed(partial(_piece_of, piece.spec), pure=False)(piece.table.delayed)
    )


def _piece_of(spec: TableSpec, frame: Any) -> Piece:
    return Piece(MemoryTable(Held(to_arrow(frame))), spec)


class Census(NamedTuple):
    """What a piece holds, without its values."""

    book: Codebook
    by_meter: Ints
    by_stamp: Ints
    seen: Observed


class _Counter:
    def __init__(self) -> None:
        self.by_meter = self.by_stamp = np.zeros(0, np.int64)

    def add(self, meters: Codes, stamps: Codes, values: Floats, estimated: Flags | None) -> None:
        if not (real := (meters >= 0) & (stamps >= 0) & (values == values)).all():
            meters, stamps = meters[real], stamps[real]
        self.by_meter = _counted(self.by_meter, meters)
        self.by_stamp = _counted(self.by_stamp, stamps >> SECOND_BITS)


def _counted(counts: NDArray[np.int64], codes: Codes) -> NDArray[np.int64]:
    more = np.bincount(codes, minlength=len(counts))
    more[: len(counts)] += counts
    return more


def take_census(piece: Piece) -> Census:
    book = Codebook()
    counter = _Counter()
    (seen,) = scan([piece], book, counter, n_jobs=1)
    by_meter = np.pad(counter.by_meter, (0, len(book.meters) - len(counter.by_meter)))
    return Census(book, by_meter, counter.by_stamp, seen)


@dataclass(frozen=True)
class StampList:
    """The stamps of a whole source, on which pieces must agree for their records to be put together."""

    keys: Ints
    until: Ints

    def read(self, piece: Piece, meters: dict[str, int], sink: Sink) -> None:
        """Send the records of some meters to a sink, under their given codes."""
        book = Codebook(meters, is_closed=True)
        book.learn(self.keys, self.until)
        scan([piece], book, sink, n_jobs=1)
