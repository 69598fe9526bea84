//! A finished search: the patterns in compact form, and their members on request.

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use fearless_simd::dispatch;

use super::matches::{Edge, Matches};
use super::planes::{self, Bits};
use super::suffixes::Suffixes;
use super::{Rule, Symbols, Tolerance, exact, lagged, noisy, shifted};
use crate::error::require;
use crate::{Error, Job, Result};

/// Which maximal patterns a search reports. One that is too large is left out, not cut down.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    /// The number of members.
    pub rows: RangeInclusive<usize>,
    /// The length of the word.
    pub columns: RangeInclusive<usize>,
    /// A search that finds more than this stops with an error.
    pub max_patterns: usize,
}

impl Limits {
    /// Patterns of this size or larger, up to ten million of them.
    pub fn at_least(rows: usize, columns: usize) -> Self {
        Self { rows: rows..=usize::MAX, columns: columns..=usize::MAX, max_patterns: 10_000_000 }
    }

    #[inline(always)]
    pub(crate) fn admit(&self, n_rows: usize, len: usize) -> bool {
        self.rows.contains(&n_rows) && self.columns.contains(&len)
    }

    pub(crate) fn check_count(&self, found: usize, rule: Rule) -> Result<()> {
        if found > self.max_patterns {
            return Err(Error::TooManyPatterns { limit: self.max_patterns, rule });
        }
        Ok(())
    }
}

/// How a search stores a [`Pattern`]. It means nothing to any other search.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packed {
    /// The first column; of a lagged pattern, the earliest of its members' starts.
    pub start: u32,
    /// The length of the word.
    pub len: u32,
    /// The number of members.
    pub n_rows: u32,
    /// Where the word stands in the search's text.
    pub word_at: usize,
}

impl Packed {
    #[inline(always)]
    pub(crate) fn new(start: usize, len: usize, n_rows: usize, word_at: usize) -> Self {
        Self { start: start as u32, len: len as u32, n_rows: n_rows as u32, word_at }
    }
}

/// One pattern. It borrows its search, so it cannot be mistaken for one of another.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    search: &'a Search,
    packed: &'a Packed,
}

impl<'a> Pattern<'a> {
    /// The first column; of a lagged pattern, the earliest of its members' starts.
    pub fn start(self) -> usize {
        self.packed.start as usize
    }

    /// The number of members.
    pub fn n_rows(self) -> usize {
        self.packed.n_rows as usize
    }

    /// The symbols that the members share.
    pub fn word(self) -> &'a [i8] {
        self.search.word(self.packed)
    }

    /// The members, by ascending row.
    pub fn members(self, job: &Job) -> Vec<Member> {
        let Self { search, packed } = self;
        let mut finder = MemberFinder::default();
        dispatch!(job.level(), _simd => finder.find(search, packed));
        let tolerance = search.rule.tolerance();
        let member = |(row, start): (usize, usize)| {
            let fit = (tolerance != Tolerance::EXACT)
                .then(|| tolerance.best_fit(&search.symbols.row(row)[start..], self.word()));
            let (shift, errors) = fit.flatten().unwrap_or_default();
            Member { row, start, shift, errors }
        };
        finder.starts(search).map(member).collect()
    }
}

impl fmt::Debug for Pattern<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Pattern")
            .field("start", &self.start())
            .field("word", &self.word())
            .field("n_rows", &self.n_rows())
            .finish()
    }
}

/// One row of a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Member {
    /// The row's position in the matrix.
    pub row: usize,
    /// The column at which it begins to match.
    pub start: usize,
    /// The levels by which it lies above the word.
    pub shift: isize,
    /// The cells in which it differs from the shifted word.
    pub errors: usize,
}

/// All maximal patterns of a matrix under one rule.
#[derive(Debug)]
pub struct Search {
    symbols: Symbols,
    rule: Rule,
    limits: Limits,
    patterns: Vec<Packed>,
    /// Where the words are spelled: the matrix itself, unless errors are allowed.
    text: Arc<Vec<i8>>,
    /// With unbounded lags, where each word occurs.
    suffixes: Option<Suffixes>,
}

impl Search {
    /// Finds every pattern whose word cannot grow on either side without losing a member.
    pub fn mine(symbols: Symbols, rule: Rule, limits: Limits, job: &Job) -> Result<Self> {
        require(*limits.rows.start() >= 1, "min_rows", "be at least 1")?;
        require(*limits.columns.start() >= 1, "min_columns", "be at least 1")?;
        require(!limits.rows.is_empty(), "max_rows", "not be below min_rows")?;
        require(!limits.columns.is_empty(), "max_columns", "not be below min_columns")?;
        let rule = simplest(rule, &symbols);
        let (mut text, mut suffixes) = (Arc::clone(symbols.cells()), None);
        let patterns = match rule {
            _ if *limits.rows.start() > symbols.n_rows() => Vec::new(),
            _ if *limits.columns.start() > symbols.n_columns() => Vec::new(),
            Rule::EXACT => exact::mine(&symbols, &limits, job)?,
            Rule::Aligned(Tolerance { max_errors: 0, max_shift, .. })
                if shifted::applies(&symbols, &limits) =>
            {
                shifted::mine(&symbols, max_shift, &limits, job)?
            }
            Rule::Aligned(tolerance) => {
                let (patterns, words) = noisy::mine(&symbols, tolerance, &limits, job)?;
                text = Arc::new(words);
                patterns
            }
            Rule::Lagged(None) if *limits.rows.start() > 1 => {
                suffixes.insert(Suffixes::new(&symbols, job)?).mine(&limits, job)?
            }
            Rule::Lagged(max_lag) => lagged::mine(&symbols, max_lag, &limits, job)?,
        };
        Ok(Self { symbols, rule, limits, patterns, text, suffixes })
    }

