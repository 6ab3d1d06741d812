//! The shape of a launch: its default group size, and its division into walkers.

use std::ops::Range;

/// Unused dimensions have one group of size 1 and offset 0. No count is 0, and each global size is below 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub groups: [u32; 3],
    pub local: [u32; 3],
}

/// The group ids of one walker.
pub(crate) type GroupBox = [Range<u32>; 3];

impl NdRange {
    pub(crate) fn group_items(&self) -> u32 {
        self.local.iter().product()
    }

    pub(crate) fn group_count(&self) -> u64 {
        self.groups.iter().fold(1, |count: u64, &groups| count.saturating_mul(groups.into()))
    }

    /// Divides the groups into boxes of at most `limit`.
    ///
    /// A walker's X and Y ids wrap to 0 and not to their start (Ivy Bridge PRM vol. 2 part 2, GPGPU_WALKER). So a box
    /// is whole below the axis that it cuts, and one group thick above it.
    pub(crate) fn boxes(&self, limit: u64) -> impl Iterator<Item = GroupBox> + use<> {
        let [width, height, depth] = self.groups;
        let step = |groups_below: u64| (limit / groups_below).clamp(1, u32::MAX.into()) as usize;
        let steps = [step(1), step(width.into()), step(u64::from(width) * u64::from(height))];
        let cut = move |axis: usize, end: u32| {
            let step = steps[axis];
            (0..end).step_by(step).map(move |start| start..end.min(start.saturating_add(step as u32)))
        };
        cut(2, depth).flat_map(move |z| {
            cut(1, height).flat_map(move |y| {
                let z = z.clone();
                cut(0, width).map(move |x| [x, y.clone(), z.clone()])
            })
        })
    }
}

/// Wider rows of a 2D group gain no coalescing, while more rows share cache lines between neighbours.
const ROW_ITEMS: u32 = 64;

/// Picks sizes that divide `global`. In order, it wants few idle lanes, threads that lie within one row, and large
/// groups; but not so large that a small launch leaves subslices idle.
pub(crate) fn default_local_size(global: [u32; 3], simd: u32, max_items: u32, subslices: u32) -> [u32; 3] {
    let total = global.iter().fold(1, |total: u32, &size| total.saturating_mul(size));
    let limit = (total / subslices).max(simd).min(max_items);
    let [xs, ys, zs] = global.map(|size| (1..=limit.min(size)).filter(|&n| size.is_multiple_of(n)).collect::<Vec<_>>());
    let merit = |&[x, y, z]: &[u32; 3]| {
        let items = x * y * z;
        let busy_eighths = 8 * items / items.next_multiple_of(simd);
        (busy_eighths, x.is_multiple_of(simd), items, x.min(ROW_ITEMS), y)
    };
    let planes = xs.iter().flat_map(|&x| ys.iter().take_while(move |&y| x * y <= limit).map(move |&y| (x, y)));
    let shapes = planes.flat_map(|(x, y)| zs.iter().take_while(move |&z| x * y * z <= limit).map(move |&z| [x, y, z]));
    shapes.max_by_key(merit).unwrap_or([1; 3])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_sizes_fill_threads_and_subslices() {
        let size = |global| default_local_size(global, 16, 256, 3);
        assert_eq!(size([1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(size([1920, 1080, 1]), [64, 4, 1]);
        assert_eq!(size([256, 1, 1]), [64, 1, 1]);
        assert_eq!(size([10_000, 1, 1]), [80, 1, 1]);
        assert_eq!(size([1, 1, 4096]), [1, 1, 256]);
        assert_eq!(size([7, 1, 1]), [7, 1, 1]);
        assert_eq!(size([65_537, 1, 1]), [1, 1, 1]);
    }

    #[test]
    fn boxes_give_each_group_once_when_walked_as_the_hardware_does() {
        let range = NdRange { dimensions: 3, offset: [0; 3], groups: [5, 3, 4], local: [1; 3] };
        for limit in 1..=61 {
            let mut walked = Vec::new();
            for [xs, ys, zs] in range.boxes(limit) {
                let (before, [mut x, mut y, mut z]) = (walked.len(), [xs.start, ys.start, zs.start]);
                while z < zs.end {
                    walked.push((z * 3 + y) * 5 + x);
                    x = (x + 1) % xs.end;
                    y = (y + u32::from(x == 0)) % ys.end;
                    z += u32::from(x == 0 && y == 0);
                }
                assert!(walked.len() - before <= limit as usize);
            }
            assert_eq!(walked, Vec::from_iter(0..60), "limit {limit}");
        }
    }
}
