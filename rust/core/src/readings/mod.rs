//! The loops that turn each meter's stamped values into volumes on a time grid.
//!
//! Times are seconds on one unbroken axis. How a file is to be read is decided by the caller.

mod events;
mod grid;
mod ledger;
mod register;
mod series;
mod sums;

pub use events::{Event, EventKind};
pub use grid::{Kind, Placement, Plan, place, place_into};
pub use ledger::{Ledger, StampCodes};
pub use series::{Clock, Repeats, Survey, survey};
pub(crate) use sums::known_sum;
pub use sums::{SlotSums, slot_sums};
