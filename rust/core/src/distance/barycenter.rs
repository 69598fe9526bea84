//! DTW barycenter averaging (DBA): Petitjean, Ketterlin and Gançarski 2011, *Pattern Recognition* 44(3).

use std::sync::Mutex;

use super::pack::Pack;
use super::warp::{Radius, Warper};
use crate::error::require;
use crate::rows::require_finite;
use crate::{Job, Result, Rows};

/// When an iteration stops.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Convergence {
    /// The most rounds.
    pub max_iter: usize,
    /// The smallest change that is worth another round. Each algorithm says in what.
    pub tol: f64,
}

impl Convergence {
    pub(crate) fn check(self) -> Result<()> {
        require(self.tol >= 0.0, "tol", "be a number of at least 0")
    }
}

/// Improves `centre` until the mean squared DTW distance from it to the rows falls by less than `tol`.
pub fn barycenter(
    rows: Rows,
    centre: Vec<f64>,
    radius: Radius,
    until: Convergence,
    job: &Job,
) -> Result<Vec<f64>> {
    require_finite(&centre, 0)?;
    until.check()?;
    let mut groups = [Group::new(&rows, (0..rows.len()).collect(), centre, job)];
    job.begin(until.max_iter);
    let warpers = Warpers::default();
    for _ in 0..until.max_iter {
        let round = Round { radius, tol: until.tol, stride: 1.0 };
        improve(&rows, &mut groups, round, &warpers, &job.uncounted())?;
        job.advance(1)?;
        if groups[0].settled {
            break;
        }
    }
    let [group] = groups;
    Ok(group.centre)
}

/// Some rows, and their barycenter so far.
#[derive(Debug)]
pub(crate) struct Group {
    pub members: Vec<usize>,
    pub centre: Vec<f64>,
    pub settled: bool,
    packs: Vec<Pack<f64>>,
    cost: f64,
}

impl Group {
    pub fn new(rows: &Rows, members: Vec<usize>, centre: Vec<f64>, job: &Job) -> Self {
        let packs = members
            .chunks(Pack::<f64>::lanes(job))
            .map(|part| Pack::of(rows, part.iter().copied(), job))
            .collect();
        Self { settled: members.is_empty(), members, centre, packs, cost: f64::INFINITY }
    }
}

/// Working memory that tasks borrow, since a record of paths is too large to allocate for each.
#[derive(Default)]
pub(crate) struct Warpers(Mutex<Vec<Warper<f64>>>);

impl Warpers {
    pub fn with<T>(&self, task: impl FnOnce(&mut Warper<f64>) -> T) -> T {
        let mut warper = self.0.lock().ok().and_then(|mut idle| idle.pop()).unwrap_or_default();
        let result = task(&mut warper);
        if let Ok(mut idle) = self.0.lock() {
            idle.push(warper);
        }
        result
    }
}

/// How [`improve`] goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Round {
    pub radius: Radius,
    /// A group has settled when its mean squared distance falls by less.
    pub tol: f64,
    /// How far a centre that is still moving goes, in steps to the mean. Any number between 0 and 2
    /// lowers the cost.
    pub stride: f64,
}

/// One round for each group that has not settled: align the members with the centre, and move
/// each of its points to the mean of the values aligned with it.
pub(crate) fn improve(
    rows: &Rows,
    groups: &mut [Group],
    Round { radius, tol, stride }: Round,
    warpers: &Warpers,
    job: &Job,
) -> Result<()> {
    let lanes = Pack::<f64>::lanes(job);
    let active = || groups.iter().filter(|group| !group.settled);
    let tasks = active().flat_map(|group| {
        group.packs.iter().zip(group.members.chunks(lanes)).map(move |part| (group, part))
    });
    let parts = job.map(tasks, |(group, (pack, members))| {
        // Adding up the differences from the centre keeps equal members exactly equal to it.
        let mut pulls = vec![(0.0, 0u32); group.centre.len()];
        let series: Vec<&[f64]> = members.iter().map(|&member| rows.row(member)).collect();
        warpers.with(|warper| {
            warper.align(&group.centre, pack, radius, job, |lane, i, j| {
                pulls[i] = (pulls[i].0 + (series[lane][j] - group.centre[i]), pulls[i].1 + 1);
            })?;
            Ok((warper.costs.iter().sum::<f64>(), pulls))
        })
    })?;
    let mut parts = &parts[..];
    for group in groups.iter_mut().filter(|group| !group.settled) {
        let own;
        (own, parts) = parts.split_at(group.packs.len());
        let cost = own.iter().map(|(cost, _)| cost).sum::<f64>() / group.members.len() as f64;
        group.settled = group.cost - cost < tol || (tol > 0.0 && cost == 0.0);
        let is_under_way = group.cost.is_finite() && !group.settled && group.members.len() > 1;
        let stride = if is_under_way { stride } else { 1.0 };
        group.cost = cost;
        for (i, point) in group.centre.iter_mut().enumerate() {
            let pull: f64 = own.iter().map(|(_, pulls)| pulls[i].0).sum();
            let count: f64 = own.iter().map(|(_, pulls)| f64::from(pulls[i].1)).sum();
            *point += stride * (pull / count);
        }
    }
    Ok(())
}
