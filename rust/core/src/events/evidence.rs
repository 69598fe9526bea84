//! How well a change in each window explains one meter's course.
//!
//! Residuals are taken to follow Student's t with 4 degrees of freedom. For each of a few sizes of
//! change, a window's likelihood ratio is held to a mean of at most 1 over the meter's own windows,
//! so that a size which the meter often shows counts for little. The sum over the sizes is then
//! scaled to a mean of exactly 1. That invariant, and not the t, is what keeps the test valid.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::course::{Course, LEAST_NOISE};
use super::lanes::{
    LANES, add_to, exp, get, is_among_first, known, ln, load, run_sums, splat, store, vectors,
    whole, whole_mut,
};
use super::ring::Ring;
use super::window::{Direction, Scale};

/// The logarithms of the factors that are tried: from a seventh of the use to all of it.
const SIZES: [f32; 5] = [0.15, 0.35, 0.7, 1.4, 3.0];
const DEGREES_OF_FREEDOM: f32 = 4.0;
/// A meter's best window has at most this log ratio, and its others are tempered alike. Days are
/// not independent, so a long window would otherwise take all of the meter's evidence, and leave
/// none for one that fits the other members a little better.
const MOST_LOG_RATIO: f32 = 14.0;
/// Below this a ratio is as good as 0, and is held up so that the mean of all can be divided by.
const LEAST_LOG_RATIO: f32 = -30.0;
/// No mean of ratios is smaller, unless there is none to take.
const LEAST_MEAN: f32 = 1e-30;
/// A size that no window supports by this much is passed over, unless it is the smallest.
const NEGLIGIBLE_LOG_RATIO: f32 = -5.0;
/// The odds that a meter's own change, such as a trip, goes on for another column.
const ODDS_OF_GOING_ON: f32 = 1.5;
/// The edge of a long change is seen in so many columns on either side.
const COLUMNS_OF_A_STEP: usize = 4;
/// A broad change is this many of the standard deviations of the meter's own windows.
const BROAD_CHANGE: f32 = 0.8;
/// A window with a smaller share of its columns measured has no evidence either way.
const LEAST_KNOWN: f32 = 0.66;

/// What a change is expected to look like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// One factor throughout the window. It may begin earlier and end later.
    Steady,
    /// The same, and the columns beside the window are ordinary, as with an outage. In a city,
    /// only this tells one street from the homes that happen to be away. Beside a gap or an end,
    /// where every trip that runs into it would seem to stop, it has no evidence.
    ///
    /// Few long lengths are tried, so no long window has both edges right. One edge is enough then.
    Sharp,
    /// Anything that moves the window's mean, as when each home is away for a part of August.
    Broad,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Steady, Self::Sharp, Self::Broad];
}

/// The log ratios of one size of change.
struct Ratios {
    /// The mean of a column. A gap counts as that.
    mean: f32,
    /// The sum of the columns before each, less the mean.
    running: Vec<f32>,
    /// By place, how well a sharp change begins there, and how well one ends there.
    opens: Vec<f32>,
    closes: Vec<f32>,
    /// The likelihood ratio of each window that was weighed.
    windows: Vec<f32>,
}

impl Ratios {
    /// Weighs each edge also by a few columns on either side, since one odd day is no step.
    #[inline(always)]
    fn keep_lasting_edges<S: Simd>(&mut self, simd: S, ordinary: &mut [f32], ring: usize) {
        let reach = COLUMNS_OF_A_STEP.min(ring / 2);
        for first in vectors(ring) {
            let sum = load(simd, &self.running, first + reach) - load(simd, &self.running, first);
            store(
                chance_of_ordinary(simd, sum + self.mean * reach as f32),
                ordinary,
                first + reach,
            );
        }
        ordinary.copy_within(ring..ring + reach, 0);
        for first in vectors(ring) {
            let before = load(simd, ordinary, first);
            let after = load(simd, ordinary, first + reach);
            let opens = load(simd, &self.opens, first) * (before - before * after);
            let closes = load(simd, &self.closes, first) * (after - before * after);
            store(opens, &mut self.opens, first);
            store(closes, &mut self.closes, first);
        }
    }
}

