//! Water that is lost slowly: use that never stops.
//!
//! Estimated and missing hours neither raise nor clear a leak.

use std::ops::Range;

use super::meter::Meter;
use super::{DAY_HOURS, Kind, Stretch, Thresholds, floors, lows, spells};
use crate::gappy::{Total, known, mean, median};
use crate::mask::Mask;

/// A meter with a smaller share of measured hours has too few nights to show a leak by the hour.
pub const LEAST_HOURLY_SHARE: f64 = 0.1;
/// Use in fewer may be someone who cannot sleep.
const LEAST_NIGHT_HOURS: f64 = 3.0;
/// A smaller part of a register's step is a neighbouring hour's, so the meter did stop.
const WHOLE_STEP: f64 = 0.9;
/// A register with a finer step misses only drips.
const FINE_LITRES: f64 = 3.0;
/// The window in which a leak that ticks most slowly still has a tick.
const QUIET_HOURS: usize = 6;
/// In hours. A lower flow that lasts longer is a smaller leak.
const LONGEST_FRINGE: usize = 72;
/// They give the rate of a leak that still runs.
const RECENT_DAYS: usize = 3;

/// How a leak of less than a step an hour shows: the register ticks on through the nights.
struct Ticking {
    /// In hours.
    longest_pause: usize,
    /// Of the mean use, that the quietest hours of a usual day keep. A home's keep a tenth.
    least_share: f64,
    least_days: usize,
}

/// The longer the pauses, the more the leak must outweigh the use.
const TICKINGS: [Ticking; 2] = [
    Ticking { longest_pause: 5, least_share: 0.5, least_days: 3 },
    Ticking { longest_pause: 2, least_share: 0.25, least_days: 5 },
];

pub(super) fn find(meter: &Meter, limits: Thresholds) -> Vec<Stretch> {
    let column_hours = meter.days.calendar.column_hours;
    let is_hourly = column_hours == 1.0;
    let mut found = if is_hourly { by_the_hour(meter, limits.leak_hours) } else { Vec::new() };
    let lacks_hours =
        (meter.is_exact.count() as f64) < LEAST_HOURLY_SHARE * meter.is_known.count() as f64;
    if column_hours <= DAY_HOURS as f64 && (lacks_hours || !is_hourly) {
        found.extend(floors::find(meter));
    }
    found.retain(|leak| leak.rate >= limits.leak_rate);
    found
}

fn by_the_hour(meter: &Meter, least_hours: f64) -> Vec<Stretch> {
    let shared = |a: &Stretch, b: &Stretch| {
        (a.columns.start.max(b.columns.start)..a.columns.end.min(b.columns.end)).len()
    };
    let mut found = in_every_hour(meter, least_hours.max(1.0));
    let mean_use = Total::of(&meter.exact, meter.level).mean();
    for leak in
        TICKINGS.iter().flat_map(|ticking| ticking_on(meter, ticking, mean_use, least_hours))
    {
        // The hours with a tick are pieces of this leak, unless they are most of it.
        let pieces = found.iter().filter(|other| shared(other, &leak) > 0);
        if 2 * pieces.map(|piece| piece.columns.len()).sum::<usize>() < leak.columns.len() {
            found.retain(|other| shared(other, &leak) == 0);
            found.push(leak);
        }
    }
    for leak in spells::find(meter) {
        if leak.volume >= leak.rate * least_hours {
            found.retain(|other| 2 * shared(other, &leak) <= other.columns.len());
            found.push(leak);
        }
    }
    found.sort_by_key(|leak| (leak.columns.start, leak.columns.end));
    found
}

fn in_every_hour(meter: &Meter, least_hours: f64) -> Vec<Stretch> {
    let is_idle = Mask::of(&meter.exact, meter.level, |volume| volume == 0.0);
    let runs = meter.long_runs(&is_idle, false, least_hours).into_iter();
    runs.filter_map(|run| leak_in(meter, run, least_hours)).collect()
}

