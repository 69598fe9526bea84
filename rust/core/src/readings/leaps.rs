//! A lone volume far above all others: the water of a silent time, a burst, or another meter.

use super::events::{EventKind, Events};
use super::series::Reading;
use super::span::{MOST_FAULTS, Span, highest};
use super::{DAY, HOUR};

/// Water that is made up for is more than so many times the meter's highest ordinary rate.
const CONSPICUOUS: f64 = 3.0;
/// It is within this factor of what the meter usually passes in the time, since seasons differ.
const AS_USUAL: f64 = 2.5;
/// With fewer ordinary volumes, nothing is known to be unusual.
const LEAST_ORDINARY: usize = 8;

/// Past so many times its highest ordinary rate, a meter may have been replaced.
const BEYOND: f64 = 50.0;
/// A pipe can pass so many times the highest hour of a home, which seldom has a tap fully open.
const SPARE_CAPACITY: f64 = 500.0;
/// A meter whose highest rate is within so many times its mean has no such capacity to spare.
const EVEN: f64 = 4.0;
/// No service pipe passes more litres in a second. This is 40 cubic metres an hour.
const MOST_LITRES: f64 = 40_000.0 / HOUR as f64;
/// A dial that is higher by so many seconds of use, and by so many times the usual for its own
/// span, has counted somewhere else. Bursts are found long before.
const YEARS_OF_USE: f64 = (300 * DAY) as f64;
const TIMES_THE_USUAL: f64 = 20.0;
/// A meter that is all but idle has no use to compare with, so its own smallest step counts too.
const MANY_STEPS: f64 = 50.0;
/// A first rise from 0 of more than so many times the ordinary rate is the count so far.
const FROM_ZERO: f64 = 5.0;

/// Finds the spans that hold the water of the silent seconds before them.
pub(super) fn catching_up(spans: &[Span], silences: &[i64], step: i64) -> Vec<usize> {
    let is_ordinary = |&index: &usize| silences[index] == 0 && spans[index].volume > 0.0;
    let ordinary = || (0..spans.len()).filter(is_ordinary);
    if ordinary().nth(LEAST_ORDINARY).is_none() {
        return Vec::new();
    }
    let top = highest(ordinary().map(|index| (index, spans[index].rate(step))))[MOST_FAULTS].1;
    let is_conspicuous =
        |&index: &usize| silences[index] > 0 && spans[index].rate(step) > CONSPICUOUS * top;
    let mut found: Vec<usize> = (0..spans.len()).filter(is_conspicuous).collect();
    if found.is_empty() {
        return found;
    }
    let mut is_usual = vec![true; spans.len()];
    for &index in &found {
        let since = spans[index].start - silences[index];
        let first = spans[..index].partition_point(|span| span.start < since);
        is_usual[first..=index].fill(false);
    }
    let usual = mean_rate(spans, |index| is_usual[index]);
    found.retain(|&index| {
        let due = usual * (silences[index] + spans[index].seconds()) as f64;
        (due / AS_USUAL..due * AS_USUAL).contains(&spans[index].volume)
    });
    found
}

/// The volume a second over some of the spans.
fn mean_rate(spans: &[Span], is_chosen: impl Fn(usize) -> bool) -> f64 {
    let chosen = || {
        (0..spans.len()).filter(|&at| is_chosen(at) && spans[at].volume >= 0.0).map(|at| &spans[at])
    };
    chosen().map(|span| span.volume).sum::<f64>()
        / chosen().map(Span::seconds).sum::<i64>().max(1) as f64
}

/// Shares a rise among the time for which the register stood still before it, if it is that water.
pub(super) fn thaw(spans: &mut [Span], step: i64, events: &mut Events) {
    let mut still = 0;
    let silence_before = |span: &Span| {
        let before = still;
        still = if span.volume == 0.0 && !span.estimated { still + span.seconds() } else { 0 };
        before
    };
    let silences: Vec<i64> = spans.iter().map(silence_before).collect();
    for index in catching_up(spans, &silences, step) {
        let Span { start, end, volume, .. } = spans[index];
        let since = start - silences[index];
        let first = spans[..index].partition_point(|span| span.start < since);
        for span in &mut spans[first..=index] {
            span.volume = volume * span.seconds() as f64 / (end - since) as f64;
            span.estimated = true;
        }
        events.add(EventKind::Frozen, since, end, index - first, volume);
    }
}

