"""Steps: pure functions of a block of meters, whose results are kept under a stable name."""

import json
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from aquamotif.data import periods

T = TypeVar("T")

_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


@dataclass(frozen=True)
class Step(Generic[T]):
    """What is worked out from the raw readings, a block of meters at a time.

    Examples
    --------
    >>> Step("means", max).using(period=periods.DAY, scaling=None).key
    'means{"period": "day", "scaling": null}'
    """

    name: str
    """Saved summaries hold results by this name, so it changes only when the result does."""
    function: Callable[..., T]
    """Takes a block and the settings. It must be importable, for Dask's workers."""
    summed: bool = False
    """Whether the blocks' results add up. Otherwise they are tables by meter, which are stacked."""
    dense: bool = False
    """Whether it gives one row of floats for each meter, with the same columns in each block."""
    settings: Mapping[str, Any] = field(default_factory=dict)

    def using(self, **settings: object) -> Self:
        """Return the step with settings, which are JSON values or intervals."""
        return replace(self, settings=settings)

    @property
    def key(self) -> str:
        return key_of(self.name, self.settings)

    def __call__(self, block: object) -> T:
        return self.function(block, **self.settings)


def key_of(name: str, settings: Mapping[str, Any]) -> str:
    """Spell a step's name and settings in a way that depends on no library's ``repr``."""
    if not settings:
        return name
    return name + json.dumps(settings, sort_keys=True, default=periods.in_words)


def run_steps(steps: list[Step[Any]], block: object) -> list[Any]:
    """Return the result of each step for one block."""
    return [step(block) for step in steps]


def gather(steps: list[Step[Any]], blocks: Iterable[list[Any]], meters: pd.Index) -> dict[str, Any]:
    """Put the blocks' results together, by the steps' keys. Tables get the order of `meters`."""
    sums: dict[str, Any] = {}
    tables: dict[str, list[pd.DataFrame]] = {}
    matrices: dict[str, _Matrix] = {}
    keys = [step.key for step in steps]
    for results in blocks:
        for step, key, result in zip(steps, keys, results, strict=True):
            if step.summed:
                sums[key] = sums[key] + result if key in sums else result
            elif step.dense:
                if key not in matrices:
                    matrices[key] = _Matrix(meters, result.columns)
                matrices[key].enter(result)
            else:
                tables.setdefault(key, []).append(result)
    gathered = sums | {key: matrix.table() for key, matrix in matrices.items()}
    return gathered | {key: rows_of(pd.concat(parts), meters) for key, parts in tables.items()}


class _Matrix:
    """A large table that is filled as its blocks come. Stacking them would need twice the memory."""

    def __init__(self, meters: pd.Index, columns: pd.Index) -> None:
        self._meters = meters
        self._columns = columns
        self._cells = np.empty((len(meters), len(columns)))
        self._n_entered = 0

    def enter(self, part: pd.DataFrame) -> None:
        self._cells[self._meters.get_indexer(part.index)] = part.to_numpy()
        self._n_entered += len(part)

    def table(self) -> pd.DataFrame:
        assert self._n_entered == len(self._meters)
        return pd.DataFrame(self._cells, self._meters, self._columns, copy=False)


def rows_of(table: pd.DataFrame, meters: pd.Index) -> pd.DataFrame:
    """Return the rows of some meters in their order, from a table with any number for each."""
    if table.index.equals(meters):
        return table
    if len(meters) < len(table) and table.index.is_unique:
        # The table's index keeps its hash table, so this takes no time for the other meters.
        own = table.index.get_indexer(meters)
        return table.iloc[own[own >= 0]]
    places = meters.get_indexer(table.index)
    n_others = (places < 0).sum()
    return table.iloc[np.argsort(places, kind="stable")[n_others:]]


def own_copy(result: T) -> T:
    """Return a copy that a caller may change without changing what is kept."""
    if isinstance(result, pd.DataFrame):
        return result.copy(deep=not _COPIES_ON_WRITE)
    return deepcopy(result)
