//! Greedy k-means++ (Arthur and Vassilvitskii 2007), with at least as many trials a centre as
//! scikit-learn, up to eight.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{f64x8, prelude::*, u64x8};
use rand::Rng;

use super::nearest::{MOST_LANES, Points, each_distance, task_rows};
use crate::distance::pack::{Aligned, Pack};
use crate::job::ranges;
use crate::rows::lesser;
use crate::{Job, Result};

/// The points are taken in blocks of this many, and the last is padded with zeros.
pub(super) const BLOCK: usize = 8;

/// A source of squared distances from some points, the candidates, to all points.
pub(super) trait Distances {
    fn prepare(&mut self, candidates: &[usize]) -> Result<()>;
    /// The distances from a candidate, given by its position among them and as a point.
    fn from(&self, trial: usize, point: usize) -> &[[f64; BLOCK]];
}

/// Chooses first centres, and keeps its memory for the next time.
#[derive(Debug, Default)]
pub(super) struct Seeder {
    pub chosen: Vec<usize>,
    /// Each point's distance to its closest centre, and then the running sums of those down each lane.
    memory: Aligned<f64>,
    /// The points lane by lane, which is the order of those sums.
    order: Vec<u32>,
}

impl Seeder {
    /// Chooses `k` of `n` points, beginning with the `first`.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        n: usize,
        first: usize,
        k: usize,
        distances: &mut impl Distances,
        rng: &mut impl Rng,
    ) -> Result<()> {
        // With the count a constant, the trials' sums stay in registers and overlap in time.
        match 2 + (k as f64).ln() as usize {
            ..=3 => self.draw::<S, 3>(simd, n, first, k, distances, rng),
            4 => self.draw::<S, 4>(simd, n, first, k, distances, rng),
            5 => self.draw::<S, 5>(simd, n, first, k, distances, rng),
            6 => self.draw::<S, 6>(simd, n, first, k, distances, rng),
            _ => self.draw::<S, 8>(simd, n, first, k, distances, rng),
        }
    }

    #[inline(always)]
    fn draw<S: Simd, const TRIALS: usize>(
        &mut self,
        simd: S,
        n: usize,
        first: usize,
        k: usize,
        distances: &mut impl Distances,
        rng: &mut impl Rng,
    ) -> Result<()> {
        let (n_blocks, zero) = (n.div_ceil(BLOCK), f64x8::splat(simd, 0.0));
        let (closest, running) = self
            .memory
            .sized(2 * n_blocks * BLOCK)
            .as_chunks_mut::<BLOCK>()
            .0
            .split_at_mut(n_blocks);
        let running = &mut running[..n_blocks];
        if self.order.is_empty() {
            self.order.extend(
                (0..=n_blocks * BLOCK)
                    .map(|at| (at % n_blocks * BLOCK + at / n_blocks).min(n - 1) as u32),
            );
        }
        self.chosen.clear();
        self.chosen.push(first);
        if k > 1 {
            distances.prepare(&self.chosen)?;
            closest.copy_from_slice(distances.from(0, self.chosen[0]));
        }
        let (mut best, mut least) = (0, closest.as_flattened().iter().sum::<f64>());
        for round in 1..k {
            let (mut sum, new) = (zero, &distances.from(best, self.chosen[round - 1])[..n_blocks]);
            for block in 0..n_blocks {
                let nearer = f64x8::load_array_ref(simd, &closest[block]).min(new[block]);
                sum += nearer;
                (closest[block], running[block]) = (nearer.to_array(), sum.to_array());
            }
            let mut before = sum.shift_elements_right::<1>(0.0);
            before += before.shift_elements_right::<1>(0.0);
            before += before.shift_elements_right::<2>(0.0);
            before += before.shift_elements_right::<4>(0.0);

            // A trial is the point at which the running sum passes a random share of the whole.
            let (mut targets, mut passed) = ([zero; TRIALS], [u64x8::splat(simd, 0); TRIALS]);
            for target in &mut targets {
                *target =
                    f64x8::splat(simd, f64::from(rng.next_u32()) / 2f64.powi(32) * least) - before;
            }
            for sums in &*running {
                for trial in 0..TRIALS {
                    let reached = f64x8::load_array_ref(simd, sums).simd_le(targets[trial]);
                    passed[trial] = reached.select(passed[trial] + 1, passed[trial]);
                }
            }
            let mut candidates = [0; TRIALS];
            for trial in 0..TRIALS {
                candidates[trial] = self.order[passed[trial].reduce_sum() as usize] as usize;
            }

            distances.prepare(&candidates)?;
            let (mut potentials, mut new) = ([zero; TRIALS], [&[][..]; TRIALS]);
            for trial in 0..TRIALS {
                new[trial] = &distances.from(trial, candidates[trial])[..n_blocks];
            }
            for (block, closest) in closest.iter().enumerate() {
                for trial in 0..TRIALS {
                    potentials[trial] +=
                        f64x8::load_array_ref(simd, closest).min(new[trial][block]);
                }
            }
            least = f64::INFINITY;
            for (trial, potential) in potentials.into_iter().enumerate() {
                let potential = potential.reduce_sum();
                (best, least) = (
                    select_unpredictable(potential < least, trial, best),
                    lesser(potential, least),
                );
            }
            self.chosen.push(candidates[best]);
        }
        Ok(())
    }
}

