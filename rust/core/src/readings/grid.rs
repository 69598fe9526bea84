//! Spreading each meter's volumes over the intervals of a grid.

use super::absent::Absent;
use super::events::{Event, Events};
use super::series::{Clock, Reading, Repeats, WITHIN_RANGE, is_time, series};
use super::span::Span;
use super::{Ledger, intervals, register};
use crate::error::{allocate, require, require_count};
use crate::{Job, Result};

/// What a meter's values are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A running total.
    Register,
    /// A running total that begins again each day, month or the like. Like a volume, it is
    /// stamped at either end of the last interval that it includes.
    Counter,
    /// The volume of an interval.
    Volume,
    /// The mean volume per second over an interval.
    Flow,
}

/// How the values of all meters are to be placed.
#[derive(Debug, Clone, Copy)]
pub struct Plan<'a> {
    /// The meaning of the stamps.
    pub clock: Clock<'a>,
    /// The ascending times at which the grid's intervals begin, and at which the last one ends.
    pub edges: &'a [i64],
    /// The seconds between readings, for a meter with too few to show its own.
    pub step: i64,
    /// Whether a volume's or flow's stamp marks the end of its interval.
    pub stamps_at_end: bool,
    /// What to do with different values under one stamp.
    pub repeats: Repeats,
    /// What an absent row means.
    pub absent: Absent,
    /// Whether it always does. Otherwise a long gap is judged by the rows beside it.
    pub absent_is_certain: bool,
    /// The litres in one unit of volume, if they are known.
    pub litres: Option<f64>,
    /// The time of some midnight on the local clock.
    pub midnight: i64,
}

impl Plan<'_> {
    /// The times at which the grid begins and ends.
    pub(super) fn bounds(&self) -> (i64, i64) {
        (self.edges[0], self.edges[self.edges.len() - 1])
    }

    /// The mean length of the grid's intervals.
    pub(super) fn cell(&self) -> i64 {
        let (first, last) = self.bounds();
        (last - first) / (self.edges.len() - 1) as i64
    }
}

/// Some meters on a grid.
#[derive(Debug, Clone, PartialEq)]
pub struct Placement {
    /// A row for each meter and a column for each interval; NaN where nothing is known.
    pub volumes: Vec<f64>,
    /// Whether each volume is a share of a longer span, is known for only a part of its interval,
    /// or is called an estimate by the source.
    pub estimated: Vec<bool>,
    /// What was repaired or set aside, for each meter.
    pub events: Vec<Vec<Event>>,
}

/// Turns the values of some meters, each given by its number and kind, into volumes on the grid.
pub fn place(
    ledger: &Ledger,
    meters: &[(usize, Kind)],
    plan: &Plan,
    job: &Job,
) -> Result<Placement> {
    let n_cells = meters.len().saturating_mul(plan.edges.len().saturating_sub(1));
    let mut volumes = allocate(n_cells)?;
    let mut estimated = allocate(n_cells)?;
    let events = place_into(ledger, meters, plan, &mut volumes, &mut estimated, job)?;
    Ok(Placement { volumes, estimated, events })
}

