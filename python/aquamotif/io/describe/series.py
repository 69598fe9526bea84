"""A column of numbers as the series of its meters, and the family that its course belongs to."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.gappy import Flags, Floats
from aquamotif.io.describe.column_units import ColumnUnit
from aquamotif.io.describe.columns import Column, Keys
from aquamotif.io.describe.headers import Header
from aquamotif.io.describe.times import DAY

_FEWEST_VALUES = 8
"""Fewer show no course."""
_MOST_FALLS = 0.1
"""Of a register's changes. Volumes fall in about half of theirs."""
_MOST_CODES = 3
_FEWEST_FOR_CODES = 20
_NOTABLE_SHARE = 0.05
"""Of zeros or negative values. Fewer may be faults."""
_SMOOTH = 0.8
"""The correlation with the value before, which a temperature passes and a home does not."""
_STEADY = 0.1
"""The spread over the mean. That of a zone's hourly flow is about 0.3."""
_MOST_DECIMALS = 6
_FEWEST_RISES = 3
"""A volume that rises less often, and never falls, may have done so by chance."""


class Family(Enum):
    UNKNOWN = auto()
    """Empty, all zero or too short, and so like any other."""
    CONSTANT = auto()
    REGISTER = auto()
    SIGNED = auto()
    CODES = auto()
    INTERMITTENT = auto()
    STEADY = auto()
    """Within a day it hardly moves, as a pressure or a voltage does and use does not."""
    SMOOTH = auto()
    ROUGH = auto()


@dataclass(frozen=True)
class Order:
    """The rows of a sample by meter and time."""

    rows: NDArray[np.intp]
    same_meter: Flags
    """For each row but the first, whether the one before is of its meter."""
    gaps: Floats
    """The seconds since that one."""

    @classmethod
    def of(cls, meters: Keys, seconds: Floats) -> "Order":
        rows = np.lexsort((seconds, meters))
        return cls(rows, np.diff(meters[rows]) == 0, np.diff(seconds[rows]))

    @cached_property
    def step(self) -> float:
        gaps = self.gaps[self.same_meter & (self.gaps > 0)]
        return float(np.median(gaps)) if len(gaps) else np.inf

    @cached_property
    def adjacent(self) -> Flags:
        """Like `same_meter`, but not across a gap or between two windows of the sample."""
        return self.same_meter & (self.gaps <= 2 * self.step)


@dataclass(eq=False)
class Series:
    column: Column
    unit: ColumnUnit
    order: Order

    @property
    def header(self) -> Header:
        return self.column.header

    @cached_property
    def values(self) -> Floats:
        return self.column.numbers[self.order.rows]

    @cached_property
    def changes(self) -> Floats:
        """From each row to the next of its meter; NaN where there is none."""
        return np.where(self.order.same_meter, np.diff(self.values), np.nan)

    @cached_property
    def n_levels(self) -> int:
        return len(np.unique(self.column.known))

    @cached_property
    def resolution(self) -> float:
        """The last decimal place that it uses."""
        known = self.column.known
        for places in range(_MOST_DECIMALS):
            scaled = known * 10**places
            if np.allclose(scaled, np.round(scaled), rtol=0, atol=1e-4):
                return 10.0**-places
        return 10.0**-_MOST_DECIMALS

    @cached_property
    def rises(self) -> bool:
        """Whether it goes up as a register does, however few its values."""
        n_rises = np.count_nonzero(self.changes > 0)
        n_falls = np.count_nonzero(self.changes < 0)
        return bool(n_rises > 0 and n_falls <= _MOST_FALLS * (n_rises + n_falls))

    @cached_property
    def family(self) -> Family:
        known = self.column.known
        if len(known) < _FEWEST_VALUES or not known.any():
            return Family.UNKNOWN
        if not np.nansum(np.abs(self.changes)):
            return Family.CONSTANT
        if self.rises and np.count_nonzero(self.changes > 0) >= _FEWEST_RISES:
            return Family.REGISTER
        negatives = known[known < 0]
        # One or two negative values are a logger's codes.
        are_varied = len(np.unique(negatives)) >= _MOST_CODES
        if are_varied and len(negatives) >= _NOTABLE_SHARE * len(known):
            return Family.SIGNED
        has_few_levels = self.n_levels <= _MOST_CODES and len(known) >= _FEWEST_FOR_CODES
        if has_few_levels and self.column.is_whole:
            return Family.CODES
        if np.mean(known == 0) >= _NOTABLE_SHARE:
            return Family.INTERMITTENT
        if self.order.step < DAY and np.std(known) < _STEADY * abs(np.mean(known)):
            return Family.STEADY
        moves = self.changes[self.order.adjacent & ~np.isnan(self.changes)]
        is_smooth = len(moves) and np.mean(moves**2) < 2 * (1 - _SMOOTH) * np.var(known)
        return Family.SMOOTH if is_smooth else Family.ROUGH

    @property
    def names_water(self) -> bool:
        """Whether its header or its unit says that it holds an amount."""
        # "Index House" is the name of a meter, unless its values are those of a register.
        is_name = self.header.kind == "register" and bool(self.header.own_words) and not self.rises
        return self.unit.is_named or (self.header.kind is not None and not is_name)

    @property
    def names_only_water(self) -> bool:
        """Whether its header says what it holds and not whose, as that of a lone series does."""
        return (self.names_water or self.header.says("value")) and not self.header.own_words

    def is_like(self, other: "Series") -> bool:
        if Family.UNKNOWN in (self.family, other.family):
            return True
        return self.family == other.family and self.column.is_whole == other.column.is_whole
