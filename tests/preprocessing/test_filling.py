"""Long gaps take the expected shape, and known water stays exact."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.preprocessing import fill_gaps
from naive import zones

HOURS = pd.date_range("2023-02-06", periods=24 * 120, freq="h", tz="Europe/Rome")


@pytest.mark.parametrize("n_days", [1, 14, 26])
def test_a_long_gap_has_the_rhythm_and_the_level_of_its_time(rng, n_days):
    truth = zones.flows(rng, HOURS, 5)
    shown = truth.copy()
    gap = slice(1000, 1000 + 24 * n_days)
    shown.iloc[:, gap] = np.nan
    shown.iloc[0, :30] = np.nan
    filled = fill_gaps(am.Readings(shown), "26D")
    assert (filled.volumes - truth).iloc[:, gap].abs().mean(axis=None) < 0.04 * 3600
    assert filled.estimated.iloc[:, gap].all(axis=None)
    pd.testing.assert_frame_equal(filled.volumes.mask(filled.estimated), shown, check_names=False)
    assert filled.volumes.iloc[0, :30].isna().all()
    assert fill_gaps(am.Readings(shown), "23h").volumes.iloc[:, gap].isna().all(axis=None)


def test_a_gap_in_a_high_week_is_high(rng):
    flows = zones.flows(rng, HOURS, drift=0.001)
    flows.iloc[:, 900:1100] *= 1.3
    truth = flows.iloc[0, 1000:1012].sum()
    flows.iloc[:, 1000:1012] = np.nan
    assert fill_gaps(am.Readings(flows), "any").volumes.iloc[0, 1000:1012].sum() == pytest.approx(
        truth, rel=0.07
    )


def test_a_home_keeps_its_water_though_most_of_its_hours_are_idle(rng):
    truth = pd.DataFrame(rng.exponential(50, (40, len(HOURS))), columns=HOURS)
    truth = truth.where(rng.random(truth.shape) < 0.25, 0)
    shown = truth.copy()
    shown.iloc[:, 1000:1400] = np.nan
    filled = fill_gaps(am.Readings(shown), "any").volumes
    assert filled.iloc[:, 1000:1400].sum(axis=None) == pytest.approx(
        truth.iloc[:, 1000:1400].sum(axis=None), rel=0.06
    )


def register_of(flows):
    values = np.concatenate([[0], flows.cumsum()])
    times = HOURS.append(HOURS[-1:] + pd.Timedelta(hours=1))
    return pd.DataFrame({"meter": "a", "time": times, "register (L)": values})


def test_a_registers_difference_is_shaped_and_stays_exact(rng):
    truth = zones.flows(rng, HOURS).iloc[0].round()
    readings = am.read_meters(register_of(truth).drop(range(1001, 1300)))
    filled = fill_gaps(readings)
    own = filled.volumes.iloc[0]
    assert own.iloc[1000:1300].sum() == pytest.approx(truth.iloc[1000:1300].sum(), rel=1e-12)
    assert (own - truth).iloc[1000:1300].abs().mean() < 0.07 * 3600
    pd.testing.assert_frame_equal(filled.estimated, readings.estimated)
    np.testing.assert_array_equal(filled.measured(), readings.measured())


@pytest.mark.parametrize("n_days", [3, 20])
def test_equal_daily_readings_keep_each_days_total(rng, n_days):
    last = f"2023-05-{n_days:02}"
    truth = zones.flows(rng, HOURS).iloc[0].round()
    truth["2023-05-01":last] = 3000
    export = register_of(truth)
    is_unread = export["time"].between("2023-05-01", f"{last} 23:00") & (export["time"].dt.hour > 0)
    own = fill_gaps(am.read_meters(export[~is_unread])).volumes.iloc[0]["2023-05-01":last]
    np.testing.assert_allclose(own.resample("D").sum(), 72_000)
    assert own.std() > 500


def test_a_missing_month_is_like_last_years():
    months = pd.date_range("2021-01-01", periods=36, freq="MS")
    volumes = pd.DataFrame([np.where(months.month == 8, 300.0, 100)], columns=months)
    volumes.iloc[0, 19] = np.nan
    assert fill_gaps(am.Readings(volumes), "any").volumes.iloc[0, 19] == pytest.approx(300)