/// The leak in a run without an idle hour, if it is one.
fn leak_in(meter: &Meter, run: Range<usize>, least_hours: f64) -> Option<Stretch> {
    let ongoing = run.end == meter.width();
    let hours: Vec<usize> = run.filter(|&column| meter.exact[column] > 0.0).collect();
    // Days of use between nights that were not read say nothing.
    let n_at_night = hours.iter().filter(|&&column| meter.days.calendar.at_night[column]).count();
    let n_due = LEAST_NIGHT_HOURS.max(hours.len() as f64 * meter.days.night_share / 2.0);
    let lacks_nights = least_hours >= DAY_HOURS as f64 && (n_at_night as f64) < n_due;
    if (hours.len() as f64) < least_hours || lacks_nights {
        return None;
    }
    let values: Vec<f64> = hours.iter().map(|&column| meter.exact[column]).collect();
    let rate = usual_lowest(&values);
    if rate < WHOLE_STEP * meter.step {
        return None;
    }
    let within = without_fringes(&values, rate);
    let hours = if within.len() as f64 >= least_hours { &hours[within] } else { &hours[..] };
    let columns = hours[0]..hours[hours.len() - 1] + 1;
    let daily_lows = lows(&known(&meter.exact[columns.clone()]), DAY_HOURS);
    let recent = &daily_lows[daily_lows.len().saturating_sub(RECENT_DAYS)..];
    Some(Stretch {
        rate: if ongoing { median(recent) } else { rate },
        volume: mean(&daily_lows) * columns.len() as f64,
        ..Stretch::new(Kind::Leak, columns, ongoing)
    })
}

/// Leaves out the ordinary use just before and after a leak, as far as it has an hour below half
/// the leak's rate.
fn without_fringes(values: &[f64], rate: f64) -> Range<usize> {
    let reach = LONGEST_FRINGE.min(values.len() / 3);
    let is_low = |place: &usize| values[*place] < rate / 2.0;
    let start = (0..reach).rfind(is_low).map_or(0, |place| place + 1);
    let stop = (values.len() - reach..values.len()).find(is_low).unwrap_or(values.len());
    start..stop
}

/// The lowest value of a usual day, so that ordinary use just before or after does not count.
fn usual_lowest(values: &[f64]) -> f64 {
    median(&lows(values, DAY_HOURS))
}

fn ticking_on(meter: &Meter, ticking: &Ticking, mean_use: f64, least_hours: f64) -> Vec<Stretch> {
    // The quietest hours hold less than a step each, so a leak can be their share only of a coarse register.
    let finest = meter.litres.map_or(0.0, |litres| FINE_LITRES / litres);
    let is_coarse = meter.step > ticking.least_share * mean_use && meter.step >= finest;
    if !is_coarse {
        return Vec::new();
    }
    let least_hours = least_hours.max((DAY_HOURS * ticking.least_days) as f64);
    let has_tick = Mask::of(&meter.exact, meter.level, |volume| volume > 0.0);
    let end = std::iter::once(meter.width()..meter.width());
    let mut found = Vec::new();
    let mut start = 0;
    for pause in has_tick.long_runs(false, ticking.longest_pause + 1).chain(end) {
        if meter.hours(&(start..pause.start)) >= least_hours {
            found.extend(ticking_leak_in(meter, start..pause.start, ticking.least_share));
        }
        start = pause.end;
    }
    found
}

fn ticking_leak_in(meter: &Meter, columns: Range<usize>, least_share: f64) -> Option<Stretch> {
    let values = &meter.exact[columns.clone()];
    let known_mean = |values: &[f64]| Total::of(values, meter.level).mean();
    let least = least_share * known_mean(values);
    let windows: Vec<f64> = values.windows(QUIET_HOURS).map(known_mean).collect();
    // The lowest of many windows is too low for a rate, by the luck of where the ticks fall.
    let nights = columns.clone().filter(|&column| meter.days.calendar.at_night[column]);
    let rate = known_mean(&Vec::from_iter(nights.map(|column| meter.exact[column])));
    let is_leak = usual_lowest(&windows) >= least && (least..meter.step).contains(&rate);
    let ongoing = columns.end == meter.width();
    is_leak.then(|| Stretch {
        rate,
        volume: rate * columns.len() as f64,
        ..Stretch::new(Kind::Leak, columns, ongoing)
    })
}
