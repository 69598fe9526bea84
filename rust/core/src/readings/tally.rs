//! Sums over meters or over time, in which a gap takes its meter's typical volume.

use crate::error::{require, require_count};
use crate::{Job, Result};

/// Some meters on a grid, row by row.
#[derive(Debug, Clone, Copy)]
pub struct Cells<'a> {
    /// NaN in a gap.
    pub volumes: &'a [f64],
    /// Whether each volume is an estimate.
    pub estimated: &'a [bool],
    /// Each row's typical volume at each time of the week.
    pub typical: &'a [f64],
    /// Each column's time of the week, from 0.
    pub moments: &'a [usize],
    /// Each column's day. Only a change of it matters.
    pub days: &'a [i64],
    /// Each row's first column in service.
    pub firsts: &'a [usize],
    /// The column past each row's last in service. 0 for a row without readings, which has no part.
    pub stops: &'a [usize],
}

/// The parts of one sum. All but the last two are over the cells in service.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    /// The volumes, with their gaps filled.
    pub volume: f64,
    /// The part of that which is not measured.
    pub guessed_volume: f64,
    /// The same with typical volumes in place of that part, of the meters that were ever measured.
    pub shape: f64,
    /// The estimates on days when their meter measured nothing.
    pub flat_volume: f64,
    /// How many cells there are.
    pub n_terms: f64,
    /// How many have a volume.
    pub n_reported: f64,
    /// How many are not measured.
    pub n_guessed: f64,
    /// The typical volumes of the cells out of service.
    pub outside_volume: f64,
    /// How many those are.
    pub n_outside: f64,
}

/// Adds each cell to the sum of its row's group and its column's slot. Both are numbered from 0.
///
/// The result has each slot of each group.
pub fn tally(cells: &Cells, groups: &[usize], slots: &[usize], job: &Job) -> Result<Vec<Tally>> {
    let count = |numbers: &[usize]| numbers.iter().max().map_or(0, |last| last.saturating_add(1));
    let (width, n_slots, n_moments) = (slots.len(), count(slots), count(cells.moments));
    require((1..=width).contains(&n_slots), "slots", "be one or more, each below their number")?;
    require(count(groups) <= groups.len(), "groups", "each be below their number")?;
    require_count("volumes", cells.volumes.len(), groups.len() * width)?;
    require_count("flags", cells.estimated.len(), cells.volumes.len())?;
    require_count("typical volumes", cells.typical.len(), groups.len().saturating_mul(n_moments))?;
    require_count("moments", cells.moments.len(), width)?;
    require_count("days", cells.days.len(), width)?;
    require_count("firsts", cells.firsts.len(), groups.len())?;
    require_count("stops", cells.stops.len(), groups.len())?;

    let mut sums = vec![Tally::default(); count(groups) * n_slots];
    for (row, &group) in groups.iter().enumerate().filter(|&(row, _)| cells.stops[row] > 0) {
        job.check()?;
        let volumes = &cells.volumes[row * width..][..width];
        let estimated = &cells.estimated[row * width..][..width];
        let typical = &cells.typical[row * n_moments..][..n_moments];
        let sums = &mut sums[group * n_slots..][..n_slots];
        let service = cells.firsts[row]..cells.stops[row];
        let is_measured = |column: usize| !estimated[column] && !volumes[column].is_nan();
        let has_shape = (0..width).any(is_measured);
        let mut first = 0;
        for day in cells.days.chunk_by(|a, b| a == b) {
            let columns = first..first + day.len();
            first = columns.end;
            let is_flat = !columns.clone().any(is_measured);
            for column in columns {
                let sum = &mut sums[slots[column]];
                let volume = volumes[column];
                if is_measured(column) {
                    sum.volume += volume;
                    sum.shape += volume;
                    sum.n_terms += 1.0;
                    sum.n_reported += 1.0;
                    continue;
                }
                let usual = typical[cells.moments[column]];
                if !service.contains(&column) {
                    sum.outside_volume += usual;
                    sum.n_outside += 1.0;
                    continue;
                }
                let guess = if volume.is_nan() { usual } else { volume };
                sum.volume += guess;
                sum.guessed_volume += guess;
                sum.shape += if has_shape { usual } else { 0.0 };
                sum.n_terms += 1.0;
                sum.n_guessed += 1.0;
                if !volume.is_nan() {
                    sum.n_reported += 1.0;
                    sum.flat_volume += if is_flat { volume } else { 0.0 };
                }
            }
        }
    }
    Ok(sums)
}
