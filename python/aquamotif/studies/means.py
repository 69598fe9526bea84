"""The scaled calendar means that the Quinta do Lago paper's three studies start from."""

from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.errors import Option, TooLittleData
from aquamotif.data import periods, wording
from aquamotif.data.duplicates import FINGERPRINTS, originals
from aquamotif.data.readings import MeterData, Readings
from aquamotif.data.steps import Step
from aquamotif.preprocessing import period_means
from aquamotif.preprocessing.gaps import ANY_GAP, MAX_GAP, longest_gaps
from aquamotif.preprocessing.summaries import MEANS

_YEAR = 365.2425
RELATIVE = "relative"
"""The scaling that divides a meter's means by their own mean, so that only their shape is left."""


def at_least(period: periods.Interval, readings: MeterData) -> periods.Interval:
    """Return a period, or the readings' own interval if that is longer."""
    return max(period, readings.interval, key=periods.seconds)


def means_step(readings: MeterData, period: periods.Interval, scaling: str | None) -> Step[Any]:
    """Return the step of `period_means` for a period, or for the readings' own if that is longer."""
    return MEANS.using(period=at_least(period, readings), scaling=scaling)


def covered_means(
    readings: MeterData,
    period: Any,
    scaling: str | None,
    min_coverage: float,
    columns: pd.DatetimeIndex | None = None,
    max_gap: Any = ANY_GAP,
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the means of the meters with enough measured periods, and why each other is set aside.

    With `columns`, each takes the period that begins at the same time of the year. With a
    `max_gap`, the paper's rule sets meters aside too.
    """
    means = period_means(readings, period, None if scaling == RELATIVE else scaling)
    if columns is not None:
        means = _same_season(means, columns, periods.seconds(periods.as_interval(period)) / 86_400)
    sparse = means.notna().mean(axis=1) < max(min_coverage, 1e-9)
    reason = (
        f"less than {min_coverage:.0%} of its "
        f"{wording.several(periods.in_words(periods.as_interval(period)))} were measured"
    )
    reasons = pd.Series(reason, means.index[sparse], dtype=object)
    if scaling == RELATIVE:
        levels = means.mean(axis=1)
        idle = pd.Series(f"it used no {readings.supply}", means.index[levels == 0], dtype=object)
        reasons = reasons.combine_first(idle)
        means = means.div(levels, axis=0)
    if max_gap != ANY_GAP:
        reasons = _paper_exclusions(readings, periods.as_interval(max_gap)).combine_first(reasons)
    return means.drop(reasons.index) if len(reasons) else means, reasons.rename(
        "set_aside"
    ).rename_axis("meter")


def _same_season(means: pd.DataFrame, columns: pd.DatetimeIndex, days: float) -> pd.DataFrame:
    wanted, present = (
        periods.to_seconds(times.tz_localize(None)) / 86_400 for times in (columns, means.columns)
    )
    usable = np.flatnonzero(means.notna().any().to_numpy() | np.isin(present, wanted))
    if not len(usable):
        return means.reindex(columns=columns)
    apart = np.abs(wanted[:, None] - present[usable])
    in_year = np.abs((apart + _YEAR / 2) % _YEAR - _YEAR / 2)
    # Of the periods that fit, the nearest in time serves, so the fitted readings get their own.
    nearest = np.where(in_year <= 0.6 * days, apart, np.inf).argmin(axis=1)
    fits = in_year[np.arange(len(wanted)), nearest] <= 0.6 * days
    return pd.DataFrame(
        np.where(fits, means.to_numpy()[:, usable[nearest]], np.nan), means.index, columns
    )


def without_gaps(means: pd.DataFrame) -> pd.DataFrame:
    """Interpolate along each row, and carry its ends outwards."""
    values, columns = means.to_numpy(copy=True), np.arange(means.shape[1])
    for row in np.flatnonzero(np.isnan(values).any(axis=1)):
        known = ~np.isnan(values[row])
        values[row] = np.interp(columns, columns[known], values[row, known])
    return pd.DataFrame(values, means.index, means.columns, copy=False)


def gap_limit(max_gap: Any, is_paper: bool) -> str:
    """Return the longest gap that a meter may have, in words, or `ANY_GAP`."""
    if max_gap is None:
        max_gap = MAX_GAP if is_paper else ANY_GAP
    return ANY_GAP if max_gap == ANY_GAP else periods.in_words(periods.as_interval(max_gap))


def _paper_exclusions(readings: MeterData, max_gap: periods.Interval) -> pd.Series:
    gaps = readings.result(_LONGEST_GAPS)["intervals"] * periods.seconds(readings.interval)
    gappy = gaps.index[gaps > periods.seconds(max_gap)]
    if len(gappy) == len(gaps):
        raise TooLittleData(
            f"every meter has a gap of more than {periods.in_words(max_gap)}; allow longer ones with ",
            Option("max_gap"),
            f", such as '7D' or {ANY_GAP!r}",
        )
    copies = "it repeats meter " + originals(readings.result(FINGERPRINTS)).astype(object)
    reason = f"it has a gap of more than {periods.in_words(max_gap)}, which is the max_gap"
    return pd.Series(reason, gappy, dtype=object).combine_first(copies)


def relative_use(readings: MeterData, period: periods.Interval, meters: pd.Index) -> pd.DataFrame:
    """Return some meters' means over their own mean, without gaps. One with no use is 1 throughout."""
    means = period_means(readings, at_least(period, readings)).loc[meters]
    levels = means.mean(axis=1)
    relative = means.div(levels, axis=0)
    relative.loc[~(levels > 0)] = 1.0
    return without_gaps(relative)


def week_in_columns(interval: periods.Interval, n_columns: int) -> int:
    """Return the columns that make a week, if there are several weeks of them, and else 1."""
    count = periods.seconds(periods.WEEK) // periods.seconds(interval)
    return count if 0 < count <= n_columns // 2 else 1


def _longest_gaps(block: Readings) -> pd.DataFrame:
    return pd.DataFrame({"intervals": longest_gaps(block)}, block.meters)


_LONGEST_GAPS = Step("longest_gaps", _longest_gaps)
