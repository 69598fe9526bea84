//! Where a word matches, kept up to date as the word grows.

use std::ops::Range;

use super::Tolerance;
use super::planes::{Bits, Planes};
use super::rule::specialised;

/// The rows that match a word, for each column at which it may start.
///
/// Only the places (a start and a chunk of rows) that still have a match are kept, in ascending
/// order, so a rare word costs little to extend.
#[derive(Debug, Clone, Default)]
pub(crate) struct Matches {
    pub places: Vec<u32>,
    /// [`Tolerance::n_layers`] sets for each place.
    pub layers: Vec<Bits>,
    /// The length of the word.
    pub len: usize,
}

/// What a word meets after the last column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    End,
    /// The first column again, as in a rotated row.
    Wrap,
}

impl Matches {
    /// Becomes the matches of the empty word at `starts`.
    #[inline(always)]
    pub fn reset(&mut self, planes: &Planes, tolerance: Tolerance, starts: Range<usize>) {
        self.len = 0;
        self.places.clear();
        self.places
            .extend((starts.start * planes.n_chunks) as u32..(starts.end * planes.n_chunks) as u32);
        self.layers.clear();
        for _ in starts {
            for &rows in &planes.every_row {
                self.layers.extend(std::iter::repeat_n(rows, tolerance.n_layers()));
            }
        }
    }

    /// Writes the matches of the word followed by `symbol` to `next`.
    #[inline(always)]
    pub fn extend_into(
        &self,
        planes: &Planes,
        tolerance: Tolerance,
        edge: Edge,
        symbol: i8,
        next: &mut Self,
    ) {
        next.len = self.len + 1;
        next.places.resize(self.places.len(), 0);
        next.layers.resize(self.layers.len(), Bits::NONE);
        let ahead = self.len * planes.n_chunks;
        let mut kept = 0;
        specialised!(tolerance => {
            let width = tolerance.n_layers();
            for (&place, from) in self.places.iter().zip(self.layers.chunks_exact(width)) {
                let mut at = place as usize + ahead;
                if at >= planes.n_places {
                    if edge == Edge::End {
                        break;
                    }
                    at -= planes.n_places;
                }
                let to = &mut next.layers[kept * width..][..width];
                tolerance.extend(planes, at, symbol, from, to);
                next.places[kept] = place;
                kept += usize::from(tolerance.members(to).any());
            }
        });
        next.places.truncate(kept);
        next.layers.truncate(kept * tolerance.n_layers());
    }

    /// Extends the word by several symbols, with `spare` as working memory.
    #[inline(always)]
    pub fn extend(
        &mut self,
        planes: &Planes,
        tolerance: Tolerance,
        edge: Edge,
        word: &[i8],
        spare: &mut Self,
    ) {
        for &symbol in word {
            self.extend_into(planes, tolerance, edge, symbol, spare);
            std::mem::swap(self, spare);
        }
    }

    /// Each place's start, chunk and matching rows.
    #[inline(always)]
    pub fn iter(
        &self,
        planes: &Planes,
        tolerance: Tolerance,
    ) -> impl Iterator<Item = (usize, usize, Bits)> {
        let n_chunks = planes.n_chunks as u32;
        self.places.iter().zip(self.layers.chunks_exact(tolerance.n_layers())).map(
            move |(&place, layers)| {
                (
                    (place / n_chunks) as usize,
                    (place % n_chunks) as usize,
                    tolerance.members(layers),
                )
            },
        )
    }
}
