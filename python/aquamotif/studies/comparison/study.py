"""Whether use changed from one stretch of time to another, beyond what the weather and chance explain."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, TooLittleData
from aquamotif._base.gappy import divide
from aquamotif._base.threads import limited_to, ordered_map
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.readings import BLOCK_CELLS, MeterData, require_readings
from aquamotif.data.weather import Weather
from aquamotif.expected.response import Response
from aquamotif.expected.timeline import DaysOff, Timeline
from aquamotif.io.weather import read_weather
from aquamotif.studies.calendars import lacking_holidays, on_local_clock
from aquamotif.studies.comparison.changes import CONFIDENCE, LEAST_KNOWN, changes
from aquamotif.studies.comparison.stretches import Stretches, find_stretches
from aquamotif.studies.rates import Rates
from aquamotif.studies.result import Result, drawn, require_enough

_MOST_SAID = 8
_HOURS_IN_A_DAY = 24
_ADJUSTED = {"change": "adjusted", "lower": "adjusted_lower", "upper": "adjusted_upper"}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(Result):
    """The result of `compare`.

    Attributes
    ----------
    total : Series
        Of the meters that were measured in both stretches: `n_meters`, their volume a day `before`
        and `after`, the `change` (after over before, so 0.9 is a cut of 10%), and the `lower` and
        `upper` ends of its 95% interval. With weather, `adjusted`, `adjusted_lower` and
        `adjusted_upper` are the same without the weather's part.
    groups, meters : DataFrame
        The same for each group and for each meter.
    set_aside : Series
        Why each other meter was not compared.
    settings : dict
    """

    total: pd.Series
    groups: pd.DataFrame
    meters: pd.DataFrame
    set_aside: pd.Series
    settings: dict[str, Any]
    _flow: FlowUnit

    def findings(self) -> list[str]:
        settings = self.settings
        total = self.total
        who = wording.plural(len(self.meters), settings["noun"])
        if len(self.meters) == 1:
            who = "The total" if self.meters.index[0] == "total" else self.meters.index[0]
        flows = [self._flow.words(total[name] / _HOURS_IN_A_DAY) for name in ("after", "before")]
        sentences = [
            f"{who} used {_in_words(total)}, {settings['after']}: {flows[0]}, against {flows[1]} "
            f"on like days, {settings['before']}."
        ]
        verdict = total
        if "adjusted" in total:
            verdict = total[list(_ADJUSTED.values())].set_axis(list(_ADJUSTED))
            sentences.append(f"With the weather's part taken out, it is {_in_words(verdict)}.")
        sentences.append(_verdict(verdict))
        for name, group in self.groups.head(_MOST_SAID).iterrows():
            members = wording.plural(int(group["n_meters"]), settings["noun"])
            sentences.append(f"Group {name} ({members}) used {_in_words(group)}.")
        if len(self.set_aside):
            others = wording.plural(len(self.set_aside), settings["noun"])
            sentences.append(f"{others} could not be compared, for lack of readings in a stretch.")
        return sentences + settings["remarks"]

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the changes with their intervals."""
        return drawn("changes", self, ax=ax)

    def overview(self) -> pd.DataFrame:
        return self.groups if len(self.groups) else self.meters


def _in_words(row: pd.Series) -> str:
    change = row["change"] - 1
    if np.isinf(change):
        return "some, against none"
    words = f"{abs(change):.1%} {'more' if change > 0 else 'less'}"
    if words.startswith("0.0%"):
        words = "as much"
    if np.isnan(row["lower"]):
        return words
    upper = "any rise" if np.isinf(row["upper"]) else f"{row['upper'] - 1:+z.1%}"
    return f"{words} ({CONFIDENCE:.0%} interval {row['lower'] - 1:+z.1%} to {upper})"


def _verdict(row: pd.Series) -> str:
    if np.isnan(row["lower"]):
        return "The readings are too short to show how much such stretches differ by themselves."
    if row["lower"] <= 1 <= row["upper"]:
        return "Such stretches differ that much by themselves, so it is no clear change."
    return "That is more than such stretches differ by themselves."


