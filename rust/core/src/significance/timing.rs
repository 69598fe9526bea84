//! The timing test: could this many rows have matched here if each were rotated in time by its
//! own random amount? A rotated row keeps its level, its absences and its memory.

use std::ops::Range;

use fearless_simd::dispatch;
use foldhash::{HashMap, HashMapExt};

use super::binomial::Binomial;
use super::trials::{Trials, span};
use crate::bicluster::matches::{Edge, Matches};
use crate::bicluster::planes::{self, Bits, Planes};
use crate::bicluster::{Packed, Rule, Search, Symbols, Tolerance};
use crate::job::ranges;
use crate::{Error, Job, Result};

/// log10 P(Binomial(trials, chance) >= members) for each pattern of the search.
///
/// The trials are the rows with no gap on the pattern's columns, and the chance is the mean, over
/// them, of the share of a row's gap-free rotations that match under the search's rule.
pub fn timing_test(search: &Search, job: &Job) -> Result<Vec<f64>> {
    if search.rule() == Rule::Lagged(None) {
        return Err(Error::UnboundedLags);
    }
    let symbols = search.symbols();
    let mut by_word: HashMap<&[i8], Vec<usize>> = HashMap::new();
    for (position, pattern) in search.packed().iter().enumerate() {
        by_word.entry(search.word(pattern)).or_default().push(position);
    }
    let mut words: Vec<Word> =
        by_word.into_iter().map(|(symbols, patterns)| Word { symbols, patterns }).collect();
    words.sort_unstable_by_key(|word| word.symbols);

    let test = Test {
        search,
        planes: symbols.planes(),
        tolerance: Tolerance { gap_is_error: false, ..search.rule().tolerance() },
        runs: Runs::new(symbols),
        binomial: Binomial::up_to(symbols.n_rows()),
    };
    // Each task begins at the empty word again, so there are few of them.
    let n_tasks = if job.is_parallel() { 4 * rayon::current_num_threads() } else { 1 };
    let counted = job.uncounted();
    job.begin(words.len());
    let results = counted.map(
        ranges(words.len(), words.len().div_ceil(n_tasks)),
        |part| dispatch!(job.level(), _simd => test.walk(&words[part], job)),
    )?;
    let mut p_values = vec![0.0; search.packed().len()];
    results.into_iter().flatten().for_each(|(position, p)| p_values[position] = p);
    Ok(p_values)
}

/// log10 of the number of hypotheses that a search under this rule picks its patterns from.
///
/// An exact word is named by a row, a start and a stop. Errors, shifts and lags multiply that by
/// the ways in which the word can differ from the row that names it.
pub fn log10_timing_family(search: &Search) -> f64 {
    let symbols = search.symbols();
    let n_columns = symbols.n_columns() as f64;
    let variants = match search.rule() {
        Rule::Lagged(lag) => lag.map_or(n_columns, |lag| lag as f64 + 1.0),
        Rule::Aligned(tolerance) => {
            let others = symbols.n_levels() as f64 - 1.0;
            let others = if tolerance.neighbours_only { others.min(2.0) } else { others };
            let (mut ways, mut total) = (1.0, 1.0);
            for errors in 0..tolerance.max_errors {
                ways *= others * (n_columns - errors as f64) / (errors as f64 + 1.0);
                total += ways;
            }
            total * (2 * tolerance.max_shift + 1) as f64
        }
    };
    (symbols.n_rows() as f64 * n_columns * n_columns * variants).log10()
}

struct Word<'a> {
    symbols: &'a [i8],
    patterns: Vec<usize>,
}

/// The lengths of each row's stretches between gaps, read round the end, longest first.
struct Runs {
    n_columns: usize,
    /// Empty for a row without a gap.
    lengths: Vec<Vec<u32>>,
}

impl Runs {
    fn new(symbols: &Symbols) -> Self {
        let of_row = |row: usize| {
            let mut runs: Vec<u32> =
                symbols.row(row).split(|&symbol| symbol < 0).map(|run| run.len() as u32).collect();
            let last = runs.pop().unwrap_or(0);
            if let Some(first) = runs.first_mut() {
                *first += last;
            }
            runs.sort_unstable_by(|a, b| b.cmp(a));
            runs
        };
        let n_rows = if symbols.has_gaps() { symbols.n_rows() } else { 0 };
        Self { n_columns: symbols.n_columns(), lengths: (0..n_rows).map(of_row).collect() }
    }

    /// The rotations of a row that put no gap on so many columns.
    fn placements(&self, row: usize, width: usize) -> usize {
        let runs = &self.lengths[row];
        let room =
            runs.iter().map_while(|&run| (run as usize).checked_sub(width)).map(|spare| spare + 1);
        if runs.is_empty() { self.n_columns } else { room.sum() }
    }
}

/// The share of rotations at which each row matches a word.
#[derive(Default)]
struct Shares {
    total: f64,
    /// Filled only where gaps make the rows differ from one pattern to the next.
    by_row: Vec<f64>,
    matching: Vec<Bits>,
    /// Each row's count of matches, one set of rows for each binary digit.
    digits: Vec<Bits>,
}

struct Test<'a> {
    search: &'a Search,
    planes: &'a Planes,
    tolerance: Tolerance,
    runs: Runs,
    binomial: Binomial,
}

