"""The twin of `alerts/floors.rs`."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aquamotif._base.gappy import Flags, Floats, RunningSums, divide, slot_sums
from aquamotif.expected.timeline import like_averages
from aquamotif.studies.alerts.kind import Stretch
from naive.alert_rules.volumes import Volumes

_WEEK = 7
_WEEKS_BEFORE = 8
_FEWEST_DAYS_BEFORE = 21
_FEWEST_DAYS = 10
_LEAST_FACTOR = 2
_LEAST_SHARE = 0.2
_MARGIN_OVER_WEEKS = 1.25
_FLAT = 0.06
_FEWEST_FLAT_DAYS = 5
_BUSY = 0.8
_MOST_WIDENING = 1.3
_WIDENING_BY_THE_LEAK = 0.2


def raised_floors(meters: Volumes, chosen: Flags) -> Iterator[Stretch]:
    """Look at the `chosen` rows."""
    rows = np.flatnonzero(chosen)
    # A register's estimated days hold their true water.
    daily = (
        divide(*slot_sums(meters.all_rates[rows], meters.days.slots))
        if len(rows)
        else meters.daily[rows]
    )
    if not len(rows) or daily.shape[1] < _FEWEST_DAYS_BEFORE + _FEWEST_DAYS:
        return
    last_week = np.full(daily.shape, np.nan)
    last_week[:, _WEEK - 1 :] = np.fmin.reduce(sliding_window_view(daily, _WEEK, axis=1), axis=2)
    usual = like_averages(last_week, np.arange(daily.shape[1]) % _WEEK, _WEEKS_BEFORE)
    coming = np.fmin.reduce(sliding_window_view(daily, _FEWEST_DAYS, axis=1), axis=2)
    days = np.arange(coming.shape[1])
    mean = RunningSums(daily).mean_before(days, _WEEKS_BEFORE * _WEEK)
    # A home that is away at times has a low floor, which its ordinary weeks pass.
    bounds = np.array([_LEAST_FACTOR * usual[:, days], mean, _LEAST_FACTOR * mean])
    begins = np.diff((coming > bounds).astype(int), prepend=1) > 0
    is_raised = begins.any(axis=0) & (days >= _FEWEST_DAYS_BEFORE)
    highest = np.zeros(coming.shape)
    for n_days_ago in range(1, _WEEKS_BEFORE * _WEEK, _WEEK):
        highest = np.fmax(highest, last_week[:, np.maximum(days - n_days_ago, 0)])
    is_raised &= coming > _MARGIN_OVER_WEEKS * highest
    ends = np.zeros(len(rows), int)
    for place, day in np.argwhere(is_raised).tolist():
        if day >= ends[place] and (
            floor := _floor_from(daily[place], meters.daily[rows[place]], day)
        ):
            first, ends[place], rate = floor
            start, end = np.append(meters.days.firsts, len(meters.elapsed) - 1)[
                [first, ends[place]]
            ]
            ongoing = bool(np.isnan(daily[place, ends[place] :]).all())
            yield Stretch(
                int(rows[place]),
                int(start),
                int(end),
                ongoing,
                rate,
                rate * meters.hours(start, end),
            )


def _floor_from(daily: Floats, measured: Floats, day: int) -> tuple[int, int, float] | None:
    """Return the first day, the one past the last and the rate of a leak that begins about then, if one does."""
    before = _known(daily[max(day - _WEEKS_BEFORE * _WEEK, 0) : day])
    beginning = _known(daily[day : day + _FEWEST_DAYS])
    if len(before) < _FEWEST_DAYS_BEFORE or len(beginning) < _WEEK:
        return None
    lows = _weekly_lows(before)
    usual = float(np.median(lows))
    if beginning.min() <= usual:
        return None
    is_low = daily[day:] < (usual + beginning.min()) / 2
    stop = day + int(is_low.argmax()) if is_low.any() else len(daily)
    during = _known(daily[day:stop])
    rate = float(np.median(_weekly_lows(during))) - usual
    is_new = rate >= _LEAST_SHARE * before.mean()
    widest = _MOST_WIDENING * _spread(before) + _WIDENING_BY_THE_LEAK * rate
    is_flat = (np.abs(measured[day:stop] - usual - rate) <= _FLAT * rate).sum() >= max(
        _FEWEST_FLAT_DAYS, len(during) / 5
    )
    is_large = rate >= np.quantile(_known(daily[:day]), _BUSY)
    if not is_new or not (is_flat or is_large) or _spread(during[: _WEEKS_BEFORE * _WEEK]) > widest:
        return None
    last = day + int(np.flatnonzero(~np.isnan(daily[day:stop]))[-1])
    return day, last + 1, rate


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _weekly_lows(days: Floats) -> Floats:
    return np.minimum.reduceat(days, np.arange(0, max(len(days) - _WEEK + 1, 1), _WEEK))


def _spread(days: Floats) -> float:
    return float(np.subtract(*np.quantile(days, [0.85, 0.15])))
