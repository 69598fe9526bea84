use std::path::PathBuf;

use aquamotif_core::readings::{self, Absent, Clock, Kind, Plan, Repeats, Survey};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Vector, cells, positions, vector};
use crate::runner::{Call, InputError, to_python};

/// Numbers the distinct stamps of a source.
#[pyclass(module = "aquamotif._core")]
pub struct StampCodes(readings::StampCodes);

#[pymethods]
impl StampCodes {
    #[new]
    fn new() -> Self {
        Self(readings::StampCodes::default())
    }

    fn encode<'py>(
        &mut self,
        py: Python<'py>,
        keys: PyReadonlyArray1<'py, i64>,
        until: PyReadonlyArray1<'py, i64>,
    ) -> PyResult<Vector<'py, i32>> {
        let stamps = cells(&keys)?.iter().zip(cells(&until)?);
        let codes: Vec<i32> =
            py.detach(|| stamps.map(|(&key, &until)| self.0.code((key, until)) as i32).collect());
        Ok(vector(py, codes))
    }

    fn stamps<'py>(&self, py: Python<'py>) -> (Vector<'py, i64>, Vector<'py, i64>) {
        let stamps = self.0.stamps();
        (
            vector(py, stamps.iter().map(|stamp| stamp.0)),
            vector(py, stamps.iter().map(|stamp| stamp.1)),
        )
    }
}

/// The arrays of `aquamotif.io.clock.Clock`.
#[derive(FromPyObject)]
struct ClockArrays<'py> {
    times: PyReadonlyArray1<'py, i64>,
    folds: PyReadonlyArray1<'py, i32>,
    summer: PyReadonlyArray1<'py, i32>,
    durations: PyReadonlyArray1<'py, i32>,
    rounding: (i64, i64),
}

impl ClockArrays<'_> {
    fn borrow(&self) -> PyResult<Clock<'_>> {
        let (times, folds) = (cells(&self.times)?, cells(&self.folds)?);
        Ok(Clock {
            times,
            folds,
            summer: cells(&self.summer)?,
            durations: cells(&self.durations)?,
            rounding: self.rounding,
        })
    }
}

/// The fields of `aquamotif.io.plan.Plan` that placing needs.
#[derive(FromPyObject)]
struct PlanFields<'py> {
    clock: ClockArrays<'py>,
    edges: PyReadonlyArray1<'py, i64>,
    step: i64,
    stamps: String,
    repeats: String,
    absent: String,
    absent_is_certain: bool,
    litres: Option<f64>,
    midnight: i64,
}

/// Each meter's values as they were read.
#[pyclass(module = "aquamotif._core")]
pub struct Ledger {
    inner: readings::Ledger,
    n_values: usize,
}

impl Ledger {
    /// About how many values so many meters have.
    fn n_values_of(&self, n_meters: usize) -> usize {
        n_meters * (self.n_values / self.inner.n_meters().max(1))
    }
}

