use std::sync::{Arc, OnceLock};

use super::planes::Planes;
use crate::rows::require_matrix;
use crate::{Error, Limit, Result};

/// The most levels that a symbol matrix can have. The Markov test keeps a table of this many
/// squared for each column.
pub const MAX_LEVELS: usize = 64;

/// A matrix of levels: a row per meter, a column per period. A negative cell is a gap.
#[derive(Debug)]
pub struct Symbols {
    cells: Arc<Vec<i8>>,
    codes: Vec<u8>,
    n_rows: usize,
    n_columns: usize,
    n_levels: usize,
    has_gaps: bool,
    planes: OnceLock<Planes>,
}

impl Symbols {
    /// Takes the cells row by row. The alphabet is 0 to the largest of them.
    pub fn new(cells: Vec<i8>, n_columns: usize) -> Result<Self> {
        require_matrix(cells.len(), n_columns)?;
        if cells.len() > i32::MAX as usize {
            return Err(Limit::SymbolCells.into());
        }
        let (lowest, highest) = cells.iter().fold((0, 0), |(lo, hi), &s| (s.min(lo), s.max(hi)));
        let n_levels = highest as usize + 1;
        if n_levels > MAX_LEVELS {
            return Err(Error::Symbol(highest));
        }
        Ok(Self {
            codes: codes_by_column(&cells, n_columns),
            n_rows: cells.len() / n_columns,
            cells: Arc::new(cells),
            n_columns,
            n_levels,
            has_gaps: lowest < 0,
            planes: OnceLock::new(),
        })
    }

    /// The number of meters.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of periods.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The size of the alphabet.
    pub fn n_levels(&self) -> usize {
        self.n_levels
    }

    /// One meter's symbols.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    pub fn row(&self, row: usize) -> &[i8] {
        &self.cells[row * self.n_columns..][..self.n_columns]
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    pub(crate) fn cells(&self) -> &Arc<Vec<i8>> {
        &self.cells
    }

    /// One period's symbols as codes: 0 for a gap, and otherwise the level plus one.
    pub(crate) fn codes(&self, column: usize) -> &[u8] {
        &self.codes[column * self.n_rows..][..self.n_rows]
    }

    pub(crate) fn planes(&self) -> &Planes {
        self.planes.get_or_init(|| Planes::new(self))
    }
}

/// Transposes in bands of rows, so that each column's stretch is written as one cache line.
fn codes_by_column(cells: &[i8], n_columns: usize) -> Vec<u8> {
    const BAND: usize = 64;
    let n_rows = cells.len() / n_columns;
    let mut codes = vec![0; cells.len()];
    for (band, rows) in cells.chunks(BAND * n_columns).enumerate() {
        for (column, out) in codes.chunks_exact_mut(n_rows).enumerate() {
            for (code, row) in out[band * BAND..].iter_mut().zip(rows.chunks_exact(n_columns)) {
                *code = (row[column].max(-1) + 1) as u8;
            }
        }
    }
    codes
}
