"""Distances, indices and clustering, on generated curves.

A peer marked * is timed on a part of the work and scaled up by its count of pairs, restarts or rows.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
from dtaidistance import dtw as dtaidistance
from minisom import MiniSom
from sklearn import cluster as sk_cluster
from sklearn import metrics as sk_metrics
from tslearn.barycenters import dtw_barycenter_averaging
from tslearn.clustering import TimeSeriesKMeans

import aquamotif as am
from aquamotif import bicluster, cluster, metrics
from benches.harness import Row, race, timed, unstudied
from naive import workloads

ONE = {"random_state": 0, "n_jobs": 1}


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
        X = series(n, length)
        window = None if radius is None else radius + 1
        peer = partial(dtaidistance.distance_matrix_fast, X[:part], window=window, parallel=False)
        peers = {
            "dtaidistance*": partial(peer, use_pruning=False),
            "dtaidistance*, pruning": partial(peer, use_pruning=True),
        }
        times = race(partial(metrics.dtw_matrix, X, radius=radius, n_jobs=1), peers)
        expected = peers["dtaidistance*"]()
        np.testing.assert_allclose(times.found[:part, :part], expected, atol=1e-9)
        work = f"DTW matrix, {n:,} x {length}" + (f", radius {radius}" if radius else "")
        yield times.row(work, 35, "equal", n * (n - 1) / (part * (part - 1)))


def bench_dtw_pair():
    for length in 24, 365, 8760:
        a, b = np.random.default_rng(0).random((2, length))
        peer = partial(dtaidistance.distance_fast, a, b, use_pruning=False)
        times = race(partial(metrics.dtw, a, b), {"dtaidistance": peer})
        np.testing.assert_allclose(times.found, times.expected)
        yield times.row(f"DTW, one pair of {length:,}", 1, "equal")


def bench_barycenter():
    X = series(150, 365)
    times = race(
        lambda: metrics.dtw_barycenter(X, max_iter=10, tol=0, n_jobs=1),
        {"tslearn": lambda: dtw_barycenter_averaging(X, max_iter=10, tol=0)},
    )
    np.testing.assert_allclose(times.found, times.expected[:, 0], atol=1e-9)
    yield times.row("barycenter, 150 x 365, 10 iterations", 45, "equal")


def bench_dba_kmeans():
    X = series(728, 365)
    TimeSeriesKMeans(2, metric="dtw", max_iter=1).fit(X[:4, :9])
    times = race(
        lambda: cluster.DBAKMeans(14, **ONE).fit(X),
        {"tslearn": lambda: TimeSeriesKMeans(14, metric="dtw", random_state=0).fit(X)},
    )
    excess = times.found.inertia_ / (times.expected.inertia_ * len(X)) - 1
    assert excess < 0.02
    yield times.row("DBA k-means, 728 x 365, K = 14", 70, f"inertia {excess:+.1%}")


def bench_indices():
    cases = [("silhouette_score", 20_000, 24, 14)]
    for name in "calinski_harabasz_score", "davies_bouldin_score":
        cases += [(name, 1_000_000, 24, 14), (name, 168, 12, 31)]
    for name, n, width, k in cases:
        data = blobs(n, width, k)
        peer = partial(getattr(sk_metrics, name), *data)
        times = race(partial(getattr(metrics, name), *data, n_jobs=1), {"scikit-learn": peer})
        np.testing.assert_allclose(times.found, times.expected, rtol=1e-6)
        yield times.row(f"`{name}`, {n:,} x {width}, K = {k}", 8, "equal")


def kmeans_row(work, X, target, n_seeds=1, **settings):
    """The times are of one fit, as the mean over some seeds, since their iterations differ."""

    def inertia(model, **own):
        fits = [model(**settings, **own, random_state=seed).fit(X) for seed in range(n_seeds)]
        return sum(fit.inertia_ for fit in fits)

    peers = {
        f"scikit-learn, {name}": partial(inertia, sk_cluster.KMeans, algorithm=name.lower())
        for name in ("Lloyd", "Elkan")
    }
    times = race(partial(inertia, cluster.KMeans, n_jobs=1), peers)
    excess = times.found / times.expected - 1
    assert excess < 0.02
    note = f"inertia {excess:+.1%}"
    return Row(work, times.ours / n_seeds, times.peer, times.theirs / n_seeds, target, note)


def bench_kmeans():
    work = "k-means, 1,000,000 x 24, K = 14, 20 iterations"
    yield kmeans_row(work, blobs(1_000_000, 24, 30)[0], 2, n_clusters=14, max_iter=20, tol=0)
    work = "k-means, only 49 x 12, K = 31, 1,000 restarts"
    yield kmeans_row(work, blobs(49, 12, 5)[0], 270, n_clusters=31, n_init=1000)


def bench_coclustering():
    X = series(5000, 365) + 0.01
    peers = {
        f"scikit-learn, {method}": partial(
            sk_cluster.SpectralCoclustering(8, svd_method=method, random_state=0).fit, X
        )
        for method in ("randomized", "arpack")
    }
    times = race(partial(bicluster.Coclustering(8, **ONE).fit, X), peers)
    labels = times.found.row_labels_, times.expected.row_labels_
    note = f"adjusted Rand index {sk_metrics.adjusted_rand_score(*labels):.2f}"
    yield times.row("coclustering, 5,000 x 365, 8 coclusters", None, note)


def bench_shapes():
    """The preset starts each K from the last. Its peer is the same fits, each from its own seeds."""
    readings = am.datasets.make_town(700, fault_share=0).readings
    ours, study = timed(lambda: am.shape_clusters(readings, preset="paper", n_jobs=1))
    X, ks = study.members.to_numpy(), study.scores.index
    theirs, inertias = timed(lambda: [cluster.DBAKMeans(k, **ONE).fit(X).inertia_ for k in ks])
    excess = (study.scores["sse"] / inertias).mean() - 1
    note = f"ours includes the trees and indices; inertia {excess:+.1%}"
    work = f"the paper's shapes, 700 meters, K up to {max(ks)}"
    yield Row(work, ours, "`DBAKMeans` for each K", theirs, 3, note)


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
    yield Row(work, ours, "scikit-learn*", theirs, 270, "ours includes training the maps")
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

    times = race(partial(cluster.SOM((7, 7), n_epochs=10, **ONE).fit, X), {"MiniSom*": minisom})
    excess = times.found.quantization_error_ / times.expected.quantization_error(X) - 1
    assert excess < 0.02
    note = f"quantisation error {excess:+.1%}"
    yield times.row("batch SOM, 7 x 7, 100,000 x 24, 10 epochs", 200, note, len(X) / part)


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
        times = race(partial(call, 2), {"ours on one": partial(call, 1)}, time.perf_counter, 2)
        np.testing.assert_array_equal(times.found, times.expected)
        yield times.row(f"{work}, two threads; wall time", 1.8, "the same bits")
