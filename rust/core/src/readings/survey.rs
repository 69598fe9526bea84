//! What each meter's values look like, for deciding how a source is to be read.

use super::counter::Restarts;
use super::events::Events;
use super::gaps::Gaps;
use super::ledger::Ledger;
use super::pace::{Pace, gaps_between};
use super::series::{Clock, Reading, Repeats, quantile, series};
use crate::{Job, Result};

/// The most values that a median is taken from.
const SAMPLE: usize = 512;
/// Differences of decimal numbers are equal only to within this share.
const ROUNDING: f64 = 1e-6;
/// Volumes fall about as often as they rise. Values that rise so much oftener are a running count.
const RISES_PER_FALL: usize = 4;

/// What a meter's values look like. Its *amounts* are its rises if it is a running count, and else
/// its values.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Survey {
    /// The number of distinct times.
    pub n_readings: usize,
    /// How many of them have different values.
    pub n_conflicts: usize,
    /// The first time.
    pub first: i64,
    /// The last time.
    pub last: i64,
    /// The usual seconds between readings, 0 if there is only one.
    pub step: i64,
    /// How many pairs of readings are that far apart, to within a tenth.
    pub n_steps: usize,
    /// Whether it keeps to that step.
    pub is_steady: bool,
    /// The shortest step that it keeps for a while.
    pub finest_step: i64,
    /// The step that it keeps at its first reading.
    pub first_step: i64,
    /// The step that it keeps at its last.
    pub last_step: i64,
    /// The longest time of which all between its readings are multiples.
    pub lattice: i64,
    /// How often the value goes up.
    pub rises: usize,
    /// How often it goes down.
    pub falls: usize,
    /// The median value.
    pub level: f64,
    /// The median rise.
    pub rise: f64,
    /// The smallest rise.
    pub least_rise: f64,
    /// The sum of the values.
    pub sum: f64,
    /// How many amounts are 0.
    pub n_zeros: usize,
    /// How many are the smallest above 0, if the others are multiples of that.
    pub n_least: usize,
    /// The most amounts in a row that are the same, and not 0.
    pub longest_repeat: usize,
    /// What lies around its absent rows.
    pub gaps: Gaps,
    /// Whether it is a count that begins again.
    pub restarts: Restarts,
}

/// Surveys the meters with these numbers.
pub fn survey(ledger: &Ledger, meters: &[usize], clock: &Clock, job: &Job) -> Result<Vec<Survey>> {
    clock.check(ledger)?;
    let of_meter = |&meter: &usize| {
        Survey::of(series(ledger, meter, clock, false, Repeats::Missing, &mut Events::default()))
    };
    job.map_ranges(meters.len(), 8, |part| Ok(meters[part].iter().map(of_meter).collect()))
}

impl Survey {
    fn of(mut readings: Vec<Reading>) -> Self {
        let (Some(first), Some(last)) = (readings.first(), readings.last()) else {
            return Self::default();
        };
        let gaps = gaps_between(&readings);
        let pace = Pace::of(&readings, &gaps);
        let steps = pace.steps(&gaps);
        let changes = || readings.windows(2).map(|pair| pair[1].value - pair[0].value);
        let rises: Vec<f64> = changes().filter(|&change| change > 0.0).take(SAMPLE).collect();
        let sampled = readings.iter().step_by(readings.len() / SAMPLE + 1);
        let levels = sampled.map(|reading| reading.value).filter(|value| !value.is_nan());
        let mut survey = Self {
            n_readings: readings.len(),
            n_conflicts: readings.iter().filter(|reading| reading.value.is_nan()).count(),
            first: first.time,
            last: last.time,
            step: pace.usual,
            n_steps: pace.n_usual,
            is_steady: pace.is_steady,
            finest_step: pace.finest,
            first_step: steps.first().copied().unwrap_or(pace.usual),
            last_step: steps.last().copied().unwrap_or(pace.usual),
            lattice: pace.lattice,
            rises: changes().filter(|&change| change > 0.0).count(),
            falls: changes().filter(|&change| change < 0.0).count(),
            level: quantile(levels.collect(), 0.5),
            least_rise: rises.iter().copied().reduce(f64::min).unwrap_or(0.0),
            rise: quantile(rises, 0.5),
            sum: readings.iter().map(|r| r.value).filter(|value| !value.is_nan()).sum(),
            ..Self::default()
        };
        survey.restarts = Restarts::of(&readings, survey.rises, survey.falls);
        if survey.rises > RISES_PER_FALL * (survey.falls + 1) || survey.restarts.n_restarts > 0 {
            take_rises(&mut readings);
        }
        let amounts = || readings.iter().map(|reading| reading.value);
        let least = amounts().fold(f64::INFINITY, |least, amount| {
            if amount > 0.0 && amount < least { amount } else { least }
        });
        survey.n_zeros = amounts().filter(|&amount| amount == 0.0).count();
        let is_least = |amount: &f64| (amount - least).abs() < ROUNDING * least;
        survey.n_least = amounts().filter(is_least).count();
        let is_multiple = |amount: &f64| (amount / least - (amount / least).round()).abs() < 1e-3;
        let some = || amounts().filter(|&amount| amount > least && !is_least(&amount)).take(SAMPLE);
        if 10 * some().filter(is_multiple).count() < 9 * some().count() {
            survey.n_least = 0;
        }
        let is_repeat = |a: &Reading, b: &Reading| (a.value - b.value).abs() < ROUNDING * a.value;
        survey.longest_repeat =
            readings.chunk_by(is_repeat).map(<[Reading]>::len).max().unwrap_or(0);
        if !pace.is_even {
            survey.gaps = Gaps::of(&readings, &gaps, &steps, pace.usual);
        }
        survey
    }
}

/// Replaces each value by its change since the one before.
fn take_rises(readings: &mut [Reading]) {
    let mut before = f64::NAN;
    for reading in readings {
        let value = reading.value;
        reading.value -= before;
        before = value;
    }
}
