"""How often the groupings of meters find distinct kinds among real homes.

Each town is Alicante's homes, rotated by whole weeks. Planted kinds are thirds of them.
"""

import numpy as np

import aquamotif as am
from benches import real
from benches.harness import Line

HEADER = "| town | `annual_segments` | `shape_clusters` | `coclusters` |\n|---|--:|--:|--:|"
N_TOWNS = 50
STUDIES = am.annual_segments, am.shape_clusters, am.coclusters
FACTORS = {
    "No kinds: called distinct": 1,
    "A third doubles in summer, a third halves: called distinct": 2,
    "The same by three times": 3,
}


def are_distinct(factor, rng):
    days = real.rotated(real.ALICANTE, rng)
    kinds = rng.permutation(len(days)) % 3 - 1
    days.loc[:, days.columns.month.isin([6, 7, 8])] *= float(factor) ** kinds[:, None]
    return [study(am.Readings(days)).structure == "distinct" for study in STUDIES]


def bench_structure():
    if not real.are_at_hand():
        return
    for title, factor in FACTORS.items():
        runs = [
            are_distinct(factor, np.random.default_rng([factor, run])) for run in range(N_TOWNS)
        ]
        yield Line([title, *(f"{share:.0%}" for share in np.mean(runs, axis=0))])
