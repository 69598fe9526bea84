"""What was repaired or set aside in each meter, and the notes on it."""

import datetime
from collections.abc import Sequence

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif._base.gappy import Cells, Flags, Floats
from aquamotif.data import periods, wording
from aquamotif.data.notes import STUCK_DAYS, Note
from aquamotif.data.units import Unit
from aquamotif.io.cells.stamps import Ints
from aquamotif.io.place.grid import usual_interval

Event = tuple[int, str, int, int, int, float]
"""A row, a kind, a start, an end, a count and an amount, as the core gives them."""

_EVENTS = {
    "repeat": "{readings} came twice, and count once",
    "conflict": "{count} different values under one time {repeats}",
    "backflow": "{amount} flowed back; left missing",
    "glitch": "the register jumped by {amount} and came back; {readings} set aside",
    "offline": "the register showed 0 while offline; {readings} set aside",
    "rollover": "the register passed its highest number and began again",
    "swap": "the register moved by {amount} for good, as when a meter is replaced; left missing",
    "frozen": "the register stood still and then rose by {amount}, which is shared out over that time",
    "correction": "{amount} were booked and taken back; the two rows share what is left",
    "catch_up": "after absent rows one holds {amount}, which is shared out over that time",
    "slower": "it is read every {step}; each volume is shared out over that time",
    "stuck": "one value repeats, which adds up to {amount}; {readings} set aside",
    "fault_code": "{amount} is a logger's code for a fault; {readings} set aside",
    "fixed_clock": "this meter's clock ignores summer time",
}
_REPEATS = {"missing": "are left missing", "sum": "are added up", "last": "gave way to the last"}


def set_stuck_aside(volumes: Floats, estimated: Flags, rows: Ints, edges: Ints) -> list[Event]:
    """Make a gap of each time in which one of some rows, which never rests, is stuck at a value."""
    events = []
    for place, first, stop, value in _core.certain_repeats(
        Cells.of(volumes[rows], estimated[rows])
    ):
        start = int(edges[first])
        end = int(edges[stop])
        if end - start >= STUCK_DAYS * 86_400:
            row = int(rows[place])
            volumes[row, first:stop] = np.nan
            estimated[row, first:stop] = False
            events.append((row, "stuck", start, end, stop - first, (stop - first) * value))
    return events


def notes_on(
    events: Sequence[Event],
    meters: pd.Index,
    unit: Unit | None,
    zone: datetime.tzinfo | None,
    repeats: str,
) -> list[Note]:
    if not events:
        return []
    starts = periods.from_seconds(np.array([event[2] for event in events]), zone)
    ends = periods.from_seconds(np.array([event[3] for event in events]), zone)
    notes = []
    for (row, kind, first, last, count, amount), start, end in zip(
        events, starts, ends, strict=True
    ):
        amount /= (unit and unit.seconds) or 1
        decimals = 0 if amount >= 100 or amount % 1 == 0 else 3
        text = _EVENTS[kind].format(
            count=f"{count:,}",
            readings=wording.plural(count, "reading"),
            amount=f"{amount:,.{decimals}f} {unit.amount if unit else 'units'}",
            repeats=_REPEATS.get(repeats),
            step=_in_words((last - first) // count) if kind == "slower" else None,
        )
        notes.append(Note(kind, text, meters[row], start, end, count, amount))
    return notes


def _in_words(seconds: int) -> str:
    return periods.in_words(usual_interval(seconds, is_exact=True))
