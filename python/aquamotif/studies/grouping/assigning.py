"""Giving each row its nearest group, unless it is too far from all of them."""

import numpy as np
import pandas as pd

from aquamotif.cluster.centres import Floats, Labels, euclidean
from aquamotif.studies.grouping.choosing import Measure

NO_FIT = "it fits no group"


def classify(
    rows: pd.DataFrame,
    reasons: pd.Series,
    centres: pd.DataFrame,
    limits: pd.Series,
    noun: str,
    measure: Measure = euclidean,
) -> pd.DataFrame:
    """Give each row the nearest group, if it lies within that group's limit."""
    distances, values = np.empty((len(rows), len(centres))), rows.to_numpy()
    for first in range(0, len(rows), 8192):
        part = slice(first, first + 8192)
        distances[part] = measure(values[part].astype(np.float64), centres.to_numpy())
    nearest, distance = distances.argmin(axis=1), distances.min(axis=1)
    table = pd.DataFrame(
        {"nearest": pd.array(centres.index[nearest], "Int64"), "distance": distance}, rows.index
    )
    fits = distance <= limits.to_numpy()[nearest]
    table.insert(0, noun, table["nearest"].where(fits))
    table["reason"] = pd.Series(NO_FIT, rows.index[~fits], dtype=object)
    if len(reasons):
        table = table.reindex(
            rows.index.append(reasons.index).rename(rows.index.name).sort_values()
        )
        table.loc[reasons.index, "reason"] = reasons
    return table


def find_limits(
    rows: Floats, labels: Labels, centres: Floats, measure: Measure = euclidean
) -> Floats:
    """Return the distance past which a row does not fit each group.

    Half of any sound group lies beyond its mean distance, so the limit is twice what nine in ten
    members are within; and at least a quarter of the way to the next group, for one with no spread.
    """
    own = measure(rows, centres)[np.arange(len(rows)), labels]
    spreads = [
        np.quantile(own[labels == group], 0.9) if (labels == group).any() else 0
        for group in range(len(centres))
    ]
    apart = (
        np.sort(measure(centres, centres), axis=1)[:, 1]
        if len(centres) > 1
        else np.linalg.norm(centres, axis=1)
    )
    return np.maximum(2 * np.array(spreads), apart / 4)
