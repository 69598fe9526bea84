"""Each meter's year in twelve numbers, and its week in one for each hour."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.checks import check_count, check_counts
from aquamotif._base.errors import InputError, TooLittleData
from aquamotif._base.gappy import Flags, Floats, Ints, divide, slot_sums
from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.steps import Step
from aquamotif.data.totals import Tally, rough_rows

MONTH_NAMES = pd.Index([name[:3] for name in wording.MONTHS], name="month")
_MONTH_DAYS = np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_MIN_MEASURED_DAYS = 7


class _Slots(NamedTuple):
    """A grid's intervals, by some times of the year or the week."""

    codes: Ints
    """Of the slots that occur."""
    of_column: Ints
    """Each column's place among those."""
    hours: Floats
    """Each column's length."""


def _hours(times: pd.DatetimeIndex, interval: periods.Interval) -> Floats:
    return np.diff(periods.to_seconds(periods.edges_of(times, interval))) / 3600


@periods.once_a_grid
def _months(times: pd.DatetimeIndex, interval: periods.Interval) -> _Slots:
    hours = _hours(times, interval)
    middles = times + pd.to_timedelta(hours / 2, "h")
    return _Slots(*np.unique(middles.month - 1, return_inverse=True), hours)


@periods.once_a_grid
def _week_slots(
    times: pd.DatetimeIndex,
    interval: periods.Interval,
    step: int,
    day_parts: tuple[int, ...] | None,
) -> _Slots:
    codes, of_column = np.unique(slot_codes(times, step, day_parts), return_inverse=True)
    return _Slots(codes, of_column, _hours(times, interval))


def monthly_rates(block: Readings) -> pd.DataFrame:
    """Return each calendar month's mean use an hour, from the measured intervals of all years."""
    months, slots, hours = _months(block.times, block.interval)
    estimates = block.estimates(over=periods.seconds(periods.MONTH))
    sums, seen = slot_sums(block.cells()[0], slots, hours, estimates)
    rates = np.full((len(block), len(MONTH_NAMES)), np.nan)
    rates[:, months] = divide(sums, np.where(seen >= 24 * _MIN_MEASURED_DAYS, seen, 0))
    return pd.DataFrame(rates, block.meters, MONTH_NAMES)


MONTHLY_RATES = Step("monthly_rates", monthly_rates)


def annual_profiles(readings: MeterData, max_missing: int = 2) -> pd.DataFrame:
    """Return each month's mean hourly use over the year's (the Naples paper's equation 1).

    The year need not start in January. A month with less than a week measured is interpolated
    between its neighbours; a meter with more than `max_missing` of them, or with no use, is all NaN.
    """
    if periods.seconds(require_readings(readings).interval) > periods.seconds(periods.MONTH):
        raise TooLittleData(
            "this needs a reading every month, and there is one every "
            f"{periods.in_words(readings.interval)}"
        )
    rates = readings.result(MONTHLY_RATES)
    values, n_missing = rates.to_numpy(copy=True), rates.isna().sum(axis=1).to_numpy()
    for row in np.flatnonzero(
        (n_missing > 0) & (n_missing <= min(check_count("max_missing", max_missing, 0), 11))
    ):
        known = np.flatnonzero(~np.isnan(values[row]))
        values[row] = np.interp(np.arange(12), known, values[row, known], period=12)
    year = (values * _MONTH_DAYS).sum(axis=1, keepdims=True) / _MONTH_DAYS.sum()
    return pd.DataFrame(divide(values, year), rates.index, MONTH_NAMES)


def week_step(readings: MeterData) -> int:
    """Return the seconds in a slot of a typical week: an hour, or the readings' longer interval."""
    step = periods.seconds(readings.interval)
    if step > 86_400 or max(step, 3600) % min(step, 3600) or 86_400 % step:
        raise TooLittleData(
            f"this needs intervals that make up a day, not of {periods.in_words(readings.interval)}"
        )
    return max(step, 3600)


