use aquamotif_core::alerts::{self as rules, Calendar, Meters, Thresholds};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::cells;
use crate::summaries::{Cells, as_positions};

/// The fields of `aquamotif.studies.alerts.volumes.Calendar`.
#[derive(FromPyObject)]
pub struct CalendarFields<'py> {
    elapsed: PyReadonlyArray1<'py, f64>,
    column_hours: f64,
    #[pyo3(from_py_with = as_positions)]
    days: Vec<usize>,
    at_night: PyReadonlyArray1<'py, bool>,
}

/// The fields of `aquamotif.studies.alerts.volumes.Meters`.
#[derive(FromPyObject)]
pub struct MeterFields<'py> {
    cells: Cells<'py>,
    at_own_pace: Cells<'py>,
    steps: PyReadonlyArray1<'py, f64>,
    litres: Option<f64>,
}

/// A kind, a row, a start, an end, whether it goes on, a rate, a volume and a number of spells.
type StretchRow = (&'static str, usize, usize, usize, bool, f64, f64, usize);

/// What the rules find in a block. `thresholds` is a mapping by name.
#[pyfunction]
pub fn alerts(
    py: Python<'_>,
    meters: MeterFields<'_>,
    calendar: CalendarFields<'_>,
    thresholds: Bound<'_, PyAny>,
) -> PyResult<Vec<StretchRow>> {
    let threshold = |name: &str| -> PyResult<f64> {
        Ok(thresholds.get_item(name)?.extract::<Option<f64>>()?.unwrap_or(0.0))
    };
    let limits = Thresholds {
        burst_factor: threshold("burst_factor")?,
        burst_rate: threshold("burst_rate")?,
        leak_hours: threshold("leak_hours")?,
        leak_rate: threshold("leak_rate")?,
        stuck_days: threshold("stuck_days")?,
        no_flow_days: threshold("no_flow_days")?,
        no_data_days: threshold("no_data_days")?,
        drop_share: threshold("drop_share")?,
        drop_days: threshold("drop_days")?,
    };
    let calendar = Calendar {
        elapsed: cells(&calendar.elapsed)?,
        column_hours: calendar.column_hours,
        days: &calendar.days,
        at_night: cells(&calendar.at_night)?,
    };
    let call = meters.cells.call("Alerts");
    let meters = Meters {
        block: meters.cells.block()?,
        at_own_pace: meters.at_own_pace.block()?,
        steps: cells(&meters.steps)?,
        litres: meters.litres,
    };
    let found = call.run(py, |job| rules::alerts(meters, calendar, limits, job))?;
    let mut rows = Vec::new();
    for (row, stretches) in found.into_iter().enumerate() {
        rows.extend(stretches.into_iter().map(|own| {
            let (start, end) = (own.columns.start, own.columns.end);
            (own.kind.name(), row, start, end, own.ongoing, own.rate, own.volume, own.n_spells)
        }));
    }
    Ok(rows)
}
