"""Which meters did the same thing, and when (the Quinta do Lago paper, 4.3, 4.6 and 4.7)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from operator import or_
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from aquamotif._base.arrays import like
from aquamotif._base.checks import check_choice, check_count, check_number, listed
from aquamotif._base.errors import InputError
from aquamotif._base.threads import check_n_jobs, limited_to
from aquamotif.bicluster import Pattern, PatternSet
from aquamotif.bicluster.search import Search
from aquamotif.data import periods, wording
from aquamotif.data.periods import Interval
from aquamotif.data.readings import MeterData, require_readings
from aquamotif.data.statistics import STATISTICS
from aquamotif.preprocessing import Discretizer
from aquamotif.preprocessing.scaling import smooth_rows
from aquamotif.studies.means import covered_means, gap_limit
from aquamotif.studies.patterns import options
from aquamotif.studies.patterns.options import AUTO, unless_auto, unless_none
from aquamotif.studies.result import Result, drawn

_FEW_THAT_NEVER_REST = 0.05
"""So many homes may leak, and "none" is still what the lowest level means."""
_PAPER_TABLES = {"exact": 2, "noisy": 4, "shifted": 6, "lagged": 8}


@dataclass(frozen=True, kw_only=True)
class _Coding:
    """How readings became the symbols of some searches."""

    interval: Interval
    scaling: str | None
    smoothing: int
    discretizer: Discretizer
    searches: list[Search]

    def symbols_of(self, readings: MeterData) -> pd.DataFrame:
        """Return other meters' symbols on the mined periods, or on the same ones of another year."""
        columns = self.searches[0].times
        values = covered_means(readings, self.interval, self.scaling, 0, columns)[0]
        return self.discretizer.transform(
            _smoothed(values, self.smoothing).reindex(readings.meters)
        )


def _names(levels: tuple[str, ...], scaling: str | None, readings: MeterData) -> tuple[str, ...]:
    """Name the levels. Most scalings put a meter's least use at 0, which need not be none."""
    if levels[0] != "none" or scaling in (None, "mean"):
        return levels
    never_rest = readings.result(STATISTICS)["min"] > 0
    return ("lowest", *levels[1:]) if never_rest.mean() > _FEW_THAT_NEVER_REST else levels


def _smoothed(values: pd.DataFrame, window: int) -> pd.DataFrame:
    return like(values, smooth_rows(values.to_numpy(), window)) if window > 1 else values


@dataclass(frozen=True, repr=False, eq=False)
class LocalPatterns(Result):
    """The result of `local_patterns`. With several periods or scalings, `symbols` are the first's."""

    symbols: pd.DataFrame
    """A row for each meter that was searched and a column for each period; -1 is a gap."""
    values: pd.DataFrame
    """The means that the symbols were made from."""
    levels: tuple[str, ...]
    """The name of each symbol."""
    patterns: PatternSet
    """The significant patterns that do not overlap, best first."""
    mined: PatternSet
    """All patterns, before any test."""
    set_aside: pd.Series
    """Why each other meter was not searched."""
    settings: dict[str, Any]
    _codings: list[_Coding]

    def transform(self, readings: MeterData) -> pd.DataFrame:
        """Return each meter's similarity to each of `patterns`, whatever their periods and scalings.

        Parameters
        ----------
        readings : Readings
            Of the meters that were searched, or of others at the same time of the year.

        Returns
        -------
        DataFrame of shape (n_meters, n_patterns)
            See `PatternSet.transform`.
        """
        by_search: dict[str, pd.DataFrame] = {}
        for coding in self._codings:
            symbols = coding.symbols_of(require_readings(readings))
            by_search |= {search.name: symbols for search in coding.searches}
        return self.patterns.transform(by_search)

    def candidates(self, count: int = 10) -> PatternSet:
        """Return the strongest patterns that do not overlap, whether significant or not."""
        return self.mined.best(count)

    def highlights(self, count: int = 8) -> PatternSet:
        """Return the best significant patterns that each tell a different story."""
        return self.patterns[list(self.stories)[: check_count("count", count)]]

    @cached_property
    def stories(self) -> dict[int, int]:
        """For the position of each highlight in `patterns`, how many others there repeat its story."""
        heads: dict[int, Pattern] = {}
        echoes: dict[int, int] = {}
        for position, pattern in enumerate(self.patterns[:500]):
            head = next((at for at, other in heads.items() if _same_story(pattern, other)), None)
            if head is not None:
                echoes[head] += 1
            elif len(heads) < 20:
                heads[position], echoes[position] = pattern, 0
        return echoes

    def coverage(self) -> pd.DataFrame:
        """Return how many significant patterns each meter has, from each search and from all."""
        by_search = {
            search.name: self.patterns[own].coverage() for search, own, _ in self.patterns.parts()
        }
        return pd.DataFrame(by_search | {"all": self.patterns.coverage()})

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the paper's Tables 2 to 9, for the kinds that were searched.

        The even ones sum up each search. The odd ones pick its longest significant pattern.
        """
        summary = self.mined.summary(self.settings["overlap"], "smaller")
        tables = {}
        for kind, number in _PAPER_TABLES.items():
            picks = {
                search.name: self.patterns[own].sort("n_columns")[:1]
                for search, own, _ in self.patterns.parts()
                if search.settings.kind == kind
            }
            if picks:
                tables[f"Table {number}"] = summary.loc[list(picks)].drop(columns="kind")
                rows = [
                    _pick_row(name, pattern) for name, found in picks.items() for pattern in found
                ]
                tables[f"Table {number + 1}"] = pd.DataFrame(
                    rows, columns=list(_PICK_COLUMNS)
                ).set_index("search")
        return tables

    def findings(self) -> list[str]:
        among = f"among {wording.plural(len(self.symbols), 'meter')}"
        if not self.mined:
            return [
                f"No pattern was found {among}: too few of them ever keep the same levels for long."
            ]
        if not self.patterns:
            return [
                f"No significant pattern was found {among}: none of the {len(self.mined):,} that "
                "they share is more than chance explains."
            ]
        covered = int((self.patterns.coverage() > 0).sum())
        count = wording.plural(len(self.patterns), "significant pattern")
        first = f"{count} {among}; {covered:,} meters are in at least one."
        return [first, *(f"{pattern.describe()}." for pattern in self.highlights(3))]

    def plot(self, *, ax: Any = None) -> Any:
        """Draw each meter's levels as a heat map."""
        return drawn("symbols", self.symbols, self.levels, ax=ax)

    def overview(self) -> pd.DataFrame:
        shown = self.highlights(10)
        return pd.DataFrame(
            {"description": [p.describe() for p in shown], "log10_p": shown.log10_p()}
        )


