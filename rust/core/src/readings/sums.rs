//! Sums that leave out the cells that are not known.

use fearless_simd::{dispatch, f64x8, prelude::*};

use crate::error::{require, require_count};
use crate::rows::refuse_huge;
use crate::{Error, Job, Result};

/// Adds up the terms that are not NaN, and their weights. `terms` makes both from the cells of
/// `a` and `b`, which have one length.
#[inline(always)]
pub(crate) fn known_sum<S: Simd>(
    simd: S,
    (a, b): (&[f64], &[f64]),
    terms: impl Fn(f64x8<S>, f64x8<S>) -> (f64x8<S>, f64x8<S>),
) -> (f64, f64) {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let zero = f64x8::splat(simd, 0.0);
    let (mut sums, mut weights, mut rest) = (zero, zero, [[f64::NAN; 8]; 2]);
    for (lane, (a, b)) in a_rest.iter().zip(b_rest).enumerate() {
        (rest[0][lane], rest[1][lane]) = (*a, *b);
    }
    let last = (!a_rest.is_empty()).then_some((&rest[0], &rest[1]));
    for (a, b) in a.iter().zip(b).chain(last) {
        let (term, weight) = terms(f64x8::load_array_ref(simd, a), f64x8::load_array_ref(simd, b));
        let known = term.simd_eq(term);
        sums += known.select(term, zero);
        weights += known.select(weight, zero);
    }
    (sums.reduce_sum(), weights.reduce_sum())
}

/// Two sums for each row and each slot, row by row.
#[derive(Debug, Clone, PartialEq)]
pub struct SlotSums {
    /// The sum of the cells that are not NaN.
    pub sums: Vec<f64>,
    /// The sum of their weights.
    pub weights: Vec<f64>,
}

/// Adds up each row's known cells by slot.
///
/// Each column has a slot, numbered from 0, and a weight.
pub fn slot_sums(cells: &[f64], slots: &[usize], weights: &[f64], job: &Job) -> Result<SlotSums> {
    let (width, n_slots) =
        (slots.len(), slots.iter().max().map_or(0, |last| last.saturating_add(1)));
    require(
        (1..=width).contains(&n_slots),
        "slots",
        "be one or more, each below the number of columns",
    )?;
    require_count("weights", weights.len(), width)?;
    require(weights.iter().all(|weight| weight.is_finite()), "weights", "be finite")?;
    if !cells.len().is_multiple_of(width) {
        return Err(Error::NotAMatrix { n_cells: cells.len(), width });
    }
    let runs: Vec<&[usize]> = slots.chunk_by(|a, b| a == b).collect();
    let mut sums = vec![0.0; cells.len() / width * n_slots];
    let mut seen = sums.clone();
    let outputs = sums.chunks_exact_mut(n_slots).zip(seen.chunks_exact_mut(n_slots));
    for (row, (sums, seen)) in cells.chunks_exact(width).zip(outputs) {
        job.check()?;
        if 8 * runs.len() > width {
            for ((&slot, &cell), &weight) in slots.iter().zip(row).zip(weights) {
                sums[slot] += if cell.is_nan() { 0.0 } else { cell };
                seen[slot] += if cell.is_nan() { 0.0 } else { weight };
            }
            continue;
        }
        dispatch!(job.level(), simd => {
            let mut first = 0;
            for run in &runs {
                let own = (&row[first..][..run.len()], &weights[first..][..run.len()]);
                let (sum, weight) = known_sum(simd, own, #[inline(always)] |cells, weights| (cells, weights));
                sums[run[0]] += sum;
                seen[run[0]] += weight;
                first += run.len();
            }
        });
    }
    // Checking the cells first would be another pass. A huge one shows in the sums.
    if !sums.iter().all(|sum| sum.is_finite()) {
        refuse_huge(cells, width)?;
    }
    Ok(SlotSums { sums, weights: seen })
}
