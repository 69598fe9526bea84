//! Shifted patterns without errors, in one sweep over the steps between columns.
//!
//! Rows that are one word plus a constant take the same steps. If all rows that take them can
//! be extended then so can any of them, so each maximal pattern lies inside a maximal block of
//! steps: it is that block's rows whose level is within `max_shift` of some row's.

use super::sweep::{Block, BlockFinder, Sorted, sweep};
use super::{Limits, MAX_LEVELS, Packed, Rule, Symbols};
use crate::{Job, Result};

/// Whether every pattern has a step and two rows, and the steps fit an alphabet.
pub(super) fn applies(symbols: &Symbols, limits: &Limits) -> bool {
    *limits.columns.start() >= 2
        && *limits.rows.start() >= 2
        && 2 * symbols.n_levels() <= MAX_LEVELS
}

pub(super) fn mine(
    symbols: &Symbols,
    max_shift: usize,
    limits: &Limits,
    job: &Job,
) -> Result<Vec<Packed>> {
    let steps = steps(symbols)?;
    let finder = BlockFinder::new(*limits.rows.start(), *limits.columns.start() - 1);
    let mut patterns = Vec::new();
    let mut by_level = ByLevel::default();
    sweep(&steps, finder, job, |sorted, blocks| {
        if !blocks.is_empty() {
            by_level.sort(symbols, sorted);
        }
        let mut groups = vec![Group::default(); symbols.n_levels()];
        for block in blocks {
            by_level.split(&steps, block, &mut groups);
            let len = sorted.stop + 1 - block.start;
            let mut reported = 0..0;
            for (level, centre) in groups.iter().enumerate().filter(|(_, group)| group.n_rows > 0) {
                let near = level.saturating_sub(max_shift)..groups.len().min(level + max_shift + 1);
                let mut present = near.filter(|&level| groups[level].n_rows > 0);
                let lowest = present.next().unwrap_or(level);
                let levels = lowest..present.next_back().unwrap_or(lowest) + 1;
                let members = groups[levels.clone()].iter().fold(Group::default(), Group::merge);
                // Words with the same members are one pattern, and the lowest comes first.
                if levels != reported && members.is_maximal() && limits.admit(members.n_rows, len) {
                    let word_at = centre.first_row * symbols.n_columns() + block.start;
                    patterns.push(Packed::new(block.start, len, members.n_rows, word_at));
                }
                reported = levels;
            }
        }
        limits.check_count(patterns.len(), Rule::EXACT)
    })?;
    Ok(patterns)
}

/// The change from each column to the next, raised so that the steepest fall is 0.
fn steps(symbols: &Symbols) -> Result<Symbols> {
    let top = symbols.n_levels() as i8 - 1;
    let mut steps = Vec::with_capacity(symbols.cells().len());
    for row in symbols.cells().chunks_exact(symbols.n_columns()) {
        let step = |(&from, &to): (&i8, &i8)| if from.min(to) < 0 { -1 } else { to - from + top };
        steps.extend(row.iter().zip(&row[1..]).map(step));
    }
    Symbols::new(steps, symbols.n_columns() - 1)
}

/// Some rows of a block, with the set of step codes (one bit each) that they have on either side.
#[derive(Debug, Clone, Copy, Default)]
struct Group {
    n_rows: usize,
    first_row: usize,
    before: u64,
    after: u64,
}

impl Group {
    fn merge(self, other: &Self) -> Self {
        let (before, after) = (self.before | other.before, self.after | other.after);
        Self { n_rows: self.n_rows + other.n_rows, before, after, ..self }
    }

    /// Whether on both sides the rows part ways or one meets a gap, which is bit 0.
    fn is_maximal(self) -> bool {
        [self.before, self.after].iter().all(|codes| codes & 1 == 1 || codes.count_ones() > 1)
    }
}

/// One column's order, split by the rows' level in the last column of the window.
#[derive(Debug, Default)]
struct ByLevel {
    /// For each code, its rows and their next steps.
    rows: Vec<Vec<(u32, u8)>>,
    /// For each position in the order and each code, how many rows with that code come before.
    ranks: Vec<u32>,
}

impl ByLevel {
    fn sort(&mut self, symbols: &Symbols, sorted: &Sorted) {
        let (codes, n_codes) = (symbols.codes(sorted.stop), symbols.n_levels() + 1);
        self.rows.resize_with(n_codes, Vec::new);
        self.rows.iter_mut().for_each(Vec::clear);
        self.ranks.resize((sorted.order.len() + 1) * n_codes, 0);
        let ranks = self.ranks.chunks_exact_mut(n_codes).skip(1);
        for ((&row, &next), ranks) in sorted.order.iter().zip(&sorted.next).zip(ranks) {
            self.rows[usize::from(codes[row as usize])].push((row, next));
            ranks.iter_mut().zip(&self.rows).for_each(|(rank, rows)| *rank = rows.len() as u32);
        }
    }

    fn split(&self, steps: &Symbols, block: &Block, groups: &mut [Group]) {
        let n_codes = self.rows.len();
        let earlier = block.start.checked_sub(1).map(|column| steps.codes(column));
        for (code, group) in (1..).zip(groups) {
            let rank = |position: usize| self.ranks[position * n_codes + code] as usize;
            let rows = &self.rows[code][rank(block.rows.start)..rank(block.rows.end)];
            *group = Group::default();
            let (Some(&(first, _)), Some(&(last, _))) = (rows.first(), rows.last()) else {
                continue;
            };
            // A block is sorted by the column before it, so its two ends tell whether that varies.
            let before =
                earlier.map_or(1, |codes| 1 << codes[first as usize] | 1 << codes[last as usize]);
            let after = rows.iter().fold(0, |after, &(_, next)| after | 1 << next);
            *group = Group { n_rows: rows.len(), first_row: first as usize, before, after };
        }
    }
}
