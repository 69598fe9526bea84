//! What a full graph of some rows needs of their distances, without a matrix of those in `f64`.

use super::nearest::each_distance;
use crate::error::require_count;
use crate::job::ranges;
use crate::{Job, Result, Rows};

/// The rows that one task measures from.
const ROWS_IN_A_TASK: usize = 64;

/// Each row's distance to the `rank`th nearest of the rows, counting from 0 for itself.
pub fn neighbour_distances(rows: Rows, rank: usize, job: &Job) -> Result<Vec<f64>> {
    rows.require_width(rows.width())?;
    let count = rank.min(rows.len() - 1) + 1;
    job.map_ranges(rows.len(), ROWS_IN_A_TASK, |own| {
        let mut nearest = vec![vec![f64::INFINITY; count]; own.len()];
        let points = own.map(|row| rows.row(row));
        each_distance(
            &rows,
            None,
            0..rows.len(),
            points,
            job,
            #[inline(always)]
            |_, point, squares| {
                let nearest = &mut nearest[point];
                let farthest = nearest[count - 1];
                if squares.iter().fold(false, |any, &square| any | (square < farthest)) {
                    squares.iter().for_each(|&square| keep_least(nearest, square));
                }
            },
        )?;
        Ok(nearest.iter().map(|own| own[count - 1].sqrt()).collect())
    })
}

fn keep_least(sorted: &mut [f64], value: f64) {
    if value < sorted[sorted.len() - 1] {
        let place = sorted.partition_point(|&own| own <= value);
        sorted[place..].rotate_right(1);
        sorted[place] = value;
    }
}

/// Writes minus the squared distance of each two rows over the product of their `scales`, but no
/// less than `floor`, row by row. Those are the logarithms of a graph's weights.
pub fn log_weights_into(
    rows: Rows,
    scales: &[f64],
    floor: f64,
    out: &mut [f32],
    job: &Job,
) -> Result<()> {
    let n = rows.len();
    rows.require_width(rows.width())?;
    require_count("scales", scales.len(), n)?;
    require_count("places for weights", out.len(), n.saturating_mul(n))?;
    let inverses: Vec<f64> = scales.iter().map(|scale| 1.0 / scale).collect();
    job.map(ranges(n, ROWS_IN_A_TASK).zip(out.chunks_mut(ROWS_IN_A_TASK * n)), |(own, out)| {
        let points = own.clone().map(|row| rows.row(row));
        each_distance(
            &rows,
            None,
            0..n,
            points,
            job,
            #[inline(always)]
            |first, point, squares| {
                let inverse = inverses[own.start + point];
                let cells =
                    out[point * n + first..].iter_mut().zip(squares).zip(&inverses[first..]);
                for ((weight, square), other) in cells {
                    let log = -square * (inverse * other);
                    *weight = if log > floor { log } else { floor } as f32;
                }
            },
        )
    })
    .map(drop)
}
