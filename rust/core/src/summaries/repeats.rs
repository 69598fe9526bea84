//! One value again and again, from a meter whose values otherwise vary.

use std::ops::Range;

use fearless_simd::Level;

use super::Block;
use crate::gappy::{count, known};
use crate::mask::Mask;
use crate::{Job, Result};

/// Daily or monthly volumes in whole units repeat a few times by chance.
pub const LEAST_REPEATS: usize = 12;
/// Equal rises of a register differ by up to this share, once they are floating-point numbers.
const ROUNDING: f64 = 1e-7;
/// So many measured intervals beside the repeats show how the meter behaves when it works.
const NEIGHBOURS: usize = 24;
/// Those are told apart to one part in so many of the value that repeats.
const PARTS: f64 = 1e6;
/// With fewer different ones among them, it is a pump or a coarse register, which repeat by nature.
const LEAST_VALUES: usize = 6;
/// So many of them at the same value, with none far below, are a leak in a home that is now empty.
const ON_THE_FLOOR: usize = 3;
const FLOOR: f64 = 0.9;
/// A meter with a smaller share of zeros has them only when it fails.
const RESTS: f64 = 0.01;

/// A run of one value that is unlike the rest of its row. A gap does not end it.
#[derive(Debug, Clone, PartialEq)]
pub struct Repeat {
    /// From its first value to its last.
    pub columns: Range<usize>,
    /// Whether no other value has come since.
    pub ongoing: bool,
    /// What repeats.
    pub value: f64,
    /// Whether the meter never rests otherwise. In a home, a steady leak could look the same.
    pub is_certain: bool,
}

/// The repeats among each row's measured volumes.
pub fn repeats(block: Block, job: &Job) -> Result<Vec<Vec<Repeat>>> {
    block.map(job, |row| repeats_in(&row.measured(job.level()), job.level()))
}

pub(crate) fn repeats_in(measured: &[f64], level: Level) -> Vec<Repeat> {
    let repeating = |values: &[f64]| {
        let is_repeat = |before: f64, after: f64| (after - before).abs() < ROUNDING * after;
        Mask::of_pairs(values, &values[1..], level, is_repeat)
    };
    // Gaps may cut a run, but seldom leave no half of it whole.
    if repeating(measured).long_runs(true, LEAST_REPEATS / 2).next().is_none() {
        return Vec::new();
    }
    let columns: Vec<usize> = (0..measured.len()).filter(|&at| !measured[at].is_nan()).collect();
    let values = known(measured);
    let is_certain = (count(&values, |value| value == 0.0) as f64 / values.len() as f64) < RESTS;
    let mut found = Vec::new();
    for Range { start: first, end: last } in repeating(&values).long_runs(true, LEAST_REPEATS - 1) {
        let mut beside = values[first.saturating_sub(NEIGHBOURS)..first].to_vec();
        if first < NEIGHBOURS {
            beside.extend(values[last + 1..].iter().take(NEIGHBOURS));
        }
        if is_unlike(&beside, values[first]) {
            found.push(Repeat {
                columns: columns[first]..columns[last] + 1,
                ongoing: last + 1 == values.len(),
                value: values[first],
                is_certain,
            });
        }
    }
    found
}

/// Whether a meter that gives some values would not go on to repeat this one.
fn is_unlike(beside: &[f64], value: f64) -> bool {
    let ratio = |own: &f64| (own / value * PARTS).round_ties_even() / PARTS;
    let mut ratios: Vec<f64> = beside.iter().map(ratio).collect();
    let n_same = count(&ratios, |ratio| ratio == 1.0);
    ratios.sort_by(f64::total_cmp);
    ratios.dedup();
    let is_floor = n_same >= ON_THE_FLOOR && ratios[0] >= FLOOR;
    ratios.len() >= LEAST_VALUES && !is_floor && 2 * n_same <= beside.len()
}
