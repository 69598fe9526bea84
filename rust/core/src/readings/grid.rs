//! Spreading each meter's volumes over the intervals of a grid.

use super::events::{Event, EventKind, Events};
use super::series::{Clock, Reading, Repeats, WITHIN_RANGE, is_time, quantile, series, usual_step};
use super::{Ledger, register};
use crate::error::{allocate, require, require_count};
use crate::{Job, Result};

/// What a meter's values are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A running total.
    Register,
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
}

/// A volume that passed between two times; NaN if it is not known.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub start: i64,
    pub end: i64,
    pub volume: f64,
    pub estimated: bool,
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
    require_count("places for volumes", volumes.len(), meters.len() * width)?;
    require_count("places for flags", estimated.len(), volumes.len())?;
    let cell = (plan.edges[width] - plan.edges[0]) / width as i64;
    let rows =
        meters.iter().zip(volumes.chunks_exact_mut(width).zip(estimated.chunks_exact_mut(width)));
    job.map(rows, |(&(meter, kind), (volumes, estimated))| {
        let mut events = Events::default();
        let readings =
            series(ledger, meter, &plan.clock, kind == Kind::Register, plan.repeats, &mut events);
        let spans = if kind == Kind::Register {
            register::spans(readings, cell, &mut events)
        } else {
            interval_spans(&readings, kind, plan, cell, &mut events)
        };
        spread(&spans, plan.edges, kind == Kind::Flow, volumes, estimated);
        Ok(events.list)
    })
}

const FAULT_CODES: [f64; 9] = [
    9999.0,
    32767.0,
    65535.0,
    99999.0,
    999999.0,
    9999999.0,
    99999999.0,
    2147483647.0,
    4294967295.0,
];

/// One of [`FAULT_CODES`] is a real value unless it is at least this, far above the meter's others.
fn least_fault_code(readings: &[Reading]) -> f64 {
    let values = || readings.iter().map(|reading| reading.value);
    if !values().any(|value| value >= FAULT_CODES[0]) {
        return f64::INFINITY;
    }
    20.0 * quantile(values().filter(|v| *v > 0.0 && !FAULT_CODES.contains(v)).collect(), 0.9)
}

/// Gives each volume or flow the stretch of time that it stands for.
fn interval_spans(
    readings: &[Reading],
    kind: Kind,
    plan: &Plan,
    cell: i64,
    events: &mut Events,
) -> Vec<Span> {
    /// So many equal gaps in a row are a change of step, not missing readings.
    const NEW_STEP: usize = 12;
    const DAY: i64 = 86_400;
    let (own_step, seen) = usual_step(readings);
    let step = if seen >= 3 && 2 * seen >= readings.len() { own_step } else { plan.step };
    let gaps: Vec<i64> = readings.windows(2).map(|pair| pair[1].time - pair[0].time).collect();
    let mut lengths = Vec::with_capacity(readings.len());
    lengths.extend(plan.stamps_at_end.then_some(step));
    for same in gaps.chunk_by(|a, b| a == b) {
        let unbroken = 2 * same[0] <= 3 * step || same.len() >= NEW_STEP;
        lengths.extend(std::iter::repeat_n(if unbroken { same[0] } else { step }, same.len()));
    }
    lengths.push(step);
    // A day's or a month's volume belongs to its date, whatever the hour at which it was sent.
    // One that ends a month belongs to the month that holds most of it.
    let monthly = cell >= 28 * DAY;
    let home = |reading: &Reading| {
        let back = if !plan.stamps_at_end {
            0
        } else if monthly {
            step / 2
        } else {
            1
        };
        plan.edges
            .partition_point(|&edge| edge <= reading.time - back)
            .clamp(1, plan.edges.len() - 1)
    };
    // Bills that drift through the calendar would leave one month empty and another with two.
    let drifting = monthly && readings.windows(2).any(|pair| home(&pair[0]) == home(&pair[1]));
    let dated = 6 * cell >= 5 * DAY && (2 * cell..=9 * cell / 2).contains(&(3 * step)) && !drifting;
    let least_code = least_fault_code(readings);

    let span = |(reading, length): (&Reading, i64)| {
        let (mut start, mut end) = match i64::from(reading.duration) {
            0 if plan.stamps_at_end => (reading.time - length, reading.time),
            0 => (reading.time, reading.time + length),
            duration => (reading.time, reading.time + duration),
        };
        if dated && reading.duration == 0 {
            let after = home(reading);
            (start, end) = (plan.edges[after - 1], plan.edges[after]);
        }
        let mut volume =
            if kind == Kind::Flow { reading.value * (end - start) as f64 } else { reading.value };
        if reading.value >= least_code && FAULT_CODES.contains(&reading.value) {
            events.add(EventKind::FaultCode, start, end, 1, reading.value);
            volume = f64::NAN;
        } else if volume < 0.0 {
            events.add(EventKind::Backflow, start, end, 1, -volume);
            volume = f64::NAN;
        }
        // The grid is cut to the usual step, and a slower meter's last volume must still fit on it.
        let (first, last) = (plan.edges[0], plan.edges[plan.edges.len() - 1]);
        let estimated = reading.estimated || 4 * (end - start) > 7 * cell;
        Span {
            start: start.clamp(first, last - 1),
            end: end.clamp(first + 1, last),
            volume,
            estimated,
        }
    };
    readings.iter().zip(lengths).map(span).collect()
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
