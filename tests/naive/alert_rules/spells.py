"""The twin of `alerts/spells.rs`."""

from collections.abc import Iterator

import numpy as np

from aquamotif._base.gappy import Floats, runs
from aquamotif.studies.alerts.kind import Stretch
from naive.alert_rules.volumes import NIGHT, Volumes

_FEWEST_STEPS = 5
_SAME_RATE = 0.15
_FEWEST_NIGHTS = 3
_MOST_NIGHTS_APART = 5
_SHORTEST_SPELL = 4
_PAUSE_HOURS = 36
_LEAST_SHARE_ON = 0.35
_MOST_IN_ONE_SPELL = 0.6


def on_and_off(meters: Volumes, steps: Floats) -> Iterator[Stretch]:
    """Take hourly volumes, and the step of each meter's register."""
    columns = np.flatnonzero(np.isin(meters.block.times.hour, NIGHT))
    if not len(columns):
        return
    firsts = np.flatnonzero(np.diff(meters.days.slots[columns], prepend=-1))
    nights = meters.all_rates[:, columns]
    lows = np.minimum.reduceat(nights, firsts, axis=1)
    is_running = (lows > 0) & (lows >= _FEWEST_STEPS * steps[:, None])
    for row in np.flatnonzero(is_running.sum(axis=1) >= _FEWEST_NIGHTS).tolist():
        is_measured = np.logical_or.reduceat(~np.isnan(meters.exact[row, columns]), firsts)
        chosen = is_running[row] & is_measured
        end = 0
        for column, rate in _seeds(columns[firsts[chosen]], lows[row, chosen]):
            if column >= end:
                stretch, end = _around(meters, row, column, rate)
                if stretch is not None:
                    yield stretch


def _seeds(columns: np.ndarray, lows: Floats) -> Iterator[tuple[int, float]]:
    """Yield the nights whose lowest flow comes back on some of the next."""
    reach = np.searchsorted(columns, columns + 24 * _MOST_NIGHTS_APART * (_FEWEST_NIGHTS - 1))
    for first, stop in enumerate(reach.tolist()):
        later = lows[first:stop]
        alike = later[np.abs(later - lows[first]) <= _SAME_RATE * lows[first]]
        if len(alike) >= _FEWEST_NIGHTS:
            yield int(columns[first]), float(np.median(alike))


def _around(meters: Volumes, row: int, column: int, rate: float) -> tuple[Stretch | None, int]:
    """Return the chain of spells that holds a column, if it is such a leak, and where it ends."""
    rates = meters.all_rates[row]
    is_measured = ~np.isnan(meters.exact[row])
    _, firsts, stops = runs(rates[None] >= (1 - _SAME_RATE) * rate)
    n_flat = np.concatenate(
        [[0], np.cumsum(is_measured & (np.abs(rates - rate) <= _SAME_RATE * rate))]
    )
    # Ordinary use is as high at times, but seldom comes down to just that rate.
    is_spell = (stops - firsts >= _SHORTEST_SPELL) & (n_flat[stops] > n_flat[firsts])
    firsts = firsts[is_spell]
    stops = stops[is_spell]
    own = np.flatnonzero((firsts <= column) & (column < stops))
    if not len(own):
        return None, column
    n_measured = np.concatenate([[0], np.cumsum(is_measured)])
    pauses = np.maximum(
        n_measured[firsts[1:]] - n_measured[stops[:-1]], (firsts[1:] - stops[:-1]) // 2
    )
    chains = np.concatenate([[0], np.cumsum(pauses > _PAUSE_HOURS)])
    # A chain begins and ends with a spell that is plainly the leak.
    is_plain = 2 * (n_flat[stops] - n_flat[firsts]) >= np.minimum(
        stops - firsts, 2 * _SHORTEST_SPELL
    )
    plain = np.flatnonzero((chains == chains[own[0]]) & is_plain)
    if not len(plain):
        return None, column
    spells = slice(plain[0], plain[-1] + 1)
    lengths = (stops - firsts)[spells]
    start = int(firsts[plain[0]])
    end = int(stops[plain[-1]])
    if lengths.max() > _MOST_IN_ONE_SPELL * lengths.sum():
        return None, end

    is_on = np.zeros(len(rates), bool)
    for first, stop in zip(firsts[spells], stops[spells], strict=True):
        is_on[first:stop] = True
    # An hour that was not read by itself holds its part of the leak.
    unread = rates[start:end][~(is_on | is_measured)[start:end]]
    volume = rate * lengths.sum() + np.nansum((unread - np.nanmedian(rates)).clip(0, rate))
    if volume < _LEAST_SHARE_ON * rate * (end - start):
        return None, end
    ongoing = meters.hours(end, -1) <= _PAUSE_HOURS
    return Stretch(row, start, end, ongoing, rate, float(volume), len(lengths)), end
