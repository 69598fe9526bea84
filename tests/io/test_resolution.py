"""Meters that are read at different steps, and whose water each measures."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from naive.homes import (
    alerted,
    carried,
    day_shape,
    dials,
    homes,
    read,
    rows,
    sent,
    sums,
    water,
    zones,
)


def with_daily_meters(use, n_daily, header="volume (L)"):
    hourly, daily = use[n_daily:], sums(use[:n_daily], "D")
    if header == "register (L)":
        hourly, daily = dials(hourly), dials(use[:n_daily]).iloc[:, ::24]
    return pd.concat([rows(hourly, header), rows(daily, header)])


@pytest.mark.parametrize("header", ["volume (L)", "register (L)"])
@pytest.mark.parametrize("n_daily", [10, 30])
def test_hourly_meters_stay_hourly_beside_daily_ones(rng, n_daily, header):
    use = homes(rng, 40, 35)
    use.iloc[-1, 400:] += 30
    readings = am.read_meters(with_daily_meters(use, n_daily, header))
    np.testing.assert_array_equal(readings.volumes[n_daily:], use[n_daily:])
    days = readings.resample("day")
    np.testing.assert_allclose(days.volumes, sums(use, "D"))
    assert not days.estimated.any(axis=None)
    assert am.preprocessing.period_means(readings).notna().all(axis=None)

    assert alerted(readings, "leak") == ["M039"]
    assert alerted(readings, "no_data") == alerted(readings, "stuck") == []
    demand = am.demand_patterns(readings)
    assert demand.demands["base_demand"].item() == pytest.approx(use.sum().mean())
    np.testing.assert_allclose(demand.daily.iloc[0], day_shape(use[n_daily:]), atol=0.02)
    findings = " ".join(am.analyze(readings, studies=["alerts", "demand"]).findings())
    assert f"Small leaks could not be looked for on {n_daily} meters" in findings
    assert f"No pattern could be measured on {n_daily} meters" in findings


def test_spread_volume_is_in_no_shape(rng):
    use = homes(rng, 30, 35)
    readings = am.read_meters(with_daily_meters(use, 10))
    days = am.daily_patterns(readings).volumes
    np.testing.assert_allclose(days.mean() / days.mean(axis=None), day_shape(use[10:]), atol=0.01)
    np.testing.assert_allclose(days.sum(axis=1), sums(use, "D").sum())
    assert am.preprocessing.weekly_profiles(readings).isna().all(axis=1).sum() == 10
    peak = am.demand_patterns(readings).peaks.loc["total", "max_hour_factor"]
    assert peak == pytest.approx(use[10:].sum().max() / use[10:].sum().mean(), rel=0.06)


@pytest.mark.parametrize("hours_first", [True, False])
def test_meters_that_change_their_step(rng, hours_first):
    use = homes(rng, 20, 70)
    early, late = use.iloc[:, : 24 * 35], use.iloc[:, 24 * 35 :]
    hourly, daily = (early, late) if hours_first else (late, early)
    readings = am.read_meters(pd.concat([rows(hourly), rows(sums(daily, "D"))]))
    np.testing.assert_allclose(readings.resample("day").volumes, sums(use, "D"))
    np.testing.assert_allclose(
        am.demand_patterns(readings).daily.iloc[0], day_shape(hourly), atol=0.02
    )
    alerts = am.meter_alerts(readings, segments=False)
    assert alerts.empty
    assert "a part of the time on 20 meters" in alerts.attrs["unchecked"][0]


def test_a_daily_meter_that_falls_silent_is_still_noticed(rng):
    export = with_daily_meters(homes(rng, 6, 50), 2, "register (L)")
    is_silent = (export["meter"] == "M001") & export["time"].between("2022-05-20", "2022-05-30")
    assert alerted(am.read_meters(export[~is_silent]), "no_data") == ["M001"]


def test_bills_among_hourly_meters_are_no_hours(rng):
    use = homes(rng, 6, 153, "2022-05-01")
    readings = am.read_meters(pd.concat([rows(use[1:]), rows(sums(use[:1], "MS"))]))
    assert water(readings) == pytest.approx(use.sum(axis=None))
    assert readings.times.equals(use.columns)


def test_a_report_on_days_does_not_say_that_all_is_well(rng):
    (finding, _) = am.analyze(read(sums(homes(rng, 5, 120), "D")), studies="alerts").findings()
    assert finding.startswith("No alert was raised. With a reading every day, only leaks that")


def test_small_zones_are_known_by_their_headers_or_their_flows(rng):
    inflows = zones(rng, 4, 25, 10)
    assert read(inflows, ids="zone").role == "zone"
    assert read(inflows / 3600, "flow (L/s)").role == "zone"
    assert read(inflows.set_axis([f"DMA {n}" for n in range(4)]), "value").role == "zone"
    assert read(inflows).role == "customer"


def test_large_customers_are_known_by_their_headers_or_their_rests(rng):
    hotels = 200 * homes(rng, 5, 10)
    assert read(hotels).role == "customer"
    assert read(hotels + 500, ids="customer_id").role == "customer"
    assert read(hotels + 500).role == "zone"
    assert read(hotels / 200, ids="zone").role == "customer"


def test_a_city_in_gallons_is_a_zone(rng):
    export = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=40), "demand_mgd": rng.normal(8, 1, 40)}
    )
    assert am.read_meters(export).role == "zone"


@pytest.mark.parametrize("damage", ["omitted", "carried", "daily"])
def test_a_summary_of_an_awkward_source_equals_its_readings(tmp_path, monkeypatch, damage):
    monkeypatch.setattr("aquamotif.data.readings.BLOCK_CELLS", 3000)
    rng = np.random.default_rng(0)
    use = homes(rng, 16, 30)
    use.iloc[3, :200] = np.nan
    export = {
        "omitted": rows(use.where(use > 0)),
        "carried": rows(carried(use, sent(rng, use, 0.1))),
        "daily": with_daily_meters(use, 5),
    }[damage]
    export.to_csv(path := tmp_path / "export.csv", index=False)
    summary, readings = am.summarize(path), am.read_meters(path)
    for result in (
        lambda data: data.load().volumes,
        lambda data: data.total().volumes,
        lambda data: data.resample("day").load().estimated,
        lambda data: am.demand_patterns(data).weekly,
        lambda data: am.demand_patterns(data).peaks,
        am.preprocessing.period_means,
    ):
        pd.testing.assert_frame_equal(result(summary), result(readings))
    assert am.analyze(summary).findings() == am.analyze(readings).findings()
