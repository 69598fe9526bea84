//! Assigning a few rows, thousands of times over.
//!
//! With a table of the distances between the rows, a centre that still sits on a row needs no
//! measuring, and neither does one that has not moved since the last round.

use fearless_simd::{dispatch, prelude::*};

use super::nearest::{Assignment, Leader, MOST_LANES, UNLABELLED, measure};
use super::seeding::Table;
use crate::distance::pack::{Pack, VECTORS, load, store};
use crate::{Job, Result, Rows};

/// What all restarts share.
pub(super) struct FewRows {
    pub pairs: Table,
    packs: Vec<Pack<f64>>,
}

impl FewRows {
    /// Up to this many rows, the table fits in the second-level cache.
    pub const MOST: usize = 11 * MOST_LANES;

    pub fn new(rows: &Rows, job: &Job) -> Result<Self> {
        let mut pairs = Table::default();
        pairs.measure((*rows).into(), None, &(0..rows.len()).collect::<Vec<_>>(), job)?;
        Ok(Self { pairs, packs: Pack::all(rows, job) })
    }
}

/// One restart's distances from its centres to the rows.
#[derive(Default)]
pub(super) struct Known {
    /// For each centre, the row that it sits on; `None` once it has moved.
    seats: Vec<Option<usize>>,
    measured: Table,
    /// The labels of the round before.
    earlier: Vec<u32>,
}

impl Known {
    pub fn start(&mut self, chosen: &[usize], n_rows: usize) {
        self.seats.clear();
        self.seats.extend(chosen.iter().copied().map(Some));
        drop(self.measured.resize(chosen.len(), n_rows));
    }

    /// Like [`Assignment::update`], after the centres in `moved` have moved. It leaves the tally
    /// stale if no label is new.
    pub fn update(
        &mut self,
        few: &FewRows,
        rows: &Rows,
        (centres, moved): (&[f64], &[usize]),
        out: &mut Assignment,
        job: &Job,
    ) -> bool {
        dispatch!(job.level(), simd => self.assign(simd, few, rows, (centres, moved), out))
    }

    #[inline(always)]
    fn assign<S: Simd>(
        &mut self,
        simd: S,
        few: &FewRows,
        rows: &Rows,
        (centres, moved): (&[f64], &[usize]),
        out: &mut Assignment,
    ) -> bool {
        let (width, lanes, mut changed) = (rows.width(), VECTORS * S::f64s::LEN, false);
        moved.iter().for_each(|&centre| self.seats[centre] = None);
        let first = out.labels.is_empty();
        out.labels.resize(rows.len(), UNLABELLED);
        self.earlier.clone_from(&out.labels);
        out.costs.resize(rows.len(), 0.0);
        for (index, (labels, costs)) in
            out.labels.chunks_mut(lanes).zip(out.costs.chunks_mut(lanes)).enumerate()
        {
            let stale = moved.iter().map(|&centre| (centre, &centres[centre * width..][..width]));
            measure(
                simd,
                few.packs[index].values(),
                stale,
                #[inline(always)]
                |centre, costs| {
                    store(costs, &mut self.measured.padded_mut(centre)[index * lanes..]);
                },
            );
            let mut best = Leader::new(simd);
            for (centre, seat) in self.seats.iter().enumerate() {
                let (table, row) = seat.map_or((&self.measured, centre), |row| (&few.pairs, row));
                best.meet(Leader::of(
                    simd,
                    centre,
                    load(simd, &table.padded(row)[index * lanes..]),
                ));
            }
            changed |= best.write(labels, costs);
        }
        if changed {
            out.tally.begin(first, self.seats.len(), width);
            out.tally.follow(simd, (*rows).into(), 0, (&self.earlier, &out.labels), centres);
        }
        changed
    }
}
