"""How well each group comes back from a part of the rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from aquamotif.cluster.centres import Labels

LEAST_STABILITY = 0.6
"""A group that comes back less well than this is as much chance as kind."""
REFIT_SHARE = 0.8
"""Of the rows, in each refit: enough for a true group to stay above the least size."""
_N_REFITS = 5

Refit = Callable[[NDArray[np.intp], int], Labels]
"""Clusters the rows at some positions anew, with a seed."""


def stability(labels: Labels, count: int, refit: Refit, seed: int) -> NDArray[np.float64]:
    """Return each group's mean best Jaccard index with the clusters of other samples.

    The groups are numbered from 1, and rows with the label 0 are left out.
    """
    grouped = np.flatnonzero(labels > 0)
    n_drawn = int(REFIT_SHARE * len(grouped))
    found = np.ones((_N_REFITS, count))
    if count == 1 or n_drawn < count:
        return found[0]
    for run in range(_N_REFITS):
        part = np.sort(np.random.default_rng([seed, run]).permutation(grouped)[:n_drawn])
        again = np.unique(refit(part, seed + run + 1), return_inverse=True)[1]
        shared = np.zeros((count, again.max() + 1))
        np.add.at(shared, (labels[part] - 1, again), 1)
        either = shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared
        found[run] = (shared / np.maximum(either, 1)).max(axis=1)
    return found.mean(axis=0)
