//! What becomes of the time for which a meter has no row.

use super::DAY;
use super::events::{EventKind, Events};
use super::leaps::catching_up;
use super::span::{MOST_FAULTS, Span, highest};

/// What an absent row means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Absent {
    /// Its volume is not known.
    Gap,
    /// No water was used.
    Zero,
    /// Its water is in the next row.
    Carried,
    /// The row before goes on: a flow holds until it changes, and a volume lasts until the next.
    Held,
    /// The rows are samples of a flow at uneven times, and it runs straight from each to the next.
    Sampled,
}

/// A home may be away for so long at either end of an export, and still be a customer.
const LONGEST_ABSENCE: i64 = 21 * DAY;
/// A hole that should hold so many of the meter's largest rows cannot be in an ordinary one.
const MANY_ROWS: f64 = 5.0;
/// A flow that stays exactly the same for longer than this, and than so many of its meter's other
/// longest spans, is a logger that is off.
const LONGEST_HOLD: i64 = DAY;
const MANY_HOLDS: f64 = 5.0;

/// The seconds between each span and the one before.
fn holes(spans: &[Span]) -> Vec<i64> {
    let later = spans.windows(2).map(|pair| (pair[1].start - pair[0].end).max(0));
    std::iter::once(0).chain(later).take(spans.len()).collect()
}

/// Lets a row that plainly holds the water of the hole before it begin there.
pub(super) fn catch_up(spans: &mut [Span], step: i64, events: &mut Events) {
    let holes = holes(spans);
    if holes.iter().all(|&hole| hole == 0) {
        return;
    }
    for index in catching_up(spans, &holes, step) {
        let span = &mut spans[index];
        span.start -= holes[index];
        events.add(EventKind::CatchUp, span.start, span.end, 1, span.volume);
    }
}

/// Lets each row begin where the one before it ends. Unless that `is_certain`, a long hole stays
/// if the next row plainly does not hold its water.
pub(super) fn carry(spans: &mut [Span], is_certain: bool) {
    let holes = holes(spans);
    let ordinary = || (0..spans.len()).filter(|&at| holes[at] == 0 && spans[at].volume >= 0.0);
    let largest = highest(ordinary().map(|at| (at, spans[at].volume)))[MOST_FAULTS].1;
    let seconds: i64 = ordinary().map(|at| spans[at].seconds()).sum();
    let rate = ordinary().map(|at| spans[at].volume).sum::<f64>() / seconds.max(1) as f64;
    for (span, hole) in spans.iter_mut().zip(holes) {
        let is_outage = rate * hole as f64 > MANY_ROWS * largest && span.volume <= largest;
        if is_certain || !is_outage {
            span.start -= hole;
        }
    }
}

/// Lets each row last until the next begins. Unless that `is_certain`, a flow that would stay the
/// same for far too long does not.
pub(super) fn hold(spans: &mut [Span], are_flows: bool, is_certain: bool) {
    let holes = holes(spans);
    let running = (1..spans.len()).filter(|&at| spans[at - 1].volume > 0.0);
    let usual = highest(running.map(|at| (at, holes[at] as f64)))[MOST_FAULTS].1;
    let longest = (MANY_HOLDS * usual).max(LONGEST_HOLD as f64);
    for (span, &hole) in spans.iter_mut().zip(holes.iter().skip(1)) {
        if are_flows {
            if !is_certain && span.volume > 0.0 && hole as f64 > longest {
                continue;
            }
            span.volume *= (span.seconds() + hole) as f64 / span.seconds() as f64;
        }
        span.end += hole;
    }
}

/// Moves each rise of a register into the last step before its reading.
pub(super) fn rise_at_last(spans: &mut [Span], step: i64) {
    for span in spans.iter_mut().filter(|span| span.volume >= 0.0) {
        span.start = span.start.max(span.end - step);
    }
}

/// Fills the holes with zeros, and the ends of the grid too if the meter was only away then.
pub(super) fn with_zeros(spans: &[Span], (first, last): (i64, i64), is_certain: bool) -> Vec<Span> {
    let longest = holes(spans).into_iter().fold(LONGEST_ABSENCE, i64::max);
    let is_absence = |seconds: i64| is_certain || seconds <= longest;
    let Some(earliest) = spans.first() else { return Vec::new() };
    let mut covered = if is_absence(earliest.start - first) { first } else { earliest.start };
    let mut filled = Vec::with_capacity(2 * spans.len() + 1);
    for &span in spans {
        if span.start > covered {
            filled.push(Span::idle(covered, span.start));
        }
        filled.push(span);
        covered = covered.max(span.end);
    }
    if last > covered && is_absence(last - covered) {
        filled.push(Span::idle(covered, last));
    }
    filled
}
