"""What a meter usually uses at each time of the week."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.gappy import Flags, Floats, divide, slot_sums
from aquamotif.data.periods import seconds_into_week


def typical_hours(
    volumes: Floats, estimated: Flags, times: pd.DatetimeIndex
) -> tuple[Floats, NDArray[np.intp]]:
    """Return each meter's mean measured volume at each time of the week, and each column's time.

    Where that time was never measured, the mean at that time of day serves, and then the mean.
    """
    moments, slots = np.unique(seconds_into_week(times), return_inverse=True)
    sums, counts = slot_sums(
        np.where(estimated, np.nan, volumes) if estimated.any() else volumes, slots
    )
    of_day = np.unique(moments % 86_400, return_inverse=True)[1]
    by_day = divide(slot_sums(sums, of_day)[0], slot_sums(counts, of_day)[0])
    means = divide(*slot_sums(volumes, np.zeros(len(times), np.intp)))
    typical = divide(sums, counts)
    for coarser in by_day[:, of_day], means:
        typical = np.where(np.isnan(typical), coarser, typical)
    return typical, slots


def rough_rows(volumes: Floats, estimated: Flags) -> Flags:
    """Return which rows have a gap or an estimate. The others need no more than a sum."""
    return np.isnan(volumes.sum(axis=1)) | estimated.any(axis=1)


def with_typical_hours(volumes: Floats, estimated: Flags, times: pd.DatetimeIndex) -> Floats:
    """Fill each missing volume with the meter's typical one."""
    missing = np.isnan(volumes)
    gappy = np.flatnonzero(missing.any(axis=1))
    if not len(gappy):
        return volumes
    typical, slots = typical_hours(volumes[gappy], estimated[gappy], times)
    filled = volumes.copy()
    row, column = np.nonzero(missing[gappy])
    filled[gappy[row], column] = typical[row, slots[column]]
    return filled
