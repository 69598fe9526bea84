//! One meter's values in time order, each time once.

use super::events::{EventKind, Events};
use super::ledger::{Entry, Ledger};
use super::packing::Account;
use crate::Result;
use crate::error::require;

/// What [`is_time`] asks, in the words of an error.
pub(super) const WITHIN_RANGE: &str = "lie within 2^40 seconds of 0";

/// Whether seconds are few enough for sums and small multiples of them to fit an `i64`.
/// That leaves 34,000 years on either side.
pub(super) fn is_time(seconds: i64) -> bool {
    seconds.unsigned_abs() <= 1 << 40
}

/// A stamp that is set aside stays below this with its seconds, and no other is near it.
const SET_ASIDE_BELOW: i64 = i64::MIN / 2;

/// What each stamp code means. All slices have one entry a code.
#[derive(Debug, Clone, Copy)]
pub struct Clock<'a> {
    /// The time, or the first one if the local clock shows it twice. `i64::MIN` sets a stamp aside.
    pub times: &'a [i64],
    /// Seconds to the second time at which the local clock shows it; 0 if it shows it once, and
    /// negative if it skips it.
    pub folds: &'a [i32],
    /// Seconds to add for a meter whose clock ignores summer time.
    pub summer: &'a [i32],
    /// Seconds for which the value holds, or 0 if the source does not say.
    pub durations: &'a [i32],
    /// Times are rounded to multiples of the first number if they lie within the second of one.
    /// 0 rounds nothing.
    pub rounding: (i64, i64),
}

impl Clock<'_> {
    pub(super) fn check(&self, ledger: &Ledger) -> Result<()> {
        let lengths = [self.times.len(), self.folds.len(), self.summer.len(), self.durations.len()];
        let explained = lengths.iter().all(|&length| length >= ledger.n_stamps());
        require(explained, "the clock", "explain each stamp of the ledger")?;
        let sound = |&time: &i64| time == i64::MIN || is_time(time);
        require(self.times.iter().all(sound), "the clock's times", WITHIN_RANGE)?;
        require(
            self.durations.iter().all(|&seconds| seconds >= 0),
            "durations",
            "not be negative",
        )?;
        require(is_time(self.rounding.0), "the rounding", WITHIN_RANGE)
    }
}

/// What to do with different values under one stamp.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    /// Trust none of them.
    Missing,
    /// Add the different values up.
    Sum,
    /// Keep the one that came last.
    Last,
    /// Add all up, equal ones too: each is a pulse or a draw of its own.
    All,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    pub time: i64,
    /// NaN after a conflict.
    pub value: f64,
    pub duration: i32,
    pub estimated: bool,
}

pub(super) fn series(
    account: &Account,
    clock: &Clock,
    is_register: bool,
    repeats: Repeats,
    events: &mut Events,
) -> Vec<Reading> {
    let entries = || account.entries().filter(|entry| clock.times[entry.code] != i64::MIN);
    let reading = |Entry { code, seconds, value, estimated }| Reading {
        time: clock.times[code] + seconds,
        value,
        duration: clock.durations[code],
        estimated,
    };
    let mut readings: Vec<Reading> = account.entries().map(reading).collect();
    if !readings.iter().fold(true, |all, reading| all & (reading.time > SET_ASIDE_BELOW)) {
        readings.retain(|reading| reading.time > SET_ASIDE_BELOW);
    }
    let mut folded = Vec::new();
    let mut skipped = None;
    for (index, entry) in entries().enumerate() {
        match clock.folds[entry.code] {
            0 => {}
            fold @ 1.. => folded.push((index, fold)),
            _ => skipped = Some(readings[index].time),
        }
    }
    if !unfold(&mut readings, folded, is_register)
        && let Some(time) = skipped
    {
        events.add(EventKind::FixedClock, time, time, 1, f64::NAN);
        for (reading, entry) in readings.iter_mut().zip(entries()) {
            reading.time += i64::from(clock.summer[entry.code]);
        }
    }
    if let (size @ 1.., tolerance) = clock.rounding {
        for reading in &mut readings {
            let off = (reading.time + size / 2).rem_euclid(size) - size / 2;
            reading.time -= if off.abs() <= tolerance { off } else { 0 };
        }
    }
    if !readings.is_sorted_by(|a, b| a.time < b.time) {
        readings.sort_by_key(|reading| reading.time);
        readings = readings
            .chunk_by(|a, b| a.time == b.time)
            .map(|same| settle(same, repeats, events))
            .collect();
    }
    readings
}

/// Moves the readings that belong to the second pass of a repeated hour, and says if there were any.
fn unfold(readings: &mut [Reading], mut folded: Vec<(usize, i32)>, is_register: bool) -> bool {
    if readings.first().map(|first| first.time) > readings.last().map(|last| last.time) {
        folded.reverse();
    }
    folded.sort_by_key(|&(index, _)| readings[index].time);
    let mut second = Vec::new();
    for hour in folded.chunk_by(|a, b| readings[b.0].time - readings[a.0].time < i64::from(a.1)) {
        // A register cannot be above a later stamp's value unless it was read in the second pass.
        let mut lowest_later = f64::INFINITY;
        for same in hour.chunk_by(|a, b| readings[a.0].time == readings[b.0].time).rev() {
            let value = |entry: &(usize, i32)| readings[entry.0].value;
            lowest_later = same.iter().map(value).fold(lowest_later, f64::min);
            let first = if is_register { lowest_later } else { value(&same[0]) };
            let known = second.len();
            second.extend(same.iter().filter(|entry| value(entry) != first));
            if second.len() == known {
                second.extend(&same[1..]);
            }
        }
    }
    second.iter().for_each(|&(index, fold): &(usize, i32)| readings[index].time += i64::from(fold));
    !second.is_empty()
}

fn settle(same: &[Reading], repeats: Repeats, events: &mut Events) -> Reading {
    let last = same[same.len() - 1];
    if same.len() == 1 {
        return last;
    }
    if repeats == Repeats::All {
        return Reading { value: same.iter().map(|reading| reading.value).sum(), ..last };
    }
    // A measurement supersedes an estimate that was sent in its place.
    let estimated = same.iter().all(|reading| reading.estimated);
    let trusted = || {
        same.iter().filter(|reading| reading.estimated == estimated).map(|reading| reading.value)
    };
    let mut values: Vec<f64> = trusted().collect();
    values.sort_by(f64::total_cmp);
    values.dedup_by(|a, b| (*a - *b).abs() <= 1e-12 * a.abs());
    if values.len() == 1 {
        events.add(EventKind::Repeat, last.time, last.time, same.len() - 1, f64::NAN);
        return Reading { value: values[0], estimated, ..last };
    }
    // A negative volume beside a smaller one is a correction that was booked on that date.
    if let [negative, own] = values[..]
        && repeats == Repeats::Missing
        && own > 0.0
        && negative < -2.0 * own
    {
        return Reading { value: negative + own, estimated, ..last };
    }
    events.add(
        EventKind::Conflict,
        last.time,
        last.time,
        same.len(),
        values[values.len() - 1] - values[0],
    );
    let value = match repeats {
        Repeats::Missing => f64::NAN,
        Repeats::Sum | Repeats::All => values.iter().sum(),
        Repeats::Last => trusted().next_back().unwrap_or(f64::NAN),
    };
    Reading { value, estimated, ..last }
}

/// The value at this share of the way through the sorted values, 0 if there are none.
pub(super) fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((last as f64 * share) as usize, f64::total_cmp).1
}
