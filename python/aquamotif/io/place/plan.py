"""How a source is read, decided once, and the reading of any block of its meters by that plan."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import KeptAligned
from aquamotif._base.errors import InputError, Option
from aquamotif.data import countries, periods, wording
from aquamotif.data.notes import Note, notes_table
from aquamotif.data.periods import Interval
from aquamotif.data.readings import Readings
from aquamotif.data.units import Unit
from aquamotif.io.cells.stamps import seconds_of
from aquamotif.io.observed import HANDFUL
from aquamotif.io.options import Options
from aquamotif.io.parse.batches import is_total
from aquamotif.io.parse.scan import Codebook
from aquamotif.io.place import grid
from aquamotif.io.place.clock import Clock, on_local_clock, read_clock
from aquamotif.io.place.kinds import decide_kinds
from aquamotif.io.spec import Form, TableSpec

_EVENTS = {
    "repeat": "{readings} came twice, and count once",
    "conflict": "{count} different values under one time {repeats}",
    "backflow": "{amount} flowed back; left missing",
    "glitch": "the register jumped by {amount} and came back; {readings} set aside",
    "offline": "the register showed 0 while offline; {readings} set aside",
    "rollover": "the register passed its highest number and began again",
    "swap": "the register moved by {amount} for good, as when a meter is replaced; left missing",
    "fault_code": "{amount} is a logger's code for a fault; {readings} set aside",
    "fixed_clock": "this meter's clock ignores summer time",
}
_MOST_CONFLICTS = 0.25
"""With a larger share of the times, the rows are of several meters or sorts."""
_EXACT = 1e-6
"""A real main meter never agrees with the meters behind it to within this."""
_LEAST_TOTAL = 500
"""Smaller whole numbers add up by chance too often."""
_REPEATS = {"missing": "are left missing", "sum": "are added up", "last": "gave way to the last"}


@dataclass(frozen=True)
class Plan(KeptAligned):
    clock: Clock
    edges: NDArray[np.int64]
    times: pd.DatetimeIndex
    interval: Interval
    step: int
    stamps: str
    repeats: str
    source_unit: Unit | None
    meters: pd.DataFrame
    """By id: each meter's code in the records, its kind, and its number of readings."""

    def place(self, ledger: _core.Ledger, meters: pd.DataFrame, n_jobs: int | None) -> Readings:
        """Return the readings of some rows of `meters`, with the notes on them."""
        shape = len(meters), len(self.times)
        volumes, estimated = np.empty(shape), np.empty(shape, bool)
        chosen = list(zip(meters["code"].tolist(), meters["kind"].tolist(), strict=True))
        events = ledger.place(chosen, self, volumes.ravel(), estimated.ravel(), n_jobs)
        unit, seconds = (
            (self.source_unit.amount, self.source_unit.seconds or 1)
            if self.source_unit
            else (None, 1)
        )
        if seconds > 1:
            volumes /= seconds
        starts, ends = (
            periods.from_seconds(np.array([e[at] for e in events]), self.clock.zone)
            for at in (2, 3)
        )
        notes = [
            Note("no_readings", "no readings", meter)
            for meter in meters.index[meters["n_readings"] == 0]
        ]
        for (row, kind, _, _, count, amount), start, end in zip(events, starts, ends, strict=True):
            amount /= seconds
            size = f"{amount:,.{0 if amount >= 100 or amount % 1 == 0 else 3}f} {unit or 'units'}"
            text = _EVENTS[kind].format(
                count=f"{count:,}",
                readings=wording.plural(count, "reading"),
                amount=size,
                repeats=_REPEATS[self.repeats],
            )
            notes.append(Note(kind, text, meters.index[row], start, end, count, amount))
        frame = pd.DataFrame(volumes, meters.index, self.times, copy=False)
        return Readings(
            frame, estimated, unit=unit, interval=self.interval, notes=notes_table(notes)
        )


@dataclass(frozen=True, kw_only=True)
class Scanned:
    """A source whose every row has been seen, without its values."""

    name: str
    options: Options
    specs: list[TableSpec]
    book: Codebook
    counts: NDArray[Any]
    """The values that each stamp carries."""
    zone: datetime.tzinfo | None
    """The zone that typed stamps carry."""
    notes: list[Note]
    """On the whole source. Planning adds what it decides."""


Surveyor = Callable[[NDArray[np.int64], Clock], dict[str, NDArray[Any]]]
"""Gives the columns of the core's survey for the meters with some codes."""


def _clock(source: Scanned) -> Clock:
    options = source.options
    keys, until = source.book.stamps.stamps()
    if not source.counts.any():
        if options.where:
            raise InputError(f"{source.name} holds no readings that ", Option("where"), " keeps")
        raise InputError(f"{source.name} holds no readings")
    orders = [options.dayfirst, *(spec.dayfirst for spec in source.specs)]
    dayfirst = next((order for order in orders if order is not None), None)
    counts = np.pad(source.counts, (0, len(keys) - len(source.counts))).astype(np.int64)
    clock = read_clock(
        keys, until, counts, options.zone or source.zone, dayfirst, source.name, source.notes
    )
    if options.zone is None:
        return on_local_clock(clock, options.country, source.notes)
    if countries.is_utc(options.zone):
        source.notes.append(Note("timezone", "the local clock is UTC, as was asked"))
    return clock


