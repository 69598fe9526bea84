//! The vectorised parts, held to plain loops in `f64` on meters with ties, zeros and gaps.

use rand::RngExt;

use super::Settings;
use super::averages::{median, medians_of_nine, running_medians};
use super::course::Course;
use super::evidence::Kind;
use super::members::Poll;
use super::scan::{Scan, Spread};
use super::window::{Direction, Scale, Window};
use crate::Job;
use crate::job::task_rng;

/// Whole litres with absences and single gaps. Every third meter also lacks whole weeks.
fn meter(number: usize, n_columns: usize) -> Vec<f64> {
    let mut rng = task_rng(7, number);
    let mut rates: Vec<f64> = (0..n_columns).map(|_| f64::from(rng.random_range(5..12))).collect();
    let away = rng.random_range(0..n_columns - 6);
    rates[away..away + 6].fill(0.0);
    for _ in 0..4 {
        rates[rng.random_range(0..n_columns)] = f64::NAN;
    }
    if number.is_multiple_of(3) {
        let first = rng.random_range(0..n_columns - 20);
        rates[first..first + 20].fill(f64::NAN);
    }
    rates
}

fn same(one: f32, other: f32) -> bool {
    one == other || (one.is_nan() && other.is_nan())
}

#[test]
fn medians_are_those_of_sorting() {
    for job in Job::at_each_simd_level() {
        for number in 0..6 {
            let values: Vec<f32> = meter(number, 100).iter().map(|&rate| rate as f32).collect();
            for length in [1, 5, 16, 17, 57] {
                let medians = running_medians(&values, length, &job);
                assert_eq!(medians.len(), values.len() + 1 - length);
                for (stretch, fast) in values.windows(length).zip(medians) {
                    assert!(same(fast, median(stretch.iter().copied(), &mut Vec::new())));
                }
            }
            for (column, fast) in medians_of_nine(&values, 7, &job).into_iter().enumerate() {
                let at = |week: usize| values.get((column + 105 - 28 + 7 * week) % 105);
                let nine = (0..9)
                    .map(|week| at(week).copied().filter(|value| !value.is_nan()).unwrap_or(0.0));
                assert!(same(fast, median(nine, &mut Vec::new())));
            }
        }
    }
}

/// One meter's evidence by the place on its ring, with `None` for a window that has none.
fn evidence(
    course: &Course,
    weeks: &[usize],
    kind: Kind,
    length: usize,
    sign: f64,
) -> Vec<Option<f64>> {
    let columns: Vec<usize> = weeks.iter().flat_map(|week| 7 * week..7 * week + 7).collect();
    let ring = columns.len();
    let residual = |place: usize| {
        course
            .residuals
            .get(columns[place % ring])
            .map(|&own| f64::from(own))
            .filter(|own| !own.is_nan())
    };
    let follows = |place: usize| columns[place % ring] == columns[(place + ring - 1) % ring] + 1;
    let is_usable = |start: usize| {
        (start..start + length).filter_map(residual).count() as f64 >= 0.66 * length as f64
    };
    let is_long = course.scale() == Scale::Long;
    let is_framed = |start: usize| {
        let are_known = residual(start + ring - 1).is_some() && residual(start + length).is_some();
        are_known && follows(start) && follows(start + length)
    };
    let starts: Vec<usize> = (0..ring)
        .filter(|&start| is_usable(start) && (kind != Kind::Sharp || is_long || is_framed(start)))
        .collect();
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let sums = |value: &dyn Fn(usize) -> Option<f64>, starts: &[usize]| -> (f64, Vec<f64>) {
        let usual = mean(&(0..ring).filter_map(value).collect::<Vec<_>>());
        let sum = |&start: &usize| {
            (start..start + length).map(|place| value(place).unwrap_or(usual)).sum()
        };
        (usual * length as f64, starts.iter().map(sum).collect())
    };

    let mut ratios = vec![0.0; starts.len()];
    if kind == Kind::Broad {
        let (usual, own) = sums(&residual, &starts);
        let spread = mean(&own.iter().map(|sum| (sum - usual).powi(2)).collect::<Vec<_>>()).sqrt();
        ratios =
            own.iter().map(|sum| (0.8 * sign * (sum - usual) / spread.max(0.03)).exp()).collect();
    }
    for size in [0.15, 0.35, 0.7, 1.4, 3.0].into_iter().filter(|_| kind != Kind::Broad) {
        let log_ratio = |place: usize| {
            let shift = f64::from(course.floors[place % 7]).max(sign * size);
            let density =
                |left: f64| -2.5 * (1.0 + (left / f64::from(course.noise)).powi(2) / 4.0).ln();
            residual(place).map(|own| density(own - shift) - density(own))
        };
        let usable: Vec<usize> = (0..ring).filter(|&start| is_usable(start)).collect();
        let (usual, all) = sums(&log_ratio, &usable);
        let best = all.into_iter().fold(usual, f64::max);
        if size > 0.15 && best < -5.0 {
            continue;
        }
        let ordinary = |place: usize| 1.0 / (1.0 + 1.5 * log_ratio(place).unwrap().min(14.0).exp());
        let ratio = |(&start, sum): (&usize, f64)| {
            let step = |outside: usize, inside: usize, later: usize| {
                let is_seen =
                    follows(later) && residual(outside).is_some() && residual(inside).is_some();
                if is_seen { ordinary(outside) * (1.0 - ordinary(inside)) } else { 0.0 }
            };
            let stop = start + length;
            let lasting = |first: usize| {
                1.0 / (1.0
                    + 1.5
                        * (first..first + 4)
                            .map(|place| log_ratio(place).unwrap_or(usual / length as f64))
                            .sum::<f64>()
                            .min(14.0)
                            .exp())
            };
            let opens = || {
                step(start + ring - 1, start, start)
                    * lasting(start + ring - 4)
                    * (1.0 - lasting(start))
            };
            let closes = || step(stop, stop - 1, stop) * lasting(stop) * (1.0 - lasting(stop - 4));
            let edges = match kind {
                Kind::Sharp if is_long => opens() + closes(),
                Kind::Sharp => ordinary(start + ring - 1) * ordinary(stop),
                _ => 1.0,
            };
            (sum * 14.0 / best.max(14.0)).max(-30.0).exp() * edges
        };
        let own: Vec<f64> = starts.iter().zip(sums(&log_ratio, &starts).1).map(ratio).collect();
        let scale = mean(&own).max(1.0);
        ratios.iter_mut().zip(own).for_each(|(sum, ratio)| *sum += ratio / scale);
    }
    let mut by_place = vec![None; ring];
    for (&start, ratio) in starts.iter().zip(&ratios) {
        by_place[start] = Some(ratio / mean(&ratios));
    }
    by_place
}

