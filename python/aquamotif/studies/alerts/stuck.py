"""A meter that sends the same value again and again, whatever passes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aquamotif._base.arrays import are_in
from aquamotif.data import periods, wording
from aquamotif.data.notes import STUCK_DAYS
from aquamotif.data.readings import Readings
from aquamotif.studies.alerts.kind import AlertKind, Speech, Stretch, Urgency, length_of


def set_aside(block: Readings) -> Iterator[Stretch]:
    """Yield the stuck values that the reader has already made gaps of."""
    is_stuck = (block.notes["kind"] == "stuck").to_numpy()
    if not is_stuck.any():
        return
    is_known = ~np.isnan(block.measured(over=np.inf))
    for note in block.notes[is_stuck & are_in(block.notes["meter"], block.meters)].itertuples():
        row = block.meters.get_loc(note.meter)
        start, end = block.times.searchsorted([note.start, note.end]).tolist()
        rate = note.amount / ((note.end - note.start) / periods.HOUR)
        if start < end:
            yield Stretch(row, start, end, not is_known[row, end:].any(), rate)


def _reason(alert: Any, speech: Speech) -> str:
    verb = "has shown" if alert.ongoing else "showed"
    return f"it {verb} one value for {length_of(alert)}, which comes to {speech.flow.words(alert.rate)}"


STUCK = AlertKind(
    name="stuck",
    noun="a stuck value",
    urgency=Urgency.WRONG,
    thresholds={"stuck_days": STUCK_DAYS},
    reason=_reason,
    method=lambda limits, _: (
        f"A value is stuck if it repeats exactly for {wording.counted(limits['stuck_days'], 'day')}."
    ),
    can_be_shared=True,
    explains=("leak", "burst", "rise", "drop", "no_data"),
)
