"""Spectral clustering of a full RBF graph (von Luxburg 2007)."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.base import BaseEstimator, ClusterMixin

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.arrays import as_floats, require_finite
from aquamotif._base.checks import check_choice, check_number
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import as_seed, check_fitted, remember_columns
from aquamotif._base.memory import allocate, require_memory
from aquamotif._base.threads import check_n_jobs
from aquamotif.cluster.centres import Floats, Labels, by_size, check_n_clusters
from aquamotif.cluster.kmeans import KMeans

_NEIGHBOUR = 7
"""The neighbour whose distance is a row's own bandwidth, after Zelnik-Manor and Perona 2004."""
_ROWS_FOR_A_BANDWIDTH = 1000
_NEAR_SHARE = 0.1
_LEAST_LOG_WEIGHT = -30
"""It keeps a far row in the graph, and denormal numbers out of the solvers."""
_INSTEAD = "cluster a sample, or use KMeans, which needs no matrix"
_SPARE_VECTORS = 4
"""They set the wanted eigenvalues apart from the rest, and cost no further pass over the weights."""
_MOST_PRODUCTS = 30
"""A graph that needs more is a long thin one, for which factoring is quicker."""
_RESIDUAL = 1e-3
"""Of an eigenvector, as a share of the first eigenvalue that is not wanted. Labels settle well before that."""
_SHIFT = 1e-4
"""Of the mean degree. It makes a Laplacian positive definite."""

Weights = NDArray[np.float32]


class _Spectrum(NamedTuple):
    values: Floats
    embedding: Floats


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
        values = require_finite(as_floats(X))
        self._seed = as_seed(self.random_state)
        k = check_n_clusters(self.n_clusters, len(values))
        check_choice("laplacian", self.laplacian, ("normalized", "unnormalized"))
        self._twins = _first_copies(values)
        weights = self._weights(values)
        found = None
        if self.laplacian == "normalized" and not _is_small(len(values), k):
            found = _by_products(weights, k, self._seed)
        if found is None:
            found = _by_factoring(weights, k, self.laplacian == "normalized", self._seed)
        self.eigenvalues_, self.embedding_ = found
        remember_columns(self, X, values)
        self.labels_ = self.cut(k)
        return self

    def _scales(self, values: Floats) -> Floats:
        """Return each row's bandwidth."""
        if not isinstance(self.bandwidth, str):
            return np.full(len(values), check_number("bandwidth", self.bandwidth, 1e-100, 1e100))
        check_choice("bandwidth", self.bandwidth, ("local", "global"))
        firsts, of_row = np.unique(self._twins, return_inverse=True)
        distinct = values[firsts]
        n_jobs = check_n_jobs(self.n_jobs)
        if len(distinct) == 1:
            return np.ones(len(values))
        if self.bandwidth == "local":
            rank = min(_NEIGHBOUR, max(len(distinct) // 4, 1))
            return _core.neighbour_distances(distinct, rank, n_jobs)[of_row]
        some = laid_out(distinct[:: len(distinct) // _ROWS_FOR_A_BANDWIDTH + 1])
        return np.full(len(values), np.quantile(_core.pair_distances(some, n_jobs), _NEAR_SHARE))

    def _weights(self, values: Floats) -> Weights:
        n = len(values)
        weights = allocate(n * n, np.float32, f"a graph of {n:,} rows", _INSTEAD)
        _core.log_weights(
            values, self._scales(values), _LEAST_LOG_WEIGHT, weights, check_n_jobs(self.n_jobs)
        )
        np.exp(weights, out=weights)
        weights[:: n + 1] = 0
        return weights.reshape(n, n)

    def cut(self, n_clusters: int) -> Labels:
        """Return the labels for as many or fewer clusters, from the same eigenvectors."""
        check_fitted(self)
        if check_n_clusters(n_clusters, len(self.embedding_)) > self.embedding_.shape[1]:
            raise InputError(f"this graph was fitted for up to {self.embedding_.shape[1]} clusters")
        model = KMeans(n_clusters, n_init=self.n_init, random_state=self._seed, n_jobs=self.n_jobs)
        return by_size(model.fit(self.embedding_[self._twins, :n_clusters]).labels_)


def _first_copies(values: Floats) -> Labels:
    """Return, for each row, the first that equals it."""
    # Adding 0 gives -0 the bytes of 0.
    rows = (values + 0.0).view(f"V{values.shape[1] * values.itemsize}").ravel()
    _, firsts, codes = np.unique(rows, return_index=True, return_inverse=True)
    return firsts[codes]


def _is_small(n_rows: int, k: int) -> bool:
    """Return whether all of a matrix is taken apart as quickly as an iteration finds k vectors."""
    return n_rows < max(500, 10 * k)


def _by_products(weights: Weights, k: int, seed: int) -> _Spectrum | None:
    """Find the normalised Laplacian's lowest eigenvectors by block Lanczos, unless they come slowly.

    SciPy's solvers take one vector at a time or forget their earlier ones, and so need two to five
    times the passes over the weights.
    """
    n = len(weights)
    size = k + _SPARE_VECTORS
    roots = np.sqrt(weights @ np.ones(n, np.float32)).astype(np.float64)
    most = min(_MOST_PRODUCTS, n // (2 * size))
    # Each row is a vector. The first is the lowest eigenvector, which is known.
    basis = np.empty((most * size, n))
    projected = np.zeros((most * size, most * size))
    block = np.random.default_rng(seed).standard_normal((size, n))
    block[0] = roots
    block = np.linalg.qr(block.T)[0].T
    for stop in range(size, most * size + 1, size):
        own = slice(stop - size, stop)
        basis[own] = block
        block = block - ((block / roots).astype(np.float32) @ weights) / roots
        projected[own, :stop] = block @ basis[:stop].T
        block -= projected[own, :stop] @ basis[:stop]
        values, mixes = eigh(projected[:stop, :stop], subset_by_index=(0, k))
        mixes = mixes[:, :k]
        residuals = np.linalg.norm(mixes[own].T @ block, axis=1)
        if residuals.max() <= _RESIDUAL * values[k]:
            return _Spectrum(values[:k].clip(0), (mixes.T @ basis[:stop] / roots).T)
        block -= (block @ basis[:stop].T) @ basis[:stop]
        block = np.linalg.qr(block.T)[0].T
    return None


def _by_factoring(weights: Weights, k: int, is_normalized: bool, seed: int) -> _Spectrum:
    n = len(weights)
    require_memory(2 * weights.nbytes, f"a graph of {n:,} rows", _INSTEAD)
    matrix, roots = laplacian(
        weights.astype(np.float64), is_normalized, return_diag=True, copy=False
    )
    if _is_small(n, k):
        values, vectors = eigh(matrix, subset_by_index=(0, k - 1))
    else:
        # Cholesky costs half of SciPy's own LU.
        shift = _SHIFT * matrix.diagonal().mean()
        matrix.flat[:: n + 1] += shift
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        inverse = LinearOperator(
            (n, n), partial(cho_solve, factor, check_finite=False), dtype=float
        )
        start = np.random.default_rng(seed).uniform(-1, 1, n)
        inverses, vectors = eigsh(inverse, k, v0=start, tol=1e-9)
        order = np.argsort(-inverses)
        values = 1 / inverses[order] - shift
        vectors = vectors[:, order]
    return _Spectrum(values, vectors / roots[:, None] if is_normalized else vectors)
