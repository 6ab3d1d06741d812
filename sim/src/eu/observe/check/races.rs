//! Remembers the last write and two reads of each dword, and what orders an access after them.
//!
//! Groups run one after another, so one clock serves a launch. It ticks at each fence, barrier and atomic.

use rustc_hash::FxHashMap;

use super::report::{Item, Spot};

const PAGE_BYTES: usize = 1024;
/// For all the cells of a launch.
const MOST_BYTES: usize = 2 << 30;
/// In place of a thread's index.
const WHOLE_GROUP: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    VolatileRead,
    Write,
    /// Of one value, by several work-items.
    Writes,
    Atomic,
    CompareExchange,
}

impl Kind {
    const ALL: [Self; 6] =
        [Self::Read, Self::VolatileRead, Self::Write, Self::Writes, Self::Atomic, Self::CompareExchange];

    pub fn verb(self) -> &'static str {
        ["reads", "atomically updates", "writes"][self.rank()]
    }

    /// Of two accesses, the higher is more to blame.
    pub fn rank(self) -> usize {
        match self {
            Self::Read | Self::VolatileRead => 0,
            Self::Atomic | Self::CompareExchange => 1,
            Self::Write | Self::Writes => 2,
        }
    }

    fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::VolatileRead)
    }

    /// An atomic is neither.
    fn is_write(self) -> bool {
        matches!(self, Self::Write | Self::Writes)
    }

    /// Programs poll an atomic with a volatile read, and make the first guess of an exchange with any.
    fn conflicts_with(self, other: Self) -> bool {
        self.is_write()
            || other.is_write()
            || matches!((self, other), (Self::Read, Self::Atomic) | (Self::Atomic, Self::Read))
    }
}

#[derive(Clone, Copy)]
pub struct Accessor {
    pub item: Item,
    pub spot: Spot,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    Local,
    Allocation(u32),
    /// By its region.
    Image(usize),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub store: Store,
    pub offset: u64,
    pub bytes: u32,
    pub value: u64,
    pub by: Accessor,
    /// It comes after all earlier accesses of the thread's other lanes.
    pub is_in_step: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fence {
    Local,
    Global,
    /// No fence, but an access that all lanes make together.
    InStep,
}

#[derive(Clone, Copy)]
pub struct Rival {
    pub by: Accessor,
    /// A barrier has come since, but no fence for this memory.
    pub lacks_fence: bool,
}

/// An earlier access, or none if its time is 0.
#[derive(Clone, Copy, Default)]
struct Record {
    time: u32,
    group: u32,
    /// From the low end: 10 bits of the local id, 3 of the kind and 19 of the spot.
    packed: u32,
}

impl Record {
    #[inline]
    fn new(Accessor { item, spot, kind }: Accessor, time: u32) -> Self {
        Self { time, group: item.group, packed: item.local | (kind as u32) << 10 | spot.0 << 13 }
    }

    #[inline]
    fn accessor(self) -> Accessor {
        let item = Item { group: self.group, local: self.packed & 0x3ff };
        Accessor { item, kind: Kind::ALL[(self.packed >> 10 & 7) as usize], spot: Spot(self.packed >> 13) }
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Record,
    value: u32,
    /// The second is one that nothing orders after the first.
    reads: [Record; 2],
}

/// Empty, or a cell for each dword, or for each byte once an access has covered part of a dword.
type Page = Vec<Cell>;

#[derive(Clone, Copy, Default)]
struct ThreadOrder {
    fenced_at: u32,
    /// Since the last barrier.
    has_fenced_local: bool,
    has_fenced_global: bool,
    /// When it last read the result of an atomic.
    acquired_at: u32,
}

/// Accesses before each of these times are ordered in some way.
#[derive(Default)]
struct Order {
    now: u32,
    lane_bits: u32,
    threads: Vec<ThreadOrder>,
    barrier_at: u32,
    /// The last that came with a fence for each memory.
    local_barrier_at: u32,
    global_barrier_at: u32,
    /// By group and thread: the last fence or barrier that an atomic has followed.
    released: FxHashMap<(u32, u32), u32>,
}

impl Order {
    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn shares_thread(&self, a: Item, b: Item) -> bool {
        a.group == b.group && a.local >> self.lane_bits == b.local >> self.lane_bits
    }

