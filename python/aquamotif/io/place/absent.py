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
_MORE_THAN_IS_LOST = 0.35
"""A radio that lost so many rows of a home would still have sent some zeros."""
_FEW_STEPS = 6
"""Rows that are more places apart on the lattice of their stamps, as bills are, have a step of their own."""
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
    def absent_share(self) -> float:
        """Of the time from each meter's first row to its last."""
        seconds = (self.survey["last"] - self.survey["first"]).sum()
        return float(self.sums["absent_seconds"] / seconds)

    @property
    def have_many_gaps(self) -> bool:
        return bool(self.sums["n_gaps"] >= _OFTEN * self.sums["n_readings"])

    @property
    def are_uneven(self) -> bool:
        """Whether they come whenever something happens, and not by the clock."""
        return not self.are_steady and self.have_many_gaps and self.absent_share >= _OFTEN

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

    @property
    def _noise(self) -> float:
        """The standard deviation of the excess on one side of the gaps, if they were lost at random."""
        return float(np.sqrt((self.survey["n_weighed"] * self.survey["scatter"] ** 2).sum()))

    @property
    def fade_into_gaps(self) -> bool:
        """Whether the rows on both sides of the gaps are small, as the days of leaving and returning are."""
        excess = self.sums["excess_before"] + self.sums["excess_after"]
        return bool(
            self.sums["n_weighed"] >= _LEAST_ROWS
            and self.are_restless
            and excess < -_SURE * self._noise
        )

    def hold_the_gaps(self, excess: str) -> bool:
        """Return whether the rows on one side of the gaps are larger by the gaps' water."""
        return bool(self.sums[excess] > max(self.sums["due"] / 2, _SURE * self._noise))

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
    return "zero" if _omits_zeros(rows) else _gap_or_question(rows, kind, name)


def _omits_zeros(rows: Rows) -> bool:
    """Return whether no row is 0, though the meters plainly often rest."""
    if not rows.lack_zeros:
        return False
    if rows.fade_into_gaps:
        return True
    if not (rows.are_restless or rows.are_counted):
        return False
    if rows.are_instants or rows.rhythm != Rhythm.EVEN:
        return True
    if rows.are_counted and rows.sums["rises"] > 0 and rows.step <= _FEW_STEPS * rows.lattice:
        # A steady user of a coarse meter has a row every second or third interval.
        n_places = ((rows.survey["last"] - rows.survey["first"]) / rows.lattice + 1).sum()
        is_gappy = rows.have_many_gaps or rows.step > rows.lattice
        return bool(is_gappy and rows.sums["n_readings"] <= (1 - _OFTEN) * n_places)
    return rows.have_many_gaps and rows.absent_share >= _MORE_THAN_IS_LOST


def _is_logged_on_change(rows: Rows) -> bool:
    sums = rows.sums
    # A pump that stops is logged once, and then not until it starts.
    rests_at_zero = sums["n_after_zero"] >= max(_MOST_ZEROS * sums["n_zeros"], _SURE)
    never_repeats = sums["rises"] + sums["falls"] >= sums["n_readings"] - len(rows.survey)
    has_deadband = (rows.gappy["least_rise"] >= _DEADBAND * rows.gappy["rise"]).all()
    would_repeat = has_deadband or sums["n_zeros"] >= _OFTEN * sums["n_readings"]
    return rows.absent_share >= _OFTEN and bool(rests_at_zero or (never_repeats and would_repeat))


def _of_flows(rows: Rows, name: str) -> str:
    if _is_logged_on_change(rows):
        return "held"
    if not rows.are_instants and _omits_zeros(rows):
        return "zero"
    is_by_day = rows.absent_share >= _OFTEN and rows.rhythm == Rhythm.QUIET_TIMES
    is_off_the_clock = not rows.are_steady and 2 * rows.lattice < rows.step
    if rows.step < _DAY and (rows.are_uneven or is_by_day or is_off_the_clock):
        return "sampled"
    return _gap_or_question(rows, "flow", name)


def _gap_or_question(rows: Rows, kind: str, name: str) -> str:
    """A closed shop, a logger that rests and a radio that saves up leave the same times empty."""
    n_days = (rows.times.max() - rows.times.min()) // _DAY
    is_daily = rows.step >= _DAY
    is_regular = (
        rows.are_steady and rows.rhythm == Rhythm.DESERTED_TIMES and n_days >= _LEAST_DAYS_TO_ASK
    )
    # Other days can stand in for a weekday, and no other hours for the night.
    if not is_regular or (is_daily and not rows.lack_zeros):
        return "gap"
    carried: list[str | Option] = (
        [Option("absent", "carried"), " if the next row holds it, "] if kind == "volume" else []
    )
    raise InputError(
        f"{name}: some {'days of the week' if is_daily else 'hours of the day'} have hardly any rows; pass ",
        Option("absent", "zero"),
        " if no water is used then, ",
        *carried,
        "or ",
        Option("absent", "gap"),
        " if it is not recorded",
    )


def step_of_zeros(rows: Rows) -> int:
    """Return the seconds that a row stands for, where those without use are left out."""
    is_on_lattice = rows.lattice >= _FINEST_GRID and rows.step <= _FEW_STEPS * rows.lattice
    if rows.are_steady and not is_on_lattice:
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
