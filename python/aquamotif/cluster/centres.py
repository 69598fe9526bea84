"""What the estimators share whose model is a set of centres."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.arrays import as_floats, as_numbers
from aquamotif._base.checks import check_count
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import check_columns
from aquamotif._base.memory import allocate
from aquamotif._base.threads import check_n_jobs

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]


def check_n_clusters(n_clusters: object, n_rows: int) -> int:
    if (count := check_count("n_clusters", n_clusters)) > n_rows:
        raise InputError(f"n_samples={n_rows} should be >= n_clusters={count}")
    return count


def as_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Return one weight for each row, given those or one for all."""
    if sample_weight is None:
        return None
    weights = as_numbers(sample_weight, "sample_weight")
    if weights.shape not in ((), (n_rows,)):
        raise InputError(f"sample_weight must have shape ({n_rows},), and has {weights.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must be finite, and not negative")
    if not weights.any():
        raise InputError("sample_weight must have a weight above zero")
    return laid_out(np.broadcast_to(weights, n_rows), np.float64)


def euclidean(values: Floats, centres: Floats, n_jobs: int | None = None) -> Floats:
    """Return the distance from each row to each centre."""
    what = f"a matrix of {len(values):,} by {len(centres):,} distances"
    out = allocate(
        len(values) * len(centres), np.float64, what, "use predict, or take the rows in blocks"
    )
    _core.distances(
        laid_out(values, np.float64), laid_out(centres, np.float64), out, check_n_jobs(n_jobs)
    )
    return out.reshape(len(values), len(centres))


def member_means(values: Floats, labels: Labels, weights: Floats | None = None) -> Floats:
    """Return the mean of each cluster, for clusters numbered from 0 without a hole."""
    weights = np.ones(len(values)) if weights is None else weights
    sums = np.transpose([np.bincount(labels, column * weights) for column in values.T])
    return sums / np.bincount(labels, weights)[:, None]


def by_size(labels: NDArray[Any]) -> Labels:
    """Number clusters from 0, the largest first, and equal ones by their first rows."""
    _, firsts, codes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes))).astype(np.int64)[codes]


class CentreModel(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator, ABC
):
    """An estimator that labels new rows by their nearest of `cluster_centers_`."""

    cluster_centers_: Floats
    n_jobs: int | None

    @abstractmethod
    def fit(self, X: Any, y: Any = None) -> Any: ...

    def _checked(self, X: Any) -> Floats:
        check_columns(self, X, values := as_floats(X))
        return values

    def _distances(self, values: Floats) -> Floats:
        return euclidean(values, self.cluster_centers_, self.n_jobs)

    def _nearest(self, values: Floats) -> tuple[Labels, Floats]:
        centres = laid_out(self.cluster_centers_, np.float64)
        labels, costs, *_ = _core.assign(values, centres, False, check_n_jobs(self.n_jobs))
        return labels.astype(np.int64), costs

    def predict(self, X: Any) -> Labels:
        """Return each row's nearest centre."""
        return self._nearest(self._checked(X))[0]

    def transform(self, X: Any) -> Floats:
        """Return each row's distance to each centre."""
        return self._distances(self._checked(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the summed squared distances to the nearest centres, each times its weight."""
        costs = self._nearest(self._checked(X))[1]
        weights = as_weights(sample_weight, len(costs))
        return -float(costs.sum() if weights is None else costs @ weights)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)
