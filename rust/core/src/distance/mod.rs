//! Dynamic time warping (DTW): the root of the summed squared differences along the best
//! alignment of two series, as tslearn defines it.

pub(crate) mod barycenter;
pub(crate) mod euclidean;
mod matrix;
pub(crate) mod pack;
mod pair;
pub(crate) mod warp;

pub use barycenter::{Convergence, barycenter};
pub use matrix::{Shape, dtw_matrix, dtw_matrix_into};
pub use pair::{dtw, dtw_path};
pub use warp::Radius;
