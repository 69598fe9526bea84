//! Every window's score over all meters, and what chance gives.
//!
//! If a share s of the meters are members, a meter with evidence e makes the window 1 + s (e - 1)
//! times likelier. A score is the sum of the logs of that, each less the same for the meter's mean
//! evidence at that phase of the cycle. Under rotation by whole cycles its exponential therefore has
//! a mean of 1, whatever the number of meters and whichever of them have a gap.
//!
//! Real meters are never quite that free of each other, and in a city the least bias is significant.
//! So the more meters there are, the more their mean evidence may exceed 1 unpunished.
//!
//! Rotating every meter anew for each copy would cost a hundred scans. So each is rotated once, into
//! one of a few bundles, and a copy rotates the bundles. In each copy the meters' rotations are still
//! independent and uniform.

use fearless_simd::{dispatch, f32x16, prelude::*};
use rand::RngExt;

use super::Settings;
use super::common::caution;
use super::course::Course;
use super::evidence::{Evidence, Kind};
use super::lanes::{
    LANES, add_to, get, is_among_first, ln, load, only_first, splat, store, vectors, whole,
    whole_mut,
};
use super::window::{Direction, Scale, Window};
use crate::job::task_rng;
use crate::{Job, Result};

const N_BUNDLES: usize = 32;
/// With the meters as they are, these make 200 draws.
const N_COPIES: usize = 199;
/// Tolerance can leave every copy without a score, and a window must still be 150 times likelier.
const LEAST_BOUND: f32 = 5.0;
/// In a city, the share by which the mean evidence may exceed its expectation.
const MOST_TOLERANCE: f32 = 0.2;

/// A guess at how an event is spread.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spread {
    pub kind: Kind,
    /// Of the meters that are members.
    pub share: f32,
    /// What each meter's usual evidence is multiplied by.
    pub allowance: f32,
}

/// This share is tried however few meters there are, and a smaller one if it is one of them at least.
const SHARE_OF_ANY_TOWN: f32 = 0.1;
/// A smaller share is a few meters among many.
const SHARE_OF_A_STREET: f32 = 0.01;
/// From half of the town to a street in a city. A share serves those within a few times of it.
const SHARES: [(Kind, f32); 6] = [
    (Kind::Broad, 0.5),
    (Kind::Steady, 0.1),
    (Kind::Steady, 0.003),
    (Kind::Sharp, 0.04),
    (Kind::Sharp, 0.003),
    (Kind::Sharp, 0.0003),
];

impl Spread {
    /// Those that are worth trying on so many meters.
    pub fn all(n_meters: usize) -> impl Iterator<Item = Self> {
        let allowance = 1.0 + MOST_TOLERANCE * caution(n_meters);
        let is_possible = move |&(_, share): &(Kind, f32)| {
            share >= SHARE_OF_ANY_TOWN || share * n_meters as f32 >= 1.0
        };
        SHARES.into_iter().filter(is_possible).map(move |(kind, share)| Self {
            kind,
            share,
            allowance,
        })
    }

    pub fn is_of_a_street(self) -> bool {
        self.share < SHARE_OF_A_STREET
    }

    /// Some meters' or windows' parts of a score, from their evidence and its mean at that phase.
    #[inline(always)]
    pub fn terms<S: Simd>(self, evidence: f32x16<S>, usual: f32x16<S>) -> f32x16<S> {
        let likelier = evidence.mul_add(self.share, 1.0 - self.share);
        ln(likelier / usual.mul_add(self.share * self.allowance, 1.0 - self.share))
    }
}

/// The lengths that are tried: each up to 8, then a quarter more at a time, and a third if long. A longer event than
/// half of the time would be the meters' ordinary state.
fn lengths(scale: Scale, settings: &Settings, n_columns: usize) -> Vec<usize> {
    let next = |&length: &usize| match length {
        length if length < settings.short => Some(settings.short.min(length + (length / 4).max(1))),
        length => Some(length + (length / 3).max(1)),
    };
    std::iter::successors(Some(1), next)
        .take_while(|&length| 2 * length <= n_columns)
        .filter(|&length| Scale::of(length, settings.short) == scale)
        .collect()
}

