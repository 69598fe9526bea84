use super::pack::Pack;
use super::pair;
use super::warp::{Radius, Warper};
use crate::error::{allocate, require_count};
use crate::job::ranges;
use crate::{Job, Real, Result, Rows};

/// Which distances [`dtw_matrix`] gives, row by row.
#[derive(Debug, Clone, Copy)]
pub enum Shape<'a, T> {
    /// Each series against each.
    Square,
    /// Each series against the later ones, as SciPy's `pdist` lays them out.
    Condensed,
    /// Each series against each of these.
    Against(Rows<'a, T>),
}

impl<T: Real> Shape<'_, T> {
    /// How many distances there are for so many series.
    fn size(&self, n: usize) -> usize {
        match self {
            Self::Square => n.saturating_mul(n),
            Self::Condensed => n.saturating_mul(n - 1) / 2,
            Self::Against(others) => n.saturating_mul(others.len()),
        }
    }
}

/// The DTW distances of some series.
pub fn dtw_matrix<T: Real>(
    x: Rows<T>,
    shape: Shape<T>,
    radius: Radius,
    job: &Job,
) -> Result<Vec<T>> {
    let mut distances = allocate(shape.size(x.len()))?;
    dtw_matrix_into(x, shape, radius, &mut distances, job)?;
    Ok(distances)
}

/// [`dtw_matrix`], into memory that the caller owns.
pub fn dtw_matrix_into<T: Real>(
    x: Rows<T>,
    shape: Shape<T>,
    radius: Radius,
    out: &mut [T],
    job: &Job,
) -> Result<()> {
    let n = x.len();
    let y = if let Shape::Against(others) = shape { others } else { x };
    require_count("places for distances", out.len(), shape.size(n))?;
    if matches!(shape, Shape::Against(_)) && y.len() < n.min(4 * Pack::<T>::lanes(job)) {
        // The larger set fills the lanes better.
        let turned = dtw_matrix(y, Shape::Against(x), radius, job)?;
        for (row, distances) in out.chunks_exact_mut(y.len()).enumerate() {
            distances
                .iter_mut()
                .zip(turned[row..].iter().step_by(n))
                .for_each(|(to, from)| *to = *from);
        }
        return Ok(());
    }
    let mut rest = &mut *out;
    let mut targets = Vec::with_capacity(n);
    for row in 0..n {
        let first = if matches!(shape, Shape::Against(_)) { 0 } else { row + 1 };
        let skipped = if matches!(shape, Shape::Square) { first } else { 0 };
        let (own, later) = rest.split_at_mut(skipped + y.len() - first);
        targets.push(Target { row, first, distances: &mut own[skipped..] });
        rest = later;
    }
    fill(x, y, &mut targets, radius, job)?;
    if matches!(shape, Shape::Square) {
        mirror(out, n, job)?;
    }
    Ok(())
}

/// Where one series' distances to `y[first..]` go.
struct Target<'a, T> {
    row: usize,
    first: usize,
    distances: &'a mut [T],
}

fn fill<T: Real>(
    x: Rows<T>,
    y: Rows<T>,
    targets: &mut [Target<T>],
    radius: Radius,
    job: &Job,
) -> Result<()> {
    /// With fewer pairs than this in a pack, its empty lanes cost more than it gains.
    const FEW: usize = 4;
    let (packs, lanes) = (Pack::all(&y, job), Pack::<T>::lanes(job));
    // A task is some rows against a stretch of packs, so that a few rows still make many tasks.
    let cells = x.width()
        * y.width().min(radius.map_or(usize::MAX, |radius| radius.saturating_mul(2)).max(1));
    let per_task = ((1 << 21) / cells).max(1);
    let n_rows = per_task.min(8);
    let n_packs = (per_task / n_rows).max(packs.len() * x.len().div_ceil(n_rows) / 4096).max(1);
    let mut tasks = Vec::new();
    for block in targets.chunks_mut(n_rows) {
        for stretch in ranges(packs.len(), n_packs) {
            let mut parts = Vec::new();
            for target in
                block.iter_mut().filter(|target| target.first < y.len().min(stretch.end * lanes))
            {
                let count = (stretch.end * lanes - target.first).min(target.distances.len());
                let (distances, later) = std::mem::take(&mut target.distances).split_at_mut(count);
                parts.push(Target { row: target.row, first: target.first, distances });
                (target.first, target.distances) = (target.first + count, later);
            }
            tasks.extend((!parts.is_empty()).then_some((stretch, parts)));
        }
    }
    job.map(tasks, |(stretch, mut parts)| {
        let mut warper = Warper::default();
        for index in stretch {
            for part in &mut parts {
                let (a, base) = (x.row(part.row), index * lanes);
                let wanted = part.first.max(base)..base + packs[index].lens.len();
                if wanted.len() >= FEW || (!wanted.is_empty() && cells < 1 << 10) {
                    warper.measure(a, &packs[index], radius, job)?;
                    wanted.for_each(|j| {
                        part.distances[j - part.first] = warper.costs[j - base].root()
                    });
                } else {
                    for j in wanted {
                        part.distances[j - part.first] = pair::distance(a, y.row(j), radius, job)?;
                    }
                }
            }
        }
        Ok(())
    })
    .map(drop)
}

/// Copies the upper triangle to the lower one, in tiles that stay in cache.
fn mirror<T: Real>(out: &mut [T], n: usize, job: &Job) -> Result<()> {
    const TILE: usize = 32;
    for rows in ranges(n, TILE) {
        job.check()?;
        for columns in ranges(rows.end, TILE) {
            for i in rows.clone() {
                (columns.start..columns.end.min(i)).for_each(|j| out[i * n + j] = out[j * n + i]);
                out[i * n + i] = T::default();
            }
        }
    }
    Ok(())
}
