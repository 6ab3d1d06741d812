//! Per-channel instruction pointers (IVB PRM vol4 part3, 6.2).
//!
//! A lane runs while its pointer equals the thread's. Lanes elsewhere are kept as one mask per place where they wait.

/// A distance in bytes from the kernel's first instruction.
pub type CodeOffset = i32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LanePointers {
    /// The lanes at the thread's instruction.
    pub active: u32,
    waiting: Vec<(CodeOffset, u32)>,
}

impl LanePointers {
    pub fn reset(&mut self, dispatched: u32) {
        self.active = dispatched;
        self.waiting.clear();
    }

    /// Sends those of `lanes` that are active to wait at `place`.
    #[inline]
    pub fn park(&mut self, lanes: u32, place: CodeOffset) {
        let lanes = lanes & self.active;
        if lanes != 0 {
            self.active &= !lanes;
            match self.waiting.iter_mut().rfind(|entry| entry.0 == place) {
                Some(entry) => entry.1 |= lanes,
                None => self.waiting.push((place, lanes)),
            }
        }
    }

    /// The thread has reached `place`: the lanes that wait there run again.
    #[inline]
    pub fn arrive(&mut self, place: CodeOffset) {
        if let Some(index) = self.waiting.iter().rposition(|entry| entry.0 == place) {
            self.active |= self.waiting.swap_remove(index).1;
        }
    }

    /// The thread has passed through all of `places`.
    pub fn arrive_in(&mut self, places: std::ops::Range<CodeOffset>) {
        self.active |= self.waiting.extract_if(.., |entry| places.contains(&entry.0)).map(|entry| entry.1).sum::<u32>();
    }

    #[inline]
    pub fn any_waiting_in(&self, places: std::ops::Range<CodeOffset>) -> bool {
        self.waiting.iter().any(|entry| places.contains(&entry.0))
    }

    /// Some waiting lane, and its place.
    pub fn straggler(&self) -> Option<(u32, CodeOffset)> {
        self.waiting.first().map(|&(place, lanes)| (lanes.trailing_zeros(), place))
    }
}

/// A mask of the lowest `count` lanes, for 1 to 32.
#[inline]
pub fn first_lanes(count: u32) -> u32 {
    u32::MAX >> (32 - count)
}

/// The numbers of the set bits, lowest first.
#[inline]
pub fn each_lane(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
