//! A meter that has slowed down for good.
//!
//! Here a day is a column where those are longer.

use super::meter::Meter;
use super::stoppages::IN_USE;
use super::{DAY_HOURS, Kind, Stretch, Thresholds, WEEK_DAYS};
use crate::gappy::{Total, count, known, mean, median, quantile};

/// Fewer bills show no level.
const FEWEST_DAYS: usize = 3;
/// Times `drop_share`, the share of its former mean at which a meter has all but stopped.
const NEXT_TO_NOTHING: f64 = 0.4;
/// One day of use weighs against a stop no more than so many idle days weigh for it.
const STRAY: f64 = 3.0;
/// Of the least days of a drop, the share on which the meter must have been used.
const USED_SINCE: f64 = 0.7;
/// The busy weeks since are compared with the quiet weeks before, which seasons seldom halve.
const BUSY_WEEK: f64 = 0.9;
const QUIET_WEEK: f64 = 0.2;
/// The weeks just after a drop may still hold the end of a garden's season, so the busy ones are
/// taken from the later half, or from so many.
const FEWEST_LATE_WEEKS: usize = 4;
/// Keeps the logarithm of a share of 0 finite.
const LEAST_SHARE: f64 = 1e-9;

struct Fall {
    first_day: usize,
    rate: f64,
}

pub(super) fn find(meter: &Meter, limits: Thresholds) -> Option<Stretch> {
    let days_each = (meter.days.calendar.column_hours / DAY_HOURS as f64).max(1.0);
    let least = ((limits.drop_days / days_each).ceil() as usize).max(FEWEST_DAYS);
    let Fall { first_day, rate } = near_stop(meter, least, limits.drop_share)
        .or_else(|| lower_level(&meter.daily, least, limits.drop_share, days_each))?;
    let start = meter.days.columns[first_day].start;
    Some(Stretch {
        rate,
        volume: rate * meter.hours_since(start),
        ..Stretch::new(Kind::Drop, start..meter.width(), true)
    })
}

/// A meter that was used on most days, and now counts next to nothing.
fn near_stop(meter: &Meter, least: usize, share: f64) -> Option<Fall> {
    let daily = &meter.daily;
    if daily.len() / 2 < least {
        return None;
    }
    let (earlier, latest) = daily.split_at(daily.len() - least);
    let bound = NEXT_TO_NOTHING * share * Total::of(earlier, meter.level).mean();
    let is_low = Total::of(latest, meter.level).mean() < bound;
    if !is_low {
        return None;
    }
    // The stretch to the end that lies furthest below the bound. A stray day of use does not cut it short.
    let mut first_day = daily.len() - 1;
    let mut below = 0.0;
    let mut furthest = f64::NEG_INFINITY;
    for (day, &rate) in daily.iter().enumerate().rev() {
        below += if rate.is_nan() { 0.0 } else { (bound - rate).max(-STRAY * bound) };
        if below > furthest {
            furthest = below;
            first_day = day;
        }
    }
    let before = known(&daily[..first_day]);
    let after = known(&daily[first_day..]);
    let share_in_use = count(&before, |rate| rate > bound) as f64 / before.len() as f64;
    let was_in_use = before.len() >= least && share_in_use >= IN_USE;
    let has_lasted = daily.len() - first_day >= least && 2 * after.len() >= least;
    let still_moves = after.iter().skip(1).any(|&rate| rate != 0.0);
    (was_in_use && has_lasted && still_moves)
        .then(|| Fall { first_day, rate: mean(&before) - mean(&after) })
}

/// Splits the days where the level changes most, and sees whether all after is far lower.
fn lower_level(daily: &[f64], least: usize, share: f64, days_each: f64) -> Option<Fall> {
    if daily.len() / 3 < least {
        return None;
    }
    let Split { first_day, fall } = best_split(daily, least)?;
    if fall <= -share.max(LEAST_SHARE).ln() || daily.len() - first_day < least {
        return None;
    }
    let before = weekly_means(&daily[..first_day], days_each);
    let after = weekly_means(&daily[first_day..], days_each);
    let n_late = (after.len() / 2).max(FEWEST_LATE_WEEKS);
    let late = &after[after.len().saturating_sub(n_late)..];
    let level = median(&after).max(quantile(late, BUSY_WEEK));
    (level < share * quantile(&before, QUIET_WEEK))
        .then(|| Fall { first_day, rate: median(&before) - median(&after) })
}

struct Split {
    first_day: usize,
    /// Of the mean logarithm.
    fall: f64,
}

/// Days without use are absences, or a stopped meter, and no sign of the level.
fn best_split(daily: &[f64], least: usize) -> Option<Split> {
    let used = daily.iter().enumerate().filter(|&(_, &rate)| rate > 0.0);
    let logs: Vec<(usize, f64)> = used.map(|(day, rate)| (day, rate.ln())).collect();
    let total: f64 = logs.iter().map(|(_, log)| log).sum();
    let mut best = None;
    let mut best_gain = f64::NEG_INFINITY;
    let mut sum = 0.0;
    for (index, &(day, log)) in logs.iter().enumerate() {
        sum += log;
        let n_before = (index + 1) as f64;
        let n_after = logs.len() as f64 - n_before;
        let fall = sum / n_before - (total - sum) / n_after;
        let gain = fall * (n_before * n_after).sqrt();
        let has_room = index + 1 >= 2 * least && n_after >= USED_SINCE * least as f64;
        if has_room && gain > best_gain {
            best_gain = gain;
            best = Some(Split { first_day: day + 1, fall });
        }
    }
    best
}

/// The means of the days with use, about seven at a time. There must be some.
fn weekly_means(daily: &[f64], days_each: f64) -> Vec<f64> {
    let used: Vec<f64> = daily.iter().copied().filter(|&rate| rate > 0.0).collect();
    let n_weeks = ((used.len() as f64 * (days_each / WEEK_DAYS as f64).min(1.0)) as usize).max(1);
    // The first weeks each take one of the days that are left over.
    let start = |week: usize| week * (used.len() / n_weeks) + week.min(used.len() % n_weeks);
    (0..n_weeks).map(|week| mean(&used[start(week)..start(week + 1)])).collect()
}
