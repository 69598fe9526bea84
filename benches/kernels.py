"""Distances, indices and clustering.

A peer marked * is timed on a part of the work and scaled up by its count of pairs, restarts or rows.
"""

import numpy as np
import pandas as pd
from dtaidistance import dtw as dtaidistance
from minisom import MiniSom
from sklearn import cluster as sk_cluster
from sklearn import metrics as sk_metrics
from tslearn.barycenters import dtw_barycenter_averaging
from tslearn.clustering import TimeSeriesKMeans

import aquamotif as am
from aquamotif import cluster, metrics
from benches.harness import Row, timed, unstudied, wall
from naive import workloads


def series(n, length, seed=0):
    """Seasonal curves with absences and noise."""
    noise = np.random.default_rng(seed).random((n, length))
    return workloads.resort(n, 365, seed)[:, np.linspace(0, 364, length).astype(int)] * (
        0.15 + 0.1 * noise
    )


def blobs(n, width, k, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(k, size=n)
    return rng.normal(size=(k, width))[labels] + 1.5 * rng.normal(size=(n, width)), labels


def bench_dtw_matrix():
    for n, length, radius, part in (
        (728, 365, None, 90),
        (728, 365, 14, 300),
        (2000, 24, None, 1000),
    ):
        X, window = series(n, length), None if radius is None else radius + 1
        ours, found = timed(
            lambda X=X, radius=radius: metrics.dtw_matrix(X, radius=radius, n_jobs=1)
        )
        theirs, expected = timed(
            lambda X=X[:part], window=window: dtaidistance.distance_matrix(
                X, window=window, use_c=True, parallel=False
            )
        )
        np.testing.assert_allclose(found[:part, :part], expected, atol=1e-9)
        work = f"DTW matrix, {n} x {length}" + (f", radius {radius}" if radius else "")
        yield Row(
            work, ours, "dtaidistance*", theirs * n * (n - 1) / (part * (part - 1)), 25, "equal"
        )


def bench_dtw_pair():
    for length in 24, 365, 8760:
        a, b = np.random.default_rng(0).random((2, length))
        (ours, found), (theirs, expected) = (
            timed(lambda a=a, b=b: metrics.dtw(a, b)),
            timed(lambda a=a, b=b: dtaidistance.distance_fast(a, b, use_pruning=False)),
        )
        np.testing.assert_allclose(found, expected)
        yield Row(f"DTW, one pair of {length}", ours, "dtaidistance", theirs, 1, "equal")


def bench_barycenter():
    X = series(150, 365)
    dtw_barycenter_averaging(X[:2], max_iter=1)
    ours, found = timed(lambda: metrics.dtw_barycenter(X, max_iter=10, tol=0, n_jobs=1))
    theirs, expected = timed(lambda: dtw_barycenter_averaging(X, max_iter=10, tol=0))
    np.testing.assert_allclose(found, expected[:, 0], atol=1e-9)
    yield Row("barycenter, 150 x 365, 10 iterations", ours, "tslearn", theirs, 20, "equal")


def bench_dba_kmeans():
    X = series(728, 365)
    TimeSeriesKMeans(2, metric="dtw", max_iter=1).fit(X[:4, :9])
    ours, found = timed(lambda: cluster.DBAKMeans(14, random_state=0, n_jobs=1).fit(X))
    theirs, expected = timed(lambda: TimeSeriesKMeans(14, metric="dtw", random_state=0).fit(X))
    excess = found.inertia_ / (expected.inertia_ * len(X)) - 1
    assert excess < 0.02
    yield Row(
        "DBA k-means, 728 x 365, K = 14", ours, "tslearn", theirs, 40, f"inertia {excess:+.1%}"
    )


def bench_indices():
    cases = [("silhouette_score", 20_000, 24, 14, 6)]
    for name in "calinski_harabasz_score", "davies_bouldin_score":
        cases += [(name, 1_000_000, 24, 14, 4), (name, 168, 12, 31, 30)]
    for name, n, width, k, target in cases:
        data = blobs(n, width, k)
        ours, found = timed(lambda name=name, data=data: getattr(metrics, name)(*data, n_jobs=1))
        theirs, expected = timed(lambda name=name, data=data: getattr(sk_metrics, name)(*data))
        np.testing.assert_allclose(found, expected, rtol=1e-6)
        yield Row(
            f"{name}, {n:,} x {width}, K = {k}", ours, "scikit-learn", theirs, target, "equal"
        )


def bench_kmeans():
    large = blobs(1_000_000, 24, 30)[0]
    for work, X, settings, target in (
        (
            "k-means, 49 x 12, K = 31, 1,000 restarts",
            blobs(49, 12, 5)[0],
            {"n_clusters": 31, "n_init": 1000},
            300,
        ),
        (
            "k-means, 1,000,000 x 24, K = 14, 20 iterations",
            large,
            {"n_clusters": 14, "init": large[:14], "max_iter": 20, "tol": 0},
            2,
        ),
        ("the same from k-means++", large, {"n_clusters": 14, "max_iter": 20, "tol": 0}, 2),
    ):
        ours, found = timed(
            lambda X=X, s=settings: cluster.KMeans(**s, random_state=0, n_jobs=1).fit(X)
        )
        theirs, expected = timed(
            lambda X=X, s=settings: sk_cluster.KMeans(**s, random_state=0).fit(X)
        )
        excess = found.inertia_ / expected.inertia_ - 1
        assert excess < 0.02
        yield Row(work, ours, "scikit-learn", theirs, target, f"inertia {excess:+.1%}")


def bench_naples():
    """The paper clusters each map's neurons for each K; its whole study also clusters the meters."""
    readings = am.datasets.make_town(168, fault_share=0).readings
    whole, study = timed(lambda: am.annual_segments(unstudied(readings), preset="paper", n_jobs=1))
    X = study.members.to_numpy()

    def peer(rows, ks):
        models = [sk_cluster.KMeans(k, n_init=100, tol=0, random_state=0) for k in ks]
        return 100 * timed(lambda: [model.fit(rows) for model in models], budget=0)[0]

    def cut_maps():
        for side in range(4, 9):
            model = cluster.MixedSOM(2, (side, side), n_init=10_000, random_state=0, n_jobs=1).fit(
                X
            )
            neurons = pd.DataFrame(X).groupby(model.som_.labels_).mean().to_numpy()
            yield neurons, [model.cut(k) for k in range(3, len(neurons))]

    ours, maps = timed(lambda: list(cut_maps()))
    theirs = sum(peer(neurons, range(2, len(neurons))) for neurons, _ in maps)
    restarts = sum(len(neurons) - 2 for neurons, _ in maps) / 100
    work = f"the Naples grid of maps and K, 168 meters, {restarts:.1f} million restarts"
    yield Row(work, ours, "scikit-learn*", theirs, 300, "ours includes training the maps")
    theirs += peer(X, study.scores.loc["A"].index)
    work, note = "the Naples preset, with model A too", "ours includes the maps, trees and indices"
    yield Row(work, whole, "scikit-learn*", theirs, None, note)


def bench_som():
    X, part = blobs(100_000, 24, 14)[0], 20_000

    def minisom():
        som = MiniSom(7, 7, 24, sigma=7 / 3, learning_rate=1, topology="hexagonal", random_seed=0)
        som.random_weights_init(X)
        som.train_batch_offline(X[:part], 10)
        return som

    ours, found = timed(lambda: cluster.SOM((7, 7), n_epochs=10, random_state=0, n_jobs=1).fit(X))
    theirs, expected = timed(minisom)
    excess = found.quantization_error_ / expected.quantization_error(X) - 1
    assert excess < 0.02
    note = f"quantisation error {excess:+.1%}"
    yield Row(
        "batch SOM, 7 x 7, 100,000 x 24, 10 epochs",
        ours,
        "MiniSom*",
        theirs * len(X) / part,
        200,
        note,
    )


def bench_threads():
    X, (points, labels) = series(400, 365), blobs(30_000, 24, 14)
    for work, call in {
        "DTW matrix": lambda n: metrics.dtw_matrix(X, n_jobs=n),
        "barycenter": lambda n: metrics.dtw_barycenter(X, tol=0, n_jobs=n),
        "DBA k-means": lambda n: (
            cluster.DBAKMeans(8, random_state=0, n_jobs=n).fit(X).cluster_centers_
        ),
        "silhouette": lambda n: metrics.silhouette_samples(points, labels, n_jobs=n),
        "k-means restarts": lambda n: (
            cluster.KMeans(14, n_init=4000, random_state=0, n_jobs=n).fit(points[:168]).labels_
        ),
    }.items():
        (one, expected), (two, found) = (wall(lambda n=n, call=call: call(n)) for n in (1, 2))
        np.testing.assert_array_equal(found, expected)
        yield Row(f"{work}, two threads; wall time", two, "ours on one", one, 1.8, "the same bits")
