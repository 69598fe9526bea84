//! The loops over a column's raw cells: which are distinct, and which numbers they spell.
//!
//! Text is laid out as in Apache Arrow, so a column needs no copy.

mod distinct;
mod numbers;

pub use distinct::{Distinct, code_counts, distinct_integers, distinct_texts, look_up};
pub use numbers::{PlainNumbers, plain_numbers};

use crate::Result;
use crate::error::require;

/// Cells of text, end to end.
#[derive(Debug, Clone, Copy)]
pub struct Texts<'a> {
    bytes: &'a [u8],
    bounds: &'a [i32],
}

impl<'a> Texts<'a> {
    /// Cell `i` is `bytes[bounds[i]..bounds[i + 1]]`.
    pub fn new(bytes: &'a [u8], bounds: &'a [i32]) -> Result<Self> {
        let is_inside = |bound: Option<&i32>| {
            bound.is_some_and(|&bound| bound >= 0 && bound as usize <= bytes.len())
        };
        let are_sound = is_inside(bounds.first()) && is_inside(bounds.last()) && bounds.is_sorted();
        require(are_sound, "bounds", "ascend, and lie within the bytes")?;
        Ok(Self { bytes, bounds })
    }

    fn cells(self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        self.bounds.windows(2).map(move |ends| &self.bytes[ends[0] as usize..ends[1] as usize])
    }
}