/// The scores of all windows of one scale.
pub(super) struct Scan {
    lengths: Vec<usize>,
    n_spreads: usize,
    n_columns: usize,
    /// The columns of a whole number of cycles, around which the rotations go.
    ring: usize,
    /// By direction, length and spread, a row of scores by the windows' first columns.
    scores: Vec<Vec<f32>>,
    /// The same for each bundle of rotated meters.
    bundles: Vec<Vec<Vec<f32>>>,
}

/// A window whose score is beyond chance.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub window: Window,
    pub score: f32,
}

/// The sums of one bundle's meters, with a row for each direction, length and spread.
struct Sums {
    in_place: Vec<Vec<f32>>,
    /// Twice as long as the ring, so that no rotation has to wrap.
    rotated: Vec<Vec<f32>>,
}

impl Scan {
    pub fn of(courses: &[Course], scale: Scale, settings: &Settings, job: &Job) -> Result<Self> {
        let n_columns = courses[0].residuals.len();
        let mut scan = Self {
            lengths: lengths(scale, settings, n_columns),
            n_spreads: Spread::all(courses.len()).count(),
            n_columns,
            ring: n_columns.next_multiple_of(settings.cycle),
            scores: Vec::new(),
            bundles: Vec::new(),
        };
        let parts = job.map(0..N_BUNDLES.min(courses.len()), |bundle| {
            dispatch!(job.level(), simd => scan.add_up(simd, courses, bundle, settings, job))
        })?;
        scan.scores = vec![vec![0.0; n_columns]; scan.n_rows()];
        for part in parts {
            for (scores, own) in scan.scores.iter_mut().zip(&part.in_place) {
                scores.iter_mut().zip(own).for_each(|(score, term)| *score += term);
            }
            scan.bundles.push(part.rotated);
        }
        Ok(scan)
    }

    /// A window's score under one of [`Spread::all`].
    #[cfg(test)]
    pub fn score(&self, window: Window, spread: usize) -> f32 {
        let length = self.lengths.iter().position(|&own| own == window.length()).unwrap();
        let kind = window.direction as usize * self.lengths.len() + length;
        self.scores[kind * self.n_spreads + spread][window.start]
    }

    fn n_rows(&self) -> usize {
        Direction::BOTH.len() * self.lengths.len() * self.n_spreads
    }

    #[inline(always)]
    fn add_up<S: Simd>(
        &self,
        simd: S,
        courses: &[Course],
        bundle: usize,
        settings: &Settings,
        job: &Job,
    ) -> Result<Sums> {
        let mut sums = Sums {
            in_place: vec![vec![0.0; self.ring + LANES]; self.n_rows()],
            rotated: vec![vec![0.0; 2 * self.ring + LANES]; self.n_rows()],
        };
        let mut rng = task_rng(settings.seed, bundle);
        let mut evidence = Evidence::new(self.n_columns, settings.cycle);
        let mut usual = Kind::ALL.map(|_| PhaseMeans::new(settings.cycle, self.ring));
        let spreads: Vec<Spread> = Spread::all(courses.len()).collect();
        let mut runs = Vec::new();
        for course in courses.iter().skip(bundle).step_by(N_BUNDLES) {
            job.check()?;
            let rotation = settings.cycle * rng.random_range(0..self.ring / settings.cycle);
            let mut rows = sums.in_place.iter_mut().zip(&mut sums.rotated);
            evidence.take(simd, course);
            for direction in Direction::BOTH {
                evidence.face(simd, direction);
                for &length in &self.lengths {
                    runs.clear();
                    runs.extend(evidence.ring.starts(length));
                    if !runs.is_empty() {
                        evidence.weigh(simd, length);
                        for kind in Kind::ALL {
                            usual[kind as usize].take(
                                simd,
                                evidence.of(kind),
                                evidence.ring.length,
                            );
                        }
                    }
                    for (spread, (in_place, rotated)) in spreads.iter().zip(&mut rows) {
                        let usual = &usual[spread.kind as usize].by_place;
                        for run in &runs {
                            let own = &evidence.of(spread.kind)[run.place..];
                            let rows = [
                                &mut in_place[run.columns.start..],
                                &mut rotated[run.columns.start + rotation..],
                            ];
                            add_terms(
                                simd,
                                *spread,
                                own,
                                usual,
                                &evidence.counted(spread.kind)[run.place..],
                                run.columns.len(),
                                rows,
                            );
                        }
                    }
                }
            }
        }
        for row in &mut sums.rotated {
            for column in 0..self.ring {
                row[column] += row[column + self.ring];
            }
            row.copy_within(..self.ring, self.ring);
            row.copy_within(..LANES, 2 * self.ring);
        }
        Ok(sums)
    }

