"""Forecasts beat their base, hold their band, and cope with what real series lack."""

import json

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.cli import main
from naive import zones

WEEK = 168


def hours(n_days, start="2023-01-02", **options):
    return pd.date_range(start, periods=24 * n_days, freq="h", **options)


def ahead_of(flows, n_hidden=WEEK, horizon="168h", **options):
    """Return the forecast of the last columns, and its error as a share of their use."""
    readings = am.Readings(flows.iloc[:, :-n_hidden], unit="L", role="zone")
    study = am.forecast(readings, horizon, **options)
    truth = flows.iloc[:, -n_hidden:]
    assert study.expected.columns.equals(truth.columns)
    assert ((study.lower <= study.expected) & (study.expected <= study.upper)).all(axis=None)
    return study, (study.expected - truth).abs().mean(axis=None) / truth.mean(axis=None)


def test_the_model_beats_its_base_and_the_band_holds_four_in_five(rng):
    flows = zones.flows(rng, hours(200), 20)
    study, _ = ahead_of(flows)
    errors = study.backtest().mean(numeric_only=True)
    assert errors["model"] < 0.95 * errors["base"] < errors["last_week"]
    truth = flows.iloc[:, -WEEK:]
    inside = ((study.lower <= truth) & (truth <= study.upper)).mean(axis=None)
    assert 0.72 < inside < 0.88


def test_a_model_that_loses_its_backtest_is_not_used(rng):
    flows = zones.flows(rng, hours(200), drift=0.1)
    # From here on each week is the same, so the base is all but exact.
    flows.iloc[:, -14 * WEEK :] = np.tile(flows.iloc[:, -WEEK:], 14)
    study, error = ahead_of(flows)
    assert study.backtest()["used"].tolist() == ["base"]
    assert error < 1e-9


def test_the_backtest_is_the_error_of_real_forecasts(rng):
    flows = zones.flows(rng, pd.date_range("2023-01-02", periods=42)).iloc[0]
    errors = am.forecast(am.Readings(flows.to_frame().T)).backtest().iloc[0]
    pairs = [(first, day) for first in range(28, 42) for day in range(first, min(first + 7, 42))]
    days = flows.to_numpy()
    assert errors["last_week"] == pytest.approx(
        np.mean([abs(days[d] - days[d - 7]) for _, d in pairs])
    )
    medians = [abs(days[d] - np.median(days[d - 28 : d : 7])) for _, d in pairs]
    assert errors["base"] == pytest.approx(np.mean(medians))


def with_gaps_to_the_end(flows, rng):
    flows.iloc[:, -WEEK - 60 : -WEEK] = np.nan
    flows.iloc[:, :-WEEK] = flows.iloc[:, :-WEEK].mask(rng.random(flows.shape)[:, :-WEEK] < 0.3)


def with_bursts(flows, rng):
    for first in -2 * WEEK, -5 * WEEK + 80, -11 * WEEK:
        flows.iloc[:, first : first + 60] += 20_000


def with_a_long_outage(flows, rng):
    flows.iloc[:, -11 * WEEK : -WEEK] = np.nan


@pytest.mark.parametrize("spoil", [with_gaps_to_the_end, with_bursts, with_a_long_outage])
def test_a_spoilt_past(rng, spoil):
    flows = zones.flows(rng, hours(180), 3, drift=0.01)
    spoil(flows, rng)
    study, error = ahead_of(flows)
    assert error < 0.035
    assert (study.upper - study.lower).mean(axis=None) < 0.25 * 3600


@pytest.mark.parametrize(
    ("last", "n_hours"), [("2023-03-22", 167), ("2023-10-25", 169), ("2023-04-02", 168)]
)
def test_clock_changes(rng, last, n_hours):
    times = pd.date_range("2023-01-02", "2023-11-30", freq="h", tz="Europe/Rome")
    flows = zones.flows(rng, times, drift=0.005)
    n_past = times.slice_indexer(end=last).stop
    assert ahead_of(flows.iloc[:, : n_past + n_hours], n_hours, "7D")[1] < 0.025