/// The memory in which one meter after another is weighed.
pub(super) struct Evidence {
    pub ring: Ring,
    /// This and all other rows go by the places of the ring.
    residuals: Vec<f32>,
    floors: Vec<f32>,
    noise: f32,
    scale: Scale,
    /// The number of measured columns before each.
    n_known: Vec<f32>,
    /// By place, 1 if the column before it was measured, and 1 if its own was. At a seam neither was.
    sees_before: Vec<f32>,
    sees_after: Vec<f32>,
    /// 1 for each usable window whose edges are seen as far as they must be.
    framed: Vec<f32>,
    /// One place to the right, the chance that a column is no part of a change of one size.
    ordinary: Vec<f32>,
    by_size: [Ratios; SIZES.len()],
    /// The sum of the residuals before each column, less their mean, and positive in the direction.
    moves: Vec<f32>,
    /// 1 for each window that has evidence, and else 0.
    usable: Vec<f32>,
    by_kind: [Vec<f32>; Kind::ALL.len()],
    /// What each kind was divided by.
    means: [f32; Kind::ALL.len()],
}

impl Evidence {
    pub fn new(n_columns: usize, cycle: usize) -> Self {
        let ring = Ring::new(n_columns, cycle);
        let row = || vec![0.0; 2 * ring.full_length + 3 * LANES];
        Self {
            residuals: row(),
            noise: LEAST_NOISE,
            scale: Scale::Short,
            floors: row(),
            n_known: row(),
            sees_before: row(),
            sees_after: row(),
            framed: row(),
            ordinary: row(),
            by_size: SIZES.map(|_| Ratios {
                mean: 0.0,
                running: row(),

                opens: row(),
                closes: row(),
                windows: row(),
            }),
            moves: row(),
            usable: row(),
            by_kind: Kind::ALL.map(|_| row()),
            means: [1.0; Kind::ALL.len()],
            ring,
        }
    }

    /// The evidence for each window that was weighed, by its first place. Past the last it is 1.
    pub fn of(&self, kind: Kind) -> &[f32] {
        &self.by_kind[kind as usize]
    }

    /// The same before it was scaled up. A meter that never changes much has a best window too,
    /// which helps the test, but should not make it a member.
    pub fn strength(&self, kind: Kind, start: usize) -> f32 {
        match kind {
            Kind::Broad => self.of(kind)[start],
            Kind::Steady | Kind::Sharp => {
                self.of(kind)[start] * self.counted(kind)[start] * self.means[kind as usize]
            }
        }
    }

    /// 1 for each window that has evidence of a kind, and else 0.
    pub fn counted(&self, kind: Kind) -> &[f32] {
        if kind == Kind::Sharp { &self.framed } else { &self.usable }
    }

