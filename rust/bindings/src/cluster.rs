use aquamotif_core::cluster::{self, Clustering, Linkage, Merge, Points, Start};
use aquamotif_core::distance::Convergence;
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::arrays::{Borrowed, Series, Vector, cells, vector};
use crate::runner::{Call, InputError};

/// The flat centres, the labels, the squared distances, the inertia and the number of rounds.
type Fit<'py> = (Vector<'py, f64>, Vector<'py, u32>, Vector<'py, f64>, f64, usize);

fn to_fit(py: Python<'_>, found: Clustering) -> Fit<'_> {
    (
        vector(py, found.centres),
        vector(py, found.labels),
        vector(py, found.costs),
        found.inertia,
        found.n_iter,
    )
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
    weights: Option<PyReadonlyArray1<'py, f64>>,
) -> PyResult<Fit<'py>> {
    let weights = weights.as_ref().map(cells).transpose()?;
    let (x, centres) = (x.borrow()?, centres.as_ref().map(Series::borrow).transpose()?);
    let found = runs.call("k-means", x.size()).run(py, |job| {
        let drawn = if greedy { Start::Greedy(runs.n_init) } else { Start::Random(runs.n_init) };
        let start = centres.map_or(Ok(drawn), |centres| centres.rows(job).map(Start::Given))?;
        let points = Points { rows: x.rows(job)?, weights };
        cluster::kmeans(points, runs.n_clusters, start, runs.until(), runs.seed, job)
    })?;
    Ok(to_fit(py, found))
}

#[pyfunction]
pub fn dba_kmeans<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    runs: Runs,
    radius: Option<usize>,
    centres: Option<Series<'py, f64>>,
) -> PyResult<Fit<'py>> {
    let x = x.borrow()?;
    let centres = centres.as_ref().map(Series::borrow).transpose()?;
    let found =
        runs.call("DBA k-means", 3.0 * x.warping_cells(x.width as f64, radius)).run(py, |job| {
            cluster::dba_kmeans(
                x.rows(job)?,
                runs.n_clusters,
                radius,
                centres.map_or(Ok(Start::Greedy(runs.n_init)), |own| {
                    own.rows(job).map(Start::Given)
                })?,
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

fn as_linkage(name: &str) -> PyResult<Linkage> {
    match name {
        "ward" => Ok(Linkage::Ward),
        "centroid" => Ok(Linkage::Centroid),
        "average" => Ok(Linkage::Average),
        "complete" => Ok(Linkage::Complete),
        _ => Err(InputError::new_err(format!("'{name}' is not a linkage"))),
    }
}

/// SciPy's four columns, row by row.
fn to_tree(py: Python<'_>, tree: Vec<Merge>) -> Vector<'_, f64> {
    let row = |Merge { clusters: [a, b], height, size }| [a as f64, b as f64, height, size as f64];
    vector(py, tree.into_iter().flat_map(row))
}

/// A call that measures each pair of rows.
fn pairing(label: &'static str, x: Borrowed<f64>, n_jobs: Option<isize>) -> Call {
    let n_rows = x.size() / x.width.max(1) as f64;
    Call { label, work: n_rows * (0.05 * x.size() + 2.0 * n_rows), n_jobs }
}

#[pyfunction]
pub fn needs_matrix(linkage: &str, n_rows: usize, width: usize) -> PyResult<bool> {
    Ok(cluster::needs_matrix(as_linkage(linkage)?, n_rows, width))
}

#[pyfunction]
pub fn tree_of_rows<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    linkage: &str,
    n_jobs: Option<isize>,
) -> PyResult<Vector<'py, f64>> {
    let x = x.borrow()?;
    let linkage = as_linkage(linkage)?;
    let tree = pairing("Tree", x, n_jobs)
        .run(py, |job| cluster::tree_of_rows(x.rows(job)?, linkage, job))?;
    Ok(to_tree(py, tree))
}

#[pyfunction]
pub fn tree_of_distances<'py>(
    py: Python<'py>,
    distances: PyReadonlyArray1<'py, f64>,
    n_rows: usize,
    linkage: &str,
) -> PyResult<Vector<'py, f64>> {
    let distances = cells(&distances)?;
    let linkage = as_linkage(linkage)?;
    let call = Call { label: "Tree", work: 20.0 * distances.len() as f64, n_jobs: Some(1) };
    let tree =
        call.run(py, |job| cluster::tree_of_distances(distances.to_vec(), n_rows, linkage, job))?;
    Ok(to_tree(py, tree))
}

#[pyfunction]
pub fn pair_distances<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    n_jobs: Option<isize>,
) -> PyResult<Vector<'py, f64>> {
    let x = x.borrow()?;
    Ok(vector(
        py,
        pairing("Measuring", x, n_jobs)
            .run(py, |job| cluster::pair_distances(x.rows(job)?, job))?,
    ))
}

#[pyfunction]
pub fn neighbour_distances<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    rank: usize,
    n_jobs: Option<isize>,
) -> PyResult<Vector<'py, f64>> {
    let x = x.borrow()?;
    let call = pairing("Neighbours", x, n_jobs);
    Ok(vector(py, call.run(py, |job| cluster::neighbour_distances(x.rows(job)?, rank, job))?))
}

/// Fills the flat array `out` with the logarithm of each pair's weight.
#[pyfunction]
pub fn log_weights(
    py: Python<'_>,
    x: Series<'_, f64>,
    scales: PyReadonlyArray1<'_, f64>,
    floor: f64,
    mut out: PyReadwriteArray1<'_, f32>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let x = x.borrow()?;
    let scales = cells(&scales)?;
    let out = out.as_slice_mut()?;
    pairing("Graph", x, n_jobs)
        .run(py, |job| cluster::log_weights_into(x.rows(job)?, scales, floor, out, job))
}
