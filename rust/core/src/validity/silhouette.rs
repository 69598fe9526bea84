//! Silhouettes (Rousseeuw 1987) of several labelings at once, a tile of distances at a time.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::Labels;
use crate::distance::Radius;
use crate::distance::euclidean::{squared, transpose};
use crate::distance::pack::{Aligned, Pack, VECTORS, load, store};
use crate::distance::warp::Warper;
use crate::error::require_count;
use crate::job::ranges;
use crate::{Job, Result, Rows};

/// What the rows are, and how far apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// Points.
    Euclidean,
    /// Series.
    Dtw(Radius),
    /// The rows of a symmetric matrix of distances.
    Precomputed,
}

/// The most sums, one for each row and cluster, that are kept so that each pair is measured once.
const MAX_SUMS: usize = 1 << 24;

/// Each row's silhouette under each labeling: 0 in a cluster of its own, NaN if there is one cluster.
pub fn silhouettes(
    rows: Rows,
    labelings: &[Labels],
    metric: Metric,
    job: &Job,
) -> Result<Vec<Vec<f64>>> {
    let (n, lanes) = (rows.len(), Pack::<f64>::lanes(job));
    match metric {
        Metric::Euclidean => rows.require_width(rows.width())?,
        Metric::Precomputed => rows.require_width(n)?,
        Metric::Dtw(_) => {}
    }
    let (mut firsts, mut n_slots) = (Vec::new(), 0);
    for labels in labelings {
        require_count("labels", labels.codes.len(), n)?;
        firsts.push(n_slots);
        n_slots += labels.sizes.len();
    }
    let packs = if metric == Metric::Precomputed { Vec::new() } else { Pack::all(&rows, job) };
    let tiles = Tiles { rows, metric, packs, labelings, firsts, n_slots, lanes, job };
    let n_packs = n.div_ceil(lanes);
    let scores = if metric != Metric::Precomputed && n_slots * n <= MAX_SUMS {
        let side = if metric == Metric::Euclidean {
            (n_packs / 8).clamp(1, 32)
        } else {
            n_packs.div_ceil(64)
        };
        let sums = tiles.each_pair_once(n_packs, side)?;
        job.map_ranges(n_packs, 16, |part| {
            Ok(part.map(|pack| tiles.finish(pack, &sums[pack * n_slots * lanes..])).collect())
        })?
    } else {
        job.map(0..n_packs, |pack| {
            Ok(tiles.finish(pack, &tiles.add_up(0..n_packs, pack..pack + 1, false)?.0))
        })?
    };
    Ok((0..labelings.len())
        .map(|labeling| scores.iter().flat_map(|pack| &pack[labeling]).copied().collect())
        .collect())
}

/// Sums of distances are laid out by pack, then by slot (a cluster of a labeling), then by lane.
struct Tiles<'a> {
    rows: Rows<'a>,
    metric: Metric,
    packs: Vec<Pack<f64>>,
    labelings: &'a [Labels],
    /// The first slot of each labeling.
    firsts: Vec<usize>,
    n_slots: usize,
    lanes: usize,
    job: &'a Job,
}