/// What a register's rises are like, apart from a few leaps.
struct Ordinary {
    highest_rate: f64,
    mean_rate: f64,
    smallest_rise: f64,
    n_rises: usize,
}

impl Ordinary {
    /// Whether a rise is more than a burst could be. `litres` are those in one unit, if known.
    fn is_no_water(&self, span: &Span, step: i64, litres: Option<f64>) -> bool {
        let impossible = match litres {
            Some(litres) => MOST_LITRES / litres,
            None if span.seconds() <= DAY && self.highest_rate < EVEN * self.mean_rate => 0.0,
            None => SPARE_CAPACITY * self.highest_rate,
        };
        let is_too_fast = span.rate(step) > impossible.max(BEYOND * self.highest_rate);
        let seconds_of_use = YEARS_OF_USE + TIMES_THE_USUAL * span.seconds() as f64;
        let is_too_much = span.volume > self.mean_rate * seconds_of_use
            && span.volume > BEYOND * self.highest_rate * step as f64;
        self.n_rises >= MOST_FAULTS
            && span.volume > MANY_STEPS * self.smallest_rise
            && (is_too_fast || is_too_much)
    }

    fn is_count_so_far(&self, span: &Span, step: i64) -> bool {
        span.rate(step) > FROM_ZERO * self.highest_rate
            && span.volume > MANY_STEPS * self.smallest_rise
    }
}

/// Removes a lone rise by which the register must have been replaced, or have shown 0 until it was
/// first read. A leak lasts, and so has rises like it beside it.
pub(super) fn drop_leaps(
    readings: &[Reading],
    spans: &mut [Span],
    step: i64,
    litres: Option<f64>,
    events: &mut Events,
) {
    let rises = || spans.iter().enumerate().filter(|(_, span)| span.volume > 0.0);
    let top = highest(rises().map(|(index, span)| (index, span.rate(step))));
    let n_rises = rises().count();
    let smallest_rise = rises().map(|(_, span)| span.volume).fold(f64::INFINITY, f64::min);
    let is_among = |leaps: &[(usize, f64)], index: usize| leaps.iter().any(|leap| leap.0 == index);
    let mean_rate = mean_rate(spans, |index| {
        top[MOST_FAULTS].1 == 0.0 || !is_among(&top[..MOST_FAULTS], index)
    });
    let are_leaps = |count: usize| {
        let ordinary = Ordinary {
            highest_rate: top[count].1,
            mean_rate,
            smallest_rise,
            n_rises: n_rises - count,
        };
        top[..count].iter().all(|&(index, _)| {
            let is_lone = top[..count].iter().all(|other| other.0.abs_diff(index) != 1);
            let is_first =
                readings[index].value == 0.0 && ordinary.is_count_so_far(&spans[index], step);
            is_lone && (is_first || ordinary.is_no_water(&spans[index], step, litres))
        })
    };
    let most = MOST_FAULTS.min(n_rises.saturating_sub(1));
    let Some(count) = (1..=most).rev().find(|&count| are_leaps(count)) else { return };
    for &(index, _) in &top[..count] {
        let Span { start, end, volume, .. } = spans[index];
        let n_zeros =
            readings[..=index].iter().rev().take_while(|reading| reading.value == 0.0).count();
        let first = index + 1 - n_zeros.max(1);
        if n_zeros == 0 {
            events.add(EventKind::Swap, start, end, 1, volume);
        } else {
            events.add(EventKind::Offline, spans[first].start, start, n_zeros, volume);
        }
        spans[first..=index].iter_mut().for_each(|span| span.volume = f64::NAN);
    }
}
