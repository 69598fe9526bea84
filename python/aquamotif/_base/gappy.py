"""Arithmetic along the rows of a matrix in which NaN is a gap."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.threads import check_n_jobs

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]


class Cells(NamedTuple):
    """A matrix as the core's summaries take it."""

    values: Floats
    estimated: Flags | None
    """The cells that count as gaps where only measured ones are wanted."""
    n_jobs: int | None

    @classmethod
    def of(cls, values: NDArray[Any], estimated: Flags | None = None) -> "Cells":
        flags = None if estimated is None else laid_out(estimated, bool)
        return cls(laid_out(values, np.float64), flags, check_n_jobs(None))


def divide(sums: NDArray[Any], counts: NDArray[Any]) -> Floats:
    """Divide, with NaN where there is nothing to divide by."""
    out = np.full(np.broadcast_shapes(sums.shape, counts.shape), np.nan)
    return np.divide(sums, counts, out=out, where=counts > 0)


def slot_sums(
    values: Floats,
    slots: NDArray[np.intp],
    weights: Floats | None = None,
    estimated: Flags | None = None,
) -> tuple[Floats, Floats]:
    """Return each row's sum of known cells in each slot, and their count or the sum of their `weights`.

    Each column has a slot. They are numbered from 0 without a hole. The cells that are
    `estimated` do not count as known.
    """
    each = np.ones(len(slots)) if weights is None else weights
    sums, seen = _core.slot_sums(Cells.of(values, estimated), laid_out(slots, np.int64), each)
    return sums.reshape(-1, slots.max() + 1), seen.reshape(-1, slots.max() + 1)


class RunningSums:
    """Gives the mean of each row's known cells in any stretches of columns, or NaN if there are none."""

    def __init__(self, values: Floats) -> None:
        is_known = ~np.isnan(values)
        self._sums = np.pad(np.where(is_known, values, 0).cumsum(axis=1), ((0, 0), (1, 0)))
        self._counts = np.pad(is_known.cumsum(axis=1), ((0, 0), (1, 0)))

    def counts(self, firsts: NDArray[Any], stops: NDArray[Any]) -> NDArray[Any]:
        return self._counts[:, stops] - self._counts[:, firsts]

    def means(self, firsts: NDArray[Any], stops: NDArray[Any]) -> Floats:
        return divide(self._sums[:, stops] - self._sums[:, firsts], self.counts(firsts, stops))

    def sums_of_rows(self, rows: NDArray[Any], firsts: NDArray[Any], stops: NDArray[Any]) -> Floats:
        """Return one sum for each of `rows`, over a stretch of its own."""
        return self._sums[rows, stops] - self._sums[rows, firsts]

    def mean_before(self, stops: NDArray[Any], length: int) -> Floats:
        """Take so many columns before each stop. Many of the stops may be the same."""
        lowest = stops.min()
        every = np.arange(lowest, stops.max() + 1)
        return self.means(np.maximum(every - length, 0), every)[:, stops - lowest]


def row_quantiles(ordered: Floats, first: NDArray[Any], end: NDArray[Any], share: float) -> Floats:
    """Return a quantile of columns `first` to `end` of each sorted row, NaN if there are none."""
    at = first + share * np.maximum(end - first - 1, 0)
    rows, last = np.arange(len(ordered)), ordered.shape[1] - 1
    low, high = (
        ordered[rows, np.minimum(way(at), last).astype(np.intp)] for way in (np.floor, np.ceil)
    )
    return np.where(end > first, low + (high - low) * (at % 1), np.nan)


def row_statistics(values: Floats, estimated: Flags | None = None) -> dict[str, Floats]:
    """Return each field of the core's ``summaries::Statistics``, for each row."""
    return _core.statistics(Cells.of(values, estimated))


def runs(flags: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Return the row, the first column and the stop of each run of True, in reading order."""
    padded = np.zeros((flags.shape[0], flags.shape[1] + 2), bool)
    padded[:, 1:-1] = flags
    flat = padded.ravel()
    rows, columns = np.divmod(np.flatnonzero(flat[1:] != flat[:-1]), padded.shape[1])
    return rows[::2], columns[::2], columns[1::2]


def cells_of_runs(
    firsts: NDArray[Any], stops: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the number of the run and the column of each cell of some runs."""
    lengths = stops - firsts
    numbers = np.repeat(np.arange(len(lengths)), lengths)
    return numbers, np.arange(len(numbers)) + (stops - np.cumsum(lengths))[numbers]
