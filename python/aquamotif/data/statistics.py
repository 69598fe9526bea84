"""Descriptive statistics of the readings."""

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, divide, row_statistics
from aquamotif.data.readings import Readings
from aquamotif.data.steps import Step
from aquamotif.data.totals import Service


def meter_statistics(block: Readings) -> pd.DataFrame:
    """Return each meter's volume, its shares of intervals, and statistics of the measured ones."""
    (volumes, estimated), measured = block.cells(), block.measured()
    missing = np.isnan(volumes)
    n_known = (~missing).sum(axis=1)
    columns = {
        "volume": np.where(n_known > 0, np.where(missing, 0, volumes).sum(axis=1), np.nan),
        "measured": (~np.isnan(measured)).mean(axis=1),
        "estimated": (estimated & ~missing).mean(axis=1),
        "missing": missing.mean(axis=1),
        "idle": divide((measured == 0).sum(axis=1), (~np.isnan(measured)).sum(axis=1)),
    }
    return pd.DataFrame(columns | row_statistics(measured), block.meters)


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
    volumes, estimated = block.cells()
    known = ~np.isnan(volumes)
    return np.array([(known & ~estimated).sum(axis=0), (known & estimated).sum(axis=0)], np.float64)


STATISTICS = Step("meter_statistics", meter_statistics)
SERVICE_SHARES = Step("service_shares", service_shares)
READING_COUNTS = Step("count_readings", count_readings, summed=True)
