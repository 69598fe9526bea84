//! Water that is lost fast: flow far above all that the meter usually passes.

use std::ops::Range;

use fearless_simd::dispatch;

use super::meter::Meter;
use super::{DAY_HOURS, Kind, Stretch, Thresholds};
use crate::gappy::{at_rank, mean, median, quantile};
use crate::mask::Mask;

/// Showers, machines and most gardens are done sooner.
const SUSTAINED_HOURS: f64 = 3.0;
/// Hours that each pass this share of the meter's usual day are a burst, though its peaks may be as high.
const SHARE_OF_A_DAY: f64 = 0.4;
/// An hour or two may be a pool, so they must be so many times as far out.
const BRIEF_FACTOR: f64 = 2.0;
/// Keeps a factor of 0 from making NaN of an infinite bound.
const LEAST_FACTOR: f64 = 1e-9;
/// Of use. Fewer do not show what a busy day is.
const FEWEST_DAYS: usize = 5;
const BUSY_SHARE: f64 = 0.9;
/// The highest days are left out, so that in a short file a burst does not hide itself.
const DAYS_LEFT_OUT: usize = 2;
/// Ordinary use just before or after may pass half the bound too. It stays below this part of the
/// burst's upper quartile.
const WEAK_PART: f64 = 3.0;

pub(super) fn find(meter: &Meter, limits: Thresholds) -> Vec<Stretch> {
    let rates = &meter.all_rates[..];
    let factor = limits.burst_factor.max(LEAST_FACTOR);
    let peaks = meter.peaks(rates);
    let busy_peak = busy(&peaks).unwrap_or(f64::INFINITY);
    let brief_bound = (BRIEF_FACTOR * factor * busy_peak).max(limits.burst_rate);

    let n_sustained = ((SUSTAINED_HOURS / meter.days.calendar.column_hours) as usize).max(1);
    let sustained = kept_up(meter, n_sustained);
    let sustained_peaks = meter.peaks(&sustained);
    let mut bound = brief_bound;
    if n_sustained > 1 {
        let usual_day = DAY_HOURS as f64 * mean(&in_use(&meter.daily));
        let by_own_days = factor * busy(&sustained_peaks).unwrap_or(busy_peak);
        let by_size = (SHARE_OF_A_DAY * usual_day).min(factor * busy_peak);
        bound = by_own_days.max(by_size).max(limits.burst_rate);
    }
    let proves = |(&kept_up, &rate): (&f64, &f64)| kept_up > bound || rate > brief_bound;
    if !sustained_peaks.iter().zip(&peaks).any(proves) {
        return Vec::new();
    }
    // It lasts for as long as the flow stays above half its bound.
    let is_high = Mask::of(rates, meter.level, |rate| rate > bound / 2.0);
    let is_proven =
        |run: &Range<usize>| sustained[run.clone()].iter().zip(&rates[run.clone()]).any(proves);
    is_high.runs().filter(is_proven).map(|run| measured(meter, run)).collect()
}

/// The rate that is kept up for so many columns from each one on. A gap among them gives NaN.
fn kept_up(meter: &Meter, n_columns: usize) -> Vec<f64> {
    let mut lowest = meter.all_rates.to_vec();
    for later in 1..n_columns {
        let rates = meter.all_rates.get(later..).unwrap_or_default();
        dispatch!(meter.level, _simd => for (lowest, &rate) in lowest.iter_mut().zip(rates) {
            *lowest = if rate < *lowest || rate.is_nan() { rate } else { *lowest };
        });
        lowest[rates.len()..].fill(0.0);
    }
    lowest
}

fn in_use(days: &[f64]) -> Vec<f64> {
    days.iter().copied().filter(|&day| day > 0.0).collect()
}

/// What nine days of use in ten stay within, unless they are too few to tell.
fn busy(peaks: &[f64]) -> Option<f64> {
    let mut used = in_use(peaks);
    if used.len() < FEWEST_DAYS {
        return None;
    }
    let last = used.len() - DAYS_LEFT_OUT - 1;
    Some(at_rank(&mut used, BUSY_SHARE * last as f64))
}

fn measured(meter: &Meter, run: Range<usize>) -> Stretch {
    let rates = &meter.all_rates;
    let least = quantile(&rates[run.clone()], 0.75) / WEAK_PART;
    let is_strong = |column: &usize| rates[*column] >= least;
    let start = run.clone().find(is_strong).unwrap_or(run.start);
    let stop = run.clone().rfind(is_strong).map_or(run.end, |last| last + 1);
    let excess: Vec<f64> =
        rates[start..stop].iter().map(|rate| rate - meter.usual_rate()).collect();
    let volumes =
        excess.iter().zip(&meter.days.durations[start..]).map(|(rate, hours)| rate * hours);
    let is_last = meter.hours_since(stop) <= DAY_HOURS as f64
        && rates[stop..].iter().all(|rate| rate.is_nan());
    Stretch {
        rate: median(&excess),
        volume: volumes.sum(),
        ..Stretch::new(Kind::Burst, start..stop, is_last)
    }
}
