//! Dropping patterns that mostly repeat a better one.

use fearless_simd::dispatch;

use super::planes::{self, Bits};
use super::search::MemberFinder;
use super::{Packed, Rule, Search};
use crate::error::{require, require_count};
use crate::job::ranges;
use crate::{Job, Result};

/// What the cells that two patterns share are divided by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    /// The cells of either.
    Jaccard,
    /// The cells of the smaller.
    Smaller,
}

/// A search, placed on axes that it shares with other searches.
#[derive(Debug, Clone, Copy)]
pub struct Placed<'a> {
    /// The search.
    pub search: &'a Search,
    /// The number of each of its rows among the meters of all searches.
    pub meters: &'a [usize],
    /// The ascending times at which its columns begin, and at which the last one ends.
    pub edges: &'a [i64],
}

/// Goes through `ranked`, pairs of a search and one of its patterns, best first, and returns the
/// positions in it of those that overlap no kept pattern by more than `threshold`.
pub fn without_overlap(
    searches: &[Placed],
    ranked: &[(usize, usize)],
    measure: Overlap,
    threshold: f64,
    job: &Job,
) -> Result<Vec<usize>> {
    require((0.0..=1.0).contains(&threshold), "the overlap threshold", "lie from 0 to 1")?;
    let axes = Axes::new(searches)?;
    for &(search, position) in ranked {
        require(search < searches.len(), "a ranked pattern", "be in one of the searches")?;
        searches[search].search.pattern(position)?;
    }
    let aligned = searches.iter().all(|placed| matches!(placed.search.rule(), Rule::Aligned(_)));
    let none_kept = || Kept {
        measure,
        threshold,
        aligned,
        outlines: Vec::new(),
        footprints: Vec::new(),
        longest: 0,
    };
    let mut kept = none_kept();
    let mut positions = Vec::new();
    job.begin(ranked.len());
    // Most candidates fall to a pattern kept in an earlier batch, and that is checked in parallel.
    for batch in ranges(ranked.len(), 1024) {
        let survivors = job.uncounted().map_ranges(batch.len(), 64, |part| {
            let (mut finder, mut survivors) = (MemberFinder::default(), Vec::new());
            let mut footprint = Footprint::default();
            for (position, &candidate) in
                (batch.start + part.start..).zip(&ranked[batch.clone()][part])
            {
                job.check()?;
                dispatch!(job.level(), _simd => {
                    axes.trace(candidate, &mut finder, &mut footprint);
                    if !kept.covers(&footprint) {
                        survivors.push((position, footprint.clone()));
                    }
                });
            }
            Ok(survivors)
        })?;
        let mut added = none_kept();
        for (position, footprint) in survivors {
            job.check()?;
            if !dispatch!(job.level(), _simd => added.covers(&footprint)) {
                added.extend([footprint]);
                positions.push(position);
            }
        }
        kept.extend(added.footprints);
        job.advance(batch.len())?;
    }
    Ok(positions)
}

/// What bounds a pattern's overlaps without a look at its members.
#[derive(Debug, Clone, Copy, Default)]
struct Outline {
    start: i64,
    stop: i64,
    /// The longest time that it covers of one meter.
    duration: f64,
    n_meters: f64,
    area: f64,
}

/// The cells of a pattern on the shared axes.
#[derive(Debug, Clone, Default)]
struct Footprint {
    outline: Outline,
    meters: Vec<Bits>,
    /// Of a lagged pattern, each meter with its own start and stop, by ascending meter.
    spans: Vec<(usize, i64, i64)>,
}

impl Footprint {
    #[inline(always)]
    fn n_shared_meters(&self, other: &Self) -> f64 {
        let mut n_meters = 0;
        for (&ours, &theirs) in self.meters.iter().zip(&other.meters) {
            n_meters += (ours & theirs).count();
        }
        f64::from(n_meters)
    }

    /// The shared cells where either pattern is lagged.
    fn shared_by_meter(&self, other: &Self) -> f64 {
        let (mut ours, mut theirs) = (self.spans.iter(), other.spans.iter());
        let whole = |outline: Outline| (0, outline.start, outline.stop);
        let mut shared = 0;
        for (chunk, (&a, &b)) in self.meters.iter().zip(&other.meters).enumerate() {
            for meter in (a & b).rows(chunk) {
                let a = ours.find(|span| span.0 == meter).map_or(whole(self.outline), |&span| span);
                let b =
                    theirs.find(|span| span.0 == meter).map_or(whole(other.outline), |&span| span);
                shared += (a.2.min(b.2) - a.1.max(b.1)).max(0);
            }
        }
        shared as f64
    }
}

struct Axes<'a> {
    searches: &'a [Placed<'a>],
    /// Whether each search's rows already are the shared meters.
    in_order: Vec<bool>,
    n_chunks: usize,
}

