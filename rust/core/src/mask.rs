//! One bit for each column of a series, so that runs are found 64 columns at a time.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

const BITS: usize = u64::BITS as usize;

/// Which columns pass a test. The bits past the last column are 0.
#[derive(Debug, Clone)]
pub(crate) struct Mask {
    words: Vec<u64>,
    len: usize,
}

impl Mask {
    pub fn of<T: Copy>(values: &[T], level: Level, passes: impl Fn(T) -> bool) -> Self {
        Self::of_pairs(values, values, level, |value, _| passes(value))
    }

    /// Tests the values of two series side by side, as far as the shorter goes.
    pub fn of_pairs<A: Copy, B: Copy>(
        first: &[A],
        second: &[B],
        level: Level,
        passes: impl Fn(A, B) -> bool,
    ) -> Self {
        let len = first.len().min(second.len());
        let mut words = vec![0; len.div_ceil(BITS)];
        let chunks = first[..len].chunks(BITS).zip(second.chunks(BITS));
        dispatch!(level, _simd => for (word, (first, second)) in words.iter_mut().zip(chunks) {
            let mut bytes = [0u8; BITS];
            for ((byte, &a), &b) in bytes.iter_mut().zip(first).zip(second) {
                *byte = u8::from(passes(a, b));
            }
            *word = gathered(&bytes);
        });
        Self { words, len }
    }

    pub fn get(&self, column: usize) -> bool {
        self.words[column / BITS] >> (column % BITS) & 1 == 1
    }

    /// How many columns pass.
    pub fn count(&self) -> usize {
        self.count_in(0..self.len)
    }

    pub fn count_in(&self, columns: Range<usize>) -> usize {
        if columns.is_empty() {
            return 0;
        }
        let before = |column: usize| {
            let word = self.words.get(column / BITS).unwrap_or(&0);
            (word & ((1 << (column % BITS)) - 1)).count_ones()
        };
        let whole = &self.words[columns.start / BITS..columns.end / BITS];
        let in_whole: u32 = whole.iter().map(|word| word.count_ones()).sum();
        (in_whole + before(columns.end) - before(columns.start)) as usize
    }

    /// The runs of columns that pass, in order.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs_of(true)
    }

    /// The runs of columns that do not.
    pub fn holes(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs_of(false)
    }

    /// The runs of a bit that have at least so many columns, or at least 64. The shorter ones cost
    /// next to nothing.
    pub fn long_runs(&self, wanted: bool, least: usize) -> impl Iterator<Item = Range<usize>> {
        // A bit stays set where so many bits from it on are, which leaves each long run's head.
        let mut heads = self.clone();
        if !wanted {
            heads.invert();
        }
        let least = least.clamp(1, BITS);
        let mut reach = 1;
        while reach < least {
            let shift = reach.min(least - reach);
            for index in 0..heads.words.len() {
                let next = heads.words.get(index + 1).unwrap_or(&0);
                heads.words[index] &= heads.words[index] >> shift | next << (BITS - shift);
            }
            reach += shift;
        }
        let mut column = 0;
        std::iter::from_fn(move || {
            let start = heads.next(column, true);
            column = heads.next(start, false);
            (start < heads.len).then_some(start..column + least - 1)
        })
    }

    /// The first column of each run, and the one past its last. For many runs this is quicker than
    /// [`Self::runs`].
    pub fn ends_of_runs(&self) -> (Vec<usize>, Vec<usize>) {
        let mut starts = Vec::new();
        let mut stops = Vec::new();
        let mut carry = 0;
        for (index, &word) in self.words.iter().chain([&0]).enumerate() {
            let before = word << 1 | carry;
            carry = word >> (BITS - 1);
            for (mut bits, found) in [(word & !before, &mut starts), (before & !word, &mut stops)] {
                found.extend((0..bits.count_ones()).map(|_| {
                    let column = BITS * index + bits.trailing_zeros() as usize;
                    bits &= bits - 1;
                    column
                }));
            }
        }
        (starts, stops)
    }

    fn invert(&mut self) {
        for word in &mut self.words {
            *word = !*word;
        }
        if let Some(last) = self.words.last_mut() {
            *last &= u64::MAX >> ((BITS - self.len % BITS) % BITS);
        }
    }

    fn runs_of(&self, wanted: bool) -> impl Iterator<Item = Range<usize>> {
        let mut column = 0;
        std::iter::from_fn(move || {
            let start = self.next(column, wanted);
            column = self.next(start, !wanted);
            (start < self.len).then_some(start..column)
        })
    }

    /// The first column from this one on whose bit is as wanted, or else the length.
    #[inline]
    pub fn next(&self, mut column: usize, wanted: bool) -> usize {
        let flip = if wanted { 0 } else { u64::MAX };
        while column < self.len {
            let rest = (self.words[column / BITS] ^ flip) >> (column % BITS);
            if rest != 0 {
                return self.len.min(column + rest.trailing_zeros() as usize);
            }
            column += BITS - column % BITS;
        }
        self.len
    }
}

/// Makes a bit of each of 64 bytes that are 0 or 1.
#[inline(always)]
fn gathered(bytes: &[u8; BITS]) -> u64 {
    // The product moves the low bit of each of eight bytes to a place of its own in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut word = 0;
    for (index, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
        word |= (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    word
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::Job;
    use crate::job::task_rng;

    fn plain_runs(flags: &[bool], wanted: bool) -> Vec<Range<usize>> {
        let mut first = 0;
        let mut runs = Vec::new();
        for same in flags.chunk_by(|a, b| a == b) {
            if same[0] == wanted {
                runs.push(first..first + same.len());
            }
            first += same.len();
        }
        runs
    }

    #[test]
    fn runs_and_counts_equal_a_plain_loop() {
        for seed in 0..300 {
            let mut rng = task_rng(seed, 0);
            let share = [0.02, 0.5, 0.98][seed as usize % 3];
            let flags: Vec<bool> = (0..seed).map(|_| rng.random_bool(share)).collect();
            let first = rng.random_range(0..=flags.len());
            let stop = rng.random_range(first..=flags.len());
            let least = rng.random_range(1..=BITS);
            for job in Job::at_each_simd_level() {
                let mask = Mask::of(&flags, job.level(), |flag| flag);
                assert_eq!(Vec::from_iter(mask.runs()), plain_runs(&flags, true));
                assert_eq!(Vec::from_iter(mask.holes()), plain_runs(&flags, false));
                let (starts, stops) = mask.ends_of_runs();
                let runs = starts.into_iter().zip(stops).map(|(start, stop)| start..stop);
                assert!(runs.eq(mask.runs()));
                let count = flags[first..stop].iter().filter(|&&flag| flag).count();
                assert_eq!(mask.count_in(first..stop), count);
                for wanted in [false, true] {
                    let mut long = plain_runs(&flags, wanted);
                    long.retain(|run| run.len() >= least);
                    assert_eq!(Vec::from_iter(mask.long_runs(wanted, least)), long);
                }
            }
        }
    }
}
