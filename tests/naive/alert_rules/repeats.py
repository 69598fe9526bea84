"""The twin of `summaries/repeats.rs`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aquamotif._base.gappy import Floats, runs

LEAST_REPEATS = 12
_ROUNDING = 1e-7
_NEIGHBOURS = 24
_LEAST_VALUES = 6
_ON_THE_FLOOR = 3
_FLOOR = 0.9
_RESTS = 0.01


class Repeat(NamedTuple):
    row: int
    start: int
    end: int
    """The column past the last."""
    ongoing: bool
    value: float
    is_certain: bool
    """Whether the meter never rests otherwise. In a home, a steady leak could look the same."""


def find_repeats(measured: Floats) -> Iterator[Repeat]:
    """Yield the runs of one value that are unlike their rows. A gap does not end one."""
    rows, firsts, stops = runs(_are_repeats(measured))
    for row in np.unique(rows[stops - firsts >= LEAST_REPEATS // 2]).tolist():
        columns = np.flatnonzero(~np.isnan(measured[row]))
        values = measured[row, columns]
        _, firsts, stops = runs(_are_repeats(values[None]))
        is_long = stops + 1 - firsts >= LEAST_REPEATS
        for first, last in zip(firsts[is_long].tolist(), stops[is_long].tolist(), strict=True):
            beside = values[max(first - _NEIGHBOURS, 0) : first]
            if first < _NEIGHBOURS:
                beside = np.append(beside, values[last + 1 :][:_NEIGHBOURS])
            if _is_unlike(beside, values[first]):
                yield Repeat(
                    row=row,
                    start=int(columns[first]),
                    end=int(columns[last]) + 1,
                    ongoing=last + 1 == len(values),
                    value=float(values[first]),
                    is_certain=bool((values == 0).mean() < _RESTS),
                )


def _are_repeats(values: Floats) -> np.ndarray:
    return np.abs(np.diff(values)) < _ROUNDING * values[:, 1:]


def _is_unlike(beside: Floats, value: float) -> bool:
    """Return whether a meter that gives some values would not go on to repeat this one."""
    ratios = np.round(beside / value, 6)
    n_same = int(np.count_nonzero(ratios == 1))
    is_floor = n_same >= _ON_THE_FLOOR and ratios.min() >= _FLOOR
    return len(np.unique(ratios)) >= _LEAST_VALUES and not is_floor and 2 * n_same <= len(ratios)