@pytest.mark.parametrize(
    ("step", "n_past", "n_ahead"),
    [
        ("h", 21 * 24, 168),
        ("h", 60 * 24 + 13, 168),
        ("15min", 96 * 60, 672),
        ("6h", 400, 28),
        ("D", 21, 7),
        ("D", 400, 7),
    ],
)
def test_short_fine_and_daily_series(rng, step, n_past, n_ahead):
    times = pd.date_range("2023-01-02", periods=n_past + n_ahead, freq=step)
    assert ahead_of(zones.flows(rng, times, drift=0.01), n_ahead, "7D")[1] < 0.035


@pytest.mark.parametrize(
    ("step", "n_past", "horizon", "n_ahead"),
    [("MS", 36, "3 months", 3), ("MS", 30, "7D", 1), ("W-MON", 120, "4 weeks", 4)],
)
def test_weeks_and_months_follow_the_season_and_the_trend(step, n_past, horizon, n_ahead):
    times = pd.date_range("2020-01-01", periods=n_past + n_ahead, freq=step, tz="Europe/Rome")
    seasons = 100 + 40 * np.sin(2 * np.pi * times.day_of_year / 365)
    volumes = pd.DataFrame([seasons + (times - times[0]).days / 25], ["town"], times)
    study, error = ahead_of(volumes, n_ahead, horizon)
    assert error < 0.04
    assert "last_year" in study.backtest()


@pytest.mark.parametrize("factor", [0, 3])
def test_one_odd_last_day_is_named_and_does_not_carry_the_week_away(rng, factor):
    flows = zones.flows(rng, pd.date_range("2023-01-02", periods=400), drift=0.02)
    flows.iloc[:, -8] *= factor
    study, error = ahead_of(flows, 7, "7D")
    assert error < 0.08
    assert "The latest readings of zone 0 are" in repr(study)


def test_a_meter_with_hours_of_readings_is_set_aside(rng):
    flows = zones.flows(rng, hours(60), 2)
    flows.iloc[1, :-5] = np.nan
    assert am.forecast(am.Readings(flows)).set_aside.index.tolist() == ["zone 1"]


def test_a_long_horizon(rng):
    assert ahead_of(zones.flows(rng, hours(300), drift=0.01), 60 * 24, "60D")[1] < 0.03


def test_holidays_are_like_sundays(rng):
    flows = zones.flows(rng, hours(110), drift=0.005)
    study = am.forecast(am.Readings(flows), country="IT", holidays=["2023-04-27"])
    days = study.expected.iloc[0].resample("D").mean() / 3600
    assert days[days < 0.85].index.strftime("%d").tolist() == ["23", "25", "27"]


@pytest.fixture
def warm_town(rng):
    times = hours(560)
    weather = zones.weather(rng, times)
    flows = zones.flows(rng, times, drift=0.005)
    return flows + 72 * (weather["temperature"] - 18).clip(lower=0), weather


def test_the_weather_helps_and_is_told_in_plain_units(warm_town):
    flows, weather = warm_town
    study, error = ahead_of(flows, weather=weather)
    assert error < 0.75 * ahead_of(flows)[1]
    response = study.weather.iloc[0]
    assert response[["threshold", "warm", "rain"]].tolist() == pytest.approx([18, 72, 0], rel=0.1)
    amount, words = response["description"].split(" ", 1)
    assert float(amount) == pytest.approx(0.02, rel=0.1)
    assert words == "L/s more for each degree above 18 °C"


def test_weather_that_ends_with_the_readings_does_not_flatter_the_backtest(warm_town):
    flows, weather = warm_town
    whole, past = (ahead_of(flows, weather=own)[0] for own in (weather, weather[:-WEEK]))
    assert past.backtest()["error"].iloc[0] > 1.15 * whole.backtest()["error"].iloc[0]
    assert "The weather ends on" in repr(past)
    assert "The weather ends on" not in repr(whole)


