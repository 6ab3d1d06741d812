//! The kernel driver's side of the seam. Its argument checks follow Linux's `drivers/gpu/drm/i915/`.
//!
//! A request or flag that is not modelled gives `EINVAL`, as it would from a kernel that predates it.

mod aperture;
mod command_parser;
mod contexts;
mod cpu_cache;
mod execbuffer;
mod faults;
mod objects;
mod pages;
mod parameters;
mod prime;
mod stranger;
mod sync_objects;
mod tiling;
mod user_memory;

use std::collections::HashMap;
use std::ffi::c_void;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use cruller_drm::i915::{GemClose, Request};
use cruller_drm::{Errno, Gpu, MmapRaw, Node};
use cruller_isa::device::{Device, Topology};

use self::faults::Saboteur;
use self::objects::Object;
use self::pages::Pages;
use self::prime::DmaBufs;
pub use self::stranger::Stranger;
use self::sync_objects::SyncObject;
use self::user_memory::UserMemory;
use crate::engine::{Context, Engine, lock};
use crate::streamer::{Clock, Streamer};
use crate::{Options, Rules};

/// An open device file of a modelled GPU.
pub struct Model {
    device: Device,
    topology: Topology,
    rules: Rules,
    is_old_linux: bool,
    saboteur: Arc<Saboteur>,
    clock: Clock,
    engine: Arc<Engine>,
    pages: Arc<Pages>,
    dma_bufs: Arc<DmaBufs>,
    file: OpenFile,
}

/// What each open file has of its own.
#[derive(Default)]
struct OpenFile {
    objects: Mutex<Handles<Arc<Object>>>,
    contexts: Mutex<Handles<Arc<Context>>>,
    default_context: Arc<Context>,
    address_spaces: Mutex<Handles<()>>,
    sync_objects: Mutex<Handles<SyncObject>>,
    /// Counts the submissions that let the kernel choose addresses.
    placements: AtomicU64,
}

impl Model {
    pub fn new(device: Device, options: Options) -> io::Result<Self> {
        let clock = Clock::start(device);
        Ok(Self {
            device,
            topology: options.topology(device),
            rules: options.rules,
            is_old_linux: options.is_old_linux,
            saboteur: Arc::new(Saboteur::new(options.fault)),
            clock,
            engine: Arc::new(Engine::start(Streamer::new(device, clock, &options)?)?),
            pages: Arc::new(Pages::new()?),
            dma_bufs: Arc::default(),
            file: OpenFile::default(),
        })
    }

    /// Another open file of the same GPU. The two share objects only through dma-bufs.
    pub fn open_again(&self) -> Self {
        Self {
            saboteur: self.saboteur.clone(),
            engine: self.engine.clone(),
            pages: self.pages.clone(),
            dma_bufs: self.dma_bufs.clone(),
            file: OpenFile::default(),
            ..*self
        }
    }

    pub fn device(&self) -> Device {
        self.device
    }

    /// Why the GPU last hung. The same text went to stderr.
    pub fn last_fault(&self) -> Option<String> {
        self.engine.last_fault()
    }

    fn dispatch(&self, call: &Call) -> Result<(), Errno> {
        self.saboteur.on_call(call.request)?;
        None.or_else(|| call.serve(|request| self.execbuffer(request, call.user)))
            .or_else(|| call.serve(|request| self.wait(request)))
            .or_else(|| call.serve(|request| self.busy(request)))
            .or_else(|| call.serve(|request| self.create_object(request)))
            .or_else(|| call.serve(|request| self.create_userptr(request)))
            .or_else(|| call.serve(|request| self.close_object(request)))
            .or_else(|| call.serve(|request| self.mmap_offset(request)))
            .or_else(|| call.serve(|request| self.mmap_for_the_caller(request)))
            .or_else(|| call.serve(|request| self.set_domain(request)))
            .or_else(|| call.serve(|request| self.set_caching(request)))
            .or_else(|| call.serve(|request| self.madvise(request)))
            .or_else(|| call.serve(|request| self.create_sync_object(request)))
            .or_else(|| call.serve(|request| self.destroy_sync_object(request)))
            .or_else(|| call.serve(|request| self.wait_for_sync_objects(request, call.user)))
            .or_else(|| call.serve(|request| self.set_tiling(request)))
            .or_else(|| call.serve(|request| self.get_tiling(request)))
            .or_else(|| call.serve(|request| self.export(request)))
            .or_else(|| call.serve(|request| self.import(request)))
            .or_else(|| call.serve(prime::get_capability))
            .or_else(|| call.serve(|request| self.create_context(request)))
            .or_else(|| call.serve(|request| self.destroy_context(request)))
            .or_else(|| call.serve(|request| self.get_context_param(request)))
            .or_else(|| call.serve(|request| self.set_context_param(request)))
            .or_else(|| call.serve(|request| self.create_address_space(request)))
            .or_else(|| call.serve(|request| self.destroy_address_space(request)))
            .or_else(|| call.serve(|request| self.reset_stats(request)))
            .or_else(|| call.serve(|request| parameters::version(request, ["i915", Gpu::MODEL_DESCRIPTION], call.user)))
            .or_else(|| call.serve(|request| self.get_param(request, call.user)))
            .or_else(|| call.serve(|request| self.query(request, call.user)))
            .or_else(|| call.serve(|request| self.get_aperture(request)))
            .or_else(|| call.serve(|request| self.read_register(request)))
            .unwrap_or(Err(Errno::INVAL))
    }
}

