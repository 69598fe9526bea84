import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.studies.alerts.study import detection_limits

HOURS = pd.date_range("2024-01-01", periods=24 * 40, freq="h")


def home(seed=0, step=1):
    use = np.random.default_rng(seed).integers(1, 40, len(HOURS)) * (HOURS.hour > 6)
    return (use * step).astype(float)


def alerts(rows, estimated=None, **options):
    return am.meter_alerts(
        am.Readings(pd.DataFrame(np.atleast_2d(rows), columns=HOURS), estimated, unit="L"),
        **options,
    )


@pytest.mark.parametrize(("seed", "days"), [(101, 365), (102, 200), (103, 60)])
def test_leaks_and_bursts_in_generated_towns(seed, days):
    town = am.datasets.make_town(600, days, fault_share=0.25, seed=seed)
    found = am.meter_alerts(town.readings, segments=False)
    # The copy of a meter that never moves cannot be told from another empty home.
    faults = town.faults[town.readings.volumes.any(axis=1)[town.faults["meter"]].to_numpy()]
    for kind in "leak", "burst", "duplicate":
        truth, raised = (
            table[table["kind"] == kind].drop_duplicates("meter") for table in (faults, found)
        )
        both = truth.merge(raised, on="meter")
        assert len(both) >= 0.95 * max(len(truth), len(raised))
        assert (both["start_x"] - both["start_y"]).abs().median() <= pd.Timedelta("3h")
        assert kind == "duplicate" or (both["rate_y"] / both["rate_x"]).median() == pytest.approx(
            1, abs=0.1
        )


def test_stopped_silent_and_failing_meters():
    town = am.datasets.make_town(400, fault_share=0.2, seed=104)
    found = am.meter_alerts(town.readings)
    for kind in "no_flow", "no_data", "drop":
        truth, raised = (
            set(table.loc[table["kind"] == kind, "meter"]) for table in (town.faults, found)
        )
        assert raised <= truth
        assert len(raised) >= 0.9 * len(truth)
        # A drop that begins in summer is hidden by a garden's watering.
        assert set(town.meters.loc[list(truth - raised), "segment"]) <= {"garden"}
    assert found.loc[found["kind"] == "unusual", "meter"].isin(town.faults["meter"]).mean() > 0.9
    assert found.iloc[0][["kind", "ongoing"]].tolist() == ["leak", True]


def test_a_leak_has_its_hours_rate_and_volume():
    use = home()
    use[24 * 30 + 2 :] += 6
    (found,) = alerts(use).itertuples()
    assert (found.kind, found.start, found.ongoing, found.rate, found.volume) == (
        "leak",
        HOURS[722],
        True,
        6,
        6 * 238,
    )


def test_estimated_readings_neither_raise_nor_clear_a_leak():
    use, estimated = home(), np.atleast_2d(HOURS.hour <= 6)
    assert alerts(use + 5 * estimated[0], estimated).empty
    use[99:195] += 6
    estimated = np.zeros((1, len(use)), bool)
    use[140:143], estimated[0, 140:143] = 0, True
    assert alerts(use, estimated)[["kind", "start", "end"]].to_numpy().tolist() == [
        ["leak", HOURS[99], HOURS[195]]
    ]


def test_thresholds_by_class():
    use = np.array([home(0) + 20, home(1) + 20])
    found = alerts(use, classes={0: "home", 1: "hotel"}, by_class={"hotel": {"leak_rate": 100}})
    assert found["meter"].tolist() == ["0"]
    assert alerts(use, leak_hours=10_000).empty
    with pytest.raises(am.InputError, match="not a threshold"):
        alerts(use, leak_minutes=5)


def test_each_meter_states_its_detection_limit():
    late = np.convolve(home(step=10), [0.37, 0.63])[:-1]
    volumes = pd.DataFrame(
        [home(), home(step=10), home(step=0.001), late, home() * np.pi, 0 * home()], columns=HOURS
    )
    np.testing.assert_allclose(
        detection_limits(am.Readings(volumes)), [1, 10, 0.001, 10, np.nan, np.nan]
    )


def test_what_the_reader_repaired_becomes_alerts():
    register = np.cumsum(home()) + 70_000
    frames = {
        "swapped": np.where(np.arange(960) > 500, register - register[501], register),
        "back": register - 900 * (np.arange(960) > 9),
    }
    found = am.meter_alerts(am.read_meters(pd.DataFrame(frames, HOURS)))
    assert found[["meter", "kind"]].to_numpy().tolist() == [
        ["swapped", "register"],
        ["back", "backflow"],
    ]


def test_zones_have_night_flows_and_no_leaks(districts):
    assert "leak" not in set(am.meter_alerts(districts)["kind"])
    assert am.night_flows(districts).zones["share_of_mean"].between(0.3, 0.95).all()


@pytest.mark.parametrize("days", [120, 800])
def test_the_trend_of_the_night_flow(days):
    times = pd.date_range("2022-01-01", periods=24 * days, freq="h")
    flow = 5000 + 1000 * np.arange(len(times)) / 8766 + 9000 * (times.hour != 3)
    found = am.night_flows(am.Readings(pd.DataFrame([flow], ["z"], times), unit="L", role="zone"))
    assert found.zones.loc["z", "trend"] == pytest.approx(1000, rel=0.02)
    assert found.nights.iloc[0, 1] == flow[27]


def test_the_water_balance_with_an_inflow_among_the_meters():
    volumes = am.datasets.make_town(40, 90, fault_share=0).readings.volumes
    both = am.Readings(
        pd.concat([volumes, (1.1 * volumes.sum() + 50).to_frame("main").T]), unit="L"
    )
    balance = am.water_balance(both)
    assert balance["losses"].sum() == pytest.approx(0.1 * volumes.sum().sum() + 50 * 2160)
    assert am.meter_alerts(both).query("meter == 'main' and kind == 'leak'").empty
    apart = am.water_balance(
        both.select(volumes.index), both.select("main", "2023-02-01").to_unit("m3")
    )
    pd.testing.assert_frame_equal(apart, balance[1:], check_freq=False)
    with pytest.raises(am.InputError, match="inflow="):
        am.water_balance(both.select(volumes.index))
