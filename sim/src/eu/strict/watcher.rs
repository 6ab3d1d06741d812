//! Stands between messages and memory.

use std::cell::RefCell;
use std::sync::Mutex;

use cruller_isa::message::{ImageMessage, Message, Space};
use rustc_hash::FxHashMap;

use super::write_buffer::WriteBuffer;
use super::{Cache, Caches, Freshness};
use crate::engine::lock;
use crate::eu::address_space::{ADDRESS_MASK, AddressSpace, Window};
use crate::eu::group::Group;
use crate::eu::port::Transfer;
use crate::eu::thread::Thread;
use crate::eu::timing::Cost;
use crate::eu::violation::{Outcome, Violation, require};

/// The ways to memory that have a fence of their own (Mesa `brw_fs_nir.cpp`).
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    DataCache,
    SeparateLocalMemory,
    RenderCache,
}

/// What one thread has sent.
#[derive(Default)]
struct InFlight {
    /// For each [`Path`].
    buffers: [WriteBuffer; 3],
    /// The fences whose response it has yet to read, with the register of that.
    fences: Vec<(Path, usize)>,
}

/// The message that is being executed.
#[derive(Default)]
struct Current {
    thread: u32,
    /// `None` where writes land at once.
    path: Option<Path>,
    is_local: bool,
    cache: Option<(Cache, Freshness)>,
    all_rules: bool,
    /// The address and the value of each write so far.
    writes: Vec<(u64, u64)>,
}

#[derive(Default)]
struct State {
    /// By [`Thread::identity`].
    threads: FxHashMap<u32, InFlight>,
    current: Current,
    /// The period in which a kernel last flushed the sampler's cache.
    sampler_flush: u32,
}

pub struct Watcher<'a> {
    memory: &'a AddressSpace,
    caches: &'a Mutex<Caches>,
    state: RefCell<State>,
}

impl<'a> Watcher<'a> {
    pub fn new(memory: &'a AddressSpace, caches: &'a Mutex<Caches>) -> Self {
        Self { memory, caches, state: RefCell::default() }
    }

    /// Before each instruction. One that uses the response of a fence waits for the writes before that fence.
    pub fn await_fences(&self, thread: &Thread, cost: &Cost, local: Window) {
        let state = &mut *self.state.borrow_mut();
        let Some(InFlight { buffers, fences }) = state.threads.get_mut(&thread.identity) else { return };
        for (path, _) in fences.extract_if(.., |&mut (_, register)| cost.awaited().any(|slot| slot == register)) {
            self.land(&mut buffers[path as usize], path, local);
        }
    }

    /// Before each message.
    pub fn begin(&self, transfer: &Transfer, thread: &Thread, group: &Group) {
        let (state, walker) = (&mut *self.state.borrow_mut(), group.walker);
        let (message, space) = (transfer.message, transfer.message.space());
        let is_local = space == Some(Space::SLM) || matches!(message, Message::Fence { slm: true, .. });
        let path = match message {
            _ if is_local => walker.device.has_separate_slm.then_some(Path::SeparateLocalMemory),
            Message::Image(ImageMessage::Sample { .. }) => None,
            Message::Image(_) if walker.device.errata.typed_writes_need_render_fence => Some(Path::RenderCache),
            _ => Some(Path::DataCache),
        };
        let cache = match (message, space) {
            (Message::Image(ImageMessage::Sample { .. }), _) => Some(Cache::Texture),
            (_, Some(Space::Constant(_))) => Some(Cache::Constant),
            _ => None,
        };
        let cache = cache.map(|cache| (cache, walker.freshness.since(Cache::Texture, state.sampler_flush)));
        let mut writes = std::mem::take(&mut state.current.writes);
        writes.clear();
        state.current = Current { thread: thread.identity, path, is_local, cache, all_rules: walker.all_rules, writes };

        let in_flight = state.threads.entry(thread.identity).or_default();
        match (message, path) {
            (Message::Image(ImageMessage::FlushSamplerCache), _) => {
                state.sampler_flush = lock(self.caches).start_period();
            }
            (Message::Fence { commit, .. } | Message::Image(ImageMessage::RenderFence { commit }), Some(path)) => {
                // Mesa waits for no response before Gen11.
                if !walker.all_rules {
                    self.land(&mut in_flight.buffers[path as usize], path, group.slm.window());
                } else if commit {
                    in_flight.fences.push((path, transfer.response / 32));
                }
            }
            _ => {}
        }
    }

    pub fn out_of_bounds(&self, offset: u64, size: u64) -> Outcome {
        // Mesa reads whole blocks of constants past their end.
        require!(
            !self.state.borrow().current.all_rules,
            "offset {offset:#x} is outside the {size} bytes of its surface"
        );
        Ok(())
    }

    /// What the thread sees where memory holds `value`.
    pub fn load(&self, address: u64, bytes: u32, value: u64) -> Outcome<u64> {
        let (state, address) = (self.state.borrow(), address & ADDRESS_MASK);
        if let Some((cache, freshness)) = state.current.cache {
            let addresses = address..address + u64::from(bytes);
            lock(self.caches).check_read(cache, freshness, addresses).map_err(Violation::new)?;
        }
        let Some(path) = state.current.path else { return Ok(value) };
        let (own, mask) = state.threads[&state.current.thread].buffers[path as usize].load(address, bytes);
        Ok(value & !mask | own)
    }

    /// Returns whether the write is held back.
    pub fn store(&self, address: u64, bytes: u32, value: u64, bypasses_l3: bool) -> Outcome<bool> {
        let (State { threads, current, .. }, address) = (&mut *self.state.borrow_mut(), address & ADDRESS_MASK);
        let value = value & u64::MAX >> (64 - 8 * bytes);
        require!(
            !current.all_rules || !current.writes.iter().any(|earlier| earlier.0 == address && earlier.1 != value),
            "two lanes write different values to address {address:#x}"
        );
        current.writes.push((address, value));
        if !current.is_local {
            lock(self.caches).note_write(self.memory, address..address + u64::from(bytes), bypasses_l3);
        }
        let in_flight = threads.entry(current.thread).or_default();
        Ok(current.path.map(|path| in_flight.buffers[path as usize].store(address, bytes, value)).is_some())
    }

    /// An atomic comes after the thread's own writes to its address. `local` matters only if that is where it goes.
    pub fn before_atomic(&self, address: u64, bytes: u32, local: Window, bypasses_l3: bool) {
        let (State { threads, current, .. }, address) = (&mut *self.state.borrow_mut(), address & ADDRESS_MASK);
        if !current.is_local {
            lock(self.caches).note_write(self.memory, address..address + u64::from(bytes), bypasses_l3);
        }
        let Some(path) = current.path else { return };
        let buffer = &mut threads.entry(current.thread).or_default().buffers[path as usize];
        if buffer.load(address, bytes).1 != 0 {
            self.land(buffer, path, local);
        }
    }

    pub fn land_all(&self, thread: &Thread, local: Window) {
        let Some(mut in_flight) = self.state.borrow_mut().threads.remove(&thread.identity) else { return };
        for path in [Path::DataCache, Path::SeparateLocalMemory, Path::RenderCache] {
            self.land(&mut in_flight.buffers[path as usize], path, local);
        }
    }

    fn land(&self, buffer: &mut WriteBuffer, path: Path, local: Window) {
        buffer.drain(|address, bytes, value| match path {
            Path::SeparateLocalMemory => local.store(address, bytes, value),
            _ => self.memory.window(address).expect("the message found it mapped").store(0, bytes, value),
        });
    }
}
