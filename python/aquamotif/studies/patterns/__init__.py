"""Which meters did the same thing, and when."""

from aquamotif.data import periods
from aquamotif.data.statistics import STATISTICS
from aquamotif.studies.declaration import Study
from aquamotif.studies.means import means_step
from aquamotif.studies.patterns.section import make_section
from aquamotif.studies.patterns.study import local_patterns

STUDY = Study(
    title="Exact patterns",
    needs=lambda readings: [STATISTICS, means_step(readings, periods.DAY, "capped")],
    after=("events",),
    run=lambda context: local_patterns(context.chosen),
    section=make_section,
    files=("patterns.csv",),
)
