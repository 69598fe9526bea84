//! Lloyd's assignment without measuring the rows that cannot have changed their centre.
//!
//! Each row keeps, for every other centre, a lower bound of how much farther that is than its own
//! (Elkan 2003). A centre's move can use up no more of that lead than its length. A row with a lead
//! left over all centres is passed over, which takes one comparison of vectors, since the centres
//! are in the lanes.
//!
//! The other rows are measured in `f32`, with a margin that covers all rounding. If one centre is
//! nearest by more than that, it is. If none is, the row is measured as it would be without bounds.
//! So the labels, and with them the centres, are the same to the last bit.

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::nearest::{Assignment, Points, Tally, UNLABELLED, task_rows};
use crate::distance::pack::Aligned;
use crate::job::ranges;
use crate::{Job, Result, Rows};

const LANES: usize = 16;
/// The rows that are measured at once, to hide each instruction's latency.
const TOGETHER: usize = 8;
/// The leads take no more bytes than this, or than the rows do.
const MOST_BYTES: usize = 1 << 28;
/// Covers the rounding of a root and of the few sums that make a lead, as a share of their terms.
const SLACK: f32 = 8.0 * f32::EPSILON;
/// Covers what is lost to underflow. The rows are scaled to about 1.
const LEAST_MARGIN: f32 = 1e-30;
/// A centre that is farther out than this, as a given one may be, could overflow an `f32`.
const FARTHEST: f64 = 1e12;

/// The rows in `f32`, about their mean and within 1 of it. All restarts share them.
pub(super) struct Sketch {
    values: Vec<f32>,
    /// Each row's squared length.
    norms: Vec<f32>,
    origin: Vec<f64>,
    scale: f64,
    /// The share of two squared lengths by which a squared distance can be wrong.
    rounding: f32,
}

impl Sketch {
    /// Whether the bounds for so many centres fit in the memory allowed.
    pub fn suits(rows: &Rows, k: usize) -> bool {
        let n_bytes = rows.len() * k.next_multiple_of(LANES) * size_of::<f32>();
        k > 1 && n_bytes <= MOST_BYTES.max(size_of_val(rows.values()))
    }

    pub fn of(rows: &Rows, job: &Job) -> Result<Self> {
        let width = rows.width();
        let mut origin = vec![0.0; width];
        let mut reach = vec![0.0f64; width];
        let first = rows.row(0);
        dispatch!(job.level(), _simd => for row in rows.values().chunks_exact(width) {
            for (((sum, reach), value), first) in origin.iter_mut().zip(&mut reach).zip(row).zip(first) {
                let apart = (value - first).abs();
                *sum += value;
                *reach = if apart > *reach { apart } else { *reach };
            }
        });
        origin.iter_mut().for_each(|sum| *sum /= rows.len() as f64);
        let scale = 1.0 / reach.into_iter().fold(f64::MIN_POSITIVE.sqrt(), f64::max);

        let mut values = vec![0.0; rows.values().len()];
        let mut norms = vec![0.0; rows.len()];
        let size = task_rows(rows, 1);
        let outputs = values.chunks_mut(size * width).zip(norms.chunks_mut(size));
        job.map(rows.values().chunks(size * width).zip(outputs), |(rows, (values, norms))| {
            let outputs = values.chunks_exact_mut(width).zip(norms);
            dispatch!(job.level(), _simd => for (row, (own, norm)) in rows.chunks_exact(width).zip(outputs) {
                for ((own, value), origin) in own.iter_mut().zip(row).zip(&origin) {
                    *own = ((value - origin) * scale) as f32;
                }
                *norm = own.iter().map(|own| own * own).sum();
            });
            Ok(())
        })?;
        // The three sums of `width` terms each err by at most half an epsilon a term.
        let rounding = (2 * width + 16) as f32 * f32::EPSILON;
        Ok(Self { values, norms, origin, scale, rounding })
    }
}

/// The centres as one round needs them, sixteen to a group. A lane without a centre is infinitely far.
#[derive(Default)]
struct Centres {
    /// Minus twice each value, feature by feature of each group.
    doubled: Aligned<f32>,
    norms: Vec<[f32; LANES]>,
    /// At least how far each has moved in all rounds so far.
    drifts: Vec<[f32; LANES]>,
    are_in_range: bool,
}

