"""What `local_patterns` searches for: the user's arguments, then the preset's, then the defaults."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from aquamotif._base.checks import check_choice, check_count, listed
from aquamotif._base.errors import InputError
from aquamotif.bicluster.search import Settings
from aquamotif.data import periods, wording
from aquamotif.data.periods import Interval
from aquamotif.data.readings import MeterData
from aquamotif.studies.result import require_enough

KINDS = ("exact", "noisy", "shifted", "lagged")
AUTO = "auto"
"""Stands for an argument that was not given, where None has a meaning of its own."""
_SHARE_OF_METERS = 0.0275
_ROOTS_OF_METERS = 0.75
"""The fewest members are that share, or so many square roots: either is the paper's 20 of 728."""
_FEWEST_METERS = 3
_FEWEST_COLUMNS = 4
_LEAST_DAYS_FOR_DAYS = 13


@dataclass(frozen=True, kw_only=True)
class Defaults:
    kinds: str
    scaling: str
    min_meters: int | None
    min_periods: dict[str, int]
    max_shift: tuple[int, ...]
    max_lag: int | None
    alpha: float
    test: str | None
    correction: str | None


USUAL = Defaults(
    kinds="exact",
    scaling="capped",
    min_meters=None,
    min_periods={"hour": 6, "day": 5, "week": 4, "month": 3},
    max_shift=(1,),
    # Without a bound there is no timing to test, and habits alone pass the other test.
    max_lag=2,
    alpha=0.05,
    test=None,
    correction="bonferroni",
)
PAPER = Defaults(
    kinds="all",
    scaling="paper",
    min_meters=20,
    min_periods=USUAL.min_periods | {"day": 7},
    max_shift=(1, 2, 3, 4),
    max_lag=None,
    alpha=0.01,
    test="markov",
    correction=None,
)


def unless_auto(given: Any, default: Any) -> Any:
    return default if isinstance(given, str) and given == AUTO else given


def unless_none(given: Any, default: Any) -> Any:
    return default if given is None else given


def scalings_of(scaling: Any) -> list[str | None]:
    scalings = [None] if scaling is None else listed(scaling)
    if not scalings:
        raise InputError("scaling must name at least one method, or be None")
    return scalings


def rules_of(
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


def sizes_of(
    values: pd.DataFrame,
    period: str,
    min_meters: int | None,
    min_periods: int | None,
    set_aside: pd.Series,
    defaults: Defaults,
) -> Settings:
    """Return the least size of a pattern among some means."""
    n_meters, n_periods = values.shape
    rows = unless_none(min_meters, defaults.min_meters)
    if rows is None:
        rows = max(
            _FEWEST_METERS,
            round(min(_SHARE_OF_METERS * n_meters, _ROOTS_OF_METERS * n_meters**0.5)),
        )
    columns = defaults.min_periods.get(period, defaults.min_periods["month"])
    if defaults is USUAL or period != "day":
        columns = min(columns, max(2, n_periods // 3))
    columns = unless_none(min_periods, columns)
    require_enough(n_meters, check_count("min_meters", rows), "meters", set_aside)
    require_enough(
        n_periods,
        max(check_count("min_periods", columns), _FEWEST_COLUMNS),
        wording.several(period),
    )
    return Settings(int(rows), int(columns))


def usual_period(readings: MeterData) -> Interval:
    span, step = readings.times[-1] - readings.times[0], periods.seconds(readings.interval)
    if step <= 3600 and span < pd.Timedelta(days=_LEAST_DAYS_FOR_DAYS):
        return periods.HOUR
    return periods.DAY if step < 86_400 else readings.interval


def paper_periods(readings: MeterData) -> list[Interval]:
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
