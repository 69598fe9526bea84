"""Whose use changed together."""

from collections.abc import Iterator
from typing import Any

from aquamotif.data.readings import MeterData
from aquamotif.data.steps import Step
from aquamotif.studies.declaration import Context, Study
from aquamotif.studies.events.section import EVENTS_FILE, MEMBERS_FILE, make_section
from aquamotif.studies.events.study import SharedEvents, search
from aquamotif.studies.events.views import usual_periods
from aquamotif.studies.means import means_step


def _needs(readings: MeterData) -> Iterator[Step[Any]]:
    for period in usual_periods(readings):
        yield means_step(readings, period, None)


def _run(context: Context) -> SharedEvents:
    return search(context.chosen, attributes=context.attributes, seed=context.seed)


STUDY = Study(
    title="Shared events",
    needs=_needs,
    run=_run,
    section=make_section,
    files=(EVENTS_FILE, MEMBERS_FILE),
)
