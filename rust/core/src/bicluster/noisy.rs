//! Patterns with errors, and shifts besides: the e-CCC-biclusters of Madeira and Oliveira 2009,
//! *Algorithms for Molecular Biology* 4(8).
//!
//! From each start, all words grow together a column at a time. Words that leave every row with
//! the same errors have the same future, so only the smallest of them is kept. That removes most
//! of the words that a depth-first search would walk through.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::dispatch;
use foldhash::fast::FixedState;
use hashbrown::{HashTable, hash_table::Entry};

use super::planes::{Bits, Planes};
use super::rule::specialised;
use super::{Limits, Packed, Rule, Symbols, Tolerance};
use crate::{Job, Limit, Result};

/// The memory that the words growing from one start may take.
const MAX_WORKING_BYTES: usize = 1 << 29;

/// Returns the patterns and the text in which their words are spelled.
pub(super) fn mine(
    symbols: &Symbols,
    tolerance: Tolerance,
    limits: &Limits,
    job: &Job,
) -> Result<(Vec<Packed>, Vec<i8>)> {
    let (planes, n_found) = (symbols.planes(), AtomicUsize::new(0));
    let n_starts = symbols.n_columns() + 1 - limits.columns.start();
    let found = job.map(0..n_starts, |start| {
        let mut walk = Walk {
            symbols,
            planes,
            limits,
            job,
            n_found: &n_found,
            start,
            memory: Memory::default(),
        };
        dispatch!(job.level(), _simd => specialised!(tolerance => walk.run(tolerance)))?;
        Ok((walk.memory.patterns, walk.memory.text))
    })?;
    let mut all = Vec::with_capacity(n_found.into_inner());
    let mut text = Vec::with_capacity(found.iter().map(|(_, words)| words.len()).sum());
    for (patterns, words) in found {
        all.extend(patterns.iter().map(|p| Packed { word_at: p.word_at + text.len(), ..*p }));
        text.extend(words);
    }
    Ok((all, text))
}

/// The words of one length that have enough members, in ascending order.
#[derive(Default)]
struct Generation {
    /// Each word's layers, chunk by chunk. It may be longer than the words need.
    states: Vec<Bits>,
    n_rows: Vec<u32>,
    spellings: Vec<i8>,
}

/// A word that cannot grow, and how well its members fit it.
struct Maximal {
    word: usize,
    /// The members' unused errors, added up: the more, the fewer mismatches.
    slack: u32,
}

#[derive(Default)]
struct Memory {
    seen: HashTable<usize>,
    maximal: Vec<Maximal>,
    patterns: Vec<Packed>,
    text: Vec<i8>,
}

struct Walk<'a> {
    symbols: &'a Symbols,
    planes: &'a Planes,
    limits: &'a Limits,
    job: &'a Job,
    n_found: &'a AtomicUsize,
    start: usize,
    memory: Memory,
}

