"""The estimators."""

import fastcluster
import numpy as np
from minisom import MiniSom
from scipy.cluster.hierarchy import fcluster
from sklearn import cluster as sk_cluster
from sklearn import metrics as sk_metrics
from tslearn.clustering import TimeSeriesKMeans

from aquamotif import bicluster, cluster
from aquamotif import preprocessing as prep
from benches.interfaces.case import ONE, Case, daily, equal, inertia, over_sizes
from naive import yardstick


def minisom(X):
    som = MiniSom(
        4, 4, X.shape[1], sigma=4 / 3, learning_rate=1, topology="hexagonal", random_seed=0
    )
    som.random_weights_init(X)
    som.train_batch_offline(X, 10)
    return som


def kmeans_sweep(X, ks=range(2, 9)):
    fits = [sk_cluster.KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in ks]
    return max(fits, key=lambda labels: sk_metrics.silhouette_score(X, labels))


def bench_estimators():
    def cases(town):
        X = daily(town)
        weeks, some = X[:, : X.shape[1] // 7 * 7].reshape(len(X), -1, 7).mean(axis=2), X[:700]
        symbols, least = prep.Discretizer().fit_transform(X), max(len(X) // 35, 3)
        part = len(X) / len(some)
        TimeSeriesKMeans(2, metric="dtw", max_iter=1).fit(X[:4, :9])
        yield Case(
            "KMeans",
            lambda: cluster.KMeans(6, n_init=10, **ONE).fit(X),
            "scikit-learn",
            lambda: sk_cluster.KMeans(6, n_init=10, random_state=0).fit(X),
            inertia(X),
        )
        yield Case(
            "DBAKMeans",
            lambda: cluster.DBAKMeans(5, **ONE).fit(weeks),
            "tslearn*",
            lambda: TimeSeriesKMeans(5, metric="dtw", random_state=0).fit(weeks[:700]),
            lambda ours, theirs: f"inertia {ours.inertia_ / len(X) / theirs.inertia_ - 1:+.1%}",
            part,
        )
        yield Case(
            "SOM",
            lambda: cluster.SOM((4, 4), n_epochs=10, **ONE).fit(X).quantization_error_,
            "MiniSom*",
            lambda: minisom(some).quantization_error(some),
            lambda ours, theirs: f"quantisation error {ours / theirs - 1:+.1%}",
            part,
        )
        yield Case(
            "MixedSOM",
            lambda: cluster.MixedSOM(4, (4, 4), n_maps=1, **ONE).fit(X),
            "MiniSom, scikit-learn*",
            lambda: sk_cluster.KMeans(4, n_init=100).fit(
                minisom(some).get_weights().reshape(16, -1)
            ),
            scale=part,
        )
        yield Case(
            "Agglomerative",
            lambda: cluster.Agglomerative(6, n_jobs=1).fit(X),
            "fastcluster",
            lambda: fcluster(fastcluster.linkage_vector(X, "ward"), 6, "maxclust"),
            inertia(X),
        )
        yield Case(
            "Spectral",
            lambda: cluster.Spectral(5, **ONE).fit(weeks),
            "scikit-learn",
            lambda: sk_cluster.SpectralClustering(5, random_state=0).fit(weeks),
            inertia(weeks),
        )
        yield Case(
            "sweep",
            lambda: cluster.sweep(weeks, cluster.KMeans(n_init=3, **ONE), range(2, 9), n_jobs=1),
            "scikit-learn",
            lambda: kmeans_sweep(weeks),
        )
        yield Case("knee", lambda: cluster.knee(range(1, 51), 1 / np.arange(1, 51)))
        yield Case(
            "Coclustering",
            lambda: bicluster.Coclustering(4, **ONE).fit(X + 0.01).row_labels_,
            "scikit-learn",
            lambda: sk_cluster.SpectralCoclustering(4, random_state=0).fit(X + 0.01).row_labels_,
            lambda *both: f"adjusted Rand index {sk_metrics.adjusted_rand_score(*both):.2f}",
        )
        whole = np.maximum(symbols, 0)
        for name, miner in {
            "CCC": bicluster.CCC(least, 7, n_jobs=1),
            "CCC(max_shift=1)": bicluster.CCC(least, 7, max_shift=1, n_jobs=1),
            "CCC(max_errors=1)": bicluster.CCC(least, 7, max_errors=1, n_jobs=1),
            "Lagged": bicluster.Lagged(least, 7, n_jobs=1),
        }.items():
            yield Case(
                name,
                lambda miner=miner: len(miner.fit(whole).patterns_),
                "yardstick, exact",
                lambda: len(yardstick.mine(whole, least, 7)),
                equal if name == "CCC" else lambda ours, _: f"{ours:,} patterns",
                least=name == "CCC",
            )

    return over_sizes(cases)
