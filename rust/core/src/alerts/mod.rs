//! The rules by which one meter's volumes raise an alert.
//!
//! Each rule gives the stretches of time that it finds. The caller joins them into cases, and drops
//! those too small for a visit. The grid is hourly or coarser, and rates are volumes an hour.

mod bursts;
mod drops;
mod floors;
mod leaks;
mod meter;
mod spells;
mod stoppages;

use std::ops::Range;

pub use self::leaks::LEAST_HOURLY_SHARE;
use self::meter::{Days, Meter};
use crate::error::{require, require_count};
use crate::summaries::{Block, repeats_in};
use crate::{Job, Result};

const DAY_HOURS: usize = 24;
const WEEK_DAYS: usize = 7;

/// What users may set. The manual's page on studies explains each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    /// A burst is so many times what the meter's busy days keep up.
    pub burst_factor: f64,
    /// It has at least this rate.
    pub burst_rate: f64,
    /// A leak lasts at least so long.
    pub leak_hours: f64,
    /// It has at least this rate.
    pub leak_rate: f64,
    /// A value is stuck after so long.
    pub stuck_days: f64,
    /// A meter has no flow after so long.
    pub no_flow_days: f64,
    /// A meter has no data after so long.
    pub no_data_days: f64,
    /// A drop leaves less than this share of the use.
    pub drop_share: f64,
    /// It lasts at least so long.
    pub drop_days: f64,
}

/// What the rules need to know of the grid.
#[derive(Debug, Clone, Copy)]
pub struct Calendar<'a> {
    /// The hours from the grid's start to each column's, and to the end of the last.
    pub elapsed: &'a [f64],
    /// The usual hours in a column.
    pub column_hours: f64,
    /// Each column's day, counted from 0 without a hole. A longer column is a day by itself.
    pub days: &'a [usize],
    /// Whether each column begins in the hours in which homes rest.
    pub at_night: &'a [bool],
}

/// Some meters, and what else is known of them.
#[derive(Debug, Clone, Copy)]
pub struct Meters<'a> {
    /// Their volumes.
    pub block: Block<'a>,
    /// The same, without flags on the shares of a meter that is read less often than the grid has
    /// intervals.
    pub at_own_pace: Block<'a>,
    /// The step of each one's register, or NaN.
    pub steps: &'a [f64],
    /// The litres in one unit of volume, if they are known.
    pub litres: Option<f64>,
}

/// Which rule found something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Flow far above all that the meter usually passes.
    Burst,
    /// Use that never stops.
    Leak,
    /// One value again and again.
    Stuck,
    /// No use, on a meter that is seldom idle.
    NoFlow,
    /// A lasting fall.
    Drop,
    /// No readings.
    NoData,
}

impl Kind {
    /// The kind in lower case, with underscores.
    pub fn name(self) -> &'static str {
        match self {
            Self::Burst => "burst",
            Self::Leak => "leak",
            Self::Stuck => "stuck",
            Self::NoFlow => "no_flow",
            Self::Drop => "drop",
            Self::NoData => "no_data",
        }
    }
}

/// What a rule finds on one meter.
#[derive(Debug, Clone, PartialEq)]
pub struct Stretch {
    /// The rule.
    pub kind: Kind,
    /// When it was.
    pub columns: Range<usize>,
    /// Whether it is still so at the end of the readings.
    pub ongoing: bool,
    /// What is lost or not recorded in an hour, or NaN.
    pub rate: f64,
    /// The same in all.
    pub volume: f64,
    /// How many times it came and went.
    pub n_spells: usize,
}

impl Stretch {
    /// One whose rate and volume are not known.
    fn new(kind: Kind, columns: Range<usize>, ongoing: bool) -> Self {
        Self { kind, columns, ongoing, rate: f64::NAN, volume: f64::NAN, n_spells: 1 }
    }
}

/// What all rules find on each meter, in the order of [`Kind`].
pub fn alerts(
    meters: Meters,
    calendar: Calendar,
    limits: Thresholds,
    job: &Job,
) -> Result<Vec<Vec<Stretch>>> {
    let width = meters.block.width();
    require_count("columns", meters.at_own_pace.width(), width)?;
    require_count("rows", meters.at_own_pace.n_rows(), meters.block.n_rows())?;
    require_count("steps", meters.steps.len(), meters.block.n_rows())?;
    require_count("edges", calendar.elapsed.len(), width + 1)?;
    require_count("nights", calendar.at_night.len(), width)?;
    require(calendar.elapsed.is_sorted_by(|a, b| a < b), "edges", "ascend")?;
    require(calendar.column_hours >= 1.0, "the grid", "be hourly or coarser")?;
    let days = Days::new(calendar)?;
    meters.block.map(job, |row| {
        let meter = Meter::new(row, &meters, &days, job.level());
        let mut found = bursts::find(&meter, limits);
        found.extend(leaks::find(&meter, limits));
        found.extend(stuck(&meter, limits));
        found.extend(stoppages::without_flow(&meter, limits));
        found.extend(drops::find(&meter, limits));
        found.extend(stoppages::without_data(&meter, limits));
        found
    })
}

fn stuck(meter: &Meter, limits: Thresholds) -> impl Iterator<Item = Stretch> {
    let least_hours = DAY_HOURS as f64 * limits.stuck_days;
    let repeats = repeats_in(&meter.exact, meter.level).into_iter();
    repeats.filter(move |repeat| meter.hours(&repeat.columns) >= least_hours).map(|repeat| {
        Stretch {
            rate: repeat.value / meter.days.durations[repeat.columns.start],
            ..Stretch::new(Kind::Stuck, repeat.columns, repeat.ongoing)
        }
    })
}

/// The lowest known value of each so many in a row. The last few go with those before them.
fn lows(values: &[f64], size: usize) -> Vec<f64> {
    let n_parts = (values.len() / size).max(1);
    let lowest = |part: usize| {
        let stop = if part + 1 == n_parts { values.len() } else { (part + 1) * size };
        values[part * size..stop].iter().copied().fold(f64::NAN, f64::min)
    };
    (0..n_parts).map(lowest).collect()
}
