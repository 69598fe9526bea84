//! Who is a member of an event.
//!
//! Some meters look changed in any window. How many, at each strength of evidence, is seen in the
//! same window of other weeks. The members are the strongest meters, for as long as they clearly
//! outnumber those.

use fearless_simd::{dispatch, prelude::*};

use super::Settings;
use super::averages::median;
use super::common::caution;
use super::course::Course;
use super::evidence::{Evidence, Kind};
use super::lanes::{LANES, load, only_first, splat, vectors};
use super::scan::Spread;
use super::window::Window;
use crate::job::ranges;
use crate::{Job, Result};

/// Meters are taken in while there are so many times as many as chance gives. In a city, more homes
/// look like a street's by chance, and few of the street would be left at the odds of a town.
const ODDS_IN_A_TOWN: f32 = 3.2;
const ODDS_IN_A_CITY: f32 = 1.9;
/// Of the members, at least this share must be beyond chance.
const LEAST_PRECISION: f32 = 0.55;
/// In a city, chance may give this share more than other weeks show, as on a warm day.
const EXCESS_OF_CHANCE: f32 = 0.4;
/// Beside an end or a gap it may give so much more again. A trip that is cut short there has fewer
/// windows to share its evidence.
const EXCESS_AT_AN_EDGE: f32 = 2.0;
/// Among the very strongest meters, up to this share of all, that excess is far larger.
const FEW: f32 = 0.04;
const EXCESS_OF_A_FEW_AT_AN_EDGE: f32 = 15.0;
/// The log likelihood ratio that the number of members must reach. In a city it is the only test
/// left, and is one that chance does not reach in a year of windows and cuts.
const SURPRISE_IN_A_TOWN: f32 = 6.5;
const SURPRISE_IN_A_CITY: f32 = 12.0;
/// A running median that sees one side only lags behind any drift, which gives short windows up to
/// so many times their usual evidence. The shortest have little time to drift, and get less.
const DOUBT_NEAR_AN_EDGE: f32 = 1.4;
const DOUBT_AT_AN_EDGE: f32 = 2.4;
/// A year of other weeks cannot show a smaller number.
const LEAST_BY_CHANCE: f32 = 0.05;
/// A member's change is at least this share of the median one, as logarithms.
const LEAST_SHARE_OF_THE_MEDIAN: f32 = 0.2;
/// Below half of the median, it is also within so many median deviations of it.
const MOST_DEVIATIONS: f32 = 4.0;
/// No meter with less evidence is a member, even if nearly all others are.
const LEAST_STRENGTH: f32 = 0.25;
const METERS_PER_TASK: usize = 256;
/// Evidence is counted in bins, by the leading bits of its float: eight to each doubling.
const BIN_SHIFT: u32 = 20;
const N_BINS: usize = 256;

/// Bin 0 holds all that is too weak for a member.
#[inline(always)]
fn bin(strength: f32) -> usize {
    let above =
        (strength.to_bits() >> BIN_SHIFT).saturating_sub(LEAST_STRENGTH.to_bits() >> BIN_SHIFT);
    (above as usize).min(N_BINS - 1)
}

/// What the meters say of one window, with one kind of evidence.
struct Votes {
    /// By meter.
    evidence: Vec<f32>,
    /// The mean evidence at the window's phase.
    usual: Vec<f32>,
    /// 0 if the meter has no evidence of this kind.
    counted: Vec<f32>,
    bins: Vec<usize>,
    /// How many meters chance puts in each bin.
    by_chance: [f32; N_BINS],
}

/// What the meters say of one window, as their courses now stand.
pub(super) struct Poll {
    by_kind: [Votes; Kind::ALL.len()],
    /// Those that are measured there.
    meters: Vec<usize>,
    /// How many of those have an end or a gap close by.
    n_at_an_edge: usize,
    /// For each of them, how much more evidence than usual its place may give the window.
    doubts: Vec<f32>,
    n_meters: usize,
    /// The places of one meter's like windows in other cycles.
    others: Vec<usize>,
}

