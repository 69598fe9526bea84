"""The scaled calendar means that the Quinta do Lago paper's three studies start from."""

from typing import Any

import numpy as np
import pandas as pd

from aquamotif.data import periods, wording
from aquamotif.data.duplicates import FINGERPRINTS, originals
from aquamotif.data.readings import MeterData, Readings
from aquamotif.data.steps import Step
from aquamotif.preprocessing import period_means
from aquamotif.preprocessing.gaps import MAX_GAP, longest_gaps
from aquamotif.preprocessing.summaries import MEANS

_YEAR = 365.2425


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
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the means of the meters with enough measured periods, and why each other is set aside.

    With `columns`, each takes the period that begins at the same time of the year.
    """
    means = period_means(readings, period, scaling)
    if columns is not None:
        means = _same_season(means, columns, periods.seconds(periods.as_interval(period)) / 86_400)
    sparse = means.notna().mean(axis=1) < max(min_coverage, 1e-9)
    reason = (
        f"less than {min_coverage:.0%} of its "
        f"{wording.several(periods.in_words(periods.as_interval(period)))} were measured"
    )
    reasons = pd.Series(reason, means.index[sparse], dtype=object)
    if scaling == "paper":
        reasons = paper_exclusions(readings).combine_first(reasons)
    return means.drop(reasons.index) if len(reasons) else means, reasons.rename(
        "set_aside"
    ).rename_axis("meter")


def _same_season(means: pd.DataFrame, columns: pd.DatetimeIndex, days: float) -> pd.DataFrame:
    wanted, present = (
        periods.to_seconds(times.tz_localize(None)) / 86_400 for times in (columns, means.columns)
    )
    usable = np.flatnonzero(means.notna().any().to_numpy())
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


def paper_exclusions(readings: MeterData) -> pd.Series:
    gaps = readings.result(_LONGEST_GAPS)["intervals"] * periods.seconds(readings.interval)
    gappy = gaps.index[gaps > periods.seconds(periods.as_interval(MAX_GAP))]
    copies = "it repeats meter " + originals(readings.result(FINGERPRINTS)).astype(object)
    return pd.Series(
        f"it has a gap of more than {periods.in_words(periods.as_interval(MAX_GAP))}",
        gappy,
        dtype=object,
    ).combine_first(copies)


def _longest_gaps(block: Readings) -> pd.DataFrame:
    return pd.DataFrame({"intervals": longest_gaps(block)}, block.meters)


_LONGEST_GAPS = Step("longest_gaps", _longest_gaps)
