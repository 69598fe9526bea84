//! What all meters do together in a small way, as with the weather.
//!
//! Among thousands of meters a shift of a few percent is significant, and those whose own noise
//! went the same way would be taken for an event's members. So small common shifts are taken out.
//! Large ones stay, and are events of nearly everyone.

use super::averages::median;
use super::course::Course;
use super::window::Window;

/// A common shift up to this is taken out, and one from the next on is an event.
const SMALL_SHIFT: f32 = 0.04;
const LARGE_SHIFT: f32 = 0.07;
/// Most meters moved if those that did lead by this share, and by so many standard deviations of a
/// fair coin. The members that a poll misses make a smaller lead.
const LEAST_LEAD: f32 = 0.25;
const LEAD_BEYOND_CHANCE: f32 = 3.5;
/// The median of so many meters is that of all.
const MOST_ASKED: usize = 4000;
/// With so many meters, half of the caution is needed that a city needs.
const METERS_OF_HALF_CAUTION: f32 = 300.0;

/// From 0 for a few meters, among which small things are never significant, to 1 for a city.
pub(super) fn caution(n_meters: usize) -> f32 {
    let ratio = n_meters as f32 / METERS_OF_HALF_CAUTION;
    ratio * ratio / (1.0 + ratio * ratio)
}

/// The part of each column's common shift that is to be taken out.
pub(super) fn small_shifts(courses: &[Course]) -> Vec<f32> {
    let asked: Vec<&Course> = courses.iter().step_by(courses.len().div_ceil(MOST_ASKED)).collect();
    let mut scratch = Vec::new();
    let small_part = |column: usize| {
        let shift = median(asked.iter().map(|course| course.residuals[column]), &mut scratch);
        let smallness = ((LARGE_SHIFT - shift.abs()) / (LARGE_SHIFT - SMALL_SHIFT)).clamp(0.0, 1.0);
        if shift.is_nan() { 0.0 } else { shift * smallness * caution(courses.len()) }
    };
    (0..courses[0].residuals.len()).map(small_part).collect()
}

/// If most meters moved with the members, adds all that moved by half of the median or more.
pub(super) fn with_nearly_everyone(
    courses: &[Course],
    window: Window,
    members: Vec<usize>,
) -> Vec<usize> {
    let mut scratch = Vec::new();
    let mut own_move = |meter: usize| {
        window.direction.sign()
            * median(courses[meter].residuals[window.columns()].iter().copied(), &mut scratch)
    };
    let is_member = |meter: &usize| members.binary_search(meter).is_ok();
    let asked = (0..courses.len()).step_by(courses.len().div_ceil(MOST_ASKED));
    let moves: Vec<f32> = asked.clone().map(&mut own_move).collect();
    let others = || asked.clone().zip(&moves).filter(|(meter, _)| !is_member(meter));
    let n_with = others().filter(|(_, own)| **own > 0.0).count() as f32;
    let n_known = others().filter(|(_, own)| !own.is_nan()).count() as f32;
    let lead = n_with - others().filter(|(_, own)| **own < 0.0).count() as f32;
    let shift = median(moves.iter().copied(), &mut Vec::new());
    if lead <= (LEAST_LEAD * n_known).max(LEAD_BEYOND_CHANCE * n_known.sqrt())
        || shift < SMALL_SHIFT
    {
        return members;
    }
    (0..courses.len()).filter(|meter| is_member(meter) || own_move(*meter) >= shift / 2.0).collect()
}
