"""Readings that are too large to load: the kept results of steps, and a way back to the source."""

import datetime
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from aquamotif._base import storage
from aquamotif._base.errors import SourceGone
from aquamotif._base.files import PathLike
from aquamotif._base.memory import release_memory
from aquamotif.data import periods
from aquamotif.data.cells import CELLS, from_bytes
from aquamotif.data.duplicates import CHECKSUMS, FINGERPRINTS
from aquamotif.data.notes import join_notes
from aquamotif.data.readings import MeterData, Readings, named_meters
from aquamotif.data.steps import Step, gather, rows_of
from aquamotif.io.describe.source import describe_source
from aquamotif.io.options import Options
from aquamotif.io.read import conclude
from aquamotif.io.sources import files
from aquamotif.io.stream import saved
from aquamotif.io.stream.blocks import Blocks, LocalBlocks
from aquamotif.io.stream.cluster_blocks import ClusterBlocks
from aquamotif.io.stream.origin import Origin, each_block
from aquamotif.io.stream.pieces import with_partitions

T = TypeVar("T")


class Needs(NamedTuple):
    """What a summary is to hold. The caller knows what that is."""

    steps: Callable[[MeterData], list[Step[Any]]]
    """Gives those that are run on all meters of such readings."""
    rehearse: Callable[[MeterData], object]
    """Asks for all else that a report does, such as the readings of the few meters that it draws."""


_OF_SOME = " of "
"""Stands between a step's key and the digest of the meters, for a result of only some of them."""
_HAS_SUFFIX = re.compile(_OF_SOME + "[0-9a-f]{16}$")


class Change(NamedTuple):
    """A method of `Readings` that is applied to each block as it is read."""

    method: str
    arguments: list[Any]

    def __call__(self, block: Readings) -> Readings:
        if self.method == "select":
            first, last = block.times[self.arguments]
            return block.select(start=first, end=last)
        if self.method == "resample":
            return block.resample(*self.arguments)
        if self.method == "to_timezone":
            return block.to_timezone(*self.arguments)
        return block.to_unit(*self.arguments)


class Summary(MeterData):
    """The result of `summarize`. Every study takes it in place of `Readings`.

    It holds what the studies' defaults need. Any other setting makes another pass over the source,
    and so does the first use of what `resample`, `to_unit` or a stretch of time gives.
    """

    _results: dict[str, Any]
    _origin: Origin
    _changes: list[Change]
    _needs: Needs
    _of_some: dict[str, Any]
    """The results that a rehearsal took from selections of meters. All selections share them."""
    _is_rehearsing: bool = False

    def _kept(self) -> dict[str, Any]:
        return self._results

    def _run(self, steps: list[Step[Any]]) -> dict[str, Any]:
        # Reading costs more than the steps do, so a pass also does what is likely to be asked next.
        usual = [step for step in self._needs.steps(self) if step.key not in self._results]
        if not self._is_rehearsing:
            return super()._run(list({step.key: step for step in (*steps, *usual)}.values()))
        results = super()._run(steps)
        self._of_some.update({key + _suffix(self.meters): own for key, own in results.items()})
        return results

    def map_blocks(self, task: Callable[[Readings], T]) -> Iterator[T]:
        origin = self._origin
        is_old = (self.notes["kind"] == saved.EARLIER_RELEASE).any()
        results = origin.map_if_read_alike if is_old else origin.map
        return results(partial(_after_changes, self._changes, task), self.meters, self.role)

    def load(self) -> Readings:
        if CELLS.key not in self._results and not self._is_rehearsing:
            return super().load()
        return self._derive(*from_bytes(rows_of(self.result(CELLS), self.meters)))

    def select(self, meters: Any = None, start: Any = None, end: Any = None) -> "Summary":
        part = self._copy()
        if meters is not None:
            part.meters = named_meters(self, meters).rename("meter")
            part.notes = self._notes_of(part.meters)
            part._results = {
                key: rows_of(result, part.meters)
                for key, result in self._results.items()
                if isinstance(result, pd.DataFrame)
            }
            if self._of_some:
                suffix = _suffix(part.meters)
                part._results |= {
                    key.removesuffix(suffix): result
                    for key, result in self._of_some.items()
                    if key.endswith(suffix)
                }
        if start is None and end is None:
            return part
        times = part._stand_in().select(start=start, end=end).times
        return part._changed(Change("select", self.times.get_indexer(times[[0, -1]]).tolist()))

    def resample(self, period: object) -> "Summary":
        return self._changed(Change("resample", [periods.in_words(periods.as_interval(period))]))

    def to_unit(self, unit: str) -> "Summary":
        return self._changed(Change("to_unit", [unit]))

    def to_timezone(self, zone: str | datetime.tzinfo) -> "Summary":
        return self._changed(Change("to_timezone", [storage.zone_name(periods.as_zone(zone))]))

    def _copy(self) -> "Summary":
        copy = Summary()
        vars(copy).update(vars(self))
        return copy

    def _stand_in(self) -> Readings:
        """Return one empty meter on this grid, on which a change shows what it does to the rest."""
        shape = (1, len(self.times))
        return self._derive(np.full(shape, np.nan), np.zeros(shape, bool), meters=self.meters[:1])

    def _changed(self, change: Change) -> "Summary":
        outcome = change(self._stand_in())
        new = self._copy()
        for name in "times", "interval", "unit", "notes":
            setattr(new, name, getattr(outcome, name))
        new._changes = [*self._changes, change]
        new._results = {}
        new._of_some = {}
        return new

    def save(self, path: PathLike) -> Path:
        """Write the summary as one Parquet file, for `aquamotif.load`, and return its path.

        Only an earlier summary is replaced.
        """
        saved.check_target(path, self.sources)
        with suppress(SourceGone):
            self.prepare(self._needs.steps(self))
            rehearsal = self._copy()
            rehearsal._is_rehearsing = True
            self._needs.rehearse(rehearsal)
        about = {
            "times": self.times,
            "unit": self.unit,
            "role": self.role,
            "notes": self.notes,
            "interval": periods.in_words(self.interval),
            "paths": self._origin.paths,
            "first_time": self._origin.first_time,
            "options": saved.plain_options(self._origin.options),
            "changes": [list(change) for change in self._changes],
        }
        of_all = _suffix(self.meters)
        of_some = {key: own for key, own in self._of_some.items() if not key.endswith(of_all)}
        results = self._results | of_some | {saved.WITNESS: self._origin.witness.loc[self.meters]}
        return saved.write(path, saved.Contents(self.meters, results, about))


