//! When an event began and ended, to the column, and whether it did so at once.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Settings;
use super::averages::{mean, median};
use super::course::Course;
use super::evidence::add_gains;
use super::lanes::LANES;
use super::window::Window;
use crate::Job;

/// The dates of so many members are those of all.
const MOST_ASKED: usize = 300;
/// Dates and sizes settle within a few rounds, or creep along a season for ever.
const MOST_ROUNDS: usize = 3;
/// An edge is judged over the window's length divided by this, on either side.
pub(super) const EDGES_IN_A_LENGTH: usize = 8;

/// A window is at an end of the readings if the rest is its length divided by this, or less.
pub(super) const MARGINS_IN_A_LENGTH: usize = 4;
/// A change comes at once if this share of it does. A season's edge holds a third or less.
const STEP_AT_ONCE: f32 = 0.5;
/// Dates are exact if this share of the change comes from one column to the next.
const EXACT_STEP: f32 = 0.75;

/// How an event comes and goes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outline {
    pub begins_at_once: bool,
    pub ends_at_once: bool,
    /// Whether the members keep the very same dates, as in an outage and unlike on holidays.
    pub is_exact: bool,
}

impl Outline {
    pub fn is_gradual(self) -> bool {
        !self.begins_at_once && !self.ends_at_once
    }

    pub fn is_clear_cut(self) -> bool {
        self.begins_at_once && self.ends_at_once
    }
}

/// An even sample of an event's members.
pub(super) struct Witnesses<'a> {
    courses: Vec<&'a Course>,
    n_columns: usize,
}

impl<'a> Witnesses<'a> {
    pub fn of(courses: &'a [Course], members: &[usize]) -> Self {
        let asked = members.iter().step_by(members.len().div_ceil(MOST_ASKED).max(1));
        Self {
            courses: asked.map(|&meter| &courses[meter]).collect(),
            n_columns: courses[0].residuals.len(),
        }
    }

    /// The likeliest dates near a window's, if each member changed by its own mean there.
    pub fn refine(&self, mut window: Window, settings: &Settings, job: &Job) -> Window {
        for _ in 0..MOST_ROUNDS {
            let around = window.widened(window.length() + settings.cycle, self.n_columns);
            let mut gains = vec![0.0; around.len().next_multiple_of(LANES)];
            for course in &self.courses {
                let shift = course.mean(window.columns());
                if shift * window.direction.sign() > 0.0 {
                    dispatch!(job.level(), simd => add_gains(simd, course, shift, around.clone(), &mut gains));
                }
            }
            let inside = window.start - around.start..window.stop - around.start;
            let best = best_run(&gains[..around.len()], inside);
            let refined = Window {
                start: around.start + best.start,
                stop: around.start + best.end,
                ..window
            };
            if refined == window {
                break;
            }
            window = refined;
        }
        window
    }

    /// Whether an end of the readings, or a gap of most members, is close before a window, and after it.
    pub fn unseen_sides(&self, window: Window, settings: &Settings) -> [bool; 2] {
        let margin = window.length() / MARGINS_IN_A_LENGTH;
        let at_an_end = [window.start <= margin, window.stop + margin >= self.n_columns];
        [0, 1].map(|side| {
            let unseen =
                self.courses.iter().filter(|course| course.unseen_sides(window, settings)[side]);
            at_an_end[side] || 2 * unseen.count() > self.courses.len()
        })
    }

    /// A window and the columns beside it in which most members have a gap, if those are not many.
    pub fn with_gaps(&self, window: Window, settings: &Settings) -> Window {
        let around = window.widened(window.length() + settings.short, self.n_columns);
        let is_gap = |&column: &usize| {
            2 * self.courses.iter().filter(|course| course.residuals[column].is_nan()).count()
                > self.courses.len()
        };
        let n_before = (around.start..window.start).rev().take_while(is_gap).count();
        let n_after = (window.stop..around.end).take_while(is_gap).count();
        Window { start: window.start - n_before, stop: window.stop + n_after, ..window }
    }

    /// The members' mean residual in a window, positive in its direction.
    pub fn size(&self, window: Window) -> f32 {
        let means: Vec<f32> =
            self.courses.iter().map(|course| course.mean(window.columns())).collect();
        window.direction.sign() * mean(&means)
    }

    /// How the members' change comes and goes.
    pub fn outline(&self, window: Window) -> Outline {
        let Window { start, stop, .. } = window;
        let at_start = |reach: usize| {
            self.step(window, start..start + reach, start.saturating_sub(reach)..start)
        };
        let at_end = |reach: usize| {
            self.step(window, stop - reach..stop, stop..self.n_columns.min(stop + reach))
        };
        let reach = window.length().div_ceil(EDGES_IN_A_LENGTH);
        Outline {
            begins_at_once: at_start(reach) > STEP_AT_ONCE,
            ends_at_once: at_end(reach) > STEP_AT_ONCE,
            is_exact: at_start(1) > EXACT_STEP && at_end(1) > EXACT_STEP,
        }
    }

    /// The share of the median member's change that lies between two stretches, or NaN if one is unseen.
    fn step(&self, window: Window, inside: Range<usize>, outside: Range<usize>) -> f32 {
        let share = |course: &&Course| {
            (course.mean(inside.clone()) - course.mean(outside.clone()))
                / course.mean(window.columns())
        };
        median(self.courses.iter().map(share), &mut Vec::new())
    }
}

/// How many more meters take a step of some size at a column than at those a little before and after,
/// less one standard deviation of that.
///
/// Members are chosen for fitting an event's dates. So among thousands that move in on all sorts
/// of days, or follow a season, some always seem to change at once. This count chooses no one.
pub(super) fn n_steps_beyond_chance(
    courses: &[Course],
    edge: usize,
    reach: usize,
    step: f32,
) -> f32 {
    let n_columns = courses[0].residuals.len();
    let count_at = |column: usize| {
        let after = column..n_columns.min(column + reach);
        let has_step = |course: &&Course| {
            (course.mean(after.clone()) - course.mean(column.saturating_sub(reach)..column)) / step
                >= STEP_AT_ONCE
        };
        courses.iter().filter(has_step).count() as f32
    };
    let beside = [edge.checked_sub(2 * reach), Some(edge + 2 * reach)];
    let counts: Vec<f32> = beside
        .into_iter()
        .flatten()
        .filter(|&column| 0 < column && column < n_columns)
        .map(count_at)
        .collect();
    let by_chance = counts.iter().sum::<f32>() / counts.len().max(1) as f32;
    count_at(edge) - by_chance - by_chance.sqrt()
}

/// The shortest run with the largest sum, of those that share a column with `inside`.
fn best_run(gains: &[f32], inside: Range<usize>) -> Range<usize> {
    let mut best = inside.clone();
    let mut best_sum = 0.0;
    let mut start = 0;
    let mut sum = 0.0;
    for (column, gain) in gains.iter().enumerate() {
        if sum <= 0.0 && column < inside.end {
            start = column;
            sum = 0.0;
        }
        sum += gain;
        if sum > best_sum && column >= inside.start {
            best = start..column + 1;
            best_sum = sum;
        }
    }
    best
}