impl Test<'_> {
    /// Walks the tree of the sorted words, so that a shared beginning is matched once.
    #[inline(always)]
    fn walk(&self, words: &[Word], job: &Job) -> Result<Vec<(usize, f64)>> {
        let (planes, tolerance) = (self.planes, self.tolerance);
        let (mut results, mut shares, mut trials) =
            (Vec::new(), Shares::default(), Trials::default());
        let (mut root, mut spare) = (Matches::default(), Matches::default());
        root.reset(planes, tolerance, 0..self.runs.n_columns);
        let mut stack = vec![(words, root)];
        while let Some((mut words, mut matches)) = stack.pop() {
            let (first, last) = (words[0].symbols, words[words.len() - 1].symbols);
            while matches.len < first.len() && first[matches.len] == last[matches.len] {
                job.check()?;
                matches.extend(
                    planes,
                    tolerance,
                    Edge::Wrap,
                    &first[matches.len..][..1],
                    &mut spare,
                );
            }
            if matches.len == first.len() {
                let mut width = 0;
                for &position in &words[0].patterns {
                    job.check()?;
                    let pattern = &self.search.packed()[position];
                    if std::mem::replace(&mut width, span(self.search, pattern).len()) != width {
                        self.count(&matches, width, &mut shares);
                    }
                    results.push((position, self.p_value(pattern, &shares, &mut trials)));
                }
                words = &words[1..];
                job.advance(1)?;
            }
            // The largest branch goes deepest in the stack, which keeps the stack logarithmic.
            let depth = matches.len;
            let mut branches: Vec<&[Word]> =
                words.chunk_by(|a, b| a.symbols[depth] == b.symbols[depth]).collect();
            branches.sort_by_key(|branch| std::cmp::Reverse(branch.len()));
            for branch in branches {
                matches.extend_into(
                    planes,
                    tolerance,
                    Edge::Wrap,
                    branch[0].symbols[depth],
                    &mut spare,
                );
                stack.push((branch, spare.clone()));
            }
        }
        Ok(results)
    }

    #[inline(always)]
    fn p_value(&self, pattern: &Packed, shares: &Shares, trials: &mut Trials) -> f64 {
        trials.find(self.search, pattern);
        let mut expected = shares.total;
        for (chunk, (&matching, &counted)) in shares.matching.iter().zip(&trials.rows).enumerate() {
            expected -=
                (matching & !counted).rows(chunk).map(|row| shares.by_row[row]).sum::<f64>();
        }
        self.binomial.log10_tail(
            trials.n_members,
            trials.n_rows,
            (expected / trials.n_rows as f64).ln(),
        )
    }

    /// Counts the rotations that put a match, and no gap, on `width` columns.
    #[inline(always)]
    fn count(&self, matches: &Matches, width: usize, shares: &mut Shares) {
        let widened = (width > matches.len).then(|| self.widen(matches, width));
        let rotations = widened.as_ref().unwrap_or(matches).iter(self.planes, self.tolerance);
        if !self.search.symbols().has_gaps() {
            let mut total = 0;
            for (_, _, rows) in rotations {
                total += u64::from(rows.count());
            }
            shares.total = total as f64 / self.runs.n_columns as f64;
            return;
        }
        let n_digits = self.runs.n_columns.ilog2() as usize + 1;
        shares.digits.clear();
        shares.digits.resize(self.planes.n_chunks * n_digits, Bits::NONE);
        for (_, chunk, mut carry) in rotations {
            for digit in &mut shares.digits[chunk * n_digits..][..n_digits] {
                (*digit, carry) = (*digit ^ carry, *digit & carry);
            }
        }
        shares.by_row.resize(self.runs.lengths.len(), 0.0);
        planes::rows(&shares.matching).for_each(|row| shares.by_row[row] = 0.0);
        shares.matching.clear();
        for (chunk, digits) in shares.digits.chunks_exact(n_digits).enumerate() {
            for (power, digit) in digits.iter().enumerate() {
                digit.rows(chunk).for_each(|row| shares.by_row[row] += (1u64 << power) as f64);
            }
            shares.matching.push(digits.iter().fold(Bits::NONE, |all, &digit| all | digit));
        }
        shares.total = 0.0;
        for row in planes::rows(&shares.matching) {
            shares.by_row[row] /= self.runs.placements(row, width) as f64;
            shares.total += shares.by_row[row];
        }
    }

    /// For lags: the starts of gap-free stretches of `width` columns that hold the word anywhere.
    #[inline(always)]
    fn widen(&self, matches: &Matches, width: usize) -> Matches {
        let mut layers = vec![Bits::NONE; self.planes.n_places];
        matches
            .places
            .iter()
            .zip(&matches.layers)
            .for_each(|(&place, &rows)| layers[place as usize] = rows);
        self.spread(&mut layers, 1..width - matches.len + 1);
        if self.search.symbols().has_gaps() {
            let mut broken = self.planes.gaps().to_vec();
            self.spread(&mut broken, 1..width);
            layers.iter_mut().zip(broken).for_each(|(rows, broken)| *rows = *rows & !broken);
        }
        Matches { places: (0..layers.len() as u32).collect(), layers, len: width }
    }

    /// Widens each column's set from the union over `columns.start` columns to that over
    /// `columns.end`, reading round the end.
    #[inline(always)]
    fn spread(&self, plane: &mut [Bits], mut columns: Range<usize>) {
        while !columns.is_empty() {
            let step = columns.start.min(columns.len());
            let mut later = plane.to_vec();
            later.rotate_left(step * self.planes.n_chunks);
            plane.iter_mut().zip(later).for_each(|(rows, later)| *rows |= later);
            columns.start += step;
        }
    }
}
