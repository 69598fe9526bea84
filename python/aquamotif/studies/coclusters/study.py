"""Groups of meters paired with the periods in which they use most (the Quinta do Lago paper, 4.5)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from aquamotif._base.arrays import as_floats
from aquamotif._base.checks import check_count, check_counts
from aquamotif.bicluster.coclustering import Coclustering, Placing
from aquamotif.cluster import knee
from aquamotif.cluster.centres import Floats, Labels
from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData
from aquamotif.metrics import calinski_harabasz_score, dtw_barycenter, silhouette_scores
from aquamotif.preprocessing import Discretizer
from aquamotif.studies.grouping import choosing
from aquamotif.studies.grouping.model import Grouping
from aquamotif.studies.grouping.pipeline import Groups, Recipe, Rows, Solution, fit
from aquamotif.studies.grouping.structure import Verdict, comes_back_in_time, least_size
from aquamotif.studies.means import (
    at_least,
    covered_means,
    gap_limit,
    relative_use,
    week_in_columns,
)
from aquamotif.studies.result import require_enough

_MIN_PERIODS = 8
_MOST_IN_A_BARYCENTER = 100
"""Without the preset, so many members give a barycenter that more would hardly move."""
_MOST_VECTORS = 8
"""Further singular vectors hold noise."""
_NS = 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30
_PAPER_NS = 2, 3, 4, 5, 10, 15, 20, 25, 30


@dataclass(frozen=True, repr=False, eq=False)
class Coclusters(Grouping):
    """The result of `coclusters`. Its `members` are the symbols, with -1 for a gap, and its
    `centres` their barycenters under DTW.
    """

    _picture: ClassVar[str] = "coclusters"
    noun: ClassVar[str] = "cocluster"
    _needs: ClassVar[tuple[str, ...]] = ("period", "scaling", "max_gap")
    means: pd.DataFrame
    """Each cocluster's mean row, by which other meters are assigned."""
    period_labels: pd.Series
    """Each period's cocluster; NA if no meter used water in it, or no meter is in its cocluster."""
    errors: pd.DataFrame
    """The size and Virtual Error of each cocluster of each N, ranked by meters plus periods."""

    @property
    def reordered(self) -> pd.DataFrame:
        """The symbols, with the rows and the columns of each cocluster together."""
        rows, columns = (
            labels.dropna().sort_values(kind="stable").index
            for labels in (self.labels, self.period_labels)
        )
        return self.members.loc[rows, columns]

    def _prepare(self, readings: MeterData) -> tuple[pd.DataFrame, pd.Series]:
        symbols, reasons = _symbols(
            readings,
            self.settings["period"],
            self.settings["scaling"],
            self.settings["max_gap"],
            self.centres.columns,
        )
        return _filled(symbols), reasons

    @property
    def _prototypes(self) -> pd.DataFrame:
        return self.means

    @property
    def _subject(self) -> str:
        return f"Paired with the {wording.several(self.settings['period'])} on which they use most, the meters"


