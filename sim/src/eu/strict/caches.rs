//! What the GPU has written during one batch, and which caches have yet to hear of it.
//!
//! A write stays in L3 until a flush. A cache that is only read may hold any line from before its last invalidation.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::eu::address_space::{ADDRESS_MASK, AddressSpace};

const LINE_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cache {
    State,
    Texture,
    Constant,
    Instruction,
}

/// For each [`Cache`], the first period whose writes it may miss.
#[derive(Clone, Copy, Debug, Default)]
pub struct Freshness([u32; 4]);

impl Freshness {
    pub fn since(mut self, cache: Cache, period: u32) -> Self {
        self.0[cache as usize] = self.0[cache as usize].max(period);
        self
    }
}

#[derive(Default)]
pub struct Caches {
    /// Each flush, and each invalidation by a kernel, starts a new one.
    period: u32,
    /// The writes of earlier periods have left L3.
    flushed_before: u32,
    freshness: Freshness,
    /// For each line, the bytes written in each period.
    written: FxHashMap<u64, Vec<(u32, u64)>>,
    /// The lines that L3 has yet to write back: what it read, and the bytes that it has changed since.
    dirty: FxHashMap<u64, ([u8; LINE_BYTES as usize], u64)>,
}

/// Each line that `addresses` touch, with a bit for each of its bytes that they do.
fn lines(addresses: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
    let start = addresses.start & ADDRESS_MASK;
    let end = start + (addresses.end - addresses.start);
    (start / LINE_BYTES..end.div_ceil(LINE_BYTES)).map(move |number| {
        let line = number * LINE_BYTES;
        let (skipped, spare) = (start.saturating_sub(line), (line + LINE_BYTES).saturating_sub(end));
        (line, u64::MAX << skipped & u64::MAX >> spare)
    })
}

impl Caches {
    pub fn freshness(&self) -> Freshness {
        self.freshness
    }

    /// Before the bytes change. A write that bypasses L3 brings no line into it, and changes only its own bytes.
    pub fn note_write(&mut self, memory: &AddressSpace, addresses: Range<u64>, bypasses_l3: bool) {
        for (line, bytes) in lines(addresses) {
            let periods = self.written.entry(line).or_default();
            match periods.last_mut() {
                Some((period, written)) if *period == self.period => *written |= bytes,
                _ => periods.push((self.period, bytes)),
            }
            if !bypasses_l3 || self.dirty.contains_key(&line) {
                self.dirty.entry(line).or_insert_with(|| (read_line(memory, line), 0)).1 |= bytes;
            }
        }
    }

    /// L3 writes whole lines back. Returns a byte that the CPU has changed meanwhile, and that this would destroy.
    pub fn flush(&mut self, memory: &AddressSpace) -> Option<u64> {
        self.flushed_before = self.start_period();
        let lost = self.dirty.drain().filter_map(|(line, (before, written))| {
            let now = read_line(memory, line);
            let byte = (0..now.len()).find(|&byte| written >> byte & 1 == 0 && now[byte] != before[byte])?;
            Some(line + byte as u64)
        });
        lost.min()
    }

    pub fn start_period(&mut self) -> u32 {
        self.period += 1;
        self.period
    }

    pub fn invalidate(&mut self, cache: Cache) {
        self.freshness = self.freshness.since(cache, self.flushed_before);
    }

    pub fn check_read(&self, cache: Cache, freshness: Freshness, addresses: Range<u64>) -> Result<(), String> {
        for (line, bytes) in lines(addresses) {
            let periods = self.written.get(&line).map_or(&[][..], Vec::as_slice).iter().rev();
            let mut unseen = periods.take_while(|(period, _)| *period >= freshness.0[cache as usize]);
            if let Some(stale) = unseen.find_map(|(_, written)| Some(written & bytes).filter(|&stale| stale != 0)) {
                let (name, address) = (format!("{cache:?}").to_lowercase(), line + u64::from(stale.trailing_zeros()));
                return Err(format!(
                    "the {name} cache may be stale: the GPU wrote {address:#x}, and no flush and invalidation followed"
                ));
            }
        }
        Ok(())
    }
}

fn read_line(memory: &AddressSpace, line: u64) -> [u8; LINE_BYTES as usize] {
    let mut bytes = [0; LINE_BYTES as usize];
    // Objects are whole pages, so a line that is written is mapped.
    let _ = memory.read(line, &mut bytes);
    bytes
}
