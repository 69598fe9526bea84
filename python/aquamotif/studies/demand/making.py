"""Multipliers and base demands whose product is the measured water."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_choice
from aquamotif._base.errors import InputError, SourceGone, TooLittleData
from aquamotif._base.threads import limited_to
from aquamotif.data import countries, periods, wording
from aquamotif.data.readings import MeterData, require_readings
from aquamotif.data.statistics import SERVICE_SHARES
from aquamotif.preprocessing.profiles import have_shapes, slot_codes, slot_rates_step, week_step
from aquamotif.studies.calendars import calendar, lacking_holidays, on_local_clock
from aquamotif.studies.demand.peaks import METER_PEAKS, peaks_of
from aquamotif.studies.demand.study import TOTAL, DemandPatterns
from aquamotif.studies.inflow import find_inflow

UNASSIGNED = "unassigned"
_STEADY = 0.9
"""With a smaller share of the meters in service at some time, the mean is not that of one town."""


class KindsOfDay(NamedTuple):
    parts: tuple[int, ...] | None
    """Each date's kind from 0, or -1 for none. None if all dates are alike."""
    names: list[str]
    remarks: tuple[str, ...] = ()


ALL_DAYS = KindsOfDay(None, ["all"])


def demand_patterns(
    readings: MeterData,
    groups: pd.Series | Mapping[Any, Any] | None = None,
    *,
    by: str | pd.Series | None = None,
    country: str | None = None,
    n_jobs: int | None = None,
) -> DemandPatterns:
    """Make multipliers and base demands whose product gives back the measured volume.

    A customer counts for its time in service, with its gaps filled from its own typical hour. The
    patterns come from measured hours alone, and a meter that is read daily takes its group's. An
    inflow among the meters is left out, unless it has a group.

    Parameters
    ----------
    readings : Readings
    groups : Series or dict, optional
        Each meter's group, such as the `labels` of `annual_segments`. Those without one make the
        group "unassigned". By default all meters are one group, or each zone its own.
    by : {"season", "day_type"} or Series by date, optional
        Make patterns for each kind of day, such as the `labels` of `daily_patterns`. Its `days`
        have the seasons and day types of other calendars.
    country : str, optional
        A code such as ``"IT"``, for holidays, weekends and the hemisphere, and for the local clock
        of readings that are in UTC.
    n_jobs : int, optional

    Returns
    -------
    DemandPatterns

    Examples
    --------
    >>> from aquamotif.datasets import make_town
    >>> demand_patterns(make_town(20, 28).readings).weekly.shape
    (1, 168)
    """
    if country is not None:
        countries.holidays_of(country)
    readings = on_local_clock(require_readings(readings), country)
    with limited_to(n_jobs):
        kinds = _kinds_of_day(readings, by, country)
        if (inflow := _unwanted_inflow(readings, groups)) is not None:
            readings = readings.select(readings.meters.drop(inflow))
            remark = f"Meter {inflow} is left out, since it is the inflow of the others."
            kinds = kinds._replace(remarks=(*kinds.remarks, remark))
        return make_patterns(readings, groups, kinds, with_group_peaks=True)


def _unwanted_inflow(readings: MeterData, groups: Any) -> str | None:
    """Return the inflow among some customers, unless the user has given it a group."""
    with suppress(SourceGone):
        inflow = find_inflow(readings)
        if inflow is not None and (groups is None or pd.isna(readings.align(groups)[inflow])):
            return inflow
    return None


