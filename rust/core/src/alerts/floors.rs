//! A leak in daily readings: a floor that the meter used to go below.
//!
//! People who move in and gardens raise the floor too, but they also make the days differ more. A
//! leak adds the same to each day.

use super::meter::Meter;
use super::{Kind, Stretch, WEEK_DAYS, lows};
use crate::gappy::{count, known, mean, median, quantile};

/// The past against which a floor is judged.
const WEEKS_BEFORE: usize = 8;
const DAYS_BEFORE: usize = WEEKS_BEFORE * WEEK_DAYS;
const FEWEST_DAYS_BEFORE: usize = 21;
/// A floor must outlast a week of guests.
const FEWEST_DAYS: usize = 10;
/// The floor must be so many times the usual week's lowest day.
const LEAST_FACTOR: f64 = 2.0;
/// It must have risen by this share of the mean day.
const LEAST_SHARE: f64 = 0.2;
/// It must be so many times the lowest day of every week before.
const MARGIN_OVER_WEEKS: f64 = 1.25;
/// Homes' floors wander. So the leak must stand alone, to within this share, on so many days and on
/// one in so many, such as weekends.
const FLAT: f64 = 0.06;
const FEWEST_FLAT_DAYS: f64 = 5.0;
const DAYS_FOR_A_FLAT_ONE: f64 = 5.0;
/// Or else it must pass this quantile of the days before.
const BUSY: f64 = 0.8;
/// The days may differ by the first factor more than before, and by this share of the leak, as
/// pressure varies.
const MOST_WIDENING: f64 = 1.3;
const WIDENING_BY_THE_LEAK: f64 = 0.2;
/// How much days differ is the distance between these quantiles.
const SPREAD: [f64; 2] = [0.15, 0.85];

pub(super) fn find(meter: &Meter) -> Vec<Stretch> {
    // A register's estimated days hold their true water.
    let by_day = meter.days.by_column.sums(&meter.all_rates, meter.level);
    let daily: Vec<f64> = by_day.sums.iter().zip(&by_day.weights).map(|(sum, n)| sum / n).collect();
    if daily.len() < FEWEST_DAYS_BEFORE + FEWEST_DAYS {
        return Vec::new();
    }
    let floors = Floors::of(&daily);
    let mut found = Vec::new();
    let mut end = 0;
    for day in FEWEST_DAYS_BEFORE..floors.coming.len() {
        if day >= end
            && floors.is_raised(day)
            && let Some(Floor { stop, rate }) = floor_from(&daily, &meter.daily, day)
        {
            end = stop;
            let columns = meter.days.columns[day].start..meter.days.columns[stop - 1].end;
            let ongoing = daily[stop..].iter().all(|day| day.is_nan());
            found.push(Stretch {
                rate,
                volume: rate * meter.hours(&columns),
                ..Stretch::new(Kind::Leak, columns, ongoing)
            });
        }
    }
    found
}

/// The lowest days around each day.
struct Floors<'a> {
    daily: &'a [f64],
    /// Of the week that ends on it.
    last_week: Vec<f64>,
    /// Of the [`FEWEST_DAYS`] that begin with it.
    coming: Vec<f64>,
}

impl<'a> Floors<'a> {
    fn of(daily: &'a [f64]) -> Self {
        let lowest = |days: &[f64]| days.iter().copied().fold(f64::NAN, f64::min);
        let mut last_week = vec![f64::NAN; WEEK_DAYS - 1];
        last_week.extend(daily.windows(WEEK_DAYS).map(lowest));
        Self { daily, last_week, coming: daily.windows(FEWEST_DAYS).map(lowest).collect() }
    }

    /// Whether the floor first passes one of its bounds on this day, and is above every week before.
    fn is_raised(&self, day: usize) -> bool {
        let weeks =
            (1..DAYS_BEFORE).step_by(WEEK_DAYS).map(|ago| self.last_week[day.saturating_sub(ago)]);
        self.coming[day] > MARGIN_OVER_WEEKS * weeks.fold(0.0, f64::max)
            && self
                .passes(day)
                .into_iter()
                .zip(self.passes(day - 1))
                .any(|(now, then)| now && !then)
    }

    fn passes(&self, day: usize) -> [bool; 3] {
        let like_days = self.last_week[..=day].iter().rev().step_by(WEEK_DAYS).skip(1);
        let lows: Vec<f64> =
            like_days.copied().filter(|low| !low.is_nan()).take(WEEKS_BEFORE).collect();
        // A home that is away at times has a low floor, which its ordinary weeks pass.
        let mean_day = mean(&known(&self.daily[day.saturating_sub(DAYS_BEFORE)..day]));
        let bounds = [LEAST_FACTOR * median(&lows), mean_day, LEAST_FACTOR * mean_day];
        bounds.map(|bound| self.coming[day] > bound)
    }
}

struct Floor {
    /// The day past the last.
    stop: usize,
    rate: f64,
}

/// The leak that begins on a day, if one does. `measured` has no estimated days.
fn floor_from(daily: &[f64], measured: &[f64], day: usize) -> Option<Floor> {
    let before = known(&daily[day.saturating_sub(DAYS_BEFORE)..day]);
    let beginning = known(&daily[day..day + FEWEST_DAYS]);
    if before.len() < FEWEST_DAYS_BEFORE || beginning.len() < WEEK_DAYS {
        return None;
    }
    let usual = median(&lows(&before, WEEK_DAYS));
    let first_floor = beginning.iter().copied().fold(f64::INFINITY, f64::min);
    if first_floor <= usual {
        return None;
    }
    let is_low = |&later: &usize| daily[later] < (usual + first_floor) / 2.0;
    let stop = (day..daily.len()).find(is_low).unwrap_or(daily.len());
    let during = known(&daily[day..stop]);
    let rate = median(&lows(&during, WEEK_DAYS)) - usual;

    let is_new = rate >= LEAST_SHARE * mean(&before);
    let n_flat = count(&measured[day..stop], |own| (own - usual - rate).abs() <= FLAT * rate);
    let is_flat = n_flat as f64 >= FEWEST_FLAT_DAYS.max(during.len() as f64 / DAYS_FOR_A_FLAT_ONE);
    let is_large = rate >= quantile(&known(&daily[..day]), BUSY);
    let widest = MOST_WIDENING * spread(&before) + WIDENING_BY_THE_LEAK * rate;
    let is_even = spread(&during[..during.len().min(DAYS_BEFORE)]) <= widest;
    let last = (day..stop).rfind(|&own| !daily[own].is_nan())?;
    (is_new && (is_flat || is_large) && is_even).then_some(Floor { stop: last + 1, rate })
}

fn spread(days: &[f64]) -> f64 {
    let [low, high] = SPREAD.map(|share| quantile(days, share));
    high - low
}
