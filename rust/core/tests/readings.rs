//! From stamped values to volumes: each repair on a small meter, and seeded meters against a
//! second-by-second sum.

mod common;

use aquamotif_core::readings::{
    Absent, Clock, EventKind, Kind, Ledger, Placement, Plan, Repeats, StampCodes, place, survey,
};
use aquamotif_core::summaries::{Block, slot_sums};
use aquamotif_core::{Error, Job, Result};
use rand::RngExt;

const HOUR: i64 = 3600;
/// What one more code adds to a stamp of the ledger.
const CODE: i32 = 64;

/// One meter's export, with a stamp code for each of its rows.
struct Export {
    ledger: Ledger,
    times: Vec<i64>,
    folds: Vec<i32>,
    zeros: Vec<i32>,
    stamps_at_end: bool,
    repeats: Repeats,
    absent: Absent,
}

impl Export {
    fn new(times: Vec<i64>, values: &[f64]) -> Self {
        let zeros = vec![0; times.len()];
        let stamps: Vec<i32> = (0..times.len() as i32).map(|code| code * CODE).collect();
        let mut ledger = Ledger::default();
        ledger.add(&zeros, &stamps, values, None).unwrap();
        Self {
            ledger,
            times,
            folds: zeros.clone(),
            zeros,
            stamps_at_end: false,
            repeats: Repeats::Missing,
            absent: Absent::Gap,
        }
    }

    fn at_hours(hours: &[i64], values: &[f64]) -> Self {
        Self::new(hours.iter().map(|hour| hour * HOUR).collect(), values)
    }

    fn hourly(values: &[f64]) -> Self {
        Self::at_hours(&Vec::from_iter(0..values.len() as i64), values)
    }

    fn clock(&self) -> Clock<'_> {
        Clock {
            times: &self.times,
            folds: &self.folds,
            summer: &self.zeros,
            durations: &self.zeros,
            rounding: (0, 0),
        }
    }

    fn on_grid(&self, kind: Kind, edges: &[i64]) -> Result<Placement> {
        let plan = Plan {
            clock: self.clock(),
            edges,
            step: HOUR,
            stamps_at_end: self.stamps_at_end,
            repeats: self.repeats,
            absent: self.absent,
            absent_is_certain: false,
            litres: None,
            midnight: 0,
        };
        place(&self.ledger, &[(0, kind)], &plan, &Job::serial())
    }

    fn on_hours(&self, kind: Kind, n_hours: i64) -> Placement {
        self.on_grid(kind, &Vec::from_iter((0..=n_hours).map(|hour| hour * HOUR))).unwrap()
    }
}

/// The volumes, with -1 for a gap so that they can be compared.
fn volumes(placed: &Placement) -> Vec<f64> {
    placed.volumes.iter().map(|&volume| if volume.is_nan() { -1.0 } else { volume }).collect()
}

fn event_kinds(placed: &Placement) -> Vec<EventKind> {
    placed.events[0].iter().map(|event| event.kind).collect()
}

#[test]
fn a_registers_gap_is_shared_out_and_estimated() {
    let placed =
        Export::at_hours(&[0, 1, 3], &[5200.0, 5230.0, 5270.0]).on_hours(Kind::Register, 3);
    assert_eq!(volumes(&placed), [30.0, 20.0, 20.0]);
    assert_eq!(placed.estimated, [false, true, true]);
}

#[test]
fn each_fault_of_a_register_is_repaired_and_reported() {
    let cases = [
        (EventKind::Glitch, [500, 510, 520, 90_000, 540, 550, 560], [10, 10, 10, 10, 10, 10]),
        (EventKind::Offline, [500, 510, 0, 0, 540, 550, 560], [10, 10, 10, 10, 10, 10]),
        (EventKind::Rollover, [9965, 9975, 9985, 9995, 5, 15, 25], [10, 10, 10, 10, 10, 10]),
        (EventKind::Swap, [5000, 5010, 5020, 5030, 100, 110, 120], [10, 10, 10, -1, 10, 10]),
        (EventKind::Backflow, [500, 510, 520, 518, 530, 540, 550], [10, 10, -1, 10, 10, 10]),
    ];
    for (kind, register, expected) in cases {
        let placed = Export::hourly(&register.map(f64::from)).on_hours(Kind::Register, 6);
        assert_eq!(volumes(&placed), expected.map(f64::from), "{kind:?}");
        assert_eq!(event_kinds(&placed), [kind]);
    }
}

