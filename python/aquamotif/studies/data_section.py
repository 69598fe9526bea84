"""The report's section on what was read, repaired and set aside."""

from typing import Any

import pandas as pd

from aquamotif._base.document import Block, Heading, Measure, Picture, Plot, Section, Table, Text
from aquamotif._base.errors import SourceGone
from aquamotif.data import periods, wording
from aquamotif.data.duplicates import FINGERPRINTS
from aquamotif.data.readings import TALLY, MeterData
from aquamotif.data.statistics import READING_COUNTS, STATISTICS
from aquamotif.data.steps import Step
from aquamotif.data.volumes_by import sums_steps, volumes_by
from aquamotif.preprocessing import describe
from aquamotif.preprocessing.gaps import MAX_GAP
from aquamotif.studies.declaration import Context

FILE = "notes.csv"
_VOLUME_FILES = {"daily_volumes.csv": periods.DAY, "monthly_volumes.csv": periods.MONTH}
FILES = (FILE, *_VOLUME_FILES)
_STATISTICS_IN_UNITS = ("volume", "mean", "std", "min", "q1", "median", "q3", "max")

_REPAIRS = {
    "backflow": "the meter ran backwards; the interval is missing",
    "catch_up": "one row holds the use of those absent before it; it is shared out",
    "conflict": "different values came under one time",
    "correction": "an amount was booked and taken back; the two rows share what is left",
    "duplicate": "the series repeats another meter's; it is kept",
    "fault_code": "the value is a logger's code for a fault; the interval is missing",
    "fixed_clock": "the meter's clock ignores summer time; its times are corrected",
    "frozen": "the register stood still and then caught up; the rise is shared out",
    "glitch": "the register jumped and came back; those readings are set aside",
    "no_readings": "the meter has no readings",
    "offline": "the register showed 0 while offline; those readings are set aside",
    "repeat": "the same row came twice; it counts once",
    "rollover": "the register began again at 0; the volume is carried over",
    "slower": "the meter is read less often; each volume is shared out over its time",
    "stuck": "one value repeats, from a meter that never rests; those intervals are missing",
    "swap": "the register moved for good; the interval is missing",
}


def needs(readings: MeterData) -> list[Step[Any]]:
    sums = [step for period in _VOLUME_FILES.values() for step in sums_steps(readings, period)]
    return [STATISTICS, FINGERPRINTS, READING_COUNTS, TALLY, *sums]


def _volume_tables(readings: MeterData) -> dict[str, pd.DataFrame]:
    tables = {
        name: volumes_by(readings, period)
        for name, period in _VOLUME_FILES.items()
        if periods.seconds(readings.interval) <= periods.seconds(period)
    }
    return {name: table for name, table in tables.items() if table is not None}


def _total_use(context: Context) -> list[Block]:
    try:
        context.chosen.result(TALLY)
    except SourceGone:
        return []
    events = context.results.get("events")
    caption = "Total use."
    if events is not None and len(events.events):
        caption += " The largest shared events are shaded, under their numbers."
    return [Picture(caption, [Plot("total", context.chosen, events)], 2.1)]


def make_section(context: Context, left_out: pd.Series) -> Section:
    readings = context.readings
    inflow = context.inflow
    volumes = _volume_tables(readings)
    meters, notes = describe(readings), readings.notes
    measured, estimated, missing = meters[["measured", "estimated", "missing"]].mean()
    noun = "zone" if readings.role == "zone" else "meter"
    # The inflow's water is the others' over again.
    counted = meters.drop([] if inflow is None else [str(inflow)])
    finding = (
        f"{wording.plural(len(counted), noun)} recorded "
        f"{wording.volume(counted['volume'].sum(), readings.unit)}. "
        f"{measured:.1%} of the "
        "intervals "
        f"were measured, {estimated:.1%} estimated and {missing:.1%} missing."
    )
    measures: dict[str, dict[str, Measure]] = {name: {"": "volume"} for name in volumes}
    measures[FILE] = {"amount": "volume"}
    measures["meters.csv"] = dict.fromkeys(_STATISTICS_IN_UNITS, "volume")
    part = Section(
        blocks=[],
        opening=_total_use(context),
        measures=measures,
        findings=[finding],
        tables={**volumes, FILE: notes},
        by_meter=meters.join(left_out) if len(left_out) else meters,
    )
    part.details += [
        Text(f"Left out of the studies: {wording.plural(n, noun)}, because {why}.")
        for why, n in left_out.value_counts().items()
    ]
    about = [
        f"{note[0].upper()}{note[1:]}." for note in notes.loc[notes["meter"].isna(), "note"][:12]
    ]
    part.details += [Text(" ".join(about))] * bool(about)
    caption = (
        "How much of the data was measured. Estimated volume counts in totals, but never as "
        "an observed shape."
    )
    part.details.append(Picture(caption, [Plot("availability", readings)], 2.2))
    repairs = notes.dropna(subset="meter")
    if len(repairs):
        kinds = repairs.groupby("kind").agg(meters=("meter", "nunique"), readings=("count", "sum"))
        kinds.insert(0, "what happened, and what was done", pd.Series(_REPAIRS))
        ranked = repairs.sort_values("amount", ascending=False, kind="stable")
        part.details += [
            Heading("Repaired and set aside"),
            Table(kinds),
            Table(ranked[["meter", "kind", "start", "note"]], FILE),
        ]
    else:
        part.details.append(Text("No reading needed repair."))
    longest_gap = periods.in_words(periods.as_interval(MAX_GAP))
    part.method = (
        "A register's rise is shared among the intervals that it spans, and counts as estimated where "
        f"readings were missed. Other gaps of up to {longest_gap} are interpolated, and "
        "longer ones stay missing."
    )
    return part
