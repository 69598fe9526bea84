//! The miners at each SIMD level of this processor. The Python tests hold them to the exhaustive
//! definitions; here every level must give the same, and exact patterns those of a plain search.

mod common;

use std::collections::{BTreeMap, BTreeSet};

use aquamotif_core::Job;
use aquamotif_core::bicluster::{
    Limits, Overlap, Pattern, Placed, Rule, Search, Symbols, Tolerance, without_overlap,
};
use aquamotif_core::significance::{markov_test, timing_test};
use rand::RngExt;

fn mine(seed: u64, rule: Rule, job: &Job) -> Search {
    let mut rng = common::rng(seed);
    let (n_rows, n_columns) = (rng.random_range(1..400), rng.random_range(3..12));
    let cells = common::levels(&mut rng, n_rows * n_columns, -1..2 + (seed % 11) as i8);
    Search::mine(
        Symbols::new(cells, n_columns).unwrap(),
        rule,
        Limits::at_least(1 + seed as usize % 5, 2),
        job,
    )
    .unwrap()
}

fn listed(search: &Search, job: &Job) -> BTreeSet<(usize, Vec<i8>, Vec<usize>)> {
    let rows = |pattern: Pattern| pattern.members(job).iter().map(|member| member.row).collect();
    search
        .patterns()
        .map(|pattern| (pattern.start(), pattern.word().to_vec(), rows(pattern)))
        .collect()
}

#[test]
fn exact_patterns_are_the_maximal_groups() {
    for job in Job::at_each_simd_level() {
        for seed in 0..30 {
            let search = mine(seed, Rule::EXACT, &job);
            let (symbols, mut groups) = (search.symbols(), BTreeMap::<_, Vec<usize>>::new());
            for row in 0..symbols.n_rows() {
                for len in 2..=symbols.n_columns() {
                    for (start, word) in symbols
                        .row(row)
                        .windows(len)
                        .enumerate()
                        .filter(|(_, word)| !word.contains(&-1))
                    {
                        groups.entry((start, word.to_vec())).or_default().push(row);
                    }
                }
            }
            let agree = |rows: &[usize], column: usize| {
                let at = |row: usize| symbols.row(row).get(column).filter(|&&symbol| symbol >= 0);
                at(rows[0]).is_some() && rows.iter().all(|&row| at(row) == at(rows[0]))
            };
            groups.retain(|(start, word), rows| {
                search.limits().rows.contains(&rows.len())
                    && !agree(rows, start.wrapping_sub(1))
                    && !agree(rows, start + word.len())
            });
            assert_eq!(
                listed(&search, &job),
                groups.into_iter().map(|((start, word), rows)| (start, word, rows)).collect()
            );
        }
    }
}

#[test]
fn every_level_gives_the_same_patterns_and_p_values() {
    let loose = |max_errors, max_shift| {
        Rule::Aligned(Tolerance {
            max_errors,
            max_shift,
            gap_is_error: true,
            neighbours_only: false,
        })
    };
    for rule in [
        Rule::EXACT,
        loose(1, 0),
        loose(0, 1),
        loose(1, 1),
        Rule::Lagged(Some(1)),
        Rule::Lagged(None),
    ] {
        for seed in [1, 2, 13, 14] {
            let outcome = |job: &Job| {
                let search = mine(seed, rule, job);
                let (meters, edges): (Vec<_>, Vec<_>) = (
                    (0..search.symbols().n_rows()).collect(),
                    (0..=search.symbols().n_columns() as i64).collect(),
                );
                let ranked: Vec<_> =
                    (0..search.patterns().len()).map(|position| (0, position)).collect();
                let kept = without_overlap(
                    &[Placed { search: &search, meters: &meters, edges: &edges }],
                    &ranked,
                    Overlap::Jaccard,
                    0.3,
                    job,
                );
                (listed(&search, job), markov_test(&search, job), timing_test(&search, job), kept)
            };
            let expected = outcome(&Job::parallel());
            assert!(!expected.0.is_empty());
            Job::at_each_simd_level().iter().for_each(|job| assert_eq!(outcome(job), expected));
        }
    }
}
