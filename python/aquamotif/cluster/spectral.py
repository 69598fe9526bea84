"""Spectral clustering of a full RBF graph (von Luxburg 2007), by SciPy's eigensolvers."""

from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.base import BaseEstimator, ClusterMixin

from aquamotif._base.arrays import as_floats
from aquamotif._base.checks import check_choice, check_number
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import as_seed, check_fitted, remember_columns
from aquamotif._base.memory import require_memory
from aquamotif.cluster.centres import Floats, Labels, by_size, check_n_clusters, euclidean
from aquamotif.cluster.kmeans import KMeans

_NEIGHBOUR = 7
"""The neighbour whose distance is a row's own bandwidth, after Zelnik-Manor and Perona 2004."""


class Spectral(ClusterMixin, BaseEstimator):
    """k-means on the lowest eigenvectors of a graph's Laplacian.

    Clusters are numbered by size. Equal rows are never split, so there may be fewer than asked for.

    Parameters
    ----------
    n_clusters : int
    laplacian : {"normalized", "unnormalized"}
        The second is the Shanghai paper's L = D - W.
    bandwidth : {"local", "global"} or float
        The s in the weights exp(-d^2 / s^2). "global" is the distance that a tenth of the
        pairs of distinct rows are within. "local" gives each row its own, which follows curved and uneven clusters.
    n_init, random_state, n_jobs
        For the k-means.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
    embedding_ : ndarray of shape (n, n_clusters)
    eigenvalues_ : ndarray of shape (n_clusters,)

    Examples
    --------
    >>> Spectral(2, random_state=0).fit([[0], [1], [2], [30], [31]]).labels_
    array([0, 0, 0, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        laplacian: str = "normalized",
        bandwidth: str | float = "local",
        n_init: int = 10,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.laplacian = laplacian
        self.bandwidth = bandwidth
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, of shape (n, n_features)."""
        values, self._seed = as_floats(X), as_seed(self.random_state)
        n, k = len(values), check_n_clusters(self.n_clusters, len(values))
        check_choice("laplacian", self.laplacian, ("normalized", "unnormalized"))
        require_memory(
            32 * n**2,
            f"a graph of {n:,} rows",
            "cluster a sample, or use KMeans, which needs no matrix",
        )
        distances = euclidean(values, values, self.n_jobs)
        self._twins = (distances == 0).argmax(axis=1)
        normed = self.laplacian == "normalized"
        matrix, degrees = laplacian(
            self._weights(distances), normed=normed, return_diag=True, copy=False
        )
        if n < max(500, 10 * k):
            self.eigenvalues_, vectors = eigh(matrix, subset_by_index=(0, k - 1))
        else:
            start = np.random.default_rng(self._seed).uniform(-1, 1, n)
            # Shifted, the matrix is positive definite, and Cholesky costs half of SciPy's own LU.
            shift = 1e-4 * matrix.diagonal().mean()
            matrix.flat[:: n + 1] += shift
            factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
            inverse = LinearOperator(
                (n, n), partial(cho_solve, factor, check_finite=False), dtype=float
            )
            found, vectors = eigsh(inverse, k, v0=start, tol=1e-9)
            found = 1 / found - shift
            self.eigenvalues_, vectors = np.sort(found), vectors[:, np.argsort(found)]
        self.embedding_ = vectors / degrees[:, None] if normed else vectors
        remember_columns(self, X, values)
        self.labels_ = self.cut(k)
        return self

    def _weights(self, distances: Floats) -> Floats:
        distinct = np.flatnonzero(self._twins == np.arange(len(distances)))
        scales = np.ones(len(distances))
        if not isinstance(self.bandwidth, str):
            scales *= check_number("bandwidth", self.bandwidth, 1e-100, 1e100)
        else:
            check_choice("bandwidth", self.bandwidth, ("local", "global"))
            if len(distinct) > 1 and self.bandwidth == "local":
                rank = min(_NEIGHBOUR, max(len(distinct) // 4, 1))
                scales = np.partition(distances[:, distinct], rank, axis=1)[:, rank]
            elif len(distinct) > 1:
                some = distinct[:: len(distinct) // 1000 + 1]
                scales *= np.quantile(
                    distances[np.ix_(some, some)][np.triu_indices(len(some), 1)], 0.1
                )
        with np.errstate(over="ignore"):
            distances *= distances
            distances /= -scales
            distances /= scales[:, None]
        # The floor keeps a far row in the graph, and denormal numbers out of the solver.
        return np.exp(np.maximum(distances, -30, out=distances), out=distances)

    def cut(self, n_clusters: int) -> Labels:
        """Return the labels for as many or fewer clusters, from the same eigenvectors."""
        check_fitted(self)
        if check_n_clusters(n_clusters, len(self.embedding_)) > self.embedding_.shape[1]:
            raise InputError(f"this graph was fitted for up to {self.embedding_.shape[1]} clusters")
        model = KMeans(n_clusters, n_init=self.n_init, random_state=self._seed, n_jobs=self.n_jobs)
        return by_size(model.fit(self.embedding_[self._twins, :n_clusters]).labels_)
