//! One series warped against a whole pack.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::pack::{Aligned, Pack, VECTORS, load, store};
use crate::Limit;
use crate::{Job, Real, Result};

/// The Sakoe-Chiba radius: how many steps an alignment may stray from the diagonal, beyond the
/// difference in length. `None` sets no bound.
pub type Radius = Option<usize>;

/// The memory that the record of one alignment, or of one pack's, may take.
const MAX_PATH_BYTES: usize = 1 << 31;

/// The cells (i, j) that an alignment may use: `i - behind <= j <= i + ahead`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Band {
    pub behind: usize,
    pub ahead: usize,
}

impl Band {
    pub fn new(n: usize, m: usize, radius: Radius) -> Self {
        let radius = radius.unwrap_or(usize::MAX).min(n.max(m));
        Self {
            behind: (radius + n.saturating_sub(m)).min(n),
            ahead: (radius + m.saturating_sub(n)).min(m),
        }
    }

    #[inline(always)]
    pub fn columns(self, i: usize, within: Range<usize>) -> Range<usize> {
        within.start.max(i.saturating_sub(self.behind))..within.end.min(i + self.ahead + 1)
    }

    pub fn width(self, m: usize) -> usize {
        m.min(self.behind + self.ahead + 1)
    }
}

pub(super) fn check_path_memory(n: usize, width: usize, bytes_per_cell: usize) -> Result<()> {
    if n.saturating_mul(width) > MAX_PATH_BYTES / bytes_per_cell {
        return Err(Limit::Alignment { length: n }.into());
    }
    Ok(())
}

/// For each lane of a cell, where its best alignment came from. The diagonal wins ties, then up.
#[derive(Debug, Clone, Copy, Default)]
struct Choice {
    diagonal: u32,
    up: u32,
}

/// Working memory for warping, and the results of the last call.
#[derive(Debug, Default)]
pub(crate) struct Warper<T> {
    row: Aligned<T>,
    /// The costs in the column before the strip, from row -1 on.
    edge: Aligned<T>,
    /// By `j - i + behind`: infinity in the lanes whose own band leaves that cell out.
    barriers: Aligned<T>,
    choices: Vec<Choice>,
    /// Each lane's squared distance.
    pub costs: Vec<T>,
}

impl<T: Real> Warper<T> {
    /// Sets [`Self::costs`].
    pub fn measure(&mut self, a: &[T], pack: &Pack<T>, radius: Radius, job: &Job) -> Result<()> {
        match self.prepare(a.len(), pack, radius, job) {
            (band, false) => {
                dispatch!(job.level(), simd => self.run::<_, false, false>(simd, a, pack, band, job))
            }
            (band, true) => {
                dispatch!(job.level(), simd => self.run::<_, false, true>(simd, a, pack, band, job))
            }
        }
    }

    /// Returns the band that holds every lane's, and whether some lane's is narrower.
    fn prepare(&mut self, n: usize, pack: &Pack<T>, radius: Radius, job: &Job) -> (Band, bool) {
        let (short, long) =
            (Band::new(n, pack.shortest, radius), Band::new(n, pack.longest, radius));
        let band = Band { behind: short.behind, ahead: long.ahead };
        let uneven = radius.is_some() && short != long;
        if uneven {
            let lanes = Pack::<T>::lanes(job);
            let barriers = self.barriers.sized((band.behind + band.ahead + 1) * lanes);
            barriers.fill(T::INFINITY);
            for (lane, &len) in pack.lens.iter().enumerate() {
                let own = Band::new(n, len, radius);
                (band.behind - own.behind..=band.behind + own.ahead)
                    .for_each(|at| barriers[at * lanes + lane] = T::default());
            }
        }
        (band, uneven)
    }

