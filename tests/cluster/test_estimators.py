import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster as sklearn
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from tslearn.clustering import TimeSeriesKMeans

import aquamotif as am
from aquamotif import metrics
from aquamotif.cluster import (
    SOM,
    Agglomerative,
    DBAKMeans,
    KMeans,
    MixedSOM,
    Spectral,
    agglomerative,
    selection,
    sweep,
)
from naive import samples

MODELS = [
    KMeans(4, random_state=0),
    KMeans(4, init="random", n_init=30, random_state=0),
    DBAKMeans(4, 1, n_init=3, random_state=0),
    SOM((2, 2), n_init=5, random_state=0),
    MixedSOM(4, (4, 4), random_state=0),
    MixedSOM(4, (4, 4), second="dendrogram", random_state=0),
    Agglomerative(4),
    Agglomerative(4, linkage="average", metric="dtw"),
    Agglomerative(4, linkage="centroid", metric="cosine"),
    Spectral(4, random_state=0),
    Spectral(4, laplacian="unnormalized", bandwidth="global", random_state=0),
]


@parametrize_with_checks(
    [
        KMeans(3),
        DBAKMeans(3),
        SOM((2, 2)),
        SOM((1, 3), training="online", n_epochs=3),
        MixedSOM(3, (3, 3), n_maps=2),
        Agglomerative(),
        Spectral(3),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", MODELS, ids=repr)
class TestEveryModel:
    def test_planted_groups_come_back_in_a_pipeline(self, model):
        X, truth = samples.blobs(0)
        pipeline = pickle.loads(
            pickle.dumps(make_pipeline(StandardScaler(), clone(model)).fit(X + 1e8))
        )
        assert adjusted_rand_score(truth, pipeline[-1].labels_) == 1

    def test_fewer_distinct_rows_than_clusters(self, model):
        for X in (
            np.zeros((9, 3)),
            np.full((9, 3), 0.1),
            np.tile([[0, 0, 0], [0.1, 0.7, 0.1]], (5, 1)),
        ):
            assert adjusted_rand_score(X[:, 0].astype(str), clone(model).fit(X).labels_) == 1

    def test_layouts_and_threads_change_no_bit(self, model):
        X = np.round(10 * samples.blobs(1, 600, 30, spread=1)[0])
        expected = vars(clone(model).set_params(n_jobs=1).fit(X))
        for form in np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2], X.astype(np.int16):
            found = vars(clone(model).set_params(n_jobs=3).fit(form))
            for name in {"labels_", "cluster_centers_", "inertia_"} & set(found):
                np.testing.assert_equal(found[name], expected[name])

    def test_nan_is_named_alike_in_fit_and_predict(self, model):
        X = samples.blobs(0)[0]
        fitted = clone(model).fit(X)
        X[7, 2] = np.nan
        for call in [clone(model).fit] + [
            getattr(fitted, name) for name in ("predict", "transform") if hasattr(fitted, name)
        ]:
            with pytest.raises(am.InputError, match="found NaN at row 7, column 2"):
                call(X)


@pytest.mark.parametrize(
    ("n", "width", "k"), [(50, 3, 2), (333, 13, 9), (2000, 24, 70), (60_000, 24, 14)]
)
@pytest.mark.parametrize("tol", [0, 1e-3])
def test_kmeans_from_given_centres_equals_scikit_learn(n, width, k, tol):
    X = samples.blobs(n, n, width, spread=1)[0]
    ours, theirs = (
        model(k, init=X[:k], n_init=1, tol=tol, max_iter=25).fit(X)
        for model in (KMeans, sklearn.KMeans)
    )
    np.testing.assert_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
    assert (ours.inertia_, ours.n_iter_) == (pytest.approx(theirs.inertia_), theirs.n_iter_)
    np.testing.assert_equal(
        KMeans(k, random_state=0, n_jobs=1).fit(X).cluster_centers_,
        KMeans(k, random_state=0, n_jobs=3).fit(X).cluster_centers_,
    )


@pytest.mark.parametrize("n", [49, 400])
def test_single_starts_are_as_good_as_scikit_learns(n):
    X = samples.blobs(0, n, 12, 20, spread=0.4)[0]
    ours, theirs = (
        np.mean([model(20, n_init=1, random_state=s).fit(X).inertia_ for s in range(150)])
        for model in (KMeans, sklearn.KMeans)
    )
    assert ours < 1.04 * theirs


def test_a_cluster_that_empties_is_refilled():
    X = samples.blobs(0)[0]
    model = KMeans(4, init=np.vstack([X[:1], np.full((3, 5), 99)])).fit(X)
    assert np.bincount(model.labels_).min() > 0


@pytest.mark.parametrize("radius", [None, 0, 3])
@pytest.mark.parametrize("seed", range(4))
def test_skipping_work_leaves_dba_kmeans_exact(seed, radius):
    X = samples.series(seed, 90, 33) + np.arange(90)[:, None] % 4
    model = DBAKMeans(7, radius, random_state=seed).fit(X)
    distances = metrics.dtw_matrix(X, model.cluster_centers_, radius)
    np.testing.assert_allclose(distances[np.arange(90), model.labels_], distances.min(axis=1))
    assert model.inertia_ == pytest.approx(np.square(distances.min(axis=1)).sum())
    assert model.n_iter_ < 50
    assert len(set(model.labels_)) == 7


@pytest.mark.parametrize("training", ["batch", "online"])
@pytest.mark.parametrize(("topology", "n_neighbours"), [("hexagonal", 6), ("rectangular", 4)])
@pytest.mark.parametrize("shape", [(4, 5), (5, 3)])
def test_a_map_describes_itself(shape, topology, n_neighbours, training):
    X = np.random.default_rng(0).random((400, 2)) * shape
    som = SOM(shape, topology=topology, training=training, n_epochs=8, random_state=0).fit(X)
    distances, apart = cdist(X, som.weights_.reshape(-1, 2)), cdist(som.positions_, som.positions_)
    first, second = distances.argsort(axis=1)[:, :2].T
    assert som.labels_.tolist() == first.tolist() == som.predict(X).tolist()
    assert som.hits_.ravel().tolist() == np.bincount(first, minlength=len(apart)).tolist()
    assert som.quantization_error_ == pytest.approx(distances.min(axis=1).mean())
    assert som.topographic_error_ == np.mean(apart[first, second] > 1.5) < 0.1
    neighbours = np.isclose(apart[shape[1] + 1], 1)
    assert neighbours.sum() == n_neighbours
    assert som.neighbour_distances_[1, 1] == pytest.approx(
        cdist([som.weights_[1, 1]], som.cluster_centers_[neighbours]).mean()
    )


def test_a_batch_epoch_equals_its_twin():
    X = samples.series(0, 100, 4)
    som = SOM((2, 3), n_epochs=200, sigma=0.3, random_state=0).fit(X)
    shares = np.exp(
        -cdist(som.positions_, som.positions_[som.labels_], "sqeuclidean") / (2 * 0.3**2)
    )
    np.testing.assert_allclose(
        som.cluster_centers_, shares @ X / shares.sum(axis=1, keepdims=True), atol=1e-9
    )


@pytest.mark.parametrize(
    ("linkage", "metric"), [("ward", "euclidean"), ("average", "cosine"), ("complete", "euclidean")]
)
def test_cuts_equal_scipy(linkage, metric):
    X = samples.series(1, 60, 4)
    model, tree = (
        Agglomerative(linkage=linkage, metric=metric).fit(X),
        hierarchy.linkage(pdist(X, metric), linkage),
    )
    for k in 1, 2, 7, 59:
        assert adjusted_rand_score(model.cut(k), hierarchy.fcluster(tree, k, "maxclust")) == 1
    assert [
        len(set(Agglomerative(k, linkage="centroid").fit(X).labels_)) for k in range(1, 61)
    ] == list(range(1, 61))


@pytest.mark.parametrize("laplacian", ["normalized", "unnormalized"])
@pytest.mark.parametrize("n", [200, 700])
def test_spectral_follows_curves_at_any_scale(laplacian, n):
    X, truth = make_moons(n, noise=0.04, random_state=0)
    assert (
        adjusted_rand_score(
            truth, Spectral(2, laplacian=laplacian, random_state=0).fit(X * 1e6).labels_
        )
        == 1
    )


@pytest.mark.parametrize("model", [Agglomerative(linkage="average"), Spectral()], ids=repr)
def test_a_matrix_too_large_is_refused_with_an_alternative(model):
    with pytest.raises(am.TooLarge, match="KMeans"):
        model.fit(np.zeros((2_000_000, 1)))


def test_a_sweep_over_clusterers_from_three_libraries():
    X, truth = samples.blobs(0, 60)
    clusterers = [
        KMeans(random_state=0),
        Agglomerative(),
        Spectral(random_state=0),
        MixedSOM(shape=(4, 4), random_state=0),
        sklearn.KMeans(random_state=0),
        TimeSeriesKMeans(random_state=0),
        make_pipeline(StandardScaler(), GaussianMixture(random_state=0)),
    ]
    table, labels = sweep(X, clusterers, range(2, 9), return_labels=True)
    assert [k for _, k in table.index[table["knee"]]] == [4] * 7
    assert [k for _, k in table["silhouette"].groupby("method").idxmax()] == [4] * 7
    assert table.loc[("KMeans 2", 3), "silhouette"] == pytest.approx(
        metrics.silhouette_score(X, labels["KMeans 2", 3])
    )
    assert adjusted_rand_score(truth, labels["Spectral", 4]) == 1


def test_a_sweep_warps_each_pair_once(monkeypatch):
    calls = []
    for module in selection, agglomerative:
        monkeypatch.setattr(
            module, "dtw_matrix", lambda *a, **k: calls.append(1) or metrics.dtw_matrix(*a, **k)
        )
    X, trees = (
        samples.series(1, 30, 10),
        [Agglomerative(linkage=name, metric="dtw") for name in ("average", "complete")],
    )
    table, labels = sweep(X, trees, range(2, 6), metric="dtw", return_labels=True)
    assert len(calls) == 1
    assert table["silhouette"].iloc[-1] == pytest.approx(
        metrics.silhouette_score(X, labels.iloc[:, -1], "dtw")
    )


def test_date_columns_must_keep_their_order_and_may_be_next_years():
    days = pd.date_range("2024-01-01", periods=6)
    frame = pd.DataFrame(np.random.default_rng(0).random((9, 6)), columns=days)
    model = KMeans(3, random_state=0).fit(frame)
    later = frame.set_axis(days + pd.Timedelta(weeks=52), axis=1)
    np.testing.assert_array_equal(model.predict(later), model.labels_)
    for other in frame, later:
        with pytest.raises(am.InputError, match="another order"):
            model.predict(other.iloc[:, ::-1])
    by_hour = frame.set_axis(range(6), axis=1)
    with pytest.raises(am.InputError, match="another order"):
        model.fit(by_hour).transform(by_hour.iloc[:, ::-1])
