//! What the studies keep of each meter's volumes.
//!
//! Each function goes through a [`Block`] one meter at a time, so a row stays in the cache for all
//! that is asked of it.

mod block;
mod fingerprints;
mod like;
mod means;
mod repeats;
mod resolution;
mod slots;
mod statistics;
mod tally;
mod week;

pub use block::Block;
pub(crate) use block::Row;
pub use fingerprints::{Fingerprint, fingerprints};
pub use like::{Average, Likeness, MOST_LIKE_TIMES, like_averages};
pub use means::{Averaging, Scale, interpolate, period_means, scale_rows};
pub(crate) use repeats::repeats_in;
pub use repeats::{LEAST_REPEATS, Repeat, repeats};
pub use resolution::resolutions;
pub(crate) use slots::Slots;
pub use slots::{SlotSums, slot_sums};
pub use statistics::{Statistics, statistics};
pub use tally::{Tally, Timing, service, tally};
pub use week::Week;
