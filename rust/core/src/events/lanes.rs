//! Sixteen columns at a time, with the two functions that SIMD instructions lack.
//!
//! A row that these work on is padded to a whole number of vectors, so no loop has a scalar tail.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u32x16};

pub(super) const LANES: usize = 16;

const MANTISSA_BITS: u32 = 23;

/// The first column of each vector that it takes to cover so many columns.
#[inline(always)]
pub(super) fn vectors(n_columns: usize) -> impl Iterator<Item = usize> {
    (0..n_columns.div_ceil(LANES)).map(|vector| vector * LANES)
}

/// So many vectors of a row. Loops over several of these have no bounds left to check.
#[inline(always)]
pub(super) fn whole(row: &[f32], n_vectors: usize) -> &[[f32; LANES]] {
    &row.as_chunks().0[..n_vectors]
}

#[inline(always)]
pub(super) fn whole_mut(row: &mut [f32], n_vectors: usize) -> &mut [[f32; LANES]] {
    &mut row.as_chunks_mut().0[..n_vectors]
}

#[inline(always)]
pub(super) fn get<S: Simd>(simd: S, values: &[f32; LANES]) -> f32x16<S> {
    f32x16::load_array_ref(simd, values)
}

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, value: f32) -> f32x16<S> {
    f32x16::splat(simd, value)
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, row: &[f32], first: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &row[first..first + LANES])
}

#[inline(always)]
pub(super) fn store<S: Simd>(values: f32x16<S>, row: &mut [f32], first: usize) {
    values.store_slice(&mut row[first..first + LANES]);
}

#[inline(always)]
pub(super) fn add_to<S: Simd>(simd: S, values: f32x16<S>, row: &mut [f32], first: usize) {
    store(load(simd, row, first) + values, row, first);
}

#[inline(always)]
pub(super) fn is_among_first<S: Simd>(simd: S, count: usize) -> mask32x16<S> {
    const NUMBERS: [f32; LANES] =
        [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
    load(simd, &NUMBERS, 0).simd_lt(count as i32 as f32)
}

/// So many of the values, and then zeros.
#[inline(always)]
pub(super) fn only_first<S: Simd>(simd: S, count: usize, values: f32x16<S>) -> f32x16<S> {
    is_among_first(simd, count).select(values, splat(simd, 0.0))
}

/// The values, with 0 for each NaN.
#[inline(always)]
pub(super) fn known<S: Simd>(simd: S, values: f32x16<S>) -> f32x16<S> {
    values.is_nan().select(splat(simd, 0.0), values)
}

/// Takes a ring of values that stand one place to the right, and gives each place the sum of those
/// before it, for one and a half rounds.
#[inline(always)]
pub(super) fn run_sums<S: Simd>(simd: S, row: &mut [f32], ring: usize) {
    row[0] = 0.0;
    let mut carried = 0.0;
    for first in vectors(ring) {
        let mut sums = load(simd, row, first + 1);
        sums += sums.shift_elements_right::<1>(0.0);
        sums += sums.shift_elements_right::<2>(0.0);
        sums += sums.shift_elements_right::<4>(0.0);
        sums += sums.shift_elements_right::<8>(0.0);
        store(sums + carried, row, first + 1);
        carried += sums[LANES - 1];
    }
    let total = row[ring];
    for first in vectors(ring / 2 + 1) {
        store(load(simd, row, first + 1) + total, row, ring + first + 1);
    }
}

/// The exponential of numbers from -80 to 80, to one part in 10,000.
#[inline(always)]
pub(super) fn exp<S: Simd>(simd: S, power: f32x16<S>) -> f32x16<S> {
    // Adding this rounds to a whole number, and leaves that in the lowest bits.
    const ROUNDER: f32 = (3 << (MANTISSA_BITS - 1)) as f32;
    let rounded = power.mul_add(LOG2_E, ROUNDER);
    let rest = (rounded - ROUNDER).mul_add(-LN_2, power);
    let mut series = splat(simd, 1.0 / 24.0);
    for coefficient in [1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    (series.bitcast::<u32x16<S>>() + (rounded.bitcast::<u32x16<S>>() << MANTISSA_BITS)).bitcast()
}

/// The logarithm of positive, normal numbers, to one part in 100,000 even where it is near 0.
#[inline(always)]
pub(super) fn ln<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    // The value is a power of two, times a mantissa within a factor of the root of 2 from 1.
    let bits: i32x16<S> = value.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let mantissa: f32x16<S> = (bits - (exponent << MANTISSA_BITS)).bitcast();
    // The series of 2 artanh.
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = square.mul_add(0.4, 2.0 / 3.0).mul_add(square, 2.0);
    exponent.to_float::<f32x16<S>>().mul_add(LN_2, ratio * series)
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::Job;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for job in Job::at_each_simd_level() {
            for step in -8000..=8000 {
                let power = step as f32 / 100.0;
                let near_one = 1.0 + power / 1000.0;
                dispatch!(job.level(), simd => {
                    assert!((exp(simd, splat(simd, power))[0] / power.exp() - 1.0).abs() < 1e-4);
                    for value in [power.exp(), near_one] {
                        assert!((ln(splat(simd, value))[0] - value.ln()).abs() <= 1e-5 * value.ln().abs());
                    }
                });
            }
        }
    }
}
