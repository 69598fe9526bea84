//! What a meter used at the last few like times, such as the last four Mondays at seven.
//!
//! The caller gives each column a key, and columns with one key are alike. Each lane of a vector
//! follows one meter, and keeps its latest known values for each key, so a gap costs no term. The
//! result for a column depends on earlier columns alone, which is what a forecast may know.

use fearless_simd::{dispatch, f64x8, prelude::*};

use crate::error::{allocate, require};
use crate::rows::{refuse_huge, require_matrix};
use crate::{Job, Result};

const LANES: usize = 8;
/// The most like times that are averaged. A median sorts them anew for each cell.
pub const MOST_LIKE_TIMES: usize = 16;

/// How some values are summed up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Average {
    /// Which a burst does not move.
    Median,
    /// Which keeps the water of use that comes in spikes.
    Mean,
}

/// Which earlier cells stand for a cell.
#[derive(Debug, Clone, Copy)]
pub struct Likeness<'a> {
    /// For each column, a number below the number of columns.
    pub keys: &'a [usize],
    /// How many of the latest known cells with its key are taken, if there are so many.
    pub count: usize,
    /// How they are summed up.
    pub average: Average,
}

/// For each cell, the average of its row's latest like cells before it, or NaN if none is known.
///
/// ```
/// use aquamotif_core::Job;
/// use aquamotif_core::summaries::{Average, Likeness, like_averages};
///
/// let likeness = Likeness { keys: &[0, 1, 0, 1, 0, 1], count: 2, average: Average::Mean };
/// let usual = like_averages(&[1.0, 10.0, 3.0, f64::NAN, 0.0, 0.0], likeness, &Job::serial())?;
/// assert_eq!(usual[2..], [1.0, 10.0, 2.0, 10.0]);
/// # Ok::<(), aquamotif_core::Error>(())
/// ```
pub fn like_averages(cells: &[f64], likeness: Likeness, job: &Job) -> Result<Vec<f64>> {
    let width = likeness.keys.len();
    require_matrix(cells.len(), width)?;
    refuse_huge(cells, width)?;
    require((1..=MOST_LIKE_TIMES).contains(&likeness.count), "count", "be from 1 to 16")?;
    let are_keys = likeness.keys.iter().all(|&key| key < width);
    require(are_keys, "keys", "each be below the number of columns")?;
    let mut averages = allocate(cells.len())?;
    let tasks = cells.chunks(LANES * width).zip(averages.chunks_mut(LANES * width));
    job.map(tasks, |(rows, out)| {
        dispatch!(job.level(), simd => follow(simd, rows, likeness, out));
        Ok(())
    })?;
    Ok(averages)
}

/// Does the work for up to one row a lane.
#[inline(always)]
fn follow<S: Simd>(simd: S, rows: &[f64], likeness: Likeness, out: &mut [f64]) {
    let Likeness { keys, count, average } = likeness;
    let width = keys.len();
    let n_keys = keys.iter().max().map_or(0, |last| last + 1);
    // By key, the newest first. An empty place is infinite, and so sorts last.
    let mut latest = vec![f64x8::splat(simd, f64::INFINITY); n_keys * count];
    for (column, &key) in keys.iter().enumerate() {
        let kept = &mut latest[key * count..][..count];
        let usual = match average {
            Average::Median => median(simd, kept),
            Average::Mean => mean(simd, kept),
        };
        let mut cells = [f64::NAN; LANES];
        for lane in 0..rows.len() / width {
            out[lane * width + column] = usual[lane];
            cells[lane] = rows[lane * width + column];
        }
        let mut newer = f64x8::load_array_ref(simd, &cells);
        let is_gap = newer.is_nan();
        for place in kept {
            let older = *place;
            *place = is_gap.select(older, newer);
            newer = older;
        }
    }
}

#[inline(always)]
fn mean<S: Simd>(simd: S, kept: &[f64x8<S>]) -> f64x8<S> {
    let mut sum = f64x8::splat(simd, 0.0);
    let mut n_known = sum;
    for &value in kept {
        let is_known = value.simd_lt(f64::INFINITY);
        sum = is_known.select(sum + value, sum);
        n_known = is_known.select(n_known + 1.0, n_known);
    }
    sum / n_known
}

#[inline(always)]
fn median<S: Simd>(simd: S, kept: &[f64x8<S>]) -> f64x8<S> {
    let mut sorted = [f64x8::splat(simd, f64::INFINITY); MOST_LIKE_TIMES];
    let mut median = f64x8::splat(simd, f64::NAN);
    for (n_before, &value) in kept.iter().enumerate() {
        let mut larger = value;
        for place in &mut sorted[..=n_before] {
            let smaller = place.min(larger);
            larger = place.max(larger);
            *place = smaller;
        }
        // The known values come first, so a lane's last update has all of them.
        let middle = (sorted[n_before / 2] + sorted[n_before.div_ceil(2)]) * 0.5;
        median = value.simd_lt(f64::INFINITY).select(middle, median);
    }
    median
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::job::task_rng;

    fn naive(row: &[f64], column: usize, likeness: Likeness) -> f64 {
        let like = (0..column).rev().filter(|&at| likeness.keys[at] == likeness.keys[column]);
        let mut known: Vec<f64> =
            like.map(|at| row[at]).filter(|cell| !cell.is_nan()).take(likeness.count).collect();
        if known.is_empty() {
            return f64::NAN;
        }
        if likeness.average == Average::Mean {
            return known.iter().sum::<f64>() / known.len() as f64;
        }
        known.sort_by(f64::total_cmp);
        (known[(known.len() - 1) / 2] + known[known.len() / 2]) / 2.0
    }

    #[test]
    fn the_lanes_agree_with_a_search_backwards() {
        let mut rng = task_rng(0, 0);
        for case in 0..200 {
            let width = rng.random_range(4..60);
            let keys: Vec<usize> = (0..width).map(|_| rng.random_range(0..1 + case % 4)).collect();
            let levels = [f64::NAN, 0.0, 0.0, -1.0, 2.0, 2.0, 7.5];
            let n_cells = width * rng.random_range(1..20);
            let cells: Vec<f64> = (0..n_cells).map(|_| levels[rng.random_range(0..7)]).collect();
            let average = [Average::Median, Average::Mean][rng.random_range(0..2)];
            let count = rng.random_range(1..=MOST_LIKE_TIMES);
            let likeness = Likeness { keys: &keys, count, average };
            for job in Job::at_each_simd_level() {
                let found = like_averages(&cells, likeness, &job).unwrap();
                for (cell, found) in found.into_iter().enumerate() {
                    let wanted = naive(&cells[cell / width * width..], cell % width, likeness);
                    assert!(found == wanted || (found.is_nan() && wanted.is_nan()), "case {case}");
                }
            }
        }
    }
}
