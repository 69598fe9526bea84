"""Volumes on a time grid: what the reader gives and every study takes."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce, wraps
from html import escape
from operator import add
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from xxhash import xxh3_64

from aquamotif._base.checks import check_choice
from aquamotif._base.errors import InputError, Option
from aquamotif._base.gappy import Flags, Floats
from aquamotif._base.threads import check_n_jobs, ordered_map
from aquamotif.data import periods, units, wording
from aquamotif.data.notes import SUPPLY_NOTE, notes_table
from aquamotif.data.periods import Interval
from aquamotif.data.resolution import slow_stretches, without_shares
from aquamotif.data.steps import Step, gather, own_copy, run_steps
from aquamotif.data.totals import Tally, period_sums

T = TypeVar("T")

BLOCK_CELLS = 1 << 20
"""The size of a block of meters: small enough for a step's temporary arrays to stay in cache."""


class MeterData(ABC):
    """Meters on one time grid, which can be gone through a block at a time."""

    meters: pd.Index
    """The meters' ids, as text."""
    times: pd.DatetimeIndex
    """The start of each interval."""
    interval: Interval
    """The step of the grid: a ``Timedelta``, or a ``DateOffset`` of months."""
    unit: str | None
    """The unit of the volumes, if the source or the user named one."""
    role: str
    """``"customer"``, or ``"zone"`` for the inflows of districts."""
    notes: pd.DataFrame
    """Everything that was recognised, repaired or set aside, by meter where it concerns one."""
    sources: tuple[Path, ...] = ()
    """The files that were read, which no result may replace."""
    n_jobs: int | None = None
    """The reader's `n_jobs`. It holds for later passes too, unless a call gives its own."""
    _is_unedited = False

    @abstractmethod
    def map_blocks(self, task: "Callable[[Readings], T]") -> Iterator[T]:
        """Apply a pure function to each block of meters, and yield the results. Nothing is kept."""

    @abstractmethod
    def _kept(self) -> dict[str, Any]:
        """Return the results of the steps that were run on these readings, by their keys."""

    @contextmanager
    def unedited(self) -> Iterator[None]:
        """Promise that nothing edits the readings within this block, so they are checked only once."""
        self._kept()
        before, self._is_unedited = self._is_unedited, True
        try:
            yield
        finally:
            self._is_unedited = before

    def result(self, step: Step[T]) -> T:
        """Return a step's result for all meters. Only the first call goes through the readings."""
        return own_copy(self.prepare([step])[step.key])

    def prepare(self, steps: Iterable[Step[Any]]) -> Mapping[str, Any]:
        """Run, in one pass, those steps whose results are not kept yet. Return all that are kept."""
        kept = self._kept()
        missing = {step.key: step for step in steps if step.key not in kept}
        if missing:
            kept.update(self._run(list(missing.values())))
        return kept

    def _run(self, steps: list[Step[Any]]) -> dict[str, Any]:
        return gather(steps, self.map_blocks(partial(run_steps, steps)), self.meters)

    def load(self) -> "Readings":
        """Return the readings themselves, in memory."""
        blocks = list(self.map_blocks(_itself))
        rows = pd.Index(np.concatenate([block.meters for block in blocks])).get_indexer(self.meters)
        volumes, estimated = zip(*(block.cells() for block in blocks), strict=True)
        return self._derive(np.concatenate(volumes)[rows], np.concatenate(estimated)[rows])

    @abstractmethod
    def select(self, meters: Any = None, start: Any = None, end: Any = None) -> "MeterData":
        """Return some meters, a stretch of time, or both.

        Parameters
        ----------
        meters : str, list of str, or Series of bool by meter, optional
        start, end : str or Timestamp, optional
            As in pandas, both are included: ``end="2024-03"`` keeps all of March.
        """

    @abstractmethod
    def resample(self, period: object) -> "MeterData":
        """Return the sums over each ``"hour"``, ``"day"``, ``"week"`` or ``"month"``.

        Gaps are filled and flagged as in `group`. A period that a meter's readings only partly span
        holds the sum of that part, and counts as estimated. An interval that straddles two periods,
        as a week does two months, is shared out by time.
        """

    @abstractmethod
    def to_unit(self, unit: str) -> "MeterData":
        """Return the same readings in another unit, such as ``"m3"``."""

    @abstractmethod
    def to_timezone(self, zone: str | datetime.tzinfo) -> "MeterData":
        """Return the same instants on another clock. They must be hourly or finer, and have a zone."""

    @property
    def edges(self) -> pd.DatetimeIndex:
        """The start of each interval, and then the end of the last."""
        return periods.edges_of(self.times, self.interval)

    @property
    def supply(self) -> str:
        """What is measured: ``"water"``, unless the headers name another supply or the unit is of energy."""
        named = self.notes.loc[self.notes["kind"] == "supply", "note"]
        if len(named):
            return str(named.iloc[0]).removeprefix(SUPPLY_NOTE)
        return "energy" if units.is_energy(self.unit) else "water"

    def total(self) -> "Readings":
        """Return the sum of all meters, as one meter named ``total``. See `group`."""
        return self.group(None)

    def group(self, mapping: "pd.Series | Mapping[Any, Any] | None") -> "Readings":
        """Return the sum of each group of meters.

        A customer counts from its first reading to its last, and a zone throughout. A missing
        interval is filled from the meter's own typical one, so that an outage does not read as low
        demand. A sum is estimated where a tenth or more of it is, and missing where less than half
        of its meters report.

        Parameters
        ----------
        mapping : Series or dict
            Each meter's group. Meters without one are left out.
        """
        return self.from_tally(*self.tally(mapping))

    def from_tally(self, names: pd.Index, tally: Tally) -> "Readings":
        """Return the sums of some groups of these meters as readings."""
        return self._derive(*tally.settle(), meters=names, role="zone", notes=self._notes_of([]))

    def tally(
        self, mapping: "pd.Series | Mapping[Any, Any] | None" = None
    ) -> tuple[pd.Index, Tally]:
        """Return the names of the groups, or ``total``, and the parts of their sums."""
        if mapping is None:
            return pd.Index(["total"]), self._counted(self.result(TALLY))
        codes, names = pd.factorize(self.align(mapping), sort=True)
        if not len(names):
            raise InputError(f"none of the meters has a group; their ids begin {self.meters[0]!r}")
        task = partial(_tally_groups, codes=pd.Series(codes, self.meters), n_groups=len(names))
        tally = reduce(add, self.map_blocks(task))
        return pd.Index([str(name) for name in names]), self._counted(tally)

    def _counted(self, tally: Tally) -> Tally:
        # A zone was there before its logger was.
        return tally.with_everyone() if self.role == "zone" else tally.with_the_late(self.interval)

    def align(self, by_meter: "pd.Series | Mapping[Any, Any]") -> pd.Series:
        """Return a value for each meter, NA where `by_meter` has none. Its keys count as text."""
        if not isinstance(by_meter, pd.Series | Mapping):
            raise InputError(f"expected a Series or dict by meter, not {type(by_meter).__name__}")
        values = pd.Series(by_meter, dtype=None if len(by_meter) else object).convert_dtypes()
        values.index = values.index.astype(str)
        if values.index.has_duplicates:
            raise InputError(f"meter {values.index[values.index.duplicated()][0]!r} is named twice")
        return values.reindex(self.meters)

    def _notes_of(self, meters: Iterable[str]) -> pd.DataFrame:
        return self.notes[self.notes["meter"].isna() | self.notes["meter"].isin(meters)]

    def _derive(self, volumes: Floats, estimated: Flags, **changes: Any) -> "Readings":
        """Return readings like these with other cells, which are trusted and not copied."""
        names = "meters", "times", "interval", "unit", "role", "notes", "sources", "n_jobs"
        attributes = {name: getattr(self, name) for name in names}
        return Readings.trusted(volumes, estimated, **(attributes | changes))

    def __len__(self) -> int:
        return len(self.meters)

    def __repr__(self) -> str:
        meters = (
            f"{len(self):,} {'zone' if self.role == 'zone' else 'meter'}{'s' * (len(self) != 1)}"
        )
        return (
            f"<{type(self).__name__}: {meters}, every {periods.in_words(self.interval)} from "
            f"{self.times[0]:%Y-%m-%d} to {self.times[-1]:%Y-%m-%d}, "
            f"in {self.unit or 'an unknown unit'}; {len(self.notes):,} notes>"
        )

    def _repr_html_(self) -> str:
        dates = wording.dates(self.edges[0], self.edges[-1], periods.DAY)
        facts = {
            "Zones"
            if self.role == "zone"
            else "Meters": f"{len(self):,}, such as {', '.join(self.meters[:3])}",
            "Time": f"{dates}, every {periods.in_words(self.interval)}",
            "Clock": str(self.times.tz or "as in the source"),
            "Unit": self.unit or "not named; read with unit= to give one",
            **self._facts(),
            "Notes": f"{len(self.notes):,}, of which {self.notes['meter'].count():,} are on single meters",
        }
        rows = "".join(
            f"<tr><th>{name}</th><td>{escape(text)}</td></tr>" for name, text in facts.items()
        )
        # The class keeps MathJax off ids that hold a dollar sign.
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'

    def _facts(self) -> dict[str, str]:
        """Return what can be said of the volumes without reading a source."""
        return {}


