"""Whether rows are of distinct kinds, differ by degree, or are all alike.

Silhouette and Calinski-Harabasz cannot say "one". The gap statistic (Tibshirani, Walther and
Hastie 2001) can: it compares how tight k-means gets on the rows with how tight it gets on single
clouds of the same spread and tails.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from aquamotif.cluster import KMeans
from aquamotif.cluster.centres import Floats

Structure = Literal["distinct", "gradual", "none"]

MOST_KINDS = 10
_N_CLOUDS = 20
_MOST_ROWS = 600
"""With more, the gap would take any departure from one cloud for kinds."""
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
_AXES_THAT_MAY_COME_BACK = 3
_N_STRETCHES = 9
"""Single weeks are mostly noise, so a year is compared in stretches of about six."""
_SPARSE_SIZE = 6
_ROWS_FOR_EACH_KIND = 8
_ROUNDING = 1e-8


class Verdict(NamedTuple):
    structure: Structure
    n_kinds: int
    """1 unless they are distinct."""
    positions: Floats
    """For bands, each usual row's place on the axis along which they differ most."""
    is_usual: NDArray[np.bool_]
    """The rows to cluster. For bands, the few that lie far out are left out, or each would be one."""


def least_size(n_rows: int) -> int:
    """Return the size below which a cluster is a few odd rows, and no kind."""
    return max(2, min(_SPARSE_SIZE, n_rows // _ROWS_FOR_EACH_KIND), round(0.015 * n_rows))


def judge(
    rows: Floats, comes_back: Callable[[NDArray[np.bool_], Floats], bool], seed: int
) -> Verdict:
    """Find the structure of some rows.

    `comes_back` is given the usual rows and their positions, and says whether those are more than noise.
    """
    everyone = np.ones(len(rows), bool)
    if np.ptp(rows, axis=0).max() <= _ROUNDING:
        return Verdict("none", 1, np.zeros(len(rows)), everyone)
    rng = np.random.default_rng(seed)
    is_usual = _not_sparse(rows, seed)
    points = _principal(rows[is_usual])
    n_kinds = _count_kinds(rng.permutation(points)[:_MOST_ROWS], rng, seed)
    if n_kinds > 1:
        return Verdict("distinct", n_kinds, np.zeros(len(rows)), everyone)
    if comes_back(is_usual, points[:, 0]):
        return Verdict("gradual", 1, points[:, 0], is_usual)
    return Verdict("none", 1, np.zeros(len(rows)), everyone)


def positions_of(rows: Floats) -> Floats:
    """Return each row's place on the axis along which they differ most."""
    return _principal(rows)[:, 0]


def _axes(rows: Floats) -> Floats:
    """Return the directions in which the rows vary most, as columns."""
    from sklearn.utils.extmath import randomized_svd

    return randomized_svd(rows - rows.mean(axis=0), min(_MOST_AXES, *rows.shape), random_state=0)[
        2
    ].T


def _principal(rows: Floats) -> Floats:
    return (rows - rows.mean(axis=0)) @ _axes(rows)


def _not_sparse(rows: Floats, seed: int) -> NDArray[np.bool_]:
    """Return which rows k-means does not set apart by twos and threes, as it does those with a burst."""
    least = least_size(len(rows))
    is_kept = np.ones(len(rows), bool)
    for _ in range(_ROUNDS_OF_TRIMMING):
        count = min(MOST_KINDS, max(is_kept.sum() // (2 * least), 1))
        labels = KMeans(count, n_init=3, random_state=seed).fit(rows[is_kept]).labels_
        is_large = np.bincount(labels)[labels] >= least
        if is_large.all():
            break
        is_kept[is_kept] = is_large
    return is_kept


def _count_kinds(points: Floats, rng: np.random.Generator, seed: int) -> int:
    most = min(MOST_KINDS, len(points) // least_size(len(points)))
    if np.ptp(points[:, 0]) <= _ROUNDING or most < 2:
        return 1
    clouds = [_cloud_like(points, rng) for _ in range(_N_CLOUDS)]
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


def _cloud_like(points: Floats, rng: np.random.Generator) -> Floats:
    """Return one cloud with the points' spread on each axis, and with their long tails.

    Each point keeps its standardised distance from the middle, and turns to a random direction.
    """
    spreads = points.std(axis=0)
    spreads = spreads[spreads > _ROUNDING]
    distances = np.linalg.norm(points[:, : len(spreads)] / spreads, axis=1)
    directions = rng.normal(size=(len(points), len(spreads)))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions * distances[:, None] * spreads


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
    odd, even = (_outline(pairs[:, :, side]) for side in (0, 1))
    for axis in _axes(odd).T[:_AXES_THAT_MAY_COME_BACK]:
        ranks = [rankdata((half @ axis).round(9)) for half in (odd, even)]
        if min(map(np.ptp, ranks)) > 0 and _is_clear(np.corrcoef(ranks)[0, 1], len(rows)):
            return True
    return False


def _outline(runs: Floats) -> Floats:
    """Sum up runs of shape (n_rows, n_runs, run) by a few stretches of them, and by their mean run."""
    stretches = np.array_split(runs.mean(axis=2), min(runs.shape[1], _N_STRETCHES), axis=1)
    means = np.column_stack([stretch.mean(axis=1) for stretch in stretches])
    return np.hstack([means, runs.mean(axis=1)])


def goes_with(positions: Floats, cells: NDArray[np.intp]) -> bool:
    """Return whether rows of one cell, numbered from 0, have like positions."""
    sizes = np.bincount(cells)
    others = (np.bincount(cells, positions)[cells] - positions) / np.maximum(sizes[cells] - 1, 1)
    return bool(np.ptp(others) > 0) and _is_clear(np.corrcoef(positions, others)[0, 1], len(cells))


def _is_clear(correlation: float, n_rows: int) -> bool:
    return bool(correlation >= max(_LEAST_CORRELATION, _LEAST_DEVIATIONS / np.sqrt(n_rows)))
