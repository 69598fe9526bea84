"""Water that is lost slowly: use that never stops."""

from typing import Any

import numpy as np

from aquamotif import _core
from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData
from aquamotif.data.resolution import slow_stretches
from aquamotif.data.statistics import STATISTICS
from aquamotif.studies.alerts.kind import AlertKind, Speech, Thresholds, Urgency, length_of
from aquamotif.studies.alerts.volumes import RESOLUTIONS

_SAME_RATE = 0.25
"""A leak whose rate now differs by more from its mean has changed."""


def _unchecked(limits: Thresholds, readings: MeterData) -> str | None:
    interval = periods.in_words(readings.interval)
    if periods.seconds(readings.interval) > periods.seconds(periods.DAY):
        return f"Leaks could not be looked for: they show in daily readings, and these are for every {interval}."
    if periods.seconds(readings.interval) > 3600:
        return f"With a reading every {interval}, only leaks that lift a meter's quiet days could be looked for."
    shares = readings.result(STATISTICS)
    slow = slow_stretches(readings.notes, periods.HOUR)["meter"]
    is_blind = shares["measured"] < _core.LEAST_HOURLY_SHARE * (1 - shares["missing"])
    n_partly = int((shares.index.isin(slow) & ~is_blind).sum())
    who = []
    if is_blind.any():
        who.append(f"on {wording.plural(int(is_blind.sum()), 'meter')}")
    if n_partly:
        who.append(f"for a part of the time on {wording.plural(n_partly, 'meter')}")
    return (
        f"Small leaks could not be looked for {', and '.join(who)}, for lack of hourly readings."
        if who
        else None
    )


def _leak_reason(alert: Any, speech: Speech) -> str:
    rate = speech.flow.words(alert.rate)
    if alert.n_spells > 1:
        verb = "has run" if alert.ongoing else "ran"
        lately = "lately " if alert.ongoing else ""
        return f"water {verb} on and off for {length_of(alert)}, {lately}at about {rate}"
    verb = "has not stopped" if alert.ongoing else "did not stop"
    if alert.ongoing and not np.isclose(
        alert.volume, alert.rate * ((alert.end - alert.start) / periods.HOUR), _SAME_RATE
    ):
        return f"use {verb} for {length_of(alert)}, and is now at about {rate}"
    return f"use {verb} for {length_of(alert)}, at about {rate}"


def _leak_method(limits: Thresholds, readings: MeterData) -> str:
    if periods.seconds(readings.interval) > 3600:
        return "A leak is a floor under the days that the meter used to go below, with no more swings than before."
    text = (
        f"A leak is use in every measured hour for {wording.counted(limits['leak_hours'], 'hour')}, and its "
        "rate the lowest hour of a usual day"
    )
    steps = readings.result(RESOLUTIONS)["resolution"].dropna()
    if len(steps):
        usual = wording.volume(steps.median(), readings.unit)
        text += (
            f"; one below a step of the register (mostly {usual}) an hour shows if the "
            "register ticks on through the nights for some days"
        )
    return f"{text}."


LEAK = AlertKind(
    name="leak",
    noun="a leak",
    urgency=Urgency.LOSING,
    # Even a busy home rests for an hour in a day. `scraps` has the usual least volume.
    thresholds={"leak_hours": 24, "leak_rate": 0, "least_volume": None},
    reason=_leak_reason,
    method=_leak_method,
    unchecked=_unchecked,
    # A zone's inflow never stops.
    for_zones=False,
    # A toilet that sticks may behave for a week or two.
    joins_within=3 * periods.WEEK,
    for_energy=False,
)