/// A row, a kind, a start, an end, a count and an amount.
type EventRow = (usize, &'static str, i64, i64, usize, f64);

#[pymethods]
impl Ledger {
    #[new]
    #[pyo3(signature = (folder=None))]
    fn new(folder: Option<PathBuf>) -> PyResult<Self> {
        let inner = match folder {
            Some(folder) => readings::Ledger::on_disk(&folder).map_err(to_python)?,
            None => readings::Ledger::default(),
        };
        Ok(Self { inner, n_values: 0 })
    }

    fn add(
        &mut self,
        py: Python<'_>,
        meters: PyReadonlyArray1<'_, i32>,
        stamps: PyReadonlyArray1<'_, i32>,
        values: PyReadonlyArray1<'_, f64>,
        estimated: Option<PyReadonlyArray1<'_, bool>>,
    ) -> PyResult<()> {
        let (meters, stamps, values) = (cells(&meters)?, cells(&stamps)?, cells(&values)?);
        let estimated = estimated.as_ref().map(cells).transpose()?;
        self.n_values += values.len();
        py.detach(|| self.inner.add(meters, stamps, values, estimated)).map_err(to_python)
    }

    /// Ends the adding, and returns how many values carry each stamp.
    fn close<'py>(&mut self, py: Python<'py>) -> PyResult<Vector<'py, u64>> {
        py.detach(|| self.inner.pack_open_accounts()).map_err(to_python)?;
        Ok(vector(py, self.inner.stamp_counts().iter().copied()))
    }

    /// The columns of a table with a row for each of these meters.
    fn survey<'py>(
        &self,
        py: Python<'py>,
        meters: PyReadonlyArray1<'py, i64>,
        clock: ClockArrays<'py>,
        n_jobs: Option<isize>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (meters, clock) = (positions(&meters), clock.borrow()?);
        let call = Call {
            label: "Surveying meters",
            work: 10.0 * self.n_values_of(meters.len()) as f64,
            n_jobs,
        };
        let surveys = call.run(py, |job| readings::survey(&self.inner, &meters, &clock, job))?;
        let table = PyDict::new(py);
        macro_rules! columns {
            ($type:ty, $part:expr; $($field:ident),+) => {$(
                let column = surveys.iter().map($part).map(|part| part.$field as $type);
                table.set_item(stringify!($field), vector(py, column))?;
            )+};
        }
        let whole = |survey: &Survey| *survey;
        columns!(i64, whole; n_readings, n_conflicts, first, last, rises, falls, n_zeros, n_least);
        columns!(i64, whole; step, n_steps, finest_step, first_step, last_step, lattice, longest_repeat);
        columns!(bool, whole; is_steady);
        columns!(f64, whole; level, rise, least_rise, sum);
        let gaps = |survey: &Survey| survey.gaps;
        columns!(i64, gaps; n_gaps, absent_seconds, n_after_zero, n_weighed);
        columns!(f64, gaps; due, excess_after, excess_before, scatter);
        columns!(i64, |survey| survey.restarts; n_restarts, n_to_zero, restart_time);
        Ok(table)
    }

    /// Fills the flat output arrays with a row for each meter, given with its kind.
    fn place(
        &self,
        py: Python<'_>,
        meters: Vec<(usize, String)>,
        plan: PlanFields<'_>,
        mut volumes: PyReadwriteArray1<'_, f64>,
        mut estimated: PyReadwriteArray1<'_, bool>,
        n_jobs: Option<isize>,
    ) -> PyResult<Vec<EventRow>> {
        let kind = |(meter, kind): &(usize, String)| match kind.as_str() {
            "register" => Ok((*meter, Kind::Register)),
            "counter" => Ok((*meter, Kind::Counter)),
            "volume" => Ok((*meter, Kind::Volume)),
            "flow" => Ok((*meter, Kind::Flow)),
            _ => Err(InputError::new_err(format!("'{kind}' is not a kind of value"))),
        };
        let meters = meters.iter().map(kind).collect::<PyResult<Vec<_>>>()?;
        let repeats = match plan.repeats.as_str() {
            "sum" => Repeats::Sum,
            "last" => Repeats::Last,
            "all" => Repeats::All,
            _ => Repeats::Missing,
        };
        let absent = match plan.absent.as_str() {
            "zero" => Absent::Zero,
            "carried" => Absent::Carried,
            "held" => Absent::Held,
            "sampled" => Absent::Sampled,
            _ => Absent::Gap,
        };
        let (clock, edges) = (plan.clock.borrow()?, cells(&plan.edges)?);
        let plan = Plan {
            clock,
            edges,
            step: plan.step,
            stamps_at_end: plan.stamps == "end",
            repeats,
            absent,
            absent_is_certain: plan.absent_is_certain,
            litres: plan.litres,
            midnight: plan.midnight,
        };
        let (volumes, estimated) = (volumes.as_slice_mut()?, estimated.as_slice_mut()?);
        let call = Call {
            label: "Placing readings",
            work: 10.0 * (self.n_values_of(meters.len()) + volumes.len()) as f64,
            n_jobs,
        };
        let events = call.run(py, |job| {
            readings::place_into(&self.inner, &meters, &plan, volumes, estimated, job)
        })?;
        let rows = events.iter().enumerate().flat_map(|(row, events)| {
            events.iter().map(move |e| (row, e.kind.name(), e.start, e.end, e.count, e.amount))
        });
        Ok(rows.collect())
    }
}
