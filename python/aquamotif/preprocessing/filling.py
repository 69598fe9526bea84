"""Giving gaps, and water that is known only over a longer time, the meter's expected shape."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.errors import InputError
from aquamotif._base.gappy import Flags, Floats, cells_of_runs, runs
from aquamotif._base.threads import limited_to
from aquamotif.data import periods
from aquamotif.data.readings import Readings
from aquamotif.data.resolution import slow_stretches
from aquamotif.expected.around import in_gaps, usual_around
from aquamotif.expected.base import known_volumes
from aquamotif.expected.timeline import DaysOff, Timeline
from aquamotif.preprocessing.gaps import ANY_GAP, MAX_GAP, inner_gaps, interpolate

_SAME_SHARE = 1e-6
"""The reader spreads a known difference evenly, so its shares are equal but for rounding."""
_MOST_DECIMALS = 4
_FLAT_PART = 0.05
"""Of the meter's mean, added to its shape. Water in hours that are usually idle then stays spread."""


def fill_gaps(
    readings: Readings,
    max_gap: Any = MAX_GAP,
    *,
    country: str | None = None,
    holidays: Any = None,
    n_jobs: int | None = None,
) -> Readings:
    """Fill each gap of up to `max_gap`, and mark it estimated.

    A gap of up to three hours is interpolated. A longer one takes the meter's expected use: that of
    like days on both sides, at the level of the gap's edges. Water that a register shows only over
    a longer time takes the same shape, however long that time is, and its total stays exact.
    Nothing is filled before a meter's first reading or after its last.

    Parameters
    ----------
    readings : Readings
    max_gap : str or Timedelta, default "3h"
        ``"any"`` sets no limit.
    country : str, optional
        A code such as ``"IT"``, for holidays and weekends.
    holidays : list of dates, optional
        More days off.
    n_jobs : int, optional

    Returns
    -------
    Readings

    Examples
    --------
    >>> import pandas as pd
    >>> days = pd.date_range("2024-01-01", periods=15)
    >>> week = [9, 9, 9, 9, 9, 2, 1]
    >>> litres = pd.DataFrame([[*week, 9, 9, 9, 9, None, None, None, 9]], ["school"], days)
    >>> fill_gaps(Readings(litres), "3D").volumes.iloc[0, -4:].tolist()
    [9.0, 2.0, 1.0, 9.0]
    """
    if not isinstance(readings, Readings):
        raise InputError(f"fill_gaps takes Readings, not {type(readings).__name__}")
    is_any = isinstance(max_gap, str) and max_gap == ANY_GAP
    longest = np.inf if is_any else periods.seconds(periods.as_interval(max_gap))
    timeline = Timeline.of(readings.times, readings.interval, DaysOff.of(country, holidays))
    with limited_to(n_jobs):
        blocks = readings.map_blocks(partial(_fill_block, timeline=timeline, longest=longest))
        volumes, estimated = map(np.concatenate, zip(*blocks, strict=True))
    return readings.with_cells(volumes, estimated)


def _fill_block(block: Readings, timeline: Timeline, longest: float) -> tuple[Floats, Flags]:
    """Take the longest gap in seconds."""
    is_share = _shares(block)
    volumes, estimated = interpolate(block, longest).cells()
    rows, firsts, stops = inner_gaps(volumes, longest / periods.seconds(block.interval))
    needy = np.union1d(rows, np.flatnonzero(is_share.any(axis=1)))
    if not len(needy):
        return volumes, estimated
    volumes = volumes.copy()
    estimated = estimated.copy()
    known = known_volumes(block)[needy]
    usual = usual_around(known, timeline)

    # A meter that is known only by its estimates has no shape to give them.
    has_shape = ~(estimated[needy] & ~np.isnan(known)).any(axis=1)
    shaped = needy[has_shape]
    volumes[shaped] = _reshaped(volumes[shaped], is_share[shaped], usual[has_shape])

    gaps, columns = cells_of_runs(firsts, stops)
    filled = in_gaps(known, usual, timeline, needy.searchsorted(rows[gaps]), columns)
    volumes[rows[gaps], columns] = filled
    estimated[rows[gaps], columns] = ~np.isnan(filled)
    return volumes, estimated


def _shares(block: Readings) -> Flags:
    """Return for each cell but the last whether it and the next are shares of one known amount."""
    volumes, estimated = block.cells()
    is_share = estimated[:, 1:] & estimated[:, :-1]
    if not is_share.any():
        return is_share
    is_share &= np.abs(np.diff(volumes)) < _SAME_SHARE * volumes[:, 1:]
    rows, firsts, lasts = runs(is_share)
    spans, columns = cells_of_runs(firsts, lasts)
    shares = volumes[rows, firsts]
    n_before = columns - firsts[spans] + 1
    # Two differences in a row may be equal. So where a reading could lie between them, one is assumed.
    spacing = _spacings(block)[rows][spans]
    could_be_read = (n_before % spacing == 0) & (
        _decimals(shares[spans] * n_before)
        <= _decimals(shares * (lasts - firsts + 1))[spans].clip(max=_MOST_DECIMALS)
    )
    is_share[rows[spans][could_be_read], columns[could_be_read]] = False
    return is_share


def _spacings(block: Readings) -> NDArray[np.intp]:
    """Return how many columns apart each meter's rare readings may lie: a day, or its own slower step."""
    steps = slow_stretches(block.notes, block.interval).groupby("meter")["step"].min()
    seconds = np.fmin(steps.reindex(block.meters).to_numpy(float), periods.seconds(periods.DAY))
    return np.maximum(np.round(seconds / periods.seconds(block.interval)), 2).astype(np.intp)


def _decimals(amounts: Floats) -> NDArray[np.intp]:
    """Return how many decimals each amount has, and one more than `_MOST_DECIMALS` if it has more."""
    scaled = amounts[:, None] * 10.0 ** np.arange(_MOST_DECIMALS + 1)
    return (
        np.abs(scaled - scaled.round()) > _SAME_SHARE * 10.0 ** np.arange(_MOST_DECIMALS + 1)
    ).sum(axis=1)


def _reshaped(volumes: Floats, is_share: Flags, usual: Floats) -> Floats:
    rows, firsts, lasts = runs(is_share)
    spans, columns = cells_of_runs(firsts, lasts + 1)
    cells = rows[spans], columns
    usual = np.nan_to_num(usual)
    weights = (usual + _FLAT_PART * usual.mean(axis=1, keepdims=True))[cells]
    weights[np.bincount(spans, weights)[spans] == 0] = 1
    totals = np.bincount(spans, volumes[cells])
    volumes[cells] = weights * (totals / np.bincount(spans, weights))[spans]
    return volumes
