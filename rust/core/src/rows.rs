use std::ops::{Add, Mul, Sub};

use fearless_simd::{SimdFloatElement, dispatch};

use crate::error::require;
use crate::{Error, Job, Result};

/// `f32` or `f64`.
pub trait Real:
    SimdFloatElement
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Send
    + Sync
{
    /// Positive infinity.
    const INFINITY: Self;
    /// The largest size that a value may have for sums of its squares to stay finite.
    const LARGEST: Self;
    /// The square root.
    fn root(self) -> Self;
}

impl Real for f32 {
    const INFINITY: Self = Self::INFINITY;
    const LARGEST: Self = 1e15;
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }
}

impl Real for f64 {
    const INFINITY: Self = Self::INFINITY;
    const LARGEST: Self = 1e100;
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }
}

/// The smaller of two numbers that are not NaN, as one instruction.
#[inline(always)]
pub(crate) fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// Whether a value is a number, and no larger than [`Real::LARGEST`].
#[inline(always)]
fn fits<T: Real>(value: T) -> bool {
    (value <= T::LARGEST) & (value >= -T::LARGEST)
}

/// Refuses cells that do not make one or more whole rows.
pub(crate) fn require_matrix(n_cells: usize, width: usize) -> Result<()> {
    let is_matrix = width > 0 && n_cells > 0 && n_cells.is_multiple_of(width);
    if is_matrix { Ok(()) } else { Err(Error::NotAMatrix { n_cells, width }) }
}

/// Refuses a series that is empty, or has a gap or a huge value. `row` is its number in the error.
pub(crate) fn require_finite<T: Real>(series: &[T], row: usize) -> Result<()> {
    if series.is_empty() {
        return Err(Error::Empty);
    }
    let Some(column) = series.iter().position(|&value| !fits(value)) else { return Ok(()) };
    let value: f64 = series[column].into();
    if value.is_nan() {
        return Err(Error::Gap { row, column });
    }
    Err(Error::Huge { row, column, value, largest: T::LARGEST.into() })
}

/// Refuses a huge value in a matrix that may have gaps.
pub(crate) fn refuse_huge(cells: &[f64], width: usize) -> Result<()> {
    let is_huge = |cell: &f64| cell.abs() > f64::LARGEST;
    // A search that cannot stop early runs on vectors.
    if !cells.iter().fold(false, |any, cell| any | is_huge(cell)) {
        return Ok(());
    }
    let place = cells.iter().take_while(|cell| !is_huge(cell)).count();
    Err(Error::Huge {
        row: place / width,
        column: place % width,
        value: cells[place],
        largest: f64::LARGEST,
    })
}

/// Series of finite numbers, one after another in memory.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a, T = f64> {
    values: &'a [T],
    /// The length of the longest.
    width: usize,
    /// Where each begins and the last ends, if their lengths differ.
    bounds: Option<&'a [usize]>,
}

impl<'a, T: Real> Rows<'a, T> {
    /// A matrix, row by row.
    pub fn new(values: &'a [T], width: usize, job: &Job) -> Result<Self> {
        Self::unchecked(values, width)?.checked(job)
    }

    /// Series of any lengths. Series `i` is `values[bounds[i]..bounds[i + 1]]`.
    pub fn ragged(values: &'a [T], bounds: &'a [usize], job: &Job) -> Result<Self> {
        if bounds.len() < 2 || !bounds.is_sorted_by(|a, b| a < b) {
            return Err(Error::Empty);
        }
        let spans_values = bounds[0] == 0 && bounds.last() == Some(&values.len());
        require(spans_values, "bounds", "run from 0 to the number of values")?;
        let width = bounds.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        Self { values, width, bounds: Some(bounds) }.checked(job)
    }

    /// A matrix whose values the caller knows, or will find, to be finite.
    pub(crate) fn unchecked(values: &'a [T], width: usize) -> Result<Self> {
        require_matrix(values.len(), width)?;
        Ok(Self { values, width, bounds: None })
    }

    pub(crate) fn checked(self, job: &Job) -> Result<Self> {
        let all_fit = job.uncounted().map(self.values.chunks(1 << 18), |part| {
            Ok(dispatch!(job.level(), _simd => part.iter().fold(true, |all, &value| all & fits(value))))
        })?;
        if all_fit.contains(&false) {
            for row in 0..self.len() {
                require_finite(self.row(row), row)?;
            }
        }
        Ok(self)
    }

    /// The number of series, which is never 0.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.bounds.map_or(self.values.len() / self.width, |bounds| bounds.len() - 1)
    }

    /// The length of the longest series.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One series.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        match self.bounds {
            None => &self.values[row * self.width..][..self.width],
            Some(bounds) => &self.values[bounds[row]..bounds[row + 1]],
        }
    }

    pub(crate) fn values(&self) -> &'a [T] {
        self.values
    }

    /// Refuses series of different lengths, or of another length than `width`.
    pub(crate) fn require_width(&self, width: usize) -> Result<()> {
        let is_matrix = self.values.len() == self.len() * width && self.width == width;
        if is_matrix { Ok(()) } else { Err(Error::Width { expected: width }) }
    }
}
