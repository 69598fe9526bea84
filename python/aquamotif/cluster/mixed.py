"""The mixed strategy of the Naples paper: a map first, then a clustering of its neurons."""

from typing import Any, Self

import numpy as np

from aquamotif._base.arrays import as_floats
from aquamotif._base.checks import check_choice, check_count
from aquamotif._base.estimators import as_seed, check_fitted, remember_columns
from aquamotif.cluster.agglomerative import LINKAGES, Agglomerative
from aquamotif.cluster.centres import (
    CentreModel,
    Floats,
    Labels,
    by_size,
    check_n_clusters,
    euclidean,
    member_means,
)
from aquamotif.cluster.kmeans import KMeans
from aquamotif.cluster.som import SOM


class MixedSOM(CentreModel):
    """Train a map, take the mean of each occupied neuron's rows, and cluster those means.

    Clusters are numbered by size. There are no more of them than occupied neurons.

    Parameters
    ----------
    n_clusters : int
    shape : (int, int)
        Of the hexagonal map.
    second : {"kmeans", "dendrogram"}
        How the neurons are clustered. Each counts once, whatever its hits.
    linkage : str
        For the dendrogram; see `Agglomerative`.
    n_maps : int
        The number of maps, of which the best is kept.
    n_init : int
        The restarts of the k-means. The paper has ten runs of 1,000.
    random_state, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The mean of each cluster's rows.
    som_ : SOM
    neuron_labels_ : ndarray of shape (rows, columns)
        Each neuron's cluster, or -1 if no row is on it.

    Examples
    --------
    >>> X = np.repeat([[0, 0], [9, 9]], [6, 4], axis=0) + np.arange(10)[:, None] / 10
    >>> MixedSOM(2, (2, 2), random_state=0).fit(X).labels_
    array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        shape: tuple[int, int] = (7, 7),
        *,
        second: str = "kmeans",
        linkage: str = "ward",
        n_maps: int = 10,
        n_init: int = 100,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.shape = shape
        self.second = second
        self.linkage = linkage
        self.n_maps = n_maps
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, of shape (n, n_features)."""
        values, self._seed = as_floats(X), as_seed(self.random_state)
        check_n_clusters(self.n_clusters, len(values))
        check_choice("linkage", self.linkage, LINKAGES)
        check_count("n_maps", self.n_maps)
        self.som_ = SOM(
            self.shape, n_init=self.n_maps, random_state=self._seed, n_jobs=self.n_jobs
        ).fit(values)
        self._occupied, self._neurons = np.unique(self.som_.labels_, return_inverse=True)
        self._means = member_means(values, self._neurons)
        remember_columns(self, X, values)
        self.labels_ = self.cut(self.n_clusters)
        self.cluster_centers_ = member_means(values, self.labels_)
        self.neuron_labels_ = np.full(self.som_.hits_.shape, -1)
        self.neuron_labels_.flat[self.som_.labels_] = self.labels_
        return self

    def cut(self, n_clusters: int, second: str | None = None) -> Labels:
        """Return the labels for another number of clusters or `second` level, from the same map."""
        check_fitted(self)
        check_choice("second", second := second or self.second, ("kmeans", "dendrogram"))
        k = min(check_n_clusters(n_clusters, len(self._neurons)), len(self._means))
        if second == "kmeans":
            model: Any = KMeans(
                k, n_init=self.n_init, tol=0, random_state=self._seed, n_jobs=self.n_jobs
            )
        else:
            model = Agglomerative(k, linkage=self.linkage)
        return by_size(model.fit(self._means).labels_[self._neurons])

    def _nearest(self, values: Floats) -> tuple[Labels, Floats]:
        """A row goes with its nearest occupied neuron, as the fitted rows did."""
        neurons = euclidean(values, self.som_.cluster_centers_[self._occupied], self.n_jobs).argmin(
            axis=1
        )
        labels = self.neuron_labels_.flat[self._occupied[neurons]]
        return labels, np.square(values - self.cluster_centers_[labels]).sum(axis=1)
