//! From volumes, flows and counters to the stretch of time that each stands for.

use super::absent::{self, Absent};
use super::events::{EventKind, Events};
use super::gaps::is_gap;
use super::grid::{Kind, Plan};
use super::pace::{Pace, gaps_between, note_slow_stretches};
use super::series::{Reading, quantile};
use super::span::{Span, busy_volume, exceeds};
use super::{DAY, HOUR, corrections, counter};

/// Uneven samples of a flow are joined if they are no further apart than this, or than so many of
/// their usual gaps.
const LONGEST_JOIN: i64 = 6 * HOUR;
const MOST_GAPS_JOINED: i64 = 5;

pub(super) const LEAST_FAULT_CODE: f64 = 9999.0;
const FAULT_CODES: [f64; 9] = [
    LEAST_FAULT_CODE,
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
    if !values().any(|value| value >= LEAST_FAULT_CODE) {
        return f64::INFINITY;
    }
    20.0 * quantile(values().filter(|v| *v > 0.0 && !FAULT_CODES.contains(v)).collect(), 0.9)
}

pub(super) fn spans(
    mut readings: Vec<Reading>,
    kind: Kind,
    plan: &Plan,
    events: &mut Events,
) -> Vec<Span> {
    let are_zeros = plan.absent == Absent::Zero;
    if kind == Kind::Counter {
        let usual = Pace::of(&readings, &gaps_between(&readings)).usual;
        counter::to_volumes(&mut readings, usual.max(plan.step), are_zeros);
    }
    let gaps = gaps_between(&readings);
    let own = Pace { omits_zeros: are_zeros, ..Pace::of(&readings, &gaps) };
    let pace = own.or(plan.step, &gaps);
    let mut steps = pace.steps(&gaps);
    if are_zeros && plan.step < DAY / 2 {
        // A daily meter is stamped with its date. A row at the same hour of each day is a timer.
        let is_date = |time: i64| (time - plan.midnight + HOUR).rem_euclid(DAY) <= 2 * HOUR;
        for (step, reading) in steps.iter_mut().zip(&readings) {
            if *step >= DAY / 2 && !is_date(reading.time) {
                *step = plan.step;
            }
        }
    }
    let mut spans = own_spans(&readings, &gaps, &steps, pace.usual, plan);
    set_fault_codes_aside(&readings, &mut spans, events);
    if kind == Kind::Volume && spans.iter().any(|span| span.volume < 0.0) {
        let busy = busy_volume(&Vec::from_iter(spans.iter().map(|span| span.volume)));
        corrections::set_off(&mut spans, busy, pace.usual, EventKind::Correction, events);
    }
    for span in &mut spans {
        if kind == Kind::Flow {
            span.volume *= span.seconds() as f64;
        }
        if span.volume < 0.0 {
            events.add(EventKind::Backflow, span.start, span.end, 1, -span.volume);
            span.volume = f64::NAN;
        }
    }

    let is_certain = plan.absent_is_certain;
    match (kind, plan.absent) {
        (_, Absent::Zero) => {}
        (Kind::Counter, _) => absent::carry(&mut spans, true),
        (Kind::Volume, Absent::Carried) => absent::carry(&mut spans, is_certain),
        (_, Absent::Held) => absent::hold(&mut spans, kind == Kind::Flow, is_certain),
        (Kind::Flow, Absent::Sampled) => spans = joined(&readings, &spans, own.usual.max(1)),
        (Kind::Volume, _) if !is_certain && !pace.is_even => {
            absent::catch_up(&mut spans, pace.usual, events)
        }
        _ => {}
    }

    let (first, last) = plan.bounds();
    let cell = plan.cell();
    // A flow that is logged whenever it changes is known all the while.
    let is_known_throughout = kind == Kind::Flow && plan.absent == Absent::Held;
    for span in &mut spans {
        span.estimated |= exceeds(span.seconds(), cell) && !is_known_throughout;
        // Whatever reaches past the grid keeps its water.
        span.start = span.start.clamp(first, last - 1);
        span.end = span.end.clamp(first + 1, last);
    }
    if !is_known_throughout {
        let margins = |step| if plan.stamps_at_end { (step, 0) } else { (0, step) };
        note_slow_stretches(&readings, &steps, cell, margins, events);
    }
    if are_zeros { absent::with_zeros(&spans, (first, last), is_certain) } else { spans }
}

