//! The test of Madeira et al. 2010, *IEEE/ACM TCBB* 7(1): could this many rows have spelled the
//! word if each were drawn from one first-order chain, fitted column by column?

use std::collections::BTreeMap;

use fearless_simd::dispatch;

use super::binomial::Binomial;
use super::trials::Trials;
use crate::bicluster::{Packed, Rule, Search, Symbols, Tolerance};
use crate::{Job, Result};

/// log10 P(Binomial(n - 1, q) >= members - 1) for each pattern of the search.
///
/// q is the chance that a row drawn from the chain matches the word under the search's rule; with
/// lags it is summed over the allowed starts and capped at 1.
pub fn markov_test(search: &Search, job: &Job) -> Result<Vec<f64>> {
    let (symbols, rule) = (search.symbols(), search.rule());
    let (chain, binomial) = (Chain::fit(symbols, job)?, Binomial::up_to(symbols.n_rows()));
    let longest_runs = (rule == Rule::Lagged(None)).then(|| longest_runs(symbols));
    job.map_ranges(search.packed().len(), 512, |part| {
        let (mut trials, mut scratch) = (Trials::default(), Vec::new());
        let test = |pattern: &Packed| {
            let ln_chance = dispatch!(job.level(), _simd => {
                if let Some(runs) = &longest_runs {
                    // A word that may stand anywhere is open to every row with room for it.
                    trials.n_rows = runs.len() - runs.partition_point(|&run| run < pattern.len as usize);
                    trials.n_members = pattern.n_rows as usize;
                } else {
                    trials.find(search, pattern);
                }
                chain.ln_chance(search.word(pattern), pattern.start as usize, rule, &mut scratch)
            });
            let (members, rows) = (trials.n_members.saturating_sub(1), trials.n_rows.saturating_sub(1));
            job.check().map(|()| binomial.log10_tail(members, rows, ln_chance))
        };
        search.packed()[part].iter().map(test).collect()
    })
}

/// The longest stretch without a gap of each row, ascending.
fn longest_runs(symbols: &Symbols) -> Vec<usize> {
    let longest =
        |row| symbols.row(row).split(|&symbol| symbol < 0).map(<[i8]>::len).max().unwrap_or(0);
    let mut runs: Vec<usize> = (0..symbols.n_rows()).map(longest).collect();
    runs.sort_unstable();
    runs
}

struct Chain {
    n_levels: usize,
    n_columns: usize,
    /// For each column and previous level, the chance of each level. The previous level
    /// `n_levels` stands for none: the word starts here.
    chances: Vec<f64>,
    /// Their logarithms with the column as the last axis, so that all starts add up as vectors.
    ln_chances: Vec<f64>,
}

impl Chain {
    fn fit(symbols: &Symbols, job: &Job) -> Result<Self> {
        let (n_levels, n_columns) = (symbols.n_levels(), symbols.n_columns());
        let n_codes = n_levels + 1;
        let chances = job.uncounted().map_ranges(n_columns, 16, |columns| {
            let mut chances = Vec::new();
            for column in columns {
                let mut counts = vec![0u32; n_codes * n_codes];
                for (&from, &to) in
                    symbols.codes(column.saturating_sub(1)).iter().zip(symbols.codes(column))
                {
                    counts[usize::from(from) * n_codes + usize::from(to)] += 1;
                }
                let firsts: Vec<u32> =
                    (0..n_codes).map(|to| counts[to..].iter().step_by(n_codes).sum()).collect();
                for counts in counts.chunks_exact(n_codes).skip(1).chain([&firsts[..]]) {
                    let total = f64::from(counts[1..].iter().sum::<u32>().max(1));
                    chances.extend(counts[1..].iter().map(|&count| f64::from(count) / total));
                }
            }
            Ok(chances)
        })?;
        let n_pairs = n_codes * n_levels;
        let by_pair = (0..n_pairs).flat_map(|pair| chances[pair..].iter().step_by(n_pairs));
        let ln_chances = by_pair.map(|chance| chance.ln()).collect();
        Ok(Self { n_levels, n_columns, chances, ln_chances })
    }

    #[inline(always)]
    fn after(&self, column: usize, previous: usize) -> &[f64] {
        &self.chances[(column * (self.n_levels + 1) + previous) * self.n_levels..][..self.n_levels]
    }

    #[inline(always)]
    fn ln_chance(&self, word: &[i8], start: usize, rule: Rule, scratch: &mut Vec<f64>) -> f64 {
        let tolerance = rule.tolerance();
        if tolerance.max_shift > 0 && word.len() <= 2 * tolerance.max_errors {
            return self.short_word_chance(word, start, tolerance).ln();
        }
        // Past that length no row can match at two shifts, so their chances add up.
        let mut total = LnSum::default();
        for shift in -(tolerance.max_shift as isize)..=tolerance.max_shift as isize {
            if tolerance.max_errors > 0 {
                total.add(self.ln_noisy(word, start, shift, tolerance, scratch));
            } else if self.ln_spelled(
                word,
                rule.starts(start, word.len(), self.n_columns),
                shift,
                scratch,
            ) {
                scratch.iter().for_each(|&ln_chance| total.add(ln_chance));
            }
        }
        total.ln()
    }

