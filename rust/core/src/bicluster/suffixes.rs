//! Patterns with unbounded lags, in linear time, from the sorted suffixes of all rows.
//!
//! A word that branches on its right is an interval of suffixes. It is maximal if no longer word
//! has as many distinct rows, which are counted as in Hui 1992, *Combinatorial Packed Matching*.

use std::ops::Range;

use super::{Limits, Packed, Rule, Symbols};
use crate::job::ranges;
use crate::{Job, Limit, Result};

/// The rows one after another, each followed by a 0, with a 0 for each gap too.
#[derive(Debug)]
pub(super) struct Suffixes {
    /// The length of a row and its 0.
    stride: u32,
    sorted: Vec<i32>,
    rank: Vec<u32>,
    /// How many symbols each suffix shares with the one before it, up to a 0.
    shared: Vec<u32>,
}

/// A word, with what is known so far of its occurrences.
#[derive(Debug, Clone, Copy)]
struct Word {
    len: u32,
    first: u32,
    end: u32,
    /// The occurrences that are not the first of their row.
    repeats: u32,
    /// The most rows that a longer word has.
    most_below: u32,
    /// The start and the row of its earliest occurrence, in that order of weight.
    earliest: u64,
}

impl Word {
    fn n_rows(&self) -> u32 {
        self.end - self.first - self.repeats
    }
}

impl Suffixes {
    pub fn new(symbols: &Symbols, job: &Job) -> Result<Self> {
        let stride = symbols.n_columns() + 1;
        let mut text = Vec::with_capacity(symbols.n_rows() * stride);
        for row in symbols.cells().chunks_exact(symbols.n_columns()) {
            text.extend(row.iter().map(|&symbol| (symbol.max(-1) + 1) as u8).chain([0]));
        }
        let mut sorted = vec![0; text.len()];
        let done = text.len() < 1 << 31 && libsais_rs::libsais(&text, &mut sorted, 0, None) == 0;
        if !done {
            return Err(Limit::Suffixes.into());
        }
        let (mut rank, mut shared, mut len) = (vec![0; text.len()], vec![0; text.len()], 0);
        for part in ranges(text.len(), 1 << 20) {
            job.check()?;
            part.for_each(|place| rank[sorted[place] as usize] = place as u32);
        }
        // Kasai's walk: each suffix shares at most one symbol less than the one it follows in the text.
        for part in ranges(text.len(), 1 << 20) {
            job.check()?;
            for at in part {
                let place = rank[at] as usize;
                let other = sorted[place.saturating_sub(1)] as usize;
                while text[at + len] != 0 && text[at + len] == text[other + len] {
                    len += 1;
                }
                shared[place] = len as u32;
                len = len.saturating_sub(1);
            }
        }
        Ok(Self { stride: stride as u32, sorted, rank, shared })
    }

    /// The row and the start of each occurrence of a pattern's word, in no useful order.
    #[inline(always)]
    pub fn occurrences(&self, pattern: &Packed) -> impl Iterator<Item = (usize, u32)> {
        let at = pattern.word_at + pattern.word_at / (self.stride as usize - 1);
        self.sorted[self.around(self.rank[at] as usize, pattern.len)]
            .iter()
            .map(|&at| self.locate(at))
    }

    #[inline(always)]
    fn around(&self, place: usize, len: u32) -> Range<usize> {
        let first = self.shared[..=place].iter().rposition(|&shared| shared < len).unwrap_or(0);
        first
            ..place
                + 1
                + self.shared[place + 1..].iter().take_while(|&&shared| shared >= len).count()
    }

    #[inline(always)]
    fn locate(&self, at: i32) -> (usize, u32) {
        ((at as u32 / self.stride) as usize, at as u32 % self.stride)
    }

    /// The patterns of two or more rows.
    pub fn mine(&self, limits: &Limits, job: &Job) -> Result<Vec<Packed>> {
        let mut words = self.closed_on_the_right(limits, job)?;
        words.sort_unstable_by_key(|word| (word.len, word.first));
        let mut maximal = vec![true; words.len()];
        let by_len: Vec<&[Word]> = words.chunk_by(|a, b| a.len == b.len).collect();
        let mut known = 0;
        // A word that loses no row by growing left is the tail of another word closed on the right.
        for pair in by_len.windows(2) {
            job.check()?;
            for longer in pair[1].iter().filter(|longer| longer.len == pair[0][0].len + 1) {
                let tail = self.rank[self.sorted[longer.first as usize] as usize + 1];
                let index = pair[0].partition_point(|word| word.end <= tail);
                if pair[0]
                    .get(index)
                    .is_some_and(|word| word.first <= tail && word.n_rows() == longer.n_rows())
                {
                    maximal[known + index] = false;
                }
            }
            known += pair[0].len();
        }
        let admitted = |(word, maximal): &(&Word, bool)| {
            *maximal && limits.admit(word.n_rows() as usize, word.len as usize)
        };
        let pattern = |(word, _): (&Word, bool)| {
            let (start, row) = ((word.earliest >> 32) as usize, word.earliest as u32 as usize);
            Packed::new(
                start,
                word.len as usize,
                word.n_rows() as usize,
                row * (self.stride as usize - 1) + start,
            )
        };
        let patterns: Vec<Packed> =
            words.iter().zip(maximal).filter(admitted).map(pattern).collect();
        limits.check_count(patterns.len(), Rule::Lagged(None)).map(|()| patterns)
    }

    /// The large enough words that lose a row by any symbol added on the right.
    fn closed_on_the_right(&self, limits: &Limits, job: &Job) -> Result<Vec<Word>> {
        let count = self.sorted.len();
        let (mut closed, mut last_of_row) =
            (Vec::new(), vec![u32::MAX; count / self.stride as usize]);
        let mut open =
            vec![Word { len: 0, first: 0, end: 0, repeats: 0, most_below: 0, earliest: u64::MAX }];
        job.begin(count);
        for part in ranges(count, 1 << 18) {
            for place in part.clone() {
                let (row, start) = self.locate(self.sorted[place]);
                let before = std::mem::replace(&mut last_of_row[row], place as u32);
                if before != u32::MAX {
                    let both = open.partition_point(|word| word.first <= before) - 1;
                    open[both].repeats += 1;
                }
                let (next, end) =
                    (self.shared.get(place + 1).copied().unwrap_or(0), place as u32 + 1);
                let mut done = Word {
                    len: u32::MAX,
                    first: place as u32,
                    end,
                    repeats: 0,
                    most_below: 0,
                    earliest: u64::from(start) << 32 | row as u64,
                };
                while let Some(word) = open.last_mut() {
                    if word.len < next {
                        open.push(Word { len: next, most_below: done.n_rows(), ..done });
                        break;
                    }
                    (word.repeats, word.earliest) =
                        (word.repeats + done.repeats, word.earliest.min(done.earliest));
                    word.most_below = word.most_below.max(done.n_rows());
                    if word.len == next {
                        break;
                    }
                    done = Word { end, ..*word };
                    open.pop();
                    let large = done.n_rows() as usize >= *limits.rows.start()
                        && done.len as usize >= *limits.columns.start();
                    if large && done.n_rows() > done.most_below {
                        closed.push(done);
                    }
                }
            }
            job.advance(part.len())?;
        }
        Ok(closed)
    }
}
