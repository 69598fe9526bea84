"""The Naples paper's models, the choice among their solutions, and the merging of sparse clusters.

Model A is k-means and B a dendrogram. C71 is a map of side 7 whose neurons are then clustered by
k-means, and C72 the same with a dendrogram.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from aquamotif._base.progress import track
from aquamotif.cluster import SOM, Agglomerative, KMeans, MixedSOM
from aquamotif.cluster.centres import Floats, Labels, by_size, euclidean, member_means
from aquamotif.cluster.selection import index_table
from aquamotif.studies.grouping.assigning import find_limits

Key = tuple[str, int]


@dataclass(frozen=True)
class Protocol:
    """How much is tried."""

    plain_ks: tuple[int, ...]
    """For models A and B."""
    mixed_ks: tuple[int, ...]
    sides: tuple[int, ...] = (4, 5, 6, 7, 8)
    plain_restarts: int = 3
    mixed_restarts: int = 100
    n_maps: int = 3
    linkage: str = "ward"


_COARSE = (*range(2, 13), 14, 16, 18, 20, 24, 28, 32, 40, 48, 56, 64)
QUICK = Protocol(_COARSE, _COARSE)
PAPER = Protocol(
    (*range(2, 21), 24, 28, 32, 36, 40, 48, 56, 64),
    tuple(range(2, 64)),
    (4, 5, 6, 7, 8),
    10_000,
    10_000,
    10,
    "centroid",
)


class Models:
    """The models of one sample, each fitted when it is first asked for."""

    def __init__(self, rows: Floats, protocol: Protocol, seed: int, n_jobs: int | None) -> None:
        self.rows, self._protocol, self._seed, self._n_jobs = rows, protocol, seed, n_jobs
        self._tree: Agglomerative | None = None
        self._maps: dict[int, MixedSOM] = {}

    def _mixed(self, side: int) -> MixedSOM:
        if side not in self._maps:
            protocol = self._protocol
            self._maps[side] = MixedSOM(
                1, (side, side), linkage=protocol.linkage, n_maps=protocol.n_maps, n_init=protocol.mixed_restarts,
                random_state=self._seed, n_jobs=self._n_jobs,
            ).fit(self.rows)  # fmt: skip
        return self._maps[side]

    def som(self, model: str) -> SOM:
        """Return a model's map, or for models A and B that of the paper's choice."""
        return self._mixed(int(model[1]) if model[0] == "C" else 7).som_

    def keys(self) -> Iterator[Key]:
        """Yield the model and K of every solution."""
        mixed_models = [f"C{side}{second}" for side in self._protocol.sides for second in "12"]
        for model in ["A", "B", *mixed_models]:
            mixed = model[0] == "C"
            most = np.count_nonzero(self.som(model).hits_) if mixed else len(self.rows)
            ks = self._protocol.mixed_ks if mixed else self._protocol.plain_ks
            yield from ((model, k) for k in ks if k < max(most, 3))

    def labels(self, key: Key) -> Labels:
        model, k = key[0], min(key[1], len(self.rows))
        if model == "A":
            restarts = self._protocol.plain_restarts
            return by_size(
                KMeans(k, n_init=restarts, random_state=self._seed, n_jobs=self._n_jobs)
                .fit(self.rows)
                .labels_
            )
        if model == "B":
            self._tree = self._tree or Agglomerative(1, linkage=self._protocol.linkage).fit(
                self.rows
            )
            return self._tree.cut(k)
        k = min(k, int(np.count_nonzero(self.som(model).hits_)))
        return self._mixed(int(model[1])).cut(k, "kmeans" if model[2] == "1" else "dendrogram")

    def compare(self, keys: Iterable[Key], min_size: int) -> tuple[pd.DataFrame, dict[Key, Labels]]:
        """Return each solution's original and recomputed indices, and its labels."""
        solutions = {key: self.labels(key) for key in track(list(keys), "Segmenting")}
        original, kept = (
            index_table(self.rows, list(solutions.values()), size, self._n_jobs)
            for size in (1, min_size)
        )
        recomputed = kept[
            ["n_clusters", "share", "calinski_harabasz", "davies_bouldin"]
        ].add_suffix("_kept")
        scores = pd.concat([original.drop(columns=["n_clusters", "share"]), recomputed], axis=1)
        return scores.set_axis(
            pd.MultiIndex.from_tuples(solutions, names=["model", "k"])
        ), solutions


def choose(scores: pd.DataFrame, min_share: float) -> Key | None:
    """Return the highest peak of the recomputed Calinski-Harabasz index whose Davies-Bouldin index is near the least.

    Dropping rows flatters both, so a solution must keep most of them, and its index is discounted
    for those that it drops. A Davies-Bouldin index below 0.6 means clusters apart, and is always near.
    """
    sound = scores[scores["share_kept"] >= min_share].dropna(
        subset=["calinski_harabasz_kept", "davies_bouldin_kept"]
    )
    if sound.empty:
        return None
    index = merit(sound)
    by_model = index.groupby("model")
    peaks = sound[~(by_model.shift(1) > index) & ~(by_model.shift(-1) > index)]
    near = peaks["davies_bouldin_kept"] <= max(1.25 * peaks["davies_bouldin_kept"].min(), 0.6)
    # Of solutions that differ by rounding alone, the one with the fewest clusters serves.
    best = index[peaks.index[near]]
    model, k = min(best.index[best >= best.max() * (1 - 1e-9)], key=lambda key: key[1])
    return model, int(k)


def merit(scores: pd.DataFrame) -> pd.Series:
    """Return the recomputed Calinski-Harabasz index, discounted for the rows that it leaves out."""
    return scores["calinski_harabasz_kept"] * scores["share_kept"] ** 3


def merge_sparse(rows: Floats, labels: Labels, min_size: int, paper: bool) -> Labels:
    """Return labels in which the members of sparse clusters have joined others, or are -1.

    A member joins the nearest large cluster that it is within reach of: the paper's mean distance
    of that cluster's members, or else its limit. The rest are gathered where they are as close to
    each other. The paper keeps any two together; by default they must make a large cluster.
    """
    large = np.bincount(labels)[labels] >= min_size
    if not large.any():
        return np.zeros(len(rows), np.int64)
    merged = np.full(len(rows), -1)
    merged[large] = by_size(labels[large])
    centres = member_means(rows[large], merged[large])
    distances = euclidean(rows, centres)
    reach = find_limits(rows[large], merged[large], centres)
    if paper:
        reach = member_means(distances[large, merged[large], None], merged[large])[:, 0]
    within = np.where(distances <= reach, distances, np.inf)
    joins = ~large & np.isfinite(within).any(axis=1)
    merged[joins] = within[joins].argmin(axis=1)
    if len(rest := np.flatnonzero(merged < 0)) > 1:
        gathered = fcluster(linkage(rows[rest], "complete"), 2 * reach.max(), "distance")
        enough = np.bincount(gathered)[gathered] >= (2 if paper else min_size)
        merged[rest[enough]] = len(centres) + by_size(gathered[enough])
    return merged
