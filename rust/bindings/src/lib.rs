//! `aquamotif._core`: converts arrays and errors, and runs jobs. The algorithms are in the core crate.

mod alerts;
mod arrays;
mod cells;
mod cluster;
mod events;
mod metrics;
mod patterns;
mod readings;
mod runner;
mod summaries;
mod workbook;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::alerts::alerts;
    #[pymodule_export]
    use crate::cells::{code_counts, distinct_integers, distinct_texts, look_up, plain_numbers};
    #[pymodule_export]
    use crate::cluster::{
        assign, dba_kmeans, distances, kmeans, log_weights, needs_matrix, neighbour_distances,
        pair_distances, tree_of_distances, tree_of_rows,
    };
    #[pymodule_export]
    use crate::events::shared_events;
    #[pymodule_export]
    use crate::metrics::{barycenter, check_finite, dispersion, dtw, dtw_matrix, silhouettes};
    #[pymodule_export]
    use crate::patterns::{Search, coherence, without_overlap};
    #[pymodule_export]
    use crate::readings::{Ledger, StampCodes};
    #[pymodule_export]
    use crate::summaries::{
        certain_repeats, fingerprints, interpolate, like_averages, period_means, resolutions,
        scale_rows, service, slot_sums, statistics, tally,
    };
    #[pymodule_export]
    use crate::workbook::write_workbook;

    #[pymodule_export]
    const LEAST_HOURLY_SHARE: f64 = aquamotif_core::alerts::LEAST_HOURLY_SHARE;
    #[pymodule_export]
    const LEAST_REPEATS: usize = aquamotif_core::summaries::LEAST_REPEATS;
}

/// The system's allocator hands each meter's scratch memory back, and the page faults of taking it
/// again cost more than the work on it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