    /// Finds each rotated copy's best score.
    pub fn chance(&self, settings: &Settings, job: &Job) -> Result<Chance> {
        let mut rng = task_rng(settings.seed, N_BUNDLES);
        let n_cycles = self.ring / settings.cycle;
        let rotations: Vec<usize> = (0..N_COPIES * self.bundles.len())
            .map(|_| settings.cycle * rng.random_range(0..n_cycles))
            .collect();
        let by_row = job.map(0..self.n_rows(), |row| {
            let rows: Vec<&[f32]> = self.bundles.iter().map(|bundle| &bundle[row][..]).collect();
            let copies = rotations.chunks(rows.len());
            Ok(copies
                .map(|copy| dispatch!(job.level(), simd => best_sum(simd, &rows, copy, self.ring)))
                .collect::<Vec<f32>>())
        })?;
        let best_of = |copy: usize| by_row.iter().map(|row| row[copy]).fold(0.0, f32::max);
        Ok(Chance {
            best_scores: (0..N_COPIES).map(best_of).collect(),
            n_windows: self.n_rows() * self.n_columns,
        })
    }

    /// The windows whose score passes a bound, the best first.
    ///
    /// The rhythm of a week changes with the seasons, and summer weekends are no events. So a window
    /// within a cycle must also double the score that it has in two of the four cycles around it.
    pub fn above(&self, bound: f32, cycle: usize) -> Vec<Candidate> {
        let kinds = Direction::BOTH
            .iter()
            .flat_map(|direction| self.lengths.iter().map(move |length| (*direction, *length)));
        let mut passing = Vec::new();
        for ((direction, length), rows) in kinds.zip(self.scores.chunks(self.n_spreads)) {
            let best_at = |start: usize| rows.iter().map(|row| row[start]).fold(0.0, f32::max);
            let scores: Vec<f32> = (0..=self.n_columns - length).map(best_at).collect();
            for (start, &score) in scores.iter().enumerate() {
                let at = |cycles: isize| {
                    let other = start.checked_add_signed(cycles * cycle as isize);
                    other.and_then(|other| scores.get(other)).map_or(0.0, |&score| score)
                };
                let mut around = [-2, -1, 1, 2].map(at);
                around.sort_by(f32::total_cmp);
                let is_rhythm = length < cycle && score < 2.0 * around[2];
                if score > bound && !is_rhythm {
                    let window = Window { start, stop: start + length, direction };
                    passing.push(Candidate { window, score });
                }
            }
        }
        passing.sort_by(|a, b| b.score.total_cmp(&a.score));
        passing
    }
}

