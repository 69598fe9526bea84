//! Agglomerative trees, in the form of SciPy's `linkage`.
//!
//! Ward's and centroid linkage depend only on each cluster's mean and size, and so need no matrix.
//! They follow the generic algorithm of Müllner 2011, *Modern hierarchical, agglomerative clustering
//! algorithms*: each cluster keeps a lower bound of the distance to its nearest neighbour, which is
//! measured again only if it is the least of all. Any other tree is kodama's.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::nearest::each_distance;
use crate::distance::pack::Aligned;
use crate::error::{allocate, require, require_count};
use crate::gappy::lowest;
use crate::job::ranges;
use crate::{Error, Job, Result, Rows};

/// The clusters in a tile, whose means lie feature by feature.
const VECTORS: usize = 4;
const TILE: usize = 8 * VECTORS;
/// So many values are worth a task.
const VALUES_IN_A_TASK: usize = 1 << 16;
/// Rows that are this wide and this few are quicker to measure once, into a matrix of at most 64 MB.
const WIDE: usize = 48;
const FEW: usize = 4000;
/// kodama is done with a tree of so many rows before anyone could want to stop it.
const BRIEF: usize = 1000;
const POLL: Duration = Duration::from_millis(20);

/// The distance between two clusters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// The root of twice what their merge adds to the sum of squares.
    Ward,
    /// That between their means.
    Centroid,
    /// The mean of those between their rows.
    Average,
    /// The greatest of those.
    Complete,
}

/// One step of a tree. The rows are the clusters from 0, and each step makes the next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Merge {
    /// The two that merge, the lower number first.
    pub clusters: [usize; 2],
    /// Their distance.
    pub height: f64,
    /// The rows in both.
    pub size: usize,
}

/// Whether [`tree_of_rows`] holds the distances of all pairs.
pub fn needs_matrix(linkage: Linkage, n_rows: usize, width: usize) -> bool {
    !matches!(linkage, Linkage::Ward | Linkage::Centroid) || (width >= WIDE && n_rows <= FEW)
}

/// The tree of some rows under Euclidean distance.
pub fn tree_of_rows(rows: Rows, linkage: Linkage, job: &Job) -> Result<Vec<Merge>> {
    rows.require_width(rows.width())?;
    if needs_matrix(linkage, rows.len(), rows.width()) {
        return tree_of_distances(pair_distances(rows, job)?, rows.len(), linkage, job);
    }
    Forest::of(&rows, linkage).merge_all(job)
}

/// The Euclidean distance from each row to each later one.
pub fn pair_distances(rows: Rows, job: &Job) -> Result<Vec<f64>> {
    rows.require_width(rows.width())?;
    let n = rows.len();
    let mut pairs: Vec<f64> = allocate(n * (n - 1) / 2)?;
    let mut rest = &mut pairs[..];
    let mut later_of = |row: usize| rest.split_off_mut(..n - 1 - row).unwrap_or_default();
    let tasks = ranges(n, TILE).map(|own| (own.clone(), Vec::from_iter(own.map(&mut later_of))));
    job.map(tasks, |(own, mut out)| {
        let points = own.clone().map(|row| rows.row(row));
        each_distance(&rows, None, own.start..n, points, job, |first, point, squares| {
            // The columns count from the task's first row, and each row keeps those after its own.
            let n_skipped = (point + 1).saturating_sub(first).min(squares.len());
            let places = &mut out[point][first.saturating_sub(point + 1)..];
            for (place, square) in places.iter_mut().zip(&squares[n_skipped..]) {
                *place = square.sqrt();
            }
        })
    })?;
    Ok(pairs)
}

