use aquamotif_core::cluster::{self, Clustering, Start};
use aquamotif_core::distance::Convergence;
use numpy::PyReadwriteArray1;
use pyo3::prelude::*;

use crate::arrays::{Series, Vector, vector};
use crate::runner::Call;

/// The flat centres, the labels, the inertia and the number of rounds.
type Fit<'py> = (Vector<'py, f64>, Vector<'py, u32>, f64, usize);

fn to_fit(py: Python<'_>, found: Clustering) -> Fit<'_> {
    (vector(py, found.centres), vector(py, found.labels), found.inertia, found.n_iter)
}

/// The fields of `aquamotif.cluster.kmeans.Runs`.
#[derive(FromPyObject)]
pub struct Runs {
    n_clusters: usize,
    n_init: usize,
    max_iter: usize,
    tol: f64,
    seed: u64,
    n_jobs: Option<isize>,
}

impl Runs {
    fn until(&self) -> Convergence {
        Convergence { max_iter: self.max_iter, tol: self.tol }
    }

    fn call(&self, label: &'static str, work_per_centre: f64) -> Call {
        Call {
            label,
            work: work_per_centre * (self.n_clusters as f64 + 8.0) * self.n_init as f64,
            n_jobs: self.n_jobs,
        }
    }
}

#[pyfunction]
pub fn kmeans<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    runs: Runs,
    greedy: bool,
    centres: Option<Series<'py, f64>>,
) -> PyResult<Fit<'py>> {
    let (x, centres) = (x.borrow()?, centres.as_ref().map(Series::borrow).transpose()?);
    let found = runs.call("k-means", x.size()).run(py, |job| {
        let drawn = if greedy { Start::Greedy(runs.n_init) } else { Start::Random(runs.n_init) };
        let start = centres.map_or(Ok(drawn), |centres| centres.rows(job).map(Start::Given))?;
        cluster::kmeans(x.rows(job)?, runs.n_clusters, start, runs.until(), runs.seed, job)
    })?;
    Ok(to_fit(py, found))
}

#[pyfunction]
pub fn dba_kmeans<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    runs: Runs,
    radius: Option<usize>,
) -> PyResult<Fit<'py>> {
    let x = x.borrow()?;
    let found =
        runs.call("DBA k-means", 3.0 * x.warping_cells(x.width as f64, radius)).run(py, |job| {
            cluster::dba_kmeans(
                x.rows(job)?,
                runs.n_clusters,
                radius,
                runs.n_init,
                runs.until(),
                runs.seed,
                job,
            )
        })?;
    Ok(to_fit(py, found))
}

/// The labels, squared distances and runners-up of the rows; the counts and flat pulls of the centres.
type Assigned<'py> =
    (Vector<'py, u32>, Vector<'py, f64>, Vector<'py, u32>, Vector<'py, u32>, Vector<'py, f64>);

fn measuring(x: &Series<f64>, centres: &Series<f64>, n_jobs: Option<isize>) -> PyResult<Call> {
    let (x, centres) = (x.borrow()?, centres.borrow()?);
    Ok(Call {
        label: "Measuring",
        work: x.size() * (0.5 + 0.05 * centres.size() / x.width.max(1) as f64),
        n_jobs,
    })
}

#[pyfunction]
pub fn assign<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    centres: Series<'py, f64>,
    runners_up: bool,
    n_jobs: Option<isize>,
) -> PyResult<Assigned<'py>> {
    let (call, x, centres) = (measuring(&x, &centres, n_jobs)?, x.borrow()?, centres.borrow()?);
    let found =
        call.run(py, |job| cluster::assign(x.rows(job)?, centres.rows(job)?, runners_up, job))?;
    Ok((
        vector(py, found.labels),
        vector(py, found.costs),
        vector(py, found.runners_up),
        vector(py, found.tally.counts),
        vector(py, found.tally.pulls),
    ))
}

/// Fills the flat array `out` with each row's distance to each centre.
#[pyfunction]
pub fn distances(
    py: Python<'_>,
    x: Series<'_, f64>,
    centres: Series<'_, f64>,
    mut out: PyReadwriteArray1<'_, f64>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (call, x, centres, out) =
        (measuring(&x, &centres, n_jobs)?, x.borrow()?, centres.borrow()?, out.as_slice_mut()?);
    call.run(py, |job| cluster::distances_into(x.rows(job)?, centres.rows(job)?, out, job))
}