class Readings(MeterData):
    """The volume of each meter in each interval.

    `read_meters` makes these from files and tables. The constructor takes a finished matrix.

    Parameters
    ----------
    volumes : DataFrame of shape (n_meters, n_intervals)
        Evenly spaced interval starts as columns, and NaN where a volume is unknown.
    estimated : DataFrame or array of bool, optional
        True where a volume was not measured directly.
    unit : str, optional
    interval : str or Timedelta, optional
        Needed only for a single column.
    role : {"customer", "zone"}
    notes : DataFrame, optional

    Examples
    --------
    >>> hours = pd.date_range("2024-03-01", periods=48, freq="h")
    >>> readings = Readings(pd.DataFrame(2.0, ["a", "b"], hours), unit="L")
    >>> readings.total().resample("day").volumes.to_numpy()
    array([[96., 96.]])
    """

    volumes: pd.DataFrame
    """A row per meter and a column per interval start; NaN where unknown."""
    estimated: pd.DataFrame
    """The same shape; True where a volume was not measured directly."""

    def __init__(
        self,
        volumes: pd.DataFrame,
        estimated: Any = None,
        *,
        unit: str | None = None,
        interval: object = None,
        role: str = "customer",
        notes: pd.DataFrame | None = None,
    ) -> None:
        check_choice("role", role, ("customer", "zone"))
        if not isinstance(volumes, pd.DataFrame) or not isinstance(
            volumes.columns, pd.DatetimeIndex
        ):
            raise InputError("volumes must be a DataFrame with times as columns; try read_meters")
        self.meters, self.times = volumes.index.astype(str), volumes.columns
        if volumes.empty or self.meters.has_duplicates:
            raise InputError("volumes must have one or more columns, and one row for each meter")
        step = (
            periods.interval_of(self.times) if interval is None else periods.as_interval(interval)
        )
        if step is None:
            raise InputError("the columns are not evenly spaced times; try read_meters")
        if interval is not None and not periods.are_spaced_by(self.times, step):
            raise InputError(
                f"the columns do not follow each other every {periods.in_words(step)}, as ",
                Option("interval"),
                " says; try read_meters",
            )
        try:
            cells = volumes.to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"volumes must be numbers ({error}); try read_meters") from None
        flags = np.zeros(cells.shape, bool) if estimated is None else np.asarray(estimated, bool)
        if flags.shape != cells.shape:
            raise InputError(f"estimated has shape {flags.shape}, and volumes {cells.shape}")
        if np.fmin.reduce(cells, axis=None) < 0 or np.fmax.reduce(cells, axis=None) > 1e100:
            raise InputError(
                "volumes must not be negative or infinite; read_meters sets those aside"
            )
        self.interval, self.role = step, role
        self.unit = unit if unit in (None, units.GALLON) else units.named_amount(unit)
        self.notes = notes_table([]) if notes is None else notes
        self._set_cells(cells, flags)

    @classmethod
    def trusted(cls, volumes: Floats, estimated: Flags, **attributes: Any) -> "Readings":
        """Return readings of cells that need no check, with some attributes of `MeterData`."""
        readings = object.__new__(cls)
        vars(readings).update(attributes)
        readings._set_cells(volumes, estimated)
        return readings

    def _set_cells(self, volumes: Floats, estimated: Flags) -> None:
        self.meters, self.times = self.meters.rename("meter"), self.times.rename("time")
        self.volumes = pd.DataFrame(volumes, self.meters, self.times, copy=False)
        self.estimated = pd.DataFrame(estimated, self.meters, self.times, copy=False)
        self._results: dict[str, Any] = {}
        self._results_are_of: object = None
        self._of_this_block: dict[object, Any] = {}

    def _kept(self) -> dict[str, Any]:
        if self._is_unedited:
            return self._results
        # Users may edit `volumes` in place. A hash runs at memory's speed, and a step does not.
        state = (self.unit, *map(_digest, self.cells()))
        if state != self._results_are_of:
            self._results = {}
            self._results_are_of = state
        return self._results

    def _facts(self) -> dict[str, str]:
        volumes, estimated = self.cells()
        is_missing = np.isnan(volumes)
        return {
            "Volume": wording.volume(volumes.sum(where=~is_missing), self.unit),
            "Intervals": f"{(estimated & ~is_missing).mean():.1%} estimated, {is_missing.mean():.1%} missing",
        }

    def cells(self) -> tuple[Floats, Flags]:
        """Return `volumes` and `estimated` as arrays that are not to be written to."""
        return self.volumes.to_numpy(np.float64), self.estimated.to_numpy(bool)

    def measured(self, over: float = 0) -> Floats:
        """Return the volumes as an array, not to be written to, with NaN for the estimated too.

        For sums `over` so many seconds, the shares of a meter that is read that often count as measured.
        """
        volumes, estimated = self.cells()[0], self.estimates(over)
        return np.where(estimated, np.nan, volumes) if estimated.any() else volumes

    def estimates(self, over: float) -> Flags:
        """Return which cells are estimates even in sums over so many seconds."""
        estimated = self.cells()[1]
        if not over or not estimated.any():
            return estimated
        if not (self.notes["kind"] == "slower").any():
            return estimated
        stretches = slow_stretches(self.notes, self.interval)
        return without_shares(estimated, stretches, self.meters, self.times, over)

    def with_cells(self, volumes: Floats, estimated: Flags) -> "Readings":
        """Return readings of the same meters and times with other cells."""
        return self._derive(volumes, estimated)

    def blocks(self) -> "Iterator[Readings]":
        """Yield the readings of a few meters at a time."""
        cells = self.cells()
        for rows in block_rows(len(self), len(self.times)):
            volumes, estimated = (
                np.ascontiguousarray(cells[0][rows]),
                np.ascontiguousarray(cells[1][rows]),
            )
            yield self._derive(volumes, estimated, meters=self.meters[rows])

    def map_blocks(self, task: "Callable[[Readings], T]") -> Iterator[T]:
        return ordered_map(task, self.blocks(), check_n_jobs(None) or self.n_jobs)

    def select(self, meters: Any = None, start: Any = None, end: Any = None) -> "Readings":
        rows: Any = slice(None)
        if meters is not None:
            rows = self.meters.get_indexer(named_meters(self, meters))
        try:
            columns = self.times.slice_indexer(*(self._on_clock(t) for t in (start, end)))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"cannot select from {start!r} to {end!r}: {error}") from None
        if not len(times := self.times[columns]):
            raise InputError(
                f"no readings lie in that span; they run from {self.times[0]} to {self.edges[-1]}"
            )
        volumes, estimated = (cells[rows, columns] for cells in self.cells())
        kept = self.meters[rows]
        notes = self.notes if meters is None else self._notes_of(kept)
        if len(times) < len(self.times) and len(dated := notes.dropna(subset="start")):
            outside = (dated["end"] < times[0]) | (dated["start"] >= self.edges[1:][columns][-1])
            notes = notes.drop(dated.index[outside])
        return self._derive(volumes, estimated, meters=kept, times=times, notes=notes)

    def _on_clock(self, time: Any) -> Any:
        if time is None or isinstance(time, str) or pd.Timestamp(time).tz is not None:
            return time
        return periods.on_clock(pd.DatetimeIndex([time]), self.times.tz)[0]

    def resample(self, period: object) -> "Readings":
        interval = periods.as_interval(period)
        bounds = periods.bounds_of(self.times, self.interval, interval)

        def sums_of(block: Readings) -> tuple[Floats, Flags]:
            estimates = block.estimates(over=periods.seconds(interval))
            return period_sums(block.cells()[0], estimates, self.times, self.interval, interval)

        volumes, estimated = map(np.concatenate, zip(*self.map_blocks(sums_of), strict=True))
        return self._derive(volumes, estimated, times=bounds[:-1], interval=interval)

    def to_unit(self, unit: str) -> "Readings":
        target = units.named_amount(unit)
        scale = units.factor(self.unit, target)
        volumes, estimated = self.cells()
        notes = self.notes.assign(amount=self.notes["amount"] * scale)
        return self._derive(volumes * scale, estimated, unit=target, notes=notes)

    def to_timezone(self, zone: str | datetime.tzinfo) -> "Readings":
        if self.times.tz is None or periods.seconds(self.interval) > 3600:
            raise InputError(
                "only hourly or finer readings with a zone can change their clock; read with ",
                Option("timezone"),
            )
        zone = periods.as_zone(zone)
        notes = self.notes[self.notes["kind"] != "utc"].copy()
        for name in "start", "end":
            notes[name] = pd.to_datetime(notes[name], utc=True).dt.tz_convert(zone)
        return self._derive(*self.cells(), times=self.times.tz_convert(zone), notes=notes)


