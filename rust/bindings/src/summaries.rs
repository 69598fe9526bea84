//! What is kept of each meter. The calls are given a block of meters at a time.

use aquamotif_core::summaries::{self, Averaging, Block, Scale, Timing, Week};
use numpy::{
    IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Vector, cells, positions, vector};
use crate::runner::{Call, to_python};

/// About the nanoseconds that a summary takes for a cell.
const WORK_PER_CELL: f64 = 3.0;
/// The nanoseconds that one like time of one cell takes.
const WORK_PER_LIKE_TIME: f64 = 1.0;

/// The arrays of `aquamotif._base.gappy.Cells`.
#[derive(FromPyObject)]
pub struct Cells<'py> {
    values: PyReadonlyArray2<'py, f64>,
    estimated: Option<PyReadonlyArray2<'py, bool>>,
    n_jobs: Option<isize>,
}

impl Cells<'_> {
    pub fn block(&self) -> PyResult<Block<'_>> {
        let estimated = self.estimated.as_ref().map(cells).transpose()?;
        Block::new(cells(&self.values)?, estimated, self.values.shape()[1]).map_err(to_python)
    }

    pub fn call(&self, label: &'static str) -> Call {
        Call { label, work: WORK_PER_CELL * self.values.len() as f64, n_jobs: self.n_jobs }
    }
}

/// The fields of `aquamotif.data.timing.Timing`.
#[derive(FromPyObject)]
pub struct TimingArrays<'py> {
    #[pyo3(from_py_with = as_positions)]
    moments: Vec<usize>,
    #[pyo3(from_py_with = as_positions)]
    times_of_day: Vec<usize>,
    days: PyReadonlyArray1<'py, i64>,
    ragged: usize,
}

pub fn as_positions(array: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    Ok(positions(&array.extract()?))
}

impl TimingArrays<'_> {
    fn week(&self) -> PyResult<Week<'_>> {
        Week::new(&self.moments, &self.times_of_day).map_err(to_python)
    }
}

/// The fields of `aquamotif.preprocessing.scaling.Scales`.
#[derive(FromPyObject)]
pub struct ScaleArrays<'py> {
    zeros: PyReadonlyArray1<'py, f64>,
    ones: PyReadonlyArray1<'py, f64>,
    caps: PyReadonlyArray1<'py, f64>,
    clips: bool,
}

impl ScaleArrays<'_> {
    fn scales(&self) -> PyResult<Vec<Scale>> {
        let rows = cells(&self.zeros)?.iter().zip(cells(&self.ones)?).zip(cells(&self.caps)?);
        Ok(rows.map(|((&zero, &one), &cap)| Scale { zero, one, cap, clips: self.clips }).collect())
    }
}

/// Each row's sums of measured cells by slot, and the sums of their weights.
#[pyfunction]
pub fn slot_sums<'py>(
    py: Python<'py>,
    rows: Cells<'py>,
    slots: PyReadonlyArray1<'py, i64>,
    weights: PyReadonlyArray1<'py, f64>,
) -> PyResult<(Vector<'py, f64>, Vector<'py, f64>)> {
    let block = rows.block()?;
    let slots = positions(&slots);
    let weights = cells(&weights)?;
    let add = || summaries::slot_sums(block, &slots, weights, &aquamotif_core::Job::serial());
    let found = py.detach(add).map_err(to_python)?;
    Ok((found.sums.into_pyarray(py), found.weights.into_pyarray(py)))
}

/// Each cell's median or mean of the like cells before it, row by row.
#[pyfunction]
pub fn like_averages<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<'py, f64>,
    keys: PyReadonlyArray1<'py, i64>,
    count: usize,
    is_median: bool,
    n_jobs: Option<isize>,
) -> PyResult<Vector<'py, f64>> {
    let values = cells(&values)?;
    let keys = positions(&keys);
    let average = if is_median { summaries::Average::Median } else { summaries::Average::Mean };
    let likeness = summaries::Likeness { keys: &keys, count, average };
    let work = WORK_PER_LIKE_TIME * values.len() as f64 * count as f64;
    let call = Call { label: "Like days", work, n_jobs };
    Ok(vector(py, call.run(py, |job| summaries::like_averages(values, likeness, job))?))
}

/// The flat parts of the sums of each group and slot, by name.
#[pyfunction]
pub fn tally<'py>(
    py: Python<'py>,
    rows: Cells<'py>,
    timing: TimingArrays<'py>,
    groups: PyReadonlyArray1<'py, i64>,
    slots: PyReadonlyArray1<'py, i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let block = rows.block()?;
    let timing = Timing { week: timing.week()?, days: cells(&timing.days)?, ragged: timing.ragged };
    let groups = positions(&groups);
    let slots = positions(&slots);
    let add = || summaries::tally(block, &timing, &groups, &slots, &aquamotif_core::Job::serial());
    let sums = py.detach(add).map_err(to_python)?;
    let parts = PyDict::new(py);
    macro_rules! parts {
        ($($field:ident),+) => {$(
            parts.set_item(stringify!($field), sums.$field.into_pyarray(py))?;
        )+};
    }
    parts!(volume, guessed_volume, shape, flat_volume, outside_volume);
    parts!(n_terms, n_reported, n_guessed, n_outside);
    Ok(parts)
}

