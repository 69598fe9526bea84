"""Use over time: of all meters, and of one."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from aquamotif._base.errors import InputError
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.readings import MeterData, Readings
from aquamotif.plot import style

_MOST_MARKED = 6
_FEWEST_DAYS = 10
"""Fewer days are drawn by their own intervals."""
_FEWEST_OF_LAST_YEAR = 4
"""A year's export reaches a day or two past 52 weeks, which is no last year."""
_YEAR = pd.Timedelta(weeks=52)
"""Whole weeks, so that weekends stand beside weekends."""


def total(readings: MeterData, events: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the daily use of all meters, with that of a year before beside it.

    Parameters
    ----------
    readings : Readings or the result of `summarize`
    events : SharedEvents, optional
        The first six are shaded and numbered.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.expect(readings, "map_blocks", "readings")
    if events is not None:
        style.expect(events, "events", "the result of shared_events")
    ax = style.axes(ax, (9, 2.8))
    flows, interval, unit = _flows(readings.total(), FlowUnit.of(readings, "day"))
    x = style.positions(ax.xaxis, periods.edges_of(flows.index, interval))
    walls = flows.index.tz_localize(None)
    year = pd.DateOffset(years=1) if periods.months(interval) else _YEAR
    earlier = pd.Series(flows.to_numpy(), walls)[~walls.duplicated()].reindex(walls - year)
    has_last_year = earlier.count() >= _FEWEST_OF_LAST_YEAR
    if has_last_year:
        ax.stairs(earlier, x, baseline=None, color=style.GREY, linewidth=0.7, label="a year before")
    ax.stairs(flows, x, baseline=None, color=style.BLUE, linewidth=1, label="use")
    if events is not None:
        for event in events.events[:_MOST_MARKED].itertuples():
            _shade(ax, event.start, event.end, str(event.Index), event.Index)
    _finish(ax, x, pd.concat([flows, earlier]), unit)
    if has_last_year:
        ax.legend(frameon=False, fontsize=9, ncols=2, loc="lower left")
    return ax


def meter(
    readings: MeterData, meter: str, alerts: pd.DataFrame | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw one meter's daily use.

    Parameters
    ----------
    readings : Readings or the result of `summarize`
    meter : str
    alerts : DataFrame, optional
        The result of `meter_alerts`. This meter's cases are shaded and named.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.expect(readings, "map_blocks", "readings")
    own = readings.select(meter).load()
    if len(own) > 1:
        raise InputError("this draws one meter")
    ax = style.axes(ax, (9, 2.8))
    flows, interval, unit = _flows(own, FlowUnit.of(readings, "day"))
    x = style.positions(ax.xaxis, periods.edges_of(flows.index, interval))
    ax.stairs(flows, x, baseline=None, color=style.BLUE, linewidth=1)
    if alerts is not None:
        style.expect(alerts, "kind", "the result of meter_alerts")
        for place, case in enumerate(alerts[alerts["meter"] == own.meters[0]].itertuples()):
            _shade(ax, case.start, case.end, case.kind.replace("_", " "), place)
    _finish(ax, x, flows, unit)
    style.title(ax, style.plain(own.meters[0], 60))
    return ax


def _flows(series: Readings, unit: FlowUnit) -> tuple[pd.Series, periods.Interval, str]:
    """Return one series by whole days or longer periods, with their interval and the unit's name."""
    is_long = series.edges[-1] - series.edges[0] >= _FEWEST_DAYS * periods.DAY
    sums = series
    if is_long and periods.seconds(series.interval) < periods.seconds(periods.DAY):
        sums = series.resample(periods.DAY)
    hours = np.diff(periods.to_seconds(sums.edges)) / 3600
    is_whole = (sums.edges[:-1] >= series.edges[0]) & (sums.edges[1:] <= series.edges[-1])
    rates = (sums.volumes.iloc[0] / hours).where(is_whole)
    unit = unit.suited_to(rates.median())
    return rates * unit.factor, sums.interval, unit.name


def _shade(ax: Axes, start: pd.Timestamp, end: pd.Timestamp, label: str, place: int) -> None:
    left, right = style.positions(ax.xaxis, pd.DatetimeIndex([start, end]))
    ax.axvspan(left, right, color=style.ORANGE, alpha=0.22, linewidth=0.5)
    # Neighbours take turns in height, so that their labels do not meet.
    height = 0.98 - 0.08 * (place % 2)
    ax.text(
        (left + right) / 2,
        height,
        label,
        transform=ax.get_xaxis_transform(),
        ha="center",
        va="top",
        fontsize=9,
        clip_on=True,
    )


def _finish(ax: Axes, x: Any, flows: pd.Series, unit: str) -> None:
    top = flows.max()
    ax.set(xlim=(x[0], x[-1]), ylim=(0, 1.22 * top if top > 0 else 1), ylabel=unit)
    ax.yaxis.set_major_formatter(lambda value, _: wording.number(value))
