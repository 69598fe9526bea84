//! Lloyd's algorithm, with its restarts.

use fearless_simd::{dispatch, f64x4, prelude::*};
use rand::RngExt;

use super::bounds::{Bounds, Sketch};
use super::few_rows::{FewRows, Known};
use super::nearest::{Assignment, Points, Tally, task_rows};
use super::seeding::{OnDemand, Seeder, Table};
use crate::distance::Convergence;
use crate::distance::pack::Pack;
use crate::error::{require, require_count};
use crate::gappy::known_sum;
use crate::job::{ranges, task_rng};
use crate::{Error, Job, Result, Rows};

/// Such a weight times a squared distance is still finite.
const HEAVIEST: f64 = 1e50;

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

impl Start<'_> {
    /// Also checks given centres.
    pub(super) fn n_runs(self, width: usize, k: usize) -> Result<usize> {
        match self {
            Self::Greedy(n_init) | Self::Random(n_init) => Ok(n_init),
            Self::Given(centres) => {
                centres.require_width(width)?;
                require_count("centres in init", centres.len(), k).map(|()| 1)
            }
        }
    }
}

/// A partition of some rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Clustering {
    /// The centres, one after another. With fewer distinct rows than clusters, some have no member.
    pub centres: Vec<f64>,
    /// Each row's nearest centre.
    pub labels: Vec<u32>,
    /// Each row's squared distance to it.
    pub costs: Vec<f64>,
    /// The sum of those, each times its row's weight.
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
    if !(1..=rows.len()).contains(&k) {
        return Err(Error::Clusters { n_clusters: k, n_rows: rows.len() });
    }
    Ok(())
}

/// Partitions the rows into `k` clusters. A run stops when no label changes, or when the centres'
/// squared moves add up to at most `tol` times the mean variance of the columns.
pub fn kmeans(
    points: Points,
    k: usize,
    start: Start,
    until: Convergence,
    seed: u64,
    job: &Job,
) -> Result<Clustering> {
    kmeans_with(points, k, start, until, seed, true, job)
}

