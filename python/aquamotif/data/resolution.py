"""The stretches in which a meter is read less often than the grid has intervals.

Their cells are shares of a longer reading, and so are estimates. Over a period as long as that
reading, they are as good as any measured.
"""

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Flags
from aquamotif.data import periods

_SAME_STEP = 1.25
"""Months and bills differ in length by less than this factor."""


def slow_stretches(notes: pd.DataFrame, interval: periods.Interval) -> pd.DataFrame:
    """Return the `meter`, `start`, `end` and `step` in seconds of each that the reader noted."""
    slow = notes.loc[notes["kind"] == "slower", ["meter", "start", "end", "count"]]
    if slow.empty:
        return slow.assign(step=0.0)
    slow = slow.assign(step=(slow["end"] - slow["start"]).dt.total_seconds() / slow["count"])
    return slow[slow["step"] > _SAME_STEP * periods.seconds(interval)]


def without_shares(
    estimated: Flags,
    stretches: pd.DataFrame,
    meters: pd.Index,
    times: pd.DatetimeIndex,
    seconds: float,
) -> Flags:
    """Return the flags without those of the stretches whose step is at most so many seconds."""
    rows = meters.get_indexer(stretches["meter"])
    is_chosen = (rows >= 0) & (stretches["step"] <= _SAME_STEP * seconds).to_numpy()
    if not is_chosen.any():
        return estimated
    chosen = stretches[is_chosen]
    firsts = np.maximum(times.searchsorted(chosen["start"], side="right") - 1, 0)
    stops = times.searchsorted(chosen["end"])
    flags = estimated.copy()
    for row, first, stop in zip(rows[is_chosen], firsts, stops, strict=True):
        flags[row, first:stop] = False
    return flags
