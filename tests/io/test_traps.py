"""Files that read without complaint in a wrong way, unless their trap is seen."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am

HOURS = pd.date_range("2024-05-01", periods=24 * 20, freq="h")
USE = np.random.default_rng(0).integers(1, 40, len(HOURS)) * (HOURS.hour > 5)


def total(readings):
    return np.nansum(readings.volumes)


@pytest.mark.parametrize("name", ["received", "Upload time", "created_at", "logged"])
def test_the_time_of_arrival_is_not_the_time_of_reading(name):
    late = HOURS + pd.to_timedelta(np.random.default_rng(0).integers(60, 9000, len(HOURS)), "s")
    assert am.read_meters(pd.DataFrame({name: late, "time": HOURS, "use": USE})).times.equals(HOURS)


@pytest.mark.parametrize(
    ("header", "unit", "factor"),
    [
        ("Usage (1000 gal)", "gallon", 1000),
        ("Usage (thousand gallons)", "gallon", 1000),
        ("Usage kgal", "gallon", 1000),
        ("Usage (100 cf)", "ft3", 100),
        ("Volume (x10 L)", "L", 10),
        ("Volume (0,1 m3)", "m3", 0.1),
        ("DMA 10 L/s", "L", 3600),
        ("flow_m3h", "m3", 1),
        ("débit (m³/j)", "m3", 1 / 24),
        ("Inflow (MGD)", "gallon", 1e6 / 24),
    ],
)
def test_a_factor_in_a_unit(header, unit, factor):
    readings = am.read_meters(pd.DataFrame({"time": HOURS, header: USE}))
    assert (readings.unit, total(readings)) == (unit, pytest.approx(factor * USE.sum()))


@pytest.mark.parametrize("sensor", ["Druck (bar)", "Tank (%)", "Chlorine (mg/L)", "Level"])
def test_another_sensor_is_no_zone(sensor):
    table = pd.DataFrame({"time": HOURS, "Inflow (L/s)": USE, sensor: USE[::-1] / 7})
    assert am.read_meters(table).meters.tolist() == ["Inflow"]


def test_a_point_that_may_mark_thousands(read):
    text = "time;use\n" + "".join(
        f"2024-01-{day:02};{value:,}\n".replace(",", ".")
        for day, value in enumerate([764, 1012, 692, 2236, 1001, 1999, 1203], 1)
    )
    with pytest.raises(am.InputError, match="decimal="):
        read(text)
    assert total(read(text, decimal=",")) == 8907


@pytest.mark.parametrize(("header", "hour"), [("time_utc", 2), ("Time (GMT+1)", 1), ("time", 0)])
def test_a_clock_named_in_the_header(header, hour):
    readings = am.read_meters(pd.DataFrame({header: HOURS, "use": USE}), timezone="Europe/Madrid")
    assert readings.times[0].hour == hour


def test_lost_samples_of_a_flow_are_not_zero_flow():
    times = pd.date_range("2024-05-01", periods=2000, freq="5min")
    table = pd.DataFrame({"time": times, "flow (L/s)": 10.0}).sample(frac=0.8, random_state=0)
    np.testing.assert_allclose(am.read_meters(table, interval="hour").volumes.iloc[0, 1:-1], 36_000)


def test_an_export_without_its_zero_rows_shows_no_leak():
    use = np.where((HOURS.hour == 4) & (HOURS.day % 3 == 0), 5, USE)
    readings = am.read_meters(pd.DataFrame({"time": HOURS, "use": use})[use > 0])
    assert am.meter_alerts(readings).empty


def test_a_meter_named_total_is_not_counted_again():
    wide = pd.DataFrame({"a": USE, "b": USE[::-1], "TOTAL": USE + USE[::-1]}, HOURS)
    long = wide.rename_axis(index="time", columns="meter").stack().rename("use").reset_index()
    assert total(am.read_meters(long)) == 2 * USE.sum()


@pytest.mark.parametrize(("scale", "kept"), [(1, 0), (2000, 65_535)])
def test_a_fault_code_is_no_water(scale, kept):
    readings = am.read_meters(pd.DataFrame({"time": HOURS, "use": [65_535, *scale * USE[1:]]}))
    assert total(readings) == scale * USE.sum() + kept
    assert ("fault_code" in set(readings.notes["kind"])) == (not kept)


def test_a_multiplier_is_not_passed_over():
    table = pd.DataFrame({"meter": "a", "time": HOURS, "use": USE, "multiplier": 10})
    with pytest.raises(am.InputError, match="multiplier"):
        am.read_meters(table)
    assert total(am.read_meters(table, value="use")) == total(
        am.read_meters(table.assign(multiplier=1))
    )


def test_bills_go_to_the_months_that_they_are_for():
    def months(name, dates):
        use = 30 + np.arange(len(dates)) % 2
        readings = am.read_meters(pd.DataFrame({name: dates, "consumption (m3)": use}))
        assert total(readings) == pytest.approx(use.sum())
        return readings.volumes.iloc[0]

    starts = pd.date_range("2022-01-01", periods=12, freq="MS")
    assert months("read date", starts + pd.Timedelta("1D")).index.month.tolist() == [
        12,
        *range(1, 12),
    ]
    assert months("period", starts.strftime("%Y%m").astype(int)).index.equals(starts)
    assert (
        months("date", pd.date_range("2022-01-01", periods=14, freq="30D"))[1:-1]
        .between(27, 33)
        .all()
    )


def test_a_replaced_meter_and_its_successor_are_one_customer():
    volumes = pd.DataFrame(1.0, ["old", "new", "other"], HOURS)
    volumes.iloc[0, 200:] = volumes.iloc[1, :200] = np.nan
    readings = am.Readings(volumes)
    np.testing.assert_allclose(readings.total().volumes, 2)
    demands = am.demand_patterns(readings).demands
    np.testing.assert_allclose(demands[["base_demand", "per_meter"]], [[2, 1]])
