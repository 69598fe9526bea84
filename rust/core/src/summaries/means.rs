//! Calendar means as the Quinta do Lago paper takes them (4.3): short gaps interpolated, each meter
//! scaled, and longer gaps filled with its typical volumes.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};

use super::{Block, Row, Slots, Week};
use crate::error::{allocate, require_count};
use crate::gappy::count;
use crate::mask::Mask;
use crate::{Job, Result};

/// How one meter is scaled: to `(value - zero) / one`, and to 0 if `one` is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    /// The value that becomes 0.
    pub zero: f64,
    /// The difference that becomes 1.
    pub one: f64,
    /// Whatever is above this becomes 1.
    pub cap: f64,
    /// Whether the result is held between 0 and 1.
    pub clips: bool,
}

impl Scale {
    fn apply(self, values: &mut [f64], level: Level) {
        let one = if self.one == 0.0 { f64::INFINITY } else { self.one };
        let (low, high) = if self.clips { (0.0, 1.0) } else { (f64::NEG_INFINITY, f64::INFINITY) };
        dispatch!(level, _simd => for value in values {
            let scaled = ((*value - self.zero) / one).clamp(low, high);
            *value = if *value > self.cap { 1.0 } else { scaled };
        });
    }
}

/// Writes each row, scaled, to `out`.
pub fn scale_rows(block: Block, scales: &[Scale], out: &mut [f64], job: &Job) -> Result<()> {
    require_count("scales", scales.len(), block.n_rows())?;
    require_count("places for values", out.len(), block.volumes().len())?;
    block.fill(out, job, |row, out| {
        out.copy_from_slice(row.volumes);
        scales[row.number].apply(out, job.level());
    })
}

/// The volumes with a line across each gap of up to so many columns that lies between two readings.
pub fn interpolate(block: Block, longest: usize, job: &Job) -> Result<Vec<f64>> {
    let mut filled = allocate(block.volumes().len())?;
    block.fill(&mut filled, job, |row, out| {
        out.copy_from_slice(row.volumes);
        draw_lines(out, &Mask::of(row.volumes, job.level(), f64::is_nan), longest);
    })?;
    Ok(filled)
}

fn draw_lines(values: &mut [f64], gaps: &Mask, longest: usize) {
    let width = values.len();
    for gap in gaps.runs().filter(|gap| gap.len() <= longest && gap.start > 0 && gap.end < width) {
        let before = values[gap.start - 1];
        let rise = values[gap.end] - before;
        let n_steps = (gap.len() + 1) as f64;
        for (index, value) in values[gap].iter_mut().enumerate() {
            *value = before + rise * (index + 1) as f64 / n_steps;
        }
    }
}

/// How [`period_means`] averages.
#[derive(Debug, Clone)]
pub struct Averaging<'a> {
    /// Each column's period, from 0.
    pub periods: &'a [usize],
    /// The measured columns that each period needs, to have a mean.
    pub least_measured: &'a [f64],
    /// The same volumes, with only those flagged that are estimates even in a sum over a period.
    pub over_a_period: Block<'a>,
    /// Where the columns fall in the week.
    pub week: Week<'a>,
    /// The most columns that are interpolated.
    pub longest_line: usize,
    /// One for each row, or none.
    pub scales: Option<&'a [Scale]>,
}

/// Each row's mean in each period, row by row.
pub fn period_means(block: Block, how: &Averaging, job: &Job) -> Result<Vec<f64>> {
    let periods = Slots::new(how.periods, block.width())?;
    require_count("least counts", how.least_measured.len(), periods.count)?;
    require_count("moments", how.week.width(), block.width())?;
    require_count("columns", how.over_a_period.width(), block.width())?;
    require_count("rows", how.over_a_period.n_rows(), block.n_rows())?;
    require_count("scales", how.scales.map_or(block.n_rows(), <[_]>::len), block.n_rows())?;
    let mut means = allocate(block.n_rows() * periods.count)?;
    block.fill(&mut means, job, |row, out| means_of_row(row, how, &periods, out, job.level()))?;
    Ok(means)
}

fn means_of_row(row: Row, how: &Averaging, periods: &Slots, out: &mut [f64], level: Level) {
    let has_gaps = dispatch!(level, _simd => count(row.volumes, f64::is_nan)) > 0;
    let gaps = has_gaps.then(|| Mask::of(row.volumes, level, f64::is_nan));
    let scale = how.scales.map(|scales| scales[row.number]);
    let mut values = Cow::Borrowed(row.volumes);
    if let Some(gaps) = &gaps {
        draw_lines(values.to_mut(), gaps, how.longest_line);
    }
    if let Some(scale) = scale {
        scale.apply(values.to_mut(), level);
    }
    let mut found = periods.sums(&values, level);

    // An outage during an absence must not turn "none" into "low". Only a z-score can be negative.
    let sizes = if scale.is_some_and(|scale| !scale.clips) {
        periods.sums(&Vec::from_iter(values.iter().map(|value| value.abs())), level).sums
    } else {
        found.sums.clone()
    };
    let coarse = how.over_a_period.row(row.number, level);
    let n_measured = if has_gaps || coarse.estimated.is_some() {
        periods.sums(&coarse.measured(level), level).weights
    } else {
        found.weights.clone()
    };

    if let Some(gaps) = &gaps {
        let mut measured = Row { volumes: &values, ..row }.measured(level).into_owned();
        for gap in gaps.runs() {
            measured[gap].fill(f64::NAN);
        }
        let typical = how.week.typical(&measured, &values, level);
        for column in gaps.runs().flatten().filter(|&column| values[column].is_nan()) {
            found.sums[how.periods[column]] += typical[how.week.moments.of_column[column]];
            found.weights[how.periods[column]] += 1.0;
        }
    }
    for (period, mean) in out.iter_mut().enumerate() {
        *mean = if n_measured[period] < how.least_measured[period] {
            f64::NAN
        } else if sizes[period] == 0.0 {
            0.0
        } else {
            found.sums[period] / found.weights[period]
        };
    }
}
