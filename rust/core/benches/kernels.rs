//! Throughput of the main kernels at each SIMD level, the best first: `cargo bench -p aquamotif-core`.

#[path = "../tests/common/mod.rs"]
mod common;

use aquamotif_core::bicluster::{Limits, Rule, Search, Symbols};
use aquamotif_core::cluster::assign;
use aquamotif_core::distance::{Shape, dtw_matrix};
use aquamotif_core::{Job, Rows};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

fn at_each_level<T>(criterion: &mut Criterion, name: &str, cells: usize, run: impl Fn(&Job) -> T) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(cells as u64));
    for (level, job) in Job::at_each_simd_level().iter().enumerate() {
        group.bench_function(BenchmarkId::new("level", level), |bencher| bencher.iter(|| run(job)));
    }
}

fn kernels(criterion: &mut Criterion) {
    let cells = common::levels(&mut common::rng(0), 728 * 360, 0..5);
    let values: Vec<f64> = cells.iter().copied().map(f64::from).collect();
    let rows = |count: usize, width: usize| {
        Rows::new(&values[..count * width], width, &Job::serial()).unwrap()
    };
    at_each_level(criterion, "exact patterns", cells.len(), |job| {
        Search::mine(
            Symbols::new(cells.clone(), 360).unwrap(),
            Rule::EXACT,
            Limits::at_least(5, 4),
            job,
        )
    });
    let series = rows(64, 360);
    at_each_level(criterion, "dtw", 64 * 64 * 360 * 360, |job| {
        dtw_matrix(series, Shape::Against(series), None, job)
    });
    let (points, centres) = (rows(10_000, 24), rows(14, 24));
    at_each_level(criterion, "nearest centre", 10_000 * 24 * 14, |job| {
        assign(points, centres, false, job)
    });
}

criterion_group!(benches, kernels);
criterion_main!(benches);
