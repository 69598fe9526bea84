"""What next week will use."""

from aquamotif.data.cells import CELLS
from aquamotif.data.readings import TALLY, MeterData
from aquamotif.expected.timeline import DaysOff
from aquamotif.studies.declaration import Context, Study
from aquamotif.studies.forecast.result import Forecast
from aquamotif.studies.forecast.section import BACKTEST_FILE, FORECAST_FILE, make_section
from aquamotif.studies.forecast.study import make_forecast

MOST_ZONES = 24
"""With more, the report has their total."""


def _is_for_each(readings: MeterData) -> bool:
    return len(readings) == 1 or (readings.role == "zone" and len(readings) <= MOST_ZONES)


def _run(context: Context) -> Forecast:
    readings = context.chosen
    series = readings if _is_for_each(readings) else readings.total()
    return make_forecast(series, "7D", context.weather, DaysOff(context.country), context.seed)


STUDY = Study(
    title="Forecast",
    needs=lambda readings: [CELLS if _is_for_each(readings) else TALLY],
    run=_run,
    section=make_section,
    files=(FORECAST_FILE, BACKTEST_FILE),
)
