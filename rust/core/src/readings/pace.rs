//! How often a meter is read, which may change from one stretch of its readings to the next.

use super::events::{EventKind, Events};
use super::series::Reading;
use super::span::exceeds;

/// So many like gaps in a row are a change of step, and not rows that are absent.
const NEW_STEP: usize = 12;
/// Fewer suffice if they are [`FAR_LONGER`] than the step, as days are among hours.
const NEW_LONG_STEP: usize = 4;
const FAR_LONGER: i64 = 12;
/// Where zeros are left out, a sprinkler has a row a day for as long as a holiday lasts.
const NEW_STEP_AMONG_ZEROS: usize = 30;
/// So many equal gaps in a row show a step that is shorter than the usual one.
const NEW_SHORT_STEP: usize = 24;
/// Fewer like gaps are chance.
const LEAST_STEADY: usize = 3;
/// A slow meter that misses up to two readings has not fallen silent.
const MOST_STEPS_APART: i64 = 3;

/// The seconds between a meter's readings. All are 0 if it has only one.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Pace {
    /// The commonest or, if none stands out, the median.
    pub usual: i64,
    /// How many pairs of readings are that far apart, to within a tenth.
    pub n_usual: usize,
    /// The shortest that it keeps for a while.
    pub finest: i64,
    /// The longest of which all are multiples.
    pub lattice: i64,
    /// Whether it keeps to the usual one. A few scattered readings do not.
    pub is_steady: bool,
    /// Whether it has no rows for the times without use.
    pub omits_zeros: bool,
    /// Whether all its gaps are the same, as in most exports. Then no row is absent.
    pub is_even: bool,
}

pub(super) fn gaps_between(readings: &[Reading]) -> Vec<i64> {
    readings.windows(2).map(|pair| pair[1].time - pair[0].time).collect()
}

fn is_near(seconds: i64, step: i64) -> bool {
    10 * (seconds - step).abs() <= step
}

fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Pace {
    pub fn of(readings: &[Reading], gaps: &[i64]) -> Self {
        let stated = |reading: &Reading| (reading.duration > 0).then_some(reading.duration.into());
        let mut steps: Vec<i64> = readings.iter().filter_map(stated).collect();
        if steps.is_empty() {
            if let [step, ..] = *gaps
                && gaps.iter().all(|&gap| gap == step)
            {
                return Self::even(step, gaps.len());
            }
            steps.extend(gaps);
        }
        let kept = steps.chunk_by(|a, b| a == b).filter(|same| same.len() >= NEW_SHORT_STEP);
        let shortest = kept.map(|same| same[0]).min();
        steps.sort_unstable();
        let distinct: Vec<&[i64]> = steps.chunk_by(|a, b| a == b).collect();
        let Some(commonest) = distinct.iter().rev().max_by_key(|same| same.len()) else {
            return Self::default();
        };
        let stands_out = 10 * commonest.len() >= 3 * steps.len();
        let usual = if stands_out { commonest[0] } else { steps[steps.len() / 2] };
        let near = distinct.iter().filter(|same| is_near(same[0], usual));
        let n_usual = near.map(|same| same.len()).sum();
        Self {
            usual,
            n_usual,
            finest: shortest.filter(|&step| exceeds(usual, step)).unwrap_or(usual),
            lattice: distinct.iter().map(|same| same[0]).fold(0, greatest_common_divisor),
            is_steady: n_usual >= LEAST_STEADY && 2 * n_usual >= readings.len(),
            omits_zeros: false,
            is_even: false,
        }
    }

    fn even(step: i64, n_gaps: usize) -> Self {
        Self {
            usual: step,
            n_usual: n_gaps,
            finest: step,
            lattice: step,
            is_steady: n_gaps >= LEAST_STEADY,
            omits_zeros: false,
            is_even: true,
        }
    }

    /// This pace or, if the readings show none of their own, one of the source's `step`.
    ///
    /// Two bills among hourly meters are no two hours, however few they are.
    pub fn or(self, step: i64, gaps: &[i64]) -> Self {
        // A meter that is seldom used is not one that is seldom read.
        let is_apart = !self.omits_zeros
            && !gaps.is_empty()
            && gaps.iter().all(|&gap| gap >= FAR_LONGER * step);
        if self.is_steady || is_apart {
            self
        } else {
            Self { usual: step, finest: step, is_even: false, ..self }
        }
    }

    /// The step that holds in each gap between two readings.
    pub fn steps(&self, gaps: &[i64]) -> Vec<i64> {
        if self.is_even {
            return gaps.to_vec();
        }
        let mut steps = Vec::with_capacity(gaps.len());
        for run in gaps.chunk_by(|&a, &b| exceeds(a, self.finest) == exceeds(b, self.finest)) {
            let step = if exceeds(run[0], self.finest) { self.slow_step(run) } else { self.finest };
            steps.extend(std::iter::repeat_n(step, run.len()));
        }
        steps
    }

    /// The step in a run of gaps that are all longer than the finest.
    fn slow_step(&self, run: &[i64]) -> i64 {
        if run.len() < NEW_LONG_STEP {
            return if is_near(run[0], self.usual) { self.usual } else { self.finest };
        }
        let middle = *run.to_vec().select_nth_unstable(run.len() / 2).1;
        let n_near = run.iter().filter(|&&gap| is_near(gap, middle)).count();
        // Absent rows often leave gaps of two or three steps, and hardly ever of a dozen.
        let is_kept = if middle >= FAR_LONGER * self.finest {
            2 * n_near > run.len()
        } else {
            run.len() >= NEW_STEP && 5 * n_near >= 4 * run.len()
        };
        let is_long_enough = !self.omits_zeros || run.len() >= NEW_STEP_AMONG_ZEROS;
        if is_near(middle, self.usual) || (is_kept && is_long_enough) {
            middle
        } else {
            self.finest
        }
    }
}

/// Notes each stretch in which the meter's own step is longer than a `cell` of the grid.
///
/// `margins` are the seconds that its first reading reaches back, and its last one ahead.
pub(super) fn note_slow_stretches(
    readings: &[Reading],
    steps: &[i64],
    cell: i64,
    margins: impl Fn(i64) -> (i64, i64),
    events: &mut Events,
) {
    if !exceeds(steps.iter().copied().fold(0, i64::max), cell) {
        return;
    }
    let is_slow = |index: usize| {
        let gap = readings[index + 1].time - readings[index].time;
        exceeds(steps[index], cell) && 2 * gap <= (2 * MOST_STEPS_APART + 1) * steps[index]
    };
    let mut first = 0;
    while first < steps.len() {
        let step = steps[first];
        let count = (first..steps.len()).take_while(|&at| is_slow(at) && steps[at] == step).count();
        if count > 0 {
            let (back, ahead) = margins(step);
            let stop = first + count;
            // Where another step takes over, the reading between the two is of that one.
            let start =
                readings[first].time - if first > 0 && steps[first - 1] < step { 0 } else { back };
            let end = readings[stop].time
                + if steps.get(stop).is_some_and(|&next| next < step) { 0 } else { ahead };
            let n_steps = ((end - start + step / 2) / step).max(1) as usize;
            events.add(EventKind::Slower, start, end, n_steps, f64::NAN);
        }
        first += count.max(1);
    }
}