def _meter_ids(source: Scanned) -> pd.Index:
    # Columns have an order of their own; rows do not, and any order must give the same result.
    in_order = len(source.specs) == 1 and source.specs[0].form in (Form.WIDE, Form.ACROSS)
    return pd.Index(list(source.book.meters) if in_order else sorted(source.book.meters))


def _without_totals(survey: pd.DataFrame, source: Scanned) -> pd.DataFrame:
    """Leave out a meter that is named as the sum of the others, or that is exactly that."""
    if source.options.value is not None and source.specs[0].form == Form.WIDE:
        return survey
    totals = [meter for meter in survey.index if is_total(meter)]
    sums = survey["sum"]
    is_exact = np.isclose(2 * sums.max(), sums.sum(), rtol=_EXACT, atol=0)
    could_be_chance = sums.max() < _LEAST_TOTAL and not (sums % 1).any()
    if not totals and is_exact and not could_be_chance and (sums > 0).sum() > 2:
        totals = [sums.idxmax()]
    if not 0 < len(totals) < len(survey) - 1:
        return survey
    text = "{!r} is taken for the sum of the meters, and left out"
    source.notes.extend(Note("left_out", text.format(meter)) for meter in totals)
    return survey.drop(totals)


def make_plan(source: Scanned, surveyor: Surveyor) -> Plan:
    """Decide the clock, the kinds and the grid, and add what was decided to the source's notes."""
    name, options, book = source.name, source.options, source.book
    unit = source.specs[0].unit
    clock = _clock(source)
    ids = _meter_ids(source)
    codes = np.array([book.meters[meter] for meter in ids], np.int64)
    survey = pd.DataFrame(surveyor(codes, clock), ids)
    _check(survey, options.repeats, name)
    survey = _without_totals(survey, source)
    ids = survey.index
    codes = np.array([book.meters[meter] for meter in ids], np.int64)

    wanted = None if options.interval is None else periods.as_interval(options.interval)
    own = grid.source_interval(survey) or wanted
    if own is None:
        raise InputError(
            f"{name} has one time for each meter, which shows no interval; pass ",
            Option("interval"),
        )
    interval, step = wanted or own, periods.seconds(own)
    kinds = (
        pd.Series(options.kind, ids)
        if options.kind
        else decide_kinds(survey, pd.Series(book.kinds)[ids], unit, name)
    )
    if options.kind in ("register", "volume") and unit and unit.seconds:
        raise InputError(
            f"{name}: {unit} is a flow, and no {options.kind}; leave out ", Option("kind")
        )
    if options.kind == "flow" and not (unit and unit.seconds):
        raise InputError(
            f"{name}: a flow needs a unit such as ",
            Option("unit", "L/s"),
            " or ",
            Option("unit", "m3/h"),
        )
    first = book.stamps.stamps()[0][clock.times == survey["first"][survey["n_readings"] > 0].min()]
    was_moved = options.zone is not None or options.country is not None
    from_midnight = was_moved and bool((seconds_of(first) == 0).any())
    # A bill's read date closes the period that it is for.
    is_monthly = step >= 28 * 86_400
    says_end = any(spec.says_end or (spec.says_read and is_monthly) for spec in source.specs)
    says_end = says_end or grid.stamps_end(survey, clock, book.phases, step, from_midnight)
    stamps = (
        "start" if clock.durations.any() else options.stamps or ("end" if says_end else "start")
    )
    if (rounding := grid.rounding(book.phases, step))[0]:
        clock = replace(clock, rounding=rounding)
        survey = pd.DataFrame(surveyor(codes, clock), ids)
    edges = grid.find_edges(survey, kinds, clock, own, interval, stamps == "end", name)

    source.notes.extend(_decisions(kinds, unit, interval, stamps, clock))
    return Plan(
        clock, periods.to_seconds(edges), edges[:-1], interval, step, stamps, options.repeats,
        unit,
        pd.DataFrame({"code": codes, "kind": kinds, "n_readings": survey["n_readings"]}),
    )  # fmt: skip


def _check(survey: pd.DataFrame, repeats: str, name: str) -> None:
    n_readings, n_conflicts = survey[["n_readings", "n_conflicts"]].sum()
    if not n_readings:
        raise InputError(f"{name} holds no readings dated from 1971 to 2099")
    are_many = n_conflicts > max(HANDFUL, _MOST_CONFLICTS * n_readings) or n_conflicts >= n_readings
    if repeats == "missing" and are_many:
        raise InputError(
            f"{name}: {n_conflicts:,} times have several different values for one meter; name the "
            "meter column with ",
            Option("meter"),
            ", keep one sort of row with ",
            Option("where"),
            ", or pass ",
            Option("repeats", "sum"),
            " or 'last'",
        )


def _decisions(
    kinds: pd.Series, unit: object, interval: Interval, stamps: str, clock: Clock
) -> list[Note]:
    words = {"register": "register readings", "volume": "interval volumes", "flow": "flow rates"}
    found = " and ".join(words[kind] for kind in kinds.unique())
    notes = [
        Note(
            "kind", f"the values are {found}, in {unit or 'a unit that the source does not name'}"
        ),
        Note("interval", f"volumes are given for every {periods.in_words(interval)}"),
    ]
    if (kinds != "register").any():
        notes.append(Note("stamps", f"each stamp marks the {stamps} of its interval"))
    if clock.order:
        notes.append(Note("dates", f"dates have the {clock.order}"))
    return notes
