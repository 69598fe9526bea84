use foldhash::HashMap;

use crate::Result;
use crate::error::require_count;
use crate::rows::refuse_huge;

/// The top bit of a stored stamp marks a value that the source itself calls an estimate.
const FLAG: u32 = 1 << 31;
/// A stamp is its minute's code followed by this many bits of seconds. That keeps the codes few
/// where each meter is read at a second of its own.
const SECOND_BITS: u32 = 6;

/// Numbers the distinct stamps of a source, so that each is interpreted once.
#[derive(Debug, Default)]
pub struct StampCodes {
    codes: HashMap<(i64, i64), u32>,
    stamps: Vec<(i64, i64)>,
}

impl StampCodes {
    /// The code of a stamp, given as any keys for its time and for the time until which it holds.
    pub fn code(&mut self, stamp: (i64, i64)) -> u32 {
        *self.codes.entry(stamp).or_insert_with(|| {
            self.stamps.push(stamp);
            self.stamps.len() as u32 - 1
        })
    }

    /// The stamps in the order of their codes.
    pub fn stamps(&self) -> &[(i64, i64)] {
        &self.stamps
    }
}

#[derive(Debug, Default, Clone)]
struct Account {
    stamps: Vec<u32>,
    values: Vec<f64>,
}

/// The values of each meter in the order in which they were read, at twelve bytes each.
#[derive(Debug, Default)]
pub struct Ledger {
    accounts: Vec<Account>,
    n_stamps: usize,
}

impl Ledger {
    /// Adds one value for each meter and stamp, which is 64 times a code plus the seconds after
    /// that code's time. A NaN, or a negative meter or stamp, adds nothing.
    ///
    /// If a value is huge, nothing at all is added, and the error gives its position as the row.
    pub fn add(
        &mut self,
        meters: &[i32],
        stamps: &[i32],
        values: &[f64],
        estimated: Option<&[bool]>,
    ) -> Result<()> {
        require_count("meters", meters.len(), values.len())?;
        require_count("stamps", stamps.len(), values.len())?;
        if let Some(flags) = estimated {
            require_count("flags", flags.len(), values.len())?;
        }
        refuse_huge(values, 1)?;
        let above = |codes: &[i32]| {
            codes.iter().max().map_or(0, |&code| (i64::from(code) + 1).max(0) as usize)
        };
        self.accounts.resize(self.accounts.len().max(above(meters)), Account::default());
        self.n_stamps = self.n_stamps.max(above(stamps).div_ceil(1 << SECOND_BITS));
        for (index, ((&meter, &stamp), &value)) in meters.iter().zip(stamps).zip(values).enumerate()
        {
            if meter >= 0 && stamp >= 0 && !value.is_nan() {
                let account = &mut self.accounts[meter as usize];
                if account.values.len() == account.values.capacity() {
                    // Growing by a quarter, not doubling, keeps a large file's slack small.
                    let more = account.values.len() / 4 + 8;
                    account.values.reserve_exact(more);
                    account.stamps.reserve_exact(more);
                }
                let flag = if estimated.is_some_and(|flags| flags[index]) { FLAG } else { 0 };
                account.stamps.push(stamp as u32 | flag);
                account.values.push(value);
            }
        }
        Ok(())
    }

    /// How many values carry each stamp, up to the highest code seen.
    pub fn stamp_counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.n_stamps];
        for stamp in self.accounts.iter().flat_map(|account| &account.stamps) {
            counts[((stamp & !FLAG) >> SECOND_BITS) as usize] += 1;
        }
        counts
    }

    pub(super) fn n_stamps(&self) -> usize {
        self.n_stamps
    }

    pub(super) fn entries(&self, meter: usize) -> impl Iterator<Item = Entry> {
        let account = self
            .accounts
            .get(meter)
            .map_or((&[][..], &[][..]), |account| (&account.stamps, &account.values));
        account.0.iter().zip(account.1).map(|(&stamp, &value)| Entry {
            code: ((stamp & !FLAG) >> SECOND_BITS) as usize,
            seconds: i64::from(stamp % (1 << SECOND_BITS)),
            value,
            estimated: stamp & FLAG != 0,
        })
    }
}

pub(super) struct Entry {
    pub code: usize,
    pub seconds: i64,
    pub value: f64,
    pub estimated: bool,
}
