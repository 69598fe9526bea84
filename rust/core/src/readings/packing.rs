//! A meter's stamps and values in few bytes, from which they come back exactly.
//!
//! Stamps mostly rise in equal steps, and are kept as runs. Values mostly have a few decimals and a
//! small range, and are kept as whole numbers above their least. Whatever is not so is kept as it is.

use fearless_simd::{Level, dispatch};

/// Adding this to a number below 2^51 rounds it, and leaves the whole number in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
const LARGEST_WHOLE: f64 = (1u64 << 50) as f64;
/// Litres down to millilitres, in cubic metres.
const SCALES: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
/// So many values rule out most scales before all are tried.
const PROBE: usize = 16;
/// A run takes a first stamp, a step and a length.
const WORDS_IN_A_RUN: usize = 3;

/// A meter's values, in the order in which they were read.
#[derive(Debug, Default, Clone, PartialEq)]
pub(super) struct Account {
    pub stamps: Vec<u32>,
    pub values: Vec<f64>,
}

impl Account {
    /// Appends the account to `bytes`.
    pub fn pack(&self, bytes: &mut Vec<u8>, level: Level) {
        bytes.extend((self.stamps.len() as u32).to_le_bytes());
        dispatch!(level, _simd => {
            pack_stamps(&self.stamps, bytes);
            pack_values(&self.values, bytes);
        });
    }

    /// Appends to the account what [`Self::pack`] wrote.
    pub fn unpack(&mut self, mut bytes: &[u8], level: Level) {
        let count = u32::from_le_bytes(take(&mut bytes)) as usize;
        dispatch!(level, _simd => {
            unpack_stamps(&mut bytes, count, &mut self.stamps);
            unpack_values(bytes, &mut self.values);
        });
    }
}

/// Takes the first bytes off a slice.
#[inline(always)]
pub(super) fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("packed bytes are whole");
    *bytes = rest;
    *first
}

#[inline(always)]
fn put_all<T: Copy, const N: usize>(items: &[T], bytes: &mut Vec<u8>, to: impl Fn(T) -> [u8; N]) {
    let start = bytes.len();
    bytes.resize(start + N * items.len(), 0);
    for (place, &item) in bytes[start..].as_chunks_mut().0.iter_mut().zip(items) {
        *place = to(item);
    }
}

/// Writes the number of runs and then the runs, or 0 and then the stamps.
#[inline(always)]
fn pack_stamps(stamps: &[u32], bytes: &mut Vec<u8>) {
    let mut words = Vec::new();
    let mut rest = stamps;
    while !rest.is_empty() && words.len() < stamps.len() {
        let step = rest.get(1).map_or(0, |second| second.wrapping_sub(rest[0]));
        let keeps_step = |pair: &&[u32]| pair[1].wrapping_sub(pair[0]) == step;
        let length = 1 + rest.windows(2).take_while(keeps_step).count();
        words.extend([rest[0], step, length as u32]);
        rest = &rest[length..];
    }
    let are_runs = words.len() < stamps.len();
    let n_runs = if are_runs { words.len() / WORDS_IN_A_RUN } else { 0 };
    bytes.extend((n_runs as u32).to_le_bytes());
    put_all(if are_runs { &words } else { stamps }, bytes, u32::to_le_bytes);
}

#[inline(always)]
fn unpack_stamps(bytes: &mut &[u8], count: usize, stamps: &mut Vec<u32>) {
    let n_runs = u32::from_le_bytes(take(bytes));
    if n_runs == 0 {
        let (own, rest) = bytes.split_at(size_of::<u32>() * count);
        stamps.extend(own.as_chunks().0.iter().map(|&stamp| u32::from_le_bytes(stamp)));
        *bytes = rest;
    }
    for _ in 0..n_runs {
        let first = u32::from_le_bytes(take(bytes));
        let step = u32::from_le_bytes(take(bytes));
        let length = u32::from_le_bytes(take(bytes));
        stamps.extend((0..length).map(|place| first.wrapping_add(place.wrapping_mul(step))));
    }
}

#[inline(always)]
fn are_whole(values: &[f64], scale: f64) -> bool {
    let comes_back = |value: f64| {
        let whole = (value * scale + ROUNDER) - ROUNDER;
        (whole / scale == value) & (whole.abs() < LARGEST_WHOLE)
    };
    values.iter().fold(true, |all, &value| all & comes_back(value))
}

