//! Lloyd's algorithm, with its restarts.

use fearless_simd::{dispatch, f64x4, prelude::*};
use rand::RngExt;

use super::few_rows::{FewRows, Known};
use super::nearest::{Assignment, Tally, add_pull, task_rows};
use super::seeding::{OnDemand, Seeder, Table};
use crate::distance::Convergence;
use crate::error::require_count;
use crate::job::{ranges, task_rng};
use crate::{Error, Job, Result, Rows};

/// Where k-means starts.
#[derive(Debug, Clone, Copy)]
pub enum Start<'a> {
    /// From this many greedy k-means++ draws, keeping the best result.
    Greedy(usize),
    /// From this many draws of random rows, keeping the best result.
    Random(usize),
    /// From these centres.
    Given(Rows<'a>),
}

/// A partition of some rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Clustering {
    /// The centres, one after another. With fewer distinct rows than clusters, some have no member.
    pub centres: Vec<f64>,
    /// Each row's nearest centre.
    pub labels: Vec<u32>,
    /// The sum of the squared distances to them.
    pub inertia: f64,
    /// The rounds that it took.
    pub n_iter: usize,
}

impl Clustering {
    /// The first of those with the least inertia.
    pub(super) fn best(found: impl IntoIterator<Item = Option<Self>>) -> Result<Self> {
        let best = found.into_iter().flatten().min_by(|a, b| a.inertia.total_cmp(&b.inertia));
        best.ok_or(Error::Argument { name: "n_init", requirement: "be at least 1" })
    }
}

pub(super) fn check_k(rows: &Rows, k: usize) -> Result<()> {
    rows.require_width(rows.width())?;
    if !(1..=rows.len()).contains(&k) {
        return Err(Error::Clusters { n_clusters: k, n_rows: rows.len() });
    }
    Ok(())
}

/// Partitions the rows into `k` clusters. A run stops when no label changes, or when the centres'
/// squared moves add up to at most `tol` times the mean variance of the columns.
pub fn kmeans(
    rows: Rows,
    k: usize,
    start: Start,
    until: Convergence,
    seed: u64,
    job: &Job,
) -> Result<Clustering> {
    check_k(&rows, k)?;
    until.check()?;
    let n_init = match start {
        Start::Greedy(n_init) | Start::Random(n_init) => n_init,
        Start::Given(centres) => {
            centres.require_width(rows.width())?;
            require_count("centres in init", centres.len(), k)?;
            1
        }
    };
    let until = Convergence {
        tol: if until.tol > 0.0 { until.tol * mean_variance(&rows, job)? } else { 0.0 },
        ..until
    };
    let worth_a_table = !matches!(start, Start::Given(_))
        && rows.len() <= FewRows::MOST.min(n_init.saturating_mul(8 * k));
    let few = worth_a_table.then(|| FewRows::new(&rows, &job.within_task())).transpose()?;
    let restarts = |runs: std::ops::Range<usize>, job: &Job| {
        let mut run =
            Run { rows, job, inner: job.uncounted(), few: few.as_ref(), memory: Memory::default() };
        let mut best: Option<Clustering> = None;
        for number in runs {
            run.start(k, start, &mut task_rng(seed, number))?;
            let n_iter = run.converge(until)?;
            let Memory { centres, assignment, .. } = &run.memory;
            let inertia = assignment.costs.iter().sum();
            if best.as_ref().is_none_or(|best| inertia < best.inertia) {
                best = Some(Clustering {
                    centres: centres.clone(),
                    labels: assignment.labels.clone(),
                    inertia,
                    n_iter,
                });
            }
        }
        Ok(best)
    };
    if rows.len() > 4 * task_rows(&rows, k) || n_init == 1 {
        return Clustering::best([restarts(0..n_init, job)?]);
    }
    let inner = job.within_task();
    Clustering::best(job.map(ranges(n_init, n_init.div_ceil(32)), |runs| restarts(runs, &inner))?)
}

fn mean_variance(rows: &Rows, job: &Job) -> Result<f64> {
    let sums = crate::validity::sums_by_cluster(rows, |_| 0, 1, job)?;
    Ok(sums.within(0) / rows.values().len() as f64)
}

#[derive(Default)]
struct Memory {
    seeder: Seeder,
    known: Known,
    assignment: Assignment,
    centres: Vec<f64>,
    /// The centres that have moved since the last assignment.
    moved: Vec<usize>,
}

/// One run after another, in the same memory.
struct Run<'a> {
    rows: Rows<'a>,
    job: &'a Job,
    inner: Job,
    few: Option<&'a FewRows>,
    memory: Memory,
}

