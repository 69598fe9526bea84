import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics as sklearn

from aquamotif import InputError, metrics
from naive import samples


def labelled(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(8, 300)
    return samples.series(seed, n, rng.integers(1, 14)), np.append(
        [3, -7], rng.choice([3, -7, 0, 10**12], n - 2)
    )


@pytest.mark.parametrize("seed", range(20))
def test_silhouettes_equal_scikit_learn(seed):
    X, labels = labelled(seed)
    labels[-1] = 99
    for metric, distances in ("euclidean", cdist(X, X)), ("dtw", metrics.dtw_matrix(X)):
        expected = sklearn.silhouette_samples(distances, labels, metric="precomputed")
        np.testing.assert_allclose(
            metrics.silhouette_samples(X, labels, metric), expected, atol=1e-12
        )
        np.testing.assert_allclose(
            metrics.silhouette_samples(distances, labels, "precomputed"), expected, atol=1e-12
        )


def test_many_labelings_and_many_clusters():
    X = samples.series(1, 4200, 3)
    labelings = [np.arange(4200) % k for k in (2, 7, 4100, 1)]
    expected = [sklearn.silhouette_score(X, labels) for labels in labelings[:3]]
    np.testing.assert_allclose(
        metrics.silhouette_scores(X, labelings), [*expected, np.nan], atol=1e-7
    )
    np.testing.assert_allclose(metrics.silhouette_scores(X, labelings[:2]), expected[:2], atol=1e-7)


def test_more_rows_than_32_bit_pair_indices_reach():
    X = np.repeat([[0.0], [1.0]], 24_000, axis=0)
    assert metrics.silhouette_score(X, X[:, 0]) == 1


@pytest.mark.parametrize("seed", range(1, 30, 2))
@pytest.mark.parametrize("offset", [0, 1e8])
def test_indices_equal_scikit_learn_on_the_kept_rows(seed, offset):
    X, labels = labelled(seed)
    X, labels = np.vstack([X, X + 0.5, X[:5] + 50]), np.concatenate([labels, labels, [77] * 5])
    kept = np.isin(labels, [name for name in set(labels) if (labels == name).sum() > 5])
    if len(set(labels[kept])) < 2:
        pytest.skip("too few clusters")
    within = sum(
        np.square(X[labels == name] - X[labels == name].mean(axis=0)).sum()
        for name in set(labels[kept])
    )
    expected = {
        metrics.ssw: within,
        metrics.ssb: np.square(X[kept] - X[kept].mean(axis=0)).sum() - within,
        metrics.calinski_harabasz_score: sklearn.calinski_harabasz_score(X[kept], labels[kept]),
        metrics.davies_bouldin_score: sklearn.davies_bouldin_score(X[kept], labels[kept]),
    }
    for index, value in expected.items():
        assert index(X + offset, labels, 6) == pytest.approx(value, rel=1e-6)
    assert metrics.silhouette_score(X + offset, labels) == pytest.approx(
        sklearn.silhouette_score(X, labels), abs=1e-6
    )


def test_degenerate_clusters():
    same, apart = np.full((4, 2), 0.1), [[0], [0], [1], [1]]
    assert metrics.validity(same, [0, 0, 1, 1]) == (0, 0, 0, np.inf, 2, 4)
    assert metrics.validity(apart, [0, 0, 1, 1]) == (0, 1, np.inf, 0, 2, 4)
    assert metrics.silhouette_score(same, list("aabb")) == 0
    np.testing.assert_equal(metrics.validity(apart, [0, 0, 0, 1], 2)[2:], (np.nan, np.nan, 1, 3))
    np.testing.assert_equal(
        tuple(metrics.validity(apart, [0, 0, 0, 1], 9)), (0, 0, np.nan, np.nan, 0, 0)
    )


def test_threads_change_no_bit():
    X, labels = samples.blobs(0, 300_000, 24, spread=2)
    one, two = (
        (
            metrics.validity(X, labels, n_jobs=n),
            metrics.silhouette_samples(X[:5000], labels[:5000], n_jobs=n),
        )
        for n in (1, 3)
    )
    np.testing.assert_equal(one, two)


@pytest.mark.parametrize(
    "index",
    [metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score],
)
def test_bad_input_is_named(index):
    for X, labels, message in (
        ([[0, 1], [2, np.nan], [1, 1]], [0, 1, 1], "NaN at row 1, column 1"),
        ([[np.inf], [2], [1]], [0, 1, 1], "inf at row 0"),
        ([[1e200], [2], [1]], [0, 1, 1], "1e200 at row 0"),
        ([[0], [2], [1]], [0, 1], "2 labels, where 3 are needed"),
        ([[0], [2], [1]], [0, None, 1], "row 1 has no label"),
    ):
        with pytest.raises(InputError, match=message):
            index(X, labels)
