"""Each kind of day in figures and words."""

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from aquamotif._base.gappy import Floats
from aquamotif.data import wording

_FLAT = 0.1
"""A curve whose range is a smaller share of its mean has no peak worth naming."""
_NEARLY_ALL = 0.8
"""If more of all days have a label, as in one spring, it says nothing of some of them."""


def describe_days(
    volumes: pd.DataFrame, days: pd.DataFrame, labels: pd.Series, clock: str
) -> pd.DataFrame:
    rows = {}
    for pattern, own in volumes.groupby(labels):
        curve = own.mean() / own.to_numpy().mean()
        peaks, troughs = (
            wording.in_a_row([f"{curve.index[at]:02}:00" for at in _peaks(sign * curve.to_numpy())])
            + clock
            for sign in (1, -1)
        )
        day_type, season = (_mostly(days[column], own.index) for column in ("day_type", "season"))
        when = [
            {"day off": "on days off", "working day": "on working days"}.get(day_type or ""),
            season and f"in {season}",
        ]
        description = "use is flat all day" if np.ptp(curve) < _FLAT else f"use peaks at {peaks}"
        if any(when):
            description += f", mostly {' '.join(filter(None, when))}"
        extra = curve - volumes.mean() / volumes.to_numpy().mean()
        description += f"; most above the average day at {extra.idxmax():02}:00{clock}" * bool(
            extra.max() > 0.05
        )
        rows[pattern] = {
            "daily_volume": own.sum(axis=1).mean(), "peaks": peaks, "curve_peak": curve.max(),
            "troughs": troughs, "curve_trough": curve.min(), "description": description,
        }  # fmt: skip
    return pd.DataFrame.from_dict(rows, orient="index")


def _peaks(curve: Floats) -> list[int]:
    """Return the up to three clear peaks of a day, which wraps round at midnight."""
    places, found = find_peaks(np.tile(curve, 3), prominence=0.08 * np.ptp(curve))
    middle = (places >= len(curve)) & (places < 2 * len(curve))
    return sorted(
        (places[middle] - len(curve))[np.argsort(-found["prominences"][middle])[:3]].tolist()
    ) or [int(curve.argmax())]


def _mostly(labels: pd.Series, own: pd.Index) -> str | None:
    """Return the label that most of some days have, if that is more than all days do."""
    shares, overall = labels[own].value_counts(normalize=True), labels.value_counts(normalize=True)
    label = shares.idxmax()
    if overall[label] > _NEARLY_ALL:
        return None
    return str(label) if shares[label] >= max(0.6, overall[label] + 0.1) else None
