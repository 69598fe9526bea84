use aquamotif_core::Job;
use aquamotif_core::bicluster::{
    self, Coherence, Limits, Overlap, Pattern, Placed, Rule, Symbols, Tolerance,
};
use aquamotif_core::significance::{self, Test};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1, PyUntypedArrayMethods};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::arrays::{Vector, cells, positions, vector};
use crate::runner::{Call, InputError, to_python};

/// The fields of `aquamotif.bicluster.search.Settings`.
#[derive(FromPyObject)]
struct Settings {
    min_rows: usize,
    min_columns: usize,
    max_rows: Option<usize>,
    max_columns: Option<usize>,
    max_patterns: usize,
    max_errors: usize,
    max_shift: usize,
    gap_is_error: bool,
    neighbours_only: bool,
    max_lag: Option<usize>,
}

impl Settings {
    fn rule(&self) -> Rule {
        let Self { max_errors, max_shift, gap_is_error, neighbours_only, .. } = *self;
        match self.max_lag {
            Some(0) => {
                Rule::Aligned(Tolerance { max_errors, max_shift, gap_is_error, neighbours_only })
            }
            max_lag => Rule::Lagged(max_lag),
        }
    }

    fn limits(&self) -> Limits {
        Limits {
            rows: self.min_rows..=self.max_rows.unwrap_or(usize::MAX),
            columns: self.min_columns..=self.max_columns.unwrap_or(usize::MAX),
            max_patterns: self.max_patterns,
        }
    }
}

fn test_named(name: &str) -> PyResult<Test> {
    match name {
        "markov" => Ok(Test::Markov),
        "timing" => Ok(Test::Timing),
        _ => Err(InputError::new_err(format!("test must be 'timing' or 'markov', not '{name}'"))),
    }
}

/// The patterns of one matrix under one rule.
#[pyclass(frozen, module = "aquamotif._core")]
pub struct Search {
    inner: bicluster::Search,
    n_jobs: Option<isize>,
}

impl Search {
    /// A call that matches so many words against the matrix.
    fn call(&self, label: &'static str, n_words: usize) -> Call {
        let symbols = self.inner.symbols();
        let n_starts =
            if matches!(self.inner.rule(), Rule::Lagged(_)) { symbols.n_columns() } else { 1 };
        let per_word = (symbols.n_rows() + 500) * n_starts;
        let work =
            n_words as f64 * per_word as f64 + (symbols.n_rows() * symbols.n_columns()) as f64;
        Call { label, work, n_jobs: self.n_jobs }
    }

    fn pattern(&self, position: usize) -> PyResult<Pattern<'_>> {
        self.inner.pattern(position).map_err(|error| PyIndexError::new_err(error.to_string()))
    }
}

#[pymethods]
impl Search {
    #[new]
    fn new(
        py: Python<'_>,
        symbols: PyReadonlyArray2<'_, i8>,
        settings: Settings,
        n_jobs: Option<isize>,
    ) -> PyResult<Self> {
        let (matrix, n_columns, rule) = (cells(&symbols)?, symbols.shape()[1], settings.rule());
        let per_cell = match rule {
            Rule::EXACT => 5.0,
            Rule::Aligned(Tolerance { max_errors: 2.., .. }) => f64::INFINITY,
            _ => 50.0 * n_columns as f64,
        };
        let call = Call { label: "Mining patterns", work: per_cell * matrix.len() as f64, n_jobs };
        let inner = call.run(py, |job| {
            bicluster::Search::mine(
                Symbols::new(matrix.to_vec(), n_columns)?,
                rule,
                settings.limits(),
                job,
            )
        })?;
        Ok(Self { inner, n_jobs })
    }

    fn __len__(&self) -> usize {
        self.inner.patterns().len()
    }

