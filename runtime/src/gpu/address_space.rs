//! The GPU addresses that we choose for soft-pinned buffers.

use std::collections::BTreeMap;
use std::ops::Range;

/// The free parts of a range of addresses, by start.
pub struct AddressSpace {
    free: BTreeMap<u64, u64>,
}

impl AddressSpace {
    pub fn new(range: Range<u64>) -> Self {
        Self { free: BTreeMap::from([(range.start, range.end.max(range.start))]) }
    }

    /// The lowest range that fits.
    pub fn take(&mut self, bytes: u64) -> Option<Range<u64>> {
        let (&start, &end) = self.free.iter().find(|&(start, end)| end - start >= bytes)?;
        self.free.remove(&start);
        if start + bytes < end {
            self.free.insert(start + bytes, end);
        }
        Some(start..start + bytes)
    }

    pub fn give_back(&mut self, range: Range<u64>) {
        let end = self.free.remove(&range.end).unwrap_or(range.end);
        let before = self.free.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        let start = before.map_or(range.start, |(&start, _)| start);
        self.free.insert(start, end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_merge() {
        let mut space = AddressSpace::new(10..40);
        let [a, b, c] = [10; 3].map(|bytes| space.take(bytes).unwrap());
        assert_eq!((a.start, b.start, c.start, space.take(1)), (10, 20, 30, None));
        space.give_back(a);
        space.give_back(c);
        assert_eq!(space.take(11), None);
        space.give_back(b);
        assert_eq!(space.take(30), Some(10..40));
    }
}
