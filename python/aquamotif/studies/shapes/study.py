"""Meters with like shapes under dynamic time warping (the Quinta do Lago paper, 4.4)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_count, check_counts
from aquamotif._base.progress import track
from aquamotif.cluster import Agglomerative, DBAKMeans, knee
from aquamotif.cluster.centres import Floats, Labels
from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData
from aquamotif.metrics import dtw_barycenter, dtw_matrix, silhouette_scores
from aquamotif.studies.grouping import choosing
from aquamotif.studies.grouping.model import Grouping
from aquamotif.studies.grouping.pipeline import Groups, Recipe, Rows, Solution, fit
from aquamotif.studies.grouping.structure import (
    Verdict,
    comes_back_in_time,
    least_size,
    positions_of,
)
from aquamotif.studies.means import (
    RELATIVE,
    at_least,
    covered_means,
    gap_limit,
    week_in_columns,
    without_gaps,
)
from aquamotif.studies.result import require_enough

_MIN_PERIODS = 8
_MIN_COVERAGE = 0.7
"""With less of its periods measured, a meter's shape would be mostly interpolation."""
MOST_LEAVES = 400
"""More could not be told apart in a dendrogram."""
_KS = 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14
_PAPER_KS = range(2, 51)
_ROUNDS_OF_A_HALF = 5
"""After these, the two halves of a cluster have centres that keep their members."""
_MOST_SETTLED_K = 10
"""A larger K takes one round and leaves the rest to the next, which still ends below a fresh start."""
_MOST_FRESH_K = 2
"""With the preset each larger K starts from the one before, most of whose barycenters can stay."""


@dataclass(frozen=True, repr=False, eq=False)
class ShapeClusters(Grouping):
    """The result of `shape_clusters`. Its `centres` are the barycenters."""

    noun: ClassVar[str] = "shape"
    _needs: ClassVar[tuple[str, ...]] = ("period", "scaling", "radius", "max_gap")
    dendrograms: dict[str, tuple[Floats, pd.Index]]
    """SciPy's linkage and the leaves' labels, for "meters", "days", "meters, unscaled" and "days, unscaled"."""

    def _prepare(self, readings: MeterData) -> tuple[pd.DataFrame, pd.Series]:
        means, reasons = covered_means(
            readings,
            self.settings["period"],
            self.settings["scaling"],
            _MIN_COVERAGE,
            self.centres.columns,
            self.settings["max_gap"],
        )
        return without_gaps(means), reasons

    def _measure(self, rows: Floats, centres: Floats) -> Floats:
        return dtw_matrix(rows, centres, self.settings["radius"])

    @property
    def _subject(self) -> str:
        return f"Allowing for shifts in time, the shapes of use by {self.settings['period']}"


