"""The evidence on a source's absent rows, from the survey of its meters.

It is whether a zero is ever written, whether rows are absent by the hour of the day as use is, and
whether the row beside a gap is larger by the gap's water.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd

from aquamotif.io.cells.stamps import Ints

_HOUR = 3600
_DAY = 86_400
LEAST_ROWS = 20
"""Fewer show nothing about the rows that are absent."""
SURE = 4
"""Standard deviations past which a count or a sum is no chance."""
_STRAY_ZEROS = 0.02
"""Zeros for this share of the absent rows come from rounding, and not from a rule to write them."""
_QUIET = 0.6
"""A time of day is quiet if it has less than this share of the rows of a busy one."""
_QUIET_DAY = 0.85
"""The same for a weekday, on which only some customers are away."""
_DESERTED = 0.1
"""With less than this share, the other rows at that time are too few to stand in."""
_RESTLESS = 0.4
"""A customer's rows scatter by more than this share of their mean. A zone's, which never stops, by less."""
_COUNTED = 0.3
"""Where this share of the rows are a single step of the meter, many a time has none."""
OFTEN = 0.15
"""Where rows are absent after this share of the rows, and for this share of the time, it is by design."""
FINEST_GRID = 300
"""Uneven stamps that share no longer step than this are instants, and not intervals."""
_FADES = 0.1
"""Of the mean row, by which those beside the gaps are smaller."""
_FEW_STEPS = 6
"""Rows that are more places apart on the lattice of their stamps, as bills are, have a step of their own."""
_LEAST_CYCLES = 3
"""Days or weeks. In fewer, one outage looks like a rhythm."""
_ROWS_OF_A_RHYTHM = 10
"""For each hour of the day."""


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

    def _typical(self, column: str, among: pd.DataFrame | None = None) -> float:
        """Return the value of the meter that the middle row belongs to."""
        meters = self.survey[self.survey["step"] > 0] if among is None else among
        meters = meters.sort_values(column)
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
        return bool(self.sums["n_gaps"] >= OFTEN * self.sums["n_readings"])

    @property
    def are_uneven(self) -> bool:
        """Whether they come whenever something happens, and not by the clock."""
        return not self.are_steady and self.have_many_gaps and self.absent_share >= OFTEN

    @property
    def are_off_the_clock(self) -> bool:
        """Whether their times are uneven, and not merely those of a grid with some left out."""
        return not self.are_steady and 2 * self.lattice < self.step

    @property
    def are_on_lattice(self) -> bool:
        """Whether they are mostly a few places apart on a grid."""
        return self.lattice >= FINEST_GRID and self.step <= _FEW_STEPS * self.lattice

    @property
    def are_instants(self) -> bool:
        return self.are_uneven and self.lattice < FINEST_GRID and self.step < _DAY

    @property
    def could_hide_a_rhythm(self) -> bool:
        """Whether they are daily, or too few for quiet hours to stand out."""
        return bool(self.step >= _DAY or self.sums["n_readings"] < 24 * _ROWS_OF_A_RHYTHM)

    @property
    def lack_zeros(self) -> bool:
        n_absent = self.sums["absent_seconds"] / self.step
        return bool(self.sums["n_zeros"] <= _STRAY_ZEROS * min(n_absent, self.sums["n_readings"]))

    @property
    def are_restless(self) -> bool:
        return self._typical("scatter", self.gappy) >= _RESTLESS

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
        n_rows = 2 * self.sums["n_weighed"]
        is_clear = excess < -max(SURE * self._noise, _FADES * n_rows)
        return bool(n_rows >= 2 * LEAST_ROWS and self.are_restless and is_clear)

    @property
    def plainly_lack_the_gaps(self) -> bool:
        excess = self.sums["excess_after"]
        return bool(
            2 * excess < self.sums["due"] and self.sums["due"] - excess > SURE * self._noise
        )

    def hold_the_gaps(self, excess: str) -> bool:
        """Return whether the rows on one side of the gaps are larger by the gaps' water."""
        return bool(self.sums[excess] > max(self.sums["due"] / 2, SURE * self._noise))

    @cached_property
    def rhythm(self) -> Rhythm:
        step = self.step if self.are_steady and not self.are_on_lattice else self.lattice
        slot, cycle = (max(step, _HOUR), _DAY) if step < _DAY else (step, 7 * _DAY)
        n_cycles = (self.times.max() - self.times.min()) // cycle
        if cycle % slot or slot == cycle or n_cycles < _LEAST_CYCLES:
            return Rhythm.EVEN
        since_first = self.times - self.times.min()
        whole = since_first < n_cycles * cycle
        slots = (since_first[whole] + slot // 2) % cycle // slot
        rows = np.bincount(slots, self.counts[whole], cycle // slot)
        # The very busiest time may be that of the meters that are read daily.
        busy = np.sort(rows)[-max(len(rows) // 4, 1)]
        lack = busy - rows.min()
        # Meters with a longer step than the others fill some times only, and yet lack no row.
        is_by_gaps = 2 * self.sums["absent_seconds"] / step >= np.maximum(busy - rows, 0).sum()
        is_by_gaps |= self.step > step
        quiet = _QUIET if step < _DAY else _QUIET_DAY
        if not is_by_gaps or rows.min() > quiet * busy or lack < SURE * np.sqrt(busy) / 2 + SURE:
            return Rhythm.EVEN
        return Rhythm.DESERTED_TIMES if rows.min() < _DESERTED * busy else Rhythm.QUIET_TIMES
