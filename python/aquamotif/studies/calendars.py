"""Day types and seasons, and how strongly groups go with them."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_choice, check_counts
from aquamotif._base.errors import InputError
from aquamotif.data import countries, periods, wording
from aquamotif.data.readings import MeterData

_SEASONS = ("winter", "spring", "summer", "autumn")


def on_local_clock(readings: MeterData, country: str | None) -> MeterData:
    """Move readings in UTC to the clock of a country, if it has one and the user did not choose UTC."""
    is_chosen = (readings.notes["kind"] == "timezone").any()
    is_hourly = periods.seconds(readings.interval) <= 3600
    if country is None or is_chosen or not is_hourly or not countries.is_utc(readings.times.tz):
        return readings
    zone = countries.only_zone(country, readings.times[0], readings.times[-1])
    return readings if zone is None else readings.to_timezone(zone)


def calendar(
    dates: pd.DatetimeIndex,
    country: str | None = None,
    hemisphere: str | None = None,
    seasons: Mapping[int, str] | None = None,
    weekend: Sequence[int] | None = None,
    zone: datetime.tzinfo | None = None,
) -> pd.DataFrame:
    """Return each date's `day_type` and `season`. See `daily_patterns` for the settings.

    Without a country or a hemisphere, the `zone` of the readings' clock tells the latter.
    """
    check_choice("hemisphere", hemisphere, (None, "north", "south"))
    off = dates.day_of_week.isin(
        (5, 6) if weekend is None else check_counts("weekend", weekend, 0, 6)
    )
    if country is not None:
        known = countries.holidays_of(country, range(dates.year.min(), dates.year.max() + 1))
        days = dates.date
        off = (
            [not known.is_working_day(day) for day in days]
            if weekend is None
            else off | [day in known for day in days]
        )
    is_southern = hemisphere == "south" if hemisphere else countries.is_southern(country, zone)
    if seasons is None:
        seasons = {
            month: _SEASONS[(month // 3 + 2 * is_southern) % 4] for month in (12, *range(1, 12))
        }
    if not isinstance(seasons, Mapping) or set(seasons) != set(range(1, 13)):
        raise InputError("seasons must give a name to each month from 1 to 12")
    columns = {
        "day_type": np.where(off, "day off", "working day"),
        "season": [str(seasons[m]) for m in dates.month],
    }
    return pd.DataFrame(columns, dates)


def lacking_holidays(dates: pd.DatetimeIndex, country: str | None) -> list[str]:
    """Return a sentence on the years whose holidays are not all known, if there are any."""
    if country is None:
        return []
    years = countries.years_without_holidays(country, range(dates.year.min(), dates.year.max() + 1))
    if not years:
        return []
    which = wording.in_a_row(map(str, years))
    return [
        f"The holidays of {country} are not all known for {which}, so some count as working days."
    ]


class Association(NamedTuple):
    """A cross-table. Neighbouring days are not independent, so trust Cramér's V before the p-value."""

    counts: pd.DataFrame
    cramers_v: float
    """From 0 (unrelated) to 1 (one decides the other); NaN if either has one value."""
    chi_squared: float
    p_value: float

    @property
    def strength(self) -> str:
        bounds = {0.5: "strongly", 0.3: "moderately", 0.1: "weakly"}
        # Chance alone gives a V of this size to a small table.
        return next(
            (
                word
                for bound, word in bounds.items()
                if self.cramers_v >= bound and self.p_value < 0.05
            ),
            "hardly",
        )


def associate(groups: pd.Series, labels: pd.Series) -> Association:
    """Cross-tabulate two aligned series. Numbers with many values are cut at their quartiles.

    Examples
    --------
    >>> counts = {(1, "off"): 29, (1, "on"): 57, (2, "off"): 33, (2, "on"): 71, (3, "off"): 52, (3, "on"): 124}
    >>> days = pd.DataFrame([pair for pair, count in counts.items() for _ in range(count)])
    >>> found = associate(days[0], days[1])
    >>> round(found.chi_squared, 2), round(found.p_value, 2)
    (0.49, 0.78)
    """
    from scipy.stats import chi2_contingency

    if pd.api.types.is_numeric_dtype(labels) and labels.nunique() > 8:
        quartiles = pd.qcut(labels.astype(float), 4, labels=False, duplicates="drop")
        ranges = labels.groupby(quartiles).agg(["min", "max"])
        names = [
            f"{wording.number(low)} to {wording.number(high)}" for low, high in ranges.to_numpy()
        ]
        if len(set(names)) == len(names):
            labels = quartiles.map(dict(zip(ranges.index, names, strict=True))).astype(
                pd.CategoricalDtype(names)
            )
        else:
            labels = quartiles + 1
    counts: Any = pd.crosstab(groups, labels)
    counts = counts.loc[counts.sum(axis=1) > 0, counts.sum() > 0]
    if min(counts.shape) < 2:
        return Association(counts, np.nan, np.nan, np.nan)
    test = chi2_contingency(counts, correction=False)
    strength = np.sqrt(test.statistic / counts.to_numpy().sum() / (min(counts.shape) - 1))
    return Association(counts, float(strength), float(test.statistic), float(test.pvalue))
