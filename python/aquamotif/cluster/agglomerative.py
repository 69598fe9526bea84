"""Agglomerative clustering, by SciPy's linkage."""

from typing import Any, Self

import numpy as np
from scipy.cluster import hierarchy
from sklearn.base import BaseEstimator, ClusterMixin

from aquamotif._base.arrays import as_floats, require_finite
from aquamotif._base.checks import check_choice
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import check_fitted, remember_columns
from aquamotif._base.memory import require_memory
from aquamotif._base.threads import check_n_jobs
from aquamotif.cluster.centres import Floats, Labels, by_size, check_n_clusters, euclidean
from aquamotif.metrics import dtw_matrix
from aquamotif.metrics.warping import check_radius

LINKAGES = "ward", "average", "complete", "centroid"


class Agglomerative(ClusterMixin, BaseEstimator):
    """Merge the two nearest clusters until one is left, and cut that tree.

    Clusters are numbered by size. Equal rows are never split, so there may be fewer than asked for.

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
        Threads for DTW.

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
        require_memory(
            9 * len(values) ** 2, f"a tree of {len(values):,} rows",
            "cluster a sample, or use KMeans, DBAKMeans or MixedSOM, which need no matrix",
        )  # fmt: skip
        if distances is not None and np.shape(distances) != (len(values) * (len(values) - 1) // 2,):
            raise InputError("distances must have one value for each pair of rows")
        self.linkage_ = np.empty((0, 4))
        if len(values) > 1:
            self.linkage_ = hierarchy.linkage(
                self._distances(values) if distances is None else distances, self.linkage
            )
        remember_columns(self, X, values)
        self.labels_ = self.cut(self.n_clusters)
        return self

    def _distances(self, values: Floats) -> Floats:
        if self.metric == "dtw":
            return dtw_matrix(values, None, self.radius, self.n_jobs, condensed=True)
        if self.metric == "euclidean":
            return _pairs(values, self.n_jobs)
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        units = np.hstack([values / np.where(lengths > 0, lengths, 1), lengths == 0])
        chords = _pairs(units, self.n_jobs)
        return chords if self.linkage in ("ward", "centroid") else np.square(chords, out=chords) / 2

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


def _pairs(values: Floats, n_jobs: int | None) -> Floats:
    """Return the condensed Euclidean distances."""
    pairs, done = np.empty(len(values) * (len(values) - 1) // 2), 0
    for first in range(0, len(values), 128):
        for at, row in enumerate(euclidean(values[first : first + 128], values[first:], n_jobs)):
            later = row[at + 1 :]
            pairs[done : (done := done + len(later))] = later
    return pairs
