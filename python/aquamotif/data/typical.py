"""What a meter usually uses at each time of the week."""

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Flags, Floats, divide, slot_sums
from aquamotif.data.periods import seconds_into_week


def with_typical_hours(volumes: Floats, estimated: Flags, times: pd.DatetimeIndex) -> Floats:
    """Fill each missing volume with the meter's mean at that time of the week.

    Where that was never measured, its mean at that time of day serves, and then its mean.
    """
    missing = np.isnan(volumes)
    gappy = np.flatnonzero(missing.any(axis=1))
    if not len(gappy):
        return volumes
    rows, missing = volumes[gappy], missing[gappy]
    moments, slots = np.unique(seconds_into_week(times), return_inverse=True)
    sums, counts = slot_sums(np.where(estimated[gappy], np.nan, rows), slots)
    of_day = np.unique(moments % 86_400, return_inverse=True)[1]
    typical = divide(sums, counts)
    for coarser in (
        divide(slot_sums(sums, of_day)[0], slot_sums(counts, of_day)[0])[:, of_day],
        divide(np.nansum(rows, axis=1), (~missing).sum(axis=1))[:, None],
    ):
        typical = np.where(np.isnan(typical), coarser, typical)
    filled = volumes.copy()
    row, column = np.nonzero(missing)
    filled[gappy[row], column] = typical[row, slots[column]]
    return filled
