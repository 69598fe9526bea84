//! Each numeric kernel, at each SIMD level of this processor, against its textbook form.

mod common;

use aquamotif_core::cluster::{Start, assign, dba_kmeans, distances, kmeans};
use aquamotif_core::distance::{Convergence, Radius, Shape, barycenter, dtw, dtw_matrix, dtw_path};
use aquamotif_core::validity::{Labels, Metric, dispersion, silhouettes};
use aquamotif_core::{Error, Job, Rows};
use rand::RngExt;

const RADII: [Radius; 4] = [None, Some(0), Some(3), Some(60)];

/// Runs `test` on seeded matrices, given with their widths, at each SIMD level.
fn for_matrices(most_rows: usize, widest: usize, test: impl Fn(&[f64], usize, &Job)) {
    for seed in 0..10 {
        let mut rng = common::rng(seed);
        let (n, width) = (rng.random_range(6..most_rows), rng.random_range(1..widest));
        let values: Vec<f64> =
            common::levels(&mut rng, n * width, 0..5).into_iter().map(f64::from).collect();
        Job::at_each_simd_level().iter().for_each(|job| test(&values, width, job));
    }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!(
        found == expected || (found - expected).abs() <= 1e-9 * (1.0 + expected.abs()),
        "{found} is not {expected}"
    );
}

fn squared(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| (x - y) * (x - y)).sum()
}

fn mean<'a>(rows: impl Iterator<Item = &'a [f64]> + Clone, width: usize) -> Vec<f64> {
    (0..width)
        .map(|j| rows.clone().map(|row| row[j]).sum::<f64>() / rows.clone().count() as f64)
        .collect()
}

fn naive_dtw(a: &[f64], b: &[f64], radius: Radius) -> (f64, Vec<(usize, usize)>) {
    let (n, m, radius) = (a.len(), b.len(), radius.unwrap_or(1000));
    let mut cost = vec![vec![f64::INFINITY; m + 1]; n + 1];
    cost[0][0] = 0.0;
    for i in 0..n {
        for j in (0..m).filter(|&j| {
            i <= j + radius + n.saturating_sub(m) && j <= i + radius + m.saturating_sub(n)
        }) {
            cost[i + 1][j + 1] =
                (a[i] - b[j]).powi(2) + cost[i][j].min(cost[i][j + 1]).min(cost[i + 1][j]);
        }
    }
    let (mut path, mut at) = (Vec::new(), (n, m));
    while at != (0, 0) {
        let (i, j) = at;
        path.insert(0, (i - 1, j - 1));
        at = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
            .into_iter()
            .min_by(|p, q| cost[p.0][p.1].total_cmp(&cost[q.0][q.1]))
            .unwrap();
    }
    (cost[n][m].sqrt(), path)
}

#[test]
fn warping_series_of_any_lengths() {
    for_matrices(12, 260, |values, width, job| {
        let uneven: Vec<usize> = (0..values.len())
            .step_by(width)
            .map(|at| at + at % 7 * width / 8)
            .chain([values.len()])
            .collect();
        let singles: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        for bounds in [(0..=values.len()).step_by(width).collect(), uneven] {
            let rows = Rows::ragged(values, &bounds, job).unwrap();
            for radius in RADII {
                let (n, last) = (rows.len(), rows.row(rows.len() - 1));
                let double = dtw_matrix(rows, Shape::Square, radius, job).unwrap();
                let single_rows = Rows::ragged(&singles, &bounds, job).unwrap();
                let single = dtw_matrix(single_rows, Shape::Square, radius, job).unwrap();
                let (mut sums, mut counts) = (vec![0.0; last.len()], vec![0.0; last.len()]);
                for row in 0..n {
                    let (distance, path) = naive_dtw(last, rows.row(row), radius);
                    assert_eq!(
                        (double[(n - 1) * n + row], single[row * n + n - 1]),
                        (distance, distance as f32)
                    );
                    assert_eq!(dtw(last, rows.row(row), radius, job), Ok(distance));
                    path.iter().for_each(|&(i, j)| {
                        (sums[i], counts[i]) = (sums[i] + rows.row(row)[j], counts[i] + 1.0)
                    });
                    assert_eq!(dtw_path(last, rows.row(row), radius, job), Ok((distance, path)));
                }
                let centre = barycenter(
                    rows,
                    last.to_vec(),
                    radius,
                    Convergence { max_iter: 1, tol: 0.0 },
                    job,
                )
                .unwrap();
                (0..last.len()).for_each(|i| assert_close(centre[i], sums[i] / counts[i]));
            }
        }
    });
}

