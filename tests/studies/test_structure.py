"""As many groups as there are: none, bands, or kinds."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import aquamotif as am
from aquamotif.metrics import dtw_matrix
from naive import planted

OF_METERS = [am.annual_segments, am.shape_clusters, am.coclusters]
DAYS = pd.date_range("2023-01-01", periods=365)
SUMMER = np.exp(-(((np.arange(365) - 200) / 45) ** 2))


def homes(rng, summers=0.0, n_meters=150):
    """Homes of very different sizes, each with its own share more in summer."""
    noise = rng.lognormal(0, 0.7, (n_meters, 1)) * rng.gamma(12, 25, (n_meters, 365))
    return pd.DataFrame(noise * np.exp(np.reshape(summers, (-1, 1)) * SUMMER), columns=DAYS)


def zone(rng, evenings=0.0):
    hours = pd.date_range("2023-01-01", periods=8760, freq="h")
    rhythm = 2 + np.sin(np.arange(24) / 4) + np.reshape(evenings, (-1, 1)) * (np.arange(24) >= 19)
    litres = rhythm * rng.lognormal(0, 0.08, (365, 24))
    return am.Readings(pd.DataFrame(litres.reshape(1, -1), columns=hours), role="zone")


@pytest.mark.parametrize("study", OF_METERS)
def test_like_homes_are_one_group_whatever_their_size_and_bursts(study, rng):
    litres = homes(rng)
    litres.iloc[:3, 200:203] *= 100
    found = study(am.Readings(litres))
    assert (found.structure, len(found.groups)) == ("none", 1)
    assert "of one kind" in found.findings()[0]


@pytest.mark.parametrize("study", OF_METERS)
def test_homes_that_differ_by_degree_are_bands(study, rng):
    summers = rng.normal(0.1, 0.25, 150)
    found = study(am.Readings(homes(rng, summers)))
    assert found.structure == "gradual"
    assert 2 <= len(found.groups) <= 3
    assert "differ by degree" in found.headline()
    assert any(month in found.headline() for month in ("June", "July", "August"))
    by_band = pd.Series(summers, found.labels.index).groupby(found.labels).mean()
    assert np.diff(np.sort(by_band)).min() > 0.1
    assert found.groups["description"].is_unique


def test_days_are_alike_or_bands(rng):
    alike = am.daily_patterns(zone(rng))
    assert (alike.structure, len(alike.groups)) == ("none", 1)
    seasonal = am.daily_patterns(
        zone(rng, 0.25 * np.sin(np.arange(365) / 58) + rng.normal(0, 0.12, 365))
    )
    assert seasonal.structure == "gradual"
    assert "from 19:00 to 00:00" in seasonal.headline()
    by_chance = am.daily_patterns(zone(rng, rng.normal(0, 0.2, 365)))
    assert by_chance.structure == "none"


def test_shapes_do_not_sort_by_level(rng):
    is_garden = np.arange(150) < 50
    litres = homes(rng, 0.8 * is_garden) + 2000 * (np.arange(150) % 2)[:, None] * np.exp(
        0.8 * is_garden[:, None] * SUMMER
    )
    found = am.shape_clusters(am.Readings(litres))
    labels = found.table["nearest"].astype(int)
    assert (found.structure, len(found.groups)) == ("distinct", 2)
    assert roc_auc_score(is_garden, labels) > 0.97
    assert roc_auc_score(labels == 1, litres.median(axis=1)) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("study", OF_METERS)
def test_the_fitted_meters_are_assigned_as_they_were_labelled(study, rng):
    litres = homes(rng, n_meters=90).set_axis(pd.date_range("2024-01-02", periods=365), axis=1)
    litres.iloc[:30, 182:244] = 0
    litres.iloc[30:60, :60] *= 2.5
    found = study(am.Readings(litres))
    pd.testing.assert_frame_equal(found.classify(am.Readings(litres)), found.table, rtol=1e-4)
    assert found.table["nearest"][:30].nunique() == 1
    assert found.table["nearest"].iloc[0] not in found.table["nearest"][30:].tolist()


def test_groups_that_were_asked_for_are_told_apart_and_not_passed_off_as_kinds(rng):
    found = am.annual_segments(am.Readings(homes(rng)), n_segments=5)
    assert (found.structure, len(found.groups)) == ("none", 5)
    assert "only as was asked" in found.headline()
    assert found.groups["description"].is_unique
    assert len(found.stable) < 5
    told = [
        sentence.split()[1] for sentence in found.findings() if re.match(r"Segment \d \(", sentence)
    ]
    assert told == [str(number) for number in found.stable.index]


def test_one_spring_says_nothing_of_the_seasons():
    readings = planted.zone(365, 2, 0)[0]
    year = readings.times[0].year
    spring = am.daily_patterns(readings.select(start=f"{year}-03-10", end=f"{year}-06-10"))
    assert "tied to the season" not in repr(spring)
    assert "too little of a year" in spring.headline()
    assert "hardly tied to the season" in am.daily_patterns(readings).headline()


def test_the_centres_of_coclusters_are_barycenters(town):
    found = am.coclusters(town.readings.select(town.readings.meters[:80], end="2023-09-30"))
    for group in found.groups.index:
        rows = found.members[(found.labels == group).fillna(False)].clip(lower=0)
        costs = (
            dtw_matrix(rows, np.array([found.centres.loc[group], found.means.loc[group]]), 13) ** 2
        )
        to_centre, to_mean = np.asarray(costs).sum(axis=0)
        assert to_centre < to_mean


@pytest.mark.parametrize(
    ("name", "version"), [("shapes", 1), ("coclusters", 1), ("days", 1), ("shapes", 2)]
)
def test_saved_models_open_whole(name, version):
    model = am.load(Path(__file__).with_name(f"{name}-format-{version}.json"))
    readings = planted.zone(30, 2, 5)[0] if name == "days" else planted.customers(16, 2, 5)[0]
    assert model.structure in ("distinct", "gradual")
    assert len(model.groups) >= 2
    assert model.groups["stability"].between(0, 1).all()
    assert (model.classify(readings)["nearest"] == model.table["nearest"]).all()
    assert repr(model)


@pytest.mark.parametrize("study", OF_METERS)
def test_alicante_has_no_distinct_kinds(study, alicante):
    assert study(alicante).structure == "gradual"
