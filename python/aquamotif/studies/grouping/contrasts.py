"""Where two groups differ, in words."""

import numpy as np
import pandas as pd

from aquamotif.cluster.centres import euclidean
from aquamotif.data import periods, wording
from aquamotif.preprocessing.profiles import MONTH_NAMES

_SHARE_OF_THE_PEAK = 0.5
"""The stretch that is named goes on for as long as the difference is this share of its largest."""
_STRETCHES_IN_ALL = 17
"""Long series are smoothed over this part of their length, which is three weeks of a year."""
_SATURDAY = 5


def what_varies(centres: pd.DataFrame, clock: str) -> str:
    """Say when the two groups that are furthest apart differ most, such as "from July to August"."""
    apart = euclidean(centres.to_numpy(), centres.to_numpy())
    one, other = np.unravel_index(apart.argmax(), apart.shape)
    return _contrast(centres.iloc[one] - centres.iloc[other], clock)[1]


def told_apart(descriptions: pd.Series, centres: pd.DataFrame, noun: str, clock: str) -> pd.Series:
    """Add to each description that an earlier group has too how the two differ."""
    told = descriptions.copy()
    latest: dict[str, int] = {}
    for group, description in descriptions.items():
        if description in latest:
            twin = latest[description]
            is_higher, when = _contrast(centres.loc[group] - centres.loc[twin], clock)
            told[group] += f"; {'higher' if is_higher else 'lower'} than {noun} {twin} {when}"
        latest[description] = group
    return told


def _contrast(difference: pd.Series, clock: str) -> tuple[bool, str]:
    """Return whether the largest difference is positive, and when it is."""
    columns = difference.index
    if isinstance(columns, pd.DatetimeIndex):
        smooth = difference.rolling(
            max(1, len(columns) // _STRETCHES_IN_ALL), min_periods=1, center=True
        ).mean()
        is_weekend = columns.day_of_week >= _SATURDAY
        if periods.interval_of(columns) == periods.DAY and 0 < is_weekend.sum() < len(columns):
            at_weekends = difference[is_weekend].mean() - difference[~is_weekend].mean()
            if abs(at_weekends) > smooth.abs().max():
                return bool(at_weekends > 0), "at weekends"
        difference = smooth
    values = difference.to_numpy()
    peak = int(np.abs(values).argmax())
    outside = np.flatnonzero(
        values * np.sign(values[peak]) < _SHARE_OF_THE_PEAK * abs(values[peak])
    )
    first = outside[outside < peak].max(initial=-1) + 1
    stop = outside[outside > peak].min(initial=len(values))
    return bool(values[peak] > 0), _stretch(columns, first, stop, clock)


def _stretch(columns: pd.Index, first: int, stop: int, clock: str) -> str:
    if isinstance(columns, pd.DatetimeIndex):
        interval = periods.interval_of(columns) or periods.DAY
        edges = periods.edges_of(columns, interval)
        return f"during {wording.dates(edges[first], edges[stop], interval)}"
    if columns.equals(MONTH_NAMES):
        return wording.months(np.isin(np.arange(len(columns)), range(first, stop)))
    # An hour is 7, or "weekday 07".
    *day, start = str(columns[first]).split()
    end = str(columns[stop % len(columns)]).split()[-1]
    return f"from {int(start):02}:00 to {int(end):02}:00{clock}" + "".join(
        f" on {kind}s" for kind in day
    )
