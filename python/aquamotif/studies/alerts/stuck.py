"""A meter that sends the same value again and again, whatever passes."""

from collections.abc import Iterator
from typing import Any

from aquamotif.data import periods, wording
from aquamotif.data.repeats import STUCK_DAYS, find_repeats
from aquamotif.studies.alerts.kind import AlertKind, Speech, Stretch, Thresholds, Urgency, length_of
from aquamotif.studies.alerts.volumes import Volumes


def _repeats(meters: Volumes, limits: Thresholds) -> Iterator[Stretch]:
    found = [
        Stretch(row, start, end, ongoing, value / meters.hours(start, start + 1))
        for row, start, end, ongoing, value, _ in find_repeats(meters.exact)
    ]
    for stretch in [*found, *_set_aside(meters)]:
        if meters.hours(stretch.start, stretch.end) >= 24 * limits["stuck_days"]:
            yield stretch


def _set_aside(meters: Volumes) -> Iterator[Stretch]:
    """Yield those that the reader has already made gaps of."""
    block = meters.block
    notes = block.notes[(block.notes["kind"] == "stuck") & block.notes["meter"].isin(block.meters)]
    for note in notes.itertuples():
        row = block.meters.get_loc(note.meter)
        start, end = block.times.searchsorted([note.start, note.end]).tolist()
        rate = note.amount / ((note.end - note.start) / periods.HOUR)
        if start < end:
            yield Stretch(row, start, end, not meters.known[row, end:].any(), rate)


def _reason(alert: Any, speech: Speech) -> str:
    verb = "has shown" if alert.ongoing else "showed"
    return f"it {verb} one value for {length_of(alert)}, which comes to {speech.flow.words(alert.rate)}"


STUCK = AlertKind(
    name="stuck",
    noun="a stuck value",
    urgency=Urgency.WRONG,
    thresholds={"stuck_days": STUCK_DAYS},
    rule=_repeats,
    reason=_reason,
    method=lambda limits, _: (
        f"A value is stuck if it repeats exactly for {wording.counted(limits['stuck_days'], 'day')}."
    ),
    can_be_shared=True,
    explains=("leak", "burst", "rise", "drop", "no_data"),
)
