//! Means and medians of rows with gaps.

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::lanes::{LANES, known, ln, load, splat, store, vectors};
use crate::Job;

/// The mean of the values that are no gaps, or NaN if all are.
pub(super) fn mean(values: &[f32]) -> f32 {
    let known = || values.iter().filter(|value| !value.is_nan());
    known().sum::<f32>() / known().count() as f32
}

/// The median of the values that are no gaps, or NaN if all are.
pub(super) fn median(values: impl Iterator<Item = f32>, scratch: &mut Vec<f32>) -> f32 {
    scratch.clear();
    scratch.extend(values.filter(|value| !value.is_nan()));
    let count = scratch.len();
    if count == 0 {
        return f32::NAN;
    }
    let (below, &mut upper, _) = scratch.select_nth_unstable_by(count / 2, f32::total_cmp);
    if count % 2 == 1 {
        return upper;
    }
    (below.iter().copied().fold(f32::MIN, f32::max) + upper) / 2.0
}

/// The logarithm of each value. A gap stays one.
pub(super) fn logarithms(values: impl ExactSizeIterator<Item = f32>, job: &Job) -> Vec<f32> {
    let count = values.len();
    let mut row: Vec<f32> = values.chain([1.0; LANES]).collect();
    dispatch!(job.level(), simd => for first in vectors(count) {
        let values = load(simd, &row, first);
        store(values.is_nan().select(values, ln(values)), &mut row, first);
    });
    row.truncate(count);
    row
}

/// The median of the known values in each stretch of one length.
///
/// The stretch is kept sorted, with its gaps last as infinities. One pass without a branch moves
/// all that is above the leaving value down, and all that is above the entering one up.
pub(super) fn running_medians(values: &[f32], length: usize, job: &Job) -> Vec<f32> {
    let or_infinite = |value: f32| if value.is_nan() { f32::INFINITY } else { value };
    let mut sorted = vec![f32::INFINITY; length.next_multiple_of(LANES) + LANES];
    let mut n_known = 0;
    let mut medians = Vec::with_capacity(values.len());
    dispatch!(job.level(), simd => for (column, &entering) in values.iter().enumerate() {
        let leaving = column.checked_sub(length).map_or(f32::NAN, |first| values[first]);
        n_known += usize::from(!entering.is_nan());
        n_known -= usize::from(!leaving.is_nan());
        let mut below = splat(simd, f32::NEG_INFINITY);
        for first in vectors(length) {
            let own = load(simd, &sorted, first);
            let next = own.slide::<1>(load(simd, &sorted, first + LANES));
            let left = own.simd_lt(or_infinite(leaving)).select(own, next);
            let previous = below.slide::<{ LANES - 1 }>(left);
            store(previous.max(left.min(or_infinite(entering))), &mut sorted, first);
            below = left;
        }
        if column + 1 >= length {
            let middle = (sorted[n_known.saturating_sub(1) / 2] + sorted[n_known / 2]) / 2.0;
            medians.push(if n_known == 0 { f32::NAN } else { middle });
        }
    });
    medians
}

/// The median at each column's phase, over nine cycles that wrap round. A gap counts as 0.
pub(super) fn medians_of_nine(values: &[f32], cycle: usize, job: &Job) -> Vec<f32> {
    let mut ring = values.to_vec();
    ring.resize(values.len().next_multiple_of(cycle), 0.0);
    let wrapped =
        [&ring[ring.len() - 4 * cycle..], &ring, &ring[..4 * cycle], &[0.0; LANES]].concat();
    let mut medians = vec![0.0; values.len() + LANES];
    dispatch!(job.level(), simd => for first in vectors(values.len()) {
        // Of three triples: the greatest least, the middle middle and the least greatest.
        let a = sorted_triple(simd, &wrapped[first..], cycle);
        let b = sorted_triple(simd, &wrapped[first + 3 * cycle..], cycle);
        let c = sorted_triple(simd, &wrapped[first + 6 * cycle..], cycle);
        let least = a[0].max(b[0]).max(c[0]);
        let greatest = a[2].min(b[2]).min(c[2]);
        store(middle(least, middle(a[1], b[1], c[1]), greatest), &mut medians, first);
    });
    medians.truncate(values.len());
    medians
}

#[inline(always)]
fn sorted_triple<S: Simd>(simd: S, values: &[f32], stride: usize) -> [f32x16<S>; 3] {
    let a = known(simd, load(simd, values, 0));
    let b = known(simd, load(simd, values, stride));
    let c = known(simd, load(simd, values, 2 * stride));
    [a.min(b).min(c), middle(a, b, c), a.max(b).max(c)]
}

#[inline(always)]
fn middle<S: Simd>(a: f32x16<S>, b: f32x16<S>, c: f32x16<S>) -> f32x16<S> {
    a.min(b).max(a.max(b).min(c))
}
