"""Descriptive statistics of the readings."""

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, divide, row_statistics
from aquamotif.data.readings import Readings, once_a_block, tally_all
from aquamotif.data.steps import Step
from aquamotif.data.totals import Service

SPREAD = ("mean", "std", "min", "q1", "median", "q3", "max")
"""The statistics that are shown of some values."""


@once_a_block
def block_statistics(block: Readings) -> dict[str, Floats]:
    return row_statistics(*block.cells())


def meter_statistics(block: Readings) -> pd.DataFrame:
    """Return each meter's volume, its shares of intervals, and statistics of the measured ones."""
    found = block_statistics(block)
    width = len(block.times)
    columns = {
        "volume": found["volume"],
        "measured": found["n_measured"] / width,
        "estimated": (found["n_known"] - found["n_measured"]) / width,
        "missing": (width - found["n_known"]) / width,
        "idle": divide(found["n_idle"], found["n_measured"]),
    }
    return pd.DataFrame(columns | {name: found[name] for name in SPREAD}, block.meters)


def service_shares(block: Readings, day_parts: tuple[int, ...] | None = None) -> pd.DataFrame:
    """Return the share of the time for which each meter is in service, in all or in each part of the days."""
    firsts, stops = Service.of(block.cells()[0], block.times)
    if day_parts is None:
        return pd.DataFrame({"in_service": (stops - firsts) / len(block.times)}, block.meters)
    parts = np.array(day_parts)[pd.factorize(block.times.tz_localize(None).normalize())[0]]
    shares = {}
    for part in range(max(day_parts) + 1):
        n_before = np.append(0, np.cumsum(parts == part))
        shares[part] = (n_before[stops] - n_before[firsts]) / n_before[-1]
    return pd.DataFrame(shares, block.meters)


def count_readings(block: Readings) -> Floats:
    """Return how many meters are measured in each interval, and how many are estimated."""
    tally = tally_all(block)
    n_measured = tally.n_terms - tally.n_guessed
    return np.vstack([n_measured, tally.n_reported - n_measured])


STATISTICS = Step("meter_statistics", meter_statistics)
SERVICE_SHARES = Step("service_shares", service_shares)
READING_COUNTS = Step("count_readings", count_readings, summed=True)
