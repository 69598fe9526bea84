"""Indices of how well some labels partition the rows of a matrix."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.arrays import as_floats
from aquamotif._base.checks import check_choice, check_count
from aquamotif._base.errors import InputError
from aquamotif._base.threads import check_n_jobs
from aquamotif.metrics.warping import as_series, check_radius


def as_labels(labels: Any) -> NDArray[np.int64]:
    """Return labels of any type as integers."""
    names = np.asarray(labels)
    if names.ndim == 2 and names.shape[1] == 1:
        names = names[:, 0]
    if names.ndim != 1:
        raise InputError(
            f"there must be one label for each row, and the labels have shape {names.shape}"
        )
    if names.dtype.kind in "iub":
        return laid_out(names, np.int64)
    import pandas as pd

    codes = pd.factorize(names)[0]
    if (codes < 0).any():
        raise InputError(
            f"row {codes.argmin()} has no label; leave out the rows that were set aside"
        )
    return laid_out(codes, np.int64)


class Validity(NamedTuple):
    """The indices of the clusters that are large enough, with how many clusters and rows those are."""

    ssw: float
    ssb: float
    calinski_harabasz: float
    davies_bouldin: float
    n_clusters: int
    n_rows: int


def _dispersion(
    X: Any, labels: Any, size: int, n_jobs: int | None, second_pass: bool = False
) -> Any:
    least = check_count("min_cluster_size", size)
    return _core.dispersion(
        as_floats(X), as_labels(labels), least, second_pass, check_n_jobs(n_jobs)
    )


def validity(X: Any, labels: Any, min_cluster_size: int = 1, n_jobs: int | None = None) -> Validity:
    """Return SSW, SSB, Calinski-Harabasz and Davies-Bouldin at once.

    Parameters
    ----------
    X : array of shape (n, n_features)
    labels : array of shape (n,)
    min_cluster_size : int
        Smaller clusters are left out, and N, K and the overall mean are those of the other rows.
        The Naples paper uses 6.
    n_jobs : int, optional
        Threads; by default one for each core.

    Examples
    --------
    >>> validity([[0], [2], [10], [12], [99]], [0, 0, 1, 1, 2], min_cluster_size=2)
    Validity(ssw=4.0, ssb=100.0, calinski_harabasz=50.0, davies_bouldin=0.2, n_clusters=2, n_rows=4)
    """
    return Validity(*_dispersion(X, labels, min_cluster_size, n_jobs, True))


def calinski_harabasz_score(
    X: Any, labels: Any, min_cluster_size: int = 1, n_jobs: int | None = None
) -> float:
    """Return (SSB / (K - 1)) / (SSW / (N - K)); higher is better. See `validity`.

    It is NaN below two clusters or with a cluster for each row, and infinite if SSW alone is 0.
    """
    return _dispersion(X, labels, min_cluster_size, n_jobs)[2]


def davies_bouldin_score(
    X: Any, labels: Any, min_cluster_size: int = 1, n_jobs: int | None = None
) -> float:
    """Return the mean of each cluster's worst ratio of spreads to distance; lower is better. See `validity`.

    It is NaN below two clusters, and infinite if two centres coincide.
    """
    return _dispersion(X, labels, min_cluster_size, n_jobs, True)[3]


def ssw(X: Any, labels: Any, min_cluster_size: int = 1, n_jobs: int | None = None) -> float:
    """Return the summed squared distances from the rows to their clusters' centres. See `validity`."""
    return _dispersion(X, labels, min_cluster_size, n_jobs)[0]


def ssb(X: Any, labels: Any, min_cluster_size: int = 1, n_jobs: int | None = None) -> float:
    """Return the summed squared distances from the rows' centres to the overall mean. See `validity`."""
    return _dispersion(X, labels, min_cluster_size, n_jobs)[1]


def _silhouettes(
    X: Any, labelings: Iterable[Any], metric: str, n_jobs: int | None, radius: int | None
) -> list[NDArray[np.float64]]:
    check_choice("metric", metric, ("euclidean", "dtw", "precomputed"))
    if radius is not None and metric != "dtw":
        raise InputError("radius is for metric='dtw'")
    series = as_series(X) if metric == "dtw" else as_floats(X)
    if metric == "precomputed" and isinstance(series, np.ndarray):
        square = len(series) == series.shape[1]
        if not square or series.min() < 0 or np.abs(series.diagonal()).max() > 1e-6:
            raise InputError(
                "precomputed distances must be square, 0 on the diagonal and never negative"
            )
    return _core.silhouettes(
        series, list(map(as_labels, labelings)), metric, check_radius(radius), check_n_jobs(n_jobs)
    )


def silhouette_samples(
    X: Any,
    labels: Any,
    metric: str = "euclidean",
    n_jobs: int | None = None,
    *,
    radius: int | None = None,
) -> NDArray[np.float64]:
    """Return each row's silhouette, from -1 to 1; 0 for a row in a cluster of its own.

    Memory grows with the rows, never with their pairs.

    Parameters
    ----------
    X : array of shape (n, n_features)
        For ``"dtw"``, anything that `dtw_matrix` takes; for ``"precomputed"``, shape (n, n).
    labels : array of shape (n,)
        With at least two clusters.
    metric : {"euclidean", "dtw", "precomputed"}
    n_jobs : int, optional
        Threads; by default one for each core.
    radius : int, optional
        For ``"dtw"``.
    """
    (scores,) = _silhouettes(X, [labels], metric, n_jobs, radius)
    if np.isnan(scores[0]):
        raise InputError("a silhouette needs at least two clusters, and there is one")
    return scores


def silhouette_score(
    X: Any,
    labels: Any,
    metric: str = "euclidean",
    n_jobs: int | None = None,
    *,
    radius: int | None = None,
) -> float:
    """Return the mean of `silhouette_samples`.

    Examples
    --------
    >>> round(silhouette_score([[0], [1], [10], [11]], ["a", "a", "b", "b"]), 2)
    0.9
    """
    return float(silhouette_samples(X, labels, metric, n_jobs, radius=radius).mean())


def silhouette_scores(
    X: Any,
    labelings: Iterable[Any],
    metric: str = "euclidean",
    n_jobs: int | None = None,
    *,
    radius: int | None = None,
) -> NDArray[np.float64]:
    """Return the `silhouette_score` of each labeling, for the price of one set of distances.

    A labeling with one cluster scores NaN.
    """
    return np.array(
        [scores.mean() for scores in _silhouettes(X, labelings, metric, n_jobs, radius)]
    )
