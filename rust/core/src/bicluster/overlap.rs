//! Dropping patterns that mostly repeat a better one.
//!
//! The latest patterns to be kept are compared with a candidate one by one. In a town where many
//! meters move together there are tens of thousands, so the others are filed in drawers, in which
//! [`Sharing`] picks out the few that have enough meters in common with it.

use fearless_simd::dispatch;

use super::planes::{self, Bits};
use super::search::MemberFinder;
use super::sharing::{MOST_METERS, Sharing};
use super::{Packed, Rule, Search};
use crate::error::{require, require_count};
use crate::{Job, Result};

/// The candidates that are checked in parallel against those kept before them.
const BATCH: usize = 1024;
/// The more are done, the fewer survive, and the larger a batch can be.
const DONE_FOR_EACH_IN_A_BATCH: usize = 8;
const TASK: usize = 256;
/// The patterns to which the latest candidates fell, which are tried first.
const LATEST_COVERS: usize = 8;
/// The kept patterns are filed anew once this many have come since, and one in so many of all.
const FEWEST_TO_FILE: usize = 512;
const FILED_FOR_EACH_NEW: usize = 16;
/// In a larger town few candidates are small enough for a drawer, which doubles the memory.
const MOST_FILED_METERS: usize = 8 * MOST_METERS;
/// A drawer is quicker than its patterns one by one for a candidate with one meter in so many.
const METERS_FOR_EACH_MEMBER: usize = 3;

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
        drawers: Vec::new(),
    };
    let mut kept = none_kept();
    let mut positions = Vec::new();
    job.begin(ranked.len());
    // Most candidates fall to a pattern kept in an earlier batch, and that is checked in parallel.
    let mut n_done = 0;
    while n_done < ranked.len() {
        let stop = ranked.len().min(n_done + BATCH.max(n_done / DONE_FOR_EACH_IN_A_BATCH));
        let mut batch: Vec<usize> = (n_done..stop).collect();
        // As they were mined, neighbours have like words, and mostly fall to the same pattern.
        batch.sort_unstable_by_key(|&position| ranked[position]);
        let mut survivors = job.uncounted().map_ranges(batch.len(), TASK, |part| {
            let candidates = batch[part].iter().map(|&position| (position, ranked[position]));
            dispatch!(job.level(), _simd => kept.survivors(&axes, candidates, job))
        })?;
        survivors.sort_unstable_by_key(|&(position, _)| position);
        let mut added = none_kept();
        for (position, footprint) in survivors {
            job.check()?;
            if dispatch!(job.level(), _simd => added.cover(&footprint, &mut Vec::new())).is_none() {
                added.extend([footprint]);
                positions.push(position);
            }
        }
        kept.extend(added.footprints);
        kept.file_if_due(axes.n_chunks * Bits::ROWS, job)?;
        job.advance(stop - n_done)?;
        n_done = stop;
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
    /// Of those that are not filed, by ascending start, each with its position in `footprints`.
    outlines: Vec<(Outline, usize)>,
    footprints: Vec<Footprint>,
    longest: i64,
    /// By ascending start.
    drawers: Vec<Drawer>,
}

/// Kept patterns that start at about the same time.
struct Drawer {
    outlines: Vec<(Outline, usize)>,
    /// When the first starts and the last stops.
    start: i64,
    stop: i64,
    sharing: Sharing,
}

impl Kept {
    /// Two patterns that overlap too much share more meters than this of one of them.
    fn enough_meters(&self, outline: &Outline) -> usize {
        (self.threshold * outline.area / outline.duration) as usize
    }

    fn file_if_due(&mut self, n_meters: usize, job: &Job) -> Result<()> {
        let n_due = FEWEST_TO_FILE.max(self.footprints.len() / FILED_FOR_EACH_NEW);
        if self.outlines.len() < n_due || n_meters > MOST_FILED_METERS {
            return Ok(());
        }
        let mut all: Vec<_> = self.drawers.drain(..).flat_map(|drawer| drawer.outlines).collect();
        all.append(&mut self.outlines);
        all.sort_by_key(|(outline, _)| outline.start);
        self.drawers = job.uncounted().map(all.chunks(Bits::ROWS), |own| {
            let pattern = |(outline, index): &(Outline, usize)| {
                (&self.footprints[*index].meters[..], self.enough_meters(outline))
            };
            Ok(Drawer {
                outlines: own.to_vec(),
                start: own[0].0.start,
                stop: own.iter().map(|(outline, _)| outline.stop).fold(i64::MIN, i64::max),
                sharing: Sharing::of(n_meters, own.iter().map(pattern)),
            })
        })?;
        Ok(())
    }

