//! k-means with DTW as its distance and DBA barycenters as its centres.
//!
//! A cluster whose members and centre have stopped changing costs nothing more, and a pair is
//! warped only if its lower bound (Keogh and Ratanamahatana 2005) leaves it a chance to be nearest.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::kmeans::{Clustering, Start, check_k, draw, farthest};
use super::seeding::{OnDemand, Seeder, Table};
use crate::distance::barycenter::{Group, Round, Warpers, improve};
use crate::distance::pack::Pack;
use crate::distance::{Convergence, Radius};
use crate::job::task_rng;
use crate::{Job, Result, Rows};
use rand::RngExt;

/// The barycenter rounds between two assignments. Early members are not worth averaging exactly.
const ROUNDS_PER_ASSIGNMENT: usize = 5;
/// Going past the mean changes more alignments, and so leaves the shallow minima in which plain DBA
/// stops.
const STRIDE: f64 = 1.95;

/// Partitions the rows into `k` clusters. They may differ in length, and the centres are as long
/// as the longest.
///
/// A barycenter has settled when a round lowers its members' mean squared distance by less than
/// `tol` times the mean over all rows. A run stops when all have settled and no label changes.
pub fn dba_kmeans(
    rows: Rows,
    k: usize,
    radius: Radius,
    start: Start,
    until: Convergence,
    seed: u64,
    job: &Job,
) -> Result<Clustering> {
    check_k(&rows, k)?;
    until.check()?;
    let n_init = start.n_runs(rows.width(), k)?;
    let envelopes = (0..rows.len()).map(|row| Envelope::of(rows.row(row), radius)).collect();
    let problem =
        Problem { rows, k, radius, envelopes, warpers: Warpers::default(), job: job.uncounted() };
    job.begin(n_init.saturating_mul(until.max_iter));
    let mut best = None;
    for run in 0..n_init {
        best = Some(Clustering::best([
            best,
            Some(problem.solve(start, until, &mut task_rng(seed, run), job)?),
        ])?);
    }
    Clustering::best([best])
}

/// The lowest and highest value within reach of each time.
struct Envelope {
    low: Vec<f64>,
    high: Vec<f64>,
}

impl Envelope {
    fn of(series: &[f64], radius: Radius) -> Self {
        let (mut low, mut high) = (series.to_vec(), series.to_vec());
        let (radius, mut reach) = (radius.unwrap_or(usize::MAX).min(series.len() - 1), 0);
        while reach < radius {
            let step = (reach + 1).min(radius - reach);
            for (bound, pick) in
                [(&mut low, f64::min as fn(f64, f64) -> f64), (&mut high, f64::max)]
            {
                let near = bound.clone();
                for (at, value) in bound.iter_mut().enumerate() {
                    *value = pick(
                        *value,
                        pick(near[at.saturating_sub(step)], near[(at + step).min(near.len() - 1)]),
                    );
                }
            }
            reach += step;
        }
        Self { low, high }
    }

    /// A lower bound of the squared DTW distance from the series to the envelope's own. It is 0 if
    /// their lengths differ, which widens the band.
    #[inline(always)]
    fn bound<S: Simd>(&self, simd: S, series: &[f64]) -> f64 {
        if series.len() != self.low.len() {
            return 0.0;
        }
        let mut sum = f64x8::splat(simd, 0.0);
        let bounds = self.low.as_chunks::<8>().0.iter().zip(self.high.as_chunks::<8>().0);
        for (values, (&low, &high)) in series.as_chunks::<8>().0.iter().zip(bounds) {
            let values = f64x8::load_array_ref(simd, values);
            let outside = values - values.max(low).min(high);
            sum = outside.mul_add(outside, sum);
        }
        // The margin covers the rounding of both sums.
        sum.reduce_sum() * (1.0 - 1e-9)
    }
}

struct Problem<'a> {
    rows: Rows<'a>,
    k: usize,
    radius: Radius,
    envelopes: Vec<Envelope>,
    warpers: Warpers,
    job: Job,
}

/// What is known of the squared distance between a row and a centre.
#[derive(Debug, Clone, Copy)]
enum Known {
    AtLeast(f64),
    Exactly(f64),
}