/// Squared distances from some points to all rows, each padded with zeros to whole packs.
#[derive(Debug, Default)]
pub(super) struct Table {
    values: Aligned<f64>,
    stride: usize,
    n_blocks: usize,
}

impl Table {
    /// Makes room for so many points and `n` rows, and returns each point's distances without padding.
    pub fn resize(&mut self, count: usize, n: usize) -> impl Iterator<Item = &mut [f64]> {
        (self.stride, self.n_blocks) = (n.next_multiple_of(MOST_LANES), n.div_ceil(BLOCK));
        self.values
            .sized(count * self.stride)
            .chunks_exact_mut(self.stride)
            .map(move |row| &mut row[..n])
    }

    /// Becomes the Euclidean table of some of the rows, with each column times its row's weight.
    pub fn measure(
        &mut self,
        all: Points,
        packs: Option<&[Pack<f64>]>,
        points: &[usize],
        job: &Job,
    ) -> Result<()> {
        let rows = &all.rows;
        let size = task_rows(rows, 1);
        let mut stretches: Vec<_> =
            self.resize(points.len(), rows.len()).map(|row| row.chunks_mut(size)).collect();
        let parts = ranges(rows.len(), size).map(|range| {
            (range, stretches.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>())
        });
        let measure = |(range, mut out): (Range<usize>, Vec<&mut [f64]>)| {
            let points = points.iter().map(|&point| rows.row(point));
            each_distance(
                rows,
                packs,
                range.clone(),
                points,
                job,
                #[inline(always)]
                |first, point, costs| {
                    out[point][first..first + costs.len()].copy_from_slice(costs);
                },
            )?;
            if let Some(weights) = all.weights {
                for costs in out {
                    costs
                        .iter_mut()
                        .zip(&weights[range.clone()])
                        .for_each(|(cost, weight)| *cost *= weight);
                }
            }
            Ok(())
        };
        job.uncounted().map(parts, measure).map(drop)
    }

    #[inline(always)]
    pub fn padded(&self, point: usize) -> &[f64] {
        &self.values.get()[point * self.stride..]
    }

    #[inline(always)]
    pub fn padded_mut(&mut self, point: usize) -> &mut [f64] {
        &mut self.values.sized((point + 1) * self.stride)[point * self.stride..]
    }

    #[inline(always)]
    fn row(&self, point: usize) -> &[[f64; BLOCK]] {
        &self.padded(point).as_chunks().0[..self.n_blocks]
    }
}

/// A table of all pairs.
impl Distances for &Table {
    #[inline(always)]
    fn prepare(&mut self, _: &[usize]) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn from(&self, _: usize, point: usize) -> &[[f64; BLOCK]] {
        self.row(point)
    }
}

/// Distances worked out for each round's candidates by a function that fills a table.
pub(super) struct OnDemand<F>(pub F, pub Table);

impl<F: FnMut(&[usize], &mut Table) -> Result<()>> Distances for OnDemand<F> {
    fn prepare(&mut self, candidates: &[usize]) -> Result<()> {
        self.0(candidates, &mut self.1)
    }

    #[inline(always)]
    fn from(&self, trial: usize, _: usize) -> &[[f64; BLOCK]] {
        self.1.row(trial)
    }
}
