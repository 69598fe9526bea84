use aquamotif_core::Real;
use aquamotif_core::distance::{self, Convergence, Shape};
use aquamotif_core::validity::{self, Labels, Metric};
use numpy::{Element, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::arrays::{Series, Vector, cells, vector};
use crate::runner::Call;

/// The DTW distance between two series, and if asked its path as pairs one after another.
#[pyfunction]
pub fn dtw<'py>(
    py: Python<'py>,
    a: PyReadonlyArray1<'py, f64>,
    b: PyReadonlyArray1<'py, f64>,
    radius: Option<usize>,
    with_path: bool,
) -> PyResult<(f64, Option<Vector<'py, i64>>)> {
    let (a, b) = (cells(&a)?, cells(&b)?);
    let call =
        Call { label: "Warping", work: 0.5 * a.len() as f64 * b.len() as f64, n_jobs: Some(1) };
    let (distance, path) = call.run(py, |job| {
        if with_path {
            distance::dtw_path(a, b, radius, job)
        } else {
            Ok((distance::dtw(a, b, radius, job)?, Vec::new()))
        }
    })?;
    Ok((
        distance,
        with_path.then(|| vector(py, path.into_iter().flat_map(|(i, j)| [i as i64, j as i64]))),
    ))
}

/// Fills the flat array `out`, whose type the series must have.
#[pyfunction]
pub fn dtw_matrix(
    x: &Bound<'_, PyAny>,
    y: &Bound<'_, PyAny>,
    condensed: bool,
    radius: Option<usize>,
    out: &Bound<'_, PyAny>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    fn fill<T: Real + Element>(
        (x, y): (&Bound<'_, PyAny>, &Bound<'_, PyAny>),
        condensed: bool,
        radius: Option<usize>,
        mut out: PyReadwriteArray1<'_, T>,
        n_jobs: Option<isize>,
    ) -> PyResult<()> {
        let (py, x, y): (_, Series<T>, Option<Series<T>>) = (x.py(), x.extract()?, y.extract()?);
        let (x, y, out) =
            (x.borrow()?, y.as_ref().map(Series::borrow).transpose()?, out.as_slice_mut()?);
        let call = Call {
            label: "Warping",
            work: 0.1 * x.warping_cells(y.unwrap_or(x).size(), radius),
            n_jobs,
        };
        call.run(py, |job| {
            let own = if condensed { Shape::Condensed } else { Shape::Square };
            let shape = y.map_or(Ok(own), |y| y.rows(job).map(Shape::Against))?;
            distance::dtw_matrix_into(x.rows(job)?, shape, radius, out, job)
        })
    }
    match out.extract::<PyReadwriteArray1<f64>>() {
        Ok(out) => fill((x, y), condensed, radius, out, n_jobs),
        Err(_) => fill::<f32>((x, y), condensed, radius, out.extract()?, n_jobs),
    }
}

#[pyfunction]
pub fn barycenter<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    first: PyReadonlyArray1<'py, f64>,
    radius: Option<usize>,
    until: (usize, f64),
    n_jobs: Option<isize>,
) -> PyResult<Vector<'py, f64>> {
    let (x, first, (max_iter, tol)) = (x.borrow()?, cells(&first)?, until);
    let work = 0.3 * x.warping_cells(first.len() as f64, radius) * max_iter as f64;
    let centre = Call { label: "Averaging", work, n_jobs }.run(py, |job| {
        let rows = x.rows(job)?;
        distance::barycenter(rows, first.to_vec(), radius, Convergence { max_iter, tol }, job)
    })?;
    Ok(vector(py, centre))
}

/// The silhouettes under each labeling. `metric` is "euclidean", "dtw" or "precomputed".
#[pyfunction]
pub fn silhouettes<'py>(
    py: Python<'py>,
    x: Series<'py, f64>,
    labelings: Vec<PyReadonlyArray1<'py, i64>>,
    metric: &str,
    radius: Option<usize>,
    n_jobs: Option<isize>,
) -> PyResult<Vec<Vector<'py, f64>>> {
    let (x, labelings) = (x.borrow()?, labelings.iter().map(cells).collect::<PyResult<Vec<_>>>()?);
    let n = labelings.first().map_or(0.0, |labels| labels.len() as f64);
    let (metric, cells) = match metric {
        "dtw" => (Metric::Dtw(radius), x.warping_cells(x.size(), radius)),
        "precomputed" => (Metric::Precomputed, 5.0 * x.size()),
        _ => (Metric::Euclidean, x.size() * n / 4.0),
    };
    let call = Call {
        label: "Silhouettes",
        work: 0.1 * (cells + 2.0 * n * n * labelings.len() as f64),
        n_jobs,
    };
    let scores = call.run(py, |job| {
        let labelings: Vec<Labels> = labelings.into_iter().map(Labels::new).collect();
        validity::silhouettes(x.rows(job)?, &labelings, metric, job)
    })?;
    Ok(scores.into_iter().map(|scores| vector(py, scores)).collect())
}

/// SSW, SSB, Calinski-Harabasz, Davies-Bouldin, and the clusters and rows that were kept.
#[pyfunction]
pub fn dispersion(
    py: Python<'_>,
    x: Series<'_, f64>,
    labels: PyReadonlyArray1<'_, i64>,
    min_cluster_size: usize,
    with_davies_bouldin: bool,
    n_jobs: Option<isize>,
) -> PyResult<(f64, f64, f64, f64, usize, usize)> {
    let (x, labels) = (x.borrow()?, cells(&labels)?);
    let labels = py.detach(|| Labels::new(labels));
    let n_pairs = if with_davies_bouldin { (labels.n_clusters() as f64).powi(2) } else { 0.0 };
    let call =
        Call { label: "Validity", work: 0.5 * (x.size() + n_pairs * x.width as f64), n_jobs };
    let found = call.run(py, |job| {
        validity::dispersion(x.values, x.width, &labels, min_cluster_size, with_davies_bouldin, job)
    })?;
    Ok((
        found.within,
        found.between,
        found.calinski_harabasz,
        found.davies_bouldin,
        found.n_clusters,
        found.n_rows,
    ))
}

/// Raises the error that the kernels would for a value that is not finite.
#[pyfunction]
pub fn check_finite(py: Python<'_>, x: Series<'_, f64>) -> PyResult<()> {
    let x = x.borrow()?;
    Call { label: "Checking", work: 0.2 * x.size(), n_jobs: Some(1) }
        .run(py, |job| x.rows(job).map(drop))
}
