"""What to put in the hydraulic model."""

from collections.abc import Iterator
from typing import Any

from aquamotif.data.readings import TALLY, MeterData
from aquamotif.data.statistics import SERVICE_SHARES, STATISTICS
from aquamotif.data.steps import Step
from aquamotif.preprocessing.profiles import slot_rates_step
from aquamotif.studies.declaration import Context, Study
from aquamotif.studies.demand.making import ALL_DAYS, make_patterns
from aquamotif.studies.demand.peaks import METER_PEAKS
from aquamotif.studies.demand.section import make_section
from aquamotif.studies.demand.study import DemandPatterns


def _needs(readings: MeterData) -> Iterator[Step[Any]]:
    yield SERVICE_SHARES
    yield TALLY
    yield STATISTICS
    yield slot_rates_step(readings)
    if readings.role == "zone":
        yield METER_PEAKS


def _run(context: Context) -> DemandPatterns:
    groups = None
    if "segments" in context.results:
        groups = context.results["segments"].labels.map("segment {:.0f}".format, na_action="ignore")
    # Nothing is sized for a segment, whose members are all over the town.
    return make_patterns(context.chosen, groups, ALL_DAYS, with_group_peaks=False)


STUDY = Study(
    title="Demand",
    needs=_needs,
    after=("segments",),
    run=_run,
    section=make_section,
    files=("demand.csv", "demand_peaks.csv", "demand_patterns.inp"),
)