    /// Any atomic is taken to acquire what any earlier one released, which can hide a race and invents none.
    #[inline]
    fn puts_before(&self, earlier: Record, access: &Access) -> bool {
        let (is_local, item) = (access.store == Store::Local, access.by.item);
        // It is writes that wait in caches for a fence.
        let fenced_barrier_at = if is_local { self.local_barrier_at } else { self.global_barrier_at };
        let barrier_at = if earlier.accessor().kind.is_read() { self.barrier_at } else { fenced_barrier_at };
        if earlier.time == 0 || earlier.time < barrier_at && (is_local || earlier.group == item.group) {
            return true;
        }
        let (other, thread) = (earlier.accessor(), &self.threads[(item.local >> self.lane_bits) as usize]);
        let is_own = match other.kind {
            Kind::Writes => access.by.kind.is_read(),
            _ => other.item == item,
        };
        let was_released = |by| self.released.get(&(earlier.group, by)).is_some_and(|&time| earlier.time < time);
        self.shares_thread(other.item, item) && (is_own || access.is_in_step || earlier.time < thread.fenced_at)
            || earlier.time < thread.acquired_at
                && (was_released(other.item.local >> self.lane_bits) || was_released(WHOLE_GROUP))
    }

    #[inline]
    fn races_with(&self, earlier: Record, access: &Access) -> bool {
        !self.puts_before(earlier, access) && earlier.accessor().kind.conflicts_with(access.by.kind)
    }

    fn rival(&self, earlier: Record, access: &Access) -> Rival {
        let lacks_fence = earlier.group == access.by.item.group && earlier.time < self.barrier_at;
        Rival { by: earlier.accessor(), lacks_fence }
    }

    /// Returns an earlier access that races with this one.
    #[inline]
    fn visit(&self, cell: &mut Cell, access: &Access, value: u32) -> Option<Record> {
        let (by, record) = (access.by, Record::new(access.by, self.now));
        let rival = |earlier: Record| self.races_with(earlier, access).then_some(earlier);
        let writer = rival(cell.write);
        if by.kind.is_read() {
            let slot = usize::from(!self.puts_before(cell.reads[0], access));
            cell.reads[slot] = record;
            return writer;
        }
        if by.kind == Kind::Write && cell.value == value && writer.is_some_and(|other| other.accessor().kind.is_write())
        {
            cell.write = Record::new(Accessor { kind: Kind::Writes, ..by }, self.now);
            return None;
        }
        // An atomic that nothing orders after the last leaves that one standing, lest a work-item see only its own.
        if by.kind == Kind::Write || writer.is_some() || self.puts_before(cell.write, access) {
            (cell.write, cell.value) = (record, value);
        } else {
            cell.reads[1] = record;
        }
        writer.or_else(|| cell.reads.into_iter().find_map(rival))
    }
}

#[derive(Default)]
pub struct Races {
    order: Order,
    /// A launch has few, so a list is the fastest map.
    stores: Vec<(Store, Vec<Page>)>,
    bytes: usize,
}

impl Races {
    pub fn is_full(&self) -> bool {
        self.bytes >= MOST_BYTES
    }

    pub fn start_group(&mut self, threads: usize, simd: u32) {
        let order = &mut self.order;
        order.threads.clear();
        order.threads.resize(threads, ThreadOrder::default());
        // Local memory is new, so all that was done to it is past.
        (order.barrier_at, order.global_barrier_at, order.lane_bits) = (order.tick(), 0, simd.ilog2());
        order.local_barrier_at = order.barrier_at;
    }

