//! Numbering the distinct cells of a column.
//!
//! An export repeats itself: an id stands for many rows on end, and the stamps come round again in
//! the same order for each meter, or the other way about. So the cell that followed this one the
//! last time is tried first, and only a wrong guess is looked up in a hash table.

use std::hash::Hash;

use foldhash::HashMap;

use super::Texts;
use crate::Result;
use crate::error::require;

/// The distinct cells of a column, numbered in their order of appearance.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Distinct {
    /// The row in which each first stands.
    pub firsts: Vec<i32>,
    /// Which of them each row holds.
    pub codes: Vec<i32>,
}

/// Numbers the distinct texts.
pub fn distinct_texts(texts: Texts) -> Result<Distinct> {
    distinct(texts.cells())
}

/// Numbers the distinct integers.
pub fn distinct_integers(integers: &[i64]) -> Result<Distinct> {
    distinct(integers.iter().copied())
}

fn distinct<T: Copy + Eq + Hash>(cells: impl ExactSizeIterator<Item = T>) -> Result<Distinct> {
    require(i32::try_from(cells.len()).is_ok(), "a column", "have fewer than 2^31 cells")?;
    let mut book = Book { table: HashMap::default(), cells: Vec::new(), firsts: Vec::new() };
    // The code that followed each code when it was last seen.
    let mut followers: Vec<usize> = Vec::new();
    let mut codes = vec![0; cells.len()];
    let mut latest = 0;
    for (row, (code, cell)) in codes.iter_mut().zip(cells).enumerate() {
        latest = match followers.get(latest) {
            Some(&guess) if book.cells[guess] == cell => guess,
            _ => {
                let found = book.code_of(cell, row);
                followers.resize(book.cells.len(), found);
                followers[latest] = found;
                found
            }
        };
        *code = latest as i32;
    }
    Ok(Distinct { firsts: book.firsts, codes })
}

struct Book<T> {
    table: HashMap<T, usize>,
    cells: Vec<T>,
    firsts: Vec<i32>,
}

impl<T: Copy + Eq + Hash> Book<T> {
    fn code_of(&mut self, cell: T, row: usize) -> usize {
        *self.table.entry(cell).or_insert_with(|| {
            self.cells.push(cell);
            self.firsts.push(row as i32);
            self.cells.len() - 1
        })
    }
}

fn check_codes(codes: &[i32], n_codes: usize) -> Result<()> {
    // A negative code is a large one without its sign.
    let highest = codes.iter().fold(0, |highest, &code| highest.max(code as u32));
    require(codes.is_empty() || (highest as usize) < n_codes, "codes", "lie within the table")
}

/// The entry of a table for each code.
pub fn look_up(table: &[i32], codes: &[i32]) -> Result<Vec<i32>> {
    check_codes(codes, table.len())?;
    Ok(codes.iter().map(|&code| table[code as usize]).collect())
}

/// How often each code below `n_codes` occurs.
pub fn code_counts(codes: &[i32], n_codes: usize) -> Result<Vec<i64>> {
    check_codes(codes, n_codes)?;
    let mut counts = vec![0; n_codes];
    for same in codes.chunk_by(|a, b| a == b) {
        counts[same[0] as usize] += same.len() as i64;
    }
    Ok(counts)
}
