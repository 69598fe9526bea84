"""What the four studies that make groups have in common."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif._base import storage
from naive import planted

STUDIES = [am.annual_segments, am.shape_clusters, am.coclusters, am.daily_patterns]


def sample(study, size, n_groups, seed, odd_share=0.0, **options):
    if study is am.daily_patterns:
        return planted.zone(size, n_groups, seed, odd_share)
    if study is am.coclusters:
        options["years"] = 0.1 + (np.arange(12) * n_groups // 12 == np.arange(n_groups)[:, None])
    return planted.customers(size, n_groups, seed, odd_share, **options)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize(
    ("size", "n_groups", "odd_share"), [(40, 2, 0), (100, 3, 0.05), (168, 5, 0), (400, 4, 0.05)]
)
def test_planted_groups_come_back(study, size, n_groups, odd_share):
    readings, truth = sample(study, size, n_groups, size, odd_share)
    found = study(readings)
    assert planted.agreement(found.labels, truth) >= 0.95
    assert len(found.groups) == n_groups
    assert found.labels.index.equals(truth.index)
    assert (
        found.groups["size"].tolist()
        == found.labels.value_counts().tolist()
        == sorted(found.groups["size"], reverse=True)
    )
    assert set(found.anomalous) <= set(truth.index[truth < 0])
    assert found.scores["chosen"].sum() == 1


@pytest.mark.parametrize("study", STUDIES)
def test_past_the_sample_all_are_assigned(study):
    readings, truth = sample(study, 2200, 3, 0)
    found = study(readings)
    assert found.settings["n_fitted"] <= 2000
    assert planted.agreement(found.labels, truth) >= 0.95
    assert "random sample" in repr(found)


@pytest.mark.parametrize("study", STUDIES[:3])
def test_every_meter_appears_once_in_any_order(study):
    volumes = sample(study, 60, 3, 1)[0].volumes.copy()
    volumes.iloc[0], volumes.iloc[1], volumes.iloc[2, :900] = 0, np.nan, np.nan
    found, again = study(am.Readings(volumes)), study(am.Readings(volumes[::-1]), n_jobs=1)
    assert found.table.index.equals(volumes.index)
    assert (found.labels.isna() == found.table["reason"].notna()).all()
    assert found.labels[1:3].isna().all()
    pd.testing.assert_series_equal(found.labels, again.labels[::-1])


@pytest.mark.parametrize("study", STUDIES)
def test_all_alike_make_one_group(study):
    times = pd.date_range("2023-01-01", periods=8760, freq="h")
    found = study(
        am.Readings(pd.DataFrame(np.outer(np.arange(1, 21), 1 + times.hour % 5), columns=times))
    )
    assert found.labels.tolist() == [1] * len(found.labels)
    assert repr(found)


@pytest.mark.parametrize("study", STUDIES)
def test_too_little_data_says_what_is_needed(study):
    with pytest.raises(am.TooLittleData, match="needs"):
        study(am.datasets.make_town(5, 6).readings)


@pytest.mark.parametrize("study", STUDIES)
def test_a_saved_study_is_whole_and_labels_another_year(study, tmp_path):
    readings, truth = sample(study, 90, 3, 2, 0.05)
    found = study(readings)
    loaded = am.load(found.save(tmp_path / "model.json"))
    assert repr(loaded) == repr(found)
    for name, value in vars(found).items():
        assert storage.encode(getattr(loaded, name)) == storage.encode(value), name
    pd.testing.assert_frame_equal(loaded.table, found.table, check_freq=False)
    assert planted.agreement(loaded.assign(readings), truth) == 1

    later, truth = sample(
        study, 120, 3, 3, 0.1, **{} if study is am.daily_patterns else {"start": "2024-04-01"}
    )
    labels, distances = loaded.assign(later), loaded.distances(later)
    assert planted.agreement(labels, truth) >= 0.95
    assert distances[truth < 0].median() > 1.5 * distances[truth >= 0].median()
    assert labels[truth < 0].isna().mean() > 0.5


def test_a_model_of_format_1_opens():
    model = am.load(Path(__file__).with_name("segments-format-1.json"))
    readings, truth = planted.customers(30, 2, 5)
    assert planted.agreement(model.classify(readings)["nearest"], truth) == 1
    assert model.groups["description"].tolist() == [
        "use is steady all year",
        "use falls by three quarters in August",
    ]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-500], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: text.replace("0.9", "0.8", 1), "damaged"),
        (lambda text: text.replace('"version":1', '"version":99'), "newer"),
        (lambda text: "[1, 2]", "not an aquamotif model"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: storage.dumps("aquamotif model", 1, {"study": "os.system"}), "whole study"),
        (lambda text: json.dumps(json.loads(text) | {"content": None}), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_named(tmp_path, damage, message):
    (tmp_path / "model.json").write_text(
        damage(Path(__file__).with_name("segments-format-1.json").read_text())
    )
    with pytest.raises(am.InputError, match=f"model.json.*{message}"):
        am.load(tmp_path / "model.json")


@pytest.mark.parametrize("study", STUDIES)
def test_the_preset_of_the_paper(study):
    readings, truth = sample(study, 24, 2, 4)
    found = study(
        readings.select(end="2023-03-31") if study is am.shape_clusters else readings,
        preset="paper",
    )
    assert found.labels.index.equals(truth.index)
    assert (found.labels.isna() == found.table["reason"].notna()).all()
    assert found.groups["size"].sum() == found.labels.count() >= 20


@pytest.mark.parametrize(
    ("study", "options", "setting"),
    [
        (am.annual_segments, {"linkage": "ward", "min_size": 3}, "linkage"),
        (am.shape_clusters, {"radius": 2, "period": "week", "ks": [3]}, "radius"),
        (am.shape_clusters, {"scaling": "relative", "period": "week", "ks": [3]}, "scaling"),
        (am.coclusters, {"max_gap": "any", "period": "week", "ns": [3]}, "max_gap"),
        (am.daily_patterns, {"scaling": "zscore", "ks": [3]}, "scaling"),
    ],
)
def test_an_argument_wins_over_the_preset(study, options, setting):
    found = study(sample(study, 24, 2, 4)[0], preset="paper", **options)
    assert found.settings[setting] == options[setting]
    if study is not am.annual_segments:
        assert found.scores.index.get_level_values(-1).max() == 3
