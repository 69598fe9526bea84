"""Which kinds of day a zone has (the Shanghai paper)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_choice, check_counts
from aquamotif._base.errors import InputError, TooLittleData
from aquamotif._base.gappy import divide
from aquamotif.cluster import Agglomerative, KMeans, Spectral, sweep
from aquamotif.cluster.centres import Floats, Labels
from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.preprocessing.gaps import interpolate
from aquamotif.preprocessing.profiles import week_step
from aquamotif.preprocessing.scaling import scale_rows
from aquamotif.studies.calendars import (
    Association,
    associate,
    calendar,
    lacking_holidays,
    on_local_clock,
)
from aquamotif.studies.days.describing import describe_days
from aquamotif.studies.grouping import choosing
from aquamotif.studies.grouping.model import Grouping
from aquamotif.studies.grouping.pipeline import Groups, Recipe, Rows, Solution, fit
from aquamotif.studies.grouping.structure import Verdict, goes_with, least_size

METHODS = ("kmeans", "ward", "spectral")
_KS = range(2, 11)
_FEWEST_DAYS_OF_A_SEASON = 30
_FEWEST_SEASONS = 3
"""A tie to the season is told only from so many seasons, or from all if there are fewer."""


@dataclass(frozen=True, repr=False, eq=False)
class DailyPatterns(Grouping):
    """The result of `daily_patterns`. Its tables have the local dates as rows and the hours as columns."""

    _picture: ClassVar[str] = "day_curves"
    noun: ClassVar[str] = "pattern"
    row_noun: ClassVar[str] = "day"
    _needs: ClassVar[tuple[str, ...]] = ("meter", "scaling", "unit", "country")
    volumes: pd.DataFrame
    """The days of `members`, in the readings' unit."""
    days: pd.DataFrame
    """Every day's `volume`, `day_type` and `season`, those that were set aside too."""

    @property
    def curves(self) -> pd.DataFrame:
        """Each pattern's mean volume in each hour."""
        return self.volumes.groupby(self.labels).mean().reindex(self.groups.index)

    @property
    def multipliers(self) -> pd.DataFrame:
        """The curves over their own means."""
        return self.curves.div(self.curves.mean(axis=1), axis=0)

    @property
    def seasonal_curves(self) -> pd.DataFrame:
        return self.volumes.groupby(self.days["season"], sort=False).mean()

    def bands(
        self, percentiles: Sequence[float] = (10, 50, 90), relative: bool = False
    ) -> pd.DataFrame:
        """Return percentiles of each pattern's days, in real units or each over its own mean."""
        days = self.volumes.div(self.volumes.mean(axis=1), axis=0) if relative else self.volumes
        bands = {share: days.groupby(self.labels).quantile(share / 100) for share in percentiles}
        return pd.concat(bands, names=["percentile"]).swaplevel().sort_index()

    def crosstab(self, labels: str | pd.Series = "day_type") -> Association:
        """Count each pattern's days by ``"day_type"``, by ``"season"``, or by any Series of the user's.

        That is indexed by date or by time; numbers are averaged over each day and cut at their quartiles.
        """
        if isinstance(labels, str):
            check_choice("labels", labels, ("day_type", "season"))
            return associate(self.labels, self.days[labels])
        try:
            dates = pd.DatetimeIndex(labels.index).tz_localize(None).normalize()
        except (AttributeError, TypeError, ValueError):
            raise InputError("labels must be a Series indexed by date") from None
        numeric = pd.api.types.is_numeric_dtype(labels) and not pd.api.types.is_bool_dtype(labels)
        daily = labels.groupby(dates).agg("mean" if numeric else "first").reindex(self.labels.index)
        if daily.isna().all():
            raise InputError("the labels have none of the study's dates")
        return associate(self.labels, daily)

    def _prepare(self, readings: MeterData) -> tuple[pd.DataFrame, pd.Series]:
        readings = on_local_clock(readings, self.settings["country"])
        meter = readings.meters[0] if len(readings) == 1 else self.settings["meter"]
        volumes, reasons, _ = day_curves(readings, meter)
        if not volumes.columns.equals(self.centres.columns):
            raise InputError(
                f"the patterns have {self.centres.shape[1]} values a day, and these "
                f"readings {volumes.shape[1]}"
            )
        if self.settings["scaling"] is None and readings.unit != self.settings["unit"]:
            raise InputError(
                f"the patterns are in {self.settings['unit']}, and these readings in "
                f"{readings.unit}; use to_unit"
            )
        return _scaled(volumes, self.settings["scaling"]), reasons

    @property
    def _subject(self) -> str:
        return "The days"

    @property
    def spans_seasons(self) -> bool:
        """Whether enough of the year was seen to say how the patterns go with the seasons."""
        counts = self.days.loc[self.labels.dropna().index, "season"].value_counts()
        has_a_year = self.days.index.month.nunique() == len(wording.MONTHS)
        needed = min(_FEWEST_SEASONS, max(len(counts), 2)) if has_a_year else _FEWEST_SEASONS
        return bool((counts >= _FEWEST_DAYS_OF_A_SEASON).sum() >= needed)

    def headline(self) -> str:
        sentences = [super().headline()]
        if len(self.groups) == 1:
            return sentences[0]
        types, ties = self.crosstab("day_type"), []
        if not np.isnan(types.cramers_v):
            ties.append(f"{types.strength} tied to working days and days off")
        if self.spans_seasons:
            ties.append(f"{self.crosstab('season').strength} tied to the season")
        if ties:
            sentences.append(f"These are {', and '.join(ties)}.")
        if not self.spans_seasons:
            sentences.append("The readings span too little of a year to show the seasons.")
        return " ".join([*sentences, *lacking_holidays(self.days.index, self.settings["country"])])


