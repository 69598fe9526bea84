//! Some meters on a grid.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};

use crate::error::require_count;
use crate::{Error, Job, Result};

/// So many cells are worth a task.
const CELLS_IN_A_TASK: usize = 1 << 16;

/// Volumes, with a row for each meter and NaN in a gap, and which of them are estimates.
#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    volumes: &'a [f64],
    estimated: Option<&'a [bool]>,
    width: usize,
}

impl<'a> Block<'a> {
    /// Without flags, no volume is an estimate.
    pub fn new(volumes: &'a [f64], estimated: Option<&'a [bool]>, width: usize) -> Result<Self> {
        if width == 0 || !volumes.len().is_multiple_of(width) {
            return Err(Error::NotAMatrix { n_cells: volumes.len(), width });
        }
        if let Some(flags) = estimated {
            require_count("flags", flags.len(), volumes.len())?;
        }
        Ok(Self { volumes, estimated, width })
    }

    /// The number of meters.
    pub fn n_rows(&self) -> usize {
        self.volumes.len() / self.width
    }

    /// The number of intervals.
    pub fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn volumes(&self) -> &'a [f64] {
        self.volumes
    }

    pub(crate) fn row(&self, number: usize, level: Level) -> Row<'a> {
        let cells = number * self.width..(number + 1) * self.width;
        let has_any = |flags: &&[bool]| dispatch!(level, _simd => flags.iter().fold(false, |any, &flag| any | flag));
        let estimated = self.estimated.map(|flags| &flags[cells.clone()]).filter(has_any);
        Row { number, volumes: &self.volumes[cells], estimated }
    }

    /// What a task makes of each row.
    pub(crate) fn map<T: Send>(
        &self,
        job: &Job,
        task: impl Fn(Row<'a>) -> T + Sync,
    ) -> Result<Vec<T>> {
        job.map_ranges(self.n_rows(), CELLS_IN_A_TASK / self.width, |rows| {
            Ok(rows.map(|number| task(self.row(number, job.level()))).collect())
        })
    }

    /// Lets a task write each row's equal share of `out`.
    pub(crate) fn fill<T: Send>(
        &self,
        out: &mut [T],
        job: &Job,
        task: impl Fn(Row, &mut [T]) + Sync,
    ) -> Result<()> {
        let n_each = (out.len() / self.n_rows().max(1)).max(1);
        let n_rows = (CELLS_IN_A_TASK / self.width).max(1);
        job.map(out.chunks_mut(n_rows * n_each).enumerate(), |(part, out)| {
            for (number, out) in (part * n_rows..).zip(out.chunks_exact_mut(n_each)) {
                task(self.row(number, job.level()), out);
            }
            Ok(())
        })
        .map(drop)
    }
}

/// One meter of a block.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row<'a> {
    pub number: usize,
    pub volumes: &'a [f64],
    /// `None` if no volume is an estimate.
    pub estimated: Option<&'a [bool]>,
}

impl<'a> Row<'a> {
    /// The volumes, with gaps in place of the estimates.
    pub fn measured(&self, level: Level) -> Cow<'a, [f64]> {
        let Some(flags) = self.estimated else { return Cow::Borrowed(self.volumes) };
        let mut measured = self.volumes.to_vec();
        dispatch!(level, _simd => for (volume, &is_estimate) in measured.iter_mut().zip(flags) {
            *volume = if is_estimate { f64::NAN } else { *volume };
        });
        Cow::Owned(measured)
    }
}