impl Node for Model {
    unsafe fn ioctl(&self, request: u32, argument: *mut c_void) -> Result<(), Errno> {
        // SAFETY: the caller vouches for the argument and for each pointer in it, until this call returns.
        let user = unsafe { UserMemory::of_this_call() };
        self.dispatch(&Call { request, argument: argument as u64, user: &user })
    }

    fn mmap(&self, offset: u64, len: usize) -> io::Result<MmapRaw> {
        self.pages.map(offset, len)
    }

    fn close_handle(&self, handle: u32) -> io::Result<()> {
        Ok(self.close_object(&mut GemClose { handle, pad: 0 })?)
    }
}

/// The file that holds all buffer objects. An `mmap` of it does what one of a render node does.
impl AsFd for Model {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.pages.as_fd()
    }
}

/// One ioctl.
struct Call<'a> {
    request: u32,
    argument: u64,
    user: &'a UserMemory,
}

impl Call<'_> {
    /// Runs `handler` if the call is an `R`. As in Linux `drm_ioctl.c`, only type and command select a request, and a
    /// shorter argument is extended with zeros: that is how old programs call requests that have grown.
    fn serve<R: Request>(&self, handler: impl FnOnce(&mut R) -> Result<(), Errno>) -> Option<Result<(), Errno>> {
        const COPY_IN: u32 = 1 << 30;
        const COPY_OUT: u32 = 1 << 31;
        (self.request as u16 == R::CODE as u16).then(|| {
            let size = size_of::<R>().min(self.request as usize >> 16 & 0x3fff);
            let mut argument = R::zeroed();
            if self.request & R::CODE & COPY_IN != 0 {
                self.user.read_into(self.argument, &mut bytemuck::bytes_of_mut(&mut argument)[..size])?;
            }
            let result = handler(&mut argument);
            if self.request & R::CODE & COPY_OUT != 0 {
                self.user.write(self.argument, &bytemuck::bytes_of(&argument)[..size])?;
            }
            result
        })
    }
}

/// Things named by numbers from 1. A number is not used twice, so a stale one is always refused.
struct Handles<T> {
    entries: HashMap<u32, T>,
    last: u32,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self { entries: HashMap::new(), last: 0 }
    }
}

impl<T: Clone> Handles<T> {
    fn add(table: &Mutex<Self>, entry: T) -> Result<u32, Errno> {
        lock(table).insert(entry)
    }

    fn insert(&mut self, entry: T) -> Result<u32, Errno> {
        self.last = self.last.checked_add(1).ok_or(Errno::NOSPC)?;
        self.entries.insert(self.last, entry);
        Ok(self.last)
    }

    fn get(table: &Mutex<Self>, handle: u32) -> Result<T, Errno> {
        lock(table).entries.get(&handle).cloned().ok_or(Errno::NOENT)
    }

    fn remove(table: &Mutex<Self>, handle: u32) -> Result<T, Errno> {
        lock(table).entries.remove(&handle).ok_or(Errno::NOENT)
    }
}

fn require(condition: bool, otherwise: Errno) -> Result<(), Errno> {
    if condition { Ok(()) } else { Err(otherwise) }
}