    /// Writes the log chance of the shifted word at each start, or returns false if it leaves the alphabet.
    #[inline(always)]
    fn ln_spelled(
        &self,
        word: &[i8],
        starts: std::ops::Range<usize>,
        shift: isize,
        out: &mut Vec<f64>,
    ) -> bool {
        out.clear();
        out.resize(starts.len(), 0.0);
        let mut previous = self.n_levels;
        for (offset, &symbol) in word.iter().enumerate() {
            let level = (symbol as isize + shift) as usize;
            if level >= self.n_levels {
                return false;
            }
            let at = (previous * self.n_levels + level) * self.n_columns + starts.start + offset;
            out.iter_mut()
                .zip(&self.ln_chances[at..at + starts.len()])
                .for_each(|(sum, step)| *sum += step);
            previous = level;
        }
        true
    }

    /// Carries the chance of each (errors so far, last level) along the word.
    #[inline(always)]
    fn ln_noisy(
        &self,
        word: &[i8],
        start: usize,
        shift: isize,
        tolerance: Tolerance,
        scratch: &mut Vec<f64>,
    ) -> f64 {
        const TINY: f64 = 1e-100;
        let (width, max_errors) = (self.n_levels + 1, tolerance.max_errors);
        scratch.clear();
        scratch.resize(2 * (max_errors + 1) * width, 0.0);
        let (mut mass, mut next) = scratch.split_at_mut((max_errors + 1) * width);
        mass[self.n_levels] = 1.0;
        let (mut ln_scale, mut total) = (0.0, 1.0);
        for (column, &symbol) in (start..).zip(word) {
            let level = symbol as isize + shift;
            next.fill(0.0);
            for (errors, mass) in mass.chunks_exact(width).enumerate() {
                for (previous, &mass) in mass.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
                    let chances = self.after(column, previous);
                    if let Some(chance) = chances.get(level as usize) {
                        next[errors * width + level as usize] += mass * chance;
                    }
                    if errors < max_errors {
                        for (found, chance) in chances.iter().enumerate() {
                            if found as isize != level && tolerance.tolerates(found as i8, level) {
                                next[(errors + 1) * width + found] += mass * chance;
                            }
                        }
                    }
                }
            }
            std::mem::swap(&mut mass, &mut next);
            total = mass.iter().sum();
            if total < TINY {
                mass.iter_mut().for_each(|mass| *mass /= TINY);
                (ln_scale, total) = (ln_scale + TINY.ln(), total / TINY);
            }
        }
        ln_scale + total.ln()
    }

    /// A row can match so short a word at several shifts, so the state holds the errors at each.
    fn short_word_chance(&self, word: &[i8], start: usize, tolerance: Tolerance) -> f64 {
        let (lost, reach) = (tolerance.max_errors + 1, tolerance.max_shift as isize);
        let mut states =
            BTreeMap::from([((self.n_levels, vec![0; 2 * tolerance.max_shift + 1]), 1.0)]);
        for (column, &symbol) in (start..).zip(word) {
            for ((previous, errors), mass) in std::mem::take(&mut states) {
                for (found, chance) in
                    self.after(column, previous).iter().enumerate().filter(|(_, c)| **c > 0.0)
                {
                    let count = |(&errors, level): (&usize, isize)| match found as isize == level {
                        true => errors,
                        false if tolerance.tolerates(found as i8, level) => lost.min(errors + 1),
                        false => lost,
                    };
                    let errors: Vec<usize> =
                        errors.iter().zip(symbol as isize - reach..).map(count).collect();
                    if errors.iter().any(|&errors| errors < lost) {
                        *states.entry((found, errors)).or_default() += mass * chance;
                    }
                }
            }
        }
        states.values().sum()
    }
}

/// A sum of numbers given by their logarithms.
struct LnSum {
    largest: f64,
    relative: f64,
}

impl Default for LnSum {
    fn default() -> Self {
        Self { largest: f64::NEG_INFINITY, relative: 0.0 }
    }
}

impl LnSum {
    #[inline(always)]
    fn add(&mut self, ln_value: f64) {
        if ln_value > self.largest {
            self.relative = 1.0 + self.relative * (self.largest - ln_value).exp();
            self.largest = ln_value;
        } else if ln_value > f64::NEG_INFINITY {
            self.relative += (ln_value - self.largest).exp();
        }
    }

    fn ln(&self) -> f64 {
        self.largest + self.relative.ln()
    }
}
