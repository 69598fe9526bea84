"""Water that may not be recorded: a meter that stands still, slows down or falls silent."""

from typing import Any

import numpy as np

from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts.kind import (
    AlertKind,
    Speech,
    Thresholds,
    Urgency,
    duration,
    length_of,
)


def _no_flow_reason(alert: Any, speech: Speech) -> str:
    if np.isnan(alert.rate):
        return f"no use for {length_of(alert)}, and none at any other time"
    return f"no use for {length_of(alert)}, against {wording.volume(24 * alert.rate, speech.unit)} a day otherwise"


NO_FLOW = AlertKind(
    name="no_flow",
    noun="no flow",
    urgency=Urgency.WRONG,
    # Few holidays last longer. Half as long counts if it is still so.
    thresholds={"no_flow_days": 30},
    reason=_no_flow_reason,
    can_be_shared=True,
    method=lambda limits, _: (
        f"No flow is {wording.counted(limits['no_flow_days'], 'day')} without use."
    ),
)


def _no_data_reason(alert: Any, speech: Speech) -> str:
    if alert.n_spells == 1:
        return f"no reading for {length_of(alert)}"
    if alert.ongoing:
        earlier = wording.plural(alert.n_spells - 1, "earlier gap")
        return f"no reading for {duration(alert.end - alert.latest)}, after {earlier}"
    return f"{alert.n_spells} gaps in the readings within {length_of(alert)}"


NO_DATA = AlertKind(
    name="no_data",
    noun="a gap in the data",
    urgency=Urgency.WRONG,
    # A network that is down for a weekend mends itself.
    thresholds={"no_data_days": 3},
    reason=_no_data_reason,
    # A radio that is out of reach comes and goes for months.
    joins_within=13 * periods.WEEK,
    can_be_shared=True,
    method=lambda limits, _: (
        f"No data is {wording.counted(limits['no_data_days'], 'day')} without a reading."
    ),
    shows_in_volumes=False,
)


def _drop_reason(alert: Any, speech: Speech) -> str:
    return f"use has been {wording.volume(24 * alert.rate, speech.unit)} a day lower for {length_of(alert)}"


def _drop_method(limits: Thresholds, readings: MeterData) -> str:
    return (
        f"A drop is {wording.counted(limits['drop_days'], 'day')} or more at under "
        f"{limits['drop_share']:.0%} of the former level."
    )


def _drops_unchecked(limits: Thresholds, readings: MeterData) -> str | None:
    days_each = max(periods.seconds(readings.interval) / 86_400, 1)
    needed = 3 * max(np.ceil(limits["drop_days"] / days_each), 3) * days_each
    if (readings.edges[-1] - readings.edges[0]).days >= needed - days_each:
        return None
    return f"Lasting drops could not be looked for: they take {needed:,.0f} days of readings."


DROP = AlertKind(
    name="drop",
    noun="a lasting drop",
    urgency=Urgency.WRONG,
    # The busy weeks since are compared with the quiet weeks before, which seasons seldom halve.
    thresholds={"drop_share": 0.5, "drop_days": 28},
    reason=_drop_reason,
    method=_drop_method,
    unchecked=_drops_unchecked,
    explains=("no_flow",),
)
