"""Sums over meters or over time that mistake neither an outage for low demand, nor a new home for an outage."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.gappy import Cells, Flags, Floats, Ints, divide, slot_sums
from aquamotif.data import periods
from aquamotif.data.periods import Periods
from aquamotif.data.timing import timing_of

_RAGGED_PART = 10
"""Late readings are no more than one part in so many of the grid."""
_RAGGED_INTERVALS = 2
"""Bills arrive late by up to so many periods. Only many that lack them at once tell that from moves."""
_LATE = pd.Timedelta(days=10)
"""The same for a collector that is behind."""
_MANY = 0.1
"""Of the meters. So many do not move house at once."""
_ESTIMATED_SHARE = 0.1
"""A guess for less of a sum errs by less than meters do."""
_FULLEST = 0.95
"""The quantile of the meters in service that counts the customers. It lets old and new meters overlap."""


class Service(NamedTuple):
    """For each meter, its first column in service and the one past its last. Both are 0 without readings."""

    firsts: Ints
    stops: Ints

    @classmethod
    def of(cls, volumes: Floats, times: pd.DatetimeIndex) -> "Service":
        """It lasts from the first reading to the last, and through a ragged end."""
        return cls(*_core.service(Cells.of(volumes), timing_of(times).ragged))


def rough_rows(volumes: Floats, estimated: Flags) -> Flags:
    """Return which rows have a gap or an estimate. The others need no more than a sum."""
    width = volumes.shape[1]
    return slot_sums(volumes, np.zeros(width, np.intp), estimated=estimated)[1][:, 0] < width


@dataclass(frozen=True, kw_only=True)
class Tally:
    """The parts of some sums, each over the cells that are in service. Tallies of blocks add up."""

    volume: Floats
    guessed_volume: Floats
    """The part that was estimated or filled in."""
    shape: Floats
    """The volume with typical hours in place of that part, of the meters that have any."""
    flat_volume: Floats
    """The part that was spread over days on which its meter measured nothing."""
    n_terms: Floats
    n_reported: Floats
    n_guessed: Floats
    outside_volume: Floats
    """What meters would typically have passed before their first reading, or after their last."""
    n_outside: Floats

    @classmethod
    def of(
        cls,
        volumes: Floats,
        estimated: Flags,
        times: pd.DatetimeIndex,
        groups: Ints | None = None,
        slots: Ints | None = None,
    ) -> "Tally":
        """Add up the cells by their rows' `groups` and their columns' `slots`, which count from 0.

        By default each row or column stands alone. A meter with no reading has no part.
        """
        groups = np.arange(len(volumes)) if groups is None else groups
        slots = np.arange(len(times)) if slots is None else slots
        parts = _core.tally(
            Cells.of(volumes, estimated),
            timing_of(times),
            laid_out(groups, np.int64),
            laid_out(slots, np.int64),
        )
        return cls(**parts).map(lambda part: part.reshape(-1, slots.max() + 1))

    def map(self, change: Callable[[Floats], Floats]) -> "Tally":
        return Tally(**{name: change(part) for name, part in vars(self).items()})

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: part + vars(other)[name] for name, part in vars(self).items()})

    def with_everyone(self) -> "Tally":
        """Return sums over meters in which there are always as many as at the fullest.

        That is right where the water was used before it was metered. A meter that replaces another
        adds none.
        """
        return self._filled_up_to(
            np.quantile(self.n_terms, _FULLEST, axis=1, keepdims=True, method="higher")
        )

    def with_the_late(self, interval: periods.Interval) -> "Tally":
        """Return sums over meters with those filled in that are many, and lack only the outermost intervals."""
        width = self.n_terms.shape[1]
        n_first = min(_RAGGED_INTERVALS, width // _RAGGED_PART)
        n_late = _LATE // pd.Timedelta(seconds=periods.seconds(interval))
        n_last = max(n_first, min(n_late, 2 * width // _RAGGED_PART))
        due = self.n_terms.copy()
        due[:, :n_first] = self.n_terms[:, [n_first]]
        due[:, width - n_last :] = self.n_terms[:, [-n_last - 1]]
        are_many = due - self.n_terms >= np.maximum(_MANY * due, 2)
        return self._filled_up_to(np.where(are_many, due, 0))

    def _filled_up_to(self, n_meters: Floats) -> "Tally":
        count = (n_meters - self.n_terms).clip(0, self.n_outside)
        water = self.outside_volume * count / np.maximum(self.n_outside, 1)
        return replace(
            self,
            volume=self.volume + water,
            guessed_volume=self.guessed_volume + water,
            shape=self.shape + water,
            n_terms=self.n_terms + count,
            n_guessed=self.n_guessed + count,
            outside_volume=self.outside_volume - water,
            n_outside=self.n_outside - count,
        )

    def settle(self) -> tuple[Floats, Flags]:
        """Return the sums and whether each is estimated.

        A sum is estimated where a tenth or more of it is, and missing where less than half of
        its terms were reported.
        """
        known = (2 * self.n_reported >= self.n_terms) & (self.n_terms > 0)
        by_volume = self.guessed_volume >= _ESTIMATED_SHARE * self.volume * (1 - 1e-12)
        by_count = self.n_guessed >= _ESTIMATED_SHARE * self.n_terms * (1 - 1e-12)
        estimated = np.where(self.volume > 0, by_volume, by_count)
        return np.where(known, self.volume, np.nan), estimated & known

    def shaped(self, days: Periods) -> Floats:
        """Return the sums with each day's water shared among its intervals by measured use alone."""
        return self._shared_like(self.shape, days)

    def unflattened(self, days: Periods) -> Floats:
        """Return the sums with only the flat part of each day shared out anew, as the rest is."""
        return self._shared_like(np.maximum(self.volume - self.flat_volume, 0), days)

    def _shared_like(self, shapes: Floats, days: Periods) -> Floats:
        volumes = self.settle()[0]
        shapes = np.where(np.isnan(volumes), np.nan, shapes)
        scale = divide(slot_sums(volumes, days.slots)[0], slot_sums(shapes, days.slots)[0])
        return np.where(np.isnan(scale[:, days.slots]), volumes, shapes * scale[:, days.slots])


