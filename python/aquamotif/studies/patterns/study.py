"""Which meters did the same thing, and when (the Quinta do Lago paper, 4.3, 4.6 and 4.7)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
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
from aquamotif.bicluster.search import Search, Settings
from aquamotif.data import periods, wording
from aquamotif.data.periods import Interval
from aquamotif.data.readings import MeterData, require_readings
from aquamotif.preprocessing import Discretizer
from aquamotif.preprocessing.scaling import smooth_rows
from aquamotif.studies.means import covered_means
from aquamotif.studies.result import Result, require_enough

KINDS = ("exact", "noisy", "shifted", "lagged")
_MIN_PERIODS = {"hour": 6, "day": 5, "week": 4, "month": 3}
_PAPER_TABLES = {"exact": 2, "noisy": 4, "shifted": 6, "lagged": 8}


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
        if not self.patterns:
            return [
                f"No significant pattern was found {among}: none of the {len(self.mined):,} that "
                "they share is more than chance explains."
            ]
        covered = int((self.patterns.coverage() > 0).sum())
        count = wording.plural(len(self.patterns), "significant pattern")
        first = f"{count} {among}; {covered:,} meters are in at least one."
        return [first, *(f"{pattern.describe()}." for pattern in self.highlights(3))]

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
    scaling: str | Sequence[str | None] | None = "capped",
    discretizer: Discretizer | None = None,
    smoothing: int = 1,
    min_meters: int | None = None,
    min_periods: int | None = None,
    max_errors: int = 1,
    max_shift: int | Sequence[int] = 1,
    max_lag: int | None = None,
    alpha: float = 0.05,
    test: str | None = None,
    correction: str | None = "bonferroni",
    overlap: float = 0.7,
    min_coverage: float = 0.25,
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
        A method of `MeterScaler`, or None for raw volumes.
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
        For the noisy, shifted and lagged kinds; see `CCC` and `Lagged`.
    alpha, test, correction
        See `PatternSet.significant`.
    overlap : float
        The largest share of the smaller pattern that two kept patterns may have in common.
    min_coverage : float
        A meter with a symbol in a smaller share of the periods is set aside.
    preset : {"paper"}, optional
        The paper to the letter: its scaling, no meter with a gap of over three hours or a copy of
        another's series, at least 20 meters and 7 days, 4 weeks or 3 months, all kinds with shifts
        of 1 to 4, and the Markov test at 1% with no correction. `period`, `kinds`, `min_meters`
        and `min_periods` can still be given.
    n_jobs : int, optional

    Returns
    -------
    LocalPatterns
    """
    require_readings(readings)
    check_choice("preset", preset, (None, "paper"))
    scalings = [None] if scaling is None else listed(scaling)
    if paper := preset == "paper":
        period, kinds, scalings = period or _paper_periods(readings), kinds or "all", ["paper"]
        min_meters, max_errors, max_shift, max_lag = min_meters or 20, 1, (1, 2, 3, 4), None
        alpha, test, correction, overlap = 0.01, "markov", None, 0.7
    rules = _rules(kinds or "exact", max_errors, max_shift, max_lag)
    intervals = [periods.as_interval(p) for p in listed(period)] or [_usual_period(readings)]
    if not scalings:
        raise InputError("scaling must name at least one method, or be None")

    if not isinstance(discretizer, Discretizer | None):
        raise InputError(f"discretizer must be a Discretizer, not {discretizer!r}")

    views, searches = [], []
    for interval in intervals:
        for method in scalings:
            with limited_to(n_jobs):
                values, set_aside = covered_means(
                    readings, interval, method, check_number("min_coverage", min_coverage, 0, 1)
                )
            if check_count("smoothing", smoothing) > 1:
                values = like(values, smooth_rows(values.to_numpy(), smoothing))
            name = periods.in_words(interval)
            sizes = _sizes(
                values,
                name,
                min_meters,
                min_periods or (7 if paper and name == "day" else None),
                set_aside,
            )
            fitted = clone(
                discretizer
                or Discretizer("cuts" if method in ("capped", "paper", "minmax") else "quantile")
            )
            symbols = fitted.fit_transform(values)
            views.append(
                (
                    symbols,
                    values,
                    fitted.levels_,
                    set_aside,
                )
            )
            label = name + (f", {method or 'raw'}" if len(scalings) > 1 else "")
            searches += [
                Search(
                    symbols,
                    replace(sizes, **rule),
                    check_n_jobs(n_jobs),
                    fitted.levels_,
                    f"{label}, {kind}",
                )
                for kind, rule in rules.items()
            ]
    found = [PatternSet.of(search) for search in searches]
    kept = reduce(
        or_,
        (
            part.significant(alpha, test, correction).without_overlap(overlap, "smaller")
            for part in found
        ),
    )
    kept = kept.sort("n_columns") if paper else kept.significant(alpha, test, correction)
    settings = {
        "period": [periods.in_words(interval) for interval in intervals],
        "kinds": list(rules),
        "scaling": scalings,
        "min_meters": searches[0].settings.min_rows,
        "min_periods": searches[0].settings.min_columns,
        "alpha": alpha,
        "test": test
        or " and ".join(dict.fromkeys("timing" if s.has_timing else "markov" for s in searches)),
        "correction": correction,
        "overlap": overlap,
    }
    symbols, values, levels, set_aside = views[0]
    return LocalPatterns(symbols, values, levels, kept, reduce(or_, found), set_aside, settings)


def _rules(
    kinds: Any, max_errors: int, max_shift: Any, max_lag: int | None
) -> dict[str, dict[str, Any]]:
    """Return the fields of `Settings` for each search, by its name."""
    rules: dict[str, dict[str, Any]] = {}
    for kind in KINDS if kinds == "all" else listed(kinds):
        check_choice("kinds", kind, KINDS)
        if kind == "shifted":
            rules |= {
                f"shifted by {n}": {"max_shift": check_count("max_shift", n)}
                for n in listed(max_shift)
            }
        elif kind == "lagged":
            rules[kind] = {"max_lag": None if max_lag is None else check_count("max_lag", max_lag)}
        else:
            rules[kind] = (
                {"max_errors": check_count("max_errors", max_errors)} if kind == "noisy" else {}
            )
    return rules


def _sizes(
    values: pd.DataFrame,
    period: str,
    min_meters: int | None,
    min_periods: int | None,
    set_aside: pd.Series,
) -> Settings:
    n_meters, n_periods = values.shape
    rows = (
        max(3, round(min(0.0275 * n_meters, 0.75 * n_meters**0.5)))
        if min_meters is None
        else min_meters
    )
    columns = (
        min(_MIN_PERIODS.get(period, 3), max(2, n_periods // 3))
        if min_periods is None
        else min_periods
    )
    require_enough(n_meters, check_count("min_meters", rows), "meters", set_aside)
    require_enough(n_periods, max(check_count("min_periods", columns), 4), wording.several(period))
    return Settings(int(rows), int(columns))


def _usual_period(readings: MeterData) -> Interval:
    span, step = readings.times[-1] - readings.times[0], periods.seconds(readings.interval)
    if step <= 3600 and span < pd.Timedelta(days=13):
        return periods.HOUR
    return periods.DAY if step < 86_400 else readings.interval


def _paper_periods(readings: MeterData) -> list[Interval]:
    span, step = (
        (readings.times[-1] - readings.times[0]).total_seconds(),
        periods.seconds(readings.interval),
    )
    fitting = [
        p
        for p in (periods.DAY, periods.WEEK, periods.MONTH)
        if step <= periods.seconds(p) <= span / 4
    ]
    return fitting or [periods.DAY]
