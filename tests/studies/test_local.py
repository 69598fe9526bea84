import numpy as np
import pandas as pd
import pytest

import aquamotif as am


def test_planted_events_come_first(town):
    study = am.local_patterns(town.readings)
    for event, pattern in zip(town.events.itertuples(), study.highlights(2), strict=True):
        assert pattern.meters.isin(event.meters).mean() > 0.9
        assert pattern.n_rows > 0.6 * len(event.meters)
        assert pattern.dates[0] <= event.start < event.end <= pattern.dates[-1]
    assert "dropped from medium to none and back, 11 to 19 October 2023" in repr(study)


def test_nothing_is_claimed_for_unrelated_homes():
    town = am.datasets.make_town(400, n_events=0, seed=8)
    study = am.local_patterns(town.readings.select(town.meters["segment"] == "steady"))
    assert len(study.mined) > 100
    assert not study.patterns
    assert "No significant pattern" in repr(study)
    assert len(study.candidates(3)) == 3


def test_every_meter_is_searched_or_has_a_reason(alicante):
    study = am.local_patterns(alicante)
    assert sorted([*study.symbols.index, *study.set_aside.index]) == list(alicante.meters)
    assert len(study.symbols) > 80
    with pytest.raises(am.TooLittleData, match="gap of more than 3 hours"):
        am.local_patterns(alicante, preset="paper")


def test_the_preset_gives_the_tables_of_the_paper(town):
    study = am.local_patterns(town.readings, preset="paper")
    tables = study.tables()
    assert [len(tables[f"Table {number}"]) for number in (2, 4, 6, 8)] == [3, 3, 12, 3]
    assert tables["Table 2"][["min_rows", "min_columns"]].to_numpy().tolist() == [
        [20, 7],
        [20, 4],
        [20, 3],
    ]
    assert (tables["Table 3"]["log10_p_markov"] < -2).all()
    assert (
        tables["Table 2"]["p_below_0.01"].sum()
        == (study.patterns.to_frame()["kind"] == "exact").sum()
    )
    unsound = town.faults.loc[town.faults["kind"].isin(["no_data", "duplicate"]), "meter"]
    assert sorted(study.set_aside.index) == sorted(unsound)


def test_a_union_of_searches_covers_more(town):
    study = am.local_patterns(
        town.readings, period=["day", "week"], kinds=["exact", "shifted"], scaling=["capped", None]
    )
    coverage = study.coverage()
    assert coverage.shape == (300, 9)
    assert (coverage.iloc[:, :-1].sum(axis=1) == coverage["all"]).all()
    assert (coverage["all"] > 0).sum() > (coverage.iloc[:, 0] > 0).sum()


@pytest.mark.parametrize(
    ("days", "period", "step"), [(5, "hour", "1h"), (60, "day", "1D"), (365, "week", "7D")]
)
def test_the_period_suits_the_data(days, period, step):
    readings = am.datasets.make_town(40, days).readings
    study = am.local_patterns(readings.resample("week") if period == "week" else readings)
    assert set(np.diff(study.symbols.columns)) == {pd.Timedelta(step)}


def test_too_little_data_says_what_is_needed():
    with pytest.raises(am.TooLittleData, match="at least 3 meters, and there are 2"):
        am.local_patterns(am.datasets.make_town(2, 30).readings)
    with pytest.raises(am.InputError, match="read_meters"):
        am.local_patterns("export.csv")


def test_bounded_lags_find_nothing_among_rotated_homes(alicante):
    daily = alicante.resample("day").volumes.iloc[:, :364]
    rng = np.random.default_rng(0)
    for kinds in "lagged", "all":
        rows = [np.roll(row, 7 * rng.integers(52)) for row in daily.to_numpy()]
        study = am.local_patterns(
            am.Readings(pd.DataFrame(rows, columns=daily.columns)), kinds=kinds
        )
        assert study.mined
        assert not study.patterns


def test_the_preset_gives_way_to_each_argument(alicante):
    given = {
        "alpha": 0.2,
        "test": "timing",
        "correction": "bh",
        "overlap": 0.5,
        "min_meters": 8,
        "min_periods": 3,
        "max_gap": "any",
    }
    study = am.local_patterns(
        alicante, preset="paper", period="week", max_lag=1, max_shift=2, **given
    )
    assert study.settings.items() >= given.items()
    assert study.settings["kinds"] == ["exact", "noisy", "shifted by 2", "lagged"]
    assert study.mined.searches[-1].settings.max_lag == 1
    assert len(study.symbols) > 80


def test_raw_and_scaled_patterns_of_mixed_periods_are_features(town):
    study = am.local_patterns(town.readings, preset="paper", kinds="exact", scaling=["paper", None])
    assert len(study.coverage().columns) == 3 * 2 + 1
    features = study.transform(town.readings)
    assert features.shape == (300, len(study.patterns))
    assert len({pattern.search.name for pattern in study.patterns}) > 3
    for number, pattern in enumerate(study.patterns):
        assert set(features.index[features[number] == 1]) >= set(pattern.meters)
    mined = study.patterns.transform(study.symbols)
    np.testing.assert_allclose(mined, features.loc[mined.index])
    with pytest.raises(am.InputError, match="several periods or scalings"):
        study.patterns.transform(study.symbols.rename("new {}".format))


def test_half_of_the_usual_is_not_called_none():
    litres = np.random.default_rng(0).uniform(200, 400, (60, 140))
    litres[:15, 50:62] = 150
    study = am.local_patterns(
        am.Readings(pd.DataFrame(litres, columns=pd.date_range("2024-01-01", periods=140)))
    )
    assert study.findings()[1] == "15 meters dropped to lowest, 20 February to 2 March 2024."