class _Cuts(NamedTuple):
    """A grid's intervals, cut at the bounds of some periods."""

    columns: Ints
    slots: Ints
    shares: Floats
    """Each piece's column, its period, and its share of the column."""
    are_estimated: Flags
    """The periods that rest on shares, or that the grid spans only in part."""


@periods.once_a_grid
def _cuts(edges: pd.DatetimeIndex, step: periods.Interval, period: periods.Interval) -> _Cuts:
    own = periods.to_seconds(edges)
    outer = periods.to_seconds(periods.bounds_of(edges[:-1], step, period))
    cuts = np.union1d(own, outer[1:-1])
    columns = np.searchsorted(own, cuts[:-1], side="right") - 1
    slots = np.searchsorted(outer, cuts[:-1], side="right") - 1
    shares = np.diff(cuts) / np.diff(own)[columns]
    n_shared = np.bincount(slots, np.where(shares < 1, shares, 0))
    rest_on_shares = n_shared >= _ESTIMATED_SHARE * np.bincount(slots, shares)
    are_partial = (outer[:-1] < own[0]) | (outer[1:] > own[-1])
    return _Cuts(columns, slots, shares, rest_on_shares | are_partial)


def period_sums(
    volumes: Floats,
    estimated: Flags,
    times: pd.DatetimeIndex,
    step: periods.Interval,
    period: periods.Interval,
) -> tuple[Floats, Flags]:
    """Return each row's sum in each period, and whether that is estimated.

    An interval that straddles two is shared out by time. A period that the row only partly spans
    holds the sum of that part.
    """
    columns, slots, shares, are_estimated = _cuts(periods.edges_of(times, step), step, period)
    is_nested = len(columns) == len(times)

    def add_up(cells: Floats) -> Floats:
        return slot_sums(cells if is_nested else cells[:, columns] * shares, slots)[0]

    sums = add_up(volumes)
    flags = np.zeros(sums.shape, bool)
    if (rough := rough_rows(volumes, estimated)).any():
        rows = slice(None) if rough.all() else rough
        cells = volumes[rows], estimated[rows], times
        tally = Tally.of(*cells, slots=slots) if is_nested else Tally.of(*cells).map(add_up)
        sums[rows], flags[rows] = tally.settle()
        flags[rows] |= tally.n_outside > 0
    return sums, (flags | are_estimated) & ~np.isnan(sums)
