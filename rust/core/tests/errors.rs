//! What a caller gets for input that cannot be used: a typed error, and never a panic or a number.

use aquamotif_core::bicluster::{
    Coherence, Limits, Overlap, Placed, Rule, Search, Symbols, without_overlap,
};
use aquamotif_core::cluster::{Start, kmeans};
use aquamotif_core::distance::{
    Convergence, Shape, barycenter, dtw, dtw_matrix, dtw_matrix_into, dtw_path,
};
use aquamotif_core::significance::timing_test;
use aquamotif_core::validity::{Labels, dispersion};
use aquamotif_core::{Error, Job, Rows};

const SOUND: [f64; 4] = [1.0, 2.0, 0.0, 2.0];
const UNTIL: Convergence = Convergence { max_iter: 3, tol: 0.0 };

/// The error of each function that takes bare values, given these as one row.
fn errors_for(values: &[f64]) -> [Error; 5] {
    let job = &Job::serial();
    let sound = Rows::new(&SOUND, 2, job).unwrap();
    [
        Rows::new(values, values.len(), job).unwrap_err(),
        dtw(values, &SOUND, None, job).unwrap_err(),
        dtw_path(values, &SOUND, Some(1), job).unwrap_err(),
        barycenter(sound, values.to_vec(), None, UNTIL, job).unwrap_err(),
        dispersion(values, values.len(), &Labels::new(&[0]), 1, true, job).unwrap_err(),
    ]
}

fn search(cells: &[i8], n_columns: usize, rule: Rule) -> Search {
    let symbols = Symbols::new(cells.to_vec(), n_columns).unwrap();
    Search::mine(symbols, rule, Limits::at_least(2, 2), &Job::serial()).unwrap()
}

#[test]
fn a_gap_is_named_by_its_place() {
    for error in errors_for(&[1.0, 2.0, f64::NAN]) {
        assert_eq!(error, Error::Gap { row: 0, column: 2 });
    }
    let second = dtw(&[1.0f32], &[f32::NAN], None, &Job::serial());
    assert_eq!(second, Err(Error::Gap { row: 1, column: 0 }));
}

#[test]
fn a_value_whose_square_overflows_is_refused() {
    for value in [f64::INFINITY, -1e200] {
        let expected = Error::Huge { row: 0, column: 1, value, largest: 1e100 };
        for error in errors_for(&[1.0, value]) {
            assert_eq!(error, expected);
        }
        assert_eq!(Coherence::of(&[f64::NAN, value], 2, &Job::serial()), Err(expected));
    }
}

#[test]
fn sizes_that_do_not_fit() {
    let job = &Job::serial();
    let rows = Rows::new(&SOUND, 2, job).unwrap();
    assert_eq!(dtw(&[], &SOUND, None, job), Err(Error::Empty));
    assert_eq!(Coherence::of(&SOUND, 3, job), Err(Error::NotAMatrix { n_cells: 4, width: 3 }));
    assert!(matches!(
        dtw_matrix_into(rows, Shape::Square, None, &mut [0.0; 3], job),
        Err(Error::Count { found: 3, expected: 4, .. })
    ));
    assert_eq!(
        kmeans(rows.into(), 3, Start::Greedy(1), UNTIL, 0, job).unwrap_err(),
        Error::Clusters { n_clusters: 3, n_rows: 2 }
    );
}

#[test]
fn settings_that_are_no_numbers() {
    let job = &Job::serial();
    let rows = Rows::new(&SOUND, 2, job).unwrap();
    let until = Convergence { tol: f64::NAN, ..UNTIL };
    let fit = kmeans(rows.into(), 2, Start::Greedy(1), until, 0, job);
    assert!(matches!(fit, Err(Error::Argument { name: "tol", .. })));
    assert!(matches!(Coherence::of(&[f64::NAN], 1, job), Err(Error::Argument { .. })));
}

#[test]
fn a_result_beyond_any_memory() {
    let job = &Job::serial();
    // The square of this many, in bytes, is more than a process can address.
    let values = vec![0.0; 1 << 24];
    let found = dtw_matrix(Rows::new(&values, 1, job).unwrap(), Shape::Square, None, job);
    assert_eq!(found, Err(Error::OutOfMemory { n_values: 1 << 48 }));
}

#[test]
fn a_pattern_answers_from_its_own_search() {
    let job = &Job::serial();
    let small = search(&[1, 1, 1, 1], 2, Rule::EXACT);
    let large = search(&[0, 0, 4, 3, 1, 2, 4, 3, 0, 0, 1, 1], 4, Rule::EXACT);
    let last = large.patterns().last().unwrap();
    assert_eq!(last.word(), [4, 3]);
    assert_eq!(last.members(job).len(), 2);

    let missing = Error::NoSuchPattern { position: 1, n_patterns: 1 };
    assert_eq!(small.pattern(1).unwrap_err(), missing);
    assert_eq!(small.coverage(&[1], job).unwrap_err(), missing);
    assert_eq!(small.similarity(small.symbols(), &[1], job).unwrap_err(), missing);
    assert_eq!(small.similarity(small.symbols(), &[0], job), Ok(vec![1.0, 1.0]));
    assert_eq!(small.similarity(large.symbols(), &[0], job), Err(Error::Width { expected: 2 }));
}

#[test]
fn searches_that_cannot_be_compared_or_tested() {
    let job = &Job::serial();
    let lagged = search(&[1, 2, 0, 0, 1, 2], 3, Rule::Lagged(None));
    assert_eq!(timing_test(&lagged, job), Err(Error::UnboundedLags));
    let placed = Placed { search: &lagged, meters: &[0, usize::MAX], edges: &[0, 1, 2, 3] };
    let kept = without_overlap(&[placed], &[(0, 0)], Overlap::Jaccard, 0.5, job);
    assert!(matches!(kept, Err(Error::Argument { name: "meters", .. })));
    assert_eq!(Symbols::new(vec![64], 1).unwrap_err(), Error::Symbol(64));
}