def _symbols(
    readings: MeterData,
    period: Any,
    scaling: str,
    max_gap: str,
    columns: pd.DatetimeIndex | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    means, reasons = covered_means(readings, period, scaling, 0.5, columns, max_gap)
    symbols = Discretizer().fit_transform(means) if len(means) else means
    idle = ~(symbols > 0).any(axis=1)
    return symbols[~idle], pd.Series(
        "its use never varies", symbols.index[idle], dtype=object
    ).combine_first(reasons)


def _filled(symbols: pd.DataFrame) -> pd.DataFrame:
    cells = symbols.to_numpy(np.float32, copy=True)
    known = cells >= 0
    sums = cells.sum(axis=1, keepdims=True, where=known)
    means = sums / known.sum(axis=1, keepdims=True, dtype=np.float32)
    np.copyto(cells, means, where=~known)
    return pd.DataFrame(cells, symbols.index, symbols.columns, copy=False)


def coclusters(
    readings: MeterData,
    *,
    period: Any = None,
    max_gap: Any = None,
    ns: Iterable[int] | None = None,
    n_coclusters: int | None = None,
    preset: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Coclusters:
    """Cocluster the meters' symbols for each N, and compare by Virtual Error and area.

    Past 2,000 meters a sample is coclustered. Without the preset every meter then joins the
    cocluster whose mean row is nearest, as new meters do.

    Parameters
    ----------
    readings : Readings
    period : {"day", "week", "month"}, optional
        By default days, or the readings' own interval if that is longer.
    max_gap : str or Timedelta, optional
        As in `shape_clusters`.
    ns : iterable of int, optional
        By default up to 30.
    n_coclusters : int, optional
        By default it follows the `structure` of the meters.
    preset : {"paper"}, optional
        The paper's scaling, meters and Ns, Dhillon's number of vectors, no sample, and the N at
        the knee of the Virtual Error. Any other argument that is given wins.
    random_state, n_jobs : int

    Returns
    -------
    Coclusters
    """
    recipe = _Coclustering(
        readings=readings,
        preset=preset,
        seed=random_state,
        period=period,
        max_gap=max_gap,
        ns=ns,
        n_coclusters=n_coclusters,
    )
    return fit(recipe, n_jobs)


@dataclass(kw_only=True)
class _Coclustering(Recipe[Coclusters]):
    result = Coclusters
    least_rows = 8
    most_rows = 2000

    period: Any
    max_gap: Any
    ns: Iterable[int] | None
    n_coclusters: int | None

    def rows(self) -> Rows:
        interval = (
            at_least(periods.DAY, self.readings)
            if self.period is None
            else periods.as_interval(self.period)
        )
        self._period = periods.in_words(interval)
        self._scaling = "paper" if self.paper else "capped"
        self._interval = interval
        self.max_gap = gap_limit(self.max_gap, self.paper)
        self._symbols, reasons = _symbols(self.readings, interval, self._scaling, self.max_gap)
        require_enough(self._symbols.shape[1], _MIN_PERIODS, wording.several(self._period))
        return Rows(_filled(self._symbols), reasons)

    def _fits(self, ns: list[int], symbols: pd.DataFrame) -> dict[int, Coclustering]:
        values = as_floats(symbols)
        # Dhillon's number of vectors is never above the largest N.
        placing = Placing.of(values, max(ns) if self.paper else _MOST_VECTORS, self.seed)
        fits = {}
        for n in ns:
            n_components = None if self.paper else max(min(n - 1, _MOST_VECTORS), 1)
            model = Coclustering(n, n_components=n_components, random_state=self.seed)
            fits[n] = model.fit(values, placing=placing)
        return fits

    def features(self, sample: pd.DataFrame) -> Floats:
        # Levels tell busy meters from quiet ones, which is no pairing with periods.
        rows = relative_use(self.readings, self._interval, sample.index).to_numpy()
        week = week_in_columns(self._interval, rows.shape[1])
        if week == 1:
            return rows
        # Single days are mostly spikes, and any few meters that share one would be a kind.
        weeks = rows[:, : rows.shape[1] // week * week].reshape(len(rows), -1, week)
        by_week = weeks.mean(axis=2) * np.sqrt(week)
        by_weekday = weeks.mean(axis=1) * np.sqrt(weeks.shape[1])
        return np.hstack([by_week, by_weekday])

    def comes_back(self, sample: pd.DataFrame, positions: Floats) -> bool:
        rows = relative_use(self.readings, self._interval, sample.index).to_numpy()
        return comes_back_in_time(rows, week_in_columns(self._interval, rows.shape[1]))

    def cluster(self, sample: pd.DataFrame, distances: Floats | None, verdict: Verdict) -> Solution:
        points = sample.to_numpy()
        usual_ns = _PAPER_NS if self.paper else _NS
        tried = check_counts("ns", usual_ns if self.ns is None else self.ns)
        asked = 2 if self.n_coclusters is None else check_count("n_coclusters", self.n_coclusters)
        ns = sorted({asked, *(n for n in tried if n <= min(points.shape))})
        symbols = self._symbols.loc[sample.index]
        fits = self._fits(ns, symbols)
        labelings = {n: own.row_labels_ for n, own in fits.items()}

        errors = pd.concat({n: own.coclusters_ for n, own in fits.items()}, names=["n", "rank"])
        self._errors = errors.rename(lambda rank: rank + 1, level="rank")
        scores = errors[errors["area"] > 0].groupby("n")[["virtual_error", "area"]].median()
        scores = scores.reindex(pd.Index(ns, name="n"))
        scores["silhouette"] = silhouette_scores(points, labelings.values())
        scores["calinski_harabasz"] = [
            calinski_harabasz_score(points, labels) for labels in labelings.values()
        ]

        def is_apart(n: int) -> bool:
            return choosing.all_apart(points, labelings[n])

        by_knee = knee(ns, scores["virtual_error"]) if self.paper else None
        n = self.n_coclusters or by_knee
        if n is None:
            merit = scores["calinski_harabasz"]
            n = choosing.best_solution(verdict, labelings, merit, is_apart, least_size(len(points)))
        n = int(n or 1)
        self._chosen = fits[n] if n in fits else self._fits([n], symbols)[n]
        self._used, labels = np.unique(self._chosen.row_labels_, return_inverse=True)
        settings = {
            "period": self._period,
            "scaling": self._scaling,
            "max_gap": self.max_gap,
            "n": n,
        }
        return Solution(labels=labels, scores=scores, chosen=n, settings=settings)

    def _period_labels(self, groups: Groups) -> pd.Series:
        labels = pd.Series(self._chosen.column_labels_, self._symbols.columns, name="cocluster")
        return labels.map(groups.numbers.set_axis(self._used)).astype("Int64")

    def refit(self, part: pd.DataFrame, count: int, seed: int) -> Labels:
        again = clone(self._chosen).set_params(random_state=seed)
        return again.fit(self._symbols.loc[part.index].to_numpy()).row_labels_

    def describe(self, groups: Groups) -> pd.DataFrame:
        own = self._chosen.coclusters_.loc[self._used].set_axis(groups.numbers.to_numpy())
        labels = self._period_labels(groups)
        words = [
            _describe(labels.index[labels.eq(group).fillna(False)], self._period, len(own) == 1)
            for group in own.index
        ]
        columns = {
            "n_periods": own["n_columns"],
            "virtual_error": own["virtual_error"],
            "description": words,
        }
        return pd.DataFrame(columns)

    def _barycenters(self, groups: Groups) -> pd.DataFrame:
        radius = None if self.paper else max(1, groups.rows.shape[1] // 20)
        most = None if self.paper else _MOST_IN_A_BARYCENTER
        centres = groups.centres.astype(np.float64)
        for group, members in groups.sample.groupby(groups.table["cocluster"]):
            drawn = members.iloc[choosing.draw(members.index, most, self.seed)]
            centres.loc[group] = dtw_barycenter(drawn.to_numpy(), radius=radius)
        return centres

    def own_fields(self, groups: Groups) -> dict[str, Any]:
        return {
            "means": groups.centres,
            "centres": self._barycenters(groups),
            "members": self._symbols,
            "period_labels": self._period_labels(groups),
            "errors": self._errors,
        }


def _describe(times: pd.DatetimeIndex, period: str, is_alone: bool) -> str:
    if not len(times) or is_alone:
        return f"no {period} is theirs above all"
    text = f"against the other meters, highest on {wording.plural(len(times), period)}"
    if (
        period == "day"
        and len(times) >= 8
        and (weekend := np.mean(times.day_of_week >= 5)) in (0, 1)
    ):
        return f"{text}, all {'at weekends' if weekend else 'from Monday to Friday'}"
    interval = periods.as_interval(period)
    return (
        f"{text} within {wording.dates(times[0], periods.edges_of(times, interval)[-1], interval)}"
    )