def _suffix(meters: pd.Index) -> str:
    return _OF_SOME + xxh3_64_hexdigest(json.dumps(meters.tolist()).encode())


def _after_changes(changes: list[Change], task: Callable[[Readings], T], block: Readings) -> T:
    for change in changes:
        block = change(block)
    return task(block)


def open_summary(path: Path, needs: Needs) -> Summary:
    """Open what `Summary.save` wrote."""
    meters, results, about = saved.read(path)
    summary = Summary()
    summary.meters = meters
    for name in "times", "unit", "role", "notes":
        setattr(summary, name, about[name])
    summary.interval = periods.as_interval(about["interval"])
    summary.sources = (path.absolute(), *files.paths_read(about["paths"]))
    summary._origin = Origin(
        paths=about["paths"],
        options=about["options"],
        first_time=about["first_time"],
        witness=results.pop(saved.WITNESS),
    )
    summary._of_some = {key: results.pop(key) for key in list(results) if _HAS_SUFFIX.search(key)}
    summary._results = results
    summary._changes = [Change(*change) for change in about["changes"]]
    summary._needs = needs
    return summary


def summarize_source(source: Any, options: Options, client: Any, needs: Needs) -> Summary:
    """Go through a source once, and keep the results of the usual steps."""
    description = describe_source(with_partitions(source, client), options)
    blocks: Blocks
    if client is None:
        blocks = LocalBlocks(description)
    else:
        blocks = ClusterBlocks(description, list(files.paths_read(source)), client)
    plan = blocks.plan
    summary = Summary()
    summary.meters = plan.meters.index.rename("meter")
    summary.times = plan.times
    summary.interval = plan.interval
    summary.unit = plan.source_unit.amount if plan.source_unit else None
    summary.role = options.role or "customer"
    summary._changes = []
    summary._of_some = {}
    summary._needs = needs

    steps = list(
        {step.key: step for step in (CHECKSUMS, FINGERPRINTS, *needs.steps(summary))}.values()
    )
    notes = []

    def each_result() -> Iterator[list[Any]]:
        for own_notes, results in blocks.map(
            partial(_first_pass, steps), summary.meters, summary.role
        ):
            notes.append(own_notes)
            yield from results

    summary._results = gather(steps, each_result(), summary.meters)
    release_memory()
    by_meter = join_notes(notes).set_index("meter", drop=False)
    summary.notes = rows_of(by_meter, summary.meters).reset_index(drop=True)
    parts = files.parts_of(source)
    on_disk = all(map(files.is_path, parts))
    summary._origin = Origin(
        paths=[str(Path(part).expanduser().absolute()) for part in parts] if on_disk else [],
        options=vars(options),
        first_time=int(plan.edges[0]),
        witness=summary._results.pop(CHECKSUMS.key),
        blocks=blocks,
    )
    conclude(summary, plan, blocks.scanned, source)
    return summary


def _first_pass(steps: list[Step[Any]], readings: Readings) -> tuple[pd.DataFrame, list[list[Any]]]:
    return readings.notes, each_block(steps, readings)
