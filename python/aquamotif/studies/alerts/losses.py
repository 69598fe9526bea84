"""Water that is being lost: leaks and bursts."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aquamotif._base.gappy import row_quantiles
from aquamotif.data import periods, units, wording
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts.kind import AlertKind, Stretch, Thresholds, Urgency, length_of
from aquamotif.studies.alerts.volumes import RESOLUTIONS, Volumes, resolutions

_BURST_LITRES = 500
"""An hour. A shower and a washing machine together stay below it."""


def _leaks(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    """Estimated and missing hours neither raise nor clear a leak."""
    if periods.seconds(meters.block.interval) != 3600:
        return
    least, night = (
        max(limits["leak_hours"], 1),
        np.isin(meters.block.times.hour, (1, 2, 3, 4)),
    )
    steps = np.nan_to_num(resolutions(meters.block)["resolution"].to_numpy())
    for row, first, stop in meters.long_runs(meters.used | ~meters.known, least):
        hours = first + np.flatnonzero(meters.used[row, first:stop])
        # Days of use between nights that were not read say nothing.
        n_nights = max(3, len(hours) * night.mean() / 2)
        if len(hours) < least or (least >= 24 and night[hours].sum() < n_nights):
            continue
        values = meters.measured[row, hours]
        # The lowest hour of a usual day, so that ordinary use just before or after does not count.
        rate = float(
            np.median(np.minimum.reduceat(values, np.arange(0, max(len(values) - 23, 1), 24)))
        )
        if len(within := hours[values >= rate / 2]) >= least:
            hours = within
        # A part of one step is a neighbouring hour's, so the meter did stop.
        if rate >= limits["leak_rate"] and rate >= 0.9 * steps[row]:
            start, end = int(hours[0]), int(hours[-1]) + 1
            yield Stretch(row, start, end, stop == len(night), rate, rate * (end - start))


def _leak_reason(alert: Any, unit: str | None) -> str:
    verb = "has not stopped" if alert.ongoing else "did not stop"
    return (
        f"use {verb} for {length_of(alert)}, at {wording.volume(alert.rate, unit)} an hour or more"
    )


def _leak_method(limits: Thresholds, readings: MeterData) -> str:
    text = (
        f"A leak is use in every measured hour for {wording.counted(limits['leak_hours'], 'hour')}, and its "
        "rate the lowest hour of a usual day"
    )
    steps = readings.result(RESOLUTIONS)["resolution"].dropna()
    if len(steps):
        usual = wording.volume(steps.median(), readings.unit)
        text += f"; one below a step of the register (mostly {usual}) an hour can be missed"
    return f"{text}."


LEAK = AlertKind(
    name="leak",
    noun="a leak",
    urgency=Urgency.LOSING,
    # Even a busy home rests for an hour in a day.
    thresholds={"leak_hours": 24, "leak_rate": 0},
    rule=_leaks,
    reason=_leak_reason,
    method=_leak_method,
    # A zone's inflow never stops.
    for_zones=False,
)


def _bursts(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    ordered = np.sort(meters.peaks, axis=1)
    first, end = (ordered <= 0).sum(axis=1), (~np.isnan(ordered)).sum(axis=1)
    # The highest day is left out, so that in a short file a burst does not hide itself.
    busy = np.where(
        end - first >= 5, row_quantiles(ordered, first, np.maximum(end - 2, first), 0.9), np.inf
    )
    least, litres = limits["burst_rate"], units.litres_in(meters.block.unit)
    factor = limits["burst_factor"] * (2 if least is None and litres is None else 1)
    if least is None:
        least = (
            _BURST_LITRES / litres
            if litres and periods.seconds(meters.block.interval) == 3600
            else 0
        )
    bounds = np.maximum(max(factor, 1e-9) * busy, least)
    # It lasts for as long as the flow stays above half its limit, and above the busy peak.
    high = meters.rates > np.maximum(bounds / 2, np.minimum(busy, bounds))[:, None]
    for row, start, stop in meters.long_runs(high, 0):
        # An hour or two may be a pool or a garden, so they must be twice as far out.
        if not (
            meters.rates[row, start:stop]
            > bounds[row] * (2 if stop - start < 2 or meters.hours(start, stop) < 3 else 1)
        ).any():
            continue
        usual = float(np.nanmedian(meters.rates[row]))
        hours = meters.hours(start, stop)
        volume = float(meters.measured[row, start:stop].sum()) - usual * hours
        yield Stretch(row, start, stop, stop == high.shape[1], volume / hours, volume)


def _burst_reason(alert: Any, unit: str | None) -> str:
    return f"{wording.volume(alert.rate, unit)} an hour above the usual for {length_of(alert)}"


def _burst_method(limits: Thresholds, readings: MeterData) -> str:
    return f"A burst is at least {wording.number(limits['burst_factor'])} times the meter's own busy peak."


BURST = AlertKind(
    name="burst",
    noun="a burst",
    urgency=Urgency.LOSING,
    # The busy peak is the highest hour that nine days of use in ten stay within. Without a rate,
    # `_BURST_LITRES` serves, or twice the factor where the unit is not known.
    thresholds={"burst_factor": 2.5, "burst_rate": None},
    rule=_bursts,
    reason=_burst_reason,
    method=_burst_method,
    explains="leak",
)
