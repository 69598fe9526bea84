//! `aquamotif._core`: converts arrays and errors, and runs jobs. The algorithms are in the core crate.

mod arrays;
mod cluster;
mod events;
mod metrics;
mod patterns;
mod readings;
mod runner;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::cluster::{assign, dba_kmeans, distances, kmeans};
    #[pymodule_export]
    use crate::events::shared_events;
    #[pymodule_export]
    use crate::metrics::{barycenter, check_finite, dispersion, dtw, dtw_matrix, silhouettes};
    #[pymodule_export]
    use crate::patterns::{Search, coherence, without_overlap};
    #[pymodule_export]
    use crate::readings::{Ledger, StampCodes, like_averages, slot_sums, tally};
}
