"""Spectral coclustering (Dhillon 2001), which gives each row and each column one group."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, BiclusterMixin
from sklearn.utils.extmath import randomized_svd

from aquamotif._base.arrays import as_floats, refuse_huge
from aquamotif._base.checks import check_count
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import as_seed, remember_columns
from aquamotif._base.gappy import Flags, Floats, divide
from aquamotif.cluster.centres import by_size
from aquamotif.cluster.kmeans import KMeans
from aquamotif.metrics import virtual_error

_LEAST_STRENGTH = 1e-6
"""A weaker pair of vectors is rounding. The strongest has 1."""
_MOST_FOR_A_PRODUCT = 700
"""With no more rows or columns than this, the matrix times itself is the quickest to take apart."""


class Placing(NamedTuple):
    """Where the singular vectors put the rows, and then the columns. It serves any number of clusters."""

    is_used: Flags
    """Which of them are not all zeros."""
    points: Floats
    """A row for each of those, and a column for each vector."""

    @classmethod
    def of(cls, values: Floats, n_components: int, seed: int) -> "Placing":
        if not (is_known := values >= 0).all():
            means = np.nan_to_num(divide(values.sum(axis=1, where=is_known), is_known.sum(axis=1)))
            values = np.where(is_known, values, means[:, None])
        sums = np.concatenate([values.sum(axis=1), values.sum(axis=0)])
        is_used = sums > 0
        scales = np.where(is_used, sums, np.inf) ** -0.5
        scaled = values * scales[len(values) :]
        scaled *= scales[: len(values), None]
        vectors = _singular_vectors(scaled, min(1 + n_components, *values.shape), seed)
        # The first pair of vectors only mirrors the sums.
        telling = vectors[:, 1:] if vectors.shape[1] > 1 else 0 * vectors
        return cls(is_used, (scales[:, None] * telling)[is_used])


def _singular_vectors(matrix: Floats, count: int, seed: int) -> Floats:
    """Return the left vectors above the right ones, the strongest first."""
    if min(matrix.shape) > _MOST_FOR_A_PRODUCT:
        left, strengths, right = randomized_svd(matrix, count, random_state=seed % 2**32)
        return np.vstack([left, right.T]) * (strengths > _LEAST_STRENGTH)
    is_tall = len(matrix) >= matrix.shape[1]
    tall = matrix if is_tall else matrix.T
    width = tall.shape[1]
    squares, short = eigh(
        tall.T @ tall, subset_by_index=(width - count, width - 1), check_finite=False
    )
    strengths = np.sqrt(squares[::-1].clip(0))
    short = short[:, ::-1] * (strengths > _LEAST_STRENGTH)
    long = tall @ short / np.maximum(strengths, _LEAST_STRENGTH)
    return np.vstack([long, short] if is_tall else [short, long])


def _error_of(block: Floats) -> float:
    is_known = block >= 0
    if not is_known.any():
        return np.nan
    return virtual_error(block if is_known.all() else np.where(is_known, block, np.nan))


class Coclustering(BiclusterMixin, BaseEstimator):
    """Pair groups of rows with the groups of columns in which they are high.

    The method is that of scikit-learn's ``SpectralCoclustering``, which cannot take a row or column
    of zeros. Here those get the label -1. A gap (NaN or negative) counts as its row's mean.

    Parameters
    ----------
    n_clusters : int
    n_components : int, optional
        The singular vectors that place the rows and columns. By default Dhillon's log2 of
        `n_clusters`; equally distinct coclusters need one less than their number.
    n_init, random_state, n_jobs
        For the k-means.

    Attributes
    ----------
    row_labels_, column_labels_ : ndarray
        Coclusters are numbered by size.
    rows_, columns_ : ndarray of bool, with a row for each cocluster
    coclusters_ : DataFrame
        Each one's `n_rows`, `n_columns`, `area` and `virtual_error`.

    Examples
    --------
    >>> model = Coclustering(2, random_state=0).fit([[4, 3, 0], [3, 4, 1], [0, 0, 0], [0, 1, 4]])
    >>> model.row_labels_, model.column_labels_
    (array([ 0,  0, -1,  1]), array([0, 0, 1]))
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        n_components: int | None = None,
        n_init: int = 10,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, placing: Placing | None = None) -> Self:
        """Cocluster `X` of shape (n_meters, n_periods), from its `placing` if that is at hand."""
        values = as_floats(X)
        k = check_count("n_clusters", self.n_clusters)
        refuse_huge(values, X)
        if k > sum(values.shape):
            raise InputError(
                f"n_clusters={k} is more than the rows and columns of a matrix of shape {values.shape}"
            )
        usual = max(int(np.ceil(np.log2(k))), 1)
        n_components = check_count(
            "n_components", usual if self.n_components is None else self.n_components
        )
        seed = as_seed(self.random_state)
        if placing is None:
            placing = Placing.of(values, n_components, seed)
        labels = np.full(len(placing.is_used), -1)
        if placing.is_used.any():
            points = placing.points[:, :n_components]
            model = KMeans(
                min(k, len(points)), n_init=self.n_init, random_state=seed, n_jobs=self.n_jobs
            )
            labels[placing.is_used] = by_size(model.fit(points).labels_)
        self.row_labels_, self.column_labels_ = np.split(labels, [len(values)])
        self.rows_ = self.row_labels_ == np.arange(k)[:, None]
        self.columns_ = self.column_labels_ == np.arange(k)[:, None]
        n_rows = self.rows_.sum(axis=1)
        n_columns = self.columns_.sum(axis=1)
        columns = {
            "n_rows": n_rows,
            "n_columns": n_columns,
            "area": n_rows * n_columns,
            "virtual_error": [
                _error_of(values[np.ix_(*own)])
                for own in zip(self.rows_, self.columns_, strict=True)
            ],
        }
        self.coclusters_ = pd.DataFrame(columns, pd.RangeIndex(k, name="cocluster"))
        remember_columns(self, X, values)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
