//! What the patterns that a row belongs to expect of the cells in which it differs from them.

use foldhash::HashMap;

use super::Search;
use crate::{Job, Result};

/// The support for one level in a cell that is a gap, or holds another level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vote {
    /// The cell's row.
    pub row: usize,
    /// Its column.
    pub column: usize,
    /// The level that is expected.
    pub level: isize,
    /// The fellow members that hold what is expected, added up over the patterns.
    pub weight: u64,
}

impl Search {
    /// Collects the votes of the patterns at these positions, by row and column.
    ///
    /// A word with errors need not be what any row holds, so a pattern votes only in the columns
    /// where most of its members agree with it.
    pub fn votes(&self, positions: &[usize], job: &Job) -> Result<Vec<Vote>> {
        let patterns = self.pick(positions)?;
        let parts = job.map(patterns.chunks(patterns.len().div_ceil(64).max(1)), |patterns| {
            let mut weights: HashMap<_, u64> = HashMap::default();
            for pattern in patterns {
                job.check()?;
                let (word, members) = (self.word(pattern), self.view(pattern).members(job));
                let (mut agreeing, mut strays) = (vec![members.len(); word.len()], Vec::new());
                for member in members.iter().filter(|member| member.errors > 0) {
                    for (offset, (&found, &symbol)) in
                        self.symbols().row(member.row)[member.start..].iter().zip(word).enumerate()
                    {
                        let level = symbol as isize + member.shift;
                        if found < 0 || found as isize != level {
                            agreeing[offset] -= 1;
                            strays.push((offset, (member.row, member.start + offset, level)));
                        }
                    }
                }
                let levels = 0..self.symbols().n_levels() as isize;
                for (offset, cell) in strays {
                    if 2 * agreeing[offset] > members.len() && levels.contains(&cell.2) {
                        *weights.entry(cell).or_default() += agreeing[offset] as u64;
                    }
                }
            }
            Ok(weights)
        })?;
        let mut total: HashMap<_, u64> = HashMap::default();
        parts
            .into_iter()
            .flatten()
            .for_each(|(cell, weight)| *total.entry(cell).or_default() += weight);
        let mut votes: Vec<Vote> = total
            .into_iter()
            .map(|((row, column, level), weight)| Vote { row, column, level, weight })
            .collect();
        votes.sort_unstable();
        Ok(votes)
    }
}
