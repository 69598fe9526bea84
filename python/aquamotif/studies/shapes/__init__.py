"""Which meters follow a like course, give or take a little time."""

from collections.abc import Iterator
from typing import Any

from aquamotif.data import periods
from aquamotif.data.readings import MeterData
from aquamotif.data.steps import Step
from aquamotif.studies.declaration import Study
from aquamotif.studies.means import means_step
from aquamotif.studies.shapes.section import make_section
from aquamotif.studies.shapes.study import ShapeClusters, shape_clusters


def _needs(readings: MeterData) -> Iterator[Step[Any]]:
    for period in periods.DAY, periods.WEEK:
        yield means_step(readings, period, None)


STUDY = Study(
    title="Shapes",
    needs=_needs,
    run=lambda context: shape_clusters(context.chosen, random_state=context.seed),
    section=make_section,
    files=("shapes.csv",),
    model=ShapeClusters,
)