    /// Turns to a meter.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, course: &Course) {
        let full_length = self.ring.full_length;
        self.ring.take(&course.residuals, &mut self.residuals[..full_length + LANES]);
        self.noise = course.noise;
        self.scale = course.scale();
        let mut n_floors = course.floors.len();
        self.floors[..n_floors].copy_from_slice(&course.floors);
        while n_floors < full_length {
            self.floors.copy_within(..n_floors, n_floors);
            n_floors *= 2;
        }
        for first in vectors(self.ring.length) {
            let is_gap = load(simd, &self.residuals, first).is_nan();
            store(is_gap.select(splat(simd, 0.0), splat(simd, 1.0)), &mut self.n_known, first + 1);
        }
        let length = self.ring.length;
        self.sees_before[1..=length].copy_from_slice(&self.n_known[1..=length]);
        self.sees_after[..length].copy_from_slice(&self.n_known[1..=length]);
        for seam in self.ring.seams() {
            self.sees_before[seam] = 0.0;
            self.sees_after[seam] = 0.0;
        }
        self.sees_after.copy_within(..length, length);
        run_sums(simd, &mut self.n_known, length);
    }

    /// Turns to a direction.
    #[inline(always)]
    pub fn face<S: Simd>(&mut self, simd: S, direction: Direction) {
        let ring = self.ring.length;
        let n_known = self.n_known[ring].max(1.0);
        let width = DEGREES_OF_FREEDOM * self.noise * self.noise;
        for (ratios, size) in self.by_size.iter_mut().zip(SIZES) {
            for first in vectors(ring) {
                let residual = load(simd, &self.residuals, first);
                let shift = load(simd, &self.floors, first).max(direction.sign() * size);
                let ratio = log_ratio(known(simd, residual), shift, width);
                store(residual.is_nan().select(residual, ratio), &mut ratios.running, first + 1);
                store(chance_of_ordinary(simd, ratio), &mut self.ordinary, first + 1);
            }
            for first in vectors(ring) {
                let sees_before = load(simd, &self.sees_before, first);
                let sees_after = load(simd, &self.sees_after, first);
                let before = load(simd, &self.ordinary, first) * sees_before;
                let after = load(simd, &self.ordinary, first + 1) * sees_after;
                let (opens, closes) = match self.scale {
                    Scale::Short => (before, after),
                    Scale::Long => (before * (sees_after - after), after * (sees_before - before)),
                };
                store(opens, &mut ratios.opens, first);
                store(closes, &mut ratios.closes, first);
            }
            ratios.mean = run_centred_sums(simd, &mut ratios.running, ring, n_known);
            if self.scale == Scale::Long {
                ratios.keep_lasting_edges(simd, &mut self.ordinary, ring);
            }
            ratios.closes.copy_within(..=ring / 2, ring);
        }
        for first in vectors(ring) {
            store(
                load(simd, &self.residuals, first) * direction.sign(),
                &mut self.moves,
                first + 1,
            );
        }
        run_centred_sums(simd, &mut self.moves, ring, n_known);
    }

    /// Weighs all windows of one length, which is at most half of the ring.
    #[inline(always)]
    pub fn weigh<S: Simd>(&mut self, simd: S, length: usize) {
        let n_usable = self.find_usable(simd, length).max(1.0);
        self.weigh_sizes(simd, length, n_usable);
        self.weigh_moves(simd, length, n_usable);
    }

    /// Marks the windows that have evidence, and counts them.
    #[inline(always)]
    fn find_usable<S: Simd>(&mut self, simd: S, length: usize) -> f32 {
        let n_vectors = self.ring.length.div_ceil(LANES);
        let to_start = whole(&self.n_known, n_vectors);
        let to_stop = whole(&self.n_known[length..], n_vectors);
        let usable = whole_mut(&mut self.usable, n_vectors);
        let mut count = splat(simd, 0.0);
        for v in 0..n_vectors {
            let n_known = get(simd, &to_stop[v]) - get(simd, &to_start[v]);
            let is_measured = n_known.simd_ge(LEAST_KNOWN * length as f32);
            let is_inside = is_among_first(simd, self.ring.length - v * LANES);
            let own = (is_measured & is_inside).select(splat(simd, 1.0), splat(simd, 0.0));
            count += own;
            usable[v] = own.to_array();
        }
        count.reduce_sum()
    }

    /// Fills the rows of the steady and the sharp kind.
    #[inline(always)]
    fn weigh_sizes<S: Simd>(&mut self, simd: S, length: usize, n_usable: f32) {
        let n_vectors = self.ring.length.div_ceil(LANES);
        let usable = whole(&self.usable, n_vectors);
        let framed = whole_mut(&mut self.framed, n_vectors);
        let sees_before = whole(&self.sees_before, n_vectors);
        let sees_after = whole(&self.sees_after[length..], n_vectors);
        let mut n_framed = splat(simd, 0.0);
        for v in 0..n_vectors {
            let mut own = get(simd, &usable[v]);
            if self.scale == Scale::Short {
                own *= get(simd, &sees_before[v]) * get(simd, &sees_after[v]);
            }
            n_framed += own;
            framed[v] = own.to_array();
        }
        let n_framed = n_framed.reduce_sum().max(1.0);

        let [steady, sharp, _] = &mut self.by_kind;
        let steady = whole_mut(steady, n_vectors);
        let sharp = whole_mut(sharp, n_vectors);
        steady.fill([0.0; LANES]);
        sharp.fill([0.0; LANES]);
        let mut steady_mean = 0.0;
        let mut sharp_mean = 0.0;
        for (number, ratios) in self.by_size.iter_mut().enumerate() {
            let to_start = whole(&ratios.running, n_vectors);
            let to_stop = whole(&ratios.running[length..], n_vectors);
            let before = whole(&ratios.opens, n_vectors);
            let after = whole(&ratios.closes[length..], n_vectors);
            let windows = whole_mut(&mut ratios.windows, n_vectors);
            let usual = ratios.mean * length as f32;

            let mut best = splat(simd, 0.0);
            for v in 0..n_vectors {
                let above =
                    (get(simd, &to_stop[v]) - get(simd, &to_start[v])) * get(simd, &usable[v]);
                best = best.max(above);
                windows[v] = above.to_array();
            }
            let best = best.reduce_max() + usual;
            if number > 0 && best < NEGLIGIBLE_LOG_RATIO {
                continue;
            }

            let temper = MOST_LOG_RATIO / best.max(MOST_LOG_RATIO);
            let mut steady_sum = splat(simd, 0.0);
            let mut sharp_sum = splat(simd, 0.0);
            for v in 0..n_vectors {
                let power = held(get(simd, &windows[v]).mul_add(temper, usual * temper));
                let ratio = exp(simd, power) * get(simd, &usable[v]);
                steady_sum += ratio;
                let edges = edges(self.scale, get(simd, &before[v]), get(simd, &after[v]));
                sharp_sum = ratio.mul_add(edges, sharp_sum);
                windows[v] = ratio.to_array();
            }
            let own_steady = steady_sum.reduce_sum() / n_usable;
            let own_sharp = sharp_sum.reduce_sum() / n_framed;
            steady_mean += own_steady.min(1.0);
            sharp_mean += own_sharp.min(1.0);

            let steady_scale = 1.0 / own_steady.max(1.0);
            let sharp_scale = 1.0 / own_sharp.max(1.0);
            for v in 0..n_vectors {
                let ratio = get(simd, &windows[v]);
                let with_edges =
                    ratio * edges(self.scale, get(simd, &before[v]), get(simd, &after[v]));
                steady[v] = ratio.mul_add(steady_scale, get(simd, &steady[v])).to_array();
                sharp[v] = with_edges.mul_add(sharp_scale, get(simd, &sharp[v])).to_array();
            }
        }
        self.scale_to_one(simd, Kind::Steady, steady_mean);
        self.scale_to_one(simd, Kind::Sharp, sharp_mean);
    }

    /// Fills the row of the broad kind.
    #[inline(always)]
    fn weigh_moves<S: Simd>(&mut self, simd: S, length: usize, n_usable: f32) {
        let n_vectors = self.ring.length.div_ceil(LANES);
        let usable = whole(&self.usable, n_vectors);
        let to_start = whole(&self.moves, n_vectors);
        let to_stop = whole(&self.moves[length..], n_vectors);
        let broad = whole_mut(&mut self.by_kind[Kind::Broad as usize], n_vectors);
        let mut squares = splat(simd, 0.0);
        for v in 0..n_vectors {
            let sum = (get(simd, &to_stop[v]) - get(simd, &to_start[v])) * get(simd, &usable[v]);
            squares += sum * sum;
            broad[v] = sum.to_array();
        }
        // Rounding must not pass for the spread of a meter that has none.
        let spread = (squares.reduce_sum() / n_usable).sqrt().max(LEAST_NOISE);
        let mut total = splat(simd, 0.0);
        for v in 0..n_vectors {
            let power = held(get(simd, &broad[v]) * (BROAD_CHANGE / spread));
            let ratio = exp(simd, power) * get(simd, &usable[v]);
            total += ratio;
            broad[v] = ratio.to_array();
        }
        self.scale_to_one(simd, Kind::Broad, total.reduce_sum() / n_usable);
    }

    /// Divides a kind's row by its mean, and gives each window without evidence 1.
    #[inline(always)]
    fn scale_to_one<S: Simd>(&mut self, simd: S, kind: Kind, mean: f32) {
        let n_vectors = self.ring.length.div_ceil(LANES);
        let counted = if kind == Kind::Sharp { &self.framed } else { &self.usable };
        let row = whole_mut(&mut self.by_kind[kind as usize], n_vectors);
        let scale = 1.0 / mean.max(LEAST_MEAN);
        for (own, usable) in row.iter_mut().zip(whole(counted, n_vectors)) {
            let neutral = splat(simd, 1.0) - get(simd, usable);
            *own = get(simd, own).mul_add(scale, neutral).to_array();
        }
        self.means[kind as usize] = mean;
    }
}

