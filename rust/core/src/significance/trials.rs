use crate::bicluster::planes::{self, Bits};
use crate::bicluster::search::MemberFinder;
use crate::bicluster::{Packed, Rule, Search};

/// The rows that count in a pattern's test: those with no gap on the columns that it spans.
/// Counting the others would make the rows outside an outage look synchronised.
#[derive(Default)]
pub(super) struct Trials {
    finder: MemberFinder,
    pub rows: Vec<Bits>,
    pub n_rows: usize,
    /// How many of them are members.
    pub n_members: usize,
}

impl Trials {
    #[inline(always)]
    pub fn find(&mut self, search: &Search, pattern: &Packed) {
        let (symbols, rule) = (search.symbols(), search.rule());
        (self.n_rows, self.n_members) = (symbols.n_rows(), pattern.n_rows as usize);
        if !symbols.has_gaps() {
            return;
        }
        symbols.planes().gap_free(span(search, pattern), &mut self.rows);
        self.n_rows = planes::count(&self.rows) as usize;
        if rule.tolerance().gap_is_error || matches!(rule, Rule::Lagged(_)) {
            self.finder.find(search, pattern);
            let both = self
                .rows
                .iter()
                .zip(&self.finder.rows)
                .map(|(&trial, &member)| (trial & member).count());
            self.n_members = both.sum::<u32>() as usize;
        }
    }
}

/// The columns on which a member of the pattern could lie.
#[inline(always)]
pub(super) fn span(search: &Search, pattern: &Packed) -> std::ops::Range<usize> {
    let len = pattern.len as usize;
    let starts = search.rule().starts(pattern.start as usize, len, search.symbols().n_columns());
    starts.start..starts.end + len - 1
}
