//! Each point's nearest centre, with the points in the SIMD lanes.

use fearless_simd::{dispatch, f64x4, prelude::*};

use crate::distance::euclidean::{Lanes, pack_rows, packed_len, squared};
use crate::distance::pack::{Aligned, Pack, VECTORS, store};
use crate::error::{allocate, require_count};
use crate::job::ranges;
use crate::{Job, Result, Rows};

/// The lanes of the widest pack.
pub(super) const MOST_LANES: usize = 32;

/// The label of a point before the first round.
pub(super) const UNLABELLED: u32 = u32::MAX;

/// Calls `visit` with each centre's number and its squared distances from a pack.
#[inline(always)]
pub(super) fn measure<'a, S: Simd>(
    simd: S,
    pack: &[f64],
    mut centres: impl Iterator<Item = (usize, &'a [f64])>,
    mut visit: impl FnMut(usize, Lanes<S>),
) {
    while let Some((first, a)) = centres.next() {
        let other = centres.next();
        let [near, far] = squared(simd, pack, a, other.map_or(a, |(_, b)| b));
        visit(first, near);
        if let Some((second, _)) = other {
            visit(second, far);
        }
    }
}

/// The nearest centre so far of each point of a pack; the first of equals.
#[derive(Clone, Copy)]
pub(super) struct Leader<S: Simd> {
    costs: Lanes<S>,
    labels: Lanes<S>,
}

impl<S: Simd> Leader<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            costs: [S::f64s::splat(simd, f64::INFINITY); VECTORS],
            labels: [S::f64s::splat(simd, 0.0); VECTORS],
        }
    }

    #[inline(always)]
    pub fn of(simd: S, centre: usize, costs: Lanes<S>) -> Self {
        Self { costs, labels: [S::f64s::splat(simd, f64::from(centre as u32)); VECTORS] }
    }

    /// Keeps the nearer of the two in each lane, and returns the other.
    #[inline(always)]
    pub fn meet(&mut self, mut rival: Self) -> Self {
        for v in 0..VECTORS {
            let (nearer, costs, labels) =
                (rival.costs[v].simd_lt(self.costs[v]), self.costs[v], self.labels[v]);
            (self.costs[v], self.labels[v]) =
                (costs.min(rival.costs[v]), nearer.select(rival.labels[v], labels));
            (rival.costs[v], rival.labels[v]) =
                (costs.max(rival.costs[v]), nearer.select(labels, rival.labels[v]));
        }
        rival
    }

    /// Writes the first lanes out, and returns whether any label is new.
    #[inline(always)]
    pub fn write(self, labels: &mut [u32], costs: &mut [f64]) -> bool {
        let (mut found, mut changed) = ([0.0; MOST_LANES], false);
        store(self.costs, &mut found);
        costs.iter_mut().zip(found).for_each(|(cost, found)| *cost = found);
        // Adding 2^52 leaves a whole number in the low bits, which is quicker than converting it.
        store(self.labels, &mut found);
        for (label, found) in labels.iter_mut().zip(found) {
            let found = (found + (1u64 << 52) as f64).to_bits() as u32;
            changed |= std::mem::replace(label, found) != found;
        }
        changed
    }
}

/// Some rows, each of which may count more or less than once.
#[derive(Debug, Clone, Copy)]
pub struct Points<'a> {
    /// The rows.
    pub rows: Rows<'a>,
    /// One number above 0 for each. Without them each counts once.
    pub weights: Option<&'a [f64]>,
}

impl<'a> From<Rows<'a>> for Points<'a> {
    fn from(rows: Rows<'a>) -> Self {
        Self { rows, weights: None }
    }
}

impl Points<'_> {
    #[inline(always)]
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

/// Adds `weight * (point - centre)` to `pull`.
#[inline(always)]
fn add_pull<S: Simd>(simd: S, pull: &mut [f64], weight: f64, point: &[f64], centre: &[f64]) {
    // The compiler's own vector loop is too wide for rows of a few dozen values.
    let ((pulls, last_pulls), (points, last_points)) =
        (pull.as_chunks_mut::<4>(), point.as_chunks::<4>());
    let (centres, last_centres) = centre.as_chunks::<4>();
    for ((pull, point), centre) in pulls.iter_mut().zip(points).zip(centres) {
        let gap = f64x4::load_array_ref(simd, point) - f64x4::load_array_ref(simd, centre);
        *pull = (f64x4::load_array_ref(simd, pull) + gap * weight).to_array();
    }
    for ((pull, point), centre) in last_pulls.iter_mut().zip(last_points).zip(last_centres).take(3)
    {
        *pull += (point - centre) * weight;
    }
}

/// What each centre's points add up to.
#[derive(Debug, Default)]
pub struct Tally {
    /// The number of each centre's points.
    pub counts: Vec<u32>,
    /// For each centre, the sum of its points' differences from it.
    pub pulls: Vec<f64>,
}

