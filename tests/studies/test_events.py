"""Shared events: planted ones come back whole, chance gives none, and every figure is true."""

import re

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.data import wording

DAY = pd.Timedelta(days=1)


def homes(rng, n_meters=120, n_days=364):
    """Daily litres with a weekly rhythm, and trips of each home's own."""
    litres = 300 * rng.lognormal(0, 0.5, (n_meters, 1)) * rng.lognormal(0, 0.25, (n_meters, n_days))
    litres *= np.resize([1, 1, 1, 1, 1, 1.3, 1.3], n_days)
    for home in litres:
        for first in rng.integers(n_days, size=rng.poisson(n_days / 150)):
            home[first : first + rng.integers(1, 10)] = 0
    ids = [f"m{number:05}" for number in range(n_meters)]
    return pd.DataFrame(litres.round(), ids, pd.date_range("2023-01-02", periods=n_days))


def search(litres, **options):
    return am.shared_events(am.Readings(litres, unit="L"), **options)


def members_of(study, event=1):
    return study.members.loc[study.members["event"] == event, "meter"]


def assert_is(study, event, litres, rows, first, stop, least_recall=0.8):
    found = study.events.loc[event]
    step = litres.columns[1] - litres.columns[0]
    leeway = step * ((stop - first) // 10)
    assert abs(found["start"] - litres.columns[first]) <= leeway
    assert abs(found["end"] - (litres.columns[stop - 1] + step)) <= leeway
    n_right = members_of(study, event).isin(litres.index[rows]).sum()
    assert n_right >= least_recall * len(litres.index[rows])
    assert n_right >= 0.75 * found["n_meters"]


@pytest.mark.parametrize(
    ("length", "factor"), [(1, 0), (5, 0.4), (9, 2.5), (30, 0.3), (100, 0.4), (150, 0.4)]
)
def test_one_happening_is_one_event(rng, length, factor):
    litres = homes(rng)
    before = litres.copy()
    litres.iloc[:30, 120 : 120 + length] *= factor * rng.uniform(0.8, 1.2, (30, 1))
    study = search(litres)
    assert len(study.events) == 1
    assert_is(study, 1, litres, slice(30), 120, 120 + length)
    moved = (litres - before).loc[members_of(study)].sum(axis=None)
    assert study.events.loc[1, "volume"] == pytest.approx(moved, rel=0.2)


def test_every_figure_and_sentence_is_that_of_the_members_own_cells(rng):
    litres = homes(rng)
    litres.iloc[:40, 60:150] *= 0.4
    litres.iloc[30:70, 200:204] *= 3
    litres.iloc[80:, 300] = 0
    litres = litres.mask(rng.random(litres.shape) < 0.03)
    study = search(litres)
    assert len(study.events) == 3
    assert study.events["volume"].abs().is_monotonic_decreasing
    for event in study.events.itertuples():
        own = study.members[study.members["event"] == event.Index].set_index("meter")
        used = litres.loc[own.index, event.start : event.end - DAY].sum(axis=1)
        expected = used - own["volume"]
        np.testing.assert_allclose(own["change"], used / expected)
        assert ((own["change"] > 1) == (event.change > 1)).all()
        assert event.change == pytest.approx(used.sum() / expected.sum())
        assert event.volume == pytest.approx(own["volume"].sum())

        around = litres.loc[own.index, event.start - 14 * DAY : event.start - DAY].mean(axis=None)
        inside = litres.loc[own.index, event.start : event.end - DAY].mean(axis=None)
        assert event.change == pytest.approx(inside / around, rel=0.2)
        count, what, when = re.match(
            r"(\d+) meters used (.*?), (.*?) \(", event.description
        ).groups()
        assert int(count) == len(own) == event.n_meters
        assert when == wording.dates(event.start, event.end, DAY)
        assert bool(re.search("less|nothing", what)) == (inside < around)


def with_outage(litres, rng):
    litres.iloc[:, 100:120] = np.nan
    return litres.mask(rng.random(litres.shape) < 0.05)


def with_rollout(litres, rng):
    ranks = litres.mean(axis=1).rank(ascending=False, pct=True).to_numpy()
    return litres.mask(np.arange(litres.shape[1]) < 250 * ranks[:, None])


def with_trends(litres, rng):
    return litres * np.exp(
        rng.normal(0, 0.3, (len(litres), 1)) * np.linspace(-1, 1, litres.shape[1])
    )


@pytest.mark.parametrize(
    "spoil", [lambda litres, rng: litres, with_outage, with_rollout, with_trends]
)
def test_chance_seldom_gives_an_event(spoil):
    rng = np.random.default_rng(0)
    n_alarms = sum(len(search(spoil(homes(rng, 80), rng)).events) > 0 for _ in range(40))
    assert n_alarms <= 4


def test_a_closure_leads_leaves_no_echo_and_hides_no_holiday(rng):
    litres = homes(rng, 80, 728) * np.resize([1, 1, 1, 1, 1, 0.4, 0.4], 728)
    weekends = litres.columns.day_of_week >= 5
    litres.iloc[:70, 450:650] *= np.where(weekends, 0.8, 0.4)[450:650]
    litres.iloc[:60, 547:550] *= 0.2
    study = search(litres)
    assert (study.events["n_meters"] > 10).sum() == 2
    assert_is(study, 1, litres, slice(70), 450, 650)
    assert_is(study, 2, litres, slice(60), 547, 550)


@pytest.mark.parametrize(("first", "stop"), [(110, 364), (200, 364), (60, 310)])
def test_a_lasting_step_is_told_forwards(rng, first, stop):
    litres = homes(rng)
    litres.iloc[:30, first:stop] *= 0.4
    study = search(litres)
    assert_is(study, 1, litres, slice(30), first, stop)
    assert (study.events["n_meters"] > 10).sum() == 1
    assert ("when the readings end" in study.events.loc[1, "description"]) == (stop == 364)


def test_a_gap_does_not_cut_an_event_in_two(rng):
    litres = homes(rng)
    litres.iloc[:30, 50:70] *= 3
    litres.iloc[:, 56:63] = np.nan
    assert_is(search(litres), 1, litres, slice(30), 50, 70)


def test_the_last_day_is_searched(rng):
    litres = homes(rng, n_days=365)
    litres.iloc[:25, -1] = 0
    assert_is(search(litres), 1, litres, slice(25), 364, 365, least_recall=0.6)


def test_offices_stay_shut_over_a_weekend(rng):
    litres = homes(rng)
    litres.iloc[:50] *= np.resize([1, 1, 1, 1, 1, 0, 0], 364)
    litres.iloc[:50, 98:110] = 0
    study = search(litres)
    assert len(study.events) == 1
    assert_is(study, 1, litres, slice(50), 98, 110)


def test_only_what_comes_back_each_year_says_so(rng):
    litres = homes(rng, 100, 1092)
    for first in "2023-08-07", "2024-08-05", "2025-08-04":
        litres.loc[
            rng.choice(litres.index, 30, replace=False), first : pd.Timestamp(first) + 9 * DAY
        ] *= 0.2
    for easter in "2023-04-07", "2024-03-29":
        litres.loc[:"m00029", easter : pd.Timestamp(easter) + 3 * DAY] = 0
    litres.loc[:"m00029", "2024-11-04":"2024-11-08"] *= 3
    events = search(litres).events
    by_month = events.groupby(events["start"].dt.month)
    assert by_month["recurs"].sum().to_dict() == {3: 0, 4: 0, 8: 3, 11: 0}
    assert events.loc[events["recurs"], "description"].str.endswith("recurs each year").all()
    assert by_month["description"].first()[4].endswith("the like happened in 2024")


def test_a_street_in_a_city_is_found_and_named():
    litres = homes(np.random.default_rng(0), 20_000, 182)
    litres.iloc[500:600, 90:93] = 0
    numbers = np.arange(len(litres))
    attributes = pd.DataFrame(
        {"street": numbers // 100, "class": np.where(numbers % 9, "home", "shop")}, litres.index
    )
    study = search(litres, attributes=attributes)
    assert len(study.events) == 1
    assert_is(study, 1, litres, slice(500, 600), 90, 93, least_recall=0.6)
    assert study.events.loc[1, "description"].endswith("among the 100 whose street is “5”")


def test_an_attribute_that_the_members_do_not_share_is_not_named(rng):
    litres = homes(rng)
    litres.iloc[:30, 50:55] = 0
    attributes = pd.DataFrame({"class": np.resize(["home", "home", "shop"], 120)}, litres.index)
    assert "class" not in search(litres, attributes=attributes).events.loc[1, "description"]


@pytest.mark.parametrize(("period", "first", "stop"), [("week", 20, 23), ("month", 5, 7)])
def test_weeks_and_months(rng, period, first, stop):
    coarse = am.Readings(homes(rng, 150, 728)).resample(period).volumes.iloc[:, :-1]
    coarse.iloc[:30, first:stop] *= 0.4
    study = search(coarse)
    assert len(study.events) == 1
    assert study.events.loc[1, ["start", "end"]].tolist() == coarse.columns[[first, stop]].tolist()
    assert members_of(study).isin(coarse.index[:30]).sum() >= 25


@pytest.mark.parametrize(("n_days", "period"), [(10, None), (42, None), (120, "hour")])
def test_some_hours_across_a_change_of_the_clocks(rng, n_days, period):
    hours = pd.date_range("2023-03-20", periods=24 * n_days, freq="h", tz="Europe/Rome")
    rhythm = 1 + 3 * hours.hour.isin([7, 19])
    litres = pd.DataFrame(rng.gamma(3, 4, (80, len(hours))) * rhythm, columns=hours).rename(str)
    litres.loc[:"19", "2023-03-28 07:00":"2023-03-28 14:00"] = 0
    study = search(litres, period=period)
    assert ", 28 March 2023 07:00 to 15:00 (" in study.events.loc[1, "description"]
    assert set(members_of(study)) >= set(litres.index[:20])
    assert study.events.loc[1, "change"] < 0.05
    assert len(study.events[study.events["n_meters"] > 15]) == 1
    assert bool(study.limits()) == (n_days < 21)


def test_summaries_threads_and_the_order_of_meters_change_nothing(tmp_path):
    town = am.datasets.make_town(80, 120, seed=2)
    study = am.shared_events(town.readings)
    assert len(study.events)
    saved = am.summarize(town.write(tmp_path / "town.parquet")).save(tmp_path / "summary.parquet")
    (tmp_path / "town.parquet").unlink()
    for other in am.load(saved), am.Readings(town.readings.volumes[::-1], unit="L"):
        again = am.shared_events(other, n_jobs=1)
        assert again.events["description"].tolist() == study.events["description"].tolist()
        pd.testing.assert_frame_equal(again.members, study.members)


def test_the_plot_shows_the_members_against_the_rest(rng):
    litres = homes(rng)
    litres.iloc[:30, 50:55] *= 0.25
    study = search(litres)
    inside = study.curves().loc[litres.columns[50:55]].mean()
    assert inside.tolist() == pytest.approx([0.25, 1], rel=0.15)
    rest, members = am.plot.event(study).patches[1:]
    np.testing.assert_array_equal(members.get_data().values, study.curves()["members"])
    np.testing.assert_array_equal(rest.get_data().values, study.curves()["rest"])
    with pytest.raises(am.InputError, match="no event 2"):
        am.plot.event(study, 2)


def test_what_cannot_be_searched_is_said(rng):
    litres = homes(rng, 10, 60)
    litres.iloc[0], litres.iloc[1] = 0, np.nan
    study = search(litres)
    assert study.set_aside.index.tolist() == ["m00000", "m00001"]
    assert "among 8 meters" in repr(study)
    with pytest.raises(am.TooLittleData, match="at least 3 meters"):
        search(litres[:4])
    with pytest.raises(am.TooLittleData, match="at least 21 days"):
        search(litres.iloc[:, :20])
    with pytest.raises(am.InputError, match="alpha"):
        search(litres, alpha=0)


def test_alicante_has_easter_august_and_christmas(alicante):
    events = am.shared_events(alicante).events
    for first, last in (
        ("2016-03-25", "2016-03-27"),
        ("2016-08-13", "2016-08-20"),
        ("2016-12-24", "2016-12-27"),
    ):
        holds = (events["start"].dt.strftime("%F") <= first) & (
            events["end"].dt.strftime("%F") > last
        )
        assert (events.loc[holds, "change"] < 0.7).tolist() == [True]


def test_a_short_event_in_a_city_lends_no_edge_to_a_long_one(alicante, rng):
    days = alicante.resample("day").volumes.iloc[:, :364]
    days = days[days.notna().mean(axis=1) > 0.5]
    rows = np.resize(days.to_numpy(), (12_000, 364))
    moved = [np.roll(row, 7 * rng.integers(52)) for row in rows]
    litres = pd.DataFrame(moved, columns=days.columns).rename(str)
    litres.iloc[:1700, 100:107] *= 0.4
    study = search(litres)
    assert len(study.events) == 1
    assert_is(study, 1, litres, slice(1700), 100, 107, least_recall=0.6)


def test_cambridge_closed_in_march_2020(data):
    events = am.shared_events(am.read_meters(data / "cambridge_daily.csv.gz")).events
    assert abs(events.loc[1, "start"] - pd.Timestamp("2020-03-21")) <= 3 * DAY
    assert events.loc[1, "n_meters"] >= 65
    assert not events.loc[1, "recurs"]
    just_before = events[
        events["end"].between("2020-03-10", "2020-03-25") & (events["n_meters"] > 20)
    ]
    assert just_before.empty
    christmas = events[events["start"].between("2019-12-19", "2019-12-25")]
    assert christmas["recurs"].tolist() == [True]
