"""Water that is lost fast: flow far above all that the meter usually passes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aquamotif._base.gappy import row_quantiles
from aquamotif.data import periods, units, wording
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts.kind import AlertKind, Stretch, Thresholds, Urgency, length_of
from aquamotif.studies.alerts.volumes import Volumes

_BURST_LITRES = 500
"""An hour. A shower and a washing machine together stay below it."""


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
    for_energy=False,
    explains=("leak",),
)
