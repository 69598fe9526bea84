//! A negative volume and its reversal: an amount that was booked wrongly, and then put right.
//!
//! Leaving out only the negative half would make water of the other.

use super::events::{EventKind, Events};
use super::span::Span;

/// A fall of at most this many busy steps may well be water flowing back.
pub(super) const SMALL_FALL: f64 = 3.0;
/// A fall below this many is never worth a correction.
const LEAST_CORRECTION: f64 = 0.25;
/// A register's fall below this many is made good by its next rises.
const LEAST_DIP: f64 = 1.0;
/// The other half is more than so many busy steps, and one for each further step that it spans.
/// A smaller one would not be told from use.
const UNUSUAL: f64 = 2.0;
/// How many spans away the other half of a small fall is looked for, and that of a large one.
const NEAR: usize = 4;
const FAR: usize = 1000;
/// What is left of the two is their own use, which is at most so many busy steps.
const MOST_LEFT_OF_SMALL: f64 = 3.0;
const MOST_LEFT_OF_LARGE: f64 = 10.0;
/// The two halves may differ by this share, as when each is rounded.
const SLACK: f64 = 0.02;

/// Sets each negative volume against the nearest that is too large by as much. Both then hold
/// half of what is left, as an estimate. `busy` is a large ordinary volume of one `step`.
pub(super) fn set_off(
    spans: &mut [Span],
    busy: f64,
    step: i64,
    kind: EventKind,
    events: &mut Events,
) {
    let least = if kind == EventKind::Glitch { LEAST_DIP } else { LEAST_CORRECTION };
    // Bounds the time that a series with a fall in every other row takes.
    let mut budget = 2 * FAR + 64 * spans.len();
    for index in 0..spans.len() {
        let fall = -spans[index].volume;
        if fall.is_nan() || fall <= least * busy {
            continue;
        }
        let is_large = fall > SMALL_FALL * busy && budget > 0;
        let (reach, most_left) =
            if is_large { (FAR, MOST_LEFT_OF_LARGE) } else { (NEAR, MOST_LEFT_OF_SMALL) };
        let is_other_half = |&other: &usize| {
            let n_steps = (spans[other].seconds() as f64 / step as f64).max(1.0);
            let left = spans[other].volume - fall;
            // What is left is the use of both spans.
            let n_own_steps = (spans[index].seconds() as f64 / step as f64).max(n_steps);
            spans[other].volume > (UNUSUAL + n_steps - 1.0) * busy
                && left >= -SLACK * fall
                && left <= (most_left * busy * n_own_steps).max(SLACK * fall)
        };
        let around = (1..=reach.min(spans.len()))
            .flat_map(|apart| [index.checked_add(apart), index.checked_sub(apart)]);
        let found = around.flatten().filter(|&other| other < spans.len()).find(is_other_half);
        budget = budget.saturating_sub(found.map_or(reach, |other| other.abs_diff(index)));
        let Some(other) = found else { continue };
        let left = (spans[other].volume - fall).max(0.0);
        for half in [index, other] {
            spans[half].volume = left / 2.0;
            spans[half].estimated = true;
        }
        events.add(kind, spans[index.min(other)].start, spans[index.max(other)].end, 2, fall);
    }
}
