use rand::RngExt;

use super::{markov_test, timing_test};
use crate::bicluster::{Rule, Search, Symbols};
use crate::job::task_rng;
use crate::{Error, Job, Result};

/// A test that gives each pattern of a search a log10 p-value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Test {
    /// [`markov_test`].
    Markov,
    /// [`timing_test`].
    Timing,
}

impl Test {
    /// The log10 p-value of each pattern.
    pub fn run(self, search: &Search, job: &Job) -> Result<Vec<f64>> {
        match self {
            Self::Markov => markov_test(search, job),
            Self::Timing => timing_test(search, job),
        }
    }
}

/// Repeats the search on copies in which each row is rotated by its own random amount, and
/// returns each copy's smallest log10 p-value. Their alpha quantile is a threshold that chance
/// alone passes with probability alpha.
pub fn smallest_rotated_p(
    search: &Search,
    test: Test,
    n_copies: usize,
    seed: u64,
    job: &Job,
) -> Result<Vec<f64>> {
    if search.rule() == Rule::Lagged(None) {
        return Err(Error::UnboundedLags);
    }
    let (symbols, inner) = (search.symbols(), job.within_task());
    job.map(0..n_copies, |copy| {
        let mut rng = task_rng(seed, copy);
        let mut cells = symbols.cells().to_vec();
        for row in cells.chunks_exact_mut(symbols.n_columns()) {
            row.rotate_left(rng.random_range(0..symbols.n_columns()));
        }
        let rotated = Symbols::new(cells, symbols.n_columns())?;
        let rotated = Search::mine(rotated, search.rule(), search.limits().clone(), &inner)?;
        Ok(test.run(&rotated, &inner)?.into_iter().fold(0.0, f64::min))
    })
}