#[test]
fn volumes_that_are_no_water_become_gaps() {
    let placed =
        Export::hourly(&[3.0, 65_535.0, 0.0, -2.0, f64::NAN, 4.0]).on_hours(Kind::Volume, 6);
    assert_eq!(volumes(&placed), [3.0, -1.0, 0.0, -1.0, -1.0, 4.0]);
    assert_eq!(event_kinds(&placed), [EventKind::FaultCode, EventKind::Backflow]);
}

#[test]
fn an_absent_row_means_what_the_plan_says() {
    let mut export = Export::at_hours(&[0, 1, 4], &[2.0, 3.0, 6.0]);
    let cases = [
        (Absent::Gap, [2, 3, -1, -1, 6]),
        (Absent::Zero, [2, 3, 0, 0, 6]),
        (Absent::Carried, [2, 3, 2, 2, 2]),
        (Absent::Held, [2, 1, 1, 1, 6]),
    ];
    for (absent, expected) in cases {
        export.absent = absent;
        assert_eq!(
            volumes(&export.on_hours(Kind::Volume, 5)),
            expected.map(f64::from),
            "{absent:?}"
        );
    }
    let held = export.on_hours(Kind::Flow, 5);
    assert_eq!(volumes(&held), [2, 3, 3, 3, 6].map(|flow| f64::from(3600 * flow)));
    assert_eq!(held.estimated, [false; 5]);
}

#[test]
fn flows_stamped_at_their_end() {
    let mut export = Export::at_hours(&[1, 2, 3], &[1.0, 0.0, 0.5]);
    export.stamps_at_end = true;
    assert_eq!(volumes(&export.on_hours(Kind::Flow, 3)), [3600.0, 0.0, 1800.0]);
}

#[test]
fn repeats_count_once_and_conflicts_follow_the_plan() {
    let mut export = Export::at_hours(&[0, 0, 1, 1, 2], &[4.0, 4.0, 7.0, 2.0, 1.0]);
    for (repeats, expected) in [(Repeats::Missing, -1.0), (Repeats::Sum, 9.0), (Repeats::Last, 2.0)]
    {
        export.repeats = repeats;
        let placed = export.on_hours(Kind::Volume, 3);
        assert_eq!(volumes(&placed), [4.0, expected, 1.0]);
        assert_eq!(event_kinds(&placed), [EventKind::Repeat, EventKind::Conflict]);
    }
}