impl Tally {
    #[inline(always)]
    fn reset(&mut self, n_centres: usize, width: usize) {
        self.counts.clear();
        self.counts.resize(n_centres, 0);
        self.pulls.clear();
        self.pulls.resize(n_centres * width, 0.0);
    }

    /// Begins a round. Unless it is the `first`, each centre is the mean of its earlier points, so
    /// only those that come or go will pull on it.
    #[inline(always)]
    pub(super) fn begin(&mut self, first: bool, n_centres: usize, width: usize) {
        if first { self.reset(n_centres, width) } else { self.pulls.fill(0.0) }
    }

    /// Takes in the rows from `first` on whose label is not their earlier one.
    #[inline(always)]
    pub(super) fn follow<S: Simd>(
        &mut self,
        simd: S,
        points: Points,
        first: usize,
        (earlier, labels): (&[u32], &[u32]),
        centres: &[f64],
    ) {
        for (row, (&old, &new)) in (first..).zip(earlier.iter().zip(labels)) {
            if old != new {
                self.transfer(simd, points, row, (old, new), centres);
            }
        }
    }

    /// Moves a row from one centre, which is [`UNLABELLED`] at first, to another.
    #[inline(always)]
    pub(super) fn transfer<S: Simd>(
        &mut self,
        simd: S,
        points: Points,
        row: usize,
        (old, new): (u32, u32),
        centres: &[f64],
    ) {
        let width = points.rows.width();
        let point = &points.rows.values()[row * width..][..width];
        let weight = points.weight(row);
        let own = new as usize * width..(new as usize + 1) * width;
        self.counts[new as usize] = self.counts[new as usize].wrapping_add(1);
        add_pull(simd, &mut self.pulls[own.clone()], weight, point, &centres[own]);
        if old != UNLABELLED {
            let own = old as usize * width..(old as usize + 1) * width;
            // A task's own count can fall below zero; the sum over all tasks cannot.
            self.counts[old as usize] = self.counts[old as usize].wrapping_sub(1);
            add_pull(simd, &mut self.pulls[own.clone()], -weight, point, &centres[own]);
        }
    }

    /// Adds the tasks' tallies in order, and returns whether any of them saw a new label.
    pub(super) fn absorb(&mut self, tasks: &[(bool, Self)]) -> bool {
        for (_, tally) in tasks {
            for (total, &part) in self.counts.iter_mut().zip(&tally.counts) {
                *total = total.wrapping_add(part);
            }
            for (total, part) in self.pulls.iter_mut().zip(&tally.pulls) {
                *total += part;
            }
        }
        tasks.iter().any(|(has_changed, _)| *has_changed)
    }
}

/// Which centre each point is nearest to.
#[derive(Debug, Default)]
pub struct Assignment {
    /// Each point's nearest centre, the first of equals.
    pub labels: Vec<u32>,
    /// The squared distance to it.
    pub costs: Vec<f64>,
    /// Each point's second nearest centre, if that was asked for.
    pub runners_up: Vec<u32>,
    /// The sums by centre.
    pub tally: Tally,
}

/// The rows in a task: whole packs, the same on any number of threads, and few enough tallies to merge.
pub(super) fn task_rows(rows: &Rows, n_centres: usize) -> usize {
    ((1 << 22) / (n_centres.max(8) * rows.width())).max(16 * n_centres).next_multiple_of(MOST_LANES)
}

struct Part<'a> {
    first: usize,
    labels: &'a mut [u32],
    costs: &'a mut [f64],
    runners_up: &'a mut [u32],
}

impl Assignment {
    /// Assigns the rows to `centres`, given one after another, and returns whether any label is new.
    pub(super) fn update(
        &mut self,
        points: Points,
        centres: &[f64],
        runners_up: bool,
        job: &Job,
    ) -> Result<bool> {
        let rows = &points.rows;
        let (n, n_centres) = (rows.len(), centres.len() / rows.width());
        self.tally.begin(self.labels.is_empty(), n_centres, rows.width());
        self.labels.resize(n, UNLABELLED);
        self.costs.resize(n, 0.0);
        self.runners_up.resize(if runners_up { n } else { 0 }, 0);
        let size = task_rows(rows, n_centres);
        let mut seconds = self.runners_up.chunks_mut(size);
        let parts =
            (0..).step_by(size).zip(self.labels.chunks_mut(size).zip(self.costs.chunks_mut(size)));
        let parts = parts.map(|(first, (labels, costs))| Part {
            first,
            labels,
            costs,
            runners_up: seconds.next().unwrap_or_default(),
        });
        let tallies = job.map(parts, |part| match runners_up {
            true => {
                dispatch!(job.level(), simd => part.assign::<_, true>(simd, points, centres, job))
            }
            false => {
                dispatch!(job.level(), simd => part.assign::<_, false>(simd, points, centres, job))
            }
        })?;
        Ok(self.tally.absorb(&tallies))
    }
}

