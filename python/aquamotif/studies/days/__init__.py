"""Which kinds of day a zone has."""

from functools import partial

from aquamotif._base.errors import TooLittleData
from aquamotif.data.readings import TALLY
from aquamotif.studies.days.section import make_section
from aquamotif.studies.days.study import DailyPatterns, daily_patterns
from aquamotif.studies.declaration import Context, Study

_MOST_ZONES = 500
"""Each zone takes a study of its own, so more than these are added up."""


def _run(context: Context) -> dict[str, DailyPatterns]:
    chosen = context.chosen
    days = partial(daily_patterns, chosen, context.country, random_state=context.seed)
    if chosen.role != "zone" or len(chosen) > _MOST_ZONES:
        return {"total": days()}
    found = {}
    for zone in chosen.meters:
        if study := context.attempt(f"days of {zone}", partial(days, meter=zone)):
            found[zone] = study
    if not found:
        raise TooLittleData("this needs a zone with enough whole days")
    return found


STUDY = Study(
    title="Kinds of day",
    needs=lambda readings: [TALLY],
    run=_run,
    section=make_section,
    files=("days.csv", "day_patterns.csv", "day_patterns.json"),
    model=DailyPatterns,
    absent=dict,
)