def shape_clusters(
    readings: MeterData,
    *,
    period: Any = None,
    radius: int | str | None = "auto",
    scaling: str | None = "auto",
    max_gap: Any = None,
    ks: Iterable[int] | None = None,
    n_shapes: int | None = None,
    preset: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> ShapeClusters:
    """Cluster the shapes of the meters' series by DBA k-means, and draw DTW dendrograms of meters and of days.

    Past 1,000 meters a sample is clustered and the rest assigned, and a dendrogram has at most 400 leaves.

    Parameters
    ----------
    readings : Readings
    period : {"day", "week", "month"}, optional
        By default weeks, or days if there are fewer than twelve.
    radius : int, "auto" or None
        The periods by which two series may be out of step; "auto" is a twentieth of them.
    scaling : str or None, default "auto"
        "auto" is ``"relative"``: each meter over its own mean, so that its level does not count.
        Otherwise a method of `MeterScaler`, or None for raw volumes.
    max_gap : str or Timedelta, optional
        Set aside, as the paper does, each meter with a longer gap or a copy of another's series.
        By default ``"any"``.
    ks : iterable of int, optional
        By default up to 14.
    n_shapes : int, optional
        By default it follows the `structure`. `scores` marks the knee too.
    preset : {"paper"}, optional
        The paper's scaling, a `max_gap` of three hours, daily means, no band, no sample, K from 2
        to 50, and the knee. It takes minutes. Any other argument that is given wins.
    random_state, n_jobs : int

    Returns
    -------
    ShapeClusters
    """
    recipe = _SortingShapes(
        readings=readings,
        preset=preset,
        seed=random_state,
        period=period,
        radius=radius,
        scaling=scaling,
        max_gap=max_gap,
        ks=ks,
        n_shapes=n_shapes,
    )
    return fit(recipe, n_jobs)


@dataclass(kw_only=True)
class _SortingShapes(Recipe[ShapeClusters]):
    result = ShapeClusters
    least_rows = 8
    most_rows = 1000

    period: Any
    radius: Any
    scaling: str | None
    max_gap: Any
    ks: Iterable[int] | None
    n_shapes: int | None

    @property
    def _scaling(self) -> str | None:
        if self.scaling == "auto":
            return "paper" if self.paper else RELATIVE
        return self.scaling

    @property
    def _interval(self) -> periods.Interval:
        if self.period is not None:
            return periods.as_interval(self.period)
        is_short = self.readings.edges[-1] - self.readings.edges[0] < 12 * periods.WEEK
        return at_least(periods.DAY if self.paper or is_short else periods.WEEK, self.readings)

    def rows(self) -> Rows:
        self.max_gap = gap_limit(self.max_gap, self.paper)
        means, reasons = covered_means(
            self.readings, self._interval, self._scaling, _MIN_COVERAGE, max_gap=self.max_gap
        )
        n_periods = means.shape[1]
        require_enough(n_periods, _MIN_PERIODS, wording.several(periods.in_words(self._interval)))
        if self.radius == "auto":
            self.radius = None if self.paper else max(1, n_periods // 20)
        return Rows(without_gaps(means), reasons)

    def measure(self, rows: Floats, others: Floats) -> Floats:
        # Within one set of rows, each pair is warped once.
        return dtw_matrix(rows, None if others is rows else others, self.radius)

    def comes_back(self, sample: pd.DataFrame, positions: Floats) -> bool:
        return comes_back_in_time(
            sample.to_numpy(), week_in_columns(self._interval, sample.shape[1])
        )

    def cluster(self, sample: pd.DataFrame, distances: Floats | None, verdict: Verdict) -> Solution:
        points = sample.to_numpy()
        usual_ks = _PAPER_KS if self.paper else _KS
        tried = check_counts("ks", usual_ks if self.ks is None else self.ks)
        ks = {1, *(k for k in tried if k <= len(sample) // 2)}
        if self.n_shapes is not None:
            ks.add(check_count("n_shapes", self.n_shapes))
        if distances is None:
            distances = self.measure(points, points)
        fits: dict[int, DBAKMeans] = {}
        for count in track(sorted(ks), "Shapes"):
            model = DBAKMeans(
                count, self.radius, n_init=1 if self.paper else 2, random_state=self.seed
            )
            if self.paper and count > _MOST_FRESH_K and count - 1 in fits:
                start = _with_one_more(fits[count - 1], points, distances)
                model.set_params(init=start)
                if count > _MOST_SETTLED_K and count != self.n_shapes:
                    model.set_params(max_iter=1)
            fits[count] = model.fit(points)
        scores = _scores(fits, distances)

        def is_apart(k: int) -> bool:
            return choosing.all_apart(
                points, fits[k].labels_, fits[k].cluster_centers_, self.measure
            )

        by_knee = scores["knee"].idxmax() if self.paper and scores["knee"].any() else None
        labelings = {k: own.labels_ for k, own in fits.items()}
        k = self.n_shapes or by_knee
        if k is None:
            merit = scores["calinski_harabasz"]
            k = choosing.best_solution(verdict, labelings, merit, is_apart, least_size(len(points)))
        k = int(k or 1)
        used, labels = np.unique(labelings[k], return_inverse=True)
        settings = {
            "period": periods.in_words(self._interval),
            "scaling": self._scaling,
            "radius": self.radius,
            "max_gap": self.max_gap,
            "k": k,
        }
        return Solution(
            labels=labels,
            centres=fits[k].cluster_centers_[used],
            scores=scores,
            chosen=k,
            settings=settings,
        )

    def refit(self, part: pd.DataFrame, count: int, seed: int) -> Labels:
        return DBAKMeans(count, self.radius, random_state=seed).fit(part.to_numpy()).labels_

    def describe(self, groups: Groups) -> pd.DataFrame:
        means = groups.rows.groupby(groups.table["shape"]).median()
        means = means.reindex(groups.centres.index).fillna(groups.centres)
        words = [_describe(mean, self._interval) for _, mean in means.iterrows()]
        return pd.DataFrame({"description": words}, groups.centres.index)

    def _for_a_tree(self, series: pd.DataFrame) -> Floats:
        """Return the condensed distances. Single precision is twice as quick, and finer than any picture."""
        scale = series.abs().max(axis=None) or 1.0
        distances = dtw_matrix(
            (series / scale).to_numpy(np.float32), None, self.radius, condensed=True
        )
        return scale * distances.astype(np.float64)

    def own_fields(self, groups: Groups) -> dict[str, Any]:
        most = None if self.paper else MOST_LEAVES
        meters = groups.rows.index[choosing.draw(groups.rows.index, most, self.seed)]
        chosen = self.readings.select(meters) if len(meters) < len(groups.rows) else self.readings
        sides = {"meters": self._interval, "days": at_least(periods.DAY, self.readings)}
        trees = {}
        for suffix, scaling in ("", self._scaling), (", unscaled", None):
            for name, period in sides.items():
                means = covered_means(chosen, period, scaling, 0)[0].reindex(meters)
                means = means.dropna(how="all").dropna(how="all", axis=1)
                if min(means.shape) > 1:
                    series = without_gaps(means) if name == "meters" else without_gaps(means).T
                    series = series.iloc[choosing.draw(series.index, most, self.seed)]
                    model = Agglomerative(1, linkage="average", metric="dtw", radius=self.radius)
                    trees[name + suffix] = (
                        model.fit(series.to_numpy(), distances=self._for_a_tree(series)).linkage_,
                        series.index,
                    )
        return {"dendrograms": trees}


def _with_one_more(fit: DBAKMeans, points: Floats, distances: Floats) -> Floats:
    """Return some centres, with two in place of the one whose members lie farthest from it in all."""
    costs = np.bincount(fit.labels_, fit.distances_**2)
    is_divisible = np.bincount(fit.labels_) > 1
    widest = np.where(is_divisible, costs, -1).argmax()
    members = np.flatnonzero(fit.labels_ == widest)
    # Rows whose distances to the others are alike are alike, whatever the metric.
    positions = positions_of(distances[np.ix_(members, members)])
    halves = [
        dtw_barycenter(
            points[half], fit.cluster_centers_[widest], _ROUNDS_OF_A_HALF, radius=fit.radius
        )
        for half in np.array_split(members[np.argsort(positions, kind="stable")], 2)
    ]
    return np.vstack([np.delete(fit.cluster_centers_, widest, axis=0), *halves])


def _scores(fits: dict[int, DBAKMeans], distances: Floats) -> pd.DataFrame:
    scores = pd.DataFrame(
        {"sse": [own.inertia_ for own in fits.values()]}, pd.Index(list(fits), name="k")
    )
    scores["silhouette"] = silhouette_scores(
        distances, [own.labels_ for own in fits.values()], "precomputed"
    )
    # The index, with the DTW sums in place of the Euclidean ones.
    ks = scores.index.to_series()
    scores["calinski_harabasz"] = (
        (scores["sse"].iloc[0] / scores["sse"] - 1) * (len(distances) - ks) / (ks - 1)
    )
    return scores.assign(knee=scores.index == knee(ks[1:], scores["sse"].iloc[1:]))


def _describe(mean: pd.Series, interval: Any) -> str:
    smooth = mean.rolling(max(1, len(mean) // 17), min_periods=1, center=True).mean()
    usual = smooth.median()
    if smooth.max() - smooth.min() <= 0.3 * usual or smooth.max() == 0:
        return "steady" if usual else "mostly no use"

    def when(time: pd.Timestamp) -> str:
        return f"around {wording.date(time + pd.Timedelta(seconds=periods.seconds(interval) // 2))}"

    rises = smooth.max() - usual >= usual - smooth.min()
    if not usual:
        return f"mostly no use, and highest {when(smooth.idxmax())}"
    if rises:
        return f"highest {when(smooth.idxmax())}, at {smooth.max() / usual:.1f} times the usual"
    return f"lowest {when(smooth.idxmin())}, at {smooth.min() / usual:.0%} of the usual"
