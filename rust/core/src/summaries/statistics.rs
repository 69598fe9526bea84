//! Each meter's mean, spread and quantiles, without sorting its row.
//!
//! The values are counted into buckets by their distance above the least, on a logarithmic scale
//! that the bits of a float give for nothing. The counts show which buckets hold the wanted ranks,
//! and only those are sorted. The least value has a bucket to itself, since it is half of a home's.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{Block, Row};
use crate::gappy::{Total, between, highest, known_sum, lowest};
use crate::{Job, Result};

/// The bits of a float below its exponent and the first five of its fraction.
const BITS_WITHIN_A_BUCKET: u32 = 47;
/// For values above the least: sixteen halvings of the range, in 32 steps each.
const N_STEPS: i64 = 512;
const LEAST_BUCKET: usize = 0;
const GAP_BUCKET: usize = N_STEPS as usize + 1;
/// A power of two, so that a masked index needs no check.
const N_BUCKETS: usize = 1024;
/// Neighbours are counted in tables of their own, so that equal ones do not wait for each other.
const N_TABLES: usize = 4;
const BUSY_SHARE: f64 = 0.95;

/// One meter's. All after the first three are of its measured volumes, and NaN if there are none.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Statistics {
    /// The sum of all its volumes.
    pub volume: f64,
    /// How many it has.
    pub n_known: f64,
    /// How many of those are no estimates.
    pub n_measured: f64,
    /// How many are 0.
    pub n_idle: f64,
    /// The mean.
    pub mean: f64,
    /// The standard deviation of a sample.
    pub std: f64,
    /// The least.
    pub min: f64,
    /// The lower quartile.
    pub q1: f64,
    /// The median.
    pub median: f64,
    /// The upper quartile.
    pub q3: f64,
    /// The greatest.
    pub max: f64,
    /// The 95th percentile of those above the least.
    pub busy: f64,
}

/// The statistics of each row.
pub fn statistics(block: Block, job: &Job) -> Result<Vec<Statistics>> {
    block.map(job, |row| dispatch!(job.level(), simd => of_row(simd, row, job.level())))
}

#[inline(always)]
fn of_row<S: Simd>(simd: S, row: Row, level: Level) -> Statistics {
    let measured = &row.measured(level)[..];
    let all = Total::of(row.volumes, level);
    let total = if row.estimated.is_some() { Total::of(measured, level) } else { all };
    let mean = total.mean();
    let zero = f64x8::splat(simd, 0.0);
    let one = f64x8::splat(simd, 1.0);
    let (squares, n_idle) = known_sum(
        simd,
        (measured, measured),
        #[inline(always)]
        |own, _| ((own - mean) * (own - mean), own.simd_eq(zero).select(one, zero)),
    );
    let min = lowest(simd, measured);
    let max = highest(simd, measured);
    let Quantiles { q1, median, q3, busy } = if max > min {
        quantiles(measured, min, max)
    } else {
        Quantiles { q1: min, median: min, q3: min, busy: f64::NAN }
    };
    Statistics {
        volume: if all.count > 0.0 { all.sum } else { f64::NAN },
        n_known: all.count,
        n_measured: total.count,
        n_idle,
        mean,
        std: if total.count > 1.0 { (squares / (total.count - 1.0)).sqrt() } else { f64::NAN },
        min,
        q1,
        median,
        q3,
        max,
        busy,
    }
}

struct Quantiles {
    q1: f64,
    median: f64,
    q3: f64,
    busy: f64,
}

#[inline(always)]
fn quantiles(values: &[f64], min: f64, max: f64) -> Quantiles {
    let step_of = |value: f64| ((value - min).to_bits() >> BITS_WITHIN_A_BUCKET) as i64;
    let lowest_step = step_of(max) - N_STEPS;
    let mut buckets = vec![0u16; values.len()];
    for (bucket, &value) in buckets.iter_mut().zip(values) {
        let above = (step_of(value) - lowest_step).max(1);
        let known = if value > min { above } else { LEAST_BUCKET as i64 };
        *bucket = if value.is_nan() { GAP_BUCKET as i64 } else { known } as u16;
    }
    let ends = bucket_ends(&buckets);

    let n_least = ends[LEAST_BUCKET] as f64;
    let last = ends[GAP_BUCKET - 1] as f64 - 1.0;
    let ranks = [0.25 * last, 0.5 * last, 0.75 * last, n_least + BUSY_SHARE * (last - n_least)];
    let mut ranked =
        Ranked { values, buckets, ends, min, open_bucket: LEAST_BUCKET, open: Vec::new() };
    let mut found = [0.0; 4];
    for (found, rank) in found.iter_mut().zip(ranks) {
        *found = between(ranked.at(rank.floor() as usize), ranked.at(rank.ceil() as usize), rank);
    }
    let [q1, median, q3, busy] = found;
    Quantiles { q1, median, q3, busy }
}

/// Values that have been counted into buckets.
struct Ranked<'a> {
    values: &'a [f64],
    buckets: Vec<u16>,
    ends: Vec<usize>,
    min: f64,
    /// The bucket that was last asked for, and its values.
    open_bucket: usize,
    open: Vec<f64>,
}

impl Ranked<'_> {
    #[inline(always)]
    fn at(&mut self, rank: usize) -> f64 {
        let bucket = self.ends.partition_point(|&end| end <= rank);
        if bucket == LEAST_BUCKET {
            return self.min;
        }
        if bucket != self.open_bucket {
            self.open_bucket = bucket;
            self.open = in_bucket(self.values, &self.buckets, bucket as u16);
        }
        *self.open.select_nth_unstable_by(rank - self.ends[bucket - 1], f64::total_cmp).1
    }
}

/// How many values lie in each bucket and those below it.
#[inline(always)]
fn bucket_ends(buckets: &[u16]) -> Vec<usize> {
    let mut tables = [[0u32; N_BUCKETS]; N_TABLES];
    let (whole, rest) = buckets.as_chunks::<N_TABLES>();
    for neighbours in whole {
        for (table, &bucket) in tables.iter_mut().zip(neighbours) {
            table[usize::from(bucket) % N_BUCKETS] += 1;
        }
    }
    for &bucket in rest {
        tables[0][usize::from(bucket)] += 1;
    }
    let mut ends = vec![0; GAP_BUCKET];
    let mut n_below = 0;
    for (bucket, end) in ends.iter_mut().enumerate() {
        n_below += tables.iter().map(|table| table[bucket] as usize).sum::<usize>();
        *end = n_below;
    }
    ends
}

#[inline(always)]
fn in_bucket(values: &[f64], buckets: &[u16], wanted: u16) -> Vec<f64> {
    let mut found = Vec::new();
    let (whole, rest) = buckets.as_chunks::<32>();
    for (index, own) in whole.iter().enumerate() {
        let mut hits = 0u32;
        for (lane, &bucket) in own.iter().enumerate() {
            hits |= u32::from(bucket == wanted) << lane;
        }
        while hits != 0 {
            found.push(values[32 * index + hits.trailing_zeros() as usize]);
            hits &= hits - 1;
        }
    }
    let last = rest.iter().zip(&values[32 * whole.len()..]);
    found.extend(last.filter(|(bucket, _)| **bucket == wanted).map(|(_, value)| value));
    found
}