def compare(
    readings: MeterData,
    before: Any,
    after: Any,
    *,
    groups: Any = None,
    weather: Any = None,
    country: str | None = None,
    holidays: Any = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Compare the use in two stretches of time, over like days and like meters.

    Both stretches get the same mix of weekdays, with holidays as Sundays, and only meters that were
    measured for half of each count. The interval shows how much two such stretches differed at other
    times of the same series, so pass all the readings that there are.

    Parameters
    ----------
    readings : Readings or the result of `summarize`
    before, after : (first, last), or a period such as "2024", "2024Q3" or "2024-06"
        Both dates are included. Of two years, only the part that the readings have of both is taken.
    groups : Series or dict, optional
        Each meter's group, such as the ``labels`` of `annual_segments`, or its district.
    weather : path or DataFrame, optional
        A table by time with ``temperature``, ``rain`` or both.
    country : str, optional
        A code such as ``"IT"``, for holidays, weekends, and the local clock of readings that are in UTC.
    holidays : list of dates, optional
        More days off.
    n_jobs : int, optional

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from aquamotif import Readings
    >>> days = pd.date_range("2024-01-01", "2024-12-31")
    >>> litres = pd.DataFrame(np.random.default_rng(0).gamma(20, 15, (50, 366)), columns=days)
    >>> litres.loc[:, "2024-12":] *= 0.9
    >>> total = compare(Readings(litres), "2024-11", "2024-12").total
    >>> bool(total["lower"] < 0.9 < total["upper"] < 1)
    True
    """
    days_off = DaysOff.of(country, holidays)
    readings = on_local_clock(require_readings(readings), country)
    labels = None if groups is None else readings.align(groups)
    if labels is not None and labels.isna().all():
        raise InputError(f"none of the meters has a group; their ids begin {readings.meters[0]!r}")
    with limited_to(n_jobs):
        known_weather = read_weather(weather, readings)
        rates = Rates.of(readings)
        require_enough(
            len(rates.hours), 2, f"whole {wording.several(periods.in_words(rates.interval))}"
        )
        timeline = rates.timeline(days_off)
        edges = periods.edges_of(timeline.times, rates.interval)
        stretches = find_stretches(before, after, edges)
        if known_weather is not None:
            _require_weather(known_weather, edges, stretches)
        table = _on_like_dates(rates.table, stretches)
        set_aside = _unlike_meters(table, stretches)
        table = table.drop(set_aside.index)
        require_enough(len(table), 1, "meter that was measured in both stretches", set_aside)
        compared = partial(_compared, timeline=timeline, stretches=stretches, weather=known_weather)
        size = max(BLOCK_CELLS // 4 // table.shape[1], 1)
        blocks = (table[first : first + size] for first in range(0, len(table), size))
        meters = pd.concat(ordered_map(compared, blocks, None))
        total = _by_group(table, pd.Series("total", table.index), stretches, compared)
        by_group = (
            total[:0]
            if labels is None
            else _by_group(table, labels[table.index], stretches, compared)
        )
    dates = {
        name: wording.dates(edges[own.start], edges[own.stop], rates.interval)
        for name, own in (("before", stretches.before), ("after", stretches.after))
    }
    return Comparison(
        total=total.iloc[0],
        groups=by_group,
        meters=meters,
        set_aside=set_aside,
        settings={
            **dates,
            "country": country,
            "noun": "zone" if readings.role == "zone" else "meter",
            "remarks": lacking_holidays(timeline.times, country),
        },
        _flow=FlowUnit.of(readings, "day"),
    )


def _require_weather(weather: Weather, edges: pd.DatetimeIndex, stretches: Stretches) -> None:
    for name, own in ("before", stretches.before), ("after", stretches.after):
        span = edges[[own.start]], edges[[own.stop]]
        for quantity in weather.hours.dropna(axis=1, how="all"):
            if np.isnan(weather.means(quantity, *span)[0]):
                raise TooLittleData(f"the weather has no {quantity} for most of the stretch {name}")


def _on_like_dates(rates: pd.DataFrame, stretches: Stretches) -> pd.DataFrame:
    """Of two years, leave out in each what the other lacks, so that a missing summer is no cut."""
    if not stretches.are_years_apart:
        return rates
    count = min(len(stretches.before), len(stretches.after))
    columns = np.array([stretches.before[:count], stretches.after[:count]])
    is_lacking = rates.isna().to_numpy(copy=True)
    is_lacking[:, columns] = is_lacking[:, columns].any(axis=1, keepdims=True)
    return rates.mask(is_lacking)


def _unlike_meters(rates: pd.DataFrame, stretches: Stretches) -> pd.Series:
    is_known = rates.notna().to_numpy()
    reasons = pd.Series(None, rates.index, object, "set_aside")
    for name, own in ("after", stretches.after), ("before", stretches.before):
        is_sparse = is_known[:, own].mean(axis=1) < LEAST_KNOWN
        reasons[is_sparse] = f"less than half of the stretch {name} was measured"
    return reasons.dropna()


def _compared(
    rates: pd.DataFrame, timeline: Timeline, stretches: Stretches, weather: Weather | None
) -> pd.DataFrame:
    table = changes(rates, timeline, stretches)
    table[["before", "after"]] *= _HOURS_IN_A_DAY
    if weather is None:
        return table
    breaks = stretches.after.start, stretches.after.stop
    effects = Response.fit(rates, weather, timeline, breaks).effects(weather, timeline)
    # Both stretches are told in the weather of the first, so that a cut is a share of what it used.
    usual = pd.DataFrame(effects[:, stretches.before]).mean(axis=1).to_numpy()[:, None]
    adjusted = changes((rates - effects + usual).clip(lower=0), timeline, stretches, table)
    return table.join(adjusted[list(_ADJUSTED)].rename(columns=_ADJUSTED))


def _by_group(
    rates: pd.DataFrame, labels: pd.Series, stretches: Stretches, compared: Any
) -> pd.DataFrame:
    """Compare each group's sum. On a day that some members lack, they follow those that have it."""
    levels = np.repeat(rates.mean(axis=1).to_numpy()[:, None], rates.shape[1], axis=1)
    for own in stretches.before, stretches.after:
        levels[:, own] = rates.iloc[:, own].mean(axis=1).to_numpy()[:, None]
    usual = pd.DataFrame(levels, rates.index, rates.columns)
    by = labels.rename("group")
    whole = usual.groupby(by).sum()
    seen = usual.where(rates.notna()).groupby(by).sum().to_numpy()
    shares = np.where(whole == 0, 1, divide(seen, whole.to_numpy()))
    sums = rates.groupby(by).sum(min_count=1) / np.where(shares > 0, shares, np.nan)
    is_inside = np.isin(np.arange(rates.shape[1]), [*stretches.before, *stretches.after])
    table = compared(sums.where((shares >= LEAST_KNOWN) | is_inside))
    table.insert(0, "n_meters", by.value_counts())
    return table