def day_curves(readings: MeterData, meter: str | None) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Return the whole days of one meter or of the total, why each other is set aside, and all days' volumes."""
    step = week_step(readings)
    if step > 6 * 3600:
        raise TooLittleData(
            "this needs a reading every six hours or oftener, not every "
            f"{periods.in_words(readings.interval)}"
        )
    tally = (readings if meter is None else readings.select(meter)).tally()[1]
    volumes, flags = tally.settle()
    shaped = tally.shaped(periods.Periods.of(readings.times, readings.interval, "day"))
    series = Readings(
        pd.DataFrame(shaped, ["total"], readings.times), flags, interval=readings.interval
    )
    filled = interpolate(series).volumes.to_numpy()[0]
    guessed = np.where(np.isnan(volumes), 1, divide(tally.n_guessed, tally.n_terms))[0]

    days, dates = pd.factorize(readings.times.tz_localize(None).normalize())
    dates, per_day = dates.rename("date"), 86_400 // step
    slots = days * per_day + periods.seconds_into_week(readings.times) % 86_400 // step
    curves = np.bincount(slots, filled, len(dates) * per_day).reshape(-1, per_day)
    lengths = np.bincount(days, np.diff(periods.to_seconds(readings.edges)))
    at_edge = np.isin(np.arange(len(dates)), (0, len(dates) - 1))
    faults = {
        "it is only partly in the readings": at_edge & (lengths < 86_400),
        "the clocks change": lengths != 86_400,
        "it has a gap": np.isnan(curves).any(axis=1),
        "few of the meters are in service": 2 * np.bincount(days, tally.n_terms[0])
        < np.bincount(days) * tally.n_terms.max(),
        "it is mostly estimated": np.bincount(days, guessed) > np.bincount(days) / 2,
        f"no {readings.supply} was used": curves.sum(axis=1) == 0,
    }
    reasons = pd.Series(np.select(list(faults.values()), list(faults), ""), dates, dtype=object)
    totals = series.resample("day").volumes.iloc[0].rename("volume")
    totals = totals.set_axis(totals.index.tz_localize(None).normalize()).reindex(dates)
    hours = pd.Index(np.arange(per_day) * step // 3600, name="hour")
    return pd.DataFrame(curves, dates, hours)[reasons == ""], reasons[reasons != ""], totals


def _scaled(volumes: pd.DataFrame, scaling: str | None) -> pd.DataFrame:
    if scaling is None or volumes.empty:
        return volumes
    return pd.DataFrame(scale_rows(volumes.to_numpy(), scaling), volumes.index, volumes.columns)


def daily_patterns(
    readings: MeterData,
    country: str | None = None,
    *,
    meter: str | None = None,
    scaling: str | None = "mean",
    ks: Iterable[int] = _KS,
    method: str | None = None,
    n_patterns: int | None = None,
    hemisphere: str | None = None,
    seasons: Mapping[int, str] | None = None,
    weekend: Sequence[int] | None = None,
    preset: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> DailyPatterns:
    """Sort the days of a zone's total, or of one meter, into kinds by their hourly curves.

    k-means, Ward and spectral clustering are compared over K by silhouette and Calinski-Harabasz.
    The result's `structure` says whether there are distinct kinds, bands of a gradual range or one
    group. Days with a clock change or a gap are set aside, and so are the few that are like no other.

    Parameters
    ----------
    readings : Readings
    country : str, optional
        A code such as ``"IT"`` or ``"ES-VC"``, for holidays, weekends and the hemisphere, and
        for the local clock of readings that are in UTC.
    meter : str, optional
        By default all meters are added up.
    scaling : {"mean", "minmax", "zscore", None}
        How each day is scaled before it is compared.
    ks : iterable of int, default 2 to 10
    method : {"kmeans", "ward", "spectral"}, optional
    n_patterns : int, optional
        These two override the automatic choice.
    hemisphere : {"north", "south"}, optional
    seasons : dict, optional
        A name for each month from 1 to 12, such as wet and dry.
    weekend : list of int, optional
        The days off, from 0 for Monday.
    preset : {"paper"}, optional
        The Laplacian L = D - W, no sample, and the solution that is best by both indices, whatever
        the `structure`. Any other argument that is given wins.
    random_state, n_jobs : int

    Returns
    -------
    DailyPatterns
    """
    check_choice("scaling", scaling, ("mean", "minmax", "zscore", None))
    check_choice("method", method, (None, *METHODS))
    readings = on_local_clock(require_readings(readings), country)
    recipe = _SortingDays(
        readings=readings,
        preset=preset,
        seed=random_state,
        meter=meter,
        scaling=scaling,
        ks=ks,
        method=method,
        n_patterns=n_patterns,
        country=country,
        calendar=partial(
            calendar,
            country=country,
            hemisphere=hemisphere,
            seasons=seasons,
            weekend=weekend,
            zone=readings.times.tz,
        ),
    )
    return fit(recipe, n_jobs)


@dataclass(kw_only=True)
class _SortingDays(Recipe[DailyPatterns]):
    result = DailyPatterns
    row_name = "whole days"
    least_rows = 14
    most_rows = 1500
    paper_keeps_odd_rows = False

    meter: str | None
    scaling: str | None
    ks: Iterable[int]
    method: str | None
    n_patterns: int | None
    country: str | None
    calendar: Callable[[pd.DatetimeIndex], pd.DataFrame]

    def rows(self) -> Rows:
        self._volumes, reasons, totals = day_curves(self.readings, self.meter)
        self._days = pd.concat([totals, self.calendar(totals.index)], axis=1)
        return Rows(_scaled(self._volumes, self.scaling), reasons)

    def comes_back(self, sample: pd.DataFrame, positions: Floats) -> bool:
        day_types = self._days.loc[sample.index, "day_type"]
        cells = day_types.groupby([day_types, sample.index.month]).ngroup()
        return goes_with(positions, cells.to_numpy())

    def _clusterers(self, seed: int) -> dict[str, Any]:
        laplacian = "unnormalized" if self.paper else "normalized"
        return {
            "kmeans": KMeans(n_init=10, random_state=seed),
            "ward": Agglomerative(),
            "spectral": Spectral(laplacian=laplacian, bandwidth="global", random_state=seed),
        }

    def cluster(self, sample: pd.DataFrame, distances: Floats | None, verdict: Verdict) -> Solution:
        ks = check_counts("ks", self.ks)
        ks = [k for k in ks if k <= len(sample) // 2]
        if self.n_patterns:
            ks.append(self.n_patterns)
        scores, labelings = sweep(sample, self._clusterers(self.seed), ks, return_labels=True)
        allowed = scores[
            [
                self.method in (None, name) and (self.n_patterns or k) == k
                for name, k in scores.index
            ]
        ]
        points = sample.to_numpy()

        def is_apart(key: tuple[str, int]) -> bool:
            return choosing.all_apart(points, labelings[key])

        if self.paper or self.n_patterns:
            chosen = _by_both_indices(allowed)
        else:
            merit = allowed["calinski_harabasz"]
            chosen = choosing.best_solution(
                verdict, labelings, merit, is_apart, least_size(len(points))
            )
        self._method = chosen[0] if chosen else METHODS[0]
        settings = {
            "meter": None if self.meter is None else str(self.meter),
            "scaling": self.scaling,
            "method": chosen[0] if chosen else None,
            "k": int(chosen[1]) if chosen else 1,
            "country": self.country,
            "unit": self.readings.unit,
        }
        return Solution(
            labels=pd.factorize(labelings[chosen])[0]
            if chosen
            else np.zeros(len(points), np.int64),
            scores=scores.drop(columns=["inertia", "knee", "share"]),
            chosen=chosen,
            settings=settings,
        )

    def refit(self, part: pd.DataFrame, count: int, seed: int) -> Labels:
        clusterer = self._clusterers(seed)[self._method].set_params(n_clusters=count)
        return clusterer.fit_predict(part.to_numpy())

    def describe(self, groups: Groups) -> pd.DataFrame:
        return describe_days(
            self._volumes,
            self._days,
            groups.table["pattern"],
            wording.clock_name(self.readings.times),
        )

    def own_fields(self, groups: Groups) -> dict[str, Any]:
        return {"volumes": self._volumes, "days": self._days}


def _by_both_indices(scores: pd.DataFrame) -> Any:
    """Return the solution with their best product: the silhouette alone favours one odd day."""
    return (scores["silhouette"].clip(lower=0) * scores["calinski_harabasz"]).fillna(0).idxmax()
