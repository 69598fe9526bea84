"""The core's summaries of each meter against their plain twins."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif._base.gappy import row_statistics
from aquamotif.data.duplicates import CHECKSUMS, FINGERPRINTS
from aquamotif.data.statistics import READING_COUNTS
from aquamotif.preprocessing import period_means
from aquamotif.studies.alerts.volumes import RESOLUTIONS
from naive import summaries
from naive.alert_rules.volumes import resolutions


def rough_readings(seed):
    """Idle, tied, steady and spiky meters, with gaps and estimates of every length."""
    rng = np.random.default_rng(seed)
    shape = 12, 24 * rng.integers(1, 30)
    volumes = rng.lognormal(0, rng.uniform(0, 4, (12, 1)), shape)
    volumes[::2] = np.round(volumes[::2]) * rng.choice([0.001, 1, 5, 10])
    volumes[rng.random(shape) < rng.choice([0, 0.5, 0.95, 1], (12, 1))] = 0
    estimated = np.zeros(shape, bool)
    for row in rng.integers(10, size=40):
        first = rng.integers(shape[1])
        span = slice(first, first + rng.choice([1, 2, 3, 4, 30, 400]))
        if rng.random() < 0.5:
            volumes[row, span] = np.nan
        else:
            estimated[row, span] = True
    volumes[0] = np.nan
    times = pd.date_range("2024-03-04", periods=shape[1], freq="h")
    return am.Readings(pd.DataFrame(volumes, columns=times), estimated)


@pytest.mark.parametrize("seed", range(15))
def test_statistics(seed):
    readings = rough_readings(seed)
    volumes, estimated = readings.cells()
    for offset in 0, -3:
        expected = pd.DataFrame(map(summaries.statistics, readings.measured() + offset))
        found = pd.DataFrame(row_statistics(volumes + offset, estimated))[expected.columns]
        np.testing.assert_allclose(found, expected.astype(float), rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_checksums_are_those_of_saved_summaries(seed):
    readings = rough_readings(seed)
    expected = list(map(summaries.checksums, *map(np.ascontiguousarray, readings.cells())))
    found = [readings.result(step)["checksum"] for step in (FINGERPRINTS, CHECKSUMS)]
    assert list(zip(*found, strict=True)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_counts_and_resolutions(seed):
    readings = rough_readings(seed)
    is_known = readings.volumes.notna()
    expected = [(is_known & ~readings.estimated).sum(), (is_known & readings.estimated).sum()]
    np.testing.assert_array_equal(readings.result(READING_COUNTS), expected)
    pd.testing.assert_frame_equal(readings.result(RESOLUTIONS), resolutions(readings))


@pytest.mark.parametrize("scaling", [None, "capped"])
@pytest.mark.parametrize("seed", range(8))
def test_daily_means(seed, scaling):
    readings = rough_readings(seed)
    expected = [
        summaries.daily_means(row, readings.estimated.loc[meter], bool(scaling))
        for meter, row in readings.volumes.iterrows()
    ]
    np.testing.assert_allclose(period_means(readings, "day", scaling), expected, rtol=1e-9)
