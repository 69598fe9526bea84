//! Groups of rows that did the same thing on consecutive columns.

mod describe;
mod exact;
mod lagged;
pub(crate) mod matches;
mod noisy;
mod overlap;
pub(crate) mod planes;
mod rule;
pub(crate) mod search;
mod sharing;
mod shifted;
mod similarity;
mod suffixes;
mod sweep;
mod symbols;
mod votes;

pub use describe::{Coherence, Coverage};
pub use overlap::{Overlap, Placed, without_overlap};
pub use rule::{Rule, Tolerance};
pub(crate) use search::Packed;
pub use search::{Limits, Member, Pattern, Search};
pub use symbols::{MAX_LEVELS, Symbols};
pub use votes::Vote;
