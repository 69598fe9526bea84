"""A meter that sends the same value again and again, whatever passes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aquamotif._base.gappy import Floats, runs
from aquamotif.data import wording
from aquamotif.studies.alerts.kind import AlertKind, Stretch, Thresholds, Urgency, length_of
from aquamotif.studies.alerts.volumes import Volumes

_ROUNDING = 1e-7
"""Equal rises of a register differ by up to this share, once they are floating-point numbers."""
_LEAST_REPEATS = 12
"""Daily or monthly volumes in whole units repeat a few times by chance."""
_NEIGHBOURS = 24
"""So many measured intervals beside the repeats show how the meter behaves when it works."""
_LEAST_VALUES = 6
"""With fewer different ones among them, it is a pump or a coarse register, which repeat by nature."""
_ON_THE_FLOOR = 3
"""So many of them at the same value, with none below, are a leak in a home that is now empty."""


def _repeats(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    exact = meters.exact
    is_repeat = np.zeros(exact.shape, bool)
    is_repeat[:, 1:] = np.abs(exact[:, 1:] - exact[:, :-1]) < _ROUNDING * exact[:, 1:]
    rows, firsts, stops = runs(is_repeat)
    for row in np.unique(rows[stops - firsts >= _LEAST_REPEATS // 2]).tolist():
        # A reading that is lost does not end it.
        columns = np.flatnonzero(~np.isnan(exact[row]))
        values = exact[row, columns]
        _, firsts, stops = runs(np.abs(np.diff(values))[None] < _ROUNDING * values[1:])
        is_long = stops - firsts >= _LEAST_REPEATS - 1
        for first, stop in zip(
            firsts[is_long].tolist(), (stops[is_long] + 1).tolist(), strict=True
        ):
            start, end = int(columns[first]), int(columns[stop - 1]) + 1
            beside = (
                values[first - _NEIGHBOURS : first]
                if first >= _NEIGHBOURS
                else np.append(values[:first], values[stop : stop + _NEIGHBOURS])
            )
            if meters.hours(start, end) >= 24 * limits["stuck_days"] and _is_unlike(
                beside, values[first]
            ):
                rate = float(values[first]) / meters.hours(start, start + 1)
                yield Stretch(row, start, end, stop == len(values), rate)


def _is_unlike(beside: Floats, value: float) -> bool:
    """Return whether a meter that gives some values would not go on to repeat this one."""
    ratios = np.round(beside / value, 6)
    is_floor = (ratios == 1).sum() >= _ON_THE_FLOOR and ratios.min() >= 0.9
    is_common = 2 * (ratios == 1).sum() > len(ratios)
    return len(np.unique(ratios)) >= _LEAST_VALUES and not is_floor and not is_common


def _reason(alert: Any, unit: str | None) -> str:
    verb = "has shown" if alert.ongoing else "showed"
    return f"it {verb} exactly {wording.volume(alert.rate, unit)} an hour for {length_of(alert)}"


STUCK = AlertKind(
    name="stuck",
    noun="a stuck value",
    urgency=Urgency.WRONG,
    # Nothing that people do repeats to the last digit through two days and nights.
    thresholds={"stuck_days": 2},
    rule=_repeats,
    reason=_reason,
    method=lambda limits, _: (
        f"A value is stuck if it repeats exactly for {wording.counted(limits['stuck_days'], 'day')}."
    ),
    explains=("leak", "burst", "drop"),
)
