"""What to put in the hydraulic model."""

from collections.abc import Iterator
from typing import Any

from aquamotif.data.readings import TALLY, MeterData
from aquamotif.data.statistics import SERVICE_SHARES
from aquamotif.data.steps import Step
from aquamotif.preprocessing.profiles import slot_rates_step
from aquamotif.studies.declaration import Context, Study
from aquamotif.studies.demand.section import make_section
from aquamotif.studies.demand.study import DemandPatterns, demand_patterns


def _needs(readings: MeterData) -> Iterator[Step[Any]]:
    yield SERVICE_SHARES
    yield TALLY
    yield slot_rates_step(readings)


def _run(context: Context) -> DemandPatterns:
    if "segments" not in context.results:
        return demand_patterns(context.chosen)
    labels = context.results["segments"].labels
    return demand_patterns(context.chosen, labels.map("segment {:.0f}".format, na_action="ignore"))


STUDY = Study(
    title="Demand",
    needs=_needs,
    after=("segments",),
    run=_run,
    section=make_section,
    files=("demand.csv", "demand_patterns.inp"),
)
