"""What a source means by a row that it leaves out.

The survey gives the evidence: whether a zero is ever written, whether rows are absent by the hour
of the day as use is, and whether the row beside a gap is larger by the gap's water.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif._base.gappy import Flags
from aquamotif.data import periods
from aquamotif.io.cells.stamps import Ints

WORDS = {
    "gap": "an absent row is a gap, whose use is not known",
    "zero": "an absent row is a time without use",
    "carried": "an absent row's use is in the next row, which is shared out over both",
    "held": "each row holds until the next",
    "sampled": "the flow is sampled at uneven times, and runs straight from each sample to the next",
}

_HOUR = 3600
_DAY = 86_400
_LEAST_ROWS = 20
"""Fewer show nothing about the rows that are absent."""
_SURE = 4
"""Standard deviations past which a count or a sum is no chance."""
_STRAY_ZEROS = 0.02
"""Zeros for this share of the absent rows come from rounding, and not from a rule to write them."""
_QUIET = 0.6
"""A time of day is quiet if it has less than this share of the rows of a busy one."""
_DESERTED = 0.1
_LEAST_DAYS_TO_ASK = 14
_RESTLESS = 0.4
"""A customer's rows scatter by more than this share of their mean. A zone's, which never stops, by less."""
_COUNTED = 0.3
"""Where this share of the rows are a single step of the meter, many a time has none."""
_OFTEN = 0.15
"""Where rows are absent after this share of the rows, and for this share of the time, it is by design."""
_FINEST_GRID = 300
"""Uneven stamps that share no longer step than this are instants, and not intervals."""
_MOST_ZEROS = 0.9
_DEADBAND = 0.2
"""A logger that waits for a change writes none below this share of the usual one."""
_LEAST_METERS_FOR_OUTAGE = 5
"""Fewer may all be away at once."""
_LEAST_ROWS_OF_OUTAGE = 50


class Rhythm(Enum):
    """How the number of rows goes with the time of the day, or for daily rows with the weekday."""

    EVEN = auto()
    QUIET_TIMES = auto()
    DESERTED_TIMES = auto()


@dataclass(frozen=True)
class Rows:
    """The rows of the meters of one kind."""

    survey: pd.DataFrame
    times: Ints
    """The distinct stamps of the whole source."""
    counts: Ints
    """The rows that carry each."""

    @cached_property
    def sums(self) -> pd.Series:
        return self.survey.sum()

    @cached_property
    def gappy(self) -> pd.DataFrame:
        return self.survey[self.survey["n_gaps"] > 0]

    def _typical(self, column: str) -> float:
        """Return the value of the meter that the middle row belongs to."""
        meters = self.gappy.sort_values(column)
        rows = meters["n_readings"].cumsum()
        return float(meters[column].iloc[rows.searchsorted(rows.iloc[-1] / 2)])

    @cached_property
    def step(self) -> int:
        return int(self._typical("step"))

    @cached_property
    def lattice(self) -> int:
        return int(self._typical("lattice"))

    @cached_property
    def are_steady(self) -> bool:
        return bool(self._typical("is_steady"))

    @property
    def are_often_absent(self) -> bool:
        seconds = self.sums["last"] - self.sums["first"]
        return bool(self.sums["absent_seconds"] >= _OFTEN * seconds)

    @property
    def are_uneven(self) -> bool:
        """Whether they come whenever something happens, and not by the clock."""
        have_many_gaps = self.sums["n_gaps"] >= _OFTEN * self.sums["n_readings"]
        return bool(not self.are_steady and have_many_gaps and self.are_often_absent)

    @property
    def are_instants(self) -> bool:
        return self.are_uneven and self.lattice < _FINEST_GRID and self.step < _DAY

    @property
    def lack_zeros(self) -> bool:
        n_absent = self.sums["absent_seconds"] / self.step
        return bool(self.sums["n_zeros"] <= _STRAY_ZEROS * min(n_absent, self.sums["n_readings"]))

    @property
    def are_restless(self) -> bool:
        return self._typical("scatter") >= _RESTLESS

    @property
    def are_counted(self) -> bool:
        """Whether they are counts of a step that is coarse for the use."""
        return bool(self.sums["n_least"] >= _COUNTED * self.sums["n_readings"])

    def hold_the_gaps(self, excess: str) -> bool:
        """Return whether the rows on one side of the gaps are larger by the gaps' water."""
        noise = np.sqrt((self.survey["n_weighed"] * self.survey["scatter"] ** 2).sum())
        return bool(self.sums[excess] > max(self.sums["due"] / 2, _SURE * noise))

    @cached_property
    def rhythm(self) -> Rhythm:
        step = self.step if self.are_steady else self.lattice
        slot, cycle = (max(step, _HOUR), _DAY) if step < _DAY else (step, 7 * _DAY)
        n_cycles = (self.times.max() - self.times.min()) // cycle
        if cycle % slot or slot == cycle or n_cycles < 3:
            return Rhythm.EVEN
        since_first = self.times - self.times.min()
        whole = since_first < n_cycles * cycle
        slots = (since_first[whole] + slot // 2) % cycle // slot
        rows = np.bincount(slots, self.counts[whole], cycle // slot)
        # A clock change moves daily rows by an hour, which is no rhythm of the hourly ones.
        busy = np.sort(rows)[-max(len(rows) // 4, 1)]
        lack = busy - rows.min()
        # Meters with a longer step than the others fill some times only, and yet lack no row.
        is_by_gaps = 2 * self.sums["absent_seconds"] / step >= np.maximum(busy - rows, 0).sum()
        if not is_by_gaps or rows.min() > _QUIET * busy or lack < _SURE * np.sqrt(busy) / 2 + _SURE:
            return Rhythm.EVEN
        return Rhythm.DESERTED_TIMES if rows.min() < _DESERTED * busy else Rhythm.QUIET_TIMES


def decide_absent(rows: Rows, kind: str, name: str) -> str | None:
    """Return what an absent row means, or None if none is absent."""
    if rows.gappy.empty:
        return None
    if rows.sums["n_readings"] < _LEAST_ROWS:
        return "gap"
    if kind in ("register", "counter"):
        is_carried = rows.hold_the_gaps("excess_after")
        return "zero" if not is_carried and _omits_zeros(rows) else "gap"
    if kind == "flow":
        return _of_flows(rows, name)
    if rows.hold_the_gaps("excess_after"):
        return "carried"
    if rows.hold_the_gaps("excess_before"):
        return "held"
    return "zero" if _omits_zeros(rows) else _gap_or_question(rows, name)


def _omits_zeros(rows: Rows) -> bool:
    if not rows.lack_zeros:
        return False
    if rows.are_instants:
        return rows.are_restless or rows.are_counted
    if rows.are_counted and rows.are_often_absent and rows.sums["rises"] > 0 and rows.are_restless:
        return True
    return rows.rhythm != Rhythm.EVEN and (rows.are_restless or rows.are_counted)


def _of_flows(rows: Rows, name: str) -> str:
    sums = rows.sums
    # A pump that stops is logged once, and then not until it starts.
    rests_at_zero = sums["n_after_zero"] >= max(_MOST_ZEROS * sums["n_zeros"], _SURE)
    never_repeats = sums["rises"] + sums["falls"] >= sums["n_readings"] - len(rows.survey)
    has_deadband = (rows.gappy["least_rise"] >= _DEADBAND * rows.gappy["rise"]).all()
    if rows.are_often_absent and (rests_at_zero or (never_repeats and has_deadband)):
        return "held"
    if rows.are_steady and _omits_zeros(rows):
        return "zero"
    is_by_day = rows.are_often_absent and rows.rhythm == Rhythm.QUIET_TIMES
    is_off_the_clock = not rows.are_steady and 2 * rows.lattice < rows.step
    if rows.step < _DAY and (rows.are_uneven or is_by_day or is_off_the_clock):
        return "sampled"
    return _gap_or_question(rows, name)


def _gap_or_question(rows: Rows, name: str) -> str:
    """A closed shop and a logger that rests leave the same times empty."""
    n_days = (rows.times.max() - rows.times.min()) // _DAY
    could_be_zeros = rows.lack_zeros and rows.rhythm == Rhythm.DESERTED_TIMES
    if could_be_zeros and rows.are_steady and n_days >= _LEAST_DAYS_TO_ASK:
        when = "hours of the day" if rows.step < _DAY else "days of the week"
        raise InputError(
            f"{name}: some {when} have hardly any rows, and no row is 0; pass ",
            Option("absent", "zero"),
            " if no water is used then, or ",
            Option("absent", "gap"),
            " if it is not recorded",
        )
    return "gap"


def step_of_zeros(rows: Rows) -> int:
    """Return the seconds that a row stands for, where those without use are left out."""
    if rows.are_steady:
        return rows.step
    return rows.lattice if rows.lattice >= _FINEST_GRID or rows.step < _DAY else _DAY


def outages(rows: Rows, edges: pd.DatetimeIndex) -> Flags:
    """Return the intervals in which all of many meters are silent for longer than they ever rest."""
    seconds = periods.to_seconds(edges)
    silent = np.zeros(len(edges) - 1, bool)
    if len(rows.survey) < _LEAST_METERS_FOR_OUTAGE:
        return silent
    cells = np.searchsorted(seconds, rows.times, side="right").clip(1, len(silent)) - 1
    counts = pd.Series(np.bincount(cells, rows.counts, len(silent)))
    usual = counts.groupby(periods.seconds_into_week(edges[:-1])).transform("median")
    spells = (counts > 0).cumsum()[counts == 0]
    due = usual[spells.index].groupby(spells).transform("sum")
    silent[due.index[due >= _LEAST_ROWS_OF_OUTAGE]] = True
    return silent