/// One meter's part of a window's score.
fn term(course: &Course, window: Window, spread: Spread) -> f64 {
    let by_week = course.residuals.chunks(7).enumerate();
    let weeks: Vec<usize> = by_week
        .filter(|(_, week)| week.iter().any(|own| !own.is_nan()))
        .map(|(week, _)| week)
        .collect();
    let n_left_out = window.columns().filter(|column| !weeks.contains(&(column / 7))).count();
    let Some(week) = weeks.iter().position(|&week| week == window.start / 7) else { return 0.0 };
    if n_left_out > window.length() / 4 || 2 * window.length() > 7 * weeks.len() {
        return 0.0;
    }
    let all =
        evidence(course, &weeks, spread.kind, window.length(), f64::from(window.direction.sign()));
    let Some(own) = all[7 * week + window.start % 7] else { return 0.0 };
    let at_phase = all.iter().skip(window.start % 7).step_by(7);
    let usual = at_phase.map(|other| other.unwrap_or(1.0)).sum::<f64>() / weeks.len() as f64;
    let share = f64::from(spread.share);
    ((1.0 - share + share * own) / (1.0 - share + share * f64::from(spread.allowance) * usual)).ln()
}

#[test]
fn scans_and_polls_score_as_plain_loops_do() {
    let settings = Settings::DAILY;
    let jobs = Job::at_each_simd_level();
    for (n_columns, start, length) in [(75, 30, 1), (91, 33, 5), (96, 40, 14), (120, 35, 32)] {
        let mut meters: Vec<Vec<f64>> = (0..70).map(|number| meter(number, n_columns)).collect();
        meters[..20].iter_mut().for_each(|rates| {
            rates[start..start + length].iter_mut().for_each(|rate| *rate /= 4.0)
        });
        let scale = Scale::of(length, settings.short);
        let short: Vec<Course> =
            meters.iter().map(|rates| Course::of(rates, &settings, &jobs[0])).collect();
        let courses = if scale == Scale::Long {
            short.iter().map(Course::on_long_scale).collect()
        } else {
            short
        };
        let scans: Vec<Scan> =
            jobs.iter().map(|job| Scan::of(&courses, scale, &settings, job).unwrap()).collect();
        for direction in Direction::BOTH {
            let window = Window { start, stop: start + length, direction };
            for (number, spread) in Spread::all(courses.len()).enumerate() {
                let plain: f64 = courses.iter().map(|course| term(course, window, spread)).sum();
                for scan in &scans {
                    let fast = f64::from(scan.score(window, number));
                    assert!((fast - plain).abs() < 0.02, "{window:?} {spread:?}: {fast} {plain}");
                }
            }
        }

        // Away from gaps a poll has no doubts, and repeats the scan.
        let whole: Vec<Course> = courses
            .into_iter()
            .enumerate()
            .filter(|(number, _)| number % 3 > 0)
            .map(|(_, own)| own)
            .collect();
        let window = Window { start, stop: start + length, direction: Direction::Fall };
        let sum = |spread: Spread| whole.iter().map(|course| term(course, window, spread)).sum();
        let plain = Spread::all(whole.len()).map(sum).fold(0.0, f64::max);
        for job in &jobs {
            let fast = f64::from(Poll::of(&whole, window, &settings, job).unwrap().score(job));
            assert!(plain > 3.0 && (fast - plain).abs() < 0.02, "{window:?}: {fast} {plain}");
        }
    }
}
