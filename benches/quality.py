"""Filling gaps.

One known daily symbol in twenty of the Alicante trial is hidden, and filled by each method. It
runs if AQUAMOTIF_DATA names a folder with swm_trialA.zip.
"""

import numpy as np

from aquamotif.bicluster import CCC
from aquamotif.preprocessing import Discretizer, period_means
from benches import real
from benches.harness import Line

HEADER = (
    "| patterns | hidden cells that they fill | right from patterns | right by interpolation |\n"
    "|---|--:|--:|--:|"
)


def bench_filling():
    if not real.are_at_hand():
        return
    readings = real.read(real.ALICANTE)
    means = period_means(readings, "day", "capped")
    truth = Discretizer().fit_transform(means)
    hidden = (np.random.default_rng(0).random(truth.shape) < 0.05) & (truth >= 0).to_numpy()
    between = means.mask(hidden).interpolate(axis=1, limit_direction="both")
    interpolated = (Discretizer().fit_transform(between) == truth).to_numpy()
    for rows, columns in (5, 5), (5, 10), (10, 7):
        miner = CCC(rows, columns, max_errors=1, missing="error")
        filled = miner.fit(truth.mask(hidden, -1)).patterns_.fill_gaps()
        done = hidden & (filled >= 0).to_numpy()
        shares = done[hidden], (filled == truth).to_numpy()[done], interpolated[done]
        name = f"one error, at least {rows} meters and {columns} days"
        yield Line([name, *(f"{share.mean():.0%}" for share in shares)])
