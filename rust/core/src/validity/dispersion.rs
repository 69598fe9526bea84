//! The indices that need only each cluster's centre and spread.

use fearless_simd::{dispatch, f64x4, prelude::*};

use super::Labels;
use crate::error::require_count;
use crate::job::ranges;
use crate::{Job, Result, Rows};

/// The spread within and between the clusters that are large enough. N, K and the overall mean
/// are all those of the kept rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dispersion {
    /// SSW: the summed squared distances from the rows to their clusters' centres.
    pub within: f64,
    /// SSB: the summed squared distances from the rows' centres to the overall mean.
    pub between: f64,
    /// Caliński and Harabasz 1974. NaN below two clusters, or with a cluster for each row.
    pub calinski_harabasz: f64,
    /// Davies and Bouldin 1979, if asked for. NaN below two clusters; infinite if two centres coincide.
    pub davies_bouldin: f64,
    /// The clusters kept.
    pub n_clusters: usize,
    /// The rows in them.
    pub n_rows: usize,
}

/// Each cluster's sums, taken from one of its own rows so that a large offset costs no accuracy.
pub(crate) struct Sums {
    width: usize,
    origins: Vec<f64>,
    counts: Vec<f64>,
    differences: Vec<f64>,
    squares: Vec<f64>,
}

impl Sums {
    pub fn within(&self, cluster: usize) -> f64 {
        let drift: f64 = self.differences[cluster * self.width..][..self.width]
            .iter()
            .map(|sum| sum * sum)
            .sum();
        (self.squares[cluster] - drift / self.counts[cluster]).max(0.0)
    }

    /// The centres, less `origin`.
    fn centres(&self, origin: &[f64]) -> Vec<f64> {
        let mut centres = self.origins.clone();
        for ((centre, sums), count) in centres
            .chunks_exact_mut(self.width)
            .zip(self.differences.chunks_exact(self.width))
            .zip(&self.counts)
        {
            centre
                .iter_mut()
                .zip(sums)
                .zip(origin)
                .for_each(|((value, sum), origin)| *value = *value - origin + sum / count);
        }
        centres
    }
}

/// The rows in a task: the same on any number of threads, and few enough sums to merge.
fn task_rows(rows: &Rows, k: usize) -> usize {
    ((1 << 18) / rows.width()).max(16 * k)
}

/// The squared distance between two rows. Their differences are added to `sums`, if given.
#[inline(always)]
fn squared<S: Simd>(simd: S, a: &[f64], b: &[f64], mut sums: Option<&mut [f64]>) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut total = f64x4::splat(simd, 0.0);
    for (index, (a, b)) in a.iter().zip(b).enumerate() {
        let gap = f64x4::load_array_ref(simd, a) - f64x4::load_array_ref(simd, b);
        total = gap.mul_add(gap, total);
        if let Some(sums) = &mut sums {
            let sums = &mut sums[4 * index..4 * index + 4];
            (f64x4::from_slice(simd, sums) + gap).store_slice(sums);
        }
    }
    let mut total = total.reduce_sum();
    for (index, (x, y)) in a_rest.iter().zip(b_rest).take(3).enumerate() {
        total += (x - y) * (x - y);
        if let Some(sums) = &mut sums {
            sums[4 * a.len() + index] += x - y;
        }
    }
    total
}

/// Adds up clusters `0..k`, each of which must have a row.
pub(crate) fn sums_by_cluster(
    rows: &Rows,
    label: impl Fn(usize) -> usize + Sync,
    k: usize,
    job: &Job,
) -> Result<Sums> {
    let width = rows.width();
    let (mut origins, mut n_seen) = (Vec::with_capacity(k * width), 0);
    for row in 0..rows.len() {
        if label(row) == n_seen {
            origins.extend_from_slice(rows.row(row));
            n_seen += 1;
            if n_seen == k {
                break;
            }
        }
    }
    let parts = job.uncounted().map(ranges(rows.len(), task_rows(rows, k)), |part| {
        let mut sums = vec![0.0; k * (width + 2)];
        dispatch!(job.level(), simd => for row in part {
            let cluster = label(row);
            let (differences, tail) = sums[cluster * (width + 2)..][..width + 2].split_at_mut(width);
            tail[0] += squared(simd, rows.row(row), &origins[cluster * width..][..width], Some(differences));
            tail[1] += 1.0;
        });
        Ok(sums)
    })?;
    let total = added(parts);
    let each = || total.chunks_exact(width + 2);
    Ok(Sums {
        width,
        origins,
        counts: each().map(|sums| sums[width + 1]).collect(),
        differences: each().map(|sums| &sums[..width]).collect::<Vec<_>>().concat(),
        squares: each().map(|sums| sums[width]).collect(),
    })
}

