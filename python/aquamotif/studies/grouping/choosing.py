"""Choosing the rows to cluster, and choosing among solutions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif.cluster.centres import Floats, Labels, euclidean, member_means

Measure = Callable[[Floats, Floats], Floats]


def draw(index: pd.Index, most: int | None, seed: int) -> NDArray[np.intp]:
    """Return the positions of a seeded sample, which does not depend on the order of the rows."""
    order = index.argsort()
    if most is None or len(order) <= most:
        return order
    return order[np.sort(np.random.default_rng(seed).choice(len(order), most, replace=False))]


def least_size(n_rows: int) -> int:
    """Return the size below which a cluster is a few odd rows, and no kind."""
    return max(2, round(0.015 * n_rows))


def usual_rows(distances: Floats) -> NDArray[np.bool_]:
    """Return which rows are not far from all others. Those few would each claim a cluster."""
    neighbour = min(least_size(len(distances)) // 2 + 1, len(distances) - 1)
    reach = np.partition(distances, neighbour, axis=1)[:, neighbour]
    return reach <= max(2 * np.quantile(reach, 0.85), 1e-9 * reach.max())


def all_apart(
    rows: Floats, labels: Labels, centres: Floats | None = None, measure: Measure = euclidean
) -> bool:
    """Return whether there is a real gap between each two clusters.

    Cutting one cloud in two leaves the halves at most 3.5 of their own spreads apart along the
    cut, so 4.5 are asked for. In many dimensions a few rows can do that by chance, so the clusters'
    radii must also add up to less than the distance between their centres.
    """
    used, labels = np.unique(labels, return_inverse=True)
    centres = member_means(rows, labels) if centres is None else centres[used]
    squares, apart = measure(rows, centres) ** 2, measure(centres, centres)
    radii, spreads = np.empty(len(used)), np.empty_like(apart)
    for cluster in range(len(used)):
        own = squares[labels == cluster]
        radii[cluster] = np.sqrt(np.median(own[:, cluster]))
        # Twice the distance times the position along the line to each other centre.
        spreads[cluster] = (
            np.ptp(np.quantile(own[:, [cluster]] - own, [0.05, 0.95], axis=0), axis=0) / 3.29
        )
    gaps = (2 * apart**2 > 4.5 * (spreads + spreads.T) / 2) & (radii + radii[:, None] < apart)
    return bool((gaps | np.eye(len(used), dtype=bool)).all())


def finest_apart(
    first: Any, counts: pd.Series, merit: pd.Series, is_apart: Callable[[Any], bool]
) -> Any:
    """Return the solution with the most clusters that all stand apart, if it has more than `first`.

    Indices reward the largest contrast, and can pass over a clear but smaller one.
    """
    finer = pd.DataFrame({"count": counts, "merit": merit})[counts > counts[first]]
    tried = (
        finer.sort_values(["count", "merit"], ascending=False, kind="stable")
        .groupby("count")
        .head(3)
    )
    return next(filter(is_apart, tried.index), first)


def best_solution(
    scores: pd.DataFrame,
    labelings: Mapping[Any, Labels],
    is_apart: Callable[[Any], bool],
    slack: float = 0.2,
) -> Any:
    """Choose by silhouette and Calinski-Harabasz, and then by `finest_apart`.

    Of the solutions with no tiny cluster and a silhouette within `slack` of the best, the one with the fewest
    clusters whose index is near the highest serves.
    """
    sizes = {key: np.unique(labelings[key], return_counts=True)[1] for key in scores.index}
    counts = pd.Series([len(own) for own in sizes.values()], scores.index)
    sound = np.array([own.min() >= least_size(own.sum()) for own in sizes.values()]) & (counts > 1)
    scores, counts = (scores[sound], counts[sound]) if sound.any() else (scores, counts)
    silhouettes, index = scores["silhouette"].fillna(-1), scores["calinski_harabasz"].fillna(0)
    near = index[silhouettes >= min(silhouettes.max() - slack * abs(silhouettes.max()), 0.55)]
    near = near[near >= min(0.85 * near.max(), near.max())]
    first = near[counts[near.index] == counts[near.index].min()].idxmax()
    return finest_apart(first, counts, index, is_apart)
