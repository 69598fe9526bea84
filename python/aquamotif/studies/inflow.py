"""Recognising the meter through which the others are supplied."""

import numpy as np
import pandas as pd

from aquamotif.data import periods
from aquamotif.data.readings import MeterData
from aquamotif.data.statistics import STATISTICS

_LEAST_CUSTOMERS = 5
"""Among fewer, one meter is often as large as the rest."""
_LEAST_SIZE = 0.95
"""An inflow is at least this share of its customers' sum, since meters err by a few per cent."""
_MOST_SIZE = 3
"""Hardly any zone loses more than two thirds of its water."""
_MOST_IDLE = 0.1
_MOST_DAYS_BELOW = 0.1
"""An inflow rests, or falls below its customers' sum, only when a meter fails."""
_LEAST_WEEKS = 3
"""With fewer, the usual week is not known, and the usual day serves."""
_FOLLOWS = 0.5
"""The correlation of the surprises. With two thirds of its water unmetered, an inflow still has it."""
_FOLLOWS_CLOSELY = 0.9
"""The same for weekly or monthly volumes, in which the weather moves all meters together."""


def find_inflow(readings: MeterData) -> str | None:
    """Return the meter that exceeds the sum of the others, and moves with it."""
    meters = readings.result(STATISTICS).dropna(subset="volume")
    if readings.role == "zone" or len(meters) <= _LEAST_CUSTOMERS:
        return None
    largest = meters["volume"].idxmax()
    size = meters.loc[largest, "volume"] / (1 - meters.loc[largest, "missing"])
    others = meters.drop(largest)
    # Their gaps may be times without a customer, or hold water that was not recorded.
    least, most = others["volume"].sum(), (others["volume"] / (1 - others["missing"])).sum()
    if (
        not _LEAST_SIZE * least <= size <= _MOST_SIZE * most
        or meters.loc[largest, "idle"] > _MOST_IDLE
    ):
        return None
    sums = [readings.select(ids).total() for ids in (largest, others.index)]
    pair = pd.concat([part.volumes.iloc[0] for part in sums], axis=1, keys=["own", "rest"]).dropna()
    days = pair.groupby(pair.index.date).sum()
    if not (days["own"] < _LEAST_SIZE * days["rest"]).mean() <= _MOST_DAYS_BELOW:
        return None
    return str(largest) if _move_together(pair, periods.seconds(readings.interval)) else None


def _move_together(pair: pd.DataFrame, step: int) -> bool:
    """A block of flats has the houses' mornings and their summers, but not their chance ups and downs."""
    if step > 86_400:
        return _correlation(pair.diff()) > _FOLLOWS_CLOSELY
    has_weeks = len(pair) * step >= _LEAST_WEEKS * 604_800
    slots = periods.seconds_into_week(pair.index) % (604_800 if has_weeks else 86_400)
    surprises = (pair - pair.groupby(slots).transform("mean")).diff()
    if not (surprises.std() > 1e-9 * pair.mean()).all():
        return _correlation(pair) > _FOLLOWS_CLOSELY
    # A short file must be past what chance gives, too.
    return _correlation(surprises) > max(_FOLLOWS, min(3 / np.sqrt(len(pair)), _FOLLOWS_CLOSELY))


def _correlation(pair: pd.DataFrame) -> float:
    return float(pair.corr().iloc[0, 1])