/// One restart's bounds.
#[derive(Default)]
pub(super) struct Bounds {
    /// For each row and centre: its lead when it was last measured, plus the drifts until then of
    /// that centre and its own. The lead has not run out while this is above those two drifts.
    leads: Aligned<f32>,
    centres: Centres,
    /// The centres of the round before, and the length of each one's path since the start.
    earlier: Vec<f64>,
    paths: Vec<f64>,
}

impl Bounds {
    /// Like [`Assignment::update`], but without the costs. Without labels it starts afresh.
    pub fn update(
        &mut self,
        sketch: &Sketch,
        points: Points,
        centres: &[f64],
        out: &mut Assignment,
        job: &Job,
    ) -> Result<bool> {
        let rows = &points.rows;
        let k = centres.len() / rows.width();
        let is_first = out.labels.is_empty();
        self.follow_centres(sketch, centres, is_first);
        out.tally.begin(is_first, k, rows.width());
        out.labels.resize(rows.len(), UNLABELLED);

        let size = task_rows(rows, k);
        let stride = k.next_multiple_of(LANES);
        let leads = self.leads.sized(rows.len() * stride).chunks_mut(size * stride);
        let parts = ranges(rows.len(), size).zip(out.labels.chunks_mut(size).zip(leads));
        let round = Round { sketch, points, exact: centres, centres: &self.centres, is_first };
        let tallies = job.map(parts, |(range, (labels, leads))| {
            let part = Part { first: range.start, labels, leads: leads.as_chunks_mut().0 };
            // With the usual single group as a constant, the loops over the groups vanish.
            match stride / LANES {
                1 => dispatch!(job.level(), simd => round.assign(simd, part, 1, job)),
                n_groups => dispatch!(job.level(), simd => round.assign(simd, part, n_groups, job)),
            }
        })?;
        Ok(out.tally.absorb(&tallies))
    }

    /// Makes the next round measure a row, whose label was changed from outside.
    pub fn forget(&mut self, row: usize) {
        let stride = self.centres.norms.len() * LANES;
        self.leads.sized((row + 1) * stride)[row * stride..].fill(f32::NEG_INFINITY);
    }

    fn follow_centres(&mut self, sketch: &Sketch, centres: &[f64], is_first: bool) {
        let width = sketch.origin.len();
        let k = centres.len() / width;
        if is_first {
            self.earlier = centres.to_vec();
            self.paths = vec![0.0; k];
        }
        let n_groups = k.div_ceil(LANES);
        let own = &mut self.centres;
        own.norms = vec![[f32::INFINITY; LANES]; n_groups];
        own.drifts = vec![[0.0; LANES]; n_groups];
        own.are_in_range = true;
        let doubled = own.doubled.sized(n_groups * width * LANES).as_chunks_mut::<LANES>().0;
        let pairs = centres.chunks_exact(width).zip(self.earlier.chunks_exact(width));
        for (index, (centre, earlier)) in pairs.enumerate() {
            let (group, lane) = (index / LANES, index % LANES);
            let mut norm = 0.0;
            let mut squared_move = 0.0;
            for (feature, lanes) in doubled[group * width..][..width].iter_mut().enumerate() {
                let value = (centre[feature] - sketch.origin[feature]) * sketch.scale;
                let step = (centre[feature] - earlier[feature]) * sketch.scale;
                lanes[lane] = -2.0 * value as f32;
                norm += value * value;
                squared_move += step * step;
            }
            self.paths[index] += squared_move.sqrt();
            own.norms[group][lane] = norm as f32;
            own.drifts[group][lane] = self.paths[index] as f32;
            own.are_in_range &= norm < FARTHEST * FARTHEST;
        }
        self.earlier.copy_from_slice(centres);
    }
}

/// What all rows of one assignment share.
struct Round<'a> {
    sketch: &'a Sketch,
    points: Points<'a>,
    exact: &'a [f64],
    centres: &'a Centres,
    is_first: bool,
}