impl Poll {
    pub fn of(courses: &[Course], window: Window, settings: &Settings, job: &Job) -> Result<Self> {
        let parts = job.uncounted().map(ranges(courses.len(), METERS_PER_TASK), |meters| {
            let mut poll = Self::empty(courses.len());
            let mut evidence = Evidence::new(courses[0].residuals.len(), settings.cycle);
            for meter in meters {
                let course = &courses[meter];
                let unwrapped = course.unwrapped_at(window, settings);
                let has_votes = dispatch!(job.level(), simd => {
                    evidence.take(simd, unwrapped.as_ref().unwrap_or(course));
                    poll.ask(simd, &mut evidence, window, settings.cycle)
                });
                if has_votes {
                    poll.meters.push(meter);
                    poll.note_edges(course, unwrapped.is_some(), window, settings);
                }
            }
            Ok(poll)
        })?;
        let mut poll = Self::empty(courses.len());
        for part in parts {
            poll.meters.extend(part.meters);
            poll.doubts.extend(part.doubts);
            poll.n_at_an_edge += part.n_at_an_edge;
            for (all, own) in poll.by_kind.iter_mut().zip(part.by_kind) {
                all.evidence.extend(own.evidence);
                all.usual.extend(own.usual);
                all.bins.extend(own.bins);
                all.counted.extend(own.counted);
                all.by_chance.iter_mut().zip(own.by_chance).for_each(|(sum, count)| *sum += count);
            }
        }
        Ok(poll)
    }

    fn empty(n_meters: usize) -> Self {
        let votes = |_| Votes {
            evidence: Vec::new(),
            usual: Vec::new(),
            bins: Vec::new(),
            counted: Vec::new(),
            by_chance: [0.0; N_BINS],
        };
        Self {
            by_kind: Kind::ALL.map(votes),
            meters: Vec::new(),
            n_at_an_edge: 0,
            doubts: Vec::new(),
            n_meters,
            others: Vec::new(),
        }
    }

    /// Takes one meter's votes, and returns whether it has any.
    #[inline(always)]
    fn ask<S: Simd>(
        &mut self,
        simd: S,
        evidence: &mut Evidence,
        window: Window,
        cycle: usize,
    ) -> bool {
        let Some(run) =
            evidence.ring.starts(window.length()).find(|run| run.columns.contains(&window.start))
        else {
            return false;
        };
        let place = run.place + window.start - run.columns.start;
        evidence.face(simd, window.direction);
        evidence.weigh(simd, window.length());
        if evidence.counted(Kind::Steady)[place] == 0.0 {
            return false;
        }
        let ring = evidence.ring.length;
        let mut usual = [0.0; Kind::ALL.len()];
        self.others.clear();
        for other in (place % cycle..ring).step_by(cycle) {
            for kind in Kind::ALL {
                usual[kind as usize] += evidence.of(kind)[other];
            }
            let apart = other.abs_diff(place);
            if evidence.counted(Kind::Steady)[other] > 0.0
                && 2 * apart.min(ring - apart) > window.length()
            {
                self.others.push(other);
            }
        }
        let weight = 1.0 / self.others.len() as f32;
        for (votes, kind) in self.by_kind.iter_mut().zip(Kind::ALL) {
            votes.bins.push(bin(evidence.strength(kind, place)));
            votes.counted.push(evidence.counted(kind)[place]);
            votes.evidence.push(evidence.of(kind)[place]);
            votes.usual.push(usual[kind as usize] * cycle as f32 / ring as f32);
            for &other in &self.others {
                votes.by_chance[bin(evidence.strength(kind, other))] += weight;
            }
        }
        true
    }

    /// Records how much of a window's surroundings a meter that voted could not see.
    fn note_edges(
        &mut self,
        course: &Course,
        is_near_an_edge: bool,
        window: Window,
        settings: &Settings,
    ) {
        let is_at_an_edge = course.unseen_sides(window, settings).contains(&true);
        self.n_at_an_edge += usize::from(is_at_an_edge || is_near_an_edge);
        let most_doubt = match (is_near_an_edge, is_at_an_edge) {
            (false, false) => 1.0,
            (false, true) | (true, false) => DOUBT_NEAR_AN_EDGE,
            (true, true) => DOUBT_AT_AN_EDGE,
        };
        let time_to_drift = (window.length() as f32 / settings.short as f32).sqrt().min(1.0);
        self.doubts.push(1.0 + (most_doubt - 1.0) * time_to_drift);
    }

    pub fn n_measured(&self) -> usize {
        self.meters.len()
    }

    /// The window's score, as a scan would now give it.
    pub fn score(&self, job: &Job) -> f32 {
        let score = |spread| dispatch!(job.level(), simd => self.score_of(simd, spread));
        Spread::all(self.n_meters).map(score).fold(0.0, f32::max)
    }

