"""What a row that is left out means."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from naive.homes import (
    DAY,
    alerted,
    carried,
    day_shape,
    dials,
    homes,
    notes,
    read,
    sent,
    sums,
    water,
    zones,
)


def meaning(readings):
    return notes(readings, "absent")["note"].item()


@pytest.mark.parametrize(("count", "days"), [(20, 40), (1, 40), (1, 12)])
def test_omitted_zeros(rng, count, days):
    use = homes(rng, count, days)
    use.iloc[0, 72:168] = 0
    readings = read(use.where(use > 0))
    assert "without use" in meaning(readings)
    np.testing.assert_array_equal(readings.volumes, use[readings.times])
    assert water(readings) == use.sum(axis=None)
    assert not alerted(readings, "no_data")


def test_an_outage_of_all_meters_is_no_zero(rng):
    use = homes(rng, 20, 40)
    export = use.where(use > 0)
    export.iloc[:, 24 * 10 + 8 : 24 * 14 + 8] = np.nan
    assert read(export).volumes["2022-05-13 12:00"].isna().all()
    assert (read(export, absent="zero").volumes["2022-05-13 12:00"] == 0).all()


def test_a_coarse_meter_without_its_zeros(rng):
    use = homes(rng, 10, 200)
    use.iloc[:3, 1000:1300] = 0
    days = (sums(use, "D").cumsum(axis=1) // 1000).diff(axis=1).iloc[:, 1:]
    readings = read(days.where(days > 0), "volume (m3)")
    assert readings.interval == DAY
    assert water(readings) == pytest.approx(days.sum(axis=None))


@pytest.mark.parametrize("seed", range(12))
def test_empty_nights_are_no_clock_change(seed):
    use = homes(np.random.default_rng(seed), 15, 365, "2022-01-01")
    use["2022-03-27 02:00"] = 0.0
    use.loc[:"M003", ["2022-03-27 01:00", "2022-03-27 03:00"]] = 9.0
    assert read(use.where(use > 0)).times.tz is None


def test_a_register_that_is_logged_when_it_changes(rng):
    use = homes(rng, 5, 30)
    counts = dials(use)
    readings = read(counts.where(counts.diff(axis=1) != 0), "register (L)")
    np.testing.assert_array_equal(readings.volumes, use[readings.times])
    assert not readings.estimated.any(axis=None)


@pytest.mark.parametrize("period", ["h", "D"])
def test_water_that_is_carried_into_the_next_row(rng, period):
    use = sums(homes(rng, 15, 50), period)
    readings = read(carried(use, sent(rng, use, 0.15)))
    assert "next row" in meaning(readings)
    np.testing.assert_allclose(readings.volumes.sum(axis=1), use.sum(axis=1))
    assert not readings.volumes.isna().any(axis=None)


@pytest.mark.parametrize("source", ["homes", "days", "zones"])
def test_rows_that_are_lost_are_gaps(rng, source):
    use = zones(rng, 6, 30, 50) if source == "zones" else homes(rng, 15, 50)
    use = sums(use, "D") if source == "days" else use
    arrives = sent(rng, use, 0.15)
    readings = read(use.where(arrives))
    assert "a gap" in meaning(readings)
    np.testing.assert_allclose(readings.volumes, use.where(arrives))
    assert water(readings) == pytest.approx(use.sum(axis=None), rel=0.03)


@pytest.mark.parametrize("share_lost", [0.2, 0.45])
def test_rows_that_are_lost_from_meters_that_never_stop(rng, share_lost):
    use = homes(rng, 10, 40) + 10
    arrives = sent(rng, use, share_lost)
    np.testing.assert_array_equal(read(use.where(arrives)).volumes, use.where(arrives))


def test_a_timer_is_no_daily_meter(rng):
    use = homes(rng, 10, 40)
    use.iloc[0] = (use.iloc[0] + 900) * (use.columns.hour == 4)
    readings = read(use.where(use > 0))
    np.testing.assert_array_equal(readings.volumes, use[readings.times])


def test_one_row_catches_up_after_an_outage_among_true_gaps(rng):
    use = homes(rng, 10, 60)
    export = use.where(sent(rng, use, 0.05))
    export.iloc[0, 299:601] = [use.iloc[0, 299], *[np.nan] * 300, use.iloc[0, 300:601].sum()]
    readings = read(export)
    assert notes(readings, "catch_up")["meter"].tolist() == ["M000"]
    np.testing.assert_allclose(readings.volumes.iloc[0, 300:601], use.iloc[0, 300:601].mean())
    assert read(export, absent="gap").volumes.iloc[0, 300:600].isna().all()


def test_an_outage_stays_a_gap_where_short_ones_are_carried(rng):
    use = homes(rng, 10, 60)
    arrives = sent(rng, use, 0.1)
    arrives[0, 299:602] = True
    export = carried(use, arrives)
    export.iloc[0, 300:600] = np.nan
    assert read(export).volumes.iloc[0, 300:600].isna().all()


def events(rng, counts, unit):
    cells = counts.stack()
    cells = cells.loc[cells.index.repeat(cells.astype(int))]
    log = cells.rename_axis(["meter", "hour"]).reset_index()
    log["time"] = (log["hour"] + pd.to_timedelta(rng.integers(0, 3600, len(log)), "s")).dt.floor(
        unit
    )
    return log if unit == "min" else log.drop_duplicates(["meter", "time"])


@pytest.mark.parametrize(("pulse", "unit"), [(5, "s"), (5, "min"), (None, "s")])
def test_logs_of_pulses_and_draws(rng, pulse, unit):
    log = events(rng, np.ceil(homes(rng, 4, 20) / 8), unit)
    log["volume (L)"] = pulse or (0.1 + rng.exponential(8, len(log))).round(1)
    readings = am.read_meters(log[["meter", "time", "volume (L)"]])
    expected = log.groupby(["meter", "hour"])["volume (L)"].sum().unstack()
    np.testing.assert_allclose(readings.volumes, expected.reindex(columns=readings.times).fillna(0))


@pytest.mark.parametrize("noise", [0, 1])
def test_a_pump_that_is_logged_when_its_flow_changes(rng, noise):
    times = pd.date_range("2022-05-02", periods=288 * 30, freq="5min")
    since_start = np.arange(288) - rng.integers(60, 80, (30, 1))
    runs = ((since_start >= 0) & (since_start < rng.integers(50, 70, (30, 1)))).ravel()
    flow = pd.DataFrame([runs * (25 + noise * rng.random(len(times)).round(2))], ["pump"], times)
    readings = read(flow.where(flow.diff(axis=1) != 0), "flow (L/s)")
    assert "holds until" in meaning(readings)
    assert water(readings) == pytest.approx(300 * flow.sum(axis=None))
    assert not readings.estimated.iloc[0, :-1].any()


def test_a_flow_that_is_sampled_more_often_by_day(rng):
    times = pd.date_range("2022-05-02", periods=1440 * 20, freq="min")
    curve = 12 - 9 * np.cos(2 * np.pi * (times.hour + times.minute / 60 - 3) / 24).to_numpy()
    flow = pd.DataFrame([curve * rng.normal(1, 0.02, len(times))], ["zone"], times)
    readings = read(
        flow.where([rng.random(len(times)) < np.where(curve > 12, 0.25, 0.03)]), "flow (L/s)"
    )
    assert "sampled" in meaning(readings)
    assert water(readings) == pytest.approx(60 * flow.sum(axis=None), rel=0.01)
    np.testing.assert_allclose(
        am.demand_patterns(readings).daily.iloc[0], day_shape(flow), atol=0.03
    )


def test_times_that_never_have_a_row_are_asked_about(rng):
    use = homes(rng, 5, 30)
    days = sums(use, "D")
    weekdays = days.loc[:, days.columns.day_of_week < 5]
    by_day = use.loc[:, use.columns.hour >= 6]
    for export in weekdays, by_day:
        with pytest.raises(am.InputError, match="absent at the same times") as caught:
            read(export)
        assert caught.value.option == "absent"
        assert water(read(export, absent="zero")) == export.sum(axis=None)
    with pytest.raises(am.TooLittleData, match="no meter has 00:00"):
        am.demand_patterns(read(by_day, absent="gap"))


@pytest.mark.parametrize(
    ("absent", "expected"),
    [
        ("gap", [2, 3, 3, np.nan, np.nan, 6, 1]),
        ("zero", [2, 3, 3, 0, 0, 6, 1]),
        ("carried", [2, 3, 3, 2, 2, 2, 1]),
        ("held", [2, 3, 1, 1, 1, 6, 1]),
    ],
)
def test_the_option_decides(absent, expected):
    export = pd.DataFrame(
        [[2, 3, 3, np.nan, np.nan, 6, 1]], ["a"], pd.date_range("2024-01-01", periods=7)
    )
    np.testing.assert_allclose(read(export, absent=absent).volumes.iloc[0], expected)


def test_a_meaning_that_the_kind_cannot_have_is_refused(rng):
    for header, absent in ("volume (L)", "sampled"), ("flow (L/s)", "carried"):
        with pytest.raises(am.InputError, match="absent"):
            read(homes(rng, 1, 2), header, absent=absent)
