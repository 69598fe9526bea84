"""Which meters use most in which periods."""

from aquamotif.data import periods
from aquamotif.studies.coclusters.section import make_section
from aquamotif.studies.coclusters.study import Coclusters, coclusters
from aquamotif.studies.declaration import Study
from aquamotif.studies.means import means_step

STUDY = Study(
    title="Coclusters",
    needs=lambda readings: [
        means_step(readings, periods.DAY, scaling) for scaling in ("capped", None)
    ],
    run=lambda context: coclusters(context.chosen, random_state=context.seed),
    section=make_section,
    files=("coclusters.csv",),
    model=Coclusters,
)
