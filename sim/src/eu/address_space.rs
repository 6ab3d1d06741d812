//! The GPU's view of memory during one submission.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// Addresses have 48 bits; drivers pass them both sign-extended and not.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// Ranges of GPU addresses and the host memory behind them.
#[derive(Debug, Default)]
pub struct AddressSpace {
    /// Sorted by address, without overlaps.
    mappings: Vec<(u64, Window<'static>)>,
}

/// Why a GPU address cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AccessError {
    #[error("address {0:#x} is in no object of the submission")]
    Unmapped(u64),
    #[error("address {0:#x} is in an object that is not writable")]
    ReadOnly(u64),
    #[error("two objects overlap at address {0:#x}")]
    Overlap(u64),
}

impl AddressSpace {
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `bytes` bytes at `host` visible at GPU `address`.
    ///
    /// # Safety
    /// The memory must stay readable, and writable if so declared, for as long as this address space lives, and no Rust
    /// reference may cover it meanwhile.
    pub unsafe fn map(&mut self, address: u64, host: *mut u8, bytes: u64, writable: bool) -> Result<(), AccessError> {
        let address = address & ADDRESS_MASK;
        let at = self.mappings.partition_point(|&(start, _)| start < address);
        let overlaps_previous =
            self.mappings[..at].last().is_some_and(|(start, window)| start + window.bytes > address);
        let overlaps_next = self.mappings.get(at).is_some_and(|&(start, _)| address.saturating_add(bytes) > start);
        if overlaps_previous || overlaps_next {
            return Err(AccessError::Overlap(address));
        }
        self.mappings.insert(at, (address, Window { host, bytes, writable, memory: PhantomData }));
        Ok(())
    }

    pub fn read(&self, mut address: u64, mut into: &mut [u8]) -> Result<(), AccessError> {
        while !into.is_empty() {
            let window = self.window(address).ok_or(AccessError::Unmapped(address))?;
            let (now, later) = into.split_at_mut(window.bytes.min(into.len() as u64) as usize);
            window.read(0, now);
            (address, into) = (address.wrapping_add(now.len() as u64), later);
        }
        Ok(())
    }

    /// An aligned write of 2, 4 or 8 bytes is a single store, so a CPU that polls it never sees half of it.
    pub fn write(&self, mut address: u64, mut from: &[u8]) -> Result<(), AccessError> {
        while !from.is_empty() {
            let window = self.window(address).ok_or(AccessError::Unmapped(address))?;
            let (now, later) = from.split_at(window.bytes.min(from.len() as u64) as usize);
            if !window.write(0, now) {
                return Err(AccessError::ReadOnly(address));
            }
            (address, from) = (address.wrapping_add(now.len() as u64), later);
        }
        Ok(())
    }

    /// The memory from `address` to the end of its object.
    pub(super) fn window(&self, address: u64) -> Option<Window<'_>> {
        let address = address & ADDRESS_MASK;
        let at = self.mappings.partition_point(|&(start, _)| start <= address).checked_sub(1)?;
        let (start, window) = self.mappings[at];
        window.skip(address - start)
    }
}

/// Contiguous host memory that other threads may use at the same time, so every access is atomic.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window<'a> {
    host: *mut u8,
    bytes: u64,
    writable: bool,
    memory: PhantomData<&'a ()>,
}

// SAFETY: a window is only ever accessed through atomics, and `map`'s contract keeps its memory alive.
unsafe impl Send for Window<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Window<'_> {}

impl Window<'_> {
    fn skip(self, bytes: u64) -> Option<Self> {
        (bytes < self.bytes).then(|| Self {
            host: self.host.wrapping_add(bytes as usize),
            bytes: self.bytes - bytes,
            ..self
        })
    }

    fn holds(&self, offset: u64, bytes: usize) -> bool {
        offset <= self.bytes && bytes as u64 <= self.bytes - offset
    }

    /// The atomic integer `A` at `offset`, if it is inside the window and aligned.
    fn cell<A>(&self, offset: u64) -> Option<&A> {
        let cell = self.host.wrapping_add(offset as usize).cast::<A>();
        // SAFETY: the cell is aligned and lies in live memory; callers name only atomic integers as `A`.
        (self.holds(offset, size_of::<A>()) && cell.is_aligned()).then(|| unsafe { &*cell })
    }

    /// Returns false, having read nothing, if the range leaves the window.
    pub fn read(&self, offset: u64, into: &mut [u8]) -> bool {
        let inside = self.holds(offset, into.len());
        if inside {
            for (chunk, at) in into.chunks_mut(4).zip((offset..).step_by(4)) {
                match self.cell::<AtomicU32>(at) {
                    Some(cell) if chunk.len() == 4 => chunk.copy_from_slice(&cell.load(Relaxed).to_le_bytes()),
                    _ => (at..)
                        .zip(chunk)
                        .for_each(|(at, byte)| *byte = self.cell(at).map_or(0, |c: &AtomicU8| c.load(Relaxed))),
                }
            }
        }
        inside
    }

    /// Returns false, having written nothing, if the range leaves the window or is read-only.
    pub fn write(&self, offset: u64, from: &[u8]) -> bool {
        if !self.writable || !self.holds(offset, from.len()) {
            return false;
        }
        for (chunk, at) in from.chunks(8).zip((offset..).step_by(8)) {
            let value = chunk.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            let whole = match chunk.len() {
                8 => self.cell::<AtomicU64>(at).map(|cell| cell.store(value, Relaxed)),
                4 => self.cell::<AtomicU32>(at).map(|cell| cell.store(value as u32, Relaxed)),
                2 => self.cell::<AtomicU16>(at).map(|cell| cell.store(value as u16, Relaxed)),
                _ => None,
            };
            if whole.is_none() {
                for (at, &byte) in (at..).zip(chunk) {
                    self.cell::<AtomicU8>(at).inspect(|cell| cell.store(byte, Relaxed));
                }
            }
        }
        true
    }
}
