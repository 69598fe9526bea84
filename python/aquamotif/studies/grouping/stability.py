"""How well each group comes back from a part of the rows."""

import numpy as np

from aquamotif.cluster import KMeans
from aquamotif.cluster.centres import Floats, Labels

LEAST_STABILITY = 0.6
"""A group that comes back less well than this is as much chance as kind."""
REFIT_SHARE = 0.8
"""Of the rows, in each refit: enough for a true group to stay above the least size."""
_N_REFITS = 8


def stability(rows: Floats, labels: Labels, count: int, seed: int) -> Floats:
    """Return each group's mean best Jaccard index with the k-means of other samples.

    The groups are numbered from 1, and rows with the label 0 are left out.
    """
    rows, labels = rows[labels > 0], labels[labels > 0] - 1
    n_drawn = int(REFIT_SHARE * len(rows))
    found = np.ones((_N_REFITS, count))
    if count == 1 or n_drawn < count:
        return found[0]
    for run in range(_N_REFITS):
        part = np.random.default_rng([seed, run]).permutation(len(rows))[:n_drawn]
        again = KMeans(count, n_init=3, random_state=seed + run).fit(rows[part]).predict(rows)
        shared = np.zeros((count, count))
        np.add.at(shared, (labels, again), 1)
        either = shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared
        found[run] = (shared / np.maximum(either, 1)).max(axis=1)
    return found.mean(axis=0)