_PICK_COLUMNS = ("search", "n_rows", "n_columns", "first", "last", "log10_p_markov", "description")


def _pick_row(name: str, pattern: Pattern) -> tuple[Any, ...]:
    first, last = pattern.search.column_labels[[pattern.start, pattern.stop - 1]]
    return (
        name,
        pattern.n_rows,
        pattern.n_columns,
        first,
        last,
        pattern.log10_p_markov,
        pattern.describe(),
    )


def _same_story(a: Pattern, b: Pattern) -> bool:
    """Return whether mostly the same meters are in one stretch of time, or in one standing rhythm."""
    ours, theirs = (
        np.asarray(p.rows if a.search.meters is b.search.meters else p.meters) for p in (a, b)
    )
    shared = len(np.intersect1d(ours, theirs, assume_unique=True)) / min(a.n_rows, b.n_rows)
    if shared < (0.1 if a.cycle and b.cycle else 1 / 3):
        return False
    (a_start, a_stop), (b_start, b_stop) = (
        (0, 1) if p.search.edges is None else p.search.edges.asi8[[p.start, p.stop]] for p in (a, b)
    )
    rhythm = a.cycle or b.cycle or set(a.symbols) == set(b.symbols)
    return bool(rhythm or (a_start < b_stop and b_start < a_stop))


