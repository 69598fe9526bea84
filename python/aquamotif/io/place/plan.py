"""How a source is read, decided once, and the reading of any block of its meters by that plan."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import KeptAligned
from aquamotif._base.errors import InputError, Option
from aquamotif._base.gappy import Flags
from aquamotif.data import countries, periods, units
from aquamotif.data.notes import SUPPLY_NOTE, Note, notes_table
from aquamotif.data.periods import Interval
from aquamotif.data.readings import Readings
from aquamotif.data.units import Unit
from aquamotif.io.describe.headers import Header
from aquamotif.io.observed import HANDFUL
from aquamotif.io.options import Options
from aquamotif.io.parse.batches import is_total
from aquamotif.io.parse.scan import Codebook
from aquamotif.io.place import absent, grid
from aquamotif.io.place.clock import SET_ASIDE, Clock, on_local_clock, read_clock
from aquamotif.io.place.ends import StampEvidence
from aquamotif.io.place.kinds import decide_kinds, with_counters
from aquamotif.io.place.pace import Pace, pace_of, without_timers
from aquamotif.io.place.repairs import notes_on, set_stuck_aside
from aquamotif.io.place.rows import Rows
from aquamotif.io.spec import Form, TableSpec

_MOST_CONFLICTS = 0.25
"""With a larger share of the times, the rows are of several meters or sorts."""
_EXACT = 1e-6
"""A real main meter never agrees with the meters behind it to within this."""
_MOST_HEADERS = 20
"""So many columns of values show what all of them measure."""
_LEAST_TOTAL = 500
"""Smaller whole numbers add up by chance too often."""


@dataclass(frozen=True, kw_only=True)
class Plan(KeptAligned):
    clock: Clock
    edges: NDArray[np.int64]
    times: pd.DatetimeIndex
    interval: Interval
    step: int
    stamps: str
    repeats: str
    absent: str
    absent_is_certain: bool
    """Whether the user said so. Otherwise a long gap is judged by the rows beside it."""
    outages: Flags | None
    """The intervals in which an absent row is a gap, though it is a zero in all others."""
    source_unit: Unit | None
    meters: pd.DataFrame
    """By id: each meter's `code` in the records, `kind`, `n_readings`, `longest_repeat` and share of time `idle`."""

    @property
    def litres(self) -> float | None:
        """The litres in one unit of the values. Either gallon is near enough."""
        return units.litres_about(self.source_unit.amount) if self.source_unit else None

    @property
    def midnight(self) -> int:
        wall = self.times[:1].tz_localize(None).normalize()
        return int(periods.to_seconds(periods.on_clock(wall, self.times.tz))[0])

    def place(self, ledger: _core.Ledger, meters: pd.DataFrame, n_jobs: int | None) -> Readings:
        """Return the readings of some rows of `meters`, with the notes on them."""
        shape = len(meters), len(self.times)
        volumes, estimated = np.empty(shape), np.empty(shape, bool)
        chosen = list(zip(meters["code"].tolist(), meters["kind"].tolist(), strict=True))
        events = ledger.place(chosen, self, volumes.ravel(), estimated.ravel(), n_jobs)
        repeating = np.flatnonzero(meters["longest_repeat"] >= _core.LEAST_REPEATS // 2)
        # Days or months of one value may be a flat estimate that was billed.
        if len(repeating) and periods.seconds(self.interval) <= 3600:
            events += set_stuck_aside(volumes, estimated, repeating, self.edges)
            events.sort(key=itemgetter(0))
        if (seconds := (self.source_unit and self.source_unit.seconds) or 1) > 1:
            volumes /= seconds
        if self.outages is not None:
            volumes[(volumes == 0) & self.outages] = np.nan
        unread = meters.index[meters["n_readings"] == 0]
        notes = [Note("no_readings", "no readings", meter) for meter in unread]
        notes += notes_on(events, meters.index, self.source_unit, self.clock.zone, self.repeats)
        return Readings.trusted(
            volumes,
            estimated,
            meters=meters.index,
            times=self.times,
            interval=self.interval,
            unit=self.source_unit.amount if self.source_unit else None,
            role="customer",
            notes=notes_table(notes),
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


def stated_order(options: Options, specs: list[TableSpec]) -> bool | None:
    """Return whether the user, or else a header, says that the day comes first."""
    orders = [options.dayfirst, *(spec.dayfirst for spec in specs)]
    return next((order for order in orders if order is not None), None)


def _clock(source: Scanned) -> Clock:
    options = source.options
    keys, until = source.book.stamps.stamps()
    if not source.counts.any():
        if options.where:
            raise InputError(f"{source.name} holds no readings that ", Option("where"), " keeps")
        raise InputError(f"{source.name} holds no readings")
    dayfirst = stated_order(options, source.specs)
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
    options = source.options
    clock = _clock(source)

    def survey_of(ids: pd.Index) -> pd.DataFrame:
        codes = np.array([source.book.meters[meter] for meter in ids], np.int64)
        return pd.DataFrame(surveyor(codes, clock), ids).assign(code=codes)

    survey = survey_of(_meter_ids(source))
    _check(survey, options.repeats, source.name)
    survey = _without_totals(survey, source)
    wanted = None if options.interval is None else periods.as_interval(options.interval)
    own = grid.source_interval(survey) or wanted
    if own is None:
        raise InputError(
            f"{source.name} has one time for each meter, which shows no interval; pass ",
            Option("interval"),
        )
    kinds = _kinds(survey, source)
    main_kind = str(survey["n_readings"].groupby(kinds).sum().idxmax())
    if (rounding := grid.rounding(source.book.phases, periods.seconds(own)))[0]:
        clock = replace(clock, rounding=rounding)
        survey = survey_of(survey.index)

    counts = np.pad(source.counts, (0, len(clock.times) - len(source.counts))).astype(np.int64)
    is_used = (clock.times != SET_ASIDE) & (counts > 0)
    rows = Rows(survey[kinds == main_kind], clock.times[is_used], counts[is_used])
    meaning = _meaning_of_absent(rows, main_kind, source)
    pace = pace_of(rows, main_kind, meaning, own)
    interval = wanted or pace.interval
    step = pace.step
    stamps = "start" if clock.durations.any() else options.stamps
    if stamps is None:
        evidence = StampEvidence(
            survey=survey, rows=rows, meaning=meaning, clock=clock, book=source.book, step=step
        )
        stamps = "end" if evidence.are_ends(kinds, source.specs, options) else "start"
    if meaning == "zero":
        survey = without_timers(survey, step, clock.zone)
    edges = grid.find_edges(survey, kinds, clock, step, interval, stamps == "end", source.name)

    unit = source.specs[0].unit
    source.notes.extend(_decisions(kinds, unit, interval, stamps, clock))
    if meaning is not None and (main_kind in ("volume", "flow") or meaning != "gap"):
        source.notes.append(Note("absent", absent.WORDS[meaning]))
    source.notes.extend(_on_the_supply(source.specs))
    are_zeros_guessed = meaning == "zero" and options.absent is None
    return Plan(
        clock=clock,
        edges=periods.to_seconds(edges),
        times=edges[:-1],
        interval=interval,
        step=step,
        stamps=stamps,
        repeats=_repeats(options.repeats, main_kind, meaning, pace),
        absent=meaning or "gap",
        absent_is_certain=options.absent is not None,
        outages=absent.outages(rows, edges) if are_zeros_guessed else None,
        source_unit=unit,
        meters=survey[["code", "n_readings", "longest_repeat"]].assign(
            kind=kinds, idle=absent.idle_shares(survey, meaning)
        ),
    )


def _kinds(survey: pd.DataFrame, source: Scanned) -> pd.Series:
    kind, unit = source.options.kind, source.specs[0].unit
    is_flow = unit is not None and unit.seconds is not None
    if kind is None:
        return decide_kinds(survey, pd.Series(source.book.kinds)[survey.index], unit, source.name)
    if kind != "flow" and is_flow:
        raise InputError(
            f"{source.name}: '{unit}' is a flow, so it cannot be a {kind}; leave out ",
            Option("kind"),
        )
    if kind == "flow" and not is_flow:
        raise InputError(
            f"{source.name}: a flow needs a unit such as ",
            Option("unit", "L/s"),
            " or ",
            Option("unit", "m3/h"),
        )
    return with_counters(pd.Series(kind, survey.index), survey)


def _meaning_of_absent(rows: Rows, kind: str, source: Scanned) -> str | None:
    given = source.options.absent
    if given == "sampled" and kind != "flow":
        raise InputError(
            f"{source.name}: only a flow is sampled; pass one as in ",
            Option("unit", "L/s"),
            ", or another ",
            Option("absent"),
        )
    if given == "carried" and kind == "flow":
        raise InputError(f"{source.name}: a flow carries no water; pass another ", Option("absent"))
    return given or absent.decide_absent(rows, kind, source.name)


def _repeats(given: str, kind: str, meaning: str | None, pace: Pace) -> str:
    """In a log, draws share a stamp. Where that is only to the minute, so do equal pulses."""
    if given == "missing" and kind == "volume" and meaning == "zero" and pace.is_of_a_log:
        return "all" if pace.step >= 60 else "sum"
    return given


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


def _on_the_supply(specs: list[TableSpec]) -> list[Note]:
    """Note a supply other than water, if the headers of the values name it."""
    headers = [Header(column.header) for column in specs[0].values[:_MOST_HEADERS]]
    # "Gas Street" alone is a name. Beside "Electricity", it is not.
    named = {header.supply for header in headers}
    if named & {None, "water"} or not any(header.only_supply for header in headers):
        return []
    return [Note("supply", SUPPLY_NOTE + (str(named.pop()) if len(named) == 1 else "energy"))]


def _decisions(
    kinds: pd.Series, unit: object, interval: Interval, stamps: str, clock: Clock
) -> list[Note]:
    words = {
        "counter": "counts that begin again",
        "register": "register readings",
        "volume": "interval volumes",
        "flow": "flow rates",
    }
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
