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
        self.take_at(self.first_fit(0, bytes)?, bytes)
    }

    /// The lowest address from `floor` on at which so many bytes are free.
    pub fn first_fit(&self, floor: u64, bytes: u64) -> Option<u64> {
        self.free.iter().find_map(|(&start, &end)| Some(start.max(floor)).filter(|start| start + bytes <= end))
    }

    /// `None` unless all of it is free.
    pub fn take_at(&mut self, start: u64, bytes: u64) -> Option<Range<u64>> {
        let (&first, &end) = self.free.range(..=start).next_back().filter(|&(_, &end)| start + bytes <= end)?;
        self.free.remove(&first);
        self.free.extend([(first, start), (start + bytes, end)].into_iter().filter(|(start, end)| start < end));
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

    #[test]
    fn a_chosen_range_is_given_only_if_all_of_it_is_free() {
        let mut space = AddressSpace::new(10..40);
        assert_eq!(space.take_at(20, 5), Some(20..25));
        assert_eq!([5, 16, 24, 36].map(|start| space.take_at(start, 5)), [const { None }; 4]);
        assert_eq!([0, 12, 16, 36].map(|floor| space.first_fit(floor, 5)), [Some(10), Some(12), Some(25), None]);
        assert_eq!([11, 10].map(|bytes| space.take(bytes)), [Some(25..36), Some(10..20)]);
    }
}
