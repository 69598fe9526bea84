//! A meter's use as the logarithm of its ratio to the usual. A gap stays NaN throughout.

use std::ops::Range;

use super::Settings;
use super::averages::{logarithms, mean, median, medians_of_nine, running_medians};
use super::window::{Scale, Window};
use crate::Job;

/// This share of a meter's mean is added before the logarithm, so that no use is a fall by 3.
const OFFSET: f64 = 0.05;
/// The noise as a multiple of the median absolute residual. A normal curve has 1.48; the heavy
/// tails of real meters leave a narrower core.
const NOISE_PER_MEDIAN: f32 = 1.1;
/// A meter on a timer has no noise, and would take any change at all for certain evidence.
pub(super) const LEAST_NOISE: f32 = 0.03;
/// A window with a smaller share of its surroundings measured is at an end, or beside a long gap.
const LEAST_SURROUNDED: f32 = 0.8;
/// A residual within this of 0 is 0.
const ROUNDING: f32 = 1e-5;

#[derive(Debug, Clone)]
pub(super) struct Course {
    /// On the short scale, what the running median is taken of. On the long one, nothing.
    levels: Vec<f32>,
    pub residuals: Vec<f32>,
    /// By the phase of the cycle, the residual of no use at all. A shut office cannot fall on Sunday.
    pub floors: Vec<f32>,
    /// The scale of the residuals from the running median.
    pub noise: f32,
}

impl Course {
    /// The course on the short scale.
    pub fn of(rates: &[f64], settings: &Settings, job: &Job) -> Self {
        let known = || rates.iter().filter(|rate| !rate.is_nan());
        let offset = OFFSET * known().sum::<f64>() / known().count() as f64;
        // A meter that never ran has no ratios, and is one gap.
        let mut levels = logarithms(rates.iter().map(|rate| (rate / offset + 1.0) as f32), job);
        let mut usual = take_rhythm(&mut levels, settings.cycle);
        let level = take_median(&mut levels);
        usual.iter_mut().for_each(|usual| *usual = -(*usual + level).max(0.0));
        let mut course =
            Self { residuals: levels.clone(), levels, floors: usual, noise: LEAST_NOISE };
        course.follow_median(0, rates.len(), settings, job);
        // Where no use is usual, as at night, a residual of 0 says nothing of the noise.
        let sizes =
            course.residuals.iter().map(|residual| residual.abs()).filter(|&size| size > ROUNDING);
        course.noise = (NOISE_PER_MEDIAN * median(sizes, &mut Vec::new())).max(LEAST_NOISE);
        course
    }

    /// The same course on the long scale.
    pub fn on_long_scale(&self) -> Self {
        Self {
            levels: Vec::new(),
            residuals: self.levels.clone(),
            floors: self.floors.clone(),
            noise: self.noise,
        }
    }

    pub fn scale(&self) -> Scale {
        if self.levels.is_empty() { Scale::Long } else { Scale::Short }
    }

    /// The mean residual of some columns, or NaN if they are all gaps.
    pub fn mean(&self, columns: Range<usize>) -> f32 {
        mean(&self.residuals[columns])
    }

    /// On the long scale, makes the median of the columns that are `ordinary` the level.
    pub fn level_by(&mut self, ordinary: &[bool]) {
        let chosen = self.residuals.iter().zip(ordinary).filter(|(_, is_ordinary)| **is_ordinary);
        let level = median(chosen.map(|(residual, _)| *residual), &mut Vec::new());
        if !level.is_nan() {
            self.residuals.iter_mut().for_each(|residual| *residual -= level);
        }
    }

    /// On the long scale, gives an event a level of its own, so that others still show within it.
    pub fn level_apart(&mut self, window: Window) {
        let mut inside = self.residuals[window.columns()].to_vec();
        self.residuals[window.columns()].fill(f32::NAN);
        take_median(&mut self.residuals);
        take_median(&mut inside);
        self.residuals[window.columns()].copy_from_slice(&inside);
    }

    /// On the short scale, forgives what a passing rhythm explains. A closure makes weekdays like
    /// weekends, and every weekend in it would otherwise seem a rise.
    pub fn forgive_passing_rhythm(&mut self, cycle: usize, job: &Job) {
        if cycle == 1 || self.residuals.len() < 9 * cycle {
            return;
        }
        self.forgive(&medians_of_nine(&self.residuals, cycle, job));
    }