/// Gives each value one step of time, or the time that its row states.
fn own_spans(
    readings: &[Reading],
    gaps: &[i64],
    steps: &[i64],
    usual: i64,
    plan: &Plan,
) -> Vec<Span> {
    let lengths =
        gaps.iter().zip(steps).map(|(&gap, &step)| if is_gap(gap, step) { step } else { gap });
    let lengths: Vec<i64> = if plan.stamps_at_end {
        [*steps.first().unwrap_or(&usual)].into_iter().chain(lengths).collect()
    } else {
        lengths.chain([*steps.last().unwrap_or(&usual)]).collect()
    };
    // A day's or a month's volume belongs to its date, whatever the hour at which it was sent.
    // One that ends a month belongs to the month that holds most of it.
    let cell = plan.cell();
    let is_monthly = cell >= 28 * DAY;
    let back = match (plan.stamps_at_end, is_monthly) {
        (false, _) => 0,
        (true, false) => 1,
        (true, true) => usual / 2,
    };
    let home = |reading: &Reading| {
        let after = plan.edges.partition_point(|&edge| edge <= reading.time - back);
        after.clamp(1, plan.edges.len() - 1)
    };
    // Bills that drift through the calendar would leave one month empty and another with two.
    let drifts = is_monthly && readings.windows(2).any(|pair| home(&pair[0]) == home(&pair[1]));
    let has_dates = 6 * cell >= 5 * DAY && !drifts;
    let is_dated = |length: i64| {
        has_dates
            && [usual, length].iter().any(|step| (2 * cell..=9 * cell / 2).contains(&(3 * step)))
            && !exceeds(length, cell)
    };

    let span = |(reading, length): (&Reading, i64)| {
        let (start, end) = match i64::from(reading.duration) {
            0 if is_dated(length) => {
                let after = home(reading);
                (plan.edges[after - 1], plan.edges[after])
            }
            0 if plan.stamps_at_end => (reading.time - length, reading.time),
            0 => (reading.time, reading.time + length),
            duration => (reading.time, reading.time + duration),
        };
        Span { start, end, volume: reading.value, estimated: reading.estimated }
    };
    readings.iter().zip(lengths).map(span).collect()
}

fn set_fault_codes_aside(readings: &[Reading], spans: &mut [Span], events: &mut Events) {
    let least = least_fault_code(readings);
    for span in
        spans.iter_mut().filter(|span| span.volume >= least && FAULT_CODES.contains(&span.volume))
    {
        events.add(EventKind::FaultCode, span.start, span.end, 1, span.volume);
        span.volume = f64::NAN;
    }
}

/// Joins uneven samples of a flow by straight lines. One with a long gap after it keeps its own span.
fn joined(readings: &[Reading], samples: &[Span], usual: i64) -> Vec<Span> {
    let longest = LONGEST_JOIN.max(MOST_GAPS_JOINED * usual);
    let join = |index: usize| {
        let own = samples[index];
        let start = readings[index].time;
        match samples.get(index + 1).zip(readings.get(index + 1)) {
            Some((next, later)) if later.time - start <= longest && !next.volume.is_nan() => {
                let rate = (own.rate(1) + next.rate(1)) / 2.0;
                Span { start, end: later.time, volume: rate * (later.time - start) as f64, ..own }
            }
            _ => {
                let seconds = own.seconds().min(usual);
                Span { start, end: start + seconds, volume: own.rate(1) * seconds as f64, ..own }
            }
        }
    };
    (0..samples.len()).map(join).collect()
}
