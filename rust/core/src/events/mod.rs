//! Shared events: stretches of time in which some meters' use was multiplied, each by its own factor.
//!
//! This is the multiplicative coherence of Silva, Madeira and Henriques (2022, section 3.2), sought
//! in real values and tested against rotations:
//!
//! 1. `course` takes each meter's logarithm, less its weekly rhythm and its usual level.
//!    `common` takes out what the weather does to everyone.
//! 2. `evidence` says how well a change in each window explains that, against the meter's own
//!    other windows on its `ring`. A meter with erratic habits can therefore claim little.
//! 3. `scan` adds the evidence up over the meters, and does the same for copies in which each meter
//!    is rotated by whole weeks. Those keep everything but the meters' timing.
//! 4. `search` takes the windows that pass the copies, best first. `members` and `dates` refine
//!    each, `pieces` tells whether it is news, and it is then taken out of the courses, so that it
//!    leaves no echo.
//! 5. `amounts` compares each member's use with that on like days around the event.
//!
//! Six of these forty meters used a third as much for five days:
//!
//! ```
//! use aquamotif_core::Job;
//! use aquamotif_core::events::{Settings, Usage, shared_events};
//!
//! let mut volumes: Vec<f64> = (0..40 * 140).map(|cell| 100.0 + f64::from(cell * cell % 23)).collect();
//! for meter in volumes.chunks_mut(140).take(6) {
//!     meter[60..65].iter_mut().for_each(|volume| *volume /= 3.0);
//! }
//! let usage = Usage::new(&volumes, &[1.0; 140])?;
//! let events = shared_events(&usage, &Settings::DAILY, &Job::serial())?.events;
//! assert_eq!((events[0].columns.clone(), events[0].members.len()), (60..65, 6));
//! # Ok::<(), aquamotif_core::Error>(())
//! ```

mod amounts;
mod averages;
mod common;
mod course;
mod dates;
mod evidence;
mod lanes;
mod members;
mod pieces;
mod ring;
mod scan;
mod search;
#[cfg(test)]
mod twins;
mod window;

use std::ops::Range;

use crate::error::require;
use crate::rows::{refuse_huge, require_matrix};
use crate::{Job, Result};

/// Fewer meters than this are no group: two can be one meter under two ids.
pub const FEWEST_MEMBERS: usize = 3;

/// The use of some meters in some periods.
#[derive(Debug, Clone, Copy)]
pub struct Usage<'a> {
    rates: &'a [f64],
    durations: &'a [f64],
}

impl<'a> Usage<'a> {
    /// `rates` has a row for each meter and a column for each of `durations`, with NaN for a gap.
    /// A rate times its duration is a volume.
    pub fn new(rates: &'a [f64], durations: &'a [f64]) -> Result<Self> {
        require_matrix(rates.len(), durations.len())?;
        refuse_huge(rates, durations.len())?;
        require(!rates.iter().any(|&rate| rate < 0.0), "rates", "not be negative")?;
        let is_length = |duration: &f64| duration.is_finite() && *duration > 0.0;
        require(durations.iter().all(is_length), "durations", "be positive")?;
        Ok(Self { rates, durations })
    }

    fn n_columns(&self) -> usize {
        self.durations.len()
    }

    fn n_meters(&self) -> usize {
        self.rates.len() / self.n_columns()
    }

    fn row(&self, meter: usize) -> &'a [f64] {
        &self.rates[meter * self.n_columns()..][..self.n_columns()]
    }
}

/// What is searched for. Lengths are in columns.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The length of the rhythm that every meter may keep, such as a week; 1 if there is none.
    pub cycle: usize,
    /// An event up to this length is compared with the time around it, and a longer one with all.
    pub short: usize,
    /// Whether longer events are sought too.
    pub with_long: bool,
    /// The chance of finding any event among meters that share none.
    pub alpha: f64,
    /// Of the rotations.
    pub seed: u64,
}

impl Settings {
    /// For columns that are days.
    pub const DAILY: Self = Self { cycle: 7, short: 14, with_long: true, alpha: 0.05, seed: 0 };
}

/// One meter's part in an event, over the event's columns that are no gaps.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Member {
    /// Its row.
    pub meter: usize,
    /// The volume that it used.
    pub used: f64,
    /// The volume that it would have used, as on like days around the event.
    pub expected: f64,
}

/// Meters whose use changed together. All of them used more than expected, or all less.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// When.
    pub columns: Range<usize>,
    /// Who, in the order of the rows.
    pub members: Vec<Member>,
    /// The chance that rotated meters give any window so strong.
    pub p_value: f64,
}

/// What a search found.
#[derive(Debug, Clone, PartialEq)]
pub struct Events {
    /// In no particular order.
    pub events: Vec<Event>,
    /// False if there were so many significant windows that the weaker ones were not tried.
    pub is_complete: bool,
}

/// Finds the events. The work is linear in the meters.
pub fn shared_events(usage: &Usage, settings: &Settings, job: &Job) -> Result<Events> {
    let lengths = 1..=usage.n_columns();
    require(lengths.contains(&settings.cycle), "cycle", "be from 1 to the number of columns")?;
    require((1..1 << 20).contains(&settings.short), "short", "be from 1 to a million")?;
    require(settings.alpha > 0.0 && settings.alpha <= 1.0, "alpha", "be above 0 and at most 1")?;
    let outcome = search::find(usage, settings, job)?;
    let events = amounts::measure(usage, settings, &outcome.found, job)?;
    Ok(Events { events, is_complete: outcome.is_complete })
}
