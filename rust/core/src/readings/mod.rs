//! The loops that turn each meter's stamped values into volumes on a time grid.
//!
//! Times are seconds on one unbroken axis. A [`survey`] gives the evidence on how a source is to be
//! read, the caller decides, and [`place`] follows that decision: each meter's values become spans
//! of time with a volume, the spans are repaired, and the grid's intervals take their shares. No
//! repair makes or loses water. Where a volume cannot be known, it is NaN.

mod absent;
mod corrections;
mod counter;
mod events;
mod gaps;
mod grid;
mod intervals;
mod leaps;
mod ledger;
mod pace;
mod packing;
mod register;
mod series;
mod shelf;
mod span;
mod survey;

pub use absent::Absent;
pub use counter::Restarts;
pub use events::{Event, EventKind};
pub use gaps::Gaps;
pub use grid::{Kind, Placement, Plan, place, place_into};
pub use ledger::{Ledger, StampCodes};
pub use series::{Clock, Repeats};
pub use survey::{Survey, survey};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
