"""Comparing clusterers over the number of clusters."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from aquamotif._base.arrays import as_floats, as_numbers, require_finite
from aquamotif._base.checks import check_choice, check_counts
from aquamotif._base.errors import InputError
from aquamotif._base.progress import track
from aquamotif.cluster.agglomerative import Agglomerative
from aquamotif.cluster.centres import Floats, Labels, check_n_clusters
from aquamotif.metrics import dtw_matrix, silhouette_scores, validity
from aquamotif.metrics.indices import as_labels


def knee(ks: Iterable[int], costs: Iterable[float]) -> int | None:
    """Return the K after which a falling cost gains little, by the Kneedle method, or None.

    Examples
    --------
    >>> knee([1, 2, 3, 4, 5, 6], [100, 55, 12, 10, 9, 8])
    3
    """
    from kneed import KneeLocator

    counts = check_counts("ks", ks, 0)
    values = as_numbers(list(costs) if isinstance(costs, Iterable) else costs, "costs")
    if values.shape != (len(counts),) or np.isinf(values).any():
        raise InputError("costs must be one finite number for each of ks")
    curve = pd.Series(values, counts, dtype=float).dropna().sort_index().cummin()
    if len(curve) < 3 or curve.iloc[0] == curve.iloc[-1]:
        return None
    locator = KneeLocator(curve.index, curve.to_numpy(), curve="convex", direction="decreasing")
    # On a few points Kneedle's own threshold is never crossed, though its curve has a clear peak.
    return (
        int(curve.index[np.argmax(locator.y_difference)])
        if locator.y_difference.max() > 1e-9
        else None
    )


def sweep(
    X: Any,
    clusterers: Any,
    ks: Iterable[int] = range(2, 11),
    *,
    metric: str = "euclidean",
    radius: int | None = None,
    min_cluster_size: int = 1,
    return_labels: bool = False,
    n_jobs: int | None = None,
) -> Any:
    """Fit each clusterer for each K, and return one table of indices.

    A tree or a graph is built once and cut at each K, a DTW matrix is made once, and all
    silhouettes share one pass over the distances.

    Parameters
    ----------
    X : array of shape (n, n_features)
    clusterers : estimator, list of them, or dict of them by name
        Anything with ``fit_predict`` and ``n_clusters`` or ``n_components``, such as
        scikit-learn's and tslearn's, or a Pipeline that ends in one.
    ks : iterable of int
    metric : {"euclidean", "dtw"}
    radius : int, optional
        The distance of the silhouette. The other indices are Euclidean.
    min_cluster_size : int
        As for `aquamotif.metrics.validity`.
    return_labels : bool
        Also return the labels, with a column for each row of the table.
    n_jobs : int, optional

    Returns
    -------
    DataFrame
        By method and K: the `n_clusters` that count and the `share` of the rows in them,
        `silhouette`, `calinski_harabasz`, `davies_bouldin`, `ssw`, `ssb`, the estimator's own
        `inertia` if it has one, and whether this K is the `knee` of that, or else of SSW.

    Examples
    --------
    >>> from aquamotif.cluster import Agglomerative
    >>> X = np.repeat([[0], [10], [20]], 5, axis=0) + np.linspace(0, 1, 15)[:, None]
    >>> sweep(X, Agglomerative(), range(2, 7)).loc["Agglomerative", "knee"].idxmax().item()
    3
    """
    values = require_finite(as_floats(X))
    check_choice("metric", metric, ("euclidean", "dtw"))
    counts = sorted({check_n_clusters(k, len(values)) for k in check_counts("ks", ks)})
    named = _named(clusterers)
    if not counts or not named:
        raise InputError("a sweep needs at least one clusterer and one K")
    warped = cache(lambda radius: dtw_matrix(values, None, radius, n_jobs, condensed=True))

    fits: dict[tuple[str, int], tuple[Labels, float]] = {}
    for name, clusterer in named.items():
        if hasattr(clusterer, "cut"):
            model = clone(clusterer).set_params(n_clusters=counts[-1])
            is_warped = isinstance(model, Agglomerative) and model.metric == "dtw"
            model.fit(values, **{"distances": warped(model.radius)} if is_warped else {})
            fits |= {(name, k): (model.cut(k), np.nan) for k in counts}
        else:
            fits |= {(name, k): _fit(clusterer, X, k) for k in track(counts, name)}

    labelings = [labels for labels, _ in fits.values()]
    table = index_table(values, labelings, min_cluster_size, n_jobs).set_axis(
        pd.MultiIndex.from_tuples(fits, names=["method", "k"])
    )
    if metric == "dtw" and any(
        isinstance(c, Agglomerative) and (c.metric, c.radius) == ("dtw", radius)
        for c in named.values()
    ):
        from scipy.spatial.distance import squareform

        silhouettes = silhouette_scores(
            squareform(warped(radius)), labelings, "precomputed", n_jobs
        )
    else:
        silhouettes = silhouette_scores(values, labelings, metric, n_jobs, radius=radius)
    table.insert(2, "silhouette", silhouettes)
    table["inertia"] = [inertia for _, inertia in fits.values()]
    costs = table["inertia"].fillna(table["ssw"])
    knees = {name: knee(counts, costs[name]) for name in named}
    table["knee"] = [k == knees[name] for name, k in fits]
    if return_labels:
        return table, pd.DataFrame(
            np.transpose(labelings), X.index if hasattr(X, "iloc") else None, table.index
        )
    return table


def index_table(
    values: Floats, labelings: list[Labels], min_cluster_size: int, n_jobs: int | None
) -> pd.DataFrame:
    """Return the indices that need no pairwise distances, with a row for each labeling."""
    table = pd.DataFrame(
        [validity(values, labels, min_cluster_size, n_jobs) for labels in labelings]
    )
    table["share"] = table["n_rows"] / len(values)
    return table[["n_clusters", "share", "calinski_harabasz", "davies_bouldin", "ssw", "ssb"]]


def _last_step(clusterer: Any) -> Any:
    return clusterer[-1] if isinstance(clusterer, Pipeline) else clusterer


def _named(clusterers: Any) -> dict[str, Any]:
    if isinstance(clusterers, Mapping):
        return {str(name): clusterer for name, clusterer in clusterers.items()}
    listed = list(clusterers) if isinstance(clusterers, list | tuple) else [clusterers]
    names = [type(_last_step(clusterer)).__name__ for clusterer in listed]
    return {
        f"{name} {names[: at + 1].count(name)}" if names.count(name) > 1 else name: clusterer
        for at, (name, clusterer) in enumerate(zip(names, listed, strict=True))
    }


def _fit(clusterer: Any, X: Any, k: int) -> tuple[Labels, float]:
    last = _last_step(clusterer)
    known = (
        last.get_params()
        if hasattr(last, "get_params")
        and hasattr(last, "fit_predict")
        and not isinstance(last, type)
        else {}
    )
    setting = next((name for name in ("n_clusters", "n_components") if name in known), None)
    if setting is None:
        raise InputError(f"{clusterer!r} is not a clusterer with n_clusters or n_components")
    model = clone(clusterer)
    _last_step(model).set_params(**{setting: k})
    labels = as_labels(model.fit_predict(X))
    return labels, float(getattr(_last_step(model), "inertia_", np.nan))