    /// Those of some candidates, each after its position, that no kept pattern covers.
    #[inline(always)]
    fn survivors(
        &self,
        axes: &Axes,
        candidates: impl Iterator<Item = (usize, (usize, usize))>,
        job: &Job,
    ) -> Result<Vec<(usize, Footprint)>> {
        let mut finder = MemberFinder::default();
        let mut footprint = Footprint::default();
        let mut members = Vec::new();
        let mut latest: Vec<usize> = Vec::new();
        let mut survivors = Vec::new();
        'candidates: for (position, candidate) in candidates {
            job.check()?;
            axes.trace(candidate, &mut finder, &mut footprint);
            for place in 0..latest.len() {
                if self.repeats(&footprint, &self.footprints[latest[place]].outline, latest[place])
                {
                    latest[..=place].rotate_right(1);
                    continue 'candidates;
                }
            }
            match self.cover(&footprint, &mut members) {
                Some(index) => latest.insert(0, index),
                None => survivors.push((position, footprint.clone())),
            }
            latest.truncate(LATEST_COVERS);
        }
        Ok(survivors)
    }

    /// A kept pattern that the candidate overlaps too much. `members` is working memory.
    #[inline(always)]
    fn cover(&self, candidate: &Footprint, members: &mut Vec<usize>) -> Option<usize> {
        match self.filed_cover(candidate, members) {
            None => self.loose_cover(candidate),
            found => found,
        }
    }

    #[inline(always)]
    fn filed_cover(&self, candidate: &Footprint, members: &mut Vec<usize>) -> Option<usize> {
        if self.drawers.is_empty() {
            return None;
        }
        let Outline { start, stop, n_meters, .. } = candidate.outline;
        let most = MOST_METERS.min(candidate.meters.len() * Bits::ROWS / METERS_FOR_EACH_MEMBER);
        let is_small = n_meters as usize <= most;
        members.clear();
        if is_small {
            planes::rows(&candidate.meters).for_each(|meter| members.push(meter));
        }
        let position = |time: i64| self.drawers.partition_point(|drawer| drawer.start < time);
        let first = position(start - self.longest).saturating_sub(1);
        let mut earlier = self.drawers[first..position(start)].iter();
        let mut later = self.drawers[position(start)..position(stop)].iter();
        for _ in 0..earlier.len().max(later.len()) {
            for drawer in [earlier.next_back(), later.next()].into_iter().flatten() {
                if drawer.stop <= start {
                    continue;
                }
                let suspects = if is_small {
                    drawer.sharing.with_enough_of(members, self.enough_meters(&candidate.outline))
                } else {
                    !Bits::NONE
                };
                for (outline, index) in
                    suspects.rows(0).filter_map(|lane| drawer.outlines.get(lane))
                {
                    if self.repeats(candidate, outline, *index) {
                        return Some(*index);
                    }
                }
            }
        }
        None
    }

    fn extend(&mut self, footprints: impl IntoIterator<Item = Footprint>) {
        let n_sorted = self.outlines.len();
        for footprint in footprints {
            self.longest = self.longest.max(footprint.outline.stop - footprint.outline.start);
            self.outlines.push((footprint.outline, self.footprints.len()));
            self.footprints.push(footprint);
        }
        // Sorting would go through all for the sake of one.
        if let [.., (last, _)] = self.outlines[..]
            && self.outlines.len() == n_sorted + 1
        {
            let place =
                self.outlines[..n_sorted].partition_point(|(own, _)| own.start <= last.start);
            self.outlines[place..].rotate_right(1);
        } else {
            self.outlines.sort_by_key(|(outline, _)| outline.start);
        }
    }

    /// Looks outwards from the candidate's own start, where a pattern that repeats it is likeliest.
    #[inline(always)]
    fn loose_cover(&self, candidate: &Footprint) -> Option<usize> {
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
            for (outline, index) in [later.next(), earlier.next_back()].into_iter().flatten() {
                if self.repeats(candidate, outline, *index) {
                    return Some(*index);
                }
            }
        }
        None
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
