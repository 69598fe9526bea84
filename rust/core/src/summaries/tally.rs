//! Sums over meters or over time, in which a gap takes its meter's typical volume.

use std::ops::Range;

use fearless_simd::Level;

use super::{Block, Row, SlotSums, Slots, Week};
use crate::error::{require, require_count};
use crate::mask::Mask;
use crate::{Job, Result};

/// A ragged end is no more than one part in so many of the time for which the meter was read.
const RAGGED_PART: usize = 10;

/// What a tally needs to know of the grid.
#[derive(Debug, Clone)]
pub struct Timing<'a> {
    /// Where the columns fall in the week.
    pub week: Week<'a>,
    /// Each column's day. Only a change of it matters.
    pub days: &'a [i64],
    /// A meter that lacks no more columns than this at an end is late, and has not left.
    pub ragged: usize,
}

/// The parts of some sums, slot by slot of each group. All but the last two are over the cells in
/// service.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally {
    /// The volumes, with their gaps filled.
    pub volume: Vec<f64>,
    /// The part of that which is not measured.
    pub guessed_volume: Vec<f64>,
    /// The same with typical volumes in place of that part, of the meters that were ever measured.
    pub shape: Vec<f64>,
    /// The estimates on days when their meter measured nothing.
    pub flat_volume: Vec<f64>,
    /// How many cells there are.
    pub n_terms: Vec<f64>,
    /// How many have a volume.
    pub n_reported: Vec<f64>,
    /// How many are not measured.
    pub n_guessed: Vec<f64>,
    /// The typical volumes of the cells out of service.
    pub outside_volume: Vec<f64>,
    /// How many those are.
    pub n_outside: Vec<f64>,
}

/// The columns in which each meter is in service: from its first reading to its last, and through a
/// ragged end as in [`Timing::ragged`]. They are none if it has no reading.
pub fn service(block: Block, ragged: usize, job: &Job) -> Result<Vec<Range<usize>>> {
    block.map(job, |row| in_service(row.volumes, ragged))
}

fn in_service(volumes: &[f64], ragged: usize) -> Range<usize> {
    let Some(first) = volumes.iter().position(|volume| !volume.is_nan()) else { return 0..0 };
    let n_after = volumes.iter().rev().take_while(|volume| volume.is_nan()).count();
    let stop = volumes.len() - n_after;
    let leeway = ragged.min((stop - first) / RAGGED_PART);
    let start = if first <= leeway { 0 } else { first };
    let end = if n_after <= leeway { volumes.len() } else { stop };
    start..end
}

/// Adds each cell to the sum of its row's group and its column's slot. Both are numbered from 0.
pub fn tally(
    block: Block,
    timing: &Timing,
    groups: &[usize],
    slots: &[usize],
    job: &Job,
) -> Result<Tally> {
    let slots = Slots::new(slots, block.width())?;
    let n_groups = groups.iter().max().map_or(0, |last| last.saturating_add(1));
    require_count("groups", groups.len(), block.n_rows())?;
    require(n_groups <= groups.len(), "groups", "each be below their number")?;
    require_count("moments", timing.week.width(), block.width())?;
    require_count("days", timing.days.len(), block.width())?;

    let level = job.level();
    let mut tally = Tally::zeros(n_groups * slots.count);
    let mut of_measured = SlotSums::zeros(n_groups * slots.count);
    for (number, &group) in groups.iter().enumerate() {
        job.check()?;
        let row = block.row(number, level);
        let measured = row.measured(level);
        let first = group * slots.count;
        slots.add(
            &measured,
            &mut of_measured.sums[first..],
            &mut of_measured.weights[first..],
            level,
        );
        let place_of = |column: usize| first + slots.of_column[column];
        tally.add_guesses(row, &measured, timing, place_of, level);
    }
    for (place, (sum, count)) in of_measured.sums.iter().zip(&of_measured.weights).enumerate() {
        tally.volume[place] = sum + tally.guessed_volume[place];
        tally.shape[place] += sum;
        tally.n_terms[place] = count + tally.n_guessed[place];
        tally.n_reported[place] += count;
    }
    Ok(tally)
}

impl Tally {
    fn zeros(count: usize) -> Self {
        let zeros = || vec![0.0; count];
        Self {
            volume: zeros(),
            guessed_volume: zeros(),
            shape: zeros(),
            flat_volume: zeros(),
            n_terms: zeros(),
            n_reported: zeros(),
            n_guessed: zeros(),
            outside_volume: zeros(),
            n_outside: zeros(),
        }
    }

    /// Adds the cells of a row that are not measured. A row without readings has no part.
    fn add_guesses(
        &mut self,
        row: Row,
        measured: &[f64],
        timing: &Timing,
        place_of: impl Fn(usize) -> usize,
        level: Level,
    ) {
        let is_measured = Mask::of(measured, level, |volume| !volume.is_nan());
        let n_measured = is_measured.count();
        let service = in_service(row.volumes, timing.ragged);
        if n_measured == measured.len() || service.is_empty() {
            return;
        }
        let typical = timing.week.typical(measured, row.volumes, level);
        for hole in is_measured.holes() {
            // A day is flat unless it reaches out of the hole, into a measured cell.
            let day_before = hole.start.checked_sub(1).map(|column| timing.days[column]);
            let day_after = timing.days.get(hole.end).copied();
            for column in hole {
                let place = place_of(column);
                let usual = typical[timing.week.moments.of_column[column]];
                if !service.contains(&column) {
                    self.outside_volume[place] += usual;
                    self.n_outside[place] += 1.0;
                    continue;
                }
                let volume = row.volumes[column];
                self.guessed_volume[place] += if volume.is_nan() { usual } else { volume };
                self.shape[place] += if n_measured > 0 { usual } else { 0.0 };
                self.n_guessed[place] += 1.0;
                if !volume.is_nan() {
                    let day = Some(timing.days[column]);
                    let is_flat = day != day_before && day != day_after;
                    self.n_reported[place] += 1.0;
                    self.flat_volume[place] += if is_flat { volume } else { 0.0 };
                }
            }
        }
    }
}