def test_weather_that_changes_nothing_says_so(rng):
    times = hours(400)
    study, _ = ahead_of(zones.flows(rng, times, drift=0.005), weather=zones.weather(rng, times))
    assert "does not clearly depend" in repr(study)


def test_many_homes_keep_their_water_in_memory_and_streamed(tmp_path):
    town = am.datasets.make_town(150, 70, start="2023-09-04", n_events=0, fault_share=0)
    volumes = town.readings.volumes.copy()
    volumes.iloc[0, 200:] = np.nan
    readings = am.Readings(volumes, unit="L")
    study = am.forecast(readings)
    assert study.set_aside.index.tolist() == readings.meters[:1].tolist()
    assert set(study.backtest()["used"]) == {"base"}
    weekly = volumes.iloc[1:, -8 * WEEK :].sum(axis=None) / 8
    assert study.expected.sum().sum() == pytest.approx(weekly, rel=0.06)
    streamed = am.forecast(am.summarize(town.write(tmp_path / "town.parquet")))
    np.testing.assert_allclose(streamed.upper[1:], study.upper[1:])


def test_threads_change_nothing(rng):
    readings = am.Readings(zones.flows(rng, hours(150), 8))
    one, other = (am.forecast(readings, n_jobs=n_jobs).to_frame() for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one, other)


def test_an_idle_meter_is_expected_to_stay_so():
    study = am.forecast(am.Readings(pd.DataFrame(0.0, ["a"], hours(100))))
    assert (study.to_frame() == 0).all(axis=None)
    assert "expected to use 0" in repr(study)


@pytest.mark.parametrize(
    ("n_days", "options", "words"),
    [
        (10, {}, "at least 14 days"),
        (30, {"horizon": "30D"}, "shorter horizon"),
        (30, {"horizon": "soon"}, "not a period"),
        (30, {"holidays": ["03/11/2023"]}, "such as '2024-12-25'"),
        (30, {"country": "Atlantis"}, "not known"),
    ],
)
def test_refusals(rng, n_days, options, words):
    with pytest.raises(am.InputError, match=words):
        am.forecast(am.Readings(zones.flows(rng, hours(n_days))), **options)


def test_the_plot_shows_flows_in_the_zones_unit(rng):
    study, _ = ahead_of(zones.flows(rng, hours(40), 2))
    ax = am.plot.forecast(study, "zone 1")
    assert ax.get_ylabel() == "L/s"
    np.testing.assert_allclose(ax.lines[1].get_ydata(), study.expected.loc["zone 1"] / 3600)


def test_the_command_writes_a_table_and_a_picture(tmp_path, capsys):
    town = am.datasets.make_town(6, 42)
    export = town.write(tmp_path / "town.csv")
    assert main(["forecast", str(export), "--horizon", "2D", "-o", str(tmp_path / "out")]) == 0
    table = pd.read_csv(tmp_path / "out/forecast.csv")
    assert table.groupby("meter").size().to_dict() == dict.fromkeys(
        [*town.meters.index, "total"], 48
    )
    total = am.forecast(town.readings.total(), "2D")
    np.testing.assert_allclose(table["expected"][:48], total.expected.iloc[0], rtol=1e-6)
    assert (tmp_path / "out/forecast.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((tmp_path / "out/summary.json").read_text())["findings"] == total.findings()
    assert "The total is expected to use" in capsys.readouterr().out


def test_the_districts_beat_the_median(data):
    flows = am.read_meters(data / "InflowData.xlsx").volumes.loc[:, :"2022-09-11"]
    study, _ = ahead_of(flows, weather=data / "WeatherData.xlsx", country="IT")
    truth = flows.iloc[:, -WEEK:]
    median = np.nanmedian(flows.to_numpy()[:, -5 * WEEK : -WEEK].reshape(-1, 4, WEEK), axis=1)
    assert (study.expected - truth).abs().mean(axis=None) < 0.85 * (median - truth).abs().mean(
        axis=None
    )
    assert study.weather.loc["DMA 3", "warm"] > 0 > study.weather.loc["DMA 3", "rain"]