impl Walk<'_> {
    #[inline(always)]
    fn run(&mut self, tolerance: Tolerance) -> Result<()> {
        let (mut words, mut longer) = (Generation::default(), Generation::default());
        for &rows in &self.planes.every_row {
            words.states.extend(std::iter::repeat_n(rows, tolerance.n_layers()));
        }
        words.n_rows.push(self.symbols.n_rows() as u32);
        let longest = (self.symbols.n_columns() - self.start).min(*self.limits.columns.end());
        for len in 0..=longest {
            self.grow(tolerance, len, &words, &mut longer)?;
            self.report(tolerance, len, &words)?;
            if longer.n_rows.is_empty() {
                break;
            }
            std::mem::swap(&mut words, &mut longer);
        }
        Ok(())
    }

    /// Fills `longer`, and notes which of `words` are maximal.
    #[inline(always)]
    fn grow(
        &mut self,
        tolerance: Tolerance,
        len: usize,
        words: &Generation,
        longer: &mut Generation,
    ) -> Result<()> {
        let size = self.planes.n_chunks * tolerance.n_layers();
        let stop = self.start + len;
        let n_symbols =
            if stop < self.symbols.n_columns() { self.symbols.n_levels() as i8 } else { 0 };
        let mut scratch = vec![Bits::NONE; size];
        longer.n_rows.clear();
        longer.spellings.clear();
        self.memory.seen.clear();
        self.memory.maximal.clear();
        for (word, (&n_rows, state)) in
            words.n_rows.iter().zip(words.states.chunks_exact(size)).enumerate()
        {
            self.job.check()?;
            let mut maximal = self.limits.admit(n_rows as usize, len);
            for symbol in 0..n_symbols {
                let index = longer.n_rows.len();
                if longer.states.len() < (index + 1) * size {
                    if index * (size * size_of::<Bits>() + len) >= MAX_WORKING_BYTES {
                        return Err(Limit::Words.into());
                    }
                    longer.states.resize((index + 16) * size, Bits::NONE);
                }
                let (earlier, rest) = longer.states.split_at_mut(index * size);
                let extended = &mut rest[..size];
                let kept = self.extend(tolerance, stop, symbol, state, extended);
                maximal &= kept != n_rows;
                if (kept as usize) < *self.limits.rows.start() {
                    continue;
                }
                let state_of = |index: usize| &earlier[index * size..][..size];
                let same = |&other: &usize| state_of(other) == extended;
                let entry =
                    self.memory.seen.entry(hash(extended), same, |&other| hash(state_of(other)));
                if let Entry::Vacant(entry) = entry {
                    entry.insert(index);
                    longer.n_rows.push(kept);
                    longer.spellings.extend_from_slice(&words.spellings[word * len..][..len]);
                    longer.spellings.push(symbol);
                }
            }
            if maximal && !self.grows_left(tolerance, state, n_rows, &mut scratch) {
                self.memory.maximal.push(Maximal { word, slack: slack(tolerance, state) });
            }
        }
        Ok(())
    }

    /// Extends a word by `symbol` at `column` and counts its members, none unless one is unshifted.
    #[inline(always)]
    fn extend(
        &self,
        tolerance: Tolerance,
        column: usize,
        symbol: i8,
        from: &[Bits],
        to: &mut [Bits],
    ) -> u32 {
        let width = tolerance.n_layers();
        let (mut n_rows, mut unshifted) = (0, Bits::NONE);
        let places = column * self.planes.n_chunks..;
        for ((from, to), place) in
            from.chunks_exact(width).zip(to.chunks_exact_mut(width)).zip(places)
        {
            tolerance.extend(self.planes, place, symbol, from, to);
            n_rows += tolerance.members(to).count();
            unshifted |= tolerance.unshifted(to);
        }
        if tolerance.max_shift == 0 || unshifted.any() { n_rows } else { 0 }
    }

    #[inline(always)]
    fn grows_left(
        &self,
        tolerance: Tolerance,
        state: &[Bits],
        n_rows: u32,
        scratch: &mut [Bits],
    ) -> bool {
        let Some(column) = self.start.checked_sub(1) else { return false };
        for symbol in 0..self.symbols.n_levels() as i8 {
            if self.extend(tolerance, column, symbol, state, scratch) == n_rows {
                return true;
            }
        }
        false
    }

    /// Of the maximal words with the same members, reports the best fitting and then smallest.
    #[inline(always)]
    fn report(&mut self, tolerance: Tolerance, len: usize, words: &Generation) -> Result<()> {
        let Memory { seen, maximal, patterns, text } = &mut self.memory;
        let (width, n_chunks) = (tolerance.n_layers(), self.planes.n_chunks);
        let mut members = Vec::with_capacity(maximal.len() * n_chunks);
        for found in maximal.iter() {
            for layers in words.states[found.word * n_chunks * width..][..n_chunks * width]
                .chunks_exact(width)
            {
                members.push(tolerance.members(layers));
            }
        }
        let members_of = |index: usize| &members[index * n_chunks..][..n_chunks];
        let mut best = Vec::new();
        seen.clear();
        for index in 0..maximal.len() {
            let same = |&slot: &usize| members_of(best[slot]) == members_of(index);
            match seen.entry(hash(members_of(index)), same, |&slot| hash(members_of(best[slot]))) {
                Entry::Occupied(slot)
                    if maximal[index].slack > maximal[best[*slot.get()]].slack =>
                {
                    best[*slot.get()] = index;
                }
                Entry::Occupied(_) => {}
                Entry::Vacant(slot) => {
                    slot.insert(best.len());
                    best.push(index);
                }
            }
        }
        for word in best.iter().map(|&index| maximal[index].word) {
            patterns.push(Packed::new(self.start, len, words.n_rows[word] as usize, text.len()));
            text.extend_from_slice(&words.spellings[word * len..][..len]);
        }
        let n_found = self.n_found.fetch_add(best.len(), Relaxed) + best.len();
        self.limits.check_count(n_found, Rule::Aligned(tolerance))
    }
}

#[inline(always)]
fn slack(tolerance: Tolerance, state: &[Bits]) -> u32 {
    let mut slack = 0;
    for layers in state.chunks_exact(tolerance.n_layers()) {
        for errors in 0..tolerance.max_errors {
            slack += tolerance.within(layers, errors).count();
        }
    }
    slack
}

/// Folds the sets into one, a vector at a time, and hashes that.
#[inline(always)]
fn hash(sets: &[Bits]) -> u64 {
    let mut folded = [0u64; 4];
    for set in sets {
        for (lane, word) in folded.iter_mut().zip(set.0) {
            *lane = lane.rotate_left(23).wrapping_add(word);
        }
    }
    let wide = |low: u64, high: u64| u128::from(high) << 64 | u128::from(low);
    FixedState::default().hash_one((wide(folded[0], folded[1]), wide(folded[2], folded[3])))
}
