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
    keys = [step.key for step in steps]
    for results in blocks:
        for step, key, result in zip(steps, keys, results, strict=True):
            if step.summed:
                sums[key] = sums[key] + result if key in sums else result
            else:
                tables.setdefault(key, []).append(result)
    # Letting go of each step's parts in turn keeps the peak of memory down.
    return sums | {key: rows_of(pd.concat(tables.pop(key)), meters) for key in list(tables)}


def rows_of(table: pd.DataFrame, meters: pd.Index) -> pd.DataFrame:
    """Return the rows of some meters in their order, from a table with any number for each."""
    if table.index.equals(meters):
        return table
    places = meters.get_indexer(table.index)
    n_others = (places < 0).sum()
    return table.iloc[np.argsort(places, kind="stable")[n_others:]]


def own_copy(result: T) -> T:
    """Return a copy that a caller may change without changing what is kept."""
    if isinstance(result, pd.DataFrame):
        return result.copy(deep=not _COPIES_ON_WRITE)
    return deepcopy(result)
