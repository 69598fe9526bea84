"""What a meter usually uses at each time of the week."""

from functools import cached_property

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Flags, Floats, divide, slot_sums
from aquamotif.data.periods import seconds_into_week


class TypicalHours:
    """Some meters' mean measured volumes at each time of the week, and what they can stand in for.

    Where that time was never measured, the mean at that time of day serves, and then the mean.
    """

    def __init__(self, volumes: Floats, estimated: Flags, times: pd.DatetimeIndex) -> None:
        self._volumes = volumes
        self._measured = np.where(estimated, np.nan, volumes)
        moments, self._slots = np.unique(seconds_into_week(times), return_inverse=True)
        sums, counts = slot_sums(self._measured, self._slots)
        of_day = np.unique(moments % 86_400, return_inverse=True)[1]
        by_day = divide(slot_sums(sums, of_day)[0], slot_sums(counts, of_day)[0])
        means = divide(np.nansum(volumes, axis=1), (~np.isnan(volumes)).sum(axis=1))
        self._typical = divide(sums, counts)
        for coarser in by_day[:, of_day], means[:, None]:
            self._typical = np.where(np.isnan(self._typical), coarser, self._typical)
        self.has_shape: Flags = counts.sum(axis=1) > 0
        """Whether each meter was ever measured. One that is read daily has no hours."""

    def _in_place_of_nan(self, cells: Floats) -> Floats:
        filled = cells.copy()
        row, column = np.nonzero(np.isnan(cells))
        filled[row, column] = self._typical[row, self._slots[column]]
        return filled

    @cached_property
    def filled(self) -> Floats:
        """The volumes with their gaps filled. These hold the water."""
        return self._in_place_of_nan(self._volumes)

    @cached_property
    def shapes(self) -> Floats:
        """The same with the estimates replaced too, since a volume that was spread is flat."""
        return self._in_place_of_nan(self._measured)


def rough_rows(volumes: Floats, estimated: Flags) -> Flags:
    """Return which rows have a gap or an estimate. The others need no more than a sum."""
    return np.isnan(volumes.sum(axis=1)) | estimated.any(axis=1)


def with_typical_hours(volumes: Floats, estimated: Flags, times: pd.DatetimeIndex) -> Floats:
    """Fill each missing volume with the meter's typical one."""
    gappy = np.isnan(volumes.sum(axis=1))
    if not gappy.any():
        return volumes
    filled = volumes.copy()
    filled[gappy] = TypicalHours(volumes[gappy], estimated[gappy], times).filled
    return filled
