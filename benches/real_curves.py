"""Clustering real curves.

Days are Alicante's measured days of 24 hours, and years are its homes by day. It runs if
AQUAMOTIF_DATA names a folder with swm_trialA.zip.
"""

import time

import fastcluster
import numpy as np
from sklearn import cluster as sk_cluster
from tslearn.clustering import TimeSeriesKMeans

from aquamotif import cluster
from benches import real
from benches.harness import Row, added_memory, race
from benches.kernels import ONE, kmeans_row

N_SEEDS = 10


def bench_kmeans():
    if not real.are_at_hand():
        return
    for name, X, target in ("days", real.day_curves(), 6), ("years", real.year_curves(), 4):
        work = f"k-means of {len(X):,} {name}, K = 14, 10 starts"
        yield kmeans_row(work, X, target, n_seeds=5, n_clusters=14, n_init=10)


def bench_ward():
    if not real.are_at_hand():
        return
    X = real.day_curves()[:9000]

    def ours():
        return cluster.Agglomerative(8, n_jobs=1).fit(X).linkage_

    peers = {
        "fastcluster, `linkage`": lambda: fastcluster.linkage(X, "ward"),
        "fastcluster, `linkage_vector`": lambda: fastcluster.linkage_vector(X, "ward"),
    }
    times = race(ours, peers)
    # Equal days can be merged in any order, which changes some small heights.
    np.testing.assert_allclose(times.found[-100:, 2], times.expected[-100:, 2], rtol=0.02)
    yield times.row("Ward tree of 9,000 days", 2.5, f"adds {added_memory(ours):.0f} MB")


def bench_spectral():
    if not real.are_at_hand():
        return
    X = real.day_curves()[:5000]
    # The peer's default of 1 takes no account of the scale of the rows.
    gamma = 1 / (2 * X.var(axis=0).sum())
    peers = {
        f"scikit-learn, {solver}": lambda solver=solver: sk_cluster.SpectralClustering(
            8, gamma=gamma, eigen_solver=solver, random_state=0
        ).fit(X)
        for solver in ("arpack", "lobpcg")
    }
    times = race(lambda: cluster.Spectral(8, **ONE).fit(X), peers)
    note = "ours gives each row its own bandwidth, so the clusters differ"
    yield times.row("spectral clustering of 5,000 days, K = 8", 5, note)


def bench_dba_kmeans():
    if not real.are_at_hand():
        return
    X = real.day_curves()[:300]
    TimeSeriesKMeans(2, metric="dtw", max_iter=1).fit(X[:4])
    seeds = range(N_SEEDS)
    began = time.process_time()
    found = [cluster.DBAKMeans(6, random_state=seed, n_jobs=1).fit(X) for seed in seeds]
    between = time.process_time()
    expected = [TimeSeriesKMeans(6, metric="dtw", random_state=seed).fit(X) for seed in seeds]
    theirs = time.process_time() - between
    excess = sum(fit.inertia_ for fit in found) / sum(fit.inertia_ * len(X) for fit in expected) - 1
    assert excess < 0.02
    work = f"DBA k-means of 300 days, K = 6, {N_SEEDS} seeds"
    yield Row(work, between - began, "tslearn", theirs, None, f"mean inertia {excess:+.1%}")