    #[inline(always)]
    fn score_of<S: Simd>(&self, simd: S, spread: Spread) -> f32 {
        let votes = &self.by_kind[spread.kind as usize];
        let [evidence, usual, counted, doubts] =
            [&votes.evidence, &votes.usual, &votes.counted, &self.doubts]
                .map(|row| [row, &[1.0; LANES][..]].concat());
        let mut sum = splat(simd, 0.0);
        for first in vectors(self.meters.len()) {
            let mut by_chance = load(simd, &usual, first);
            // A street is left to the test of its number.
            if !spread.is_of_a_street() {
                by_chance *= load(simd, &doubts, first);
            }
            let terms = spread.terms(load(simd, &evidence, first), by_chance);
            sum += only_first(simd, self.meters.len() - first, terms * load(simd, &counted, first));
        }
        sum.reduce_sum()
    }

    /// The members in the order of the rows, by the kind of evidence that sets them apart best.
    ///
    /// In a city a window can be significant through a slight shift of everyone, and its strongest
    /// meters are then noise. So there their number itself must be beyond chance.
    pub fn members(&self) -> Vec<usize> {
        let cuts: Vec<Cut> = Kind::ALL.into_iter().flat_map(|kind| self.cuts(kind)).collect();
        let caution = caution(self.n_meters);
        let odds = ODDS_IN_A_TOWN + caution * (ODDS_IN_A_CITY - ODDS_IN_A_TOWN);
        let merit = |cut: &Cut| cut.n_taken - odds * cut.n_by_chance;
        let at_an_edge = self.n_at_an_edge as f32 / self.meters.len() as f32;
        let is_beyond_chance = |cut: &Cut| {
            let is_few = cut.n_taken < FEW * self.meters.len() as f32;
            let at_edges =
                at_an_edge * if is_few { EXCESS_OF_A_FEW_AT_AN_EDGE } else { EXCESS_AT_AN_EDGE };
            let surprise = cut.surprise(1.0 + caution * (EXCESS_OF_CHANCE + at_edges));
            cut.is_precise()
                && surprise
                    >= SURPRISE_IN_A_TOWN + caution * (SURPRISE_IN_A_CITY - SURPRISE_IN_A_TOWN)
        };
        if !cuts.iter().any(is_beyond_chance) {
            return Vec::new();
        }
        let sound = cuts.iter().filter(|cut| cut.is_precise());
        let Some(best) = sound.max_by(|a, b| merit(a).total_cmp(&merit(b))) else {
            return Vec::new();
        };
        let bins = &self.by_kind[best.kind as usize].bins;
        self.meters
            .iter()
            .zip(bins)
            .filter(|(_, bin)| **bin >= best.lowest)
            .map(|(meter, _)| *meter)
            .collect()
    }

    fn cuts(&self, kind: Kind) -> impl Iterator<Item = Cut> {
        let votes = &self.by_kind[kind as usize];
        let mut counts = [0.0; N_BINS];
        votes.bins.iter().for_each(|&bin| counts[bin] += 1.0);
        let mut cut = Cut { kind, lowest: N_BINS, n_taken: 0.0, n_by_chance: 0.0 };
        (1..N_BINS).rev().map(move |lowest| {
            cut.lowest = lowest;
            cut.n_taken += counts[lowest];
            cut.n_by_chance += votes.by_chance[lowest];
            cut
        })
    }
}

/// Drops the members whose change is tiny beside the others', as a low day is beside an outage.
pub(super) fn without_the_faint(
    courses: &[Course],
    window: Window,
    mut members: Vec<usize>,
) -> Vec<usize> {
    let size = |meter: &usize| window.direction.sign() * courses[*meter].mean(window.columns());
    let usual = median(members.iter().map(size), &mut Vec::new());
    let spread = median(members.iter().map(|meter| (size(meter) - usual).abs()), &mut Vec::new());
    let least =
        (usual - MOST_DEVIATIONS * spread).max(usual * LEAST_SHARE_OF_THE_MEDIAN).min(usual / 2.0);
    members.retain(|meter| size(meter) >= least);
    members
}

/// The meters from one bin up.
#[derive(Clone, Copy)]
struct Cut {
    kind: Kind,
    lowest: usize,
    n_taken: f32,
    n_by_chance: f32,
}

impl Cut {
    fn is_precise(self) -> bool {
        self.n_taken - self.n_by_chance > LEAST_PRECISION * self.n_taken
    }

    /// The Poisson log likelihood ratio of so many, if chance gives `allowance` times its number.
    fn surprise(self, allowance: f32) -> f32 {
        let expected = allowance * self.n_by_chance.max(LEAST_BY_CHANCE);
        if self.n_taken <= expected {
            0.0
        } else {
            self.n_taken * (self.n_taken / expected).ln() - self.n_taken + expected
        }
    }
}
