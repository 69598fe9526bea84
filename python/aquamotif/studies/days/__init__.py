"""Which kinds of day a zone has."""

from functools import partial

from aquamotif._base.errors import TooLittleData
from aquamotif._base.forks import mapped_aside
from aquamotif.data.cells import CELLS
from aquamotif.data.readings import TALLY, MeterData
from aquamotif.studies.days.section import make_section
from aquamotif.studies.days.study import DailyPatterns, daily_patterns
from aquamotif.studies.declaration import Context, Study

_MOST_ZONES = 500
"""Each zone takes a study of its own, so more than these are added up."""


def _is_for_each(readings: MeterData) -> bool:
    return readings.role == "zone" and len(readings) <= _MOST_ZONES


def _run(context: Context) -> dict[str, DailyPatterns]:
    days = partial(daily_patterns, country=context.country, random_state=context.seed)
    if not _is_for_each(context.chosen):
        return {"total": days(context.chosen)}
    zones = context.chosen.load()

    def days_of(zone: str) -> DailyPatterns | TooLittleData:
        try:
            return days(zones, meter=zone)
        except TooLittleData as error:
            return error

    found = {}
    with mapped_aside(days_of, zones.meters.tolist()) as outcomes:
        for zone, outcome in zip(zones.meters, outcomes(), strict=True):
            if isinstance(outcome, TooLittleData):
                context.skipped[f"days of {zone}"] = str(outcome)
            else:
                found[zone] = outcome
    if not found:
        raise TooLittleData("this needs a zone with enough whole days")
    return found


STUDY = Study(
    title="Kinds of day",
    needs=lambda readings: [CELLS if _is_for_each(readings) else TALLY],
    run=_run,
    section=make_section,
    files=("days.csv", "day_patterns.csv", "day_patterns.json"),
    model=DailyPatterns,
    absent=dict,
)
