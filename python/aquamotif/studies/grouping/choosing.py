"""Choosing the rows to cluster, and choosing among solutions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif.cluster.centres import Floats, Labels, euclidean, member_means
from aquamotif.studies.grouping.structure import Verdict

Measure = Callable[[Floats, Floats], Floats]

_ODD_SHARE = 0.0075
"""So many rows can be near each other and still be odd: half of the least kind."""
_LEAST_SHARE_IN_KINDS = 0.8
"""Leaving more rows in sparse clusters flatters every index."""
_MOST_BANDS = 3
_GAIN_OF_A_BAND = 0.1
"""A further band must explain this much more of where the rows lie in their range."""


def draw(index: pd.Index, most: int | None, seed: int) -> NDArray[np.intp]:
    """Return the positions of a seeded sample, which does not depend on the order of the rows."""
    order = index.argsort()
    if most is None or len(order) <= most:
        return order
    return order[np.sort(np.random.default_rng(seed).choice(len(order), most, replace=False))]


def usual_rows(distances: Floats) -> NDArray[np.bool_]:
    """Return which rows are not far from all others. Those few would each claim a cluster."""
    neighbour = min(max(1, int(_ODD_SHARE * len(distances))) + 1, len(distances) - 1)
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
    verdict: Verdict,
    labelings: Mapping[Any, Labels],
    merit: pd.Series,
    is_apart: Callable[[Any], bool],
    least: int,
    merges_sparse: bool = False,
) -> Any:
    """Return the key of the solution that suits the rows' structure, or None for a single group.

    Clusters of fewer than `least` rows do not count, and are avoided unless the study
    `merges_sparse` ones. Of the solutions with as many clusters as
    there are kinds, that with the most `merit` serves, unless `finest_apart` knows a better one.
    """
    sizes = {key: np.unique(labelings[key], return_counts=True)[1] for key in merit.index}
    counts = pd.Series([(own >= least).sum() for own in sizes.values()], merit.index)
    shares = pd.Series([own[own >= least].sum() / own.sum() for own in sizes.values()], merit.index)
    is_sound = (counts > 1) & (shares >= _LEAST_SHARE_IN_KINDS)
    is_whole = is_sound & (shares == 1)
    if is_whole.any() and not merges_sparse:
        is_sound = is_whole
    counts, merit = counts[is_sound], merit[is_sound].fillna(0)
    if verdict.structure == "none" or counts.empty:
        return None
    if verdict.structure == "gradual":
        n_clusters = pd.Series([len(sizes[key]) for key in counts.index], counts.index)
        return _best_bands(verdict.positions, labelings, n_clusters)
    off = (counts - verdict.n_kinds).abs()
    return finest_apart(merit[off == off.min()].idxmax(), counts, merit, is_apart)


def _best_bands(positions: Floats, labelings: Mapping[Any, Labels], counts: pd.Series) -> Any:
    """Return the solution whose few clusters lie best along the range."""

    def merit(key: Any) -> float:
        labels = np.unique(labelings[key], return_inverse=True)[1]
        middles = member_means(positions[:, None], labels)[labels, 0]
        return float(middles.var() / positions.var() - _GAIN_OF_A_BAND * (labels.max() + 1))

    return max(counts.index[counts <= max(_MOST_BANDS, counts.min())], key=merit)