def once_a_block(function: Callable[[Readings], T]) -> Callable[[Readings], T]:
    """Let the steps of one pass share a result. Only they may call it, since a block never changes."""

    @wraps(function)
    def wrapper(block: Readings) -> T:
        if function not in block._of_this_block:
            block._of_this_block[function] = function(block)
        return block._of_this_block[function]

    return wrapper


def block_rows(n_meters: int, n_times: int) -> list[slice]:
    """Return the rows of each block of meters."""
    size = max(1, BLOCK_CELLS // n_times)
    return [slice(first, first + size) for first in range(0, n_meters, size)]


def named_meters(data: MeterData, meters: Any) -> pd.Index:
    """Return the ids that a user chose by one id, a list of them or a mask."""
    if isinstance(meters, pd.Series) and pd.api.types.is_bool_dtype(meters):
        meters = data.align(meters).fillna(False).to_numpy(bool)
    chosen = pd.Index(list(meters) if pd.api.types.is_list_like(meters) else [meters])
    if pd.api.types.is_bool_dtype(chosen) and len(chosen) == len(data):
        chosen = data.meters[chosen]
    chosen = chosen.astype(str).unique()
    if len(unknown := chosen.difference(data.meters)) or not len(chosen):
        raise InputError(
            f"there is no meter {unknown[0]!r}" if len(chosen) else "no meter is chosen"
        )
    return chosen


def require_readings(readings: object) -> MeterData:
    """Refuse anything that is not readings, with a pointer to the reader."""
    if not isinstance(readings, MeterData):
        raise InputError(
            f"expected Readings, not {type(readings).__name__}; pass it through read_meters first"
        )
    return readings


def _itself(block: Readings) -> Readings:
    return block


def _digest(cells: np.ndarray) -> int:
    if cells.flags.f_contiguous:
        cells = cells.T
    digest = xxh3_64()
    for part in [cells] if cells.flags.c_contiguous else cells:
        digest.update(np.ascontiguousarray(part).data)
    return digest.intdigest()


@once_a_block
def tally_all(block: Readings) -> Tally:
    return Tally.of(*block.cells(), block.times, np.zeros(len(block), np.int64))


TALLY = Step("tally", tally_all, summed=True)


def _tally_groups(block: Readings, codes: pd.Series, n_groups: int) -> Tally:
    present, groups = np.unique(codes.reindex(block.meters).to_numpy(), return_inverse=True)

    def among_all(part: Floats) -> Floats:
        sums = np.zeros((n_groups, len(block.times)))
        sums[present[present >= 0]] = part[present >= 0]
        return sums

    return Tally.of(*block.cells(), block.times, groups).map(among_all)
