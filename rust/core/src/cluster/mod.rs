//! k-means under Euclidean and DTW distance, the step that it shares with self-organising maps,
//! trees, and the weights of a graph.

mod bounds;
mod dba_kmeans;
mod few_rows;
mod graph;
mod kmeans;
mod linkage;
mod nearest;
mod seeding;

pub use dba_kmeans::dba_kmeans;
pub use graph::{log_weights_into, neighbour_distances};
pub use kmeans::{Clustering, Start, kmeans};
pub use linkage::{Linkage, Merge, needs_matrix, pair_distances, tree_of_distances, tree_of_rows};
pub use nearest::{Assignment, Points, Tally, assign, distances, distances_into};