    /// It orders the accesses of a thread's lanes among themselves.
    pub fn fence(&mut self, thread: usize, fence: Fence) {
        let now = self.order.tick();
        let thread = &mut self.order.threads[thread];
        thread.fenced_at = now;
        thread.has_fenced_local |= fence == Fence::Local;
        thread.has_fenced_global |= fence == Fence::Global;
    }

    pub fn pass_barrier(&mut self) {
        let order = &mut self.order;
        order.barrier_at = order.tick();
        if order.threads.iter().all(|thread| thread.has_fenced_local) {
            order.local_barrier_at = order.now;
        }
        if order.threads.iter().all(|thread| thread.has_fenced_global) {
            order.global_barrier_at = order.now;
        }
        let acquired_at = order.threads.iter().map(|thread| thread.acquired_at).fold(0, u32::max);
        order
            .threads
            .iter_mut()
            .for_each(|it| *it = ThreadOrder { fenced_at: it.fenced_at, acquired_at, ..Default::default() });
    }

    /// After an atomic.
    pub fn synchronise(&mut self, group: u32, thread: usize, returns: bool) {
        let order = &mut self.order;
        let fenced_at = order.threads[thread].fenced_at;
        if fenced_at != 0 {
            order.released.insert((group, thread as u32), fenced_at);
            order.released.insert((group, WHOLE_GROUP), order.barrier_at);
        }
        if returns {
            order.threads[thread].acquired_at = order.tick();
        }
    }

    /// Returns an earlier access that races with this one.
    #[inline]
    pub fn access(&mut self, access: Access) -> Option<Rival> {
        let index = self.stores.iter().position(|(store, _)| *store == access.store).unwrap_or_else(|| {
            self.stores.push((access.store, Vec::new()));
            self.stores.len() - 1
        });
        let (pages, is_narrow) =
            (&mut self.stores[index].1, !(access.offset | u64::from(access.bytes)).is_multiple_of(4));
        let (mut done, mut rival) = (0, None);
        while done < access.bytes as usize {
            let (number, within) =
                ((access.offset as usize + done) / PAGE_BYTES, (access.offset as usize + done) % PAGE_BYTES);
            if pages.len() <= number {
                pages.resize_with(number + 1, Page::new);
            }
            let (page, cells) = (&mut pages[number], if is_narrow { PAGE_BYTES } else { PAGE_BYTES / 4 });
            if page.len() < cells {
                if self.bytes >= MOST_BYTES {
                    break;
                }
                self.bytes += (cells - page.len()) * size_of::<Cell>();
                *page = refined(page, cells);
            }
            let (value, by_bytes) = ((access.value >> (8 * done)) as u32, page.len() == PAGE_BYTES);
            let (cell, value, step) = if by_bytes { (within, value & 0xff, 1) } else { (within / 4, value, 4) };
            rival = rival.or(self.order.visit(&mut page[cell], &access, value));
            done += step;
        }
        rival.map(|earlier| self.order.rival(earlier, &access))
    }

    /// Returns an earlier write that races with this read, and remembers nothing.
    pub fn peek(&self, read: &Access) -> Option<Rival> {
        let (_, pages) = self.stores.iter().find(|(store, _)| *store == read.store)?;
        let cell = |byte: usize| {
            let page = pages.get(byte / PAGE_BYTES)?;
            page.get(byte % PAGE_BYTES * page.len() / PAGE_BYTES)
        };
        let mut writes = (read.offset as usize..).take(read.bytes as usize).filter_map(cell).map(|cell| cell.write);
        writes.find(|&write| self.order.races_with(write, read)).map(|write| self.order.rival(write, read))
    }

    pub fn shares_thread(&self, a: Item, b: Item) -> bool {
        self.order.shares_thread(a, b)
    }
}

#[cold]
fn refined(page: &Page, cells: usize) -> Page {
    let bytes = |cell: &Cell| cell.value.to_le_bytes().map(|byte| Cell { value: byte.into(), ..*cell });
    if page.is_empty() { vec![Cell::default(); cells] } else { page.iter().flat_map(bytes).collect() }
}
