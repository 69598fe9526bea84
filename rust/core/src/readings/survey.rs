//! What each meter's values look like, for deciding how a source is to be read.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

use super::counter::Restarts;
use super::events::Events;
use super::gaps::Gaps;
use super::ledger::Ledger;
use super::pace::{Pace, gaps_between};
use super::series::{Clock, Reading, Repeats, quantile, series};
use crate::gappy::{Total, count};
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
        let account = ledger.account(meter, job.level())?;
        let readings = series(&account, clock, false, Repeats::Missing, &mut Events::default());
        Ok(dispatch!(job.level(), _simd => Survey::of(readings, job.level())))
    };
    job.map_ranges(meters.len(), 8, |part| meters[part].iter().map(of_meter).collect())
}

impl Survey {
    #[inline(always)]
    fn of(mut readings: Vec<Reading>, level: Level) -> Self {
        let (Some(first), Some(last)) = (readings.first(), readings.last()) else {
            return Self::default();
        };
        let gaps = gaps_between(&readings);
        let pace = Pace::of(&readings, &gaps);
        let steps = pace.steps(&gaps);
        let values: Vec<f64> = readings.iter().map(|reading| reading.value).collect();
        let mut changes = vec![f64::NAN; values.len()];
        for ((change, before), after) in changes[1..].iter_mut().zip(&values).zip(&values[1..]) {
            *change = after - before;
        }
        let rises = first_of(&changes, |change| change > 0.0);
        let sampled = values.iter().copied().step_by(values.len() / SAMPLE + 1);
        let levels = sampled.filter(|value| !value.is_nan());
        let mut survey = Self {
            n_readings: readings.len(),
            n_conflicts: count(&values, f64::is_nan),
            first: first.time,
            last: last.time,
            step: pace.usual,
            n_steps: pace.n_usual,
            is_steady: pace.is_steady,
            finest_step: pace.finest,
            first_step: steps.first().copied().unwrap_or(pace.usual),
            last_step: steps.last().copied().unwrap_or(pace.usual),
            lattice: pace.lattice,
            rises: count(&changes, |change| change > 0.0),
            falls: count(&changes, |change| change < 0.0),
            level: quantile(levels.collect(), 0.5),
            least_rise: rises.iter().copied().reduce(f64::min).unwrap_or(0.0),
            rise: quantile(rises, 0.5),
            sum: Total::of(&values, level).sum,
            ..Self::default()
        };
        survey.restarts = Restarts::of(&readings, survey.rises, survey.falls);
        if survey.rises > RISES_PER_FALL * (survey.falls + 1) || survey.restarts.n_restarts > 0 {
            for (reading, &change) in readings.iter_mut().zip(&changes) {
                reading.value = change;
            }
            survey.count_amounts(&changes);
        } else {
            survey.count_amounts(&values);
        }
        if !pace.is_even {
            survey.gaps = Gaps::of(&readings, &gaps, &steps, pace.usual);
        }
        survey
    }

    #[inline(always)]
    fn count_amounts(&mut self, amounts: &[f64]) {
        // Numbers above 0 are in the order of their bits, and a least integer is found on vectors.
        let bits = |&amount: &f64| if amount > 0.0 { amount } else { f64::INFINITY }.to_bits();
        let least = f64::from_bits(amounts.iter().map(bits).fold(bits(&0.0), u64::min));
        self.n_zeros = count(amounts, |amount| amount == 0.0);
        let is_least = |amount: f64| (amount - least).abs() < ROUNDING * least;
        let is_multiple = |amount: f64| (amount / least - (amount / least).round()).abs() < 1e-3;
        let larger = first_of(amounts, |amount| (amount > least) & !is_least(amount));
        if 10 * count(&larger, is_multiple) >= 9 * larger.len() {
            self.n_least = count(amounts, is_least);
        }
        let mut n_repeats = 0;
        let mut most_repeats = 0;
        for (before, after) in amounts.iter().zip(&amounts[1..]) {
            let is_repeat = (before - after).abs() < ROUNDING * before;
            n_repeats = select_unpredictable(is_repeat, n_repeats + 1, 0);
            most_repeats = most_repeats.max(n_repeats);
        }
        self.longest_repeat = most_repeats + 1;
    }
}

/// The first [`SAMPLE`] values that pass a test.
#[inline(always)]
fn first_of(values: &[f64], passes: impl Fn(f64) -> bool) -> Vec<f64> {
    let mut found = vec![0.0; SAMPLE];
    let mut n_found = 0;
    for &value in values {
        if n_found == SAMPLE {
            break;
        }
        // Writing each value and keeping only some takes no branch.
        found[n_found] = value;
        n_found += usize::from(passes(value));
    }
    found.truncate(n_found);
    found
}
