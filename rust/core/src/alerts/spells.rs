//! A leak that runs on and off at one rate, as a toilet does whose valve sticks.
//!
//! It need never last a whole day. Its rate shows in the nights on which it runs, when nothing is on
//! top of it. The spells at that rate or more around those nights are then one stretch.

use std::ops::Range;

use super::meter::Meter;
use super::{DAY_HOURS, Kind, Stretch};
use crate::gappy::median;
use crate::mask::Mask;

/// Of the register, in an hour. Ordinary use equals a smaller leak too often.
const FEWEST_STEPS: f64 = 5.0;
/// The share by which two rates may differ, and still be one valve's.
const SAME_RATE: f64 = 0.15;
/// One rate must come back in so many nights, so close together. Sleepless nights differ.
const FEWEST_NIGHTS: usize = 3;
const MOST_NIGHTS_APART: usize = 5;
/// In hours. Washing machines and sprinklers are done sooner.
const SHORTEST_SPELL: usize = 4;
/// A leak that has paused for no longer is still going on.
const PAUSE_HOURS: usize = 36;
/// Of the time. A sprinkler runs at one rate each night too, but for less.
const LEAST_SHARE_ON: f64 = 0.35;
/// With a larger share of the hours in one spell, that is the leak, and the others are ordinary use.
const MOST_IN_ONE_SPELL: f64 = 0.6;

/// A night in which the water never stopped.
struct Night {
    column: usize,
    lowest: f64,
}

/// Takes an hourly grid.
pub(super) fn find(meter: &Meter) -> Vec<Stretch> {
    let nights: Vec<Night> =
        meter.days.nights.iter().filter_map(|night| running(meter, night)).collect();
    let mut found = Vec::new();
    let mut end = 0;
    for (index, night) in nights.iter().enumerate() {
        if night.column < end {
            continue;
        }
        let Some(rate) = rate_that_comes_back(&nights[index..]) else { continue };
        let Some(spells) = chain_around(meter, night.column, rate) else { continue };
        end = spells[spells.len() - 1].end;
        found.extend(as_leak(meter, &spells, rate));
    }
    found
}

fn running(meter: &Meter, night: &Range<usize>) -> Option<Night> {
    let rates = &meter.all_rates[night.clone()];
    let is_running = |&rate: &f64| rate > 0.0 && rate >= FEWEST_STEPS * meter.step;
    (rates.iter().all(is_running) && meter.is_exact.count_in(night.clone()) > 0).then(|| Night {
        column: night.start,
        lowest: rates.iter().copied().fold(f64::INFINITY, f64::min),
    })
}

/// The first night's lowest flow, if it comes back on some of the next.
fn rate_that_comes_back(nights: &[Night]) -> Option<f64> {
    let first = &nights[0];
    let reach = first.column + DAY_HOURS * MOST_NIGHTS_APART * (FEWEST_NIGHTS - 1);
    let soon = nights.iter().take_while(|night| night.column < reach).map(|night| night.lowest);
    let alike: Vec<f64> = soon.filter(|&lowest| is_same(lowest, first.lowest)).collect();
    (alike.len() >= FEWEST_NIGHTS).then(|| median(&alike))
}

#[inline(always)]
fn is_same(rate: f64, wanted: f64) -> bool {
    (rate - wanted).abs() <= SAME_RATE * wanted
}

/// The spells at a rate or more that follow each other closely, one of which holds a column.
fn chain_around(meter: &Meter, column: usize, rate: f64) -> Option<Vec<Range<usize>>> {
    let is_on = Mask::of(&meter.all_rates, meter.level, |own| own >= (1.0 - SAME_RATE) * rate);
    let is_flat = Mask::of_pairs(&meter.all_rates, &meter.exact, meter.level, |own, exact: f64| {
        is_same(own, rate) & !exact.is_nan()
    });
    // Ordinary use is as high at times, but seldom comes down to just that rate.
    let spells: Vec<Range<usize>> = is_on
        .long_runs(true, SHORTEST_SPELL)
        .filter(|spell| is_flat.count_in(spell.clone()) > 0)
        .collect();
    let follows = |earlier: &Range<usize>, later: &Range<usize>| {
        let pause = earlier.end..later.start;
        (pause.len() / 2).max(meter.is_exact.count_in(pause)) <= PAUSE_HOURS
    };
    let mut chains = spells.chunk_by(follows);
    let chain = chains.find(|chain| chain.iter().any(|spell| spell.contains(&column)))?;
    // A chain begins and ends with a spell that is plainly the leak.
    let is_plain = |spell: &Range<usize>| {
        2 * is_flat.count_in(spell.clone()) >= spell.len().min(2 * SHORTEST_SPELL)
    };
    let first = chain.iter().position(is_plain)?;
    let last = chain.iter().rposition(is_plain)?;
    Some(chain[first..=last].to_vec())
}

fn as_leak(meter: &Meter, spells: &[Range<usize>], rate: f64) -> Option<Stretch> {
    let hours_on = spells.iter().map(Range::len).sum::<usize>() as f64;
    if spells.iter().any(|spell| spell.len() as f64 > MOST_IN_ONE_SPELL * hours_on) {
        return None;
    }
    // An hour that was not read by itself holds its part of the leak.
    let pauses = spells.windows(2).flat_map(|pair| pair[0].end..pair[1].start);
    let unread = pauses.filter(|&column| !meter.is_exact.get(column));
    let estimates = unread.map(|column| meter.all_rates[column]).filter(|own| !own.is_nan());
    let parts = estimates.map(|own| (own - meter.usual_rate()).clamp(0.0, rate));
    let volume = rate * hours_on + parts.sum::<f64>();

    let columns = spells[0].start..spells[spells.len() - 1].end;
    let ongoing = meter.hours_since(columns.end) <= PAUSE_HOURS as f64;
    (volume >= LEAST_SHARE_ON * rate * columns.len() as f64).then(|| Stretch {
        rate,
        volume,
        n_spells: spells.len(),
        ..Stretch::new(Kind::Leak, columns, ongoing)
    })
}
