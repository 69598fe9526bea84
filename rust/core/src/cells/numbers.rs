//! Numbers as machines write them, with one decimal mark and nothing between the digits.

use super::Texts;

/// So many digits are a whole number below 2^53, which a float holds exactly. Its quotient by a
/// power of ten is then rounded once, and so is the float nearest to the text (Clinger 1990).
const MOST_EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; MOST_EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The value of each cell and NaN for an empty one, or `None` if any cell is something else.
pub fn plain_numbers(texts: Texts, decimal_mark: u8) -> Option<Vec<f64>> {
    let cells = texts.cells();
    let mut values = vec![0.0; cells.len()];
    for (value, cell) in values.iter_mut().zip(cells) {
        *value = match short_number(cell, decimal_mark) {
            Some(number) => number,
            None => any_number(cell, decimal_mark)?,
        };
    }
    Some(values)
}

/// Reads a few digits with at most one mark among them, which is what nearly all readings are.
#[inline(always)]
fn short_number(cell: &[u8], decimal_mark: u8) -> Option<f64> {
    if !(1..=MOST_EXACT_DIGITS).contains(&cell.len()) {
        return None;
    }
    let mut digits = 0;
    let mut n_decimals = None;
    for (place, &byte) in cell.iter().enumerate() {
        if byte.is_ascii_digit() {
            digits = 10 * digits + i64::from(byte - b'0');
        } else if byte == decimal_mark && n_decimals.is_none() && cell.len() > 1 {
            n_decimals = Some(cell.len() - 1 - place);
        } else {
            return None;
        }
    }
    Some(n_decimals.map_or(digits as f64, |count| digits as f64 / POWERS_OF_TEN[count]))
}

fn any_number(cell: &[u8], decimal_mark: u8) -> Option<f64> {
    if cell.is_empty() {
        return Some(f64::NAN);
    }
    let text = str::from_utf8(cell).ok()?;
    if decimal_mark == b'.' {
        text.parse().ok()
    } else {
        text.replace(char::from(decimal_mark), ".").parse().ok()
    }
}
