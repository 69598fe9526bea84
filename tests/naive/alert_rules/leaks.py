"""The twin of `alerts/leaks.rs`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, runs
from aquamotif.data import periods, units
from aquamotif.studies.alerts.kind import Stretch, Thresholds
from naive.alert_rules.floors import raised_floors
from naive.alert_rules.spells import on_and_off
from naive.alert_rules.volumes import NIGHT, Volumes, resolutions

_LEAST_NIGHT_HOURS = 3
_WHOLE_STEP = 0.9
_FINE_LITRES = 3
_QUIET_HOURS = 6
_LEAST_MEASURED = 0.1
_LONGEST_FRINGE = 72
_RECENT_DAYS = 3


class Ticking(NamedTuple):
    """How a leak of less than a step an hour shows: the register ticks on through the nights."""

    longest_pause: int
    """In hours."""
    least_share: float
    """Of the mean use, that the quietest hours of a usual day keep. A home's keep a tenth."""
    least_days: int


_TICKINGS = (
    Ticking(longest_pause=5, least_share=0.5, least_days=3),
    Ticking(longest_pause=2, least_share=0.25, least_days=5),
)


def find_leaks(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    step = periods.seconds(meters.block.interval)
    is_hourly = (~np.isnan(meters.exact)).sum(axis=1) >= _LEAST_MEASURED * meters.known.sum(axis=1)
    found = list(_by_the_hour(meters, limits)) if step == 3600 else []
    if step <= periods.seconds(periods.DAY):
        found += raised_floors(meters, ~is_hourly | (step > 3600))
    return (leak for leak in found if leak.rate >= limits["leak_rate"])


def _by_the_hour(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    """Estimated and missing hours neither raise nor clear a leak."""
    steps = np.nan_to_num(resolutions(meters.block)["resolution"].to_numpy())
    by_row: dict[int, list[Stretch]] = {}
    for leak in _in_every_hour(meters, steps, max(limits["leak_hours"], 1)):
        by_row.setdefault(leak.row, []).append(leak)
    for ticking in _TICKINGS:
        for leak in _ticking_on(meters, steps, ticking, limits["leak_hours"]):
            own = by_row.setdefault(leak.row, [])
            within = [other for other in own if other.start < leak.end and leak.start < other.end]
            # The hours with a tick are pieces of this leak, unless they are most of it.
            if 2 * sum(other.end - other.start for other in within) < leak.end - leak.start:
                own[:] = [other for other in own if other not in within] + [leak]
    for leak in on_and_off(meters, steps):
        if leak.volume >= leak.rate * limits["leak_hours"]:
            own = by_row.setdefault(leak.row, [])
            own[:] = [*(other for other in own if not _is_part_of(other, leak)), leak]
    for own in by_row.values():
        yield from sorted(own)


def _is_part_of(piece: Stretch, leak: Stretch) -> bool:
    return 2 * (min(piece.end, leak.end) - max(piece.start, leak.start)) > piece.end - piece.start


def _in_every_hour(meters: Volumes, steps: Floats, least: float) -> Iterator[Stretch]:
    night = np.isin(meters.block.times.hour, NIGHT)
    for row, first, stop in meters.long_runs(meters.exact != 0, least):
        hours = first + np.flatnonzero(meters.exact[row, first:stop] > 0)
        # Days of use between nights that were not read say nothing.
        n_nights = max(_LEAST_NIGHT_HOURS, len(hours) * night.mean() / 2)
        if len(hours) < least or (least >= 24 and night[hours].sum() < n_nights):
            continue
        values = meters.exact[row, hours]
        rate = _usual_lowest(values)
        if len(within := hours[_leaking(values, rate)]) >= least:
            hours = within
        if rate >= _WHOLE_STEP * steps[row]:
            start, end = int(hours[0]), int(hours[-1]) + 1
            during = meters.exact[row, start:end]
            lows = _daily_lows(during[~np.isnan(during)])
            ongoing = stop == len(night)
            now = float(np.median(lows[-_RECENT_DAYS:])) if ongoing else rate
            yield Stretch(row, start, end, ongoing, now, float(lows.mean()) * (end - start))


def _leaking(values: Floats, rate: float) -> slice:
    """Leave out the ordinary use just before and after a leak, as far as it has an hour below that."""
    lows = np.flatnonzero(values < rate / 2)
    reach = min(_LONGEST_FRINGE, len(values) // 3)
    return slice(
        lows[lows < reach].max(initial=-1) + 1,
        lows[lows >= len(values) - reach].min(initial=len(values)),
    )


def _usual_lowest(values: Floats) -> float:
    """Return the lowest value of a usual day, so that ordinary use just before or after does not count."""
    return float(np.median(_daily_lows(values)))


def _daily_lows(values: Floats) -> Floats:
    return np.fmin.reduceat(values, np.arange(0, max(len(values) - 23, 1), 24))


def _ticking_on(
    meters: Volumes, steps: Floats, ticking: Ticking, least_hours: float
) -> Iterator[Stretch]:
    # The quietest hours hold less than a step each, so a leak can be their share only of a coarse register.
    litres = units.litres_about(meters.block.unit) or np.inf
    coarse = np.flatnonzero(
        (steps > ticking.least_share * meters.means)
        & (steps >= _FINE_LITRES / litres)
        & (steps > 0)
    )
    exact = meters.exact[coarse]
    rows, firsts, stops = runs(~(exact > 0))
    is_short = stops - firsts <= ticking.longest_pause
    bridges = np.zeros((len(coarse), exact.shape[1] + 1), np.int8)
    bridges[rows[is_short], firsts[is_short]] = 1
    bridges[rows[is_short], stops[is_short]] = -1
    ticks_on = (exact > 0) | (bridges.cumsum(axis=1, dtype=np.int8)[:, :-1] > 0)
    for place, start, end in meters.long_runs(ticks_on, max(least_hours, 24 * ticking.least_days)):
        values = pd.Series(exact[place, start:end])
        quiet = values.rolling(_QUIET_HOURS, min_periods=1).mean().to_numpy()[_QUIET_HOURS - 1 :]
        row = int(coarse[place])
        if not _usual_lowest(quiet) >= ticking.least_share * values.mean():
            continue
        # The lowest of many windows is too low, by the luck of where the ticks fall.
        hours = meters.block.times.hour[start:end]
        rate = float(values[np.isin(hours, NIGHT)].mean())
        if ticking.least_share * values.mean() <= rate < steps[row]:
            yield Stretch(row, start, end, end == exact.shape[1], rate, rate * (end - start))
