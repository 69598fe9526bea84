"""Weights for k-means, and series of unequal length for its DBA form."""

import numpy as np
import pytest
from sklearn import cluster as sk_cluster
from sklearn.metrics import adjusted_rand_score
from tslearn.utils import to_time_series_dataset

import aquamotif as am
from aquamotif.cluster import DBAKMeans, KMeans
from aquamotif.metrics import dtw


@pytest.mark.parametrize("seed", range(5))
def test_whole_weights_are_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 5))
    weights = rng.integers(0, 4, len(X))
    settings = {"init": X[weights > 0][:6], "tol": 0}
    found = KMeans(6, **settings).fit(X, sample_weight=weights)
    repeated = KMeans(6, **settings).fit(X.repeat(weights, axis=0))
    peer = sk_cluster.KMeans(6, **settings).fit(X, sample_weight=weights)
    for expected in repeated, peer:
        np.testing.assert_allclose(found.cluster_centers_, expected.cluster_centers_, atol=1e-9)
        assert found.inertia_ == pytest.approx(expected.inertia_)
    np.testing.assert_array_equal(found.labels_, peer.labels_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_a_row_without_weight_draws_no_centre(init):
    X = [[0], [1], [10], [11], [1e6]]
    found = KMeans(2, init=init, n_init=5, random_state=0).fit(X, sample_weight=[1, 1, 3, 1, 0])
    assert sorted(found.cluster_centers_[:, 0]) == [0.5, 10.25]


@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [1, np.nan, 1], [0, 0, 0], [1, 0, 0]])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(am.InputError, match="weight"):
        KMeans(2).fit([[0], [1], [2]], sample_weight=weights)


def ragged():
    rng = np.random.default_rng(0)
    truth = np.arange(30) % 3
    shapes = np.sin, np.cos, np.square
    times = [np.linspace(0, 3, rng.integers(15, 40)) for _ in truth]
    return [
        shapes[own](t) + rng.normal(0, 0.05, len(t)) for own, t in zip(truth, times, strict=True)
    ], truth


@pytest.mark.parametrize("radius", [None, 3])
def test_series_of_unequal_length(radius):
    series, truth = ragged()
    found = DBAKMeans(3, radius, n_init=3, random_state=0).fit(series)
    assert adjusted_rand_score(truth, found.labels_) == 1
    centres = found.cluster_centers_[found.labels_]
    distances = [dtw(*pair, radius=radius) for pair in zip(series, centres, strict=True)]
    np.testing.assert_allclose(found.distances_, distances)
    assert found.inertia_ == pytest.approx(np.square(distances).sum())
    np.testing.assert_array_equal(found.predict(series), found.labels_)


def test_tslearns_padding_is_no_part_of_a_series():
    series, _ = ragged()
    padded = to_time_series_dataset(series)
    assert np.isnan(padded).any()
    found, expected = (DBAKMeans(3, random_state=0).fit(X) for X in (padded, series))
    np.testing.assert_array_equal(found.cluster_centers_, expected.cluster_centers_)
    padded[0, 2] = np.nan
    with pytest.raises(am.InputError, match="NaN"):
        DBAKMeans(3).fit(padded)


def test_given_centres_keep_their_order():
    series, truth = ragged()
    length = max(map(len, series))
    starts = [own[np.linspace(0, len(own) - 1, length).astype(int)] for own in series[:3]]
    np.testing.assert_array_equal(DBAKMeans(3, init=starts).fit(series).labels_, truth)
