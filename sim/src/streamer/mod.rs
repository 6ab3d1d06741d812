//! The command streamer: it runs a batch against a context's state.
//!
//! A rule checked with [`Run::require`] binds every driver. One checked with [`Run::advise`] is followed by some
//! manual or shipping driver and not by all, so it binds only under [`Rules::All`].

mod arithmetic;
mod clock;
mod flushes;
mod graphics;
mod heaps;
mod images;
mod l3;
mod launches;
mod media;
mod pipeline;
mod registers;
mod stats;
mod surfaces;

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::time::Instant;

use cruller_isa::Device;
use cruller_isa::commands::{Command, Layout, MiBatchBufferStart, MiLoadRegisterImm, MiMath, Table, UnpackError};
use cruller_isa::device::{Generation, Topology};
use cruller_notes::WalkerNotes;

pub use self::clock::Clock;
use self::flushes::Flushes;
pub use self::graphics::graphics_length;
use self::heaps::Heaps;
use self::launches::Launch;
use self::media::MediaState;
use self::stats::StatsFile;
use crate::eu::{AccessError, AddressSpace, Caches, ExecutionUnits, Observer, Stop};
use crate::forms::Forms;
use crate::{Options, Rules};

/// More commands than this can only come of a batch that loops.
const MAX_COMMANDS: u32 = 1 << 24;

/// The command streamer reads this far ahead (Mesa `intel_device_info.c`).
const PREFETCH_BYTES: u64 = 512;
/// In the strict mode a batch starts this late, so that a CPU that does not wait for it gets ahead.
const STRICT_DELAY: Duration = Duration::from_micros(500);

/// What the kernel hands to the hardware.
pub struct Batch {
    pub memory: AddressSpace,
    pub start: u64,
    /// Why the kernel's command parser denied the batch access to registers, if it did.
    pub unprivileged: Option<&'static str>,
    /// For each walker, or for none. Only the observer reads them.
    pub notes: Vec<Arc<WalkerNotes>>,
}

/// The state that a context keeps from batch to batch. It starts in the 3D pipeline, without local memory.
#[derive(Default)]
pub struct ContextImage {
    gpgpu_selected: bool,
    color_state_cleared: bool,
    heaps: Heaps,
    media: Option<MediaState>,
    /// The last value written to each register.
    registers: HashMap<u32, u32>,
}

/// Why a batch did not reach its end.
#[derive(Debug)]
pub enum Halt {
    Fault(String),
    /// A fault that names its command already, which need not be the current one.
    InWalker(String),
    Cancelled,
}

impl Halt {
    fn fault(text: impl ToString) -> Self {
        Self::Fault(text.to_string())
    }

    fn within(self, place: impl FnOnce() -> String) -> Self {
        match self {
            Self::Fault(text) => Self::Fault(format!("{}: {text}", place())),
            placed => placed,
        }
    }
}

impl From<Halt> for String {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Fault(text) | Halt::InWalker(text) => text,
            Halt::Cancelled => Stop::Cancelled.to_string(),
        }
    }
}

impl From<AccessError> for Halt {
    fn from(error: AccessError) -> Self {
        Self::fault(error)
    }
}

impl From<UnpackError> for Halt {
    fn from(error: UnpackError) -> Self {
        Self::fault(error)
    }
}

pub struct Streamer {
    device: Device,
    topology: Topology,
    rules: Rules,
    strict: Option<u64>,
    skips_kernels: bool,
    clock: Clock,
    units: ExecutionUnits,
    stats: Option<StatsFile>,
    forms: Option<Forms>,
    observer: Option<Mutex<Observer>>,
}

impl Streamer {
    pub fn new(device: Device, clock: Clock, options: &Options) -> io::Result<Self> {
        let stats = options.stats.as_deref().map(StatsFile::open).transpose()?;
        Ok(Self {
            device,
            topology: options.topology(device),
            rules: options.rules,
            strict: options.strict,
            skips_kernels: options.skips_kernels,
            clock,
            units: ExecutionUnits::new(),
            stats,
            observer: Observer::new(options)?.map(Mutex::new),
            forms: options.forms.as_deref().map(|path| Forms::open(device, path)).transpose()?,
        })
    }

