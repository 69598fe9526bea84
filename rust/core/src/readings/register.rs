//! From a register's readings to the volumes between them, inventing none.

use super::absent::{self, Absent};
use super::corrections::{self, SMALL_FALL};
use super::events::{EventKind, Events};
use super::grid::Plan;
use super::leaps;
use super::pace::{Pace, gaps_between, note_slow_stretches};
use super::series::Reading;
use super::span::{Span, busy_volume, exceeds};

/// A lasting move of more than this many busy steps is another meter.
const OTHER_METER: f64 = 50.0;
/// No more than so many busy steps pass in the step in which a register wraps.
const MOST_PAST_THE_TOP: f64 = 10.0;
/// A power of two with a decimal point, or a round number, is a top only if it is so many busy
/// steps, and is met more closely. There are many such, and a swap would come near one by chance.
const LEAST_ODD_TOP: f64 = 1000.0;
const MOST_PAST_AN_ODD_TOP: f64 = 4.0;
/// Nor does that step pass more than so many times the highest other.
const BEYOND_THE_HIGHEST: f64 = 1.5;
/// The widths in which loggers keep a count.
const BITS: [i32; 7] = [12, 15, 16, 20, 24, 31, 32];

pub(super) fn spans(mut readings: Vec<Reading>, plan: &Plan, events: &mut Events) -> Vec<Span> {
    readings.retain(|reading| !reading.value.is_nan());
    let cell = plan.cell();
    let gaps = gaps_between(&readings);
    let pace = Pace::of(&readings, &gaps);
    let step = if pace.is_steady { cell.max(pace.usual) } else { cell };
    let has_zeros = matches!(plan.absent, Absent::Zero | Absent::Held);
    if !has_zeros {
        note_slow_stretches(&readings, &pace.steps(&gaps), cell, |_| (0, 0), events);
    }

    let mut spans = if readings.is_sorted_by(|a, b| a.value <= b.value) {
        rises(&readings)
    } else {
        drop_offline(&mut readings, events);
        let busy = busy_volume(&Vec::from_iter(rises(&readings).iter().map(|span| span.volume)));
        readings = without_glitches(&readings, busy, events);
        let mut spans = rises(&readings);
        carry_over_the_top(&readings, &mut spans, busy, step, events);
        corrections::set_off(&mut spans, busy, step, EventKind::Glitch, events);
        set_falls_aside(&readings, &mut spans, busy, events);
        spans
    };
    leaps::thaw(&mut spans, step, events);
    leaps::drop_leaps(&readings, &mut spans, step, plan.litres, events);
    if has_zeros {
        absent::rise_at_last(&mut spans, pace.or(plan.step, &[]).usual);
    }
    for span in &mut spans {
        span.estimated |= exceeds(span.seconds(), cell);
    }
    if has_zeros {
        absent::with_zeros(&spans, plan.bounds(), plan.absent_is_certain)
    } else {
        spans
    }
}

/// The change from each reading to the next.
fn rises(readings: &[Reading]) -> Vec<Span> {
    let rise = |pair: &[Reading]| Span {
        start: pair[0].time,
        end: pair[1].time,
        volume: pair[1].value - pair[0].value,
        estimated: pair[0].estimated || pair[1].estimated,
    };
    readings.windows(2).map(rise).collect()
}

/// Removes runs of zeros after which the register goes on from where it was, or says no more.
fn drop_offline(readings: &mut Vec<Reading>, events: &mut Events) {
    let runs: Vec<&[Reading]> =
        readings.chunk_by(|a, b| (a.value == 0.0) == (b.value == 0.0)).collect();
    let mut kept: Vec<Reading> = Vec::with_capacity(readings.len());
    for (index, run) in runs.iter().enumerate() {
        let before = kept.last().map_or(0.0, |reading| reading.value);
        if run[0].value == 0.0
            && before > 0.0
            && runs.get(index + 1).is_none_or(|next| next[0].value >= 0.9 * before)
        {
            events.add(EventKind::Offline, run[0].time, run[run.len() - 1].time, run.len(), before);
        } else {
            kept.extend_from_slice(run);
        }
    }
    *readings = kept;
}

