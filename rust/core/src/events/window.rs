//! A stretch of columns in which use may have changed.

use std::ops::Range;

/// Which way use changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Fall,
    Rise,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Fall, Self::Rise];

    pub fn sign(self) -> f32 {
        match self {
            Self::Fall => -1.0,
            Self::Rise => 1.0,
        }
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::Fall => Self::Rise,
            Self::Rise => Self::Fall,
        }
    }
}

/// What a change is measured from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scale {
    /// The meter's running median, which follows the seasons.
    Short,
    /// Its median over all time outside long events.
    Long,
}

impl Scale {
    pub fn of(length: usize, short: usize) -> Self {
        if length <= short { Self::Short } else { Self::Long }
    }
}

/// One or more columns, and a direction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Window {
    pub start: usize,
    pub stop: usize,
    pub direction: Direction,
}

impl Window {
    pub fn columns(self) -> Range<usize> {
        self.start..self.stop
    }

    pub fn length(self) -> usize {
        self.stop - self.start
    }

    /// The columns that both have.
    pub fn overlap(self, other: Self) -> usize {
        self.stop.min(other.stop).saturating_sub(self.start.max(other.start))
    }

    /// The columns between the two.
    pub fn distance(self, other: Self) -> usize {
        self.start.max(other.start).saturating_sub(self.stop.min(other.stop))
    }

    /// Whether this is the longer of the two, and holds most of the other.
    pub fn encloses(self, other: Self) -> bool {
        self.length() > other.length() && 2 * self.overlap(other) > other.length()
    }

    /// Its columns and so many on either side, as far as there are any.
    pub fn widened(self, reach: usize, n_columns: usize) -> Range<usize> {
        self.start.saturating_sub(reach)..n_columns.min(self.stop + reach)
    }
}
