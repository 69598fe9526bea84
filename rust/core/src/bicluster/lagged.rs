//! Time-lagged patterns (Gonçalves and Madeira 2014, *IEEE/ACM TCBB* 11(5)), with one start a row.
//!
//! The search walks the tree of all words that enough rows spell, and keeps each word's
//! occurrences as sets of rows. Unbounded lags have the quicker [`super::suffixes`], except for
//! patterns of a single row.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::matches::{Edge, Matches};
use super::planes::{self, Bits, Planes};
use super::{Limits, Packed, Rule, Symbols, Tolerance};
use crate::{Job, Result};

pub(super) fn mine(
    symbols: &Symbols,
    max_lag: Option<usize>,
    limits: &Limits,
    job: &Job,
) -> Result<Vec<Packed>> {
    const ENOUGH_TASKS: usize = 64;
    let (planes, n_found) = (symbols.planes(), AtomicUsize::new(0));
    let walk =
        || Walk { symbols, planes, max_lag, limits, n_found: &n_found, memory: Memory::default() };
    let mut words = vec![Matches::default()];
    words[0].reset(planes, Tolerance::EXACT, 0..symbols.n_columns());

    // The first few levels of the tree are walked here, to get subtrees to share out.
    let mut top = walk();
    while (1..ENOUGH_TASKS).contains(&words.len()) && words[0].len < 8 {
        for word in std::mem::take(&mut words) {
            job.check()?;
            dispatch!(job.level(), _simd => top.visit(word, &mut words))?;
        }
    }
    let found = job.map(words, |word| {
        let (mut walk, mut stack) = (walk(), vec![word]);
        while let Some(word) = stack.pop() {
            job.check()?;
            dispatch!(job.level(), _simd => walk.visit(word, &mut stack))?;
        }
        Ok(walk.memory.patterns)
    })?;
    Ok(top.memory.patterns.into_iter().chain(found.into_iter().flatten()).collect())
}

#[derive(Default)]
struct Memory {
    /// The chunk of each place, which a division would be slow to give.
    chunks: Vec<u32>,
    /// The start of each window, with its range of occurrences.
    windows: Vec<(usize, std::ops::Range<usize>)>,
    /// The rows of each window.
    members: Vec<Bits>,
    rows: Vec<Bits>,
    spare: Vec<Matches>,
    patterns: Vec<Packed>,
}

struct Walk<'a> {
    symbols: &'a Symbols,
    planes: &'a Planes,
    max_lag: Option<usize>,
    limits: &'a Limits,
    n_found: &'a AtomicUsize,
    memory: Memory,
}

impl Walk<'_> {
    /// Reports the word where it is maximal, and adds its extensions to `pending`.
    #[inline(always)]
    fn visit(&mut self, word: Matches, pending: &mut Vec<Matches>) -> Result<()> {
        let (n_chunks, min_rows) = (self.planes.n_chunks, *self.limits.rows.start());
        self.find_windows(&word);
        let (mut frequent, known) = (false, self.memory.patterns.len());
        for window in 0..self.memory.windows.len() {
            let n_rows =
                planes::count(&self.memory.members[window * n_chunks..][..n_chunks]) as usize;
            frequent |= n_rows >= min_rows;
            if self.limits.admit(n_rows, word.len) && self.is_maximal(&word, window, n_rows) {
                let (start, occurrences) = &self.memory.windows[window];
                let chunk = self.memory.chunks[occurrences.start] as usize;
                let row = word.layers[occurrences.start].rows(chunk).next().unwrap_or_default();
                let word_at = row * self.symbols.n_columns() + start;
                self.memory.patterns.push(Packed::new(*start, word.len, n_rows, word_at));
            }
        }
        if frequent && word.len < *self.limits.columns.end() && !self.has_one_past(&word) {
            for symbol in 0..self.symbols.n_levels() as i8 {
                let mut longer = self.memory.spare.pop().unwrap_or_default();
                word.extend_into(self.planes, Tolerance::EXACT, Edge::End, symbol, &mut longer);
                let enough = longer.places.len() >= min_rows
                    || planes::count(&longer.layers) as usize >= min_rows;
                if enough { pending.push(longer) } else { self.memory.spare.push(longer) }
            }
        }
        self.memory.spare.push(word);
        let new = self.memory.patterns.len() - known;
        let n_found = if new > 0 { self.n_found.fetch_add(new, Relaxed) + new } else { 0 };
        self.limits.check_count(n_found, Rule::Lagged(self.max_lag))
    }

    /// A window begins at each start of the word and reaches `max_lag` further. Without a bound
    /// the first window holds all the others.
    #[inline(always)]
    fn find_windows(&mut self, word: &Matches) {
        let n_chunks = self.planes.n_chunks;
        let Memory { chunks, windows, members, .. } = &mut self.memory;
        chunks.clear();
        chunks.extend(word.places.iter().map(|place| place % n_chunks as u32));
        windows.clear();
        members.clear();
        let mut first = 0;
        while let Some(&place) = word.places.get(first) {
            let start = place as usize / n_chunks;
            let before = |column: usize| {
                word.places.partition_point(|&place| (place as usize) < column * n_chunks)
            };
            let end = self.max_lag.map_or(word.places.len(), |lag| before(start + lag + 1));
            let at = members.len();
            members.resize(at + n_chunks, Bits::NONE);
            for (&chunk, &rows) in chunks[first..end].iter().zip(&word.layers[first..end]) {
                members[at + chunk as usize] |= rows;
            }
            windows.push((start, first..end));
            first = if self.max_lag.is_some() { before(start + 1) } else { end };
        }
    }

    /// Whether no earlier window and no longer word has all the rows of this window.
    #[inline(always)]
    fn is_maximal(&mut self, word: &Matches, window: usize, n_rows: usize) -> bool {
        let n_chunks = self.planes.n_chunks;
        let Memory { chunks, windows, members, rows, .. } = &mut self.memory;
        let (start, occurrences) = windows[window].clone();
        let members_of = |window: usize| &members[window * n_chunks..][..n_chunks];
        for rival in (0..window)
            .rev()
            .take_while(|&rival| windows[rival].0 + self.max_lag.unwrap_or(0) >= start)
        {
            if members_of(window)
                .iter()
                .zip(members_of(rival))
                .all(|(&ours, &theirs)| !(ours & !theirs).any())
            {
                return false;
            }
        }
        // A place before the first column wraps round to a huge index, and so is off the plane too.
        for offset in [word.len * n_chunks, n_chunks.wrapping_neg()] {
            for symbol in 0..self.symbols.n_levels() {
                let plane = self.planes.level(symbol as isize);
                rows.clear();
                rows.resize(n_chunks, Bits::NONE);
                for index in occurrences.clone() {
                    if let Some(&equal) =
                        plane.get((word.places[index] as usize).wrapping_add(offset))
                    {
                        rows[chunks[index] as usize] |= word.layers[index] & equal;
                    }
                }
                if planes::count(rows) as usize == n_rows {
                    return false;
                }
            }
        }
        true
    }

    /// Whether one symbol precedes every occurrence, so that no word that begins so is maximal.
    #[inline(always)]
    fn has_one_past(&self, word: &Matches) -> bool {
        let n_chunks = self.planes.n_chunks;
        word.places[0] as usize >= n_chunks
            && (0..self.symbols.n_levels()).any(|symbol| {
                let plane = self.planes.level(symbol as isize);
                let mut occurrences = word.places.iter().zip(&word.layers);
                occurrences.all(|(&place, &rows)| !(rows & !plane[place as usize - n_chunks]).any())
            })
    }
}
