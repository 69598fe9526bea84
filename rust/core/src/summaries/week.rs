//! What a meter usually uses at each time of the week.

use fearless_simd::Level;

use super::Slots;
use crate::Result;
use crate::gappy::Total;

/// Where a grid's columns fall in the week.
#[derive(Debug, Clone)]
pub struct Week<'a> {
    pub(super) moments: Slots<'a>,
    times_of_day: Slots<'a>,
}

impl<'a> Week<'a> {
    /// Takes each column's time of the week, and the time of day of each of those. Both count from 0.
    pub fn new(moments: &'a [usize], times_of_day: &'a [usize]) -> Result<Self> {
        let moments = Slots::new(moments, moments.len())?;
        let times_of_day = Slots::new(times_of_day, moments.count)?;
        Ok(Self { moments, times_of_day })
    }

    pub(super) fn width(&self) -> usize {
        self.moments.of_column.len()
    }

    /// The mean measured volume at each time of the week.
    ///
    /// Where that time was never measured, the mean at that time of day serves, and then the mean of
    /// all `volumes`.
    pub(super) fn typical(&self, measured: &[f64], volumes: &[f64], level: Level) -> Vec<f64> {
        let by_moment = self.moments.sums(measured, level);
        let day_sums = self.times_of_day.sums(&by_moment.sums, level).sums;
        let day_counts = self.times_of_day.sums(&by_moment.weights, level).sums;
        let mut overall = None;
        let mut mean_at = |(moment, &time): (usize, &usize)| {
            if by_moment.weights[moment] > 0.0 {
                by_moment.sums[moment] / by_moment.weights[moment]
            } else if day_counts[time] > 0.0 {
                day_sums[time] / day_counts[time]
            } else {
                *overall.get_or_insert_with(|| Total::of(volumes, level).mean())
            }
        };
        self.times_of_day.of_column.iter().enumerate().map(&mut mean_at).collect()
    }
}