/// The chance that columns with this log ratio are no part of a change.
#[inline(always)]
fn chance_of_ordinary<S: Simd>(simd: S, ratio: f32x16<S>) -> f32x16<S> {
    splat(simd, 1.0) / exp(simd, held(ratio)).mul_add(ODDS_OF_GOING_ON, 1.0)
}

/// How sharp a window is, from how well it opens and closes.
#[inline(always)]
fn edges<S: Simd>(scale: Scale, opens: f32x16<S>, closes: f32x16<S>) -> f32x16<S> {
    match scale {
        Scale::Short => opens * closes,
        Scale::Long => opens + closes,
    }
}

/// Keeps a log ratio within its bounds.
#[inline(always)]
fn held<S: Simd>(ratio: f32x16<S>) -> f32x16<S> {
    ratio.max(LEAST_LOG_RATIO).min(MOST_LOG_RATIO)
}

/// Like [`run_sums`], of the values less their mean, which is returned. A gap counts as the mean.
#[inline(always)]
fn run_centred_sums<S: Simd>(simd: S, row: &mut [f32], ring: usize, n_known: f32) -> f32 {
    let mut total = splat(simd, 0.0);
    for first in vectors(ring) {
        total += known(simd, load(simd, row, first + 1));
    }
    let mean = total.reduce_sum() / n_known;
    for first in vectors(ring) {
        store(known(simd, load(simd, row, first + 1) - mean), row, first + 1);
    }
    run_sums(simd, row, ring);
    mean
}

