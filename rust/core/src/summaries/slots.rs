//! Sums by slot, such as by day or by hour of the week, that leave out the gaps.
//!
//! A calendar gives long stretches of columns one slot, or slots that rise by one. Either is added
//! up on vectors.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Block;
use crate::error::{require, require_count};
use crate::gappy::known_sum;
use crate::rows::refuse_huge;
use crate::{Job, Result};

/// Fewer columns of one slot are quicker to add one by one.
const SHORTEST_RUN: usize = 8;

#[derive(Debug, Clone)]
enum Stretch {
    Same { columns: Range<usize>, slot: usize },
    Rising { columns: Range<usize>, first_slot: usize },
    Scattered { columns: Range<usize> },
}

/// A slot and a weight for each column.
#[derive(Debug, Clone)]
pub(crate) struct Slots<'a> {
    pub of_column: &'a [usize],
    pub count: usize,
    weights: Vec<f64>,
    stretches: Vec<Stretch>,
}

impl<'a> Slots<'a> {
    /// Each column weighs 1.
    pub fn new(slots: &'a [usize], width: usize) -> Result<Self> {
        require_count("slots", slots.len(), width)?;
        let count = slots.iter().max().map_or(0, |last| last.saturating_add(1));
        require(count <= width, "slots", "each be below the number of columns")?;
        Ok(Self { of_column: slots, count, weights: vec![1.0; width], stretches: stretches(slots) })
    }

    pub fn weighed(self, weights: &[f64]) -> Result<Self> {
        require_count("weights", weights.len(), self.weights.len())?;
        require(weights.iter().all(|weight| weight.is_finite()), "weights", "be finite")?;
        Ok(Self { weights: weights.to_vec(), ..self })
    }

    /// Adds the known values to the sums of their slots, and their weights to `seen`.
    pub fn add(&self, values: &[f64], sums: &mut [f64], seen: &mut [f64], level: Level) {
        dispatch!(level, simd => for stretch in &self.stretches {
            match stretch.clone() {
                Stretch::Same { columns, slot } => {
                    let own = (&values[columns.clone()], &self.weights[columns]);
                    let (sum, weight) = known_sum(simd, own, #[inline(always)] |own, weights| (own, weights));
                    sums[slot] += sum;
                    seen[slot] += weight;
                }
                Stretch::Rising { columns, first_slot } => {
                    let cells = values[columns.clone()].iter().zip(&self.weights[columns]);
                    let outputs = sums[first_slot..].iter_mut().zip(&mut seen[first_slot..]);
                    for ((sum, seen), (&value, &weight)) in outputs.zip(cells) {
                        add_if_known(value, weight, sum, seen);
                    }
                }
                Stretch::Scattered { columns } => {
                    for column in columns {
                        let slot = self.of_column[column];
                        add_if_known(values[column], self.weights[column], &mut sums[slot], &mut seen[slot]);
                    }
                }
            }
        });
    }

    /// The sums of one row.
    pub fn sums(&self, values: &[f64], level: Level) -> SlotSums {
        let mut found = SlotSums::zeros(self.count);
        self.add(values, &mut found.sums, &mut found.weights, level);
        found
    }
}

#[inline(always)]
fn add_if_known(value: f64, weight: f64, sum: &mut f64, seen: &mut f64) {
    *sum += if value.is_nan() { 0.0 } else { value };
    *seen += if value.is_nan() { 0.0 } else { weight };
}

fn stretches(slots: &[usize]) -> Vec<Stretch> {
    let mut found = Vec::new();
    let mut first = 0;
    while first < slots.len() {
        let slot = slots[first];
        let rest = slots[first..].iter().enumerate();
        let n_same = rest.clone().take_while(|&(_, &own)| own == slot).count();
        let n_rising = rest.take_while(|&(place, &own)| own == slot + place).count();
        let columns = first..first + n_same.max(n_rising);
        first = columns.end;
        if n_same >= SHORTEST_RUN {
            found.push(Stretch::Same { columns, slot });
        } else if n_rising >= SHORTEST_RUN {
            found.push(Stretch::Rising { columns, first_slot: slot });
        } else if let Some(Stretch::Scattered { columns: earlier }) = found.last_mut() {
            earlier.end = columns.end;
        } else {
            found.push(Stretch::Scattered { columns });
        }
    }
    found
}

/// Two sums for each row and each slot, row by row.
#[derive(Debug, Clone, PartialEq)]
pub struct SlotSums {
    /// The sum of the cells that are known.
    pub sums: Vec<f64>,
    /// The sum of their weights.
    pub weights: Vec<f64>,
}

impl SlotSums {
    pub(crate) fn zeros(count: usize) -> Self {
        Self { sums: vec![0.0; count], weights: vec![0.0; count] }
    }
}

/// Adds up each row's measured cells by slot.
///
/// Each column has a slot, numbered from 0, and a weight.
pub fn slot_sums(block: Block, slots: &[usize], weights: &[f64], job: &Job) -> Result<SlotSums> {
    let slots = Slots::new(slots, block.width())?.weighed(weights)?;
    let mut found = SlotSums::zeros(block.n_rows() * slots.count);
    let sums = found.sums.chunks_exact_mut(slots.count);
    for (number, (sums, seen)) in sums.zip(found.weights.chunks_exact_mut(slots.count)).enumerate()
    {
        job.check()?;
        slots.add(&block.row(number, job.level()).measured(job.level()), sums, seen, job.level());
    }
    // Checking the cells first would be another pass. A huge one shows in the sums.
    if !found.sums.iter().fold(true, |all, sum| all & sum.is_finite()) {
        refuse_huge(block.volumes(), block.width())?;
    }
    Ok(found)
}