#[test]
fn the_hour_that_the_clock_shows_twice_keeps_both_readings() {
    let mut export = Export::at_hours(&[0, 1, 1, 3], &[1.0, 2.0, 3.0, 4.0]);
    export.folds = vec![0, 3600, 3600, 0];
    assert_eq!(volumes(&export.on_hours(Kind::Volume, 4)), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn a_register_read_at_any_times_equals_a_sum_by_the_second() {
    const STEP: usize = 50;
    for seed in 0..40 {
        let mut rng = common::rng(seed);
        let (mut times, mut register, mut by_second) = (vec![0], vec![1000.0], Vec::new());
        for rise in common::levels(&mut rng, 30, 0..6) {
            let seconds = rng.random_range(20..3 * STEP);
            by_second.extend(std::iter::repeat_n(f64::from(rise) / seconds as f64, seconds));
            times.push(by_second.len() as i64);
            register.push(register[register.len() - 1] + f64::from(rise));
        }
        // Exports come newest first as well.
        if seed % 2 == 1 {
            times.reverse();
            register.reverse();
        }
        let expected: Vec<f64> = by_second.chunks(STEP).map(|cell| cell.iter().sum()).collect();
        let edges: Vec<i64> = (0..=expected.len()).map(|cell| (cell * STEP) as i64).collect();
        let placed = Export::new(times, &register).on_grid(Kind::Register, &edges).unwrap();
        for (found, expected) in placed.volumes.iter().zip(expected) {
            assert!((found - expected).abs() < 1e-9, "seed {seed}: {found} is not {expected}");
        }
    }
}

#[test]
fn wild_values_never_make_a_negative_or_infinite_volume() {
    const VALUES: [f64; 8] = [0.0, 0.0, 1.0, 7.0, -3.0, 9999.0, 1e30, f64::NAN];
    for seed in 0..3000 {
        let mut rng = common::rng(seed);
        let count = rng.random_range(1..25);
        let hours: Vec<i64> = (0..count).map(|_| rng.random_range(-2..14)).collect();
        let values: Vec<f64> =
            (0..count).map(|_| VALUES[rng.random_range(0..VALUES.len())]).collect();
        let mut export = Export::at_hours(&hours, &values);
        export.absent = [Absent::Gap, Absent::Zero, Absent::Carried, Absent::Held, Absent::Sampled]
            [seed as usize % 5];
        for kind in [Kind::Register, Kind::Counter, Kind::Volume, Kind::Flow] {
            let found = export.on_hours(kind, 12).volumes;
            assert!(found.iter().all(|v| v.is_nan() || (0.0..f64::MAX).contains(v)), "seed {seed}");
        }
    }
}

#[test]
fn a_survey_counts_what_decides_the_reading() {
    let export = Export::at_hours(&[0, 1, 2, 3, 5, 5], &[10.0, 12.0, 11.0, 15.0, 1.0, 2.0]);
    let found = survey(&export.ledger, &[0, 7], &export.clock(), &Job::serial()).unwrap();
    assert_eq!((found[0].n_readings, found[0].n_conflicts), (5, 1));
    assert_eq!((found[0].step, found[0].n_steps, found[0].last), (HOUR, 3, 5 * HOUR));
    assert_eq!((found[0].rises, found[0].falls), (2, 1));
    assert_eq!(found[1].n_readings, 0);
}

#[test]
fn stamps_are_numbered_as_they_first_come() {
    let mut codes = StampCodes::default();
    assert_eq!([(9, 0), (4, 0), (9, 0), (9, 1)].map(|stamp| codes.code(stamp)), [0, 1, 0, 2]);
    assert_eq!(codes.stamps(), [(9, 0), (4, 0), (9, 1)]);
}

#[test]
fn sums_by_slot_equal_a_plain_loop() {
    const WIDTH: usize = 200;
    const N_SLOTS: usize = 5;
    for run in [1, 3, 8, 31] {
        let levels = common::levels(&mut common::rng(run as u64), 3 * WIDTH, -1..3);
        let cells: Vec<f64> = levels
            .iter()
            .map(|&level| if level < 0 { f64::NAN } else { f64::from(level) })
            .collect();
        let slots: Vec<usize> = (0..WIDTH).map(|column| column / run % N_SLOTS).collect();
        let weights: Vec<f64> = (0..WIDTH).map(|column| column as f64).collect();
        let (mut sums, mut seen) = (vec![0.0; 3 * N_SLOTS], vec![0.0; 3 * N_SLOTS]);
        for (place, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_nan()) {
            let target = place / WIDTH * N_SLOTS + slots[place % WIDTH];
            sums[target] += cell;
            seen[target] += weights[place % WIDTH];
        }
        for job in Job::at_each_simd_level() {
            let found = slot_sums(Block::new(&cells, None, WIDTH).unwrap(), &slots, &weights, &job)
                .unwrap();
            assert_eq!((&found.sums, &found.weights), (&sums, &seen));
        }
    }
}

#[test]
fn input_that_cannot_be_placed_is_an_error() {
    let infinite = Ledger::default().add(&[0, 0], &[0, CODE], &[1.0, f64::INFINITY], None);
    assert!(matches!(infinite, Err(Error::Huge { row: 1, .. })));
    let opposed = slot_sums(
        Block::new(&[f64::INFINITY, f64::NEG_INFINITY], None, 2).unwrap(),
        &[0, 0],
        &[1.0; 2],
        &Job::serial(),
    );
    assert!(matches!(opposed, Err(Error::Huge { .. })));

    let export = Export::hourly(&[1.0, 2.0]);
    for edges in [&[][..], &[0], &[HOUR, 0], &[i64::MIN, i64::MAX]] {
        assert!(matches!(
            export.on_grid(Kind::Volume, edges),
            Err(Error::Argument { name: "edges", .. })
        ));
    }
    let far = Export::new(vec![0, i64::MAX], &[1.0, 2.0]);
    assert!(matches!(far.on_grid(Kind::Volume, &[0, HOUR]), Err(Error::Argument { .. })));
}