impl<'a> Axes<'a> {
    fn new(searches: &'a [Placed<'a>]) -> Result<Self> {
        let n_rows: usize = searches.iter().map(|placed| placed.search.symbols().n_rows()).sum();
        for placed in searches {
            let symbols = placed.search.symbols();
            require_count("meters", placed.meters.len(), symbols.n_rows())?;
            require_count("edges", placed.edges.len(), symbols.n_columns() + 1)?;
            require(placed.edges.is_sorted(), "edges", "ascend")?;
            let numbered = placed.meters.iter().all(|&meter| meter < n_rows);
            require(numbered, "meters", "be numbered from 0, below the rows of all searches")?;
        }
        let n_meters =
            searches.iter().flat_map(|placed| placed.meters).max().map_or(0, |last| last + 1);
        let in_order =
            searches.iter().map(|placed| placed.meters.iter().copied().eq(0..n_meters)).collect();
        Ok(Self { searches, in_order, n_chunks: n_meters.div_ceil(Bits::ROWS) })
    }

    #[inline(always)]
    fn trace(
        &self,
        (source, position): (usize, usize),
        finder: &mut MemberFinder,
        out: &mut Footprint,
    ) {
        let Placed { search, meters, edges } = self.searches[source];
        let pattern @ Packed { start, len, n_rows, .. } = &search.packed()[position];
        finder.find(search, pattern);
        if self.in_order[source] {
            out.meters.clone_from(&finder.rows);
        } else {
            out.meters.clear();
            out.meters.resize(self.n_chunks, Bits::NONE);
            planes::rows(&finder.rows).for_each(|row| planes::insert(&mut out.meters, meters[row]));
        }
        let (start, stop) = (edges[*start as usize], edges[(start + len) as usize]);
        let (duration, n_meters) = ((stop - start) as f64, f64::from(*n_rows));
        out.outline = Outline { start, stop, duration, n_meters, area: duration * n_meters };
        out.spans.clear();
        if let Rule::Lagged(_) = search.rule() {
            let span = |(row, start): (usize, usize)| {
                (meters[row], edges[start], edges[start + *len as usize])
            };
            out.spans.extend(finder.starts(search).map(span));
            out.spans.sort_unstable();
            let durations = || out.spans.iter().map(|span| (span.2 - span.1) as f64);
            out.outline.stop = out.spans.iter().fold(stop, |stop, span| stop.max(span.2));
            (out.outline.duration, out.outline.area) =
                (durations().fold(0.0, f64::max), durations().sum());
        }
    }
}

struct Kept {
    measure: Overlap,
    threshold: f64,
    /// Whether every pattern is a rectangle.
    aligned: bool,
    /// By ascending start, each with its position in `footprints`.
    outlines: Vec<(Outline, usize)>,
    footprints: Vec<Footprint>,
    longest: i64,
}

impl Kept {
    fn extend(&mut self, footprints: impl IntoIterator<Item = Footprint>) {
        for footprint in footprints {
            self.longest = self.longest.max(footprint.outline.stop - footprint.outline.start);
            self.outlines.push((footprint.outline, self.footprints.len()));
            self.footprints.push(footprint);
        }
        self.outlines.sort_by_key(|(outline, _)| outline.start);
    }

    /// Looks outwards from the candidate's own start, where a pattern that repeats it is likeliest.
    #[inline(always)]
    fn covers(&self, candidate: &Footprint) -> bool {
        let Outline { start, stop, duration, .. } = candidate.outline;
        let (mut back, mut ahead) = (self.longest, stop - start);
        if self.aligned && self.measure == Overlap::Jaccard {
            // Two rectangles overlap no more than their windows do.
            back = back.min((duration / self.threshold - duration + 1.0).min(back as f64) as i64);
            ahead = (duration * (1.0 - self.threshold) + 1.0) as i64;
        }
        let position =
            |time: i64| self.outlines.partition_point(|(outline, _)| outline.start < time);
        let mut earlier = self.outlines[position(start - back)..position(start)].iter();
        let mut later = self.outlines[position(start)..position(start + ahead)].iter();
        for _ in 0..earlier.len().max(later.len()) {
            for next in [later.next(), earlier.next_back()] {
                if next.is_some_and(|(outline, index)| self.repeats(candidate, outline, *index)) {
                    return true;
                }
            }
        }
        false
    }

    #[inline(always)]
    fn repeats(&self, candidate: &Footprint, b: &Outline, index: usize) -> bool {
        let a = &candidate.outline;
        let exceeds = |shared: f64| match self.measure {
            Overlap::Jaccard => shared / (a.area + b.area - shared) > self.threshold,
            Overlap::Smaller => shared / a.area.min(b.area) > self.threshold,
        };
        let time = ((a.stop.min(b.stop) - a.start.max(b.start)).max(0) as f64)
            .min(a.duration.min(b.duration));
        if !exceeds((time * a.n_meters.min(b.n_meters)).min(a.area.min(b.area))) {
            return false;
        }
        let other = &self.footprints[index];
        exceeds(time * candidate.n_shared_meters(other))
            && (candidate.spans.is_empty() && other.spans.is_empty()
                || exceeds(candidate.shared_by_meter(other)))
    }
}
