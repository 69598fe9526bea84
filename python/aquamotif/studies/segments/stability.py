"""How well each segment comes back from other meters and seeds."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from aquamotif.cluster.centres import Floats, Labels, euclidean, member_means
from aquamotif.studies.segments.models import Key, Models, Protocol, choose, merge_sparse

REFIT_SHARE = Fraction(4, 5)
"""Of the meters, in each refit: enough for a true segment to stay above the least size."""
_N_REFITS = 5


def stability(
    rows: Floats,
    labels: Labels,
    count: int,
    chosen: Key | None,
    protocol: Protocol,
    least: int,
    seed: int,
) -> Floats:
    """Return how well each segment comes back (mean best Jaccard) from a part of the meters and other seeds."""
    protocol = replace(protocol, plain_restarts=2, mixed_restarts=30, n_maps=2)
    found = np.ones((_N_REFITS, count))
    for run in range(_N_REFITS) if chosen else ():
        part = np.random.default_rng([seed, run]).permutation(len(rows))[
            : int(REFIT_SHARE * len(rows))
        ]
        models = Models(rows[part], protocol, seed + run + 1, 1)
        scores, solutions = models.compare(
            models.keys(chosen[0] if chosen else ""), smaller := max(int(REFIT_SHARE * least), 1)
        )
        # The paper's K counts sparse clusters too, so another K may give as many segments.
        off = (scores["n_clusters_kept"] - count).abs()
        key = choose(scores[off == off.min()], 0.5) or off.idxmin()
        again = merge_sparse(rows[part], solutions[key], smaller, False)
        nearest = euclidean(rows, member_means(rows[part][again >= 0], again[again >= 0])).argmin(
            axis=1
        )
        shared = np.zeros((count + 1, nearest.max() + 1))
        np.add.at(shared, (labels, nearest), 1)
        shared = shared[1:]
        found[run] = (
            shared / np.maximum(shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared, 1)
        ).max(axis=1)
    return found.mean(axis=0)
