"""Spectral coclustering (Dhillon 2001), which gives each row and each column one group."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, BiclusterMixin
from sklearn.utils.extmath import randomized_svd

from aquamotif._base.arrays import as_floats, refuse_huge
from aquamotif._base.checks import check_count
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import as_seed, remember_columns
from aquamotif._base.gappy import divide
from aquamotif.cluster.centres import by_size
from aquamotif.cluster.kmeans import KMeans
from aquamotif.metrics import virtual_error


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

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cocluster `X` of shape (n_meters, n_periods)."""
        values, k, seed = (
            as_floats(X),
            check_count("n_clusters", self.n_clusters),
            as_seed(self.random_state),
        )
        refuse_huge(values, X)
        if k > sum(values.shape):
            raise InputError(
                f"n_clusters={k} is more than the rows and columns of a matrix of shape {values.shape}"
            )
        filled = marked = values
        if not (known := values >= 0).all():
            marked = np.where(known, values, np.nan)
            means = np.nan_to_num(divide(np.nansum(marked, axis=1), known.sum(axis=1)))
            filled = np.where(known, values, means[:, None])
        sums = np.concatenate([filled.sum(axis=1), filled.sum(axis=0)])
        labels, used = np.full(len(sums), -1), sums > 0
        if used.any():
            scales = np.where(used, sums, np.inf) ** -0.5
            rows, columns = np.split(scales, [len(values)])
            usual = max(int(np.ceil(np.log2(k))), 1)
            n_vectors = min(
                1
                + check_count(
                    "n_components", usual if self.n_components is None else self.n_components
                ),
                *values.shape,
            )
            left, strengths, right = randomized_svd(
                rows[:, None] * filled * columns, n_vectors, random_state=seed % 2**32
            )
            # The first pair of vectors only mirrors the sums, and one with no strength is rounding.
            telling = (np.arange(n_vectors) > 0) & (strengths > 1e-9)
            points = (scales[:, None] * np.vstack([left, right.T]) * telling)[used]
            model = KMeans(
                min(k, len(points)), n_init=self.n_init, random_state=seed, n_jobs=self.n_jobs
            )
            labels[used] = by_size(model.fit(points).labels_)
        self.row_labels_, self.column_labels_ = np.split(labels, [len(values)])
        self.rows_, self.columns_ = (
            own == np.arange(k)[:, None] for own in (self.row_labels_, self.column_labels_)
        )
        table = pd.DataFrame(
            {"n_rows": self.rows_.sum(axis=1), "n_columns": self.columns_.sum(axis=1)}
        )
        blocks = (
            marked[rows].compress(columns, axis=1)
            for rows, columns in zip(self.rows_, self.columns_, strict=True)
        )
        errors = [np.nan if np.isnan(block).all() else virtual_error(block) for block in blocks]
        self.coclusters_ = table.assign(area=table.prod(axis=1), virtual_error=errors).rename_axis(
            "cocluster"
        )
        remember_columns(self, X, values)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
