//! Every way in which a function of this crate can fail.

use crate::bicluster::{MAX_LEVELS, Rule};

/// Why a computation did not finish.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is NaN where a kernel takes no gaps.
    #[error("found NaN at row {row}, column {column}; fill the gaps or drop the row")]
    Gap {
        /// The series, from 0.
        row: usize,
        /// The position within it.
        column: usize,
    },
    /// A value is infinite, or so large that a sum of squares could be.
    #[error(
        "found {value:e} at row {row}, column {column}; values must be finite and within {largest:e}"
    )]
    Huge {
        /// The series, from 0.
        row: usize,
        /// The position within it.
        column: usize,
        /// What stands there.
        value: f64,
        /// The largest size that is taken.
        largest: f64,
    },
    /// There is no series, or one has no values.
    #[error("there must be one or more series, and none may be empty")]
    Empty,
    /// Some cells do not make a matrix of the given width.
    #[error("{n_cells} values do not fill one or more rows of {width}")]
    NotAMatrix {
        /// How many cells there are.
        n_cells: usize,
        /// How many a row has.
        width: usize,
    },
    /// A series has another length than the others, or than the centres.
    #[error("all series must have {expected} values")]
    Width {
        /// The length that each must have.
        expected: usize,
    },
    /// Two arguments that go together have sizes that do not.
    #[error("there are {found} {what}, where {expected} are needed")]
    Count {
        /// What was counted, such as "labels".
        what: &'static str,
        /// How many there are.
        found: usize,
        /// How many there must be.
        expected: usize,
    },
    /// An argument is outside its range.
    #[error("{name} must {requirement}")]
    Argument {
        /// The argument or field.
        name: &'static str,
        /// What must hold of it.
        requirement: &'static str,
    },
    /// There are no clusters, or more than rows.
    #[error("n_samples={n_rows} should be >= n_clusters={n_clusters}, which must be at least 1")]
    Clusters {
        /// The clusters that were asked for.
        n_clusters: usize,
        /// The rows that there are.
        n_rows: usize,
    },
    /// A symbol is not below [`MAX_LEVELS`].
    #[error(
        "found the symbol {0}, but symbols run from 0 to {highest}; discretise into fewer levels",
        highest = MAX_LEVELS - 1
    )]
    Symbol(i8),
    /// A position is past the patterns of a search.
    #[error("there is no pattern {position}; the search has only {n_patterns} patterns")]
    NoSuchPattern {
        /// The position that was asked for.
        position: usize,
        /// How many patterns there are.
        n_patterns: usize,
    },
    /// A search passed [`Limits::max_patterns`](crate::bicluster::Limits::max_patterns).
    #[error("this search gives more than {limit} patterns; {}", remedy(*rule))]
    TooManyPatterns {
        /// The most that were allowed.
        limit: usize,
        /// The rule of the search.
        rule: Rule,
    },
    /// Rotating a row keeps its patterns if lags are unbounded, so rotations can show nothing.
    #[error(
        "patterns with unbounded lags have no timing to test, and cannot be calibrated; \
         use the Markov test, or set max_lag"
    )]
    UnboundedLags,
    /// The work is past one of the crate's fixed limits.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The result could not be allocated.
    #[error("there is not enough memory for a result of {n_values} values")]
    OutOfMemory {
        /// The size of the result.
        n_values: usize,
    },
    /// The file of [`Ledger::on_disk`](crate::readings::Ledger::on_disk) failed, for this reason.
    #[error("the readings cannot be kept in the temporary folder: {0}; set TMPDIR to another")]
    TemporaryFile(String),
    /// [`Job::cancel`](crate::Job::cancel) was called.
    #[error("the job was cancelled")]
    Cancelled,
}

/// A fixed limit on the size of some work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// The memory for the steps of one DTW alignment.
    #[error(
        "aligning series of {length} values needs more than the limit of 2 GB; \
         pass a radius, or shorten them"
    )]
    Alignment {
        /// The length of the series.
        length: usize,
    },
    /// The cells of a symbol matrix.
    #[error("a symbol matrix holds fewer than 2^31 cells")]
    SymbolCells,
    /// The words that a search with errors keeps at once.
    #[error("this search has too many words to try; lower max_errors or raise min_rows")]
    Words,
    /// The text whose suffixes are sorted.
    #[error("the matrix is too large to search with unbounded lags; set max_lag")]
    Suffixes,
}

/// The result of every fallible function in this crate.
pub type Result<T> = std::result::Result<T, Error>;

fn remedy(rule: Rule) -> &'static str {
    match rule {
        Rule::Aligned(tolerance) if tolerance.max_errors > 0 => {
            "lower max_errors, or raise min_rows, min_columns or max_patterns"
        }
        Rule::Lagged(Some(_)) => "lower max_lag, or raise min_rows, min_columns or max_patterns",
        _ => "raise min_rows, min_columns or max_patterns",
    }
}

/// Returns [`Error::Count`] unless there are as many of something as expected.
pub(crate) fn require_count(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Count { what, found, expected }) }
}

/// Returns [`Error::Argument`] unless the requirement holds.
pub(crate) fn require(holds: bool, name: &'static str, requirement: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Argument { name, requirement }) }
}

/// Memory for a result. One that is too large is an error, where `vec!` would end the process.
pub(crate) fn allocate<T: Clone + Default>(n_values: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(n_values).map_err(|_| Error::OutOfMemory { n_values })?;
    values.resize(n_values, T::default());
    Ok(values)
}
