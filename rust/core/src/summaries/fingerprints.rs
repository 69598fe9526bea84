//! Checksums of each meter's series. Saved summaries hold them, so their definitions never change.

use fearless_simd::dispatch;
use twox_hash::XxHash3_64;

use super::{Block, Row};
use crate::gappy::Total;
use crate::{Job, Result};

/// What a gap counts as, since the bits of a NaN differ between processors.
const GAP: f64 = -1.0;
/// Series with fewer changes can be equal by accident, as idle meters are.
const FEWEST_CHANGES: usize = 10;

/// What tells one meter's series from another, and from itself after a change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fingerprint {
    /// Of its volumes.
    pub mean: f64,
    /// Their CRC-32, if they are busy enough for a copy to be no accident.
    pub of_volumes: Option<u32>,
    /// The low bits of their XXH3, seeded with that of their flags.
    pub with_flags: u32,
}

/// The fingerprint of each row.
pub fn fingerprints(block: Block, job: &Job) -> Result<Vec<Fingerprint>> {
    let without_estimates = XxHash3_64::oneshot(&vec![0; block.width()]);
    let of_flags = |flags: &[bool]| {
        XxHash3_64::oneshot(&Vec::from_iter(flags.iter().map(|&flag| u8::from(flag))))
    };
    block.map(job, |Row { volumes, estimated, .. }| {
        let mut cells = vec![[0; 8]; volumes.len()];
        dispatch!(job.level(), _simd => for (cell, &volume) in cells.iter_mut().zip(volumes) {
            *cell = if volume.is_nan() { GAP } else { volume }.to_le_bytes();
        });
        let bytes = cells.as_flattened();
        let mut changes = volumes.windows(2).filter(|pair| (pair[0] - pair[1]).abs() > 0.0);
        let is_busy = changes.nth(FEWEST_CHANGES - 1).is_some();
        let seed = estimated.map_or(without_estimates, of_flags);
        Fingerprint {
            mean: Total::of(volumes, job.level()).mean(),
            of_volumes: is_busy.then(|| crc32fast::hash(bytes)),
            with_flags: XxHash3_64::oneshot_with_seed(seed, bytes) as u32,
        }
    })
}
