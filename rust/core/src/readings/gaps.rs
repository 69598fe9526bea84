//! The evidence on what a meter's absent rows mean.
//!
//! If their water is carried into another row, that row is larger than its like by what the meter
//! usually passes in the absent time. If they were lost, or were zeros, it is not.

use super::series::Reading;
use super::{DAY, HOUR};

/// The next row cannot outweigh the whole source, so longer gaps are judged one by one.
const MOST_STEPS_WEIGHED: i64 = 24;
/// With longer steps than this, the hour of a stamp says nothing of the use.
const LONGEST_STEP_WITH_HOURS: i64 = 6 * HOUR;
/// With fewer than five rows for each hour, their means are mostly chance.
const LEAST_ROWS_FOR_HOURS: usize = 5 * 24;
/// Fewer rows that lie between two others do not show what is ordinary, and no gap is weighed.
const LEAST_ORDINARY: usize = 10;

/// What lies around a meter's absent rows. Volumes are in units of its mean row.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Gaps {
    /// How often rows are absent.
    pub n_gaps: usize,
    /// The time that they would have covered.
    pub absent_seconds: i64,
    /// How many gaps begin at a value of 0.
    pub n_after_zero: usize,
    /// How many gaps are short enough for the three sums that follow.
    pub n_weighed: usize,
    /// What the meter usually passes in those.
    pub due: f64,
    /// How much the rows after them exceed their like.
    pub excess_after: f64,
    /// How much the rows before them do.
    pub excess_before: f64,
    /// The standard deviation of a row, from others at its hour of the day.
    pub scatter: f64,
}

/// Whether rows are absent from the gap between two readings.
pub(super) fn is_gap(seconds: i64, step: i64) -> bool {
    2 * seconds > 3 * step
}

/// The mean row at each hour of the day.
struct UsualDay {
    means: [f64; 24],
    has_hours: bool,
}

impl UsualDay {
    fn of(rows: &[&Reading], mean: f64, step: i64) -> Self {
        let has_hours = step <= LONGEST_STEP_WITH_HOURS && rows.len() >= LEAST_ROWS_FOR_HOURS;
        let mut day = Self { means: [mean; 24], has_hours };
        let mut sums = [(0.0, 0.0); 24];
        for row in rows {
            let (sum, count) = &mut sums[day.hour(row.time)];
            *sum += row.value;
            *count += 1.0;
        }
        for (own, (sum, count)) in day.means.iter_mut().zip(sums) {
            if count > 0.0 {
                *own = sum / count;
            }
        }
        day
    }

    fn hour(&self, time: i64) -> usize {
        if self.has_hours { (time.rem_euclid(DAY) / HOUR) as usize } else { 0 }
    }

    fn at(&self, time: i64) -> f64 {
        self.means[self.hour(time)]
    }

    /// The sum of the rows that would have come every `step` between two times.
    fn between(&self, from: i64, to: i64, step: i64) -> f64 {
        let starts = (from + step..to).step_by(step as usize);
        starts.map(|time| self.at(time) * (to - time).min(step) as f64 / step as f64).sum()
    }
}

/// The standard deviation of some rows over their mean.
fn scatter_about_the_mean(rows: &[Reading]) -> f64 {
    let values = || rows.iter().map(|row| row.value).filter(|&value| value >= 0.0);
    let count = values().count() as f64;
    let mean = values().sum::<f64>() / count;
    let variance = values().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    if mean > 0.0 { variance.sqrt() / mean } else { 0.0 }
}

impl Gaps {
    /// Weighs the gaps between rows that hold volumes or flows. `steps` has the step in each.
    pub(super) fn of(rows: &[Reading], gaps: &[i64], steps: &[i64], usual: i64) -> Self {
        let is_absent = |index: usize| {
            let stated = i64::from(rows[index].duration);
            is_gap(gaps[index], if stated > 0 { stated } else { steps[index] })
        };
        let absent: Vec<usize> = (0..gaps.len()).filter(|&index| is_absent(index)).collect();
        let mut found = Self {
            n_gaps: absent.len(),
            absent_seconds: absent.iter().map(|&index| gaps[index] - steps[index]).sum(),
            n_after_zero: absent.iter().filter(|&&index| rows[index].value == 0.0).count(),
            ..Self::default()
        };
        if absent.is_empty() {
            return found;
        }
        let is_usual = |index: usize| !is_gap(steps[index], usual) && !is_gap(usual, steps[index]);
        let is_ordinary = |&index: &usize| {
            is_usual(index)
                && !is_absent(index - 1)
                && !is_absent(index)
                && rows[index].value >= 0.0
        };
        let ordinary: Vec<usize> = (1..gaps.len()).filter(is_ordinary).collect();
        if ordinary.len() < LEAST_ORDINARY {
            found.scatter = scatter_about_the_mean(rows);
            return found;
        }
        let count = ordinary.len() as f64;
        let step = ordinary.iter().map(|&index| gaps[index]).sum::<i64>() / ordinary.len() as i64;
        let ordinary: Vec<&Reading> = ordinary.iter().map(|&index| &rows[index]).collect();
        let mean = ordinary.iter().map(|row| row.value).sum::<f64>() / count;
        if mean == 0.0 {
            return found;
        }
        let day = UsualDay::of(&ordinary, mean, usual);
        let excess = |row: &Reading| (row.value - day.at(row.time)) / mean;
        found.scatter =
            (ordinary.iter().map(|row| excess(row).powi(2)).sum::<f64>() / count).sqrt();
        for index in absent {
            let (before, after) = (&rows[index], &rows[index + 1]);
            let is_known = before.value >= 0.0 && after.value >= 0.0;
            if is_known && is_usual(index) && gaps[index] <= MOST_STEPS_WEIGHED * step {
                found.n_weighed += 1;
                found.due += day.between(before.time, after.time, step) / mean;
                found.excess_after += excess(after);
                found.excess_before += excess(before);
            }
        }
        found
    }
}
