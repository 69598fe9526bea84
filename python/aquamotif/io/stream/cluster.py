"""Running the work on pieces and blocks on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.errors import InputError
from aquamotif._base.progress import track
from aquamotif.io.cells.text import Codes
from aquamotif.io.parse.scan import Piece
from aquamotif.io.stream.pieces import StampList

T = TypeVar("T")

_FLUSH_RECORDS = 4_000_000
_TYPES = {
    "block": np.int32,
    "meter": np.int32,
    "stamp": np.int32,
    "value": np.float64,
    "estimated": np.bool_,
}
Homes: TypeAlias = pd.DataFrame
"""By meter id: its `block`, and its `code` within that."""


class _Sorter:
    """Collects a piece's records, and hands them on in order of block."""

    def __init__(self, homes: Homes, take: Callable[[pd.DataFrame], object]) -> None:
        self._blocks, self._codes = (homes[name].to_numpy(np.int32) for name in ("block", "code"))
        self._take, self._waiting, self._count = take, list[list[NDArray[Any]]](), 0

    def add(
        self,
        meters: Codes,
        stamps: Codes,
        values: NDArray[np.float64],
        estimated: NDArray[np.bool_] | None,
    ) -> None:
        real = (meters >= 0) & (stamps >= 0) & (values == values)
        flags = np.zeros(len(values), bool) if estimated is None else estimated
        self._waiting.append([column[real] for column in (meters, stamps, values, flags)])
        self._count += len(values)
        if self._count >= _FLUSH_RECORDS:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            meters, *rest = map(np.concatenate, zip(*self._waiting, strict=True))
            blocks = self._blocks[meters]
            # Sixteen-bit keys get NumPy's radix sort.
            order = np.argsort(
                blocks.astype(np.uint16) if self._blocks.max() < 1 << 16 else blocks, kind="stable"
            )
            columns = blocks, self._codes[meters], *rest
            self._take(
                pd.DataFrame(
                    {name: column[order] for name, column in zip(_TYPES, columns, strict=True)},
                    copy=False,
                )
            )
        self._waiting, self._count = [], 0


def _sort_piece(
    piece: Piece, book: StampList, homes: Homes, take: Callable[[pd.DataFrame], object]
) -> None:
    book.read(
        piece,
        dict(zip(homes.index, range(len(homes)), strict=True)),
        sorter := _Sorter(homes, take),
    )
    sorter.flush()


class Cluster:
    """A Dask cluster. Its scheduler runs the tasks, shuffles the records and replaces lost workers' results."""

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "submit") or not hasattr(client, "nthreads"):
            raise InputError(
                "client must be a dask.distributed Client (pip install "
                f"'aquamotif[dask]'), not {type(client).__name__}"
            )
        self.client = client

    @property
    def is_closed(self) -> bool:
        return bool(self.client.status != "running")

    def map(self, task: Callable[[Any], T], items: list[Any], label: str) -> Iterable[T]:
        return track(self._results(task, items), label, len(items))

    def _results(self, task: Callable[[Any], T], items: list[Any]) -> Iterator[T]:
        # A few tasks a thread keep the workers busy, without their holding every result at once.
        running, ahead = deque[Any](), 4 * max(sum(self.client.nthreads().values()), 2)
        try:
            for item in items:
                running.append(self.client.submit(task, item, pure=False))
                if len(running) > ahead:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            self.client.cancel(list(running))

    def regroup(
        self, pieces: list[Any], book: StampList, homes: list[Homes], n_blocks: int
    ) -> list[Any]:
        import dask
        import dask.dataframe as dd
        from distributed import futures_of

        parts = [
            dask.delayed(partial(_piece_records, number, book, own), pure=False)(piece)
            for number, (piece, own) in enumerate(zip(pieces, homes, strict=True))
        ]
        records = dd.from_delayed(parts, _no_records(), verify_meta=False)
        blocks = self.client.persist(
            records.set_index("block", divisions=[*range(n_blocks), n_blocks])
        )
        return sorted(futures_of(blocks), key=lambda future: future.key[1])


def _no_records() -> pd.DataFrame:
    return pd.DataFrame(
        {name: np.zeros(0, kind) for name, kind in (_TYPES | {"order": np.int64}).items()}
    )


def _piece_records(number: int, book: StampList, homes: Homes, piece: Piece) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    _sort_piece(piece, book, homes, parts.append)
    records = pd.concat(parts, ignore_index=True) if parts else _no_records()
    # A shuffle keeps no order, and a repeated hour or stamp needs it.
    return records.assign(order=(number << 36) + np.arange(len(records)))
