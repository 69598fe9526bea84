//! A volume with its stretch of time, and what is ordinary among a meter's.

use super::series::quantile;

/// So many of a meter's highest rates may be faults, and say nothing of its use.
pub(super) const MOST_FAULTS: usize = 3;
/// Four rises in five stay within a busy one.
const BUSY_SHARE: f64 = 0.8;

/// A volume that passed between two times; NaN if it is not known.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub start: i64,
    pub end: i64,
    pub volume: f64,
    pub estimated: bool,
}

impl Span {
    /// A time without use.
    pub fn idle(start: i64, end: i64) -> Self {
        Self { start, end, volume: 0.0, estimated: false }
    }

    pub fn seconds(&self) -> i64 {
        self.end - self.start
    }

    /// The volume a second. Two readings in quick succession would show an absurd one, so a span
    /// counts as `step` long at least.
    pub fn rate(&self, step: i64) -> f64 {
        self.volume / self.seconds().max(step) as f64
    }
}

/// Whether a time is too long to be one step. Readings that come a little late stay below it.
pub(super) fn exceeds(seconds: i64, step: i64) -> bool {
    4 * seconds > 7 * step
}

/// A large ordinary volume. Those beside a negative one are left out: they may be its other half.
pub(super) fn busy_volume(volumes: &[f64]) -> f64 {
    let is_calm = |index: usize| {
        let around = &volumes[index.saturating_sub(1)..volumes.len().min(index + 2)];
        !around.iter().any(|&volume| volume < 0.0)
    };
    let ordinary = (0..volumes.len()).filter(|&index| volumes[index] > 0.0 && is_calm(index));
    quantile(ordinary.map(|index| volumes[index]).collect(), BUSY_SHARE)
}

/// The highest few of some rates, highest first, each with its position. Unused places hold 0.
pub(super) fn highest(
    rates: impl Iterator<Item = (usize, f64)>,
) -> [(usize, f64); MOST_FAULTS + 1] {
    let mut top = [(0, 0.0); MOST_FAULTS + 1];
    for (index, rate) in rates {
        if rate > top[MOST_FAULTS].1 {
            top[MOST_FAULTS] = (index, rate);
            top.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
    }
    top
}