    /// Fills the cost matrix in strips of columns narrow enough to stay in the first-level cache.
    #[inline(always)]
    fn run<S: Simd, const PATHS: bool, const UNEVEN: bool>(
        &mut self,
        simd: S,
        a: &[T],
        pack: &Pack<T>,
        band: Band,
        job: &Job,
    ) -> Result<()> {
        const STRIP_BYTES: usize = 12 << 10;
        let (n, m, lanes) = (a.len(), pack.longest, VECTORS * T::Native::<S>::LEN);
        let strip = STRIP_BYTES / (lanes * size_of::<T>());
        let strip = if band.width(m) <= strip { m } else { m.div_ceil(m.div_ceil(strip)) };
        let barred = [T::Native::<S>::splat(simd, T::INFINITY); VECTORS];
        let row = self.row.sized(strip * lanes);
        let edge = self.edge.sized(if strip < m { (n + 1) * lanes } else { 0 });
        self.costs.resize(pack.lens.len(), T::INFINITY);
        for first in (0..m).step_by(strip) {
            let within = first..m.min(first + strip);
            let rows = first.saturating_sub(band.ahead)..n.min(within.end + band.behind);
            row.fill(T::INFINITY);
            let mut corner = if first == 0 {
                [T::Native::<S>::splat(simd, T::default()); VECTORS]
            } else {
                barred
            };
            if first > 0 && rows.start > 0 {
                corner = load(simd, &edge[rows.start * lanes..]);
            }
            for i in rows.clone() {
                if i % 64 == 0 {
                    job.check()?;
                }
                let columns = band.columns(i, within.clone());
                let at = columns.start - first;
                let (mut diagonal, mut left) = (corner, barred);
                if at > 0 {
                    diagonal = load(simd, &row[(at - 1) * lanes..]);
                } else if first > 0 && i < first + band.behind {
                    left = load(simd, &edge[(i + 1) * lanes..]);
                }
                corner = left;
                let value = T::Native::<S>::splat(simd, a[i]);
                let costs = row[at * lanes..(columns.end - first) * lanes].chunks_exact_mut(lanes);
                let times =
                    pack.values()[columns.start * lanes..columns.end * lanes].chunks_exact(lanes);
                let recorded = i * band.width(m) + columns.start - i.saturating_sub(band.behind);
                let choices = if PATHS {
                    &mut self.choices[recorded..][..columns.len()]
                } else {
                    &mut [][..]
                };
                for (step, (costs, time)) in costs.zip(times).enumerate() {
                    let (up, other) =
                        (load::<S, T::Native<S>>(simd, costs), load::<S, T::Native<S>>(simd, time));
                    let mut choice = Choice::default();
                    for v in 0..VECTORS {
                        let (gap, above) = (other[v] - value, diagonal[v].min(up[v]));
                        let best = above.min(left[v]);
                        if PATHS {
                            choice.diagonal |= (diagonal[v].simd_eq(best).to_bitmask() as u32)
                                << (v * lanes / VECTORS);
                            choice.up |=
                                (up[v].simd_eq(best).to_bitmask() as u32) << (v * lanes / VECTORS);
                        }
                        // A fused add rounds otherwise than tslearn's, which could turn a path at a tie.
                        left[v] = if PATHS { gap * gap + best } else { gap.mul_add(gap, best) };
                    }
                    if UNEVEN {
                        let at = columns.start + step + band.behind - i;
                        let barriers =
                            load::<S, T::Native<S>>(simd, &self.barriers.get()[at * lanes..]);
                        (0..VECTORS).for_each(|v| left[v] += barriers[v]);
                    }
                    if PATHS {
                        choices[step] = choice;
                    }
                    store(left, costs);
                    diagonal = up;
                }
                if within.end < m {
                    store(
                        if columns.end == within.end { left } else { barred },
                        &mut edge[(i + 1) * lanes..],
                    );
                }
            }
            for (lane, &len) in
                pack.lens.iter().enumerate().filter(|(_, len)| within.contains(&(**len - 1)))
            {
                self.costs[lane] = row[(len - 1 - first) * lanes + lane];
            }
        }
        Ok(())
    }
}

impl Warper<f64> {
    /// Sets [`Self::costs`], and calls `visit` with each lane and each cell (i, j) on its best path.
    pub fn align(
        &mut self,
        a: &[f64],
        pack: &Pack<f64>,
        radius: Radius,
        job: &Job,
        mut visit: impl FnMut(usize, usize, usize),
    ) -> Result<()> {
        let (band, uneven) = self.prepare(a.len(), pack, radius, job);
        let width = band.width(pack.longest);
        check_path_memory(a.len(), width, size_of::<Choice>())?;
        self.choices.resize(self.choices.len().max(a.len() * width), Choice::default());
        if uneven {
            dispatch!(job.level(), simd => self.run::<_, true, true>(simd, a, pack, band, job))?;
        } else {
            dispatch!(job.level(), simd => self.run::<_, true, false>(simd, a, pack, band, job))?;
        }
        // All lanes walk back together, so that their loads overlap.
        let mut walking: Vec<_> =
            pack.lens.iter().enumerate().map(|(lane, len)| (lane, a.len() - 1, len - 1)).collect();
        while !walking.is_empty() {
            walking.retain_mut(|(lane, i, j)| {
                visit(*lane, *i, *j);
                if *i + *j == 0 {
                    return false;
                }
                let choice = self.choices[*i * width + *j - i.saturating_sub(band.behind)];
                let (diagonal, up) =
                    ((choice.diagonal >> *lane & 1) as usize, (choice.up >> *lane & 1) as usize);
                (*i, *j) = (*i - (diagonal | up), *j - (diagonal | (up ^ 1)));
                true
            });
        }
        Ok(())
    }
}