/// Each row's first column in service, and the one past its last.
#[pyfunction]
pub fn service<'py>(
    py: Python<'py>,
    rows: Cells<'py>,
    ragged: usize,
) -> PyResult<(Vector<'py, i64>, Vector<'py, i64>)> {
    let found = summaries::service(rows.block()?, ragged, &aquamotif_core::Job::serial());
    let found = found.map_err(to_python)?;
    let firsts = vector(py, found.iter().map(|columns| columns.start as i64));
    Ok((firsts, vector(py, found.iter().map(|columns| columns.end as i64))))
}

/// Each statistic of all rows, by name.
#[pyfunction]
pub fn statistics<'py>(py: Python<'py>, rows: Cells<'py>) -> PyResult<Bound<'py, PyDict>> {
    let block = rows.block()?;
    let found = rows.call("Statistics").run(py, |job| summaries::statistics(block, job))?;
    let table = PyDict::new(py);
    macro_rules! columns {
        ($($field:ident),+) => {$(
            table.set_item(stringify!($field), vector(py, found.iter().map(|row| row.$field)))?;
        )+};
    }
    columns!(volume, n_known, n_measured, n_idle, mean, std, min, q1, median, q3, max, busy);
    Ok(table)
}

/// Each row's mean, its checksum or -1, and its checksum with its flags.
#[pyfunction]
pub fn fingerprints<'py>(
    py: Python<'py>,
    rows: Cells<'py>,
) -> PyResult<(Vector<'py, f64>, Vector<'py, i64>, Vector<'py, i64>)> {
    let block = rows.block()?;
    let found = rows.call("Checksums").run(py, |job| summaries::fingerprints(block, job))?;
    Ok((
        vector(py, found.iter().map(|print| print.mean)),
        vector(py, found.iter().map(|print| print.of_volumes.map_or(-1, i64::from))),
        vector(py, found.iter().map(|print| i64::from(print.with_flags))),
    ))
}

#[pyfunction]
pub fn resolutions<'py>(py: Python<'py>, rows: Cells<'py>) -> PyResult<Vector<'py, f64>> {
    let block = rows.block()?;
    Ok(vector(py, rows.call("Registers").run(py, |job| summaries::resolutions(block, job))?))
}

/// The row, first column, column past the last and value of each repeat on a meter that never rests.
#[pyfunction]
pub fn certain_repeats(
    py: Python<'_>,
    rows: Cells<'_>,
) -> PyResult<Vec<(usize, usize, usize, f64)>> {
    let block = rows.block()?;
    let found = rows.call("Stuck values").run(py, |job| summaries::repeats(block, job))?;
    let mut certain = Vec::new();
    for (row, repeats) in found.into_iter().enumerate() {
        for repeat in repeats.into_iter().filter(|repeat| repeat.is_certain) {
            certain.push((row, repeat.columns.start, repeat.columns.end, repeat.value));
        }
    }
    Ok(certain)
}

#[pyfunction]
pub fn interpolate<'py>(
    py: Python<'py>,
    rows: Cells<'py>,
    longest: usize,
) -> PyResult<Vector<'py, f64>> {
    let block = rows.block()?;
    let filled =
        rows.call("Short gaps").run(py, |job| summaries::interpolate(block, longest, job))?;
    Ok(filled.into_pyarray(py))
}

/// Fills the flat array `out` with the scaled rows.
#[pyfunction]
pub fn scale_rows(
    py: Python<'_>,
    rows: Cells<'_>,
    scales: ScaleArrays<'_>,
    mut out: PyReadwriteArray1<'_, f64>,
) -> PyResult<()> {
    let block = rows.block()?;
    let scales = scales.scales()?;
    let out = out.as_slice_mut()?;
    rows.call("Scaling").run(py, |job| summaries::scale_rows(block, &scales, out, job))
}

/// The fields of `aquamotif.preprocessing.summaries.Averaging`.
#[derive(FromPyObject)]
pub struct AveragingFields<'py> {
    #[pyo3(from_py_with = as_positions)]
    periods: Vec<usize>,
    least_measured: PyReadonlyArray1<'py, f64>,
    over_a_period: Cells<'py>,
    timing: TimingArrays<'py>,
    longest_line: usize,
    scales: Option<ScaleArrays<'py>>,
}

/// Each row's mean in each period, row by row.
#[pyfunction]
pub fn period_means<'py>(
    py: Python<'py>,
    rows: Cells<'py>,
    fields: AveragingFields<'py>,
) -> PyResult<Vector<'py, f64>> {
    let block = rows.block()?;
    let scales = fields.scales.as_ref().map(ScaleArrays::scales).transpose()?;
    let how = Averaging {
        periods: &fields.periods,
        least_measured: cells(&fields.least_measured)?,
        over_a_period: fields.over_a_period.block()?,
        week: fields.timing.week()?,
        longest_line: fields.longest_line,
        scales: scales.as_deref(),
    };
    let means = rows.call("Means").run(py, |job| summaries::period_means(block, &how, job))?;
    Ok(means.into_pyarray(py))
}
