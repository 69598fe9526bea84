//! The records of a source, sorted by meter as they come in.
//!
//! Records first gather in an open account for each meter. When enough are open, each account is
//! packed onto the shelf, behind the place of the meter's part before it. So a source in any order
//! is decoded once, the memory holds one place for each meter, and any meter can be read back alone.

use std::path::Path;

use fearless_simd::Level;
use foldhash::HashMap;

use super::packing::{Account, take};
use super::shelf::{Place, Shelf};
use crate::Result;
use crate::error::require_count;
use crate::rows::refuse_huge;

/// So many open values stay in the cache, and are worth a write.
const FEWEST_OPEN: usize = 1 << 16;
/// Where the meters take turns, a part of this length is worth a read of its own.
const OPEN_FOR_A_METER: usize = 128;
/// At twelve bytes each, this bounds the memory.
const MOST_OPEN: usize = 1 << 24;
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

/// The values of each meter, in the order in which they were read.
#[derive(Debug, Default)]
pub struct Ledger {
    accounts: Vec<Account>,
    /// The meters whose accounts hold anything, and how many values they hold in all.
    open_meters: Vec<usize>,
    n_open: usize,
    /// Where each meter's latest packed part is. It is empty if there is none.
    latest_parts: Vec<Place>,
    shelf: Shelf,
    stamp_counts: Vec<u64>,
}

impl Ledger {
    /// A ledger that keeps its values in a temporary file in this folder, and not in memory.
    pub fn on_disk(folder: &Path) -> Result<Self> {
        Ok(Self { shelf: Shelf::on_disk(folder)?, ..Self::default() })
    }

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
        let above =
            |codes: &[i32]| (i64::from(codes.iter().fold(-1, |a, &b| a.max(b))) + 1) as usize;
        let n_meters = self.accounts.len().max(above(meters));
        self.accounts.resize(n_meters, Account::default());
        self.latest_parts.resize(n_meters, Place::default());
        let n_stamps = self.n_stamps().max(above(stamps).div_ceil(1 << SECOND_BITS));
        self.stamp_counts.resize(n_stamps, 0);

        let mut first = 0;
        for same in meters.chunk_by(|a, b| a == b) {
            let own = first..first + same.len();
            first = own.end;
            if let Ok(meter) = usize::try_from(same[0]) {
                let flags = estimated.map(|flags| &flags[own.clone()]);
                self.enter(meter, &stamps[own.clone()], &values[own], flags);
                let room =
                    (OPEN_FOR_A_METER * self.open_meters.len()).clamp(FEWEST_OPEN, MOST_OPEN);
                if self.n_open >= room {
                    self.pack_open_accounts()?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn enter(&mut self, meter: usize, stamps: &[i32], values: &[f64], estimated: Option<&[bool]>) {
        let account = &mut self.accounts[meter];
        let n_before = account.values.len();
        let is_real = |stamp: i32, value: f64| (stamp >= 0) & !value.is_nan();
        let are_plain = estimated.is_none()
            && stamps.iter().zip(values).fold(true, |all, (&at, &value)| all & is_real(at, value));
        // Adding 0 turns -0 into the 0 that it would come back as from the shelf.
        if are_plain {
            account.stamps.extend(stamps.iter().map(|&stamp| stamp as u32));
            account.values.extend(values.iter().map(|value| value + 0.0));
        } else {
            for index in (0..values.len()).filter(|&index| is_real(stamps[index], values[index])) {
                let flag = if estimated.is_some_and(|flags| flags[index]) { FLAG } else { 0 };
                account.stamps.push(stamps[index] as u32 | flag);
                account.values.push(values[index] + 0.0);
            }
        }
        for &stamp in &account.stamps[n_before..] {
            self.stamp_counts[code_of(stamp)] += 1;
        }
        self.n_open += account.values.len() - n_before;
        if n_before == 0 && !account.values.is_empty() {
            self.open_meters.push(meter);
        }
    }

    /// Moves what is open onto the shelf, which frees its memory.
    pub fn pack_open_accounts(&mut self) -> Result<()> {
        let mut bytes = Vec::new();
        let level = Level::new();
        for meter in self.open_meters.drain(..) {
            let start = bytes.len();
            let part = &mut self.latest_parts[meter];
            bytes.extend(part.start.to_le_bytes());
            bytes.extend(part.length.to_le_bytes());
            std::mem::take(&mut self.accounts[meter]).pack(&mut bytes, level);
            part.start = self.shelf.end() + start as u64;
            part.length = (bytes.len() - start) as u32;
        }
        self.n_open = 0;
        self.shelf.append(&bytes)
    }

    /// How many values carry each stamp, up to the highest code seen.
    pub fn stamp_counts(&self) -> &[u64] {
        &self.stamp_counts
    }

    /// One more than the highest meter seen.
    pub fn n_meters(&self) -> usize {
        self.accounts.len()
    }

    pub(super) fn n_stamps(&self) -> usize {
        self.stamp_counts.len()
    }

    /// All of a meter's values.
    pub(super) fn account(&self, meter: usize, level: Level) -> Result<Account> {
        let mut parts = Vec::new();
        let mut place = self.latest_parts.get(meter).copied().unwrap_or_default();
        while place.length > 0 {
            let part = self.shelf.read(place)?;
            let mut link = &part[..];
            place.start = u64::from_le_bytes(take(&mut link));
            place.length = u32::from_le_bytes(take(&mut link));
            parts.push(part);
        }
        let mut account = Account::default();
        for part in parts.iter().rev() {
            account.unpack(&part[size_of::<u64>() + size_of::<u32>()..], level);
        }
        if let Some(open) = self.accounts.get(meter) {
            account.stamps.extend(&open.stamps);
            account.values.extend(&open.values);
        }
        Ok(account)
    }
}

fn code_of(stamp: u32) -> usize {
    ((stamp & !FLAG) >> SECOND_BITS) as usize
}

impl Account {
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.stamps.iter().zip(&self.values).map(|(&stamp, &value)| Entry {
            code: code_of(stamp),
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