def make_patterns(
    readings: MeterData, groups: Any, kinds: KindsOfDay, with_group_peaks: bool
) -> DemandPatterns:
    """Do the work of `demand_patterns`. The peaks of groups of meters take one more pass."""
    step = week_step(readings)
    per_day = 86_400 // step
    of_meter = _groups_of(readings, groups)
    rates = readings.result(slot_rates_step(readings, kinds.parts)).dropna()
    if rates.empty or len(set(rates.columns % per_day)) < per_day:
        raise TooLittleData("this needs a whole day of readings")
    n_reported = np.bincount(
        slot_codes(readings.times, step, None) % per_day, readings.tally()[1].n_reported[0]
    )
    if not n_reported.all():
        raise TooLittleData(
            f"this needs every hour of the day, and no meter has {n_reported.argmin() * step // 3600:02}:00"
        )
    is_shaped = have_shapes(readings)[rates.index]
    if per_day > 1 and not is_shaped.any():
        raise TooLittleData(
            "this needs measured hours, and all are estimates; resample the readings to days"
        )
    of_meter = of_meter[rates.index].cat.remove_unused_categories()
    presence = _presence(readings, kinds).loc[rates.index]
    all_hours = np.diff(periods.to_seconds(readings.edges)) / 3600
    hours = pd.Series(all_hours).groupby(slot_codes(readings.times, step, kinds.parts)).sum()

    def by_group(table: Any) -> Any:
        sums = table.groupby(of_meter, observed=False).sum()
        return sums.set_axis(pd.Index(sums.index.tolist(), name="group"))

    meters = of_meter.astype(str).to_frame("group")
    daily, weekly, demands = {}, {}, {}
    for part, kind in enumerate(kinds.names):
        slots = rates.columns[rates.columns // (7 * per_day) == part]
        weights = hours[slots]
        own = rates[slots].mul(presence[part], axis=0)
        meters[kind] = own @ (weights / weights.sum())
        unshaped = by_group(own[~is_shaped])
        own.loc[~is_shaped] = 0
        shaped = by_group(own)
        sums = shaped + _reshaped(unshaped, shaped, weights, per_day)
        of_day = (sums * weights).T.groupby(slots % per_day).sum().T
        daily[kind] = _multipliers(of_day / weights.groupby(slots % per_day).sum(), per_day, step)
        weekly[kind] = _multipliers(sums.set_axis(slots % (7 * per_day), axis=1), 7 * per_day, step)
        base = by_group(meters[kind])
        demands[kind] = pd.DataFrame(
            {
                "n_meters": by_group(pd.Series(1, rates.index)),
                "base_demand": base,
                "per_meter": base / by_group(presence[part]),
                "daily_curve_peak": daily[kind].max(axis=1),
                "weekly_curve_peak": weekly[kind].max(axis=1),
            }
        )

    def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        if kinds.parts is None:
            return tables["all"]
        return pd.concat(tables, names=["days"]).swaplevel().loc[base.index]

    use = meters[kinds.names].sum(axis=1)
    return DemandPatterns(
        daily=stacked(daily),
        weekly=stacked(weekly),
        demands=stacked(demands),
        peaks=_peaks(readings, meters["group"], with_group_peaks),
        meters=meters,
        unit=readings.unit,
        role=readings.role,
        remarks=(*_on_borrowed_shapes(use, is_shaped), *_on_growth(readings), *kinds.remarks),
        clock=wording.clock_name(readings.times),
    )


def _on_borrowed_shapes(use: pd.Series, is_shaped: pd.Series) -> list[str]:
    n_others = int((use[~is_shaped] > 0).sum())
    if not n_others:
        return []
    return [
        f"No pattern could be measured on {wording.plural(n_others, 'meter')} with "
        f"{use[~is_shaped].sum() / use.sum():.0%} of the use, so that of the others stands in."
    ]


def _on_growth(readings: MeterData) -> list[str]:
    counts = readings.tally()[1].n_terms[0]
    if counts.min() >= _STEADY * counts.max():
        return []
    return [
        f"From {counts.min():,.0f} to {counts.max():,.0f} meters were in service, {counts[-1]:,.0f} "
        "at the end; the mean and the factors are over all that time."
    ]


def _groups_of(readings: MeterData, groups: Any) -> pd.Series:
    """Return each meter's group, as categories in the order of the result."""
    if groups is None:
        given = (
            readings.meters.to_series()
            if readings.role == "zone"
            else pd.Series(TOTAL, readings.meters)
        )
    elif (given := readings.align(groups)).isna().all():
        raise InputError(f"none of the meters has a group; their ids begin {readings.meters[0]!r}")
    codes, labels = pd.factorize(given, sort=groups is not None)
    # The code of no group is -1.
    names = pd.Index([*map(str, labels), UNASSIGNED])
    return pd.Series(pd.Categorical(names[codes], names.unique()), readings.meters)


def _presence(readings: MeterData, kinds: KindsOfDay) -> pd.DataFrame:
    """Return the share of each kind of day for which each meter is a customer. A zone always is."""
    if readings.role == "zone":
        return pd.DataFrame(1.0, readings.meters, range(len(kinds.names)))
    step = SERVICE_SHARES if kinds.parts is None else SERVICE_SHARES.using(day_parts=kinds.parts)
    return readings.result(step).set_axis(range(len(kinds.names)), axis=1)


def _reshaped(
    flat: pd.DataFrame, shaped: pd.DataFrame, hours: pd.Series, per_day: int
) -> pd.DataFrame:
    """Share out the water of the meters without a shape as that of their group, or of all groups, is.

    Each weekday keeps its water, unless it is the weekdays that are to be shared out.
    """
    stretches = flat.columns // per_day if per_day > 1 else np.zeros(flat.shape[1])

    def water(rates: pd.DataFrame) -> pd.DataFrame:
        return (rates * hours).T.groupby(stretches).transform("sum").T

    everyone = pd.DataFrame([shaped.sum()] * len(shaped), shaped.index)
    shapes = shaped.where(water(shaped) > 0, everyone)
    return (shapes * water(flat) / water(shapes)).fillna(flat)


def _peaks(readings: MeterData, of_meter: pd.Series, with_groups: bool) -> pd.DataFrame:
    names, tally = readings.tally()
    whole = peaks_of(tally, names, readings).rename_axis("group")
    if of_meter.nunique() == 1:
        tables = [whole, whole.set_axis(of_meter.unique())]
    else:
        tables = [whole]
        # A saved summary has the total without its source.
        with suppress(SourceGone):
            if of_meter.is_unique:
                tables.append(
                    readings.result(METER_PEAKS).loc[of_meter.index].set_axis(of_meter.to_numpy())
                )
            elif with_groups:
                names, tally = readings.tally(of_meter)
                tables.append(peaks_of(tally, names, readings))
    table = pd.concat(tables).rename_axis("group")
    return table[~table.index.duplicated()]


def _kinds_of_day(readings: MeterData, by: Any, country: str | None) -> KindsOfDay:
    if by is None:
        return ALL_DAYS
    dates = readings.times.tz_localize(None).normalize().unique()
    remarks = lacking_holidays(dates, country) if isinstance(by, str) and by == "day_type" else []
    if isinstance(by, str):
        check_choice("by", by, ("season", "day_type"))
        by = calendar(dates, country, zone=readings.times.tz)[by]
    if (
        not isinstance(by, pd.Series)
        or not isinstance(by.index, pd.DatetimeIndex)
        or by.index.has_duplicates
    ):
        raise InputError(
            "by must be 'season', 'day_type', or a Series with one label for each date"
        )
    parts, kinds = pd.factorize(by.tz_localize(None).reindex(dates), sort=True)
    if not len(kinds):
        raise InputError("by has none of the readings' dates")
    return KindsOfDay(
        tuple(parts.tolist()),
        [f"{kind} days" if kind == "group" else str(kind) for kind in kinds],
        tuple(remarks),
    )


def _multipliers(rates: pd.DataFrame, n_slots: int, step: int) -> pd.DataFrame:
    """Divide each row by its mean. A group with no use gets ones, since its base demand is 0."""
    means = rates.mean(axis=1)
    scaled = rates.div(means, axis=0).where(means > 0, 1.0, axis=0).reindex(columns=range(n_slots))
    return scaled.set_axis(pd.Index(scaled.columns * step // 3600, name="hour"), axis=1)
