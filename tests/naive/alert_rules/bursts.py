"""The twin of `alerts/bursts.rs`."""

from collections.abc import Iterator

import numpy as np

from aquamotif._base.gappy import Floats, divide, row_quantiles
from aquamotif.data import periods
from aquamotif.studies.alerts.kind import Stretch, Thresholds
from naive.alert_rules.volumes import Volumes

_SUSTAINED_HOURS = 3
_SHARE_OF_A_DAY = 0.4
_BRIEF_FACTOR = 2
_FEWEST_DAYS = 5
_BUSY = 0.9


def find_bursts(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    rates = meters.all_rates
    factor = max(limits["burst_factor"], 1e-9)
    least = limits["burst_rate"] or 0
    n_sustained = max(_SUSTAINED_HOURS * 3600 // periods.seconds(meters.block.interval), 1)
    sustained = rates.copy()
    for later in range(1, n_sustained):
        sustained[:, :-later] = np.minimum(sustained[:, :-later], rates[:, later:])
        sustained[:, -later:] = 0
    busy_peak = _busy(np.fmax.reduceat(rates, meters.days.firsts, axis=1))
    brief_bounds = np.maximum(_BRIEF_FACTOR * factor * busy_peak, least)
    bounds = brief_bounds
    if n_sustained > 1:
        is_used = meters.daily > 0
        usual_day = 24 * divide(meters.daily.sum(axis=1, where=is_used), is_used.sum(axis=1))
        busy_sustained = _busy(np.fmax.reduceat(sustained, meters.days.firsts, axis=1), busy_peak)
        bounds = np.maximum(
            factor * busy_sustained, np.fmin(_SHARE_OF_A_DAY * usual_day, factor * busy_peak)
        )
        bounds = np.maximum(bounds, least)
    proofs = (sustained > bounds[:, None]) | (rates > brief_bounds[:, None])
    rows = np.flatnonzero(proofs.any(axis=1))
    # It lasts for as long as the flow stays above half its limit.
    for place, start, stop in meters.long_runs(rates[rows] > bounds[rows, None] / 2, 0):
        row = int(rows[place])
        if proofs[row, start:stop].any():
            yield _measured(meters, row, start, stop)


def _busy(peaks: Floats, otherwise: Floats | None = None) -> Floats:
    """Return what nine days of use in ten stay within. It is infinite where they are too few to tell."""
    ordered = np.sort(peaks, axis=1)
    first = (ordered <= 0).sum(axis=1)
    end = (~np.isnan(ordered)).sum(axis=1)
    # The highest days are left out, so that in a short file a burst does not hide itself.
    busy = row_quantiles(ordered, first, np.maximum(end - 2, first), _BUSY)
    return np.where(end - first >= _FEWEST_DAYS, busy, np.inf if otherwise is None else otherwise)


def _measured(meters: Volumes, row: int, start: int, stop: int) -> Stretch:
    rates = meters.all_rates[row]
    # Ordinary use just before or after may pass half the limit too.
    strong = start + np.flatnonzero(rates[start:stop] >= np.quantile(rates[start:stop], 0.75) / 3)
    start = int(strong[0])
    stop = int(strong[-1]) + 1
    excess = rates[start:stop] - np.nanmedian(rates)
    volume = float(excess @ np.diff(meters.elapsed[start : stop + 1]))
    is_last = np.isnan(rates[stop:]).all() and meters.hours(stop, -1) <= 24
    return Stretch(row, start, stop, bool(is_last), float(np.median(excess)), volume)