    /// Moves each residual towards 0 by as much as is explained, and never away from it.
    pub fn forgive(&mut self, explained: &[f32]) {
        let has_levels = self.scale() == Scale::Short;
        for (column, (residual, explained)) in self.residuals.iter_mut().zip(explained).enumerate()
        {
            let part = explained.max(residual.min(0.0)).min(residual.max(0.0));
            *residual -= part;
            if has_levels {
                self.levels[column] -= part;
            }
        }
    }

    /// Whether half of the few columns before a window are gaps or past an end, and likewise after it.
    pub fn unseen_sides(&self, window: Window, settings: &Settings) -> [bool; 2] {
        let reach = settings.short.div_ceil(2);
        let around = window.widened(reach, self.residuals.len());
        [around.start..window.start, window.stop..around.end].map(|side| {
            2 * self.residuals[side].iter().filter(|residual| !residual.is_nan()).count() < reach
        })
    }

    /// If a window is near an end, the course without what the wrapping of the median adds there.
    pub fn unwrapped_at(&self, window: Window, settings: &Settings) -> Option<Self> {
        let around = self.levels.get(window.widened(reach(settings), self.levels.len()))?;
        let n_known = around.iter().filter(|level| !level.is_nan()).count();
        let is_one_median = self.levels.len() <= 2 * reach(settings) + 1;
        if is_one_median
            || n_known as f32 >= LEAST_SURROUNDED * (window.length() + 2 * reach(settings)) as f32
        {
            return None;
        }
        let level = median(around.iter().copied(), &mut Vec::new());
        let mut course = self.clone();
        for column in window.columns() {
            course.residuals[column] = self.levels[column] - level;
        }
        Some(course)
    }

    /// Makes an event a gap.
    pub fn leave_out(&mut self, window: Window, settings: &Settings, job: &Job) {
        if self.scale() == Scale::Long {
            return self.residuals[window.columns()].fill(f32::NAN);
        }
        self.levels[window.columns()].fill(f32::NAN);
        let n_columns = self.levels.len();
        let first = window.start + n_columns - reach(settings).min(n_columns);
        self.follow_median(
            first,
            n_columns.min(window.length() + 2 * reach(settings)),
            settings,
            job,
        );
    }

    /// Works out the residuals of so many columns. They and the median wrap round, so that rotating
    /// a meter only rotates its residuals.
    fn follow_median(&mut self, first: usize, count: usize, settings: &Settings, job: &Job) {
        let n_columns = self.levels.len();
        let reach = reach(settings).min((n_columns - 1) / 2);
        let from = (first + n_columns - reach) % n_columns;
        let levels: Vec<f32> = self.levels[from..]
            .iter()
            .chain(self.levels.iter().cycle())
            .take(count + 2 * reach)
            .copied()
            .collect();
        let columns = (first % n_columns..n_columns).chain(0..n_columns);
        for (column, usual) in columns.zip(running_medians(&levels, 2 * reach + 1, job)) {
            self.residuals[column] = self.levels[column] - usual;
        }
    }
}

/// The columns on either side that the running median takes. A short event is at most a quarter of them.
pub(super) fn reach(settings: &Settings) -> usize {
    2 * settings.short
}

/// Subtracts and returns the rhythm. It is taken within each cycle, so that seasons do not blur it.
fn take_rhythm(values: &mut [f32], cycle: usize) -> Vec<f32> {
    let mut scratch = Vec::with_capacity(values.len());
    let means: Vec<f32> = values.chunks(cycle).map(mean).collect();
    let mut rhythm = vec![0.0; cycle];
    for (phase, usual) in rhythm.iter_mut().enumerate() {
        let own = values.iter().skip(phase).step_by(cycle);
        let above = median(own.zip(&means).map(|(value, mean)| value - mean), &mut scratch);
        *usual = if above.is_nan() { 0.0 } else { above };
    }
    for (value, usual) in values.iter_mut().zip(rhythm.iter().cycle()) {
        *value -= usual;
    }
    rhythm
}

/// Subtracts and returns the median.
fn take_median(values: &mut [f32]) -> f32 {
    let level = median(values.iter().copied(), &mut Vec::with_capacity(values.len()));
    values.iter_mut().for_each(|value| *value -= level);
    level
}
