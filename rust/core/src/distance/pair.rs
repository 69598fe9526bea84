//! One pair of series. The cells of an anti-diagonal do not depend on each other, so they fill
//! the SIMD lanes.

use fearless_simd::dispatch;

use super::warp::{Band, Radius, check_path_memory};
use crate::rows::{lesser, require_finite};
use crate::{Job, Real, Result};

/// The DTW distance between two series of finite numbers. An error calls them rows 0 and 1.
pub fn dtw<T: Real>(a: &[T], b: &[T], radius: Radius, job: &Job) -> Result<T> {
    require_finite(a, 0)?;
    require_finite(b, 1)?;
    distance(a, b, radius, job)
}

/// [`dtw`] of series that have been checked.
pub(super) fn distance<T: Real>(a: &[T], b: &[T], radius: Radius, job: &Job) -> Result<T> {
    let band = Band::new(a.len(), b.len(), radius);
    Ok(dispatch!(job.level(), _simd => fill::<T, false>(a, b, band, &mut Vec::new(), job))?.root())
}

/// The DTW distance, and the pairs of positions that it aligns, from (0, 0) on.
pub fn dtw_path<T: Real>(
    a: &[T],
    b: &[T],
    radius: Radius,
    job: &Job,
) -> Result<(T, Vec<(usize, usize)>)> {
    require_finite(a, 0)?;
    require_finite(b, 1)?;
    let (n, m) = (a.len(), b.len());
    let band = Band::new(n, m, radius);
    check_path_memory(n, band.width(m), 1)?;
    let mut steps = Vec::with_capacity(n * band.width(m));
    let cost = dispatch!(job.level(), _simd => fill::<T, true>(a, b, band, &mut steps, job))?;
    let (mut i, mut j) = (n - 1, m - 1);
    let (mut path, mut diagonal) = (vec![(i, j)], i + j);
    let mut first_step = steps.len() - 1;
    while i + j > 0 {
        while diagonal > i + j {
            diagonal -= 1;
            first_step -= rows_on(diagonal, n, m, band).len();
        }
        let step = steps[first_step + i - rows_on(diagonal, n, m, band).start];
        (i, j) = (i - usize::from(step != LEFT), j - usize::from(step != UP));
        path.push((i, j));
    }
    path.reverse();
    Ok((cost.root(), path))
}

const DIAGONAL: u8 = 0;
const UP: u8 = 1;
const LEFT: u8 = 2;

/// The rows `i` of the cells in the band for which `i + j` is `diagonal`.
#[inline(always)]
fn rows_on(diagonal: usize, n: usize, m: usize, band: Band) -> std::ops::Range<usize> {
    let first = diagonal.saturating_sub(m - 1).max(diagonal.saturating_sub(band.ahead).div_ceil(2));
    first..n.min(diagonal + 1).min((diagonal + band.behind) / 2 + 1).max(first)
}

#[inline(always)]
fn fill<T: Real, const PATH: bool>(
    a: &[T],
    b: &[T],
    band: Band,
    steps: &mut Vec<u8>,
    job: &Job,
) -> Result<T> {
    let (n, m) = (a.len(), b.len());
    let reversed: Vec<T> = b.iter().rev().copied().collect();
    // Three anti-diagonals, each indexed by i + 1 and barred on either side of its cells.
    let mut memory = vec![T::INFINITY; 3 * (n + 2)];
    let (mut older, rest) = memory.split_at_mut(n + 2);
    let (mut last, mut next) = rest.split_at_mut(n + 2);
    older[0] = T::default();
    for diagonal in 0..n + m - 1 {
        if diagonal % 64 == 0 {
            job.check()?;
        }
        let rows = rows_on(diagonal, n, m, band);
        let (first, count) = (rows.start, rows.len());
        let (a, b) = (&a[first..][..count], &reversed[m - 1 + first - diagonal..][..count]);
        let (corner, up, left) =
            (&older[first..][..count], &last[first..][..count], &last[first + 1..][..count]);
        let costs = &mut next[first + 1..][..count];
        for k in 0..count {
            costs[k] = (a[k] - b[k]) * (a[k] - b[k]) + lesser(lesser(corner[k], up[k]), left[k]);
        }
        if PATH {
            let known = steps.len();
            steps.resize(known + count, DIAGONAL);
            let steps = &mut steps[known..][..count];
            for k in 0..count {
                let sideways = if up[k] <= left[k] { UP } else { LEFT };
                steps[k] = if corner[k] <= lesser(up[k], left[k]) { DIAGONAL } else { sideways };
            }
        }
        (next[first], next[first + count + 1]) = (T::INFINITY, T::INFINITY);
        (older, last, next) = (last, next, older);
    }
    Ok(last[n])
}
