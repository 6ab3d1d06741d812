//! The memory that a message addresses: a surface, shared local memory, or the address space itself.

use std::cell::OnceCell;

use cruller_isa::message::{Space, surface};

use crate::eu::address_space::{AccessError, AddressSpace, Window};
use crate::eu::group::Group;
use crate::eu::strict::Watcher;
use crate::eu::thread::{Thread, layout};
use crate::eu::violation::{Outcome, Violation, require};
use crate::eu::walker::{Surface, Walker};

/// A range of addresses. Outside it reads give zero and writes vanish (IGC `SCATTER4_SCALED.md`).
#[derive(Clone, Copy)]
pub struct Target<'a> {
    bus: Bus<'a>,
    base: u64,
    bytes: u64,
    /// The part from `base` on that is known to be contiguous.
    window: Window<'a>,
    pub raw: bool,
    /// The bits of an offset that count.
    pub offset_mask: u64,
    bypasses_l3: bool,
}

/// The way to memory.
#[derive(Clone, Copy)]
pub struct Bus<'a> {
    pub memory: &'a AddressSpace,
    /// In the strict mode.
    pub watcher: Option<&'a Watcher<'a>>,
}

/// The binding table of one walker, resolved by each host thread as it is used.
pub struct Surfaces<'a> {
    walker: &'a Walker<'a>,
    bus: Bus<'a>,
    entries: Box<[OnceCell<Outcome<Target<'a>>>]>,
}

impl<'a> Surfaces<'a> {
    pub fn new(walker: &'a Walker<'a>, bus: Bus<'a>) -> Self {
        Self { walker, bus, entries: (0..=u8::MAX).map(|_| OnceCell::new()).collect() }
    }

    #[inline]
    fn entry(&self, index: u8) -> Outcome<&Target<'a>> {
        self.entries[usize::from(index)].get_or_init(|| self.resolve(index)).as_ref().map_err(Clone::clone)
    }

    fn resolve(&self, index: u8) -> Outcome<Target<'a>> {
        let walker = self.walker;
        if matches!(index, surface::STATELESS | surface::STATELESS_NON_COHERENT) {
            let heap = Target::new(self.bus, walker.general_state_base, walker.general_state_size, true);
            return Ok(heap.bypassing_l3(walker.stateless_bypasses_l3));
        }
        require!(index < surface::FIRST_SPECIAL, "binding table index {index} is reserved");
        match (walker.binding_table)(index)
            .map_err(|why| Violation::new(format_args!("binding table entry {index}: {why}")))?
        {
            Surface::Null => Ok(Target::new(self.bus, 0, 0, true)),
            Surface::Buffer { address, bytes, raw, bypasses_l3 } => {
                Ok(Target::new(self.bus, address, bytes, raw).bypassing_l3(bypasses_l3))
            }
            Surface::Image => Err(Violation::new(format_args!("binding table entry {index} is not a buffer"))),
        }
    }
}

impl<'a> Target<'a> {
    pub(super) fn new(bus: Bus<'a>, base: u64, bytes: u64, raw: bool) -> Self {
        Self {
            bus,
            base,
            bytes,
            window: bus.memory.window(base).unwrap_or(Window::EMPTY).first(bytes),
            raw,
            offset_mask: u64::MAX,
            bypasses_l3: false,
        }
    }

    pub fn bypassing_l3(self, bypasses_l3: bool) -> Self {
        Self { bypasses_l3, ..self }
    }

    /// Shared local memory. Intel's compiler sets bit 28 of its offsets, so that none is a null pointer; that all bits
    /// above 64 KiB are ignored like that one is a guess.
    pub fn local(bus: Bus<'a>, window: Window<'a>) -> Self {
        Self { bus, base: 0, bytes: window.bytes(), window, raw: true, offset_mask: 0xffff, bypasses_l3: false }
    }

