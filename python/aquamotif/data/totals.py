"""Sums over meters or over time that do not mistake an outage for low demand."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.gappy import Flags, Floats, slot_sums
from aquamotif.data.periods import Periods
from aquamotif.data.typical import with_typical_hours


def in_service(reported: Flags) -> Flags:
    """Return which cells lie from their row's first reading to its last."""
    serving = np.ones(reported.shape, bool)
    rows = np.flatnonzero(~(reported[:, 0] & reported[:, -1]))
    since, until = (np.logical_or.accumulate(reported[rows, ::way], axis=1) for way in (1, -1))
    serving[rows] = since & until[:, ::-1]
    return serving


@dataclass(frozen=True)
class Tally:
    """The parts of some sums. Tallies of different blocks of meters add up."""

    volume: Floats
    guessed_volume: Floats
    n_terms: Floats
    n_reported: Floats
    n_guessed: Floats
    outside_volume: Floats
    """What was filled in before a meter's first reading, or after its last."""
    n_outside: Floats

    @classmethod
    def terms(
        cls, volumes: Floats, estimated: Flags, times: pd.DatetimeIndex
    ) -> list[NDArray[Any]]:
        """Return the cells whose sums are the fields. A meter with no reading has no part."""
        filled, reported = with_typical_hours(volumes, estimated, times), ~np.isnan(volumes)
        counted = ~np.isnan(filled)
        if not counted.all():
            filled = np.where(counted, filled, 0)
        guessed = counted & (estimated | ~reported)
        outside = counted & ~in_service(reported)
        return [filled, filled * guessed, counted, reported, guessed, filled * outside, outside]

    def unmetered_share(self) -> Floats:
        """Return which share of the meters that are not in service stand for a customer.

        A meter that replaces another adds none, so there are as many customers as there are meters
        in service at the fullest. The last twentieth allows for old and new to overlap.
        """
        serving = self.n_terms - self.n_outside
        customers = np.quantile(serving, 0.95, axis=1, keepdims=True, method="higher")
        return ((customers - serving) / np.maximum(self.n_outside, 1)).clip(0, 1)

    def by_customer(self) -> "Tally":
        """Return sums over meters in which one that was replaced and its successor count once."""
        spare = 1 - self.unmetered_share()
        water, count = spare * self.outside_volume, spare * self.n_outside
        return Tally(
            np.maximum(self.volume - water, 0),
            np.maximum(self.guessed_volume - water, 0),
            self.n_terms - count,
            self.n_reported,
            self.n_guessed - count,
            self.outside_volume - water,
            self.n_outside - count,
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def settle(self) -> tuple[Floats, Flags]:
        """Return the sums and whether each is estimated.

        A sum is estimated where a tenth or more of it is, and missing where less than half of
        its terms were reported.
        """
        known = (2 * self.n_reported >= self.n_terms) & (self.n_terms > 0)
        by_volume = 10 * self.guessed_volume >= self.volume * (1 - 1e-12)
        estimated = np.where(self.volume > 0, by_volume, 10 * self.n_guessed >= self.n_terms)
        return np.where(known, self.volume, np.nan), estimated & known


def period_sums(
    volumes: Floats, estimated: Flags, times: pd.DatetimeIndex, calendar: Periods
) -> tuple[Floats, Flags]:
    """Return each row's sum over each period, and whether that is estimated."""
    slots = calendar.slots
    sums, counts = slot_sums(volumes, slots)
    flags = np.zeros(sums.shape, bool)
    gappy = (counts < calendar.sizes).any(axis=1)
    rows = np.flatnonzero(gappy | estimated.any(axis=1))
    if len(rows):
        terms = Tally.terms(volumes[rows], estimated[rows], times)
        tally = Tally(*(slot_sums(cells, slots)[0] for cells in terms))
        sums[rows], flags[rows] = tally.settle()
    flags |= calendar.partial & ~np.isnan(sums)
    return sums, flags
