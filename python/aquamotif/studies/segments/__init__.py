"""Which kinds of customer there are."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from aquamotif._base.errors import TooLittleData
from aquamotif.data import periods
from aquamotif.data.readings import MeterData
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.steps import Step
from aquamotif.preprocessing.profiles import MONTHLY_RATES, slot_rates_step
from aquamotif.studies.declaration import Context, Study
from aquamotif.studies.means import means_step
from aquamotif.studies.segments.section import make_section
from aquamotif.studies.segments.study import AnnualSegments, annual_segments

_LONGEST_STEP_FOR_WEEKS = 6 * 3600
"""With fewer than four readings a day, a week has no shape to fall back on."""


def _needs(readings: MeterData) -> Iterator[Step[Any]]:
    yield STATISTICS
    yield MONTHLY_RATES
    yield means_step(readings, periods.WEEK, None)
    yield slot_rates_step(readings)


def _run(context: Context) -> AnnualSegments:
    if context.chosen.role == "zone":
        raise TooLittleData("this sorts customers, and these meters are zones")
    segments = partial(annual_segments, context.chosen, random_state=context.seed)
    if periods.seconds(context.chosen.interval) > _LONGEST_STEP_FOR_WEEKS:
        return segments()
    return context.attempt("annual segments", segments) or segments(by="week")


STUDY = Study(
    title="Kinds of customer",
    needs=_needs,
    run=_run,
    section=make_section,
    files=("segments.csv", "segments.json"),
    model=AnnualSegments,
)