    #[inline]
    pub fn of<'g>(space: Space, thread: &Thread, group: &'g Group<'a>) -> Outcome<&'g Self> {
        match space {
            Space::A64 { .. } => Ok(&group.flat),
            Space::Surface(surface::SLM) => {
                let walker = group.walker;
                require!(walker.slm_configured, "L3 has no partition for shared local memory");
                if let Some(index) = group.slm_index {
                    let named = thread.registers.dword(layout::STATE + 4) >> 8 & 0xf;
                    require!(named == index, "the kernel must copy its SLM index from r0.0[27:24] to sr0.1[11:8]");
                }
                Ok(&group.slm)
            }
            Space::Surface(index) | Space::Constant(index) => group.surfaces.entry(index),
        }
    }

    /// The whole address space, which has no bounds.
    pub fn flat(bus: Bus<'a>) -> Self {
        Self {
            bus,
            base: 0,
            bytes: u64::MAX,
            window: Window::EMPTY,
            raw: true,
            offset_mask: u64::MAX,
            bypasses_l3: false,
        }
    }

    pub fn window(&self) -> Window<'a> {
        self.window
    }

    /// The target as one piece of host memory, if it is one that nothing watches.
    #[inline]
    pub fn contiguous(&self) -> Option<Window<'a>> {
        (self.window.bytes() == self.bytes && self.bus.watcher.is_none()).then_some(self.window)
    }

    /// The window and the offset in it of an access, or `None` outside the bounds.
    #[inline]
    fn locate(&self, offset: u64, bytes: u32) -> Outcome<Option<(Window<'a>, u64)>> {
        let offset = offset & self.offset_mask;
        let end = offset.saturating_add(bytes.into());
        if end <= self.window.bytes() {
            return Ok(Some((self.window, offset)));
        }
        if end > self.bytes {
            // A null surface has no bounds to break.
            let watcher = self.bus.watcher.filter(|_| self.bytes != 0);
            return watcher.map_or(Ok(()), |watcher| watcher.out_of_bounds(offset, self.bytes)).map(|()| None);
        }
        let address = self.base.wrapping_add(offset);
        match self.bus.memory.window(address) {
            Some(window) if window.bytes() >= bytes.into() => Ok(Some((window, 0))),
            _ => Err(Violation::new(AccessError::Unmapped(address))),
        }
    }

    #[inline]
    pub fn locate_writable(&self, offset: u64, bytes: u32) -> Outcome<Option<(Window<'a>, u64)>> {
        match self.locate(offset, bytes)? {
            Some((window, _)) if !window.is_writable() => {
                Err(Violation::new(AccessError::ReadOnly(self.base.wrapping_add(offset))))
            }
            place => Ok(place),
        }
    }

    /// 1, 2, 4 or 8 bytes.
    #[inline]
    pub fn load(&self, offset: u64, bytes: u32) -> Outcome<u64> {
        let Some((window, at)) = self.locate(offset, bytes)? else { return Ok(0) };
        let value = window.load(at, bytes);
        self.bus.watcher.map_or(Ok(value), |watcher| watcher.load(self.address(offset), bytes, value))
    }

    #[inline]
    pub fn store(&self, offset: u64, bytes: u32, value: u64) -> Outcome {
        let Some((window, at)) = self.locate_writable(offset, bytes)? else { return Ok(()) };
        let hold = |watcher: &Watcher| watcher.store(self.address(offset), bytes, value, self.bypasses_l3);
        if !self.bus.watcher.map_or(Ok(false), hold)? {
            window.store(at, bytes, value);
        }
        Ok(())
    }

    /// Replaces 4 or 8 bytes in one step, and returns what they held.
    pub fn update(&self, offset: u64, bytes: u32, new: impl Fn(u64) -> u64) -> Outcome<Option<u64>> {
        let Some((window, at)) = self.locate_writable(offset, bytes)? else { return Ok(None) };
        self.bus.watcher.inspect(|it| it.before_atomic(self.address(offset), bytes, self.window, self.bypasses_l3));
        let old = window.update(at, bytes, new);
        old.map(Some).ok_or_else(|| Violation::new("an atomic's surface must start at an aligned address"))
    }

    fn address(&self, offset: u64) -> u64 {
        self.base.wrapping_add(offset & self.offset_mask)
    }
}
