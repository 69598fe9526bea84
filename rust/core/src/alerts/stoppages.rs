//! Water that may not be recorded: a meter that stands still or falls silent.

use std::ops::Range;

use super::meter::Meter;
use super::{DAY_HOURS, Kind, Stretch, Thresholds};
use crate::gappy::{Total, count};
use crate::mask::Mask;

/// The share of its days on which a meter in steady use counts. A holiday home's is smaller.
pub(super) const IN_USE: f64 = 0.65;
/// One or two bills that are missing are no silence.
const FEWEST_SILENT_COLUMNS: f64 = 2.5;

/// A home that is often empty is not reported, unless its meter never moves. Half as long counts if
/// it is still so.
pub(super) fn without_flow(meter: &Meter, limits: Thresholds) -> Vec<Stretch> {
    let least_hours = DAY_HOURS as f64 * limits.no_flow_days;
    let in_use = Mask::of(meter.volumes, meter.level, |volume| volume > 0.0);
    let mut peaks = None;
    let mut found = Vec::new();
    for run in meter.long_runs(&in_use, false, least_hours / 2.0) {
        let ongoing = run.end == meter.width();
        let n_zeros = meter.is_known.count_in(run.clone());
        let hours_due = if ongoing { least_hours / 2.0 } else { least_hours };
        if n_zeros > 0 && n_zeros as f64 * meter.days.durations[0] >= hours_due {
            let peaks = peaks.get_or_insert_with(|| meter.peaks(&meter.rates));
            found.extend(standstill(meter, run, peaks));
        }
    }
    found
}

fn standstill(meter: &Meter, run: Range<usize>, peaks: &[f64]) -> Option<Stretch> {
    let days = meter.days.columns.iter().zip(peaks);
    let other_days = days.filter(|(day, _)| !run.contains(&day.start)).map(|(_, &peak)| peak);
    let other_peaks: Vec<f64> = other_days.collect();
    let n_used = count(&other_peaks, |peak| peak > 0.0);
    if (n_used as f64) < IN_USE * count(&other_peaks, |peak| peak >= 0.0) as f64 {
        return None;
    }
    let before = Total::of(&meter.rates[..run.start], meter.level);
    let after = Total::of(&meter.rates[run.end..], meter.level);
    let rate =
        if n_used > 0 { (before.sum + after.sum) / (before.count + after.count) } else { f64::NAN };
    let last = run.clone().rfind(|&column| meter.is_known.get(column))?;
    let columns = meter.is_known.next(run.start, true)..last + 1;
    Some(Stretch {
        rate,
        volume: rate * meter.hours(&columns),
        ..Stretch::new(Kind::NoFlow, columns, run.end == meter.width())
    })
}

/// The time before a meter's first reading is not a gap: it was not yet installed.
pub(super) fn without_data(meter: &Meter, limits: Thresholds) -> Vec<Stretch> {
    if meter.volumes.iter().all(|volume| volume.is_nan()) {
        return vec![Stretch::new(Kind::NoData, 0..meter.width(), true)];
    }
    let least_hours = f64::max(
        DAY_HOURS as f64 * limits.no_data_days,
        FEWEST_SILENT_COLUMNS * meter.days.calendar.column_hours,
    );
    let gaps = meter.long_runs(&meter.is_known, false, least_hours).into_iter();
    let silence =
        |gap: Range<usize>| Stretch::new(Kind::NoData, gap.clone(), gap.end == meter.width());
    gaps.filter(|gap| gap.start > 0).map(silence).collect()
}
