"""Recognising the meter through which the others are supplied."""

from aquamotif.data.readings import MeterData
from aquamotif.data.statistics import STATISTICS


def find_inflow(readings: MeterData) -> str | None:
    """Return the meter that is the inflow of five or more others: it never stops, and passes as much as all of them."""
    meters = readings.result(STATISTICS).dropna(subset="mean")
    if readings.role == "zone" or len(meters) < 6:
        return None
    largest = meters["mean"].idxmax()
    others = meters["mean"].drop(largest).sum()
    if (
        not 0.95 * others <= meters.loc[largest, "mean"] <= 3 * others
        or meters.loc[largest, "idle"] > 0.1
    ):
        return None
    # A factory among homes is as large, but an inflow can hardly ever be below its customers' sum.
    own, rest = (
        part.total().volumes.iloc[0]
        for part in (readings.select(largest), readings.select(meters.index.drop(largest)))
    )
    follows = own.std() > 0 and rest.std() > 0 and own.corr(rest) > 0.8
    return str(largest) if follows and (own < 0.8 * rest).mean() < 0.05 else None