    /// Each pattern's start, length and number of members.
    fn sizes<'py>(
        &self,
        py: Python<'py>,
    ) -> (Vector<'py, u32>, Vector<'py, u32>, Vector<'py, u32>) {
        let field = |get: fn(Pattern) -> usize| {
            vector(py, self.inner.patterns().map(|pattern| get(pattern) as u32))
        };
        (field(|p| p.start()), field(|p| p.word().len()), field(|p| p.n_rows()))
    }

    fn flat<'py>(&self, py: Python<'py>) -> Vector<'py, bool> {
        vector(py, self.inner.flat())
    }

    /// One pattern's start and symbols.
    fn word<'py>(&self, py: Python<'py>, position: usize) -> PyResult<(usize, Vector<'py, i8>)> {
        let pattern = self.pattern(position)?;
        Ok((pattern.start(), vector(py, pattern.word().iter().copied())))
    }

    /// The rows, starts, shifts and error counts of one pattern's members.
    fn members<'py>(&self, py: Python<'py>, position: usize) -> PyResult<[Vector<'py, i64>; 4]> {
        let members = self.pattern(position)?.members(&Job::serial());
        let field = |get: fn(&bicluster::Member) -> i64| vector(py, members.iter().map(get));
        Ok([
            field(|m| m.row as i64),
            field(|m| m.start as i64),
            field(|m| m.shift as i64),
            field(|m| m.errors as i64),
        ])
    }

    fn log10_p<'py>(&self, py: Python<'py>, test: &str) -> PyResult<Vector<'py, f64>> {
        let (test, call) = (test_named(test)?, self.call("Testing patterns", self.__len__()));
        Ok(vector(py, call.run(py, |job| test.run(&self.inner, job))?))
    }

    fn log10_timing_family(&self) -> f64 {
        significance::log10_timing_family(&self.inner)
    }

    fn smallest_rotated_p<'py>(
        &self,
        py: Python<'py>,
        test: &str,
        n_copies: usize,
        seed: u64,
    ) -> PyResult<Vector<'py, f64>> {
        let (test, call) =
            (test_named(test)?, Call { work: f64::INFINITY, ..self.call("Calibrating", 0) });
        Ok(vector(
            py,
            call.run(py, |job| {
                significance::smallest_rotated_p(&self.inner, test, n_copies, seed, job)
            })?,
        ))
    }

    fn coverage<'py>(
        &self,
        py: Python<'py>,
        chosen: PyReadonlyArray1<'py, i64>,
    ) -> PyResult<(Vector<'py, u32>, Vector<'py, bool>)> {
        let chosen = positions(&chosen);
        let found = self
            .call("Counting members", 5 * chosen.len())
            .run(py, |job| self.inner.coverage(&chosen, job))?;
        Ok((vector(py, found.counts), vector(py, found.covered)))
    }

    /// The rows, columns, levels and weights of the chosen patterns' votes.
    fn votes<'py>(
        &self,
        py: Python<'py>,
        chosen: PyReadonlyArray1<'py, i64>,
    ) -> PyResult<[Vector<'py, i64>; 4]> {
        let chosen = positions(&chosen);
        let votes = self
            .call("Comparing", 20 * chosen.len())
            .run(py, |job| self.inner.votes(&chosen, job))?;
        let field = |get: fn(&bicluster::Vote) -> i64| vector(py, votes.iter().map(get));
        Ok([
            field(|v| v.row as i64),
            field(|v| v.column as i64),
            field(|v| v.level as i64),
            field(|v| v.weight as i64),
        ])
    }

    /// Fills the flat array `out` with a row of similarities for each chosen pattern.
    fn similarity(
        &self,
        py: Python<'_>,
        symbols: PyReadonlyArray2<'_, i8>,
        chosen: PyReadonlyArray1<'_, i64>,
        mut out: PyReadwriteArray1<'_, f64>,
    ) -> PyResult<()> {
        let (matrix, n_columns, chosen, out) =
            (cells(&symbols)?, symbols.shape()[1], positions(&chosen), out.as_slice_mut()?);
        let call = self.call(
            "Comparing",
            10 * chosen.len() * symbols.shape()[0].div_ceil(self.inner.symbols().n_rows()),
        );
        call.run(py, |job| {
            self.inner.similarity_into(
                &Symbols::new(matrix.to_vec(), n_columns)?,
                &chosen,
                out,
                job,
            )
        })
    }

    /// The Virtual Error and the mean squared residue of the chosen patterns.
    fn coherence<'py>(
        &self,
        py: Python<'py>,
        chosen: PyReadonlyArray1<'py, i64>,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, f64>)> {
        let chosen = positions(&chosen);
        let found = self
            .call("Measuring patterns", 20 * chosen.len())
            .run(py, |job| self.inner.coherence(&chosen, job))?;
        Ok((
            vector(py, found.iter().map(|c| c.virtual_error)),
            vector(py, found.iter().map(|c| c.mean_squared_residue)),
        ))
    }
}

/// The Virtual Error and the mean squared residue of a block.
#[pyfunction]
pub fn coherence(py: Python<'_>, block: PyReadonlyArray2<'_, f64>) -> PyResult<(f64, f64)> {
    let (values, n_columns) = (cells(&block)?, block.shape()[1]);
    let found =
        py.detach(|| Coherence::of(values, n_columns, &Job::serial())).map_err(to_python)?;
    Ok((found.virtual_error, found.mean_squared_residue))
}

type PlacedSearch<'py> =
    (Bound<'py, Search>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>);

/// The positions of the ranked patterns that overlap no better one by more than the threshold.
#[pyfunction]
pub fn without_overlap<'py>(
    py: Python<'py>,
    searches: Vec<PlacedSearch<'py>>,
    sources: PyReadonlyArray1<'py, i64>,
    chosen: PyReadonlyArray1<'py, i64>,
    measure: &str,
    threshold: f64,
) -> PyResult<Vector<'py, i64>> {
    let measure = match measure {
        "jaccard" => Overlap::Jaccard,
        "smaller" => Overlap::Smaller,
        _ => {
            return Err(InputError::new_err(format!(
                "measure must be 'jaccard' or 'smaller', not '{measure}'"
            )));
        }
    };
    let meters: Vec<Vec<usize>> = searches.iter().map(|(_, meters, _)| positions(meters)).collect();
    let mut placed = Vec::new();
    for ((search, _, edges), meters) in searches.iter().zip(&meters) {
        placed.push(Placed { search: &search.get().inner, meters, edges: cells(edges)? });
    }
    let ranked: Vec<(usize, usize)> =
        positions(&sources).into_iter().zip(positions(&chosen)).collect();
    let calls =
        searches.iter().map(|(search, ..)| search.get().call("Dropping overlaps", ranked.len()));
    let Some(call) = calls.max_by(|a, b| a.work.total_cmp(&b.work)) else {
        return Ok(vector(py, []));
    };
    let kept =
        call.run(py, |job| bicluster::without_overlap(&placed, &ranked, measure, threshold, job))?;
    Ok(vector(py, kept.into_iter().map(|position| position as i64)))
}