/// The rows of one task.
struct Part<'a> {
    first: usize,
    labels: &'a mut [u32],
    leads: &'a mut [[f32; LANES]],
}

impl Round<'_> {
    /// Returns whether any label is new, and what the rows that came and went add up to.
    #[inline(always)]
    fn assign<S: Simd>(
        &self,
        simd: S,
        part: Part,
        n_groups: usize,
        job: &Job,
    ) -> Result<(bool, Tally)> {
        let width = self.sketch.origin.len();
        let doubtful = self.doubtful(simd, &part, n_groups);
        let mut labels = vec![UNLABELLED; doubtful.len()];
        let mut squares = vec![[0.0; LANES]; TOGETHER * n_groups];
        for (places, labels) in doubtful.chunks(TOGETHER).zip(labels.chunks_mut(TOGETHER)) {
            job.check()?;
            self.measure(simd, part.first, places, &mut squares);
            for ((&place, label), squares) in
                places.iter().zip(labels).zip(squares.chunks_exact(n_groups))
            {
                let leads = &mut part.leads[place * n_groups..][..n_groups];
                *label = self.decide(simd, part.first + place, part.labels[place], squares, leads);
            }
        }
        self.break_ties(doubtful.iter().map(|place| part.first + place), &mut labels, job)?;

        let mut tally = Tally::default();
        tally.begin(true, self.exact.len() / width, width);
        let mut has_changed = false;
        for (&place, &label) in doubtful.iter().zip(&labels) {
            let earlier = std::mem::replace(&mut part.labels[place], label);
            if earlier != label {
                has_changed = true;
                tally.transfer(simd, self.points, part.first + place, (earlier, label), self.exact);
            }
        }
        Ok((has_changed, tally))
    }

    /// The places of the rows whose lead over some centre may have run out.
    #[inline(always)]
    fn doubtful<S: Simd>(&self, simd: S, part: &Part, n_groups: usize) -> Vec<usize> {
        if self.is_first {
            return (0..part.labels.len()).collect();
        }
        let drifts = &self.centres.drifts[..n_groups];
        let mut places = vec![0; part.labels.len()];
        let mut count = 0;
        let rows = part.labels.iter().zip(part.leads.chunks_exact(drifts.len()));
        for (place, (&label, leads)) in rows.enumerate() {
            let own = drifts.as_flattened()[label as usize];
            let mut is_sure = true;
            for (leads, drifts) in leads.iter().zip(drifts) {
                let used = f32x16::load_array_ref(simd, drifts) + own;
                is_sure &= f32x16::load_array_ref(simd, leads).simd_gt(used).all_true();
            }
            // Writing each place and keeping only some takes no branch.
            places[count] = place;
            count += usize::from(!is_sure);
        }
        places.truncate(count);
        places
    }

    /// Writes the squared distances of a few rows from each group of centres, less the rows' norms.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, first: usize, places: &[usize], out: &mut [[f32; LANES]]) {
        let width = self.sketch.origin.len();
        let n_groups = self.centres.norms.len();
        let mut rows = [&self.sketch.values[..width]; TOGETHER];
        for (row, place) in rows.iter_mut().zip(places) {
            *row = &self.sketch.values[(first + place) * width..][..width];
        }
        let doubled = self.centres.doubled.get().as_chunks::<LANES>().0;
        for (group, norms) in self.centres.norms.iter().enumerate() {
            let features = &doubled[group * width..][..width];
            // One vector of the processor's own width for each row keeps all sums in registers.
            for lanes in ranges(LANES, S::f32s::LEN) {
                let mut sums = [S::f32s::from_slice(simd, &norms[lanes.clone()]); TOGETHER];
                let rows = rows.map(|row| &row[..width]);
                for feature in 0..width {
                    let centres = S::f32s::from_slice(
                        simd,
                        &features[feature][lanes.start..][..S::f32s::LEN],
                    );
                    for row in 0..TOGETHER {
                        sums[row] = centres.mul_add(rows[row][feature], sums[row]);
                    }
                }
                for (row, sums) in sums.into_iter().enumerate() {
                    sums.store_slice(&mut out[row * n_groups + group][lanes.clone()]);
                }
            }
        }
    }

    /// Returns the centre that is surely a row's nearest, or [`UNLABELLED`], and renews its leads.
    #[inline(always)]
    fn decide<S: Simd>(
        &self,
        simd: S,
        row: usize,
        earlier: u32,
        squares: &[[f32; LANES]],
        leads: &mut [[f32; LANES]],
    ) -> u32 {
        if self.centres.are_in_range {
            if earlier != UNLABELLED && self.wins(simd, row, earlier as usize, squares, leads) {
                return earlier;
            }
            let nearest = least_place(simd, squares);
            if self.wins(simd, row, nearest, squares, leads) {
                return nearest as u32;
            }
        }
        leads.fill([f32::NEG_INFINITY; LANES]);
        UNLABELLED
    }

    /// Whether a centre is nearer to a row than all others beyond doubt. It writes its leads.
    #[inline(always)]
    fn wins<S: Simd>(
        &self,
        simd: S,
        row: usize,
        centre: usize,
        squares: &[[f32; LANES]],
        leads: &mut [[f32; LANES]],
    ) -> bool {
        const NUMBERS: [f32; LANES] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        let Centres { norms, drifts, .. } = self.centres;
        let rounding = self.sketch.rounding;
        let norm = self.sketch.norms[row];
        let margin = rounding * (norm + norms.as_flattened()[centre]) + LEAST_MARGIN;
        let upper_square = squares.as_flattened()[centre] + norm + margin;
        let upper = upper_square.sqrt() * (1.0 + SLACK);
        let own_drift = drifts.as_flattened()[centre];
        let infinity = f32x16::splat(simd, f32::INFINITY);
        let mut is_nearest = true;
        for group in 0..leads.len() {
            let norms = f32x16::load_array_ref(simd, &norms[group]);
            let margins = (norms + norm) * rounding + LEAST_MARGIN;
            let lower_squares = f32x16::load_array_ref(simd, &squares[group]) + norm - margins;
            let numbers = f32x16::load_array_ref(simd, &NUMBERS) + (group * LANES) as f32;
            let is_no_rival = numbers.simd_eq(centre as f32) | norms.simd_eq(infinity);
            let lower_squares = is_no_rival.select(infinity, lower_squares);
            is_nearest &= lower_squares.simd_gt(upper_square).all_true();
            let drifts = f32x16::load_array_ref(simd, &drifts[group]) + own_drift;
            leads[group] = ((lower_squares.sqrt() + drifts) * (1.0 - SLACK) - upper).to_array();
        }
        is_nearest
    }

    /// Gives those of some rows that are [`UNLABELLED`] their nearest centre in `f64`.
    fn break_ties(
        &self,
        rows: impl Iterator<Item = usize>,
        labels: &mut [u32],
        job: &Job,
    ) -> Result<()> {
        let mut values = Vec::new();
        let mut open = Vec::new();
        for (row, label) in rows.zip(labels).filter(|(_, label)| **label == UNLABELLED) {
            values.extend_from_slice(self.points.rows.row(row));
            open.push(label);
        }
        if open.is_empty() {
            return Ok(());
        }
        let rows = Rows::unchecked(&values, self.points.rows.width())?;
        let mut found = Assignment::default();
        found.update(Points { rows, weights: None }, self.exact, false, &job.within_task())?;
        open.into_iter().zip(found.labels).for_each(|(label, found)| *label = found);
        Ok(())
    }
}

/// The place of the least of some numbers.
#[inline(always)]
fn least_place<S: Simd>(simd: S, groups: &[[f32; LANES]]) -> usize {
    let mut least = f32x16::splat(simd, f32::INFINITY);
    for group in groups {
        least = least.min(f32x16::load_array_ref(simd, group));
    }
    let least = least.reduce_min();
    for (index, group) in groups.iter().enumerate() {
        let hits = f32x16::load_array_ref(simd, group).simd_eq(least).to_bitmask();
        if hits != 0 {
            return index * LANES + hits.trailing_zeros() as usize;
        }
    }
    0
}
