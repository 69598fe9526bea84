//! How much each member used, and how much it would have.
//!
//! Expected use is the meter's mean at the same phase of the cycle, before and after the event and
//! outside its other events. Within a longer event it comes from that event alone.

use super::course::reach;
use super::pieces::Find;
use super::window::Direction;
use super::{Event, FEWEST_MEMBERS, Member, Settings, Usage};
use crate::{Job, Result};

/// A meter whose volume moved by a smaller share is no member, however steady it is.
const LEAST_CHANGE: f64 = 0.05;
/// Rates around the event are capped at twice this quantile, so that one burst is not expected.
const HIGH_QUANTILE: f64 = 0.9;
const MEMBERS_PER_TASK: usize = 1024;

pub(super) fn measure(
    usage: &Usage,
    settings: &Settings,
    found: &[Find],
    job: &Job,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for find in found {
        let members =
            job.uncounted().map_ranges(find.members.len(), MEMBERS_PER_TASK, |places| {
                let amounts = find.members[places]
                    .iter()
                    .map(|&meter| member(usage, settings, found, find, meter));
                Ok(amounts.filter(|member| has_changed(member, find.window.direction)).collect())
            })?;
        if members.len() >= FEWEST_MEMBERS {
            events.push(Event { columns: find.window.columns(), members, p_value: find.p_value });
        }
    }
    Ok(events)
}

fn has_changed(member: &Member, direction: Direction) -> bool {
    match direction {
        Direction::Fall => member.used < (1.0 - LEAST_CHANGE) * member.expected,
        Direction::Rise => member.used > (1.0 + LEAST_CHANGE) * member.expected,
    }
}

fn member(usage: &Usage, settings: &Settings, found: &[Find], find: &Find, meter: usize) -> Member {
    let rates = usage.row(meter);
    let window = find.window;
    let others: Vec<&Find> =
        found.iter().filter(|other| other.window != window && other.has(meter)).collect();
    let is_alike = |&column: &usize| {
        let in_same_state = |other: &&Find| {
            other.window.columns().contains(&column) == other.window.encloses(window)
        };
        !rates[column].is_nan() && others.iter().all(in_same_state)
    };
    let n_each_side = window.length().max(reach(settings)).max(2 * settings.cycle);
    // After a slow return, use is not yet what it would have been.
    let returns_slowly = find.outline.begins_at_once
        && !find.outline.ends_at_once
        && window.length() > settings.short;
    let mut around: Vec<usize> =
        (0..window.start).rev().filter(is_alike).take(n_each_side).collect();
    if !returns_slowly || around.len() < reach(settings) {
        around.extend((window.stop..rates.len()).filter(is_alike).take(n_each_side));
    }
    let usual = means_by_phase(rates, &around, settings.cycle);

    let mut member = Member { meter, used: 0.0, expected: 0.0 };
    for column in window.columns() {
        let expected = usual[column % settings.cycle];
        if !rates[column].is_nan() && !expected.is_nan() {
            member.used += rates[column] * usage.durations[column];
            member.expected += expected * usage.durations[column];
        }
    }
    member
}

/// The capped mean of some columns at each phase, which is NaN if none is at that phase.
fn means_by_phase(rates: &[f64], columns: &[usize], cycle: usize) -> Vec<f64> {
    let mut in_use: Vec<f64> =
        columns.iter().map(|&column| rates[column]).filter(|&rate| rate > 0.0).collect();
    let rank = (HIGH_QUANTILE * in_use.len() as f64) as usize;
    let cap = if in_use.is_empty() {
        0.0
    } else {
        2.0 * *in_use.select_nth_unstable_by(rank, f64::total_cmp).1
    };
    let mut sums = vec![0.0; cycle];
    let mut counts = vec![0.0; cycle];
    for &column in columns {
        sums[column % cycle] += rates[column].min(cap);
        counts[column % cycle] += 1.0;
    }
    sums.iter().zip(counts).map(|(sum, count)| sum / count).collect()
}
