//! Arithmetic along one series in which NaN is a gap.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// Adds up the terms that are not NaN, and their weights. `terms` makes both from the cells of
/// `a` and `b`, which have one length.
#[inline(always)]
pub(crate) fn known_sum<S: Simd>(
    simd: S,
    (a, b): (&[f64], &[f64]),
    terms: impl Fn(f64x8<S>, f64x8<S>) -> (f64x8<S>, f64x8<S>),
) -> (f64, f64) {
    let (a, a_rest) = a.as_chunks::<8>();
    let (b, b_rest) = b.as_chunks::<8>();
    let zero = f64x8::splat(simd, 0.0);
    let mut sums = zero;
    let mut weights = zero;
    for (a, b) in a.iter().zip(b) {
        let (term, weight) = terms(f64x8::load_array_ref(simd, a), f64x8::load_array_ref(simd, b));
        sums += if_known(term, term);
        weights += if_known(term, weight);
    }
    if !a_rest.is_empty() {
        let (term, weight) = terms(padded(simd, a_rest), padded(simd, b_rest));
        sums += if_known(term, term);
        weights += if_known(term, weight);
    }
    (sums.reduce_sum(), weights.reduce_sum())
}

/// `value` where `term` is not NaN, and else 0.
#[inline(always)]
fn if_known<S: Simd>(term: f64x8<S>, value: f64x8<S>) -> f64x8<S> {
    term.simd_eq(term).select(value, f64x8::splat(term.simd, 0.0))
}

/// Fewer than eight values, and gaps after them.
#[inline(always)]
fn padded<S: Simd>(simd: S, rest: &[f64]) -> f64x8<S> {
    let mut lanes = [f64::NAN; 8];
    for (lane, &value) in lanes.iter_mut().zip(rest) {
        *lane = value;
    }
    f64x8::load_array_ref(simd, &lanes)
}

/// The sum of some values that are not NaN, and their number.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Total {
    pub sum: f64,
    pub count: f64,
}

impl Total {
    pub fn of(values: &[f64], level: Level) -> Self {
        dispatch!(level, simd => {
            let one = f64x8::splat(simd, 1.0);
            let (sum, count) = known_sum(simd, (values, values), #[inline(always)] |own, _| (own, one));
            Self { sum, count }
        })
    }

    /// NaN if there are no values.
    pub fn mean(self) -> f64 {
        self.sum / self.count
    }
}

/// How many values pass a test.
#[inline(always)]
pub(crate) fn count(values: &[f64], passes: impl Fn(f64) -> bool) -> usize {
    let mut count = 0;
    for &value in values {
        count += usize::from(passes(value));
    }
    count
}

/// The highest known value, or NaN.
#[inline(always)]
pub(crate) fn highest<S: Simd>(simd: S, values: &[f64]) -> f64 {
    -lowest_of(simd, values, -1.0)
}

/// The lowest known value, or NaN.
#[inline(always)]
pub(crate) fn lowest<S: Simd>(simd: S, values: &[f64]) -> f64 {
    lowest_of(simd, values, 1.0)
}

#[inline(always)]
fn lowest_of<S: Simd>(simd: S, values: &[f64], sign: f64) -> f64 {
    let (whole, rest) = values.as_chunks::<8>();
    let mut lowest = f64x8::splat(simd, f64::INFINITY);
    for own in whole {
        let own = f64x8::load_array_ref(simd, own) * sign;
        lowest = own.simd_lt(lowest).select(own, lowest);
    }
    if !rest.is_empty() {
        let own = padded(simd, rest) * sign;
        lowest = own.simd_lt(lowest).select(own, lowest);
    }
    let found = lowest.reduce_min();
    if found == f64::INFINITY { f64::NAN } else { found }
}

/// The values that are not NaN.
pub(crate) fn known(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| !value.is_nan()).collect()
}

/// The mean of a few values, which is NaN if any of them is.
pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The value at a share of the way through the sorted values, between its two neighbours as in
/// NumPy. It is NaN if there are none, or if any is.
pub(crate) fn quantile(values: &[f64], share: f64) -> f64 {
    if values.is_empty() || values.iter().any(|value| value.is_nan()) {
        return f64::NAN;
    }
    at_rank(&mut values.to_vec(), share * (values.len() - 1) as f64)
}

pub(crate) fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// What would stand at a rank, which need not be whole, if the values were sorted.
pub(crate) fn at_rank(values: &mut [f64], rank: f64) -> f64 {
    let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    if rank.fract() == 0.0 {
        return low;
    }
    between(low, above.iter().copied().fold(f64::INFINITY, f64::min), rank)
}

/// The value at a rank, given those at the whole ranks on either side.
pub(crate) fn between(low: f64, high: f64, rank: f64) -> f64 {
    low + (high - low) * rank.fract()
}
