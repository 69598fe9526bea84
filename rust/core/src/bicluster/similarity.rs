//! Patterns as features: how near any row is to each pattern, on that pattern's columns.

use fearless_simd::dispatch;

use super::{Packed, Search, Symbols};
use crate::error::{allocate, require_count};
use crate::{Error, Job, Result};

impl Search {
    /// Pattern by pattern, 1 / (1 + d) for each row of `symbols`.
    ///
    /// d is the Euclidean distance to the word at the best shift or lag that the rule allows. Gaps
    /// are left out and the rest is scaled up to the word's length; a row with nothing else scores 0.
    pub fn similarity(
        &self,
        symbols: &Symbols,
        positions: &[usize],
        job: &Job,
    ) -> Result<Vec<f64>> {
        let mut scores = allocate(positions.len().saturating_mul(symbols.n_rows()))?;
        self.similarity_into(symbols, positions, &mut scores, job)?;
        Ok(scores)
    }

    /// [`Self::similarity`], into memory that the caller owns.
    pub fn similarity_into(
        &self,
        symbols: &Symbols,
        positions: &[usize],
        out: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let (patterns, n_rows, n_columns) =
            (self.pick(positions)?, symbols.n_rows(), self.symbols().n_columns());
        if symbols.n_columns() != n_columns {
            return Err(Error::Width { expected: n_columns });
        }
        require_count("places for scores", out.len(), n_rows * patterns.len())?;
        job.map(patterns.chunks(16).zip(out.chunks_mut(16 * n_rows)), |(patterns, out)| {
            let mut sums = vec![0; n_rows];
            let mut counts = vec![0; n_rows];
            for (pattern, out) in patterns.iter().zip(out.chunks_exact_mut(n_rows)) {
                dispatch!(job.level(), _simd => self.compare(symbols, pattern, (&mut sums, &mut counts), out, job))?;
            }
            Ok(())
        })
        .map(drop)
    }

    #[inline(always)]
    fn compare(
        &self,
        symbols: &Symbols,
        pattern: &Packed,
        (sums, counts): (&mut [u32], &mut [u32]),
        out: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let (word, reach) = (self.word(pattern), self.rule().tolerance().max_shift as i16);
        out.fill(f64::INFINITY);
        for start in self.rule().starts(pattern.start as usize, word.len(), symbols.n_columns()) {
            job.check()?;
            for shift in -reach..=reach {
                sums.fill(0);
                counts.fill(0);
                for (column, &symbol) in (start..).zip(word) {
                    for ((sum, count), &code) in
                        sums.iter_mut().zip(counts.iter_mut()).zip(symbols.codes(column))
                    {
                        let gap = i16::from(code) - (i16::from(symbol) + 1 + shift);
                        *sum = sum.saturating_add(u32::from(
                            gap.wrapping_mul(gap) as u16 * u16::from(code != 0),
                        ));
                        *count += u32::from(code != 0);
                    }
                }
                for ((least, &sum), &count) in out.iter_mut().zip(&*sums).zip(&*counts) {
                    let squared = f64::from(sum) * word.len() as f64 / f64::from(count);
                    *least = if squared < *least { squared } else { *least };
                }
            }
        }
        out.iter_mut().for_each(|least| *least = 1.0 / (1.0 + least.sqrt()));
        Ok(())
    }
}
