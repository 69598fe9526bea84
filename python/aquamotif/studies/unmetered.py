"""Whether customers drew water before their meters' first readings, or after their last.

If they did, the apparent losses fall as their meters begin and rise as they end, by the use of those
customers. The tests take a table of `inflow`, `losses` and that `use`, by day or longer period.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, divide
from aquamotif.data.readings import MeterData

_LEAST_PERIODS = 6
"""Fewer changes give no standard error to go by."""
_LEAST_DRAWN = 0.3
"""Of their typical use, that customers must be found to draw."""
_SURE = 3.5
"""Standard errors."""
_WEEK = "7D"
_SEASON = "28D"


class Unmetered(NamedTuple):
    """The use of as many meters as are lacking, before the time when the most are in service and after."""

    before: Floats
    after: Floats


def typical_use(customers: MeterData) -> Unmetered:
    tally = customers.tally()[1]
    use = tally.with_everyone().volume - tally.volume
    # The meters in service show the season, which the typical week of the others does not.
    each = pd.Series(divide(tally.volume, tally.n_terms)[0], customers.times)
    if each.mean() > 0:
        use *= (each.rolling(_SEASON, center=True).mean() / each.mean()).fillna(1).to_numpy()
    is_before = np.arange(use.shape[1]) < tally.n_terms.argmax()
    return Unmetered(use * is_before, use * ~is_before)


def drew_before(table: pd.DataFrame) -> bool:
    """Return whether the losses fall just when meters begin. With new homes, they do not."""
    return _move_together(_weekly_changes(table))


def drew_after(table: pd.DataFrame) -> bool:
    """Return whether the losses jump just when meters end, as when they fail and their customers stay.

    A steady rise proves nothing. It is what a growing leak looks like, and must not be explained away.
    """
    changes = _weekly_changes(table)
    return _move_together(changes - changes.mean())


def _weekly_changes(table: pd.DataFrame) -> pd.DataFrame:
    return table[["losses", "use"]].resample(_WEEK).mean().dropna().diff().dropna()


def _move_together(changes: pd.DataFrame) -> bool:
    losses, use = changes["losses"], changes["use"]
    if len(changes) < _LEAST_PERIODS or not use.any():
        return False
    slope = (losses @ use) / (use @ use)
    error = (losses - slope * use).std() / np.sqrt(use @ use)
    return bool(slope > max(_SURE * error, _LEAST_DRAWN))


def shares_drawn(table: pd.DataFrame) -> pd.Series:
    """Return how much of the use was drawn in each period.

    It is no more than the losses show beyond those of the time when the most meters were in service.
    """
    fullest = table[table["use"] <= table["use"].quantile(0.1)]
    beyond = table["losses"] - table["inflow"] * fullest["losses"].sum() / fullest["inflow"].sum()
    beyond, use = (
        part.rolling(_WEEK, center=True).sum()
        for part in (beyond.where(table["use"] > 0, 0), table["use"])
    )
    return (beyond / use).clip(0, 1).fillna(0)