/// [`place`], into memory that the caller owns. It returns the events.
pub fn place_into(
    ledger: &Ledger,
    meters: &[(usize, Kind)],
    plan: &Plan,
    volumes: &mut [f64],
    estimated: &mut [bool],
    job: &Job,
) -> Result<Vec<Vec<Event>>> {
    plan.clock.check(ledger)?;
    let width = plan.edges.len().saturating_sub(1);
    require(
        width > 0 && plan.edges.is_sorted_by(|a, b| a < b),
        "edges",
        "be two or more, and ascend",
    )?;
    require(is_time(plan.edges[0]) && is_time(plan.edges[width]), "edges", WITHIN_RANGE)?;
    require(plan.step > 0 && is_time(plan.step), "step", "be from 1 to 2^40 seconds")?;
    require(is_time(plan.midnight), "midnight", WITHIN_RANGE)?;
    require(plan.litres.is_none_or(|litres| litres > 0.0), "litres", "be above 0")?;
    require_count("places for volumes", volumes.len(), meters.len() * width)?;
    require_count("places for flags", estimated.len(), volumes.len())?;
    let rows =
        meters.iter().zip(volumes.chunks_exact_mut(width).zip(estimated.chunks_exact_mut(width)));
    job.map(rows, |(&(meter, kind), (volumes, estimated))| {
        let mut events = Events::default();
        let account = ledger.account(meter, job.level())?;
        let readings =
            series(&account, &plan.clock, kind == Kind::Register, plan.repeats, &mut events);
        if kind == Kind::Volume && fill_the_grid(&readings, plan) {
            for (index, reading) in readings.iter().enumerate() {
                volumes[index] = reading.value;
                estimated[index] = reading.estimated;
            }
            return Ok(events.list);
        }
        let spans = if kind == Kind::Register {
            register::spans(readings, plan, &mut events)
        } else {
            intervals::spans(readings, kind, plan, &mut events)
        };
        spread(&spans, plan.edges, kind == Kind::Flow, volumes, estimated);
        Ok(events.list)
    })
}

/// Whether there is one sound volume for each interval of an even grid, which leaves nothing to do.
fn fill_the_grid(readings: &[Reading], plan: &Plan) -> bool {
    let stamps = if plan.stamps_at_end { &plan.edges[1..] } else { plan.edges };
    let is_in_place = |(index, reading): (usize, &Reading)| {
        let is_sound = (0.0..intervals::LEAST_FAULT_CODE).contains(&reading.value);
        let is_one_step = plan.edges[index + 1] - plan.edges[index] == plan.step;
        is_sound & is_one_step & (reading.time == stamps[index]) & (reading.duration == 0)
    };
    readings.len() + 1 == plan.edges.len() && readings.iter().enumerate().all(is_in_place)
}

/// Shares each span, in order of start, among the intervals that it touches, by time.
///
/// Samples of a flow that cover only a part of an interval stand for all of it.
fn spread(
    spans: &[Span],
    edges: &[i64],
    sampled: bool,
    volumes: &mut [f64],
    estimated: &mut [bool],
) {
    volumes.fill(0.0);
    estimated.fill(false);
    let mut covered = vec![0; volumes.len()];
    let mut first = 0;
    for span in spans.iter().filter(|span| !span.volume.is_nan() && span.end > span.start) {
        while first < volumes.len() && edges[first + 1] <= span.start {
            first += 1;
        }
        if first < volumes.len() && (span.start, span.end) == (edges[first], edges[first + 1]) {
            volumes[first] += span.volume;
            estimated[first] |= span.estimated;
            covered[first] += span.seconds();
            continue;
        }
        for cell in (first..volumes.len()).take_while(|&cell| edges[cell] < span.end) {
            let seconds = span.end.min(edges[cell + 1]) - span.start.max(edges[cell]);
            let whole = seconds == span.end - span.start;
            volumes[cell] += if whole {
                span.volume
            } else {
                span.volume * seconds as f64 / (span.end - span.start) as f64
            };
            estimated[cell] |=
                span.estimated && (whole || 10 * seconds >= edges[cell + 1] - edges[cell]);
            covered[cell] += seconds;
        }
    }
    for (cell, &covered) in covered.iter().enumerate() {
        if covered == 0 {
            volumes[cell] = f64::NAN;
        } else {
            estimated[cell] |= 100 * covered < 95 * (edges[cell + 1] - edges[cell]);
            let (start, end) = (spans[0].start, spans[spans.len() - 1].end);
            let logged = edges[cell + 1].min(end) - edges[cell].max(start);
            if sampled && covered < logged {
                volumes[cell] *= logged as f64 / covered as f64;
            }
        }
    }
}