/// Removes readings that jump away from the register's course and jump back.
fn without_glitches(readings: &[Reading], busy: f64, events: &mut Events) -> Vec<Reading> {
    // Bounds the search for the other end of a glitch, and so the time that a hostile series takes.
    let mut budget = 64 * readings.len();
    let mut kept: Vec<Reading> = Vec::with_capacity(readings.len());
    let mut rest = readings;
    while let Some(&reading) = rest.first() {
        let fall = kept.last().map_or(0.0, |last| last.value - reading.value);
        if fall > SMALL_FALL * busy && budget > 0 {
            let halfway = reading.value + fall / 2.0;
            let high = kept.iter().rev().take_while(|earlier| earlier.value > halfway).count();
            let low = rest.iter().take_while(|later| later.value < halfway).count();
            budget = budget.saturating_sub(high + low);
            let from = kept.len() - high;
            let slack = (SMALL_FALL * busy).min(fall / 10.0);
            let jumped_up = from > 0 && kept[from - 1].value <= reading.value + slack;
            let jumps_back =
                rest.get(low).is_some_and(|back| back.value >= reading.value + fall - slack);
            // Between two glitches the true course looks like one too. The course is the longer.
            if jumped_up && !(jumps_back && low < high && from < high) {
                events.add(
                    EventKind::Glitch,
                    kept[from].time,
                    kept[kept.len() - 1].time,
                    high,
                    fall,
                );
                kept.truncate(from);
                continue;
            }
            if jumps_back {
                events.add(EventKind::Glitch, reading.time, rest[low - 1].time, low, fall);
                rest = &rest[low..];
                continue;
            }
        }
        kept.push(reading);
        rest = &rest[1..];
    }
    kept
}

/// The counts near `size` at which a register may begin again, the likeliest first, each with the
/// most busy steps that may pass in the step in which it does.
fn tops(size: f64, busy: f64) -> impl Iterator<Item = (f64, f64)> {
    let power = 10f64.powf(size.log10().floor());
    let binary = BITS.map(|bits| 2f64.powi(bits));
    let plain = [10.0 * power].into_iter().chain(binary);
    let scales = [0.1, 0.01, 0.001, 10.0, 100.0, 1000.0];
    let scaled = scales.into_iter().flat_map(move |scale| binary.map(|top| scale * top));
    let odd = scaled.chain([(size / power).ceil() * power]);
    let odd = odd.filter(move |&top| top >= LEAST_ODD_TOP * busy);
    plain.map(|top| (top, MOST_PAST_THE_TOP)).chain(odd.map(|top| (top, MOST_PAST_AN_ODD_TOP)))
}

/// Turns each fall by which the register passed its highest number into the rise that it is.
fn carry_over_the_top(
    readings: &[Reading],
    spans: &mut [Span],
    busy: f64,
    step: i64,
    events: &mut Events,
) {
    // A new meter in place of one that was near its top must not be booked with all up to it.
    let highest_rate = spans.iter().map(|span| span.rate(step)).fold(0.0, f64::max);
    for (span, pair) in
        spans.iter_mut().zip(readings.windows(2)).filter(|(span, _)| span.volume < 0.0)
    {
        let (from, to) = (pair[0].value, pair[1].value);
        let fall = -span.volume;
        let busy = busy * (span.seconds() as f64 / step as f64).max(1.0);
        let ever = BEYOND_THE_HIGHEST * highest_rate * span.seconds().max(step) as f64;
        let is_top = |&(top, n_busy): &(f64, f64)| {
            let most = (n_busy * busy).min(ever).min(fall / 5.0).max(fall * 1e-5);
            // A count with a sign wraps from half its top to as far below 0.
            let highest = if to < 0.0 { top / 2.0 } else { top };
            from < highest && (0.0..=most).contains(&(top - fall))
        };
        if let Some((top, _)) = tops(fall.max(from), busy).find(is_top) {
            events.add(EventKind::Rollover, span.start, span.end, 1, fall);
            span.volume = top - fall;
        }
    }
}

/// Leaves each fall unknown, as water that flowed back or as another meter.
fn set_falls_aside(readings: &[Reading], spans: &mut [Span], busy: f64, events: &mut Events) {
    // Water that flowed back passes the meter a second time, and must not count twice.
    let mut owed: f64 = 0.0;
    for (span, pair) in spans.iter_mut().zip(readings.windows(2)) {
        if span.volume < 0.0 {
            let (from, to) = (pair[0].value, pair[1].value);
            let fall = -span.volume;
            let is_same_meter = to > from / 2.0 && fall <= (OTHER_METER * busy).max(from * 1e-4);
            let kind = if is_same_meter { EventKind::Backflow } else { EventKind::Swap };
            events.add(kind, span.start, span.end, 1, fall);
            owed =
                if is_same_meter && owed + fall <= SMALL_FALL * busy { owed + fall } else { 0.0 };
            span.volume = f64::NAN;
        } else if owed > 0.0 && span.volume > 0.0 {
            let repaid = owed.min(span.volume);
            span.volume -= repaid;
            span.estimated = true;
            owed -= repaid;
        }
    }
}
