"""Alerts that rest on the reader's notes and on other results."""

from collections.abc import Iterator

import pandas as pd

from aquamotif._base.errors import InputError, TooLittleData
from aquamotif.data import wording
from aquamotif.data.duplicates import FINGERPRINTS, originals
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts.kind import AlertKind, Evidence, Notice, Urgency
from aquamotif.studies.segments.study import AnnualSegments, annual_segments

_REGISTER_FAULTS = {
    "swap": "a swap",
    "rollover": "a rollover",
    "glitch": "a glitch",
    "frozen": "a time in which it stood still and then caught up",
    "offline": "zeros while offline",
}


def _notes_by_meter(readings: MeterData, kinds: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    notes = readings.notes.dropna(subset=["meter", "start"])
    return iter(notes[notes["kind"].isin(kinds)].groupby("meter"))


def _backflows(evidence: Evidence) -> Iterator[Notice]:
    for meter, own in _notes_by_meter(evidence.readings, ["backflow"]):
        amount = own["amount"].sum()
        reason = (
            f"{wording.volume(amount, evidence.readings.unit)} flowed back, in "
            f"{wording.plural(own['count'].sum(), 'reading')}"
        )
        yield Notice(meter, own["start"].min(), own["end"].max(), reason, amount)


def _register_faults(evidence: Evidence) -> Iterator[Notice]:
    for meter, own in _notes_by_meter(evidence.readings, list(_REGISTER_FAULTS)):
        seen = wording.in_a_row(_REGISTER_FAULTS[kind] for kind in own["kind"].unique())
        reason = f"the register had {seen}"
        if len(own) > 1:
            reason += f", {len(own)} times in all"
        if len(moves := own.loc[own["kind"] == "swap", "amount"]):
            size = wording.volume(moves.max(), evidence.readings.unit)
            reason += f"; it moved by {size}, which is a burst if it rose and was not replaced"
        yield Notice(meter, own["start"].min(), own["end"].max(), reason)


def _throughout(readings: MeterData, reasons: pd.Series) -> list[Notice]:
    start, end = readings.edges[[0, -1]]
    return [Notice(meter, start, end, reason) for meter, reason in reasons.items()]


def _duplicates(evidence: Evidence) -> list[Notice]:
    copies = originals(evidence.readings.result(FINGERPRINTS))
    return _throughout(
        evidence.readings, copies.map("its readings are the same as those of meter {}".format)
    )


def _unusual(evidence: Evidence) -> list[Notice]:
    readings, segments = evidence
    if segments is False or (segments is None and readings.role == "zone"):
        return []
    if segments is not None and not isinstance(segments, AnnualSegments):
        raise InputError(
            f"segments must be the result of annual_segments, or False, not {type(segments).__name__}"
        )
    try:
        segments = segments or annual_segments(readings)
        table = segments.classify(readings)
    except TooLittleData:
        return []
    # At the ends of a gradual range, to fit no band is no fault.
    if segments.structure != "distinct":
        return []
    odd = table[table["segment"].isna() & table["distance"].notna()]
    times = odd["distance"] / odd["nearest"].map(segments.groups["limit"]).astype(float)
    over = "year" if segments.settings["by"] == "month" else "week"
    text = f"its {over} fits no segment, at {{:.1f}} times the limit of the nearest"
    return _throughout(readings, times.sort_values(ascending=False).map(text.format))


REGISTER = AlertKind(
    name="register", noun="a register fault", urgency=Urgency.NOTICE, notices=_register_faults
)
BACKFLOW = AlertKind(name="backflow", noun="backflow", urgency=Urgency.NOTICE, notices=_backflows)
DUPLICATE = AlertKind(
    name="duplicate", noun="a copied series", urgency=Urgency.NOTICE, notices=_duplicates
)
UNUSUAL = AlertKind(name="unusual", noun="unusual use", urgency=Urgency.NOTICE, notices=_unusual)
