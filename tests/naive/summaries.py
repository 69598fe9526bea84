"""The core's summaries of a meter, in plain pandas."""

import zlib

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest


def statistics(row):
    known = pd.Series(row).dropna()
    return {
        "n_measured": len(known),
        "n_idle": (known == 0).sum(),
        "mean": known.mean(),
        "std": known.std(),
        "min": known.min(),
        "q1": known.quantile(0.25),
        "median": known.median(),
        "q3": known.quantile(0.75),
        "max": known.max(),
        "busy": known[known > known.min()].quantile(0.95),
    }


def checksums(row, flags):
    cells = np.where(np.isnan(row), -1.0, row)
    is_busy = (np.abs(np.diff(row)) > 0).sum() >= 10
    with_flags = xxh3_64_intdigest(cells.data, xxh3_64_intdigest(flags.data)) & 0xFFFF_FFFF
    return zlib.crc32(cells.data) if is_busy else -1, with_flags


def typical(values, measured):
    """The mean measured at each cell's time of the week, or else of the day, or else the mean."""
    times = values.index
    by_week = measured.groupby([times.day_of_week, times.time]).transform("mean")
    by_day = measured.groupby(times.time).transform("mean")
    return by_week.fillna(by_day).fillna(values.mean())


def daily_means(row, flags, is_capped):
    """Take a series of whole days of hours."""
    measured = row.mask(flags)
    gap_lengths = row.isna().groupby(row.notna().cumsum()).transform("sum")
    values = row.interpolate(limit_area="inside").where(row.notna() | (gap_lengths <= 3))
    if is_capped:
        own = statistics(measured)
        cap = own["q3"] + 1.5 * (own["q3"] - own["q1"])
        cap = cap if cap > own["min"] else np.fmax(own["busy"], own["min"])
        values = ((values - own["min"]) / ((cap - own["min"]) or np.inf)).clip(0, 1)
    filled = values.fillna(typical(values, values.where(measured.notna())))
    means = filled.resample("D").mean().mask(values.resample("D").sum() == 0, 0)
    return means.where(measured.resample("D").count() >= 12)