/// Writes the bytes that a value takes. Unless those are 8, the scale and the least come next.
#[inline(always)]
fn pack_values(values: &[f64], bytes: &mut Vec<u8>) {
    let probe = &values[..values.len().min(PROBE)];
    for scale in SCALES {
        if !(are_whole(probe, scale) && are_whole(values, scale)) {
            continue;
        }
        let bits = |value: f64| (value * scale + ROUNDER).to_bits();
        let least = values.iter().fold(u64::MAX, |least, &value| least.min(bits(value)));
        let most = values.iter().fold(least, |most, &value| most.max(bits(value)));
        let Some(size) = [1, 2, 4].into_iter().find(|size| most - least < 1 << (8 * size)) else {
            break;
        };
        bytes.push(size);
        bytes.extend(scale.to_le_bytes());
        bytes.extend(least.to_le_bytes());
        match size {
            1 => put_all(values, bytes, |value| ((bits(value) - least) as u8).to_le_bytes()),
            2 => put_all(values, bytes, |value| ((bits(value) - least) as u16).to_le_bytes()),
            _ => put_all(values, bytes, |value| ((bits(value) - least) as u32).to_le_bytes()),
        }
        return;
    }
    bytes.push(size_of::<f64>() as u8);
    put_all(values, bytes, f64::to_le_bytes);
}

#[inline(always)]
fn unpack_values(mut bytes: &[u8], values: &mut Vec<f64>) {
    let [size] = take(&mut bytes);
    if usize::from(size) == size_of::<f64>() {
        values.extend(bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value)));
        return;
    }
    let scale = f64::from_le_bytes(take(&mut bytes));
    let least = u64::from_le_bytes(take(&mut bytes));
    let start = values.len();
    values.resize(start + bytes.len() / usize::from(size), 0.0);
    let value = |above: u64| (f64::from_bits(least + above) - ROUNDER) / scale;
    match size {
        1 => get_all(bytes, &mut values[start..], |own| value(u8::from_le_bytes(own).into())),
        2 => get_all(bytes, &mut values[start..], |own| value(u16::from_le_bytes(own).into())),
        _ => get_all(bytes, &mut values[start..], |own| value(u32::from_le_bytes(own).into())),
    }
}

#[inline(always)]
fn get_all<const N: usize>(bytes: &[u8], values: &mut [f64], from: impl Fn([u8; N]) -> f64) {
    for (value, &own) in values.iter_mut().zip(bytes.as_chunks().0) {
        *value = from(own);
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::Job;
    use crate::job::task_rng;

    #[test]
    fn any_account_comes_back_exactly() {
        for seed in 0..600 {
            let mut rng = task_rng(seed, 0);
            let count = rng.random_range(1..90);
            let scale = [1.0, 10.0, 1000.0, 1e6, 7.0, 1e-30][seed as usize % 6];
            let range = 1i64 << rng.random_range(0..40);
            let offset = rng.random_range(-range..=range) * rng.random_range(0..1000);
            let jump_share = [0.0, 0.05, 1.0][rng.random_range(0..3)];
            let mut account = Account::default();
            let mut stamp = 0u32;
            for _ in 0..count {
                let step = if rng.random_bool(jump_share) { rng.random() } else { 64 };
                stamp = stamp.wrapping_add(step);
                account.stamps.push(stamp);
                account.values.push((offset + rng.random_range(0..range)) as f64 / scale);
            }
            for job in Job::at_each_simd_level() {
                let mut bytes = Vec::new();
                account.pack(&mut bytes, job.level());
                let mut unpacked = Account::default();
                unpacked.unpack(&bytes, job.level());
                assert_eq!(unpacked, account);
            }
        }
    }

    #[test]
    fn even_readings_in_whole_litres_take_a_byte_each() {
        let stamps = (0..1000).map(|hour| 64 * hour).collect();
        let values = (0..1000).map(|hour| f64::from(hour % 200) / 1000.0).collect();
        let mut bytes = Vec::new();
        Account { stamps, values }.pack(&mut bytes, Level::new());
        assert!(bytes.len() < 1050);
    }
}
