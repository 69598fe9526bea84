"""Which meters need a visit."""

from typing import Any

import pandas as pd

from aquamotif.data.duplicates import FINGERPRINTS
from aquamotif.data.readings import MeterData
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.steps import Step
from aquamotif.studies.alerts.kinds import default_thresholds
from aquamotif.studies.alerts.section import make_section
from aquamotif.studies.alerts.steps import alert_step
from aquamotif.studies.alerts.study import meter_alerts
from aquamotif.studies.alerts.volumes import RESOLUTIONS
from aquamotif.studies.declaration import Context, Study


def _needs(readings: MeterData) -> list[Step[Any]]:
    return [alert_step(default_thresholds()), RESOLUTIONS, STATISTICS, FINGERPRINTS]


def _run(context: Context) -> pd.DataFrame:
    return meter_alerts(context.chosen, segments=context.results.get("segments", False))


STUDY = Study(
    title="Alerts",
    needs=_needs,
    after=("segments",),
    run=_run,
    section=make_section,
    files=("alerts.csv",),
)