def local_patterns(
    readings: MeterData,
    *,
    period: Any = None,
    kinds: str | Sequence[str] | None = None,
    scaling: str | Sequence[str | None] | None = AUTO,
    discretizer: Discretizer | None = None,
    smoothing: int = 1,
    min_meters: int | None = None,
    min_periods: int | None = None,
    max_errors: int = 1,
    max_shift: int | Sequence[int] | None = None,
    max_lag: int | str | None = AUTO,
    alpha: float | None = None,
    test: str | None = None,
    correction: str | None = AUTO,
    overlap: float = 0.7,
    min_coverage: float = 0.25,
    max_gap: Any = None,
    preset: str | None = None,
    n_jobs: int | None = None,
) -> LocalPatterns:
    """Find the groups of meters that did the same thing at the same time.

    Each meter is scaled, averaged over each period and turned into five levels. All maximal
    patterns are mined, tested, and thinned out where they overlap.

    Parameters
    ----------
    readings : Readings
    period : {"hour", "day", "week", "month"} or a list of them, optional
        By default days; hours if there are less than two weeks, and the readings' own interval if
        that is longer.
    kinds : {"exact", "noisy", "shifted", "lagged", "all"} or a list of them, optional
        By default exact.
    scaling : str, None or a list of them
        A method of `MeterScaler`, or None for raw volumes. By default "capped".
    discretizer : Discretizer, optional
        By default the five levels, or quantiles for values that are not scaled to [0, 1].
    smoothing : int
        The periods in a moving average that is taken before the levels.
    min_meters : int, optional
        By default 2.75% of the meters or 0.75 times their square root, whichever is less, and at
        least 3. That is the paper's 20 of 728.
    min_periods : int, optional
        By default 6 hours, 5 days, 4 weeks or 3 months.
    max_errors, max_shift, max_lag
        For the noisy, shifted and lagged kinds; see `CCC` and `Lagged`. By default 1 error, 1
        level and 2 periods. ``max_lag=None`` sets no bound, and leaves only the Markov test.
    alpha, test, correction
        See `PatternSet.significant`. By default the timing test at 5% with Bonferroni's
        correction. With a correction, the searches share `alpha`.
    overlap : float
        The largest share of the smaller pattern that two kept patterns may have in common.
    min_coverage : float
        A meter with a symbol in a smaller share of the periods is set aside.
    max_gap : str or Timedelta, optional
        Set aside, as the paper does, each meter with a longer gap or a copy of another's series.
        By default ``"any"``.
    preset : {"paper"}, optional
        The paper to the letter: its scaling, a `max_gap` of three hours, at least 20 meters and 7
        days, 4 weeks or 3 months, all kinds with shifts of 1 to 4 and any lag, and the Markov test
        at 1% with no correction. Any other argument that is given wins.
    n_jobs : int, optional

    Returns
    -------
    LocalPatterns
    """
    require_readings(readings)
    check_choice("preset", preset, (None, "paper"))
    if not isinstance(discretizer, Discretizer | None):
        raise InputError(f"discretizer must be a Discretizer, not {discretizer!r}")
    is_paper = preset == "paper"
    defaults = options.PAPER if is_paper else options.USUAL
    intervals = [periods.as_interval(one) for one in listed(period)]
    intervals = intervals or (
        options.paper_periods(readings) if is_paper else [options.usual_period(readings)]
    )
    scalings = options.scalings_of(unless_auto(scaling, defaults.scaling))
    rules = options.rules_of(
        kinds or defaults.kinds,
        max_errors,
        unless_none(max_shift, defaults.max_shift),
        unless_auto(max_lag, defaults.max_lag),
    )
    alpha = check_number("alpha", unless_none(alpha, defaults.alpha), 0, 1)
    correction = unless_auto(correction, defaults.correction)
    test = unless_none(test, defaults.test)
    max_gap = gap_limit(max_gap, is_paper)
    min_coverage = check_number("min_coverage", min_coverage, 0, 1)
    smoothing = check_count("smoothing", smoothing)

    codings, views = [], []
    for interval, method in product(intervals, scalings):
        with limited_to(n_jobs):
            values, set_aside = covered_means(
                readings, interval, method, min_coverage, max_gap=max_gap
            )
        values = _smoothed(values, smoothing)
        name = periods.in_words(interval)
        sizes = options.sizes_of(values, name, min_meters, min_periods, set_aside, defaults)
        strategy = "cuts" if method in ("capped", "paper", "minmax") else "quantile"
        fitted = clone(discretizer or Discretizer(strategy))
        symbols = fitted.fit_transform(values)
        with limited_to(n_jobs):
            levels = _names(fitted.levels_, method, readings)
        views.append((symbols, values, levels, set_aside))
        if len(scalings) > 1:
            name += f", {method or 'raw'}"
        own = [
            Search(
                symbols,
                replace(sizes, **rule),
                check_n_jobs(n_jobs),
                levels,
                f"{name}, {kind}",
            )
            for kind, rule in rules.items()
        ]
        codings.append(
            _Coding(
                interval=interval,
                scaling=method,
                smoothing=smoothing,
                discretizer=fitted,
                searches=own,
            )
        )

    searches = [search for coding in codings for search in coding.searches]
    found = [PatternSet.of(search) for search in searches]
    own_alpha = alpha if correction in (None, "none") else alpha / len(searches)
    passing = (part.significant(own_alpha, test, correction) for part in found)
    kept = reduce(or_, (part.without_overlap(overlap, "smaller") for part in passing))
    kept = kept.sort("n_columns") if is_paper else kept.significant(own_alpha, test, correction)
    usual_tests = dict.fromkeys("timing" if search.has_timing else "markov" for search in searches)
    settings = {
        "period": [periods.in_words(interval) for interval in intervals],
        "kinds": list(rules),
        "scaling": scalings,
        "min_meters": searches[0].settings.min_rows,
        "min_periods": searches[0].settings.min_columns,
        "max_gap": max_gap,
        "alpha": alpha,
        "test": test or " and ".join(usual_tests),
        "correction": correction,
        "overlap": overlap,
    }
    symbols, values, levels, set_aside = views[0]
    return LocalPatterns(
        symbols=symbols,
        values=values,
        levels=levels,
        patterns=kept,
        mined=reduce(or_, found),
        set_aside=set_aside,
        settings=settings,
        _codings=codings,
    )
