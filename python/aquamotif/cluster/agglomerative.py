"""Agglomerative clustering."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.arrays import as_floats, as_numbers, require_finite
from aquamotif._base.checks import check_choice
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import check_fitted, remember_columns
from aquamotif._base.memory import require_memory
from aquamotif._base.threads import check_n_jobs
from aquamotif.cluster.centres import Floats, Labels, by_size, check_n_clusters
from aquamotif.metrics import dtw_matrix
from aquamotif.metrics.warping import check_radius

LINKAGES = "ward", "average", "complete", "centroid"


class Agglomerative(ClusterMixin, BaseEstimator):
    """Merge the two nearest clusters until one is left, and cut that tree.

    Clusters are numbered by size. Equal rows are never split, so there may be fewer than asked for.
    Ward and centroid linkage take memory in proportion to the rows, unless the metric is DTW. The
    others hold the distances of all pairs.

    Parameters
    ----------
    n_clusters : int
    linkage : {"ward", "average", "complete", "centroid"}
    metric : {"euclidean", "cosine", "dtw"}
        Ward and centroid linkage take the chord between unit vectors for the cosine, and treat DTW
        as if it were Euclidean. An all-zero row is at right angles to every other.
    radius : int, optional
        For DTW.
    n_jobs : int, optional
        Threads; by default one for each core.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
    linkage_ : ndarray of shape (n - 1, 4)
        The tree in SciPy's form, as its ``dendrogram`` takes it.

    Examples
    --------
    >>> tree = Agglomerative(2).fit([[0], [1], [3], [20], [21]])
    >>> tree.labels_, tree.cut(3)
    (array([0, 0, 0, 1, 1]), array([0, 0, 2, 1, 1]))
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        linkage: str = "ward",
        metric: str = "euclidean",
        radius: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.radius = radius
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, distances: Floats | None = None) -> Self:
        """Build the tree of the rows of `X`, from their condensed `distances` if those are at hand."""
        values = require_finite(as_floats(X))
        check_choice("linkage", self.linkage, LINKAGES)
        check_choice("metric", self.metric, ("euclidean", "cosine", "dtw"))
        check_n_clusters(self.n_clusters, len(values))
        check_n_jobs(self.n_jobs)
        if check_radius(self.radius) is not None and self.metric != "dtw":
            raise InputError("radius is for metric='dtw'")
        if distances is not None and np.shape(distances) != (len(values) * (len(values) - 1) // 2,):
            raise InputError("distances must have one value for each pair of rows")
        self.linkage_ = self._tree(values, distances).reshape(-1, 4)
        remember_columns(self, X, values)
        self.labels_ = self.cut(self.n_clusters)
        return self

    def _tree(self, values: Floats, distances: Floats | None) -> Floats:
        n_jobs = check_n_jobs(self.n_jobs)
        if self.metric == "cosine":
            lengths = np.linalg.norm(values, axis=1, keepdims=True)
            values = np.hstack([values / np.where(lengths > 0, lengths, 1), lengths == 0])
        takes_chords = self.metric == "cosine" and self.linkage in ("ward", "centroid")
        if distances is None and (self.metric == "euclidean" or takes_chords):
            if _core.needs_matrix(self.linkage, *values.shape):
                _require_matrices(1, len(values))
            return _core.tree_of_rows(values, self.linkage, n_jobs)
        # The core works on a copy.
        _require_matrices(2, len(values))
        if distances is None and self.metric == "dtw":
            distances = dtw_matrix(values, None, self.radius, n_jobs, condensed=True)
        elif distances is None:
            distances = _core.pair_distances(values, n_jobs)
            distances *= distances
            distances /= 2
        pairs = laid_out(as_numbers(distances, "distances"), np.float64)
        return _core.tree_of_distances(pairs, len(values), self.linkage)

    def cut(self, n_clusters: int) -> Labels:
        """Return the labels for another number of clusters, from the same tree."""
        check_fitted(self)
        n = len(self.linkage_) + 1
        n_merges = max(
            n - check_n_clusters(n_clusters, n), int((self.linkage_[:, 2].cumsum() == 0).sum())
        )
        # Going by the order of the merges, not their heights, also serves centroid trees, whose heights can fall.
        parents = np.arange(2 * n - 1)
        parents[self.linkage_[:n_merges, :2].astype(np.intp)] = n + np.arange(n_merges)[:, None]
        for _ in range(n.bit_length()):
            parents = parents[parents]
        return by_size(parents[:n])


def _require_matrices(count: int, n_rows: int) -> None:
    n_pairs = n_rows * (n_rows - 1) // 2
    require_memory(
        count * n_pairs * np.dtype(np.float64).itemsize,
        f"a tree of {n_rows:,} rows",
        "cluster a sample, or use Ward's linkage, KMeans, DBAKMeans or MixedSOM, which need no matrix",
    )