impl Tiles<'_> {
    fn each_pair_once(&self, n_packs: usize, side: usize) -> Result<Vec<f64>> {
        let per_pack = self.n_slots * self.lanes;
        let blocks: Vec<Range<usize>> = ranges(n_packs, side).collect();
        let mut pairs =
            (0..blocks.len()).flat_map(|a| (a..blocks.len()).map(move |b| (a, b))).peekable();
        let mut total = vec![0.0; n_packs * per_pack];
        self.job.begin(blocks.len() * (blocks.len() + 1) / 2);
        while pairs.peek().is_some() {
            let batch: Vec<_> = pairs
                .by_ref()
                .take((MAX_SUMS / 4 / (side * per_pack).max(1)).clamp(4, 256))
                .collect();
            let sums = self.job.uncounted().map(&batch, |&(a, b)| {
                let sums = self.add_up(blocks[a].clone(), blocks[b].clone(), true)?;
                self.job.advance(1).map(|()| sums)
            })?;
            for (&(a, b), (for_b, for_a)) in batch.iter().zip(sums) {
                for (block, sums) in [(a, for_a), (b, for_b)] {
                    total[blocks[block].start * per_pack..]
                        .iter_mut()
                        .zip(sums)
                        .for_each(|(total, sum)| *total += sum);
                }
            }
        }
        Ok(total)
    }

    /// The sums from the rows of the packs `to` to those of the packs `from`. With `both`, only
    /// pairs of packs in ascending order are measured, and the sums the other way come second.
    fn add_up(
        &self,
        from: Range<usize>,
        to: Range<usize>,
        both: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (per_pack, lanes) = (self.n_slots * self.lanes, self.lanes);
        let mut forth = vec![0.0; to.len() * per_pack];
        let mut back = vec![0.0; if both { from.len() * per_pack } else { 0 }];
        let (mut memory, mut warper) = (Aligned::default(), Warper::default());
        let (tile, turned) = memory.sized(2 * lanes * lanes).split_at_mut(lanes * lanes);
        for b in to.clone() {
            for a in from.clone().filter(|&a| !both || a <= b) {
                self.job.check()?;
                self.measure(a, b, tile, &mut warper)?;
                dispatch!(self.job.level(), simd => {
                    self.gather(simd, a, tile, &mut forth[(b - to.start) * per_pack..]);
                    if both && a != b {
                        transpose(simd, tile, lanes, turned);
                        self.gather(simd, b, turned, &mut back[(a - from.start) * per_pack..]);
                    }
                });
            }
        }
        Ok((forth, back))
    }

    fn rows_of(&self, pack: usize) -> Range<usize> {
        pack * self.lanes..self.rows.len().min((pack + 1) * self.lanes)
    }

    /// Fills a row of the tile for each row of pack `a`, with its distances to pack `b`.
    fn measure(
        &self,
        a: usize,
        b: usize,
        tile: &mut [f64],
        warper: &mut Warper<f64>,
    ) -> Result<()> {
        if self.metric == Metric::Euclidean {
            dispatch!(self.job.level(), simd => euclidean(simd, &self.rows, self.rows_of(a), &self.packs[b], tile));
            return Ok(());
        }
        for (row, out) in self.rows_of(a).zip(tile.chunks_exact_mut(self.lanes)) {
            if let Metric::Dtw(radius) = self.metric {
                warper.measure(self.rows.row(row), &self.packs[b], radius, self.job)?;
                out.iter_mut().zip(&warper.costs).for_each(|(out, cost)| *out = cost.sqrt());
            } else {
                out.iter_mut()
                    .zip(self.rows_of(b))
                    .for_each(|(out, other)| *out = self.rows.row(other)[row]);
            }
        }
        Ok(())
    }

    /// Adds each row of a tile to the slots of the clusters that this row of `pack` is in.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, pack: usize, tile: &[f64], sums: &mut [f64]) {
        let lanes = VECTORS * S::f64s::LEN;
        for (labels, first) in self.labelings.iter().zip(&self.firsts) {
            for (&code, distances) in
                labels.codes[self.rows_of(pack)].iter().zip(tile.chunks_exact(lanes))
            {
                let slot = &mut sums[(first + code as usize) * lanes..][..lanes];
                let (mut total, distances) =
                    (load::<S, S::f64s>(simd, slot), load::<S, S::f64s>(simd, distances));
                for v in 0..VECTORS {
                    total[v] += distances[v];
                }
                store(total, slot);
            }
        }
    }

    /// The silhouettes of a pack's rows under each labeling, from its sums.
    fn finish(&self, pack: usize, sums: &[f64]) -> Vec<Vec<f64>> {
        let of_labeling = |(labels, first): (&Labels, &usize)| {
            let of_row = |(lane, &own): (usize, &u32)| {
                let (own, sum) =
                    (own as usize, |cluster: usize| sums[(first + cluster) * self.lanes + lane]);
                let others = labels.sizes.iter().enumerate().filter(|&(cluster, _)| cluster != own);
                let Some(outer) =
                    others.map(|(cluster, &size)| sum(cluster) / size as f64).reduce(f64::min)
                else {
                    return f64::NAN;
                };
                let inner = sum(own) / (labels.sizes[own] - 1) as f64;
                if labels.sizes[own] > 1 && inner != outer {
                    (outer - inner) / inner.max(outer)
                } else {
                    0.0
                }
            };
            labels.codes[self.rows_of(pack)].iter().enumerate().map(of_row).collect()
        };
        self.labelings.iter().zip(&self.firsts).map(of_labeling).collect()
    }
}

#[inline(always)]
fn euclidean<S: Simd>(
    simd: S,
    rows: &Rows,
    range: Range<usize>,
    pack: &Pack<f64>,
    tile: &mut [f64],
) {
    let lanes = VECTORS * S::f64s::LEN;
    for (row, out) in range.clone().step_by(2).zip(tile.chunks_exact_mut(2 * lanes)) {
        let sums =
            squared(simd, pack.values(), rows.row(row), rows.row((row + 1).min(range.end - 1)));
        for (sums, out) in sums.into_iter().zip(out.chunks_exact_mut(lanes)) {
            store([sums[0].sqrt(), sums[1].sqrt(), sums[2].sqrt(), sums[3].sqrt()], out);
        }
    }
}