/// Adds the terms of so many windows to two rows, where they are usable.
#[inline(always)]
fn add_terms<S: Simd>(
    simd: S,
    spread: Spread,
    evidence: &[f32],
    usual: &[f32],
    usable: &[f32],
    count: usize,
    [one, other]: [&mut [f32]; 2],
) {
    let n_vectors = count.div_ceil(LANES);
    let evidence = whole(evidence, n_vectors);
    let usual = whole(usual, n_vectors);
    let usable = whole(usable, n_vectors);
    let one = whole_mut(one, n_vectors);
    let other = whole_mut(other, n_vectors);
    for v in 0..n_vectors {
        let counted = only_first(simd, count - v * LANES, get(simd, &usable[v]));
        let terms = spread.terms(get(simd, &evidence[v]), get(simd, &usual[v])) * counted;
        one[v] = (get(simd, &one[v]) + terms).to_array();
        other[v] = (get(simd, &other[v]) + terms).to_array();
    }
}

/// The largest sum of the rows, each rotated by its own amount.
#[inline(always)]
fn best_sum<S: Simd>(simd: S, rows: &[&[f32]], rotations: &[usize], ring: usize) -> f32 {
    let mut sums = vec![0.0; ring + LANES];
    for (row, &rotation) in rows.iter().zip(rotations) {
        for (sum, term) in sums.chunks_exact_mut(LANES).zip(row[rotation..].chunks_exact(LANES)) {
            add_to(simd, load(simd, term, 0), sum, 0);
        }
    }
    let mut best = splat(simd, 0.0);
    for first in vectors(ring) {
        best = best.max(load(simd, &sums, first));
    }
    best.reduce_max()
}

/// A meter's mean evidence at each phase of the cycle.
struct PhaseMeans {
    cycle: usize,
    /// The mean at each place's phase.
    by_place: Vec<f32>,
}

impl PhaseMeans {
    fn new(cycle: usize, ring: usize) -> Self {
        Self { cycle, by_place: vec![1.0; ring.max(LANES + cycle) + 2 * LANES] }
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, evidence: &[f32], ring: usize) {
        // A stride of whole cycles keeps each lane at one phase.
        let stride = self.cycle * (LANES / self.cycle).max(1);
        let sums = &mut self.by_place;
        for first in vectors(stride) {
            let mut sum = splat(simd, 0.0);
            let mut place = first;
            while place < ring {
                sum += only_first(simd, ring - place, load(simd, evidence, place));
                place += stride;
            }
            store(sum * (self.cycle as f32 / ring as f32), sums, first);
        }
        if stride > self.cycle {
            for phase in 0..self.cycle {
                let mean = sums[phase..stride].iter().step_by(self.cycle).sum();
                sums[phase..stride].iter_mut().step_by(self.cycle).for_each(|own| *own = mean);
            }
        }
        for first in vectors(stride) {
            let means = load(simd, sums, first);
            let mut place = first + stride;
            while place < ring {
                let later = load(simd, sums, place);
                store(is_among_first(simd, stride - first).select(means, later), sums, place);
                place += stride;
            }
        }
    }
}

/// The best scores of rotated copies.
pub(super) struct Chance {
    best_scores: Vec<f32>,
    n_windows: usize,
}

impl Chance {
    /// The chance of any window scoring so much. Beyond the copies' reach, Markov's inequality
    /// bounds it.
    pub fn p_value(&self, score: f32) -> f64 {
        let n_as_high = self.best_scores.iter().filter(|&&best| best >= score).count();
        let among_copies = (1 + n_as_high) as f64 / (1 + N_COPIES) as f64;
        among_copies.min(self.n_windows as f64 * f64::from(-score).exp())
    }

    /// The score above which the p-value is at most `alpha`.
    pub fn bound(&self, alpha: f64) -> f32 {
        let mut falling = self.best_scores.clone();
        falling.sort_by(|a, b| b.total_cmp(a));
        let n_allowed = (alpha * (1 + N_COPIES) as f64 + 1e-9) as usize;
        let by_markov = (self.n_windows as f64 / alpha).ln() as f32;
        let bound = n_allowed
            .checked_sub(1)
            .map_or(by_markov, |rank| by_markov.min(falling[rank.min(N_COPIES - 1)]));
        bound.max(LEAST_BOUND)
    }
}