def slot_rates(
    block: Readings, step: int, day_parts: tuple[int, ...] | None = None
) -> pd.DataFrame:
    """Return each meter's mean use an hour in each slot of the week, by (part, slot).

    `day_parts` gives each local day a part from 0, or -1 to leave it out. The shape is that of the
    measured intervals. It is scaled to all the water of the meter's time in service.
    """
    codes, slots, hours = _week_slots(block.times, block.interval, step, day_parts)
    volumes, estimated = block.cells()
    sums = slot_sums(volumes, slots)[0]
    if (rough := rough_rows(volumes, estimated)).any():
        parts = np.unique(codes // (604_800 // step), return_inverse=True)[1]
        rows = slice(None) if rough.all() else rough
        sums[rows] = _shaped_sums(volumes[rows], estimated[rows], block.times, slots, parts)
    rates = sums / np.bincount(slots, hours)
    return pd.DataFrame(rates[:, codes >= 0], block.meters, codes[codes >= 0])


def _shaped_sums(
    volumes: Floats,
    estimated: Flags,
    times: pd.DatetimeIndex,
    slots: NDArray[np.intp],
    parts: NDArray[np.intp],
) -> Floats:
    """Return sums by slot, as if each meter had been measured throughout. Each slot is in one of `parts`."""
    tally = Tally.of(volumes, estimated, times, slots=slots)
    n_cells = tally.n_terms + tally.n_outside

    def by_part(sums: Floats) -> Floats:
        return slot_sums(sums, parts)[0]

    due = divide(by_part(tally.volume), by_part(tally.n_terms)) * by_part(n_cells)
    shapes = tally.shape + tally.outside_volume
    scale = divide(due, by_part(shapes))[:, parts]
    is_shaped = (tally.n_terms > tally.n_guessed).any(axis=1, keepdims=True) & ~np.isnan(scale)
    filled = np.where(n_cells > 0, tally.volume + tally.outside_volume, np.nan)
    return np.where(is_shaped, shapes * scale, filled)


def have_shapes(readings: MeterData) -> pd.Series:
    """Return which meters were measured for as long as a shape takes: a day, or a week of days."""
    seconds = (
        readings.result(STATISTICS)["measured"]
        * len(readings.times)
        * periods.seconds(readings.interval)
    )
    is_daily = periods.seconds(readings.interval) >= 86_400
    return seconds.round() >= np.clip(seconds.round().max(), 1, 604_800 if is_daily else 86_400)


def slot_rates_step(
    readings: MeterData, day_parts: tuple[int, ...] | None = None
) -> Step[pd.DataFrame]:
    """Return `slot_rates` as a step, with the slots that suit some readings."""
    return Step("slot_rates", slot_rates, dense=True).using(
        step=week_step(readings), day_parts=day_parts
    )


def slot_codes(times: pd.DatetimeIndex, step: int, day_parts: tuple[int, ...] | None) -> pd.Index:
    """Number each interval's slot: its part times the slots in a week, plus its slot from Monday 00:00."""
    codes = periods.seconds_into_week(times) // step
    if day_parts is not None:
        parts = np.array(day_parts)[pd.factorize(times.tz_localize(None).normalize())[0]]
        codes = np.where(parts < 0, -1, parts * (604_800 // step) + codes)
    return pd.Index(codes)


def weekly_profiles(readings: MeterData, weekend: tuple[int, ...] = (5, 6)) -> pd.DataFrame:
    """Return each meter's typical weekday and then its typical weekend day, over its mean use."""
    if not 0 < len(set(check_counts("weekend", weekend, 0, 6))) < 7:
        raise InputError("weekend must name some days of the week, and not all")
    step = week_step(require_readings(readings))
    per_day = 86_400 // step
    rates = readings.result(slot_rates_step(readings)).reindex(columns=range(7 * per_day))
    if per_day < 4 or rates.isna().all().any():
        raise TooLittleData("this needs a whole week, with a reading every six hours or oftener")
    rates = rates.where(have_shapes(readings))
    days, rest = rates.to_numpy().reshape(len(rates), 7, per_day), np.isin(np.arange(7), weekend)
    typical = np.hstack([days[:, ~rest].mean(axis=1), days[:, rest].mean(axis=1)])
    names = [
        f"{kind} {slot * step // 3600:02}"
        for kind in ("weekday", "weekend")
        for slot in range(per_day)
    ]
    return pd.DataFrame(
        divide(typical, days.mean(axis=(1, 2))[:, None]), rates.index, pd.Index(names, name="hour")
    )
