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
from aquamotif.studies.alerts.study import find_cases
from aquamotif.studies.alerts.volumes import RESOLUTIONS
from aquamotif.studies.declaration import Context, Study


def _needs(readings: MeterData) -> list[Step[Any]]:
    return [alert_step(default_thresholds()), RESOLUTIONS, STATISTICS, FINGERPRINTS]


def _run(context: Context) -> pd.DataFrame:
    readings = context.chosen
    if context.inflow is not None:
        is_whole = len(readings) + 1 == len(context.readings)
        readings = (
            context.readings
            if is_whole
            else context.readings.select([*readings.meters, context.inflow])
        )
    return find_cases(
        readings,
        [(readings, context.thresholds)],
        inflow=context.inflow,
        segments=context.results.get("segments", False),
        earlier=context.previous,
        price=context.price,
        country=context.country,
    )


STUDY = Study(
    selects=True,
    title="Alerts",
    needs=_needs,
    after=("segments",),
    run=_run,
    section=make_section,
    files=("alerts.csv",),
)