impl Run<'_> {
    fn start(&mut self, k: usize, start: Start, rng: &mut impl rand::Rng) -> Result<()> {
        let (rows, job, n) = (&self.rows, &self.inner, self.rows.len());
        let Memory { seeder, known, assignment, centres, moved } = &mut self.memory;
        centres.clear();
        moved.clear();
        assignment.labels.clear();
        match (start, self.few) {
            (Start::Given(given), _) => centres.extend_from_slice(given.values()),
            (Start::Random(_), _) => {
                seeder.chosen = (0..n).collect();
                (0..k).for_each(|drawn| seeder.chosen.swap(drawn, rng.random_range(drawn..n)));
                seeder.chosen.truncate(k);
            }
            (Start::Greedy(_), Some(few)) => {
                dispatch!(job.level(), simd => seeder.choose(simd, n, k, &mut &few.pairs, rng))?
            }
            (Start::Greedy(_), None) => {
                let measure =
                    |points: &[usize], table: &mut Table| table.measure(rows, points, job);
                dispatch!(job.level(), simd => seeder.choose(simd, n, k, &mut OnDemand(measure, Table::default()), rng))?;
            }
        }
        seeder.chosen.iter().for_each(|&point| centres.extend_from_slice(rows.row(point)));
        if self.few.is_some() {
            known.start(&seeder.chosen, n);
        }
        Ok(())
    }

    /// Moves the centres until they rest, and returns the number of rounds.
    fn converge(&mut self, until: Convergence) -> Result<usize> {
        self.job.begin(until.max_iter);
        for n_iter in 1..=until.max_iter {
            if !self.assign()? {
                return Ok(n_iter);
            }
            let refilled = self.refill_empty();
            let shift = dispatch!(self.job.level(), simd => self.memory.move_centres(simd, self.rows.width()));
            self.job.advance(1)?;
            if shift <= until.tol && !refilled {
                return self.assign().map(|_| n_iter);
            }
        }
        self.assign().map(|_| until.max_iter)
    }

    /// Returns whether any label is new.
    fn assign(&mut self) -> Result<bool> {
        let Memory { known, assignment, centres, moved, .. } = &mut self.memory;
        let changed = match self.few {
            Some(few) => known.update(few, &self.rows, (centres, moved), assignment, self.job),
            None => assignment.update(&self.rows, centres, false, &self.inner)?,
        };
        moved.clear();
        Ok(changed)
    }

    /// Gives each empty cluster the row that is farthest from its own centre, if any is apart from it.
    fn refill_empty(&mut self) -> bool {
        let Memory {
            assignment: Assignment { labels, costs, tally: Tally { counts, pulls }, .. },
            centres,
            moved,
            ..
        } = &mut self.memory;
        let width = self.rows.width();
        for empty in 0..counts.len() {
            if counts[empty] == 0 {
                pulls[empty * width..][..width].fill(0.0);
                let Some(row) = farthest(labels, costs, counts) else { continue };
                let (point, old) = (self.rows.row(row), labels[row] as usize * width);
                dispatch!(self.job.level(), simd => add_pull(simd, &mut pulls[old..][..width], &centres[old..][..width], point));
                centres[empty * width..][..width].copy_from_slice(point);
                counts[labels[row] as usize] -= 1;
                (counts[empty], labels[row], costs[row]) = (1, empty as u32, 0.0);
                moved.push(empty);
            }
        }
        !moved.is_empty()
    }
}

impl Memory {
    /// Moves each centre to the mean of its rows, and returns the sum of the squared moves.
    #[inline(always)]
    fn move_centres<S: Simd>(&mut self, simd: S, width: usize) -> f64 {
        let Tally { counts, pulls } = &self.assignment.tally;
        let (mut n_moved, mut shift) = (self.moved.len(), 0.0);
        self.moved.resize(n_moved + counts.len(), 0);
        for (index, (centre, pull)) in
            self.centres.chunks_exact_mut(width).zip(pulls.chunks_exact(width)).enumerate()
        {
            let share = 1.0 / f64::from(counts[index].max(1));
            let ((values, last_values), (pulls, last_pulls)) =
                (centre.as_chunks_mut::<4>(), pull.as_chunks::<4>());
            let mut squares = f64x4::splat(simd, 0.0);
            for (values, pull) in values.iter_mut().zip(pulls) {
                let step = f64x4::load_array_ref(simd, pull) * share;
                (*values, squares) = (
                    (f64x4::load_array_ref(simd, values) + step).to_array(),
                    step.mul_add(step, squares),
                );
            }
            let mut square = squares.reduce_sum();
            for (value, pull) in last_values.iter_mut().zip(last_pulls).take(3) {
                (*value, square) = (*value + pull * share, square + (pull * share).powi(2));
            }
            self.moved[n_moved] = index;
            (n_moved, shift) = (n_moved + usize::from(square > 0.0), shift + square);
        }
        self.moved.truncate(n_moved);
        shift
    }
}

/// The row farthest from its centre, among those whose cluster can spare one.
pub(super) fn farthest(labels: &[u32], costs: &[f64], counts: &[u32]) -> Option<usize> {
    let spare =
        (0..labels.len()).filter(|&row| costs[row] > 0.0 && counts[labels[row] as usize] > 1);
    spare.max_by(|&a, &b| costs[a].total_cmp(&costs[b]))
}
