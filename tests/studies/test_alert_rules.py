"""The core's alert rules against their NumPy twins."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif import _core
from aquamotif.studies.alerts.kinds import default_thresholds
from aquamotif.studies.alerts.volumes import Meters, calendar_of
from naive import alert_rules

TIGHT = {"leak_hours": 6, "burst_factor": 1.2, "no_flow_days": 2, "drop_days": 9, "stuck_days": 0.6}


def troubled(seed):
    """Homes with each kind of trouble, coarse registers, gaps and estimates."""
    rng = np.random.default_rng(seed)
    town = am.datasets.make_town(40, 130, seed=seed, timezone="Europe/Rome", fault_share=0.3)
    volumes = town.readings.volumes.to_numpy(copy=True)
    estimated = np.zeros(volumes.shape, bool)
    for row, own in enumerate(volumes):
        first = rng.integers(len(own))
        span = own[first : first + rng.choice([5, 60, 400, 4000])]
        if row % 6 == 0:
            span += rng.choice([4, 7, 30, 900])
        elif row % 6 == 1:
            span += 70 * (np.arange(len(span)) // 11 % 2)
        elif row % 6 == 2:
            own[first:] *= rng.choice([0, 0.05, 0.3])
        elif row % 6 == 3:
            span[:] = 17
        if row % 4 == 0:
            own[:] = np.diff(np.nancumsum(own) // 10 * 10, prepend=0)
        for first in rng.integers(len(own), size=rng.integers(6)):
            own[first : first + rng.choice([1, 9, 100])] = np.nan
            estimated[row, first // 2 : first // 2 + rng.choice([2, 40])] = True
    volumes[-1] = np.nan
    return town.readings.with_cells(volumes, estimated)


def kinds_found_by_both(readings, limits):
    calendar = calendar_of(readings.times, readings.interval)
    found = pd.DataFrame(_core.alerts(Meters.of(readings), calendar, limits))
    expected = pd.DataFrame(alert_rules.stretches(readings, limits))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9)
    return set(found[0])


@pytest.mark.parametrize("changes", [{}, TIGHT])
@pytest.mark.parametrize("period", ["hour", "2h", "day", "week"])
def test_generated_troubles(period, changes):
    limits = default_thresholds() | changes
    kinds = set()
    for seed in range(5):
        readings = troubled(seed)
        kinds |= kinds_found_by_both(
            readings if period == "hour" else readings.resample(period), limits
        )
    assert kinds >= set(alert_rules.RULES) - ({"leak", "stuck"} if period == "week" else set())


@pytest.mark.parametrize("changes", [{}, TIGHT])
@pytest.mark.parametrize("name", ["swm_trialA.zip", "cambridge_daily.csv.gz", "InflowData.xlsx"])
def test_real_meters(data, name, changes):
    assert kinds_found_by_both(am.read_meters(data / name), default_thresholds() | changes)