/// The tests run it without bounds too.
fn kmeans_with(
    points: Points,
    k: usize,
    start: Start,
    until: Convergence,
    seed: u64,
    with_bounds: bool,
    job: &Job,
) -> Result<Clustering> {
    let rows = points.rows;
    rows.require_width(rows.width())?;
    check_k(&rows, k)?;
    if let Some(weights) = points.weights {
        require_count("weights", weights.len(), rows.len())?;
        let are_sound = weights.iter().all(|&weight| weight > 0.0 && weight <= HEAVIEST);
        require(are_sound, "weights", "be above 0, and at most 1e50")?;
    }
    until.check()?;
    let n_init = start.n_runs(rows.width(), k)?;
    let until = Convergence {
        tol: if until.tol > 0.0 { until.tol * mean_variance(&rows, job)? } else { 0.0 },
        ..until
    };
    let worth_a_table = !matches!(start, Start::Given(_))
        && points.weights.is_none()
        && rows.len() <= FewRows::MOST.min(n_init.saturating_mul(8 * k));
    let few = worth_a_table.then(|| FewRows::new(&rows, &job.within_task())).transpose()?;
    let has_bounds = with_bounds && few.is_none() && Sketch::suits(&rows, k);
    let sketch = has_bounds.then(|| Sketch::of(&rows, &job.uncounted())).transpose()?;
    let is_seeded_often = few.is_none() && matches!(start, Start::Greedy(2..));
    let packs = is_seeded_often.then(|| Pack::all(&rows, job));
    let restarts = |runs: std::ops::Range<usize>, job: &Job| {
        let mut run = Run {
            points,
            job,
            inner: job.uncounted(),
            few: few.as_ref(),
            sketch: sketch.as_ref(),
            packs: packs.as_deref(),
            memory: Memory::default(),
        };
        let mut best: Option<Clustering> = None;
        for number in runs {
            run.start(k, start, &mut task_rng(seed, number))?;
            let n_iter = run.converge(until)?;
            run.measure_costs()?;
            let Memory { centres, assignment, .. } = &run.memory;
            let costs = assignment.costs.iter().enumerate();
            let inertia = costs.map(|(row, cost)| cost * points.weight(row)).sum();
            if best.as_ref().is_none_or(|best| inertia < best.inertia) {
                best = Some(Clustering {
                    centres: centres.clone(),
                    labels: assignment.labels.clone(),
                    costs: assignment.costs.clone(),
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
    bounds: Bounds,
    assignment: Assignment,
    centres: Vec<f64>,
    /// The centres that have moved since the last assignment.
    moved: Vec<usize>,
}

/// One run after another, in the same memory.
struct Run<'a> {
    points: Points<'a>,
    job: &'a Job,
    inner: Job,
    few: Option<&'a FewRows>,
    sketch: Option<&'a Sketch>,
    /// The rows as the seeding measures them, if it does that often.
    packs: Option<&'a [Pack<f64>]>,
    memory: Memory,
}

impl Run<'_> {
    fn start(&mut self, k: usize, start: Start, rng: &mut impl rand::Rng) -> Result<()> {
        let points = self.points;
        let rows = &points.rows;
        let job = &self.inner;
        let n = rows.len();
        let Memory { seeder, known, assignment, centres, moved, .. } = &mut self.memory;
        centres.clear();
        moved.clear();
        assignment.labels.clear();
        match (start, self.few) {
            (Start::Given(given), _) => centres.extend_from_slice(given.values()),
            (Start::Random(_), _) => seeder.chosen = draw(points, k, rng),
            (Start::Greedy(_), Some(few)) => {
                let first = rng.random_range(0..n);
                dispatch!(job.level(), simd => seeder.choose(simd, n, first, k, &mut &few.pairs, rng))?
            }
            (Start::Greedy(_), None) => {
                let first = draw(points, 1, rng)[0];
                let measure = |chosen: &[usize], table: &mut Table| {
                    table.measure(points, self.packs, chosen, job)
                };
                let mut distances = OnDemand(measure, Table::default());
                dispatch!(job.level(), simd => seeder.choose(simd, n, first, k, &mut distances, rng))?;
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
            let refilled = self.refill_empty()?;
            let shift =
                dispatch!(self.job.level(), simd => self.memory.move_centres(simd, self.points));
            self.job.advance(1)?;
            if shift <= until.tol && !refilled {
                return self.assign().map(|_| n_iter);
            }
        }
        self.assign().map(|_| until.max_iter)
    }

    /// Returns whether any label is new.
    fn assign(&mut self) -> Result<bool> {
        let Memory { known, bounds, assignment, centres, moved, .. } = &mut self.memory;
        let changed = match (self.few, self.sketch) {
            (Some(few), _) => {
                known.update(few, &self.points.rows, (centres, moved), assignment, self.job)
            }
            (_, Some(sketch)) => {
                bounds.update(sketch, self.points, centres, assignment, &self.inner)?
            }
            _ => assignment.update(self.points, centres, false, &self.inner)?,
        };
        moved.clear();
        Ok(changed)
    }

    /// Finds each row's squared distance to its centre, which the bounds never need.
    fn measure_costs(&mut self) -> Result<()> {
        if self.few.is_some() {
            return Ok(());
        }
        let rows = &self.points.rows;
        let Memory { assignment: Assignment { labels, costs, .. }, centres, .. } = &mut self.memory;
        costs.resize(rows.len(), 0.0);
        let size = task_rows(rows, 1);
        self.inner.map(ranges(rows.len(), size).zip(costs.chunks_mut(size)), |(own, costs)| {
            dispatch!(self.job.level(), simd => for (row, cost) in own.zip(costs) {
                let centre = &centres[labels[row] as usize * rows.width()..][..rows.width()];
                (*cost, _) = known_sum(simd, (rows.row(row), centre), #[inline(always)] |a, b| ((a - b) * (a - b), a));
            });
            Ok(())
        })
        .map(drop)
    }

    /// Gives each empty cluster the row that is farthest from its own centre, if any is apart from it.
    fn refill_empty(&mut self) -> Result<bool> {
        if !self.memory.assignment.tally.counts.contains(&0) {
            return Ok(false);
        }
        self.measure_costs()?;
        let Memory { assignment, bounds, centres, moved, .. } = &mut self.memory;
        let Assignment { labels, costs, tally, .. } = assignment;
        let width = self.points.rows.width();
        for empty in 0..tally.counts.len() {
            if tally.counts[empty] > 0 {
                continue;
            }
            tally.pulls[empty * width..][..width].fill(0.0);
            let Some(row) = farthest(labels, costs, &tally.counts) else { continue };
            centres[empty * width..][..width].copy_from_slice(self.points.rows.row(row));
            let both = (labels[row], empty as u32);
            dispatch!(self.job.level(), simd => tally.transfer(simd, self.points, row, both, centres));
            labels[row] = empty as u32;
            costs[row] = 0.0;
            moved.push(empty);
            if self.sketch.is_some() {
                bounds.forget(row);
            }
        }
        Ok(!moved.is_empty())
    }
}

/// Draws different rows, each with a chance that goes by its weight.
pub(super) fn draw(points: Points, count: usize, rng: &mut impl rand::Rng) -> Vec<usize> {
    let n = points.rows.len();
    if points.weights.is_none() && count == 1 {
        return vec![rng.random_range(0..n)];
    }
    let mut rows: Vec<usize> = (0..n).collect();
    if let Some(weights) = points.weights {
        // The first to come up, if each waits an exponential time (Efraimidis and Spirakis 2006).
        let waits: Vec<f64> =
            weights.iter().map(|weight| -libm::log(rng.random()) / weight).collect();
        rows.select_nth_unstable_by(count - 1, |&a, &b| waits[a].total_cmp(&waits[b]));
    } else {
        (0..count).for_each(|drawn| rows.swap(drawn, rng.random_range(drawn..n)));
    }
    rows.truncate(count);
    rows
}

impl Memory {
    /// Moves each centre to the mean of its rows, and returns the sum of the squared moves.
    #[inline(always)]
    fn move_centres<S: Simd>(&mut self, simd: S, points: Points) -> f64 {
        let width = points.rows.width();
        let Tally { counts, pulls } = &self.assignment.tally;
        let masses = points.weights.map(|weights| {
            let mut masses = vec![0.0; counts.len()];
            for (&label, weight) in self.assignment.labels.iter().zip(weights) {
                masses[label as usize] += weight;
            }
            masses
        });
        let (mut n_moved, mut shift) = (self.moved.len(), 0.0);
        self.moved.resize(n_moved + counts.len(), 0);
        for (index, (centre, pull)) in
            self.centres.chunks_exact_mut(width).zip(pulls.chunks_exact(width)).enumerate()
        {
            let share = match &masses {
                Some(masses) if counts[index] > 0 => 1.0 / masses[index],
                _ => 1.0 / f64::from(counts[index].max(1)),
            };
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Ties, zeros, copies, a far offset and one wild value, by turns.
    fn awkward_rows(seed: u64, n: usize, width: usize) -> Vec<f64> {
        let mut rng = task_rng(seed, 1);
        let mut value = |place: usize| match seed % 5 {
            0 => f64::from(rng.random_range(0..3)),
            1 => 1e9 + rng.random::<f64>(),
            2 if place == 7 => 1e30,
            3 => f64::from(place as u32 / width as u32 % 4) * 1e-120,
            _ => rng.random::<f64>().powi(8),
        };
        (0..n * width).map(&mut value).collect()
    }

    #[test]
    fn bounds_change_no_bit() {
        let until = Convergence { max_iter: 40, tol: 0.0 };
        for seed in 0..40 {
            let width = [1, 3, 24, 70][seed as usize % 4];
            let k = [2, 7, 16, 35, 5, 17, 14][seed as usize % 7];
            let values = awkward_rows(seed, 400, width);
            let weights: Vec<f64> = (0..400).map(|row| f64::from(1 + row % 7)).collect();
            let far: Vec<f64> = values[..k * width].iter().map(|value| value * 1e20).collect();
            for job in Job::at_each_simd_level() {
                let rows = Rows::new(&values, width, &job).unwrap();
                let points = Points { rows, weights: (seed % 3 == 0).then_some(&weights[..]) };
                let given = Start::Given(Rows::new(&far, width, &job).unwrap());
                for start in [Start::Greedy(2), Start::Random(1), given] {
                    let fit = |bounds| kmeans_with(points, k, start, until, seed, bounds, &job);
                    assert_eq!(fit(true), fit(false), "seed {seed}");
                }
            }
        }
    }
}
