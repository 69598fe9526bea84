//! One meter's volumes, in the forms that several rules need.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{Calendar, Meters};
use crate::Result;
use crate::error::require;
use crate::gappy::{highest, known, median};
use crate::mask::Mask;
use crate::summaries::{Row, Slots};

/// What all meters of a grid share.
pub(super) struct Days<'a> {
    pub calendar: Calendar<'a>,
    /// The hours in each column, and in the longest.
    pub durations: Vec<f64>,
    longest: f64,
    /// Whether each column is one hour, so that volumes are rates.
    are_hours: bool,
    /// The columns of each day.
    pub columns: Vec<Range<usize>>,
    /// The night's columns, of each day that has any.
    pub nights: Vec<Range<usize>>,
    pub night_share: f64,
    pub by_column: Slots<'a>,
    by_hours: Slots<'a>,
}

impl<'a> Days<'a> {
    pub fn new(calendar: Calendar<'a>) -> Result<Self> {
        let durations: Vec<f64> =
            calendar.elapsed.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let by_column = Slots::new(calendar.days, durations.len())?;
        let by_hours = by_column.clone().weighed(&durations)?;
        let mut columns: Vec<Range<usize>> = Vec::new();
        for same in calendar.days.chunk_by(|a, b| a == b) {
            require(same[0] == columns.len(), "days", "count from 0 without a hole")?;
            let first = columns.last().map_or(0, |day| day.end);
            columns.push(first..first + same.len());
        }
        let night_of = |day: &Range<usize>| {
            let first = day.clone().find(|&column| calendar.at_night[column])?;
            let last = day.clone().rfind(|&column| calendar.at_night[column])?;
            Some(first..last + 1)
        };
        let n_at_night = calendar.at_night.iter().filter(|&&is_night| is_night).count();
        Ok(Self {
            calendar,
            longest: durations.iter().copied().fold(0.0, f64::max),
            are_hours: durations.iter().all(|&hours| hours == 1.0),
            nights: columns.iter().filter_map(night_of).collect(),
            night_share: n_at_night as f64 / durations.len() as f64,
            durations,
            columns,
            by_column,
            by_hours,
        })
    }

    fn rates<'b>(&self, volumes: Cow<'b, [f64]>) -> Cow<'b, [f64]> {
        if self.are_hours {
            return volumes;
        }
        volumes.iter().zip(&self.durations).map(|(volume, hours)| volume / hours).collect()
    }
}

pub(super) struct Meter<'a> {
    pub days: &'a Days<'a>,
    pub level: Level,
    /// With the estimates.
    pub volumes: &'a [f64],
    /// The same an hour. A register's rise proves its water, however it is shared out.
    pub all_rates: Cow<'a, [f64]>,
    /// Only the volumes that were measured by themselves.
    pub exact: Cow<'a, [f64]>,
    pub is_exact: Mask,
    /// At the meter's own pace: a daily meter has its day's share in every hour.
    pub rates: Cow<'a, [f64]>,
    pub is_known: Mask,
    /// The mean of those on each day of which at least half is known.
    pub daily: Vec<f64>,
    /// Of its register, or 0.
    pub step: f64,
    pub litres: Option<f64>,
    usual_rate: OnceCell<f64>,
}

impl<'a> Meter<'a> {
    pub fn new(row: Row<'a>, meters: &Meters<'a>, days: &'a Days<'a>, level: Level) -> Self {
        let exact = row.measured(level);
        let at_own_pace = meters.at_own_pace.row(row.number, level).measured(level);
        let is_exact = Mask::of(&exact, level, |volume| !volume.is_nan());
        let is_known = match row.estimated {
            Some(_) => Mask::of(&at_own_pace, level, |volume| !volume.is_nan()),
            None => is_exact.clone(),
        };
        let by_day = days.by_hours.sums(&at_own_pace, level);
        let elapsed = days.calendar.elapsed;
        let mean_rate = |(day, columns): (usize, &Range<usize>)| {
            let hours = by_day.weights[day];
            let is_whole = 2.0 * hours >= elapsed[columns.end] - elapsed[columns.start];
            if is_whole { by_day.sums[day] / hours } else { f64::NAN }
        };
        let step = meters.steps[row.number];
        Self {
            days,
            level,
            volumes: row.volumes,
            all_rates: days.rates(Cow::Borrowed(row.volumes)),
            exact,
            is_exact,
            daily: days.columns.iter().enumerate().map(mean_rate).collect(),
            rates: days.rates(at_own_pace),
            is_known,
            step: if step.is_nan() { 0.0 } else { step },
            litres: meters.litres,
            usual_rate: OnceCell::new(),
        }
    }

    pub fn width(&self) -> usize {
        self.volumes.len()
    }

    pub fn hours(&self, columns: &Range<usize>) -> f64 {
        self.days.calendar.elapsed[columns.end] - self.days.calendar.elapsed[columns.start]
    }

    /// The hours from a column to the end of the readings.
    pub fn hours_since(&self, column: usize) -> f64 {
        self.hours(&(column..self.width()))
    }

    /// The median of all its rates.
    pub fn usual_rate(&self) -> f64 {
        *self.usual_rate.get_or_init(|| median(&known(&self.all_rates)))
    }

    /// The highest of some values on each day, or NaN.
    pub fn peaks(&self, values: &[f64]) -> Vec<f64> {
        let mut peaks = vec![0.0; self.days.columns.len()];
        dispatch!(self.level, simd => for (peak, day) in peaks.iter_mut().zip(&self.days.columns) {
            *peak = highest(simd, &values[day.clone()]);
        });
        peaks
    }

    /// The runs of a bit that last at least so many hours.
    pub fn long_runs(&self, mask: &Mask, wanted: bool, hours: f64) -> Vec<Range<usize>> {
        let fewest_columns = (hours / self.days.longest) as usize;
        mask.long_runs(wanted, fewest_columns).filter(|run| self.hours(run) >= hours).collect()
    }
}
