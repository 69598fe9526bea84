//! Exact patterns: the CCC-biclusters of Madeira et al. 2010, *IEEE/ACM TCBB* 7(1).

use super::sweep::{BlockFinder, Sorted, sweep};
use super::{Limits, Packed, Rule, Symbols};
use crate::{Job, Result};

pub(super) fn mine(symbols: &Symbols, limits: &Limits, job: &Job) -> Result<Vec<Packed>> {
    let mut patterns = Vec::new();
    let finder = BlockFinder::new(*limits.rows.start(), *limits.columns.start());
    sweep(symbols, finder, job, |sorted, blocks| {
        let mut report = |start: usize, first: usize, n_rows: usize| {
            let len = sorted.stop - start;
            if limits.admit(n_rows, len) {
                let word_at = sorted.order[first] as usize * symbols.n_columns() + start;
                patterns.push(Packed::new(start, len, n_rows, word_at));
            }
        };
        blocks.iter().for_each(|block| report(block.start, block.rows.start, block.rows.len()));
        if *limits.rows.start() == 1 {
            lone_runs(symbols, sorted).for_each(|(start, position)| report(start, position, 1));
        }
        limits.check_count(patterns.len(), Rule::EXACT)
    })?;
    Ok(patterns)
}

/// The start and position of each whole run between gaps that ends here and that no other row shares.
fn lone_runs(symbols: &Symbols, sorted: &Sorted) -> impl Iterator<Item = (usize, usize)> {
    (0..sorted.order.len()).filter(|&position| sorted.next[position] == 0).filter_map(|position| {
        let cells = &symbols.row(sorted.order[position] as usize)[..sorted.stop];
        let start = cells.iter().rposition(|&symbol| symbol < 0).map_or(0, |gap| gap + 1);
        let alone = sorted.since[position..].iter().take(2).all(|&since| since as usize > start);
        alone.then_some((start, position))
    })
}