impl Part<'_> {
    #[inline(always)]
    fn assign<S: Simd, const RUNNERS_UP: bool>(
        self,
        simd: S,
        points: Points,
        centres: &[f64],
        job: &Job,
    ) -> Result<(bool, Tally)> {
        let rows = &points.rows;
        let (width, mut changed, mut tally, mut memory) =
            (rows.width(), false, Tally::default(), Aligned::default());
        let pack = memory.sized(packed_len(simd, width));
        tally.reset(centres.len() / width, width);
        for own in ranges(self.labels.len(), VECTORS * S::f64s::LEN) {
            job.check()?;
            pack_rows(simd, rows, self.first + own.start..self.first + own.end, pack);
            let (mut best, mut second) = (Leader::new(simd), Leader::new(simd));
            measure(
                simd,
                pack,
                centres.chunks_exact(width).enumerate(),
                #[inline(always)]
                |centre, costs| {
                    let beaten = best.meet(Leader::of(simd, centre, costs));
                    if RUNNERS_UP {
                        second.meet(beaten);
                    }
                },
            );
            let mut earlier = [0; MOST_LANES];
            earlier[..own.len()].copy_from_slice(&self.labels[own.clone()]);
            changed |= best.write(&mut self.labels[own.clone()], &mut self.costs[own.clone()]);
            if RUNNERS_UP {
                second.write(&mut self.runners_up[own.clone()], &mut []);
            }
            tally.follow(
                simd,
                points,
                self.first + own.start,
                (&earlier, &self.labels[own]),
                centres,
            );
        }
        Ok((changed, tally))
    }
}

/// Finds each row's nearest centre and, if asked, its second nearest.
pub fn assign(rows: Rows, centres: Rows, runners_up: bool, job: &Job) -> Result<Assignment> {
    rows.require_width(centres.width())?;
    centres.require_width(rows.width())?;
    let mut assignment = Assignment::default();
    assignment.update(rows.into(), centres.values(), runners_up, job)?;
    Ok(assignment)
}

/// Calls `visit` with the first row of each pack of `range`, a centre's number, and their squared distances.
///
/// With all rows in `packs`, which spares turning them, the range must begin with a whole one.
pub(super) fn each_distance<'a>(
    rows: &Rows,
    packs: Option<&[Pack<f64>]>,
    range: std::ops::Range<usize>,
    centres: impl Iterator<Item = &'a [f64]> + Clone,
    job: &Job,
    mut visit: impl FnMut(usize, usize, &[f64]),
) -> Result<()> {
    #[inline(always)]
    fn lanes<S: Simd>(_: S) -> usize {
        VECTORS * S::f64s::LEN
    }
    dispatch!(job.level(), simd => {
        let (mut memory, mut found) = (Aligned::default(), [0.0; MOST_LANES]);
        let pack = memory.sized(packed_len(simd, rows.width()));
        for own in ranges(range.len(), lanes(simd)) {
            job.check()?;
            let first = range.start + own.start;
            let pack = match packs {
                Some(packs) => packs[first / lanes(simd)].values(),
                None => {
                    pack_rows(simd, rows, first..first + own.len(), pack);
                    &*pack
                }
            };
            measure(simd, pack, centres.clone().enumerate(), #[inline(always)] |centre, costs| {
                store(costs, &mut found);
                visit(own.start, centre, &found[..own.len()]);
            });
        }
        Ok(())
    })
}

/// The Euclidean distance from each row to each centre, row by row.
pub fn distances(rows: Rows, centres: Rows, job: &Job) -> Result<Vec<f64>> {
    let mut found = allocate(rows.len().saturating_mul(centres.len()))?;
    distances_into(rows, centres, &mut found, job)?;
    Ok(found)
}

/// [`distances`], into memory that the caller owns.
pub fn distances_into(rows: Rows, centres: Rows, out: &mut [f64], job: &Job) -> Result<()> {
    rows.require_width(centres.width())?;
    centres.require_width(rows.width())?;
    require_count("places for distances", out.len(), rows.len() * centres.len())?;
    let count = centres.len();
    let size = ((1 << 22) / (count * rows.width()) + 1).next_multiple_of(MOST_LANES);
    job.map(ranges(rows.len(), size).zip(out.chunks_mut(size * count)), |(range, out)| {
        each_distance(
            &rows,
            None,
            range,
            centres.values().chunks_exact(rows.width()),
            job,
            |first, centre, costs| {
                out[first * count + centre..]
                    .iter_mut()
                    .step_by(count)
                    .zip(costs)
                    .for_each(|(to, from)| *to = *from);
            },
        )?;
        dispatch!(job.level(), _simd => out.iter_mut().for_each(|cost| *cost = cost.sqrt()));
        Ok(())
    })
    .map(drop)
}
