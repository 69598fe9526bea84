//! One meter's columns as a ring of whole cycles, without the cycles in which it has no reading.
//!
//! Windows wrap round this ring, so that all are alike under the null. If they stopped at a meter's
//! first and last readings, those at the ends would get the evidence of all that the ends cut off,
//! and after a rollout or an outage the meters' ends coincide.

use std::ops::Range;

/// A window may pass over left-out columns for up to its length divided by this.
const LEFT_OUT_IN_A_LENGTH: usize = 4;

/// Neighbouring cycles that all have a reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Run {
    pub columns: Range<usize>,
    /// Where it begins on the ring.
    pub place: usize,
}

#[derive(Debug)]
pub(super) struct Ring {
    runs: Vec<Run>,
    cycle: usize,
    /// The columns of a meter that lacks no cycle.
    pub full_length: usize,
    /// Those of this meter.
    pub length: usize,
}

impl Ring {
    pub fn new(n_columns: usize, cycle: usize) -> Self {
        Self { runs: Vec::new(), cycle, full_length: n_columns.next_multiple_of(cycle), length: 0 }
    }

    /// Turns to a meter, and puts its residuals on the ring. All places after them become gaps.
    pub fn take(&mut self, residuals: &[f32], on_ring: &mut [f32]) {
        self.runs.clear();
        self.length = 0;
        for (number, cycle) in residuals.chunks(self.cycle).enumerate() {
            if cycle.iter().all(|residual| residual.is_nan()) {
                continue;
            }
            let start = number * self.cycle;
            match self.runs.last_mut() {
                Some(run) if run.columns.end == start => run.columns.end += self.cycle,
                _ => self.runs.push(Run { columns: start..start + self.cycle, place: self.length }),
            }
            self.length += self.cycle;
        }
        on_ring.fill(f32::NAN);
        for run in &self.runs {
            let own = &residuals[run.columns.start..run.columns.end.min(residuals.len())];
            on_ring[run.place..][..own.len()].copy_from_slice(own);
        }
    }

    /// The places that do not follow the one before them in time.
    pub fn seams(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().map(|run| run.place)
    }

    /// The first columns of the windows of one length that have a like window on the ring.
    pub fn starts(&self, length: usize) -> impl Iterator<Item = Run> {
        let n_runs = if 2 * length <= self.length { self.runs.len() } else { 0 };
        self.runs[..n_runs].iter().enumerate().map(move |(number, run)| {
            let stop = (self.farthest(number, length) + 1).saturating_sub(length);
            Run {
                columns: run.columns.start..stop.clamp(run.columns.start, run.columns.end),
                place: run.place,
            }
        })
    }

    /// The column at which a window from one run must stop, counting on past the last.
    fn farthest(&self, number: usize, length: usize) -> usize {
        let mut allowed = length / LEFT_OUT_IN_A_LENGTH;
        let mut end = self.runs[number].columns.end;
        let enough = end + length;
        for next in number + 1.. {
            let columns = &self.runs[next % self.runs.len()].columns;
            let round = next / self.runs.len() * self.full_length;
            let left_out = columns.start + round - end;
            if left_out > allowed || end >= enough {
                break;
            }
            allowed -= left_out;
            end = columns.end + round;
        }
        end + allowed
    }
}