/// The tree of so many rows, from the distance of each to each later one.
///
/// kodama cannot be stopped. So a cancelled job returns at once, and leaves it to end by itself.
pub fn tree_of_distances(
    mut distances: Vec<f64>,
    n_rows: usize,
    linkage: Linkage,
    job: &Job,
) -> Result<Vec<Merge>> {
    require_count(
        "distances",
        distances.len(),
        n_rows.saturating_mul(n_rows.saturating_sub(1)) / 2,
    )?;
    let are_sound = distances.iter().fold(true, |all, own| all & (0.0..1e140).contains(own));
    require(are_sound, "distances", "be numbers from 0 to 1e140")?;
    let method = match linkage {
        Linkage::Ward => kodama::Method::Ward,
        Linkage::Centroid => kodama::Method::Centroid,
        Linkage::Average => kodama::Method::Average,
        Linkage::Complete => kodama::Method::Complete,
    };
    let mut build = move || -> Vec<Merge> {
        let merge = |step: &kodama::Step<f64>| Merge {
            clusters: [step.cluster1, step.cluster2],
            // Distances that are not Euclidean can give two centroids a negative square.
            height: step.dissimilarity.max(0.0),
            size: step.size,
        };
        kodama::linkage(&mut distances, n_rows, method).steps().iter().map(merge).collect()
    };
    if n_rows <= BRIEF {
        return Ok(build());
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(build()));
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(tree) => return Ok(tree),
            Err(RecvTimeoutError::Timeout) => job.check()?,
            Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled),
        }
    }
}

/// The clusters that have not merged yet. They fill the first places, in no order.
struct Forest {
    linkage: Linkage,
    width: usize,
    count: usize,
    means: Aligned<f64>,
    /// By place. Past the last cluster, NaN makes every distance NaN.
    sizes: Vec<f64>,
    numbers: Vec<usize>,
    /// At most the squared distance to each one's nearest, or exactly that of its `neighbour`.
    bounds: Vec<f64>,
    /// By their numbers. Once one has merged, the bound needs measuring again.
    neighbours: Vec<usize>,
    /// By number, the place of each cluster that has not merged.
    places: Vec<Option<usize>>,
}

impl Forest {
    fn of(rows: &Rows, linkage: Linkage) -> Self {
        let n = rows.len();
        let mut sizes = vec![1.0; n];
        sizes.resize(n.next_multiple_of(TILE), f64::NAN);
        let mut forest = Self {
            linkage,
            width: rows.width(),
            count: n,
            means: Aligned::default(),
            sizes,
            numbers: (0..n).collect(),
            bounds: vec![0.0; n],
            neighbours: vec![0; n],
            places: (0..n).map(Some).collect(),
        };
        forest.means.sized(forest.sizes.len() * forest.width);
        (0..n).for_each(|place| forest.set_mean(place, rows.row(place)));
        forest
    }

    fn start_of(&self, place: usize) -> usize {
        place / TILE * TILE * self.width + place % TILE
    }

    fn mean(&self, place: usize) -> Vec<f64> {
        self.means.get()[self.start_of(place)..]
            .iter()
            .step_by(TILE)
            .take(self.width)
            .copied()
            .collect()
    }

    fn set_mean(&mut self, place: usize, mean: &[f64]) {
        let start = self.start_of(place);
        let means = self.means.sized(self.sizes.len() * self.width);
        means[start..].iter_mut().step_by(TILE).zip(mean).for_each(|(to, &from)| *to = from);
    }

    /// Writes the squared distance from one cluster to each of the first so many, and NaN for itself.
    fn measure(&self, place: usize, count: usize, squares: &mut Vec<f64>, job: &Job) -> Result<()> {
        let mean = self.mean(place);
        let size = self.sizes[place];
        squares.resize(count.next_multiple_of(TILE), 0.0);
        let per_task = (VALUES_IN_A_TASK / self.width).max(1).next_multiple_of(TILE);
        job.map(squares.chunks_mut(per_task).enumerate(), |(task, squares)| {
            let first = task * per_task;
            let tiles = self.means.get()[first * self.width..].as_chunks::<TILE>().0;
            let outputs = squares.as_chunks_mut::<TILE>().0.iter_mut().zip(self.sizes[first..].as_chunks().0);
            dispatch!(job.level(), simd => for (tile, (squares, sizes)) in tiles.chunks_exact(self.width).zip(outputs) {
                *squares = self.measure_tile(simd, (&mean, size), tile, sizes);
            });
            Ok(())
        })?;
        squares.truncate(count);
        if let Some(own) = squares.get_mut(place) {
            *own = f64::NAN;
        }
        Ok(())
    }

