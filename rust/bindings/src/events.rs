use aquamotif_core::events::{self, Settings, Usage};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Vector, cells, vector};
use crate::runner::Call;

/// The nanoseconds that one meter's period takes, with a usual number of events.
const WORK_PER_CELL: f64 = 300.0;

/// The attributes of a Python object that say what is searched for.
#[derive(FromPyObject)]
pub struct Sought {
    cycle: usize,
    short: usize,
    with_long: bool,
}

/// One event, as a dict.
#[derive(IntoPyObject)]
pub struct Event<'py> {
    start: usize,
    stop: usize,
    p_value: f64,
    rows: Vector<'py, i64>,
    used: Vector<'py, f64>,
    expected: Vector<'py, f64>,
}

/// The events, and whether the search was complete.
#[pyfunction]
pub fn shared_events<'py>(
    py: Python<'py>,
    rates: PyReadonlyArray2<'py, f64>,
    durations: PyReadonlyArray1<'py, f64>,
    sought: Sought,
    alpha: f64,
    seed: u64,
    n_jobs: Option<isize>,
) -> PyResult<(Vec<Event<'py>>, bool)> {
    let rates = cells(&rates)?;
    let durations = cells(&durations)?;
    let Sought { cycle, short, with_long } = sought;
    let settings = Settings { cycle, short, with_long, alpha, seed };
    let call = Call { label: "Events", work: WORK_PER_CELL * rates.len() as f64, n_jobs };
    let found =
        call.run(py, |job| events::shared_events(&Usage::new(rates, durations)?, &settings, job))?;
    let converted = found.events.iter().map(|event| Event {
        start: event.columns.start,
        stop: event.columns.end,
        p_value: event.p_value,
        rows: vector(py, event.members.iter().map(|member| member.meter as i64)),
        used: vector(py, event.members.iter().map(|member| member.used)),
        expected: vector(py, event.members.iter().map(|member| member.expected)),
    });
    Ok((converted.collect(), found.is_complete))
}
