//! Numbers as machines write them, with one decimal mark and nothing between the digits.
//!
//! Nearly all readings have at most eight characters, of a length that no processor can guess. So
//! those are read as one word, without a branch (Lemire 2021, *Number parsing at a gigabyte per
//! second*). Their digits are a whole number that a float holds exactly, and its quotient by a power
//! of ten is rounded once, which gives the float nearest to the text.

use std::hint::select_unpredictable;

use super::Texts;

const WORD: usize = size_of::<u64>();
const POWERS_OF_TEN: [f64; WORD] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
/// A byte times this stands in each byte of a word.
const EACH_BYTE: u64 = u64::from_le_bytes([1; WORD]);
const TOP_BITS: u64 = 0x80 * EACH_BYTE;

/// A column of numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct PlainNumbers {
    /// NaN for an empty cell.
    pub values: Vec<f64>,
    /// The characters after each cell's mark, up to 255.
    pub n_decimals: Vec<u8>,
}

/// Reads each cell, or gives `None` if any is neither a number nor empty.
pub fn plain_numbers(texts: Texts, decimal_mark: u8) -> Option<PlainNumbers> {
    let count = texts.bounds.len() - 1;
    let mut found = PlainNumbers { values: vec![0.0; count], n_decimals: vec![0; count] };
    let outputs = found.values.iter_mut().zip(&mut found.n_decimals);
    for ((value, n_decimals), ends) in outputs.zip(texts.bounds.windows(2)) {
        let up_to_end = &texts.bytes[..ends[1] as usize];
        let length = (ends[1] - ends[0]) as usize;
        (*value, *n_decimals) = match short_number(up_to_end, length, decimal_mark) {
            Some(number) => number,
            None => any_number(&up_to_end[ends[0] as usize..], decimal_mark)?,
        };
    }
    Some(found)
}

/// Reads the last few of some bytes, if they are digits with at most one mark among them.
#[inline(always)]
fn short_number(bytes: &[u8], length: usize, decimal_mark: u8) -> Option<(f64, u8)> {
    if !(1..=WORD).contains(&length) {
        return None;
    }
    // The first character is the lowest byte. Those of the cells before become leading zeros.
    let word = u64::from_le_bytes(*bytes.last_chunk()?);
    let own = u64::MAX << (8 * (WORD - length));
    let digits = (word ^ (u64::from(b'0') * EACH_BYTE)) & own;
    // Adding 118 to a byte sets its top bit unless it is below 10.
    let others = (digits.wrapping_add(118 * EACH_BYTE) | digits) & TOP_BITS;
    let has_mark = others != 0;
    let place = others.trailing_zeros() as usize / 8 % WORD;
    let is_mark = ((word >> (8 * place)) as u8 == decimal_mark) & (length > 1);
    if has_mark & !(is_mark & (others & others.wrapping_sub(1) == 0)) {
        return None;
    }
    // The digits before the mark move up into its place.
    let before = (1 << (8 * place)) - 1;
    let closed = (digits & before) << 8 | (digits & !before << 8);
    let n_decimals = select_unpredictable(has_mark, WORD - 1 - place, 0);
    let whole = eight_digits(select_unpredictable(has_mark, closed, digits));
    Some((f64::from(whole) / POWERS_OF_TEN[n_decimals], n_decimals as u8))
}

/// Joins neighbouring digits into pairs, those into fours, and those into one number.
#[inline(always)]
fn eight_digits(digits: u64) -> u32 {
    let pairs = (10 * digits + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (100 * pairs + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    (10_000 * (fours & 0xFFFF) + (fours >> 32)) as u32
}

fn any_number(cell: &[u8], decimal_mark: u8) -> Option<(f64, u8)> {
    if cell.is_empty() {
        return Some((f64::NAN, 0));
    }
    let n_decimals = cell.iter().rev().position(|&byte| byte == decimal_mark).unwrap_or(0);
    let text = str::from_utf8(cell).ok()?;
    let value = if decimal_mark == b'.' {
        text.parse()
    } else {
        text.replace(char::from(decimal_mark), ".").parse()
    };
    Some((value.ok()?, n_decimals.try_into().unwrap_or(u8::MAX)))
}
