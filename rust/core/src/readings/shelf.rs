//! Where a ledger's packed accounts lie: in memory, or in a file that cannot outlive the process.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

/// Some bytes on a shelf.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub start: u64,
    pub length: u32,
}

/// Bytes that are only ever appended, and that any number of threads may then read.
#[derive(Debug, Default)]
pub(super) struct Shelf {
    /// Each stretch that was appended, after the position at which it starts.
    in_memory: Vec<(u64, Box<[u8]>)>,
    file: Option<File>,
    n_bytes: u64,
}

impl Shelf {
    /// The file has no name, so the system removes it however the process ends.
    pub fn on_disk(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).map_err(to_error)?;
        Ok(Self { file: Some(file), ..Self::default() })
    }

    /// The position at which the next bytes will start.
    pub fn end(&self) -> u64 {
        self.n_bytes
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.file {
            Some(file) => file.write_all(bytes).map_err(to_error)?,
            None => self.in_memory.push((self.n_bytes, bytes.into())),
        }
        self.n_bytes += bytes.len() as u64;
        Ok(())
    }

    /// Reads bytes that were appended together.
    pub fn read(&self, place: Place) -> Result<Cow<'_, [u8]>> {
        let length = place.length as usize;
        if let Some(file) = &self.file {
            let mut bytes = vec![0; length];
            read_at(file, place.start, &mut bytes).map_err(to_error)?;
            return Ok(Cow::Owned(bytes));
        }
        let n_started = self.in_memory.partition_point(|(start, _)| *start <= place.start);
        let (start, bytes) = &self.in_memory[n_started - 1];
        Ok(Cow::Borrowed(&bytes[(place.start - start) as usize..][..length]))
    }
}

fn to_error(error: io::Error) -> Error {
    Error::TemporaryFile(error.to_string())
}

/// Reads without the file's own position, which threads and forked processes would share.
#[cfg(unix)]
fn read_at(file: &File, start: u64, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start)
}

#[cfg(windows)]
fn read_at(file: &File, start: u64, bytes: &mut [u8]) -> io::Result<()> {
    let n_read = std::os::windows::fs::FileExt::seek_read(file, bytes, start)?;
    if n_read == bytes.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