#[test]
fn nearest_centres() {
    for_matrices(200, 30, |values, width, job| {
        let (rows, centres) = (
            Rows::new(values, width, job).unwrap(),
            Rows::new(&values[..5 * width], width, job).unwrap(),
        );
        let found = assign(rows, centres, true, job).unwrap();
        let all = distances(rows, centres, job).unwrap();
        let mut pulls = vec![0.0; 5 * width];
        for row in 0..rows.len() {
            let mut ranked: Vec<(f64, usize)> =
                (0..5).map(|c| (squared(rows.row(row), centres.row(c)), c)).collect();
            ranked.iter().for_each(|&(cost, c)| assert_eq!(all[5 * row + c], cost.sqrt()));
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            assert_eq!((found.costs[row], found.labels[row] as usize), ranked[0]);
            assert_eq!(
                squared(rows.row(row), centres.row(found.runners_up[row] as usize)),
                ranked[1].0
            );
            (0..width).for_each(|j| {
                pulls[ranked[0].1 * width + j] += rows.row(row)[j] - centres.row(ranked[0].1)[j]
            });
        }
        assert_eq!(found.tally.pulls, pulls);
    });
}

#[test]
fn kmeans_ends_at_a_fixed_point() {
    let until = Convergence { max_iter: 500, tol: 0.0 };
    for_matrices(700, 20, |values, width, job| {
        let rows = Rows::new(values, width, job).unwrap();
        for start in [Start::Greedy(20), Start::Random(20), Start::Greedy(1)] {
            let found = kmeans(rows.into(), 5, start, until, 0, job).unwrap();
            let mut inertia = 0.0;
            for (label, centre) in found.centres.chunks(width).enumerate() {
                let members = values
                    .chunks(width)
                    .zip(&found.labels)
                    .filter(|(_, l)| **l as usize == label)
                    .map(|(row, _)| row);
                for row in members.clone() {
                    assert_close(
                        squared(row, centre),
                        found
                            .centres
                            .chunks(width)
                            .map(|c| squared(row, c))
                            .fold(f64::MAX, f64::min),
                    );
                    inertia += squared(row, centre);
                }
                members.clone().take(1).for_each(|_| {
                    assert_close(squared(centre, &mean(members.clone(), width)), 0.0)
                });
            }
            assert_close(found.inertia, inertia);
        }
    });
}

#[test]
fn dba_kmeans_labels_are_nearest() {
    for_matrices(60, 40, |values, width, job| {
        let found = dba_kmeans(
            Rows::new(values, width, job).unwrap(),
            4,
            Some(2),
            Start::Greedy(1),
            Convergence { max_iter: 9, tol: 1e-4 },
            0,
            job,
        )
        .unwrap();
        for (row, &label) in values.chunks(width).zip(&found.labels) {
            let all: Vec<f64> = found
                .centres
                .chunks(width)
                .map(|centre| naive_dtw(row, centre, Some(2)).0)
                .collect();
            assert_close(all[label as usize], all.iter().copied().fold(f64::MAX, f64::min));
        }
    });
}

#[test]
fn validity_indices() {
    for_matrices(120, 14, |values, width, job| {
        let rows = Rows::new(values, width, job).unwrap();
        let names: Vec<i64> = (0..rows.len() as i64).map(|row| row % 3).collect();
        let cluster = |label: usize| values.chunks(width).skip(label).step_by(3);
        for metric in [Metric::Euclidean, Metric::Dtw(Some(2))] {
            let apart = |a, b| {
                if metric == Metric::Euclidean {
                    squared(a, b).sqrt()
                } else {
                    naive_dtw(a, b, Some(2)).0
                }
            };
            for (row, &found) in silhouettes(rows, &[Labels::new(&names)], metric, job).unwrap()[0]
                .iter()
                .enumerate()
            {
                let to = |label, own| {
                    cluster(label).map(|other| apart(rows.row(row), other)).sum::<f64>()
                        / (cluster(label).count() - own) as f64
                };
                let (inner, outer) =
                    (to(row % 3, 1), to((row + 1) % 3, 0).min(to((row + 2) % 3, 0)));
                assert_close(
                    found,
                    if inner == outer { 0.0 } else { (outer - inner) / outer.max(inner) },
                );
            }
        }
        let found = dispersion(values, width, &Labels::new(&names), 1, true, job).unwrap();
        let centres: Vec<Vec<f64>> = (0..3).map(|label| mean(cluster(label), width)).collect();
        let spread = |a: usize| {
            cluster(a).map(|row| squared(row, &centres[a]).sqrt()).sum::<f64>()
                / cluster(a).count() as f64
        };
        let ratio =
            |a: usize, b: usize| (spread(a) + spread(b)) / squared(&centres[a], &centres[b]).sqrt();
        assert_close(
            found.davies_bouldin,
            (0..3).map(|a| ratio(a, (a + 1) % 3).max(ratio(a, (a + 2) % 3))).sum::<f64>() / 3.0,
        );
        assert_close(
            found.within,
            (0..rows.len()).map(|row| squared(rows.row(row), &centres[row % 3])).sum(),
        );
        let overall = mean(values.chunks(width), width);
        assert_close(
            found.within + found.between,
            values.chunks(width).map(|row| squared(row, &overall)).sum(),
        );
    });
}

#[test]
fn a_cancelled_job_stops() {
    let job = Job::serial();
    job.cancel();
    assert_eq!(dtw(&[1.0], &[2.0], None, &job), Err(Error::Cancelled));
}
