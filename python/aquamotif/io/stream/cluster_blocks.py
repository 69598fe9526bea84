"""A large source as blocks of whole meters, which the workers of a Dask cluster read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif.data.readings import Readings
from aquamotif.io.describe.source import Description
from aquamotif.io.parse.scan import Codebook, merge
from aquamotif.io.place.clock import Clock
from aquamotif.io.place.plan import Plan, make_plan
from aquamotif.io.read import Pass, check_size, scan_until_settled
from aquamotif.io.stream.blocks import Blocks, LocalBlocks, has_changed
from aquamotif.io.stream.cluster import Cluster
from aquamotif.io.stream.pieces import StampList, cut, for_workers, take_census

T = TypeVar("T")

BLOCK_READINGS = 12_000_000
_MOST_REREADING = 2.5
"""Where blocks would read the source more than so many times over, its records are regrouped."""


class ClusterBlocks:
    """`Blocks` on a cluster. It scans a source, sorts its meters into blocks, and decides how it is read."""

    def __init__(self, description: Description, files: list[Path], client: Any) -> None:
        self._client = client
        self._engine = Cluster(client)
        self._files = {file: _mark(file) for file in files}
        self._description, self.scanned = scan_until_settled(description, self._take_census)
        self._book = StampList(*self.scanned.book.stamps.stamps())
        self._sort(self._pieces, self._holdings, len(self.scanned.counts))
        self.plan = make_plan(self.scanned, self._survey)
        check_size(self.plan, np.inf, description.name)

    def where_possible(self) -> Blocks:
        return LocalBlocks(self._description) if self._engine.is_closed else self

    def _take_census(self, description: Description) -> Pass:
        """Count each piece's values by meter, and all values by stamp."""
        pieces = cut(description)
        self._pieces = [for_workers(piece, self._client) for piece in pieces]
        self._holdings: list[pd.Series] = []
        book = Codebook()
        counts = np.zeros(0, np.int64)
        seen = []
        for census in self._engine.map(take_census, self._pieces, "Scanning"):
            codes = [book.code_of(meter, kind) for meter, kind in census.book.kinds.items()]
            self._holdings.append(pd.Series(census.by_meter, np.array(codes, np.int32)))
            stamps = book.learn(*census.book.stamps.stamps())
            counts = np.pad(counts, (0, max(stamps.max(initial=-1) + 1 - len(counts), 0)))
            counts[stamps[: len(census.by_stamp)]] += census.by_stamp
            book.phases += census.book.phases
            seen.append(census.seen)
        return Pass(merge([piece.part for piece in pieces], seen), book, counts)

    def _sort(self, pieces: list[Any], holdings: list[pd.Series], n_stamps: int) -> None:
        """Cut the meters into blocks in their order of appearance, so that a sorted file is not regrouped."""
        sizes = np.zeros(len(self.scanned.book.meters))
        for own in holdings:
            sizes[own.index] += own.to_numpy()
        # A meter takes a whole row of the grid, however few its values.
        load = np.maximum(sizes, min(n_stamps, sizes.max(initial=1))).cumsum()
        blocks = np.unique(np.maximum(load - 1, 0) // BLOCK_READINGS, return_inverse=True)[1]
        ids = pd.Index(list(self.scanned.book.meters))
        self._firsts = np.searchsorted(blocks, np.arange(blocks.max(initial=-1) + 2))
        self._meters = [
            ids[first:end] for first, end in zip(self._firsts, self._firsts[1:], strict=False)
        ]
        needed: list[list[int]] = [[] for _ in self._meters]
        for number, own in enumerate(holdings):
            for block in np.unique(blocks[own.index]):
                needed[block].append(number)
        per_piece = [own.sum() for own in holdings]
        self.regrouped = sum(
            per_piece[number] for numbers in needed for number in numbers
        ) > _MOST_REREADING * sum(per_piece)
        self._stores: list[Any] = [[pieces[number] for number in numbers] for numbers in needed]
        if self.regrouped:
            homes = pd.DataFrame(
                {"block": blocks, "code": np.arange(len(ids)) - self._firsts[blocks]}, ids
            )
            self._stores = self._engine.regroup(
                pieces, self._book, [homes.iloc[own.index] for own in holdings], len(self._meters)
            )

    def _run(self, tasks: dict[int, Callable[..., T]], label: str) -> Iterator[T]:
        """Call each block's task with its ledger."""
        if changed := [file for file, mark in self._files.items() if _mark(file) != mark]:
            raise has_changed(changed[0])
        items = [
            [partial(_with_ledger, task, self._book, self._meters[block]), self._stores[block]]
            for block, task in tasks.items()
        ]
        return iter(self._engine.map(_call, items, label))

    def _survey(self, codes: Any, clock: Clock) -> dict[str, Any]:
        tasks = {
            block: partial(_survey, len(meters), clock) for block, meters in enumerate(self._meters)
        }
        parts = list(self._run(dict(tasks), "Surveying"))
        return {name: np.concatenate([part[name] for part in parts])[codes] for name in parts[0]}

    def map(self, step: Callable[[Readings], T], meters: pd.Index, role: str) -> Iterator[T]:
        """Yield what a step makes of each block's readings of some meters."""
        chosen = self.plan.meters.loc[meters]
        blocks = np.searchsorted(self._firsts, chosen["code"], side="right") - 1
        tasks = {
            block: partial(
                _place,
                step,
                replace(self.plan, meters=own.assign(code=own["code"] - self._firsts[block])),
                role,
            )
            for block, own in chosen.groupby(blocks)
        }
        return self._run(dict(tasks), "Summarising")


def _mark(file: Any) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file.exists() else None


def _call(item: list[Any]) -> Any:
    return item[0](item[1])


def _with_ledger(
    task: Callable[[_core.Ledger], T], book: StampList, meters: pd.Index, store: Any
) -> T:
    ledger = _core.Ledger()
    if isinstance(store, list):
        for piece in store:
            book.read(piece, dict(zip(meters, range(len(meters)), strict=True)), ledger)
    else:
        records = store.sort_values("order")
        ledger.add(*(laid_out(records[name]) for name in ("meter", "stamp", "value", "estimated")))
    return task(ledger)


def _survey(n_meters: int, clock: Clock, ledger: _core.Ledger) -> dict[str, Any]:
    return ledger.survey(np.arange(n_meters), clock, 1)


def _place(step: Callable[[Readings], T], plan: Plan, role: str, ledger: _core.Ledger) -> T:
    readings = plan.place(ledger, plan.meters, 1)
    readings.role = role
    return step(readings)