    #[inline(always)]
    fn measure_tile<S: Simd>(
        &self,
        simd: S,
        (mean, size): (&[f64], f64),
        tile: &[[f64; TILE]],
        sizes: &[f64; TILE],
    ) -> [f64; TILE] {
        let mut sums = [f64x8::splat(simd, 0.0); VECTORS];
        for (feature, &value) in tile.iter().zip(mean) {
            for (sum, others) in sums.iter_mut().zip(feature.as_chunks().0) {
                let apart = f64x8::load_array_ref(simd, others) - value;
                *sum = apart.mul_add(apart, *sum);
            }
        }
        let mut squares = [0.0; TILE];
        for ((squares, sum), sizes) in
            squares.as_chunks_mut().0.iter_mut().zip(sums).zip(sizes.as_chunks().0)
        {
            let sizes = f64x8::load_array_ref(simd, sizes);
            let is_ward = self.linkage == Linkage::Ward;
            *squares = if is_ward { sum * (sizes * (2.0 * size) / (sizes + size)) } else { sum }
                .to_array();
        }
        squares
    }

    fn merge_all(mut self, job: &Job) -> Result<Vec<Merge>> {
        let n = self.count;
        // Of each pair, it is enough that one knows of the other. At first that is the later row.
        let inner = job.within_task();
        let nearest = job.map_ranges(n, TILE, |places| {
            let mut squares = Vec::new();
            let nearest_earlier = |place| {
                self.measure(place, place, &mut squares, &inner)?;
                Ok(least(&squares, job))
            };
            places.map(nearest_earlier).collect()
        })?;
        (self.neighbours, self.bounds) = nearest.into_iter().unzip();

        job.begin(n - 1);
        let uncounted = job.uncounted();
        let mut tree = Vec::with_capacity(n - 1);
        let mut squares = Vec::new();
        while self.count > 1 {
            let (mut place, square) = least(&self.bounds, job);
            if let Some(other) = self.places[self.neighbours[place]] {
                let clusters = [self.numbers[place.min(other)], self.numbers[place.max(other)]];
                place = self.merge(place.min(other), place.max(other));
                tree.push(Merge {
                    clusters: [clusters[0].min(clusters[1]), clusters[0].max(clusters[1])],
                    height: square.sqrt(),
                    size: self.sizes[place] as usize,
                });
                job.advance(1)?;
            }
            self.measure(place, self.count, &mut squares, &uncounted)?;
            let (nearest, square) = least(&squares, job);
            self.neighbours[place] = self.numbers[nearest];
            self.bounds[place] = square;
        }
        Ok(tree)
    }

    /// Puts the union of two clusters in the first one's place, which it returns, and the last
    /// cluster in the second's.
    fn merge(&mut self, first: usize, second: usize) -> usize {
        let size = self.sizes[first] + self.sizes[second];
        let share = self.sizes[second] / size;
        // A step from one mean towards the other keeps equal rows exactly equal.
        let pairs = self.mean(first).into_iter().zip(self.mean(second));
        self.set_mean(
            first,
            &Vec::from_iter(pairs.map(|(own, other)| own + share * (other - own))),
        );
        self.sizes[first] = size;

        self.count -= 1;
        let last = self.count;
        self.places[self.numbers[last]] = Some(second);
        self.places[self.numbers[first]] = None;
        self.places[self.numbers[second]] = None;
        self.numbers[first] = self.places.len();
        self.places.push(Some(first));
        self.set_mean(second, &self.mean(last));
        self.sizes[second] = self.sizes[last];
        self.sizes[last] = f64::NAN;
        self.numbers.swap_remove(second);
        self.bounds.swap_remove(second);
        self.neighbours.swap_remove(second);
        first
    }
}

/// The place and the value of the least known of some values, which is infinite if there is none.
fn least(values: &[f64], job: &Job) -> (usize, f64) {
    dispatch!(job.level(), simd => {
        let least = lowest(simd, values);
        let has_it = |some: &[f64]| some.iter().fold(false, |any, &value| any | (value == least));
        let first = TILE * values.chunks(TILE).position(has_it).unwrap_or(0);
        let found = values[first..].iter().position(|&value| value == least);
        found.map_or((0, f64::INFINITY), |place| (first + place, least))
    })
}