/// The log of how much likelier a residual is after a shift than without one.
#[inline(always)]
fn log_ratio<S: Simd>(residual: f32x16<S>, shift: f32x16<S>, width: f32) -> f32x16<S> {
    let left = residual - shift;
    let odds = residual.mul_add(residual, width) / left.mul_add(left, width);
    ln(odds) * ((DEGREES_OF_FREEDOM + 1.0) / 2.0)
}

/// Adds a meter's log ratios for a shift of any size to the `gains` of some columns, which are padded.
#[inline(always)]
pub(super) fn add_gains<S: Simd>(
    simd: S,
    course: &Course,
    shift: f32,
    columns: Range<usize>,
    gains: &mut [f32],
) {
    let width = DEGREES_OF_FREEDOM * course.noise * course.noise;
    let floors = course.floors.iter().cycle().skip(columns.start % course.floors.len());
    let shifts: Vec<f32> = floors.take(gains.len()).map(|floor| floor.max(shift)).collect();
    let mut residuals = course.residuals[columns.clone()].to_vec();
    residuals.resize(gains.len(), f32::NAN);
    for first in vectors(columns.len()) {
        let residual = load(simd, &residuals, first);
        let ratio = log_ratio(known(simd, residual), load(simd, &shifts, first), width);
        add_to(simd, residual.is_nan().select(splat(simd, 0.0), ratio), gains, first);
    }
}
