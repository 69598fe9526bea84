//! Figures about many patterns at once, without expanding each for the caller.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::search::MemberFinder;
use super::{Search, planes};
use crate::error::require;
use crate::gappy::known_sum;
use crate::job::ranges;
use crate::rows::{refuse_huge, require_matrix};
use crate::{Job, Result};

/// How closely the members of a block follow one course. Both are 0 for a perfect fit.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Coherence {
    /// Virtual Error (Pontes et al. 2007): the mean distance between each standardised row and
    /// the standardised mean row. A constant row standardises to zeros.
    pub virtual_error: f64,
    /// Mean squared residue (Cheng and Church 2000): what row and column means leave unexplained.
    pub mean_squared_residue: f64,
}

impl Coherence {
    /// Measures a block given row by row, leaving out its NaN cells.
    pub fn of(cells: &[f64], n_columns: usize, job: &Job) -> Result<Self> {
        require_matrix(cells.len(), n_columns)?;
        refuse_huge(cells, n_columns)?;
        require(
            cells.iter().any(|cell| !cell.is_nan()),
            "the block",
            "have a value that is known",
        )?;
        Ok(Self::of_checked(cells, n_columns, job))
    }

    fn of_checked(cells: &[f64], n_columns: usize, job: &Job) -> Self {
        dispatch!(job.level(), simd => Self::measure(simd, cells, n_columns))
    }

    #[inline(always)]
    fn measure<S: Simd>(simd: S, cells: &[f64], n_columns: usize) -> Self {
        let (mut course, mut counts) = (vec![0.0; n_columns], vec![0.0; n_columns]);
        for row in cells.chunks_exact(n_columns) {
            for ((sum, count), &cell) in course.iter_mut().zip(&mut counts).zip(row) {
                *sum += if cell.is_nan() { 0.0 } else { cell };
                *count += if cell.is_nan() { 0.0 } else { 1.0 };
            }
        }
        let count: f64 = counts.iter().sum();
        let overall = course.iter().sum::<f64>() / count;
        course.iter_mut().zip(counts).for_each(|(sum, count)| *sum /= count);
        let (course_mean, course_scale) = standard(simd, &course);
        let mut total = Self::default();
        for row in cells.chunks_exact(n_columns) {
            let (row_mean, scale) = standard(simd, row);
            let (error, residue) = known_sum(
                simd,
                (row, &course),
                #[inline(always)]
                |cells, usual| {
                    let (own, shared) = (cells - row_mean, usual - course_mean);
                    let residue = own - usual + overall;
                    ((own * scale - shared * course_scale).abs(), residue * residue)
                },
            );
            total.virtual_error += error / count;
            total.mean_squared_residue += residue / count;
        }
        total
    }
}

/// The mean, and the factor that gives unit spread: 0 if the values differ by rounding alone.
#[inline(always)]
fn standard<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let one = f64x8::splat(simd, 1.0);
    let (sum, count) = known_sum(
        simd,
        (values, values),
        #[inline(always)]
        |values, _| (values, one),
    );
    let centre = sum / count;
    let (squares, _) = known_sum(
        simd,
        (values, values),
        #[inline(always)]
        |a, b| ((a - centre) * (b - centre), one),
    );
    let spread = (squares / count).sqrt();
    (centre, if spread > 1e-12 * centre.abs() { 1.0 / spread } else { 0.0 })
}

/// The rows and cells that some patterns cover.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Coverage {
    /// For each row, how many of the patterns it belongs to.
    pub counts: Vec<u32>,
    /// For each cell, row by row, whether any of them covers it.
    pub covered: Vec<bool>,
}

impl Search {
    /// Whether each pattern's word is one level throughout.
    pub fn flat(&self) -> Vec<bool> {
        let flat = |word: &[i8]| word[1..] == word[..word.len() - 1];
        self.packed().iter().map(|pattern| flat(self.word(pattern))).collect()
    }

    /// What the patterns at these positions cover.
    pub fn coverage(&self, positions: &[usize], job: &Job) -> Result<Coverage> {
        let patterns = self.pick(positions)?;
        let (n_rows, n_columns) = (self.symbols().n_rows(), self.symbols().n_columns());
        let mut counts = vec![0; n_rows];
        // The furthest stop of the patterns that start in each cell.
        let mut reach = vec![0; n_rows * n_columns];
        job.begin(patterns.len());
        for batch in ranges(patterns.len(), (1 << 22) / n_rows) {
            let members = job.uncounted().map_ranges(batch.len(), 16, |part| {
                let mut finder = MemberFinder::default();
                let places = |pattern| {
                    dispatch!(job.level(), _simd => finder.find(self, pattern));
                    finder.starts(self).collect::<Vec<_>>()
                };
                Ok(patterns[batch.clone()][part].iter().map(places).collect())
            })?;
            for (pattern, members) in patterns[batch.clone()].iter().zip(members) {
                for (row, start) in members {
                    counts[row] += 1;
                    let stop = &mut reach[start * n_rows + row];
                    *stop = (start as u32 + pattern.len).max(*stop);
                }
            }
            job.advance(batch.len())?;
        }
        let (mut covered, mut furthest) = (vec![false; reach.len()], vec![0; n_rows]);
        for (column, stops) in reach.chunks_exact(n_rows).enumerate() {
            for (row, (furthest, &stop)) in furthest.iter_mut().zip(stops).enumerate() {
                *furthest = stop.max(*furthest);
                covered[row * n_columns + column] = *furthest as usize > column;
            }
        }
        Ok(Coverage { counts, covered })
    }

    /// The coherence of the members' symbols, for the patterns at these positions.
    pub fn coherence(&self, positions: &[usize], job: &Job) -> Result<Vec<Coherence>> {
        let patterns = self.pick(positions)?;
        if self.rule().tolerance().max_errors == 0 {
            // Members differ by a constant at most, which neither measure counts.
            return Ok(vec![Coherence::default(); patterns.len()]);
        }
        job.map_ranges(patterns.len(), 64, |part| {
            let (mut finder, mut cells) = (MemberFinder::default(), Vec::new());
            let measure = |pattern: &super::Packed| {
                dispatch!(job.level(), _simd => finder.find(self, pattern));
                cells.clear();
                for row in planes::rows(&finder.rows) {
                    let window =
                        &self.symbols().row(row)[pattern.start as usize..][..pattern.len as usize];
                    cells.extend(
                        window.iter().map(|&s| if s < 0 { f64::NAN } else { f64::from(s) }),
                    );
                }
                job.check().map(|()| Coherence::of_checked(&cells, pattern.len as usize, job))
            };
            patterns[part].iter().map(measure).collect()
        })
    }
}
