//! k-means under Euclidean and DTW distance, and the step that it shares with self-organising maps.

mod dba_kmeans;
mod few_rows;
mod kmeans;
mod nearest;
mod seeding;

pub use dba_kmeans::dba_kmeans;
pub use kmeans::{Clustering, Start, kmeans};
pub use nearest::{Assignment, Tally, assign, distances, distances_into};
