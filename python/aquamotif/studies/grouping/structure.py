"""Whether rows are of distinct kinds, differ by degree, or are all alike.

Silhouette and Calinski-Harabasz cannot say "one". The gap statistic (Tibshirani, Walther and
Hastie 2001) can: it compares how tight k-means gets on the rows with how tight it gets on single
Gaussian clouds of the same spread.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import rankdata

from aquamotif.cluster import KMeans
from aquamotif.cluster.centres import Floats

Structure = Literal["distinct", "gradual", "none"]

MOST_KINDS = 10
_N_CLOUDS = 20
_MOST_ROWS = 600
"""With more, the gap would take any departure from a Gaussian for kinds."""
_MOST_AXES = 12
"""Ten kinds differ along nine axes, and further ones hold noise."""
_LEAST_DEVIATIONS = 3
_LEAST_GAP = 0.06
"""Kinds must make the clusters tighter by this share, and by so many of the clouds' deviations."""
_DEVIATIONS_OF_MANY_KINDS = 6
"""A less certain gap that still grows at the most kinds comes from long tails, which k-means keeps cutting up."""
_SLACK = 0.08
"""A further kind must widen the gap by this share of it."""
_ROUNDS_OF_TRIMMING = 3
_LEAST_CORRELATION = 0.5
"""A difference comes back if a quarter of its variance does."""
_SPARSE_SIZE = 6
_ROWS_FOR_EACH_KIND = 8
_ROUNDING = 1e-8


class Verdict(NamedTuple):
    structure: Structure
    n_kinds: int
    """1 unless they are distinct."""
    positions: Floats
    """Each row's place on the axis along which the rows differ most."""


def least_size(n_rows: int) -> int:
    """Return the size below which a cluster is a few odd rows, and no kind."""
    return max(2, min(_SPARSE_SIZE, n_rows // _ROWS_FOR_EACH_KIND), round(0.015 * n_rows))


def judge(rows: Floats, comes_back: Callable[[Floats], bool], seed: int) -> Verdict:
    """Find the structure of some rows. `comes_back` says whether their positions are more than noise."""
    positions = _principal(rows)[:, 0]
    if np.ptp(positions) <= _ROUNDING:
        return Verdict("none", 1, positions)
    rng = np.random.default_rng(seed)
    some = rows if len(rows) <= _MOST_ROWS else rng.permutation(rows)[:_MOST_ROWS]
    n_kinds = _count_kinds(_principal(_without_sparse(some, seed)), rng, seed)
    if n_kinds > 1:
        return Verdict("distinct", n_kinds, positions)
    return Verdict("gradual" if comes_back(positions) else "none", 1, positions)


def _axes(rows: Floats) -> Floats:
    """Return the directions in which the rows vary most, as columns."""
    from sklearn.utils.extmath import randomized_svd

    return randomized_svd(rows - rows.mean(axis=0), min(_MOST_AXES, *rows.shape), random_state=0)[
        2
    ].T


def _principal(rows: Floats) -> Floats:
    return (rows - rows.mean(axis=0)) @ _axes(rows)


def _without_sparse(rows: Floats, seed: int) -> Floats:
    """Drop the rows that k-means sets apart by twos and threes, such as those with a burst."""
    least = least_size(len(rows))
    for _ in range(_ROUNDS_OF_TRIMMING):
        count = min(MOST_KINDS, max(len(rows) // (2 * least), 1))
        labels = KMeans(count, n_init=3, random_state=seed).fit(rows).labels_
        is_kept = np.bincount(labels)[labels] >= least
        if is_kept.all():
            break
        rows = rows[is_kept]
    return rows


def _count_kinds(points: Floats, rng: np.random.Generator, seed: int) -> int:
    most = min(MOST_KINDS, len(points) // least_size(len(points)))
    if np.ptp(points[:, 0]) <= _ROUNDING or most < 2:
        return 1
    spreads = points.std(axis=0)
    clouds = [rng.normal(size=points.shape) * spreads for _ in range(_N_CLOUDS)]
    by_chance = np.array([_tightness(cloud, most, 2, seed) for cloud in clouds])
    gaps = by_chance.mean(axis=0) - _tightness(points, most, 5, seed)
    deviations = by_chance.std(axis=0, ddof=1)
    if not (gaps > np.maximum(_LEAST_DEVIATIONS * deviations, _LEAST_GAP)).any():
        return 1
    widest = gaps.argmax()
    is_near = gaps >= gaps[widest] - max(deviations[widest], _SLACK * gaps[widest])
    count = int(is_near.argmax()) + 1
    is_tails = count == MOST_KINDS and gaps[widest] < _DEVIATIONS_OF_MANY_KINDS * deviations[widest]
    return 1 if is_tails else count


def _tightness(points: Floats, most: int, n_init: int, seed: int) -> Floats:
    """Return the log of the share of the variance that is left within K clusters, for each K from 1."""
    total = ((points - points.mean(axis=0)) ** 2).sum()
    fits = (
        KMeans(k, n_init=n_init, random_state=seed, n_jobs=1).fit(points)
        for k in range(2, most + 1)
    )
    return np.log(np.maximum([1, *(fit.inertia_ / total for fit in fits)], _ROUNDING))


def comes_back_in_time(rows: Floats, run: int = 1) -> bool:
    """Return whether what sets rows apart in the odd runs of columns does so in the even ones too."""
    n_pairs = rows.shape[1] // (2 * run)
    if not n_pairs:
        return False
    pairs = rows[:, : n_pairs * 2 * run].reshape(len(rows), n_pairs, 2, run)
    odd, even = (pairs[:, :, side].reshape(len(rows), -1) for side in (0, 1))
    axis = _axes(odd)[:, 0]
    ranks = [rankdata((half @ axis).round(9)) for half in (odd, even)]
    if min(map(np.ptp, ranks)) == 0:
        return False
    return _is_clear(np.corrcoef(ranks)[0, 1], len(rows))


def goes_with(positions: Floats, cells: np.ndarray) -> bool:
    """Return whether rows of one cell, numbered from 0, have like positions."""
    sizes = np.bincount(cells)
    others = (np.bincount(cells, positions)[cells] - positions) / np.maximum(sizes[cells] - 1, 1)
    return bool(np.ptp(others) > 0) and _is_clear(np.corrcoef(positions, others)[0, 1], len(cells))


def _is_clear(correlation: float, n_rows: int) -> bool:
    return bool(correlation >= max(_LEAST_CORRELATION, _LEAST_DEVIATIONS / np.sqrt(n_rows)))
