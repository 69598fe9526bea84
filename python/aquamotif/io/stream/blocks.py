"""A large source as blocks of whole meters, on this machine.

The source is decoded once, in whatever order it is, into a ledger in the temporary folder. Every
pass takes its blocks from there.
"""

import tempfile
from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError
from aquamotif._base.progress import track
from aquamotif._base.threads import check_n_jobs, count_threads, ordered_map
from aquamotif.data.readings import Readings, block_rows
from aquamotif.io.describe.source import Description
from aquamotif.io.place.plan import Plan, Scanned
from aquamotif.io.read import check_size, enter_source

T = TypeVar("T")

_MOST_THREADS = 8
"""A quarter of the work holds the GIL, so more would add only their memory."""


class Blocks(Protocol):
    """A source that has been scanned, and whose meters can be gone through."""

    scanned: Scanned
    plan: Plan

    def where_possible(self) -> "Blocks":
        """Return these blocks or, if their cluster's client has closed, the same on this machine."""

    def map(self, task: Callable[[Readings], T], meters: pd.Index, role: str) -> Iterator[T]:
        """Yield what a task makes of each block's readings of some meters."""


class LocalBlocks:
    """`Blocks` on this machine's threads. Each is small enough to stay in the cache."""

    def __init__(self, description: Description) -> None:
        entered = enter_source(description, tempfile.gettempdir())
        check_size(entered.plan, np.inf, description.name)
        self._ledger = entered.ledger
        self.scanned = entered.scanned
        self.plan = entered.plan

    def where_possible(self) -> Blocks:
        return self

    def map(self, task: Callable[[Readings], T], meters: pd.Index, role: str) -> Iterator[T]:
        chosen = self.plan.meters.loc[meters]
        blocks = block_rows(len(chosen), len(self.plan.times))

        def of_block(rows: slice) -> T:
            readings = self.plan.place(self._ledger, chosen.iloc[rows], 1)
            readings.role = role
            return task(readings)

        wanted = count_threads(check_n_jobs(None) or self.scanned.options.n_jobs)
        n_jobs = min(wanted, _MOST_THREADS)
        return iter(track(ordered_map(of_block, blocks, n_jobs), "Summarising", len(blocks)))


def has_changed(name: object) -> InputError:
    return InputError(f"{name} has changed since it was summarised; summarise it again")
