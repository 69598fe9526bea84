"""The twin of `alerts/stoppages.rs` and `alerts/drops.rs`."""

from collections.abc import Iterator

import numpy as np

from aquamotif._base.gappy import Floats, RunningSums, divide
from aquamotif.data import periods
from aquamotif.studies.alerts.kind import Stretch, Thresholds
from naive.alert_rules.volumes import Volumes

_IN_USE = 0.65
_NEXT_TO_NOTHING = 0.4
_STRAY = 3


def without_flow(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    """A home that is often empty is not reported, unless its meter never moves."""
    volumes, least = meters.block.cells()[0], 24 * limits["no_flow_days"]
    for row, first, stop in meters.long_runs(~(volumes > 0), least / 2):
        zeros = first + np.flatnonzero(meters.known[row, first:stop])
        ongoing = stop == volumes.shape[1]
        if not len(zeros) or len(zeros) * meters.hours(0, 1) < least / (2 if ongoing else 1):
            continue
        other = meters.peaks[row, (meters.days.firsts < first) | (meters.days.firsts >= stop)]
        if (other > 0).sum() >= _IN_USE * (other >= 0).sum():
            rates = np.delete(meters.rates[row], slice(first, stop))
            usual = float(np.nanmean(rates)) if (other > 0).any() else np.nan
            start, end = int(zeros[0]), int(zeros[-1]) + 1
            yield Stretch(row, start, end, ongoing, usual, usual * meters.hours(start, end))


def without_data(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    """The time before a meter's first reading is not a gap: it was not yet installed."""
    least = max(24 * limits["no_data_days"], 2.5 * periods.seconds(meters.block.interval) / 3600)
    count, never = meters.known.shape[1], np.isnan(meters.block.cells()[0]).all(axis=1)
    for row in np.flatnonzero(never).tolist():
        yield Stretch(row, 0, count, True)
    for row, first, stop in meters.long_runs(~meters.known, least):
        if first > 0:
            yield Stretch(row, first, stop, stop == count)


def find_drops(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    by_row = {drop.row: drop for drop in _lower_levels(meters, limits)}
    by_row |= {drop.row: drop for drop in _near_stops(meters, limits)}
    return iter(by_row.values())


def _near_stops(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    """Find the meters that were used on most days, and now count next to nothing."""
    daily = meters.daily
    least = _least_periods(limits, meters.days.interval)
    if daily.shape[1] < 2 * least:
        return
    sums = RunningSums(daily)
    split = np.array([daily.shape[1] - least])
    bounds = _NEXT_TO_NOTHING * limits["drop_share"] * sums.means(0 * split, split)[:, 0]
    for row in np.flatnonzero(sums.means(split, split + least)[:, 0] < bounds).tolist():
        # The stretch to the end that lies furthest below the bound. A stray day of use does not cut it short.
        below = np.nan_to_num((bounds[row] - daily[row]).clip(min=-_STRAY * bounds[row]))
        first = daily.shape[1] - 1 - int(np.cumsum(below[::-1]).argmax())
        before = daily[row, :first][~np.isnan(daily[row, :first])]
        after = daily[row, first:][~np.isnan(daily[row, first:])]
        was_in_use = len(before) >= least and (before > bounds[row]).mean() >= _IN_USE
        if (
            was_in_use
            and daily.shape[1] - first >= least
            and 2 * len(after) >= least
            and after[1:].any()
        ):
            start = int(meters.days.firsts[first])
            rate = float(before.mean() - after.mean())
            yield Stretch(
                row, start, len(meters.elapsed) - 1, True, rate, rate * meters.hours(start, -1)
            )


def _least_periods(limits: Thresholds, interval: periods.Interval) -> int:
    return max(int(np.ceil(limits["drop_days"] * 86_400 / periods.seconds(interval))), 3)


def _lower_levels(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    """Split each meter's days where its level changes most, and see whether all after is far lower."""
    days = meters.days
    daily = meters.daily
    per_day = periods.seconds(days.interval) / 86_400
    least = _least_periods(limits, days.interval)
    if daily.shape[1] < 3 * least:
        return
    # Days without use are absences, or a stopped meter, and no sign of the level.
    used = daily > 0
    counts, sums = used.cumsum(axis=1), np.log(np.where(used, daily, 1)).cumsum(axis=1)
    later = counts[:, -1:] - counts
    fall = divide(sums, counts) - divide(sums[:, -1:] - sums, later)
    gain = np.where(
        (counts >= 2 * least) & (later >= 0.7 * least), fall * np.sqrt(counts * later), -np.inf
    )
    splits = gain.argmax(axis=1)
    for row in np.flatnonzero(
        fall[np.arange(len(daily)), splits] > -np.log(max(limits["drop_share"], 1e-9))
    ).tolist():
        split = splits[row] + 1
        before, after = (_weeks(part, per_day) for part in np.split(daily[row], [split]))
        lasting = np.isfinite(gain[row, splits[row]]) and daily.shape[1] - split >= least
        # The weeks just after a drop may still hold the end of a garden's season.
        level = max(np.median(after), np.quantile(after[-max(len(after) // 2, 4) :], 0.9))
        if lasting and level < limits["drop_share"] * np.quantile(before, 0.2):
            start, rate = int(days.firsts[split]), float(np.median(before) - np.median(after))
            yield Stretch(
                row,
                start,
                len(meters.elapsed) - 1,
                True,
                rate,
                rate * meters.hours(start, -1),
            )


def _weeks(daily: Floats, days_each: float) -> Floats:
    """Return the means of the days with use, seven at a time."""
    used = daily[daily > 0]
    return (
        np.array(
            [
                part.mean()
                for part in np.array_split(used, max(int(len(used) * min(days_each / 7, 1)), 1))
            ]
        )
        if len(used)
        else np.zeros(1)
    )