    /// The matrix that was searched.
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// The rule, with any allowance beyond what the matrix could use taken off.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// The sizes that were asked for.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The patterns, in an order that depends on the input alone.
    pub fn patterns(&self) -> impl ExactSizeIterator<Item = Pattern<'_>> + Clone {
        self.patterns.iter().map(|packed| self.view(packed))
    }

    /// The pattern at a position of [`Self::patterns`].
    pub fn pattern(&self, position: usize) -> Result<Pattern<'_>> {
        match self.patterns.get(position) {
            Some(packed) => Ok(self.view(packed)),
            None => Err(Error::NoSuchPattern { position, n_patterns: self.patterns.len() }),
        }
    }

    pub(crate) fn view<'a>(&'a self, packed: &'a Packed) -> Pattern<'a> {
        Pattern { search: self, packed }
    }

    pub(crate) fn packed(&self) -> &[Packed] {
        &self.patterns
    }

    pub(crate) fn word(&self, pattern: &Packed) -> &[i8] {
        &self.text[pattern.word_at..][..pattern.len as usize]
    }

    /// The patterns at these positions.
    pub(crate) fn pick(&self, positions: &[usize]) -> Result<Vec<Packed>> {
        positions.iter().map(|&position| Ok(*self.pattern(position)?.packed)).collect()
    }
}

/// The rule that finds the same patterns with the least work.
fn simplest(rule: Rule, symbols: &Symbols) -> Rule {
    match rule {
        Rule::Lagged(Some(0)) => Rule::EXACT,
        Rule::Lagged(Some(lag)) if lag >= symbols.n_columns() - 1 => Rule::Lagged(None),
        Rule::Lagged(_) => rule,
        Rule::Aligned(tolerance) => {
            let max_errors = tolerance.max_errors.min(symbols.n_columns());
            // One level past the alphabet can still be a neighbour of a real level.
            let max_shift =
                tolerance.max_shift.min(symbols.n_levels() - usize::from(max_errors == 0));
            let options = if max_errors == 0 { Tolerance::EXACT } else { tolerance };
            Rule::Aligned(Tolerance { max_errors, max_shift, ..options })
        }
    }
}

/// Finds the rows of one pattern after another without allocating. The searches that it is given
/// must outlive it.
#[derive(Debug, Default)]
pub(crate) struct MemberFinder {
    /// The matches of each beginning of the last word, from the empty one on. Words that were mined
    /// one after another mostly begin alike.
    prefixes: Vec<Matches>,
    /// That word, the columns at which it could start, and the address of its search.
    word: Vec<i8>,
    origin: (Range<usize>, usize),
    /// The members of the last pattern.
    pub rows: Vec<Bits>,
    start: usize,
    /// With lags, each member's first start.
    first_starts: Vec<u32>,
}

impl MemberFinder {
    #[inline(always)]
    pub fn find(&mut self, search: &Search, pattern: &Packed) {
        let (planes, tolerance, word) =
            (search.symbols.planes(), search.rule.tolerance(), search.word(pattern));
        self.start = pattern.start as usize;
        if search.rule == Rule::EXACT {
            self.rows.clone_from(&planes.every_row);
            for (column, &symbol) in (self.start..).zip(word) {
                let equal = &planes.level(symbol as isize)[column * planes.n_chunks..];
                self.rows.iter_mut().zip(equal).for_each(|(rows, &equal)| *rows = *rows & equal);
            }
            return;
        }
        self.rows.clear();
        self.rows.resize(planes.n_chunks, Bits::NONE);
        if let Rule::Lagged(_) = search.rule {
            self.first_starts.clear();
            self.first_starts.resize(search.symbols.n_rows(), u32::MAX);
        }
        if let Some(suffixes) = &search.suffixes {
            for (row, start) in suffixes.occurrences(pattern) {
                planes::insert(&mut self.rows, row);
                self.first_starts[row] = self.first_starts[row].min(start);
            }
            return;
        }
        self.spell(search, word);
        for (start, chunk, rows) in self.prefixes[word.len()].iter(planes, tolerance) {
            let new = rows & !self.rows[chunk];
            if matches!(search.rule, Rule::Lagged(_)) && new.any() {
                new.rows(chunk).for_each(|row| self.first_starts[row] = start as u32);
            }
            self.rows[chunk] |= rows;
        }
    }

    #[inline(always)]
    fn spell(&mut self, search: &Search, word: &[i8]) {
        let planes = search.symbols.planes();
        let tolerance = search.rule.tolerance();
        let starts = search.rule.starts(self.start, word.len(), search.symbols.n_columns());
        let origin = (starts.clone(), std::ptr::from_ref(search).addr());
        self.prefixes.resize_with(self.prefixes.len().max(word.len() + 1), Matches::default);
        if origin != self.origin {
            self.origin = origin;
            self.word.clear();
            self.prefixes[0].reset(planes, tolerance, starts);
        }
        let n_same = self.word.iter().zip(word).take_while(|(last, own)| last == own).count();
        for (length, &symbol) in word.iter().enumerate().skip(n_same) {
            let (shorter, longer) = self.prefixes.split_at_mut(length + 1);
            shorter[length].extend_into(planes, tolerance, Edge::End, symbol, &mut longer[0]);
        }
        if n_same < word.len() {
            self.word.clear();
            self.word.extend(word);
        }
    }

    /// The row and the start of each member of the last pattern, by ascending row.
    pub fn starts(&self, search: &Search) -> impl Iterator<Item = (usize, usize)> {
        let lagged = matches!(search.rule, Rule::Lagged(_));
        planes::rows(&self.rows).map(move |row| {
            (row, if lagged { self.first_starts[row] as usize } else { self.start })
        })
    }
}