fn added(parts: Vec<Vec<f64>>) -> Vec<f64> {
    let add = |mut total: Vec<f64>, part: Vec<f64>| {
        total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
        total
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}

/// Measures the clusters of at least `min_cluster_size` rows, in a matrix given row by row.
/// Davies-Bouldin takes a second pass, and is NaN unless `with_davies_bouldin`.
pub fn dispersion(
    values: &[f64],
    width: usize,
    labels: &Labels,
    min_cluster_size: usize,
    with_davies_bouldin: bool,
    job: &Job,
) -> Result<Dispersion> {
    let (rows, k) = (Rows::unchecked(values, width)?, labels.sizes.len());
    require_count("labels", labels.codes.len(), rows.len())?;
    let sums = sums_by_cluster(&rows, |row| labels.codes[row] as usize, k, job)?;
    // Checking the values first would be another pass. A wrong one shows in the sums or origins.
    if !sums.squares.iter().chain(&sums.origins).all(|value| value.abs() < 1e100) {
        rows.checked(job)?;
    }
    let kept: Vec<usize> =
        (0..k).filter(|&cluster| labels.sizes[cluster] >= min_cluster_size).collect();
    let n_rows: usize = kept.iter().map(|&cluster| labels.sizes[cluster]).sum();
    let origin = &sums.origins[kept.first().map_or(0, |first| first * width)..][..width];
    let centres = sums.centres(origin);
    let centre = |cluster: usize| &centres[cluster * width..][..width];
    let mut mean = vec![0.0; width];
    for &cluster in &kept {
        let share = sums.counts[cluster] / n_rows as f64;
        mean.iter_mut().zip(centre(cluster)).for_each(|(mean, value)| *mean += share * value);
    }
    let (mut within, mut between) = (0.0, 0.0);
    dispatch!(job.level(), simd => for &cluster in &kept {
        within += sums.within(cluster);
        between += sums.counts[cluster] * squared(simd, centre(cluster), &mean, None);
    });
    let (mut calinski_harabasz, mut davies_bouldin) = (f64::NAN, f64::NAN);
    if kept.len() >= 2 && n_rows > kept.len() {
        let ratio = if between > 0.0 { between / within } else { 0.0 };
        calinski_harabasz = ratio * (n_rows - kept.len()) as f64 / (kept.len() - 1) as f64;
    }
    if kept.len() >= 2 && with_davies_bouldin {
        let spreads = mean_distances(&rows, labels, &sums.centres(&vec![0.0; width]), job)?;
        let worst = job.map_ranges(kept.len(), 64, |part| {
            let mut worst = Vec::with_capacity(part.len());
            dispatch!(job.level(), simd => for &ours in &kept[part] {
                let mut most = 0.0f64;
                for &theirs in kept.iter().filter(|&&theirs| theirs != ours) {
                    let (apart, reach) = (squared(simd, centre(ours), centre(theirs), None), spreads[ours] + spreads[theirs]);
                    most = most.max(if apart > 0.0 { reach * reach / apart } else { f64::INFINITY });
                }
                worst.push(most.sqrt());
            });
            Ok(worst)
        })?;
        davies_bouldin = worst.iter().sum::<f64>() / kept.len() as f64;
    }
    Ok(Dispersion {
        within,
        between,
        calinski_harabasz,
        davies_bouldin,
        n_clusters: kept.len(),
        n_rows,
    })
}

/// Each cluster's mean distance from its centre.
fn mean_distances(rows: &Rows, labels: &Labels, centres: &[f64], job: &Job) -> Result<Vec<f64>> {
    let (k, width) = (labels.sizes.len(), rows.width());
    let parts = job.map(ranges(rows.len(), task_rows(rows, k)), |part| {
        let mut sums = vec![0.0; k];
        dispatch!(job.level(), simd => for row in part {
            let cluster = labels.codes[row] as usize;
            sums[cluster] += squared(simd, rows.row(row), &centres[cluster * width..][..width], None).sqrt();
        });
        Ok(sums)
    })?;
    Ok(added(parts).into_iter().zip(&labels.sizes).map(|(sum, &size)| sum / size as f64).collect())
}
