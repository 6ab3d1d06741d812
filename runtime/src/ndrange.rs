//! The shape of a launch: its default group size, and its division into walkers.

use std::ops::Range;

/// Unused dimensions have sizes of 1 and offset 0. No size is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u32; 3],
    /// Where it does not divide the global size, the last group is partial.
    pub local: [u32; 3],
}

/// The groups of one walker, all of one size.
pub(crate) struct Walk {
    /// What the kernel adds to the walker's ids.
    pub first_group: [u32; 3],
    pub ids: [Range<u32>; 3],
    pub local: [u32; 3],
}

impl Walk {
    pub fn group_items(&self) -> u32 {
        self.local.iter().product()
    }

    pub fn items(&self) -> u64 {
        self.ids.iter().fold(self.group_items().into(), |items: u64, ids| items.saturating_mul(ids.len() as u64))
    }
}

impl NdRange {
    /// The work-items of a whole group.
    pub(crate) fn group_items(&self) -> u32 {
        self.local.iter().product()
    }

    pub(crate) fn groups(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis]))
    }

    pub(crate) fn group_count(&self) -> u64 {
        self.groups().into_iter().fold(1, |count: u64, groups| count.saturating_mul(groups.into()))
    }

    /// Divides the range into walkers of at most `limit` groups. Each set of axes in which a group is partial, eight
    /// with the empty one, is a region of its own.
    pub(crate) fn walks(self, limit: u64) -> impl Iterator<Item = Walk> {
        (0..8).flat_map(move |partial_axes: u8| {
            let [mut first_group, mut groups, mut local] = [[0; 3]; 3];
            for axis in 0..3 {
                let (whole, rest) = (self.global[axis] / self.local[axis], self.global[axis] % self.local[axis]);
                (first_group[axis], groups[axis], local[axis]) = match partial_axes >> axis & 1 {
                    0 => (0, whole, self.local[axis]),
                    _ => (whole, rest.min(1), rest),
                };
            }
            let region = (!groups.contains(&0)).then(|| boxes(groups, limit));
            region.into_iter().flatten().map(move |ids| Walk { first_group, ids, local })
        })
    }
}

/// Divides groups into boxes of at most `limit`.
///
/// Before Gen8, a walker's X and Y ids wrap to 0 and not to their start (Ivy Bridge PRM vol. 2 part 2, GPGPU_WALKER).
/// So a box is whole below the axis that it cuts, and one group thick above it.
fn boxes([width, height, depth]: [u32; 3], limit: u64) -> impl Iterator<Item = [Range<u32>; 3]> {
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
    fn partial_groups_take_one_walker_for_each_size() {
        let walks = |global, local| {
            let range = NdRange { dimensions: 3, offset: [0; 3], global, local };
            range.walks(u64::MAX).map(|walk| (walk.first_group, walk.local, walk.items())).collect::<Vec<_>>()
        };
        assert_eq!(walks([5, 1 << 20, 1], [2, 1, 1]), [([0; 3], [2, 1, 1], 4 << 20), ([2, 0, 0], [1, 1, 1], 1 << 20)]);
        assert_eq!(walks([3, 1, 1], [8, 1, 1]), [([0; 3], [3, 1, 1], 3)]);
        assert_eq!(walks([5; 3], [2; 3]).len(), 8);
    }

    #[test]
    fn boxes_give_each_group_once_when_walked_as_the_hardware_does() {
        for limit in 1..=61 {
            let mut walked = Vec::new();
            for [xs, ys, zs] in boxes([5, 3, 4], limit) {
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