    pub fn device(&self) -> Device {
        self.device
    }

    pub fn run(&self, batch: &Batch, image: &mut ContextImage, cancel: &AtomicBool) -> Result<(), Halt> {
        let mut run = Run {
            streamer: self,
            device: self.device,
            generation: self.device.generation,
            batch,
            image,
            cancel,
            flushes: Flushes::after_kernel_flush(),
            caches: self.strict.map(|_| Mutex::default()),
            launches: Vec::new(),
            notes: batch.notes.iter(),
            cycles: 0,
            started: Instant::now(),
            command_address: batch.start,
            return_address: None,
        };
        self.strict.inspect(|_| std::thread::sleep(STRICT_DELAY));
        let mut next = Some(batch.start);
        for _ in 0..MAX_COMMANDS {
            let Some(address) = next else { return Ok(()) };
            run.command_address = address;
            if cancel.load(Ordering::Relaxed) {
                return Err(Halt::Cancelled);
            }
            if let Some(length) =
                run.skip_graphics(address).map_err(|halt| halt.within(|| format!("at {address:#x}")))?
            {
                next = Some(address + 4 * length as u64);
                continue;
            }
            let (table, dwords) = run.fetch(address).map_err(|halt| halt.within(|| format!("at {address:#x}")))?;
            next = run
                .execute(table, &dwords, address + 4 * dwords.len() as u64)
                .map_err(|halt| halt.within(|| format!("{} at {address:#x}", table.name)))?;
        }
        Err(Halt::fault("the batch never ends"))
    }
}

/// One batch in progress.
struct Run<'a> {
    streamer: &'a Streamer,
    device: Device,
    generation: Generation,
    batch: &'a Batch,
    image: &'a mut ContextImage,
    cancel: &'a AtomicBool,
    flushes: Flushes,
    /// In the strict mode.
    caches: Option<Mutex<Caches>>,
    /// The walkers that have yet to run.
    launches: Vec<Launch>,
    /// Of the walkers that have yet to run.
    notes: std::slice::Iter<'a, Arc<WalkerNotes>>,
    /// Estimated, of those that have.
    cycles: u64,
    started: Instant,
    command_address: u64,
    /// Where the end of a second-level batch leads.
    return_address: Option<u64>,
}