impl Problem<'_> {
    fn solve(
        &self,
        start: Start,
        until: Convergence,
        rng: &mut impl rand::Rng,
        progress: &Job,
    ) -> Result<Clustering> {
        let (rows, job, n) = (&self.rows, &self.job, self.rows.len());
        let centres = self.first_centres(start, rng)?.into_iter();
        let mut groups: Vec<Group> =
            centres.map(|centre| Group::new(rows, Vec::new(), centre, job)).collect();
        let mut known = vec![Vec::new(); self.k];
        let (mut labels, mut costs, mut n_iter) = (vec![0; n], vec![0.0; n], 0);
        loop {
            self.assign(&groups, &mut known, &mut labels, &mut costs)?;
            let inertia: f64 = costs.iter().sum();
            if n_iter < until.max_iter {
                self.regroup(&mut groups, &mut labels, &mut costs);
            }
            if n_iter == until.max_iter || groups.iter().all(|group| group.settled) {
                progress.advance(until.max_iter - n_iter)?;
                let centres = groups.into_iter().flat_map(|group| group.centre).collect();
                return Ok(Clustering { centres, labels, costs, inertia, n_iter });
            }
            groups
                .iter()
                .zip(&mut known)
                .filter(|(group, _)| !group.settled)
                .for_each(|(_, known)| known.clear());
            for _ in 0..ROUNDS_PER_ASSIGNMENT {
                let tol = (until.tol * inertia / n as f64).max(f64::MIN_POSITIVE);
                let round = Round { radius: self.radius, tol, stride: STRIDE };
                improve(rows, &mut groups, round, &self.warpers, job)?;
            }
            n_iter += 1;
            progress.advance(1)?;
        }
    }

    fn first_centres(&self, start: Start, rng: &mut impl rand::Rng) -> Result<Vec<Vec<f64>>> {
        let chosen = match start {
            Start::Given(given) => {
                return Ok((0..self.k).map(|centre| given.row(centre).to_vec()).collect());
            }
            Start::Random(_) => draw(self.rows.into(), self.k, rng),
            Start::Greedy(_) => self.greedy_rows(rng)?,
        };
        Ok(chosen.into_iter().map(|row| self.as_centre(row)).collect())
    }

    /// A row at the centres' length. Repeating some of its values costs nothing under DTW.
    fn as_centre(&self, row: usize) -> Vec<f64> {
        let series = self.rows.row(row);
        let width = self.rows.width();
        (0..width).map(|place| series[place * series.len() / width]).collect()
    }

    fn greedy_rows(&self, rng: &mut impl rand::Rng) -> Result<Vec<usize>> {
        let (n, all) = (self.rows.len(), (0..self.rows.len()).collect::<Vec<_>>());
        let measure = |points: &[usize], table: &mut Table| {
            let found =
                self.measure(points.iter().map(|&point| (self.rows.row(point), &all[..])))?;
            table
                .resize(points.len(), n)
                .zip(found.chunks_exact(n))
                .for_each(|(row, costs)| row.copy_from_slice(costs));
            Ok(())
        };
        let (mut seeder, mut distances) = (Seeder::default(), OnDemand(measure, Table::default()));
        let first = rng.random_range(0..n);
        dispatch!(self.job.level(), simd => seeder.choose(simd, n, first, self.k, &mut distances, rng))?;
        Ok(seeder.chosen)
    }

    /// The squared distances from each centre to its own list of rows, one list after another.
    fn measure<'b>(
        &self,
        pairs: impl Iterator<Item = (&'b [f64], &'b [usize])>,
    ) -> Result<Vec<f64>> {
        let lanes = Pack::<f64>::lanes(&self.job);
        let tasks =
            pairs.flat_map(|(centre, rows)| rows.chunks(lanes).map(move |part| (centre, part)));
        let costs = self.job.map(tasks, |(centre, part)| {
            let pack = Pack::of(&self.rows, part.iter().copied(), &self.job);
            self.warpers.with(|warper| {
                warper.measure(centre, &pack, self.radius, &self.job).map(|()| warper.costs.clone())
            })
        })?;
        Ok(costs.concat())
    }

    /// Gives each row its nearest centre. `known` is empty for the centres that have moved.
    fn assign(
        &self,
        groups: &[Group],
        known: &mut [Vec<Known>],
        labels: &mut [u32],
        costs: &mut [f64],
    ) -> Result<()> {
        let n = labels.len();
        self.job.map(groups.iter().zip(known.iter_mut()).filter(|(_, known)| known.is_empty()), |(group, known)| {
            let envelope = Envelope::of(&group.centre, self.radius);
            dispatch!(self.job.level(), simd => for (row, own) in self.envelopes.iter().enumerate() {
                known.push(Known::AtLeast(envelope.bound(simd, self.rows.row(row)).max(own.bound(simd, &group.centre))));
            });
            Ok(())
        })?;
        costs.fill(f64::INFINITY);
        // The distance to its own centre comes first, and then rules out most of the others.
        for own_only in [true, false] {
            let open = |centre: usize, row: usize| match known[centre][row] {
                Known::AtLeast(bound) => {
                    if own_only {
                        labels[row] as usize == centre
                    } else {
                        bound <= costs[row]
                    }
                }
                Known::Exactly(_) => false,
            };
            let wanted: Vec<Vec<usize>> = (0..self.k)
                .map(|centre| (0..n).filter(|&row| open(centre, row)).collect())
                .collect();
            let mut found = self
                .measure(
                    groups.iter().zip(&wanted).map(|(group, rows)| (&group.centre[..], &rows[..])),
                )?
                .into_iter();
            costs.fill(f64::INFINITY);
            for (centre, (known, wanted)) in known.iter_mut().zip(&wanted).enumerate() {
                wanted
                    .iter()
                    .zip(&mut found)
                    .for_each(|(&row, cost)| known[row] = Known::Exactly(cost));
                for (row, known) in known.iter().enumerate() {
                    if let Known::Exactly(cost) = *known
                        && cost < costs[row]
                    {
                        (labels[row], costs[row]) = (centre as u32, cost);
                    }
                }
            }
        }
        Ok(())
    }

    /// Unsettles the groups whose members changed. An empty one takes the worst-fitting row.
    fn regroup(&self, groups: &mut [Group], labels: &mut [u32], costs: &mut [f64]) {
        let mut counts = vec![0; self.k];
        labels.iter().for_each(|&label| counts[label as usize] += 1);
        for (centre, group) in groups.iter_mut().enumerate() {
            if counts[centre] == 0
                && let Some(row) = farthest(labels, costs, &counts)
            {
                counts[labels[row] as usize] -= 1;
                (counts[centre], labels[row], costs[row]) = (1, centre as u32, 0.0);
                (group.centre, group.members) = (self.as_centre(row), Vec::new());
            }
        }
        let mut members = vec![Vec::new(); self.k];
        labels.iter().enumerate().for_each(|(row, &label)| members[label as usize].push(row));
        for (group, members) in
            groups.iter_mut().zip(members).filter(|(group, members)| group.members != *members)
        {
            *group = Group::new(&self.rows, members, std::mem::take(&mut group.centre), &self.job);
        }
    }
}
