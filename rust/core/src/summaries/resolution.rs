//! The step in which a meter's register counts.
//!
//! Readings taken off the hour are shared between hours, so this looks at whole spells of use, from
//! one idle interval to the next. A meter with few spells is judged by its intervals.

use fearless_simd::Level;

use super::Block;
use crate::mask::Mask;
use crate::{Job, Result};

/// The amounts that are looked at, evenly spread over the series.
const N_AMOUNTS: usize = 32;
const FEWEST_SPELLS: usize = 8;
/// Registers count in ones or fives of some power of ten. The largest step that fits is taken.
const STEPS: [f64; 16] =
    [5e3, 1e3, 5e2, 1e2, 50.0, 10.0, 5.0, 1.0, 0.5, 0.1, 5e-2, 1e-2, 5e-3, 1e-3, 5e-4, 1e-4];
/// Of a step. Sums of shared-out volumes are whole only to within this.
const ROUNDING: f64 = 1e-4;
/// Of the amounts. The others may span a gap or a repair.
const LEAST_FITTING_SHARE: f64 = 0.9;

/// Each row's step, or NaN if its volumes show none.
pub fn resolutions(block: Block, job: &Job) -> Result<Vec<f64>> {
    block.map(job, |row| {
        let amounts = some_amounts(row.volumes, job.level());
        let fits = |&step: &f64| {
            let is_whole = |n_steps: &f64| (n_steps - n_steps.round()).abs() < ROUNDING;
            let counts = amounts.iter().map(|amount| amount / step);
            let n_fitting = counts.filter(|&n_steps| n_steps > 0.5).filter(is_whole).count();
            n_fitting as f64 >= LEAST_FITTING_SHARE * N_AMOUNTS as f64
        };
        STEPS.into_iter().find(fits).unwrap_or(f64::NAN)
    })
}

fn some_amounts(volumes: &[f64], level: Level) -> Vec<f64> {
    let in_use = Mask::of(volumes, level, |volume| volume > 0.0);
    let is_idle = |column: usize| volumes.get(column) == Some(&0.0);
    let (starts, stops) = in_use.ends_of_runs();
    let is_whole =
        |&(start, stop): &(usize, usize)| is_idle(start.wrapping_sub(1)) && is_idle(stop);
    let spells: Vec<(usize, usize)> = starts.into_iter().zip(stops).filter(is_whole).collect();
    let spread_over = |count: usize| (0..N_AMOUNTS).map(move |place| count * place / N_AMOUNTS);
    if spells.len() >= FEWEST_SPELLS {
        let chosen = spread_over(spells.len()).map(|place| spells[place]);
        return chosen.map(|(start, stop)| volumes[start..stop].iter().sum()).collect();
    }
    let used: Vec<f64> = volumes.iter().copied().filter(|&volume| volume > 0.0).collect();
    spread_over(used.len()).filter_map(|place| used.get(place).copied()).collect()
}