impl Run<'_> {
    fn require(&self, holds: bool, rule: &str) -> Result<(), Halt> {
        if holds { Ok(()) } else { Err(Halt::fault(rule)) }
    }

    fn advise(&self, holds: bool, rule: &str) -> Result<(), Halt> {
        self.require(holds || self.streamer.rules == Rules::Common, rule)
    }

    fn note(&self, table: &Table, dwords: &[u32]) {
        self.streamer.forms.iter().for_each(|forms| forms.note_state(table, dwords));
    }

    fn unpack<L: Layout>(&self, dwords: &[u32]) -> Result<L, Halt> {
        self.note(L::TABLE, dwords);
        Ok(L::unpack(self.generation, dwords)?)
    }

    fn read_state<L: Layout>(&self, address: u64) -> Result<L, Halt> {
        self.require_fresh_state(address..address + 4 * L::dwords(self.generation) as u64)?;
        self.unpack(&read_dwords(&self.batch.memory, address, L::dwords(self.generation))?)
    }

    fn fetch(&self, address: u64) -> Result<(&'static Table, Vec<u32>), Halt> {
        let header = read_dwords(&self.batch.memory, address, 1)?[0];
        let (table, length) = command_extent(self.generation, header)?;
        let last_prefetched = address + 4 * length as u64 + PREFETCH_BYTES - 4;
        let can_prefetch = read_dwords(&self.batch.memory, last_prefetched, 1).is_ok();
        self.advise(can_prefetch, "the 512 bytes after a command must be mapped")?;
        Ok((table, read_dwords(&self.batch.memory, address, length)?))
    }

    /// Returns the address of the next command, or `None` at the end of the batch.
    fn execute(&mut self, table: &Table, dwords: &[u32], following: u64) -> Result<Option<u64>, Halt> {
        if table.opcode == MiLoadRegisterImm::TABLE.opcode && dwords.len() > 3 {
            // The long form does what a short one for each pair would.
            let header = dwords[0] & !LENGTH_MASK | table.header(self.generation);
            for pair in dwords[1..].chunks(2) {
                self.execute(table, &[&[header], pair].concat(), following)?;
            }
            return Ok(Some(following));
        }
        self.note(table, dwords);
        if table.opcode == MiMath::TABLE.opcode {
            self.require(dwords[0] & !LENGTH_MASK == table.header(self.generation), "a reserved bit is set")?;
            return self.calculate(&dwords[1..]).map(|()| Some(following));
        }
        match Command::unpack(self.generation, dwords)? {
            Command::MiNoop(_) | Command::MiArbCheck(_) => {}
            Command::MiBatchBufferStart(jump) => return self.jump(jump, following).map(Some),
            Command::MiBatchBufferEnd(_) => return self.end(),
            Command::MiLoadRegisterImm(load) => self.write_register(load.register, load.data)?,
            Command::MiLoadRegisterMem(load) => {
                self.write_register(load.register, read_dwords(&self.batch.memory, load.address, 1)?[0])?;
            }
            Command::MiLoadRegisterReg(copy) => {
                self.write_register(copy.destination, self.read_register(copy.source)?)?;
            }
            Command::MiMath(_) => unreachable!("it was executed above"),
            Command::MiStoreRegisterMem(store) => {
                self.store(store.address, &self.read_register(store.register)?.to_le_bytes())?;
            }
            Command::MiStoreDataImm(store) => self.store(store.address, &store.data.to_le_bytes())?,
            Command::PipeControl(control) => self.pipe_control(&control)?,
            Command::PipelineSelect(select) => self.select_pipeline(select, following)?,
            Command::CcStatePointers(pointers) => self.image.color_state_cleared = !pointers.valid,
            // The model raises no exceptions and never preempts, so that routine never runs.
            Command::StateSip(_) => {}
            Command::StateBaseAddress(bases) => self.set_base_addresses(&bases)?,
            Command::MediaVfeState(state) => self.set_front_end(state)?,
            Command::MediaCurbeLoad(load) => self.load_constants(load)?,
            Command::MediaInterfaceDescriptorLoad(load) => self.load_descriptors(load)?,
            Command::MediaStateFlush(_) => self.flushes.media_state_flushed(),
            Command::GpgpuWalker(walker) => self.walk(&walker)?,
        }
        Ok(Some(following))
    }

    fn jump(&mut self, jump: MiBatchBufferStart, following: u64) -> Result<u64, Halt> {
        self.require(jump.per_process, "a user's batch cannot jump into the global address space")?;
        if jump.second_level {
            self.require(self.return_address.is_none(), "second-level batches do not nest")?;
            self.return_address = Some(following);
        }
        Ok(jump.address)
    }

    fn end(&mut self) -> Result<Option<u64>, Halt> {
        if self.return_address.is_none() {
            self.require_media_state_flushed()?;
            self.finish_walkers()?;
            self.flush_l3()?;
        }
        Ok(self.return_address.take())
    }

    /// A CPU that sees this write also sees what came before it.
    fn store(&self, address: u64, bytes: &[u8]) -> Result<(), Halt> {
        std::sync::atomic::fence(Ordering::Release);
        Ok(self.batch.memory.write(address, bytes)?)
    }
}

const LENGTH_MASK: u32 = 0xff;

/// The layout of the command that starts with `header`, and its length in dwords.
pub fn command_extent(generation: Generation, header: u32) -> Result<(&'static Table, usize), UnpackError> {
    let table = Table::of_command(header)?;
    if table.dwords(generation) == 0 {
        return Err(UnpackError::UnknownCommand { header });
    }
    let varies = [MiLoadRegisterImm::TABLE.opcode, MiMath::TABLE.opcode].contains(&table.opcode);
    Ok((table, if varies { (header & LENGTH_MASK) as usize + 2 } else { table.dwords(generation) }))
}

pub fn read_dwords(memory: &AddressSpace, address: u64, count: usize) -> Result<Vec<u32>, AccessError> {
    let mut dwords = vec![0; count];
    memory.read(address, bytemuck::cast_slice_mut(&mut dwords))?;
    Ok(dwords)
}
