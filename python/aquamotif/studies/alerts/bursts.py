"""Water that is lost fast: flow far above all that the meter usually passes."""

from typing import Any

from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts.kind import AlertKind, Speech, Thresholds, Urgency, length_of


def _burst_reason(alert: Any, speech: Speech) -> str:
    text = f"{speech.flow.words(alert.rate)} above the usual"
    if alert.n_spells > 1:
        return f"{text}, {alert.n_spells} times in {length_of(alert)}"
    return f"{text} for {length_of(alert)}"


def _burst_method(limits: Thresholds, readings: MeterData) -> str:
    if readings.role == "zone":
        return ""
    return f"A burst is at least {wording.number(limits['burst_factor'])} times what the meter's busy days keep up."


BURST = AlertKind(
    name="burst",
    noun="a burst",
    urgency=Urgency.LOSING,
    # Without a rate, a burst must pass a usual home's day in an hour; see `scraps`.
    thresholds={"burst_factor": 2.5, "burst_rate": None},
    reason=_burst_reason,
    method=_burst_method,
    for_energy=False,
    explains=("leak",),
    joins_within=2 * periods.DAY,
)
