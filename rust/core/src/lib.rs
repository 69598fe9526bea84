//! The kernels of aquamotif, in plain Rust.
//!
//! Three of these four meters stood idle on the same three days:
//!
//! ```
//! use aquamotif_core::Job;
//! use aquamotif_core::bicluster::{Limits, Rule, Search, Symbols};
//! use aquamotif_core::significance::timing_test;
//!
//! let levels = vec![
//!     3, 0, 0, 0, 2, 3, //
//!     2, 0, 0, 0, 3, 1, //
//!     1, 2, 1, 2, 1, 2, //
//!     4, 0, 0, 0, 1, 4,
//! ];
//! let job = Job::serial();
//! let search = Search::mine(Symbols::new(levels, 6)?, Rule::EXACT, Limits::at_least(3, 2), &job)?;
//!
//! assert_eq!(search.patterns().len(), 1);
//! let pattern = search.pattern(0)?;
//! assert_eq!((pattern.start(), pattern.word()), (1, &[0, 0, 0][..]));
//! let rows: Vec<usize> = pattern.members(&job).iter().map(|member| member.row).collect();
//! assert_eq!(rows, [0, 1, 3]);
//! assert!(timing_test(&search, &job)?[0] < -2.0);
//! # Ok::<(), aquamotif_core::Error>(())
//! ```
//!
//! Every long function takes a [`Job`], which decides on threads, reports progress and can be
//! cancelled. SIMD instructions are chosen when the program runs.
//!
//! Input that cannot be used is an [`Error`]. Only the two indexing methods, [`Rows::row`] and
//! [`bicluster::Symbols::row`], can panic. Results are returned by value. The four that can fill
//! most of a machine's memory also have a form ending in `_into`, for memory that the caller owns.

#![warn(missing_docs)]

pub mod alerts;
pub mod bicluster;
pub mod cells;
pub mod cluster;
pub mod distance;
mod error;
pub mod events;
mod gappy;
mod job;
mod mask;
pub mod readings;
mod rows;
pub mod significance;
pub mod summaries;
pub mod validity;

pub use error::{Error, Limit, Result};
pub use job::Job;
pub use rows::{Real, Rows};
