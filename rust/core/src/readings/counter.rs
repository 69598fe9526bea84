//! Counts that begin again each day, week, month or year, as "use so far today" does.
//!
//! They are told from volumes and from registers by their falls, which keep to the calendar.

use super::gaps::is_gap;
use super::series::Reading;
use super::span::busy_volume;
use super::{DAY, HOUR};

/// A day, a week, a month, a quarter and a year.
const PERIODS: [i64; 5] = [DAY, 7 * DAY, 730 * HOUR, 2191 * HOUR, 8766 * HOUR];
/// A restart may be early or late by this part of its period, as months and clock changes make it.
const LEEWAY: i64 = 10;
/// A low count can hide a restart, and a missing row delay one, so not all need be on time.
const LEAST_SHARE_ON_TIME: f64 = 0.7;
/// Just after a restart, the count is within so many busy steps of 0.
const FRESH: f64 = 3.0;
/// With fewer restarts, all may be to 0 by chance.
const MANY_RESTARTS: usize = 5;

/// How a meter's count begins again. All is 0 if it does not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Restarts {
    /// How often it does.
    pub n_restarts: usize,
    /// How often the next value is 0.
    pub n_to_zero: usize,
    /// The time of one such next value, with no row absent before it if there is one.
    pub restart_time: i64,
}

/// The positions of the readings that are below half of the one before.
fn falls(readings: &[Reading]) -> Vec<usize> {
    (1..readings.len()).filter(|&at| 2.0 * readings[at].value < readings[at - 1].value).collect()
}

/// The period of the calendar to which some falls keep.
fn period_of(readings: &[Reading], falls: &[usize]) -> Option<i64> {
    let apart = || falls.windows(2).map(|pair| readings[pair[1]].time - readings[pair[0]].time);
    let least = (LEAST_SHARE_ON_TIME * apart().len() as f64).max(1.0);
    PERIODS.into_iter().find(|&period| {
        let off = |seconds: i64| ((seconds + period / 2) % period - period / 2).abs();
        let n_on_time = apart().filter(|&s| 2 * s > period && LEEWAY * off(s) <= period).count();
        let n_single = apart().filter(|&s| LEEWAY * (s - period).abs() <= period).count();
        n_on_time as f64 >= least && 3 * n_single >= n_on_time
    })
}

/// Whether the values are an even ramp, or the same again and again. No use is, so they are
/// somebody's example of volumes.
fn is_ramp(readings: &[Reading], falls: &[usize]) -> bool {
    let is_even = |three: &&[Reading]| {
        let rise = three[1].value - three[0].value;
        rise > 0.0 && (three[2].value - three[1].value - rise).abs() <= 1e-6 * rise
    };
    let n_even = readings.windows(3).filter(is_even).count();
    let top = |at: usize| readings[at - 1].value;
    10 * (n_even + 2 * falls.len() + 2) >= 9 * readings.len()
        || falls.iter().all(|&at| top(at) == top(falls[0]))
}

/// Whether most falls are undone in one step, as those of a register that goes offline are.
fn jumps_back(readings: &[Reading], falls: &[usize]) -> bool {
    let ends = falls.iter().skip(1).copied().chain([readings.len()]);
    let is_undone = |&(&at, end): &(&usize, usize)| {
        let fall = readings[at - 1].value - readings[at].value;
        readings[at..end].windows(2).any(|pair| pair[1].value - pair[0].value >= 0.9 * fall)
    };
    2 * falls.iter().zip(ends).filter(is_undone).count() >= falls.len()
}

impl Restarts {
    pub(super) fn of(readings: &[Reading], n_rises: usize, n_falls: usize) -> Self {
        // Volumes fall about as often as they rise.
        if n_falls < 2 || 2 * n_rises < 5 * n_falls {
            return Self::default();
        }
        let falls = falls(readings);
        let are_most = 5 * falls.len() >= 4 * n_falls;
        let keep_to_the_calendar = are_most && period_of(readings, &falls).is_some();
        if !keep_to_the_calendar || is_ramp(readings, &falls) || jumps_back(readings, &falls) {
            return Self::default();
        }
        let promptest = falls.iter().min_by_key(|&&at| readings[at].time - readings[at - 1].time);
        Self {
            n_restarts: falls.len(),
            n_to_zero: falls.iter().filter(|&&at| readings[at].value == 0.0).count(),
            restart_time: promptest.map_or(0, |&at| readings[at].time),
        }
    }
}

/// The times of the restarts that no fall shows, because the count was low or rows are absent.
fn hidden_restarts(readings: &[Reading], falls: &[usize]) -> Vec<i64> {
    let Some(period) = period_of(readings, falls) else { return Vec::new() };
    let mut times = Vec::new();
    for pair in falls.windows(2) {
        let (from, to) = (readings[pair[0]].time, readings[pair[1]].time);
        let n_periods = (to - from + period / 2) / period;
        times.extend((1..n_periods).map(|count| from + count * period));
    }
    times
}

/// Replaces each count by the water since the reading before, or by NaN where that is not known.
///
/// `are_zeros` says that absent rows had no use, so that no water passed unseen before a restart.
pub(super) fn to_volumes(readings: &mut Vec<Reading>, step: i64, are_zeros: bool) {
    readings.retain(|reading| !reading.value.is_nan());
    let counts = readings.clone();
    let changes: Vec<f64> = counts.windows(2).map(|pair| pair[1].value - pair[0].value).collect();
    let fresh = FRESH * busy_volume(&changes);
    let falls = falls(&counts);
    let hidden = hidden_restarts(&counts, &falls);
    // A count that is cleared before it is read never shows the water of its last step.
    let n_busy_ends = falls.iter().filter(|&&at| at > 1 && changes[at - 2] > 0.0).count();
    let hides_last_step = falls.len() >= MANY_RESTARTS
        && 2 * n_busy_ends > falls.len()
        && falls.iter().all(|&at| counts[at].value == 0.0);

    if let Some(first) = readings.first_mut()
        && (first.value == 0.0 || first.value > fresh)
    {
        first.value = f64::NAN;
    }
    for (reading, pair) in readings.iter_mut().skip(1).zip(counts.windows(2)) {
        let (from, to) = (pair[0], pair[1]);
        let next_hidden = hidden.get(hidden.partition_point(|&time| time <= from.time));
        let is_due = next_hidden.is_some_and(|&time| time <= to.time);
        let is_unseen = is_gap(to.time - from.time, step) && !are_zeros;
        // A small step back is no restart: its count would be a whole day's water over again.
        let is_restart =
            2.0 * to.value < from.value || (to.value <= fresh && (is_due || to.value < from.value));
        let goes_on = !(is_restart || is_due && is_unseen);
        reading.value = if goes_on {
            to.value - from.value
        } else if is_unseen || (hides_last_step && !are_zeros) {
            f64::NAN
        } else {
            to.value
        };
    }
}
