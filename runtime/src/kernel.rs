//! Kernel objects, and the snapshot of one that a launch takes.

use crate::gpu::CurbeShape;
use crate::printf::Printout;
use crate::{Buffer, Device, Error, Executable, Image, Limits, NdRange, Result, UnifiedMemory, lock};
use cruller_abi::{self as abi, ArgKind, ImageAccess, Untraced};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

pub struct Kernel {
    device: Arc<Device>,
    executable: Arc<Executable>,
    index: usize,
    args: Mutex<Vec<Option<ArgValue>>>,
    program_token: Arc<()>,
}

/// An argument's value, of the kind that the kernel declares.
#[derive(Clone)]
pub enum ArgValue {
    Value(Arc<[u8]>),
    /// The specification forbids a kernel object to keep a buffer alive.
    Buffer(Option<Weak<Buffer>>),
    /// Into unified memory, or anywhere else if the kernel does not follow it.
    Pointer(usize),
    Image(Weak<Image>),
    LocalBytes(u64),
}

impl Kernel {
    pub(crate) fn new(device: Arc<Device>, executable: Arc<Executable>, index: usize, program_token: Arc<()>) -> Self {
        let args = Mutex::new(vec![None; executable.kernels()[index].signature.args.len()]);
        Self { device, executable, index, args, program_token }
    }

    pub fn compiled(&self) -> &abi::Kernel {
        &self.executable.kernels()[self.index]
    }

    pub fn set_arg(&self, index: usize, value: ArgValue) {
        lock(&self.args)[index] = Some(value);
    }

    pub fn max_group_items(&self) -> u32 {
        let kernel = self.compiled();
        let threads =
            self.device.limits.threads_per_group.min(CurbeShape::of(self.device.hardware, kernel).max_threads());
        kernel.signature.most_group_items.unwrap_or(Limits::GROUP_ITEMS).min(kernel.simd * threads.max(1))
    }

    /// Local memory of the kernel's own and of the arguments that are set.
    pub fn local_bytes(&self) -> u64 {
        self.place_local_args(&lock(&self.args)).1
    }

    /// The group size for a launch that names none.
    pub fn default_local_size(&self, global: [u32; 3]) -> [u32; 3] {
        crate::ndrange::default_local_size(
            global,
            self.compiled().simd,
            self.max_group_items(),
            self.device.limits.subslices,
        )
    }

    /// Takes a snapshot of the arguments, and of the unified memory that the kernel can reach.
    pub fn launch(&self, range: NdRange, unified: &UnifiedMemory) -> Result<Launch> {
        let args = lock(&self.args);
        let (local_offsets, local_bytes) = self.place_local_args(&args);
        let signature = &self.compiled().signature;
        let bind = |(index, arg): (usize, &Option<ArgValue>)| {
            let bound = arg.as_ref().and_then(|arg| match arg {
                ArgValue::Value(bytes) => Some(BoundArg::Value(bytes.clone())),
                ArgValue::Buffer(None) => Some(BoundArg::Buffer(None)),
                ArgValue::Buffer(Some(buffer)) => Some(BoundArg::Buffer(Some(buffer.upgrade()?))),
                ArgValue::Pointer(address) => Some(BoundArg::of_pointer(*address, unified)),
                ArgValue::Image(image) => Some(BoundArg::Image(image.upgrade()?)),
                &ArgValue::LocalBytes(bytes) => {
                    Some(BoundArg::Local { offset: local_offsets[index] as u32, bytes: bytes as u32 })
                }
            });
            bound.ok_or_else(|| Error::MissingArg {
                kernel: signature.name.clone(),
                index,
                name: signature.args[index].name.clone(),
            })
        };
        let bound: Vec<_> = args.iter().enumerate().map(bind).collect::<Result<_>>()?;
        fits(self.compiled(), "local memory", local_bytes, self.device.hardware.max_slm_bytes.into())?;
        let executable = match bound.iter().any(|arg| matches!(arg, BoundArg::Address(_))) {
            true => self.executable.untraced(&self.device)?,
            false => self.executable.clone(),
        };
        let launch = Launch::new(&self.device, executable, self.index, bound, range)?;
        let reachable = if launch.kernel().untraced == Untraced::Nothing { Vec::new() } else { unified.buffers() };
        Ok(Launch { local_bytes: local_bytes as u32, reachable, ..launch })
    }

    /// The offset of each local argument, and the end of the last.
    fn place_local_args(&self, args: &[Option<ArgValue>]) -> (Vec<u64>, u64) {
        let mut end = u64::from(self.compiled().local_bytes);
        let place = |(declared, value): (&abi::Arg, &Option<ArgValue>)| match (declared.kind, value) {
            (ArgKind::Local { align }, Some(ArgValue::LocalBytes(bytes))) => {
                // Kernels cast local pointers to wider types, so even `char` gets the alignment of `float4`.
                let start = end.checked_next_multiple_of(align.max(16).into()).unwrap_or(u64::MAX);
                end = start.saturating_add(*bytes);
                start
            }
            _ => 0,
        };
        (self.compiled().signature.args.iter().zip(args).map(place).collect(), end)
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        let args = Mutex::new(lock(&self.args).clone());
        Self { args, ..Self::new(self.device.clone(), self.executable.clone(), self.index, self.program_token.clone()) }
    }
}

pub(crate) enum BoundArg {
    Value(Arc<[u8]>),
    Buffer(Option<Arc<Buffer>>),
    /// A pointer that has no surface.
    Address(u64),
    Image(Arc<Image>),
    Local {
        offset: u32,
        bytes: u32,
    },
}

impl BoundArg {
    fn of_pointer(address: usize, unified: &UnifiedMemory) -> Self {
        match unified.block_at(address) {
            _ if address == 0 => Self::Buffer(None),
            Some(block) if block.start() == address => Self::Buffer(Some(block.buffer)),
            _ => Self::Address(address as u64),
        }
    }
}

/// A kernel with its arguments and NDRange, known to fit the device.
pub struct Launch {
    /// No two of a process have the same.
    pub(crate) number: u64,
    pub(crate) is_builtin: bool,
    pub(crate) executable: Arc<Executable>,
    pub(crate) kernel_index: usize,
    pub(crate) args: Vec<BoundArg>,
    /// What the kernel may reach by its untraced pointers, beside its arguments.
    pub(crate) reachable: Vec<Arc<Buffer>>,
    pub(crate) range: NdRange,
    pub(crate) local_bytes: u32,
    /// The size of the private surface: a part for every hardware thread id.
    pub(crate) private_bytes: u64,
    pub(crate) printout: Option<Printout>,
}

impl Launch {
    pub(crate) fn new(
        device: &Device,
        executable: Arc<Executable>,
        kernel_index: usize,
        args: Vec<BoundArg>,
        range: NdRange,
    ) -> Result<Self> {
        let (hardware, kernel) = (device.hardware, &executable.kernels_and_constructors()[kernel_index]);
        let private_bytes = u64::from(kernel.private_bytes_per_thread) * u64::from(hardware.thread_ids());
        fits(kernel, "private memory", private_bytes, device.limits.max_allocation_bytes)?;
        let (payload_bytes, max_payload_bytes) = CurbeShape::of(hardware, kernel).thread_bytes_and_limit();
        fits(kernel, "registers for its arguments", payload_bytes, max_payload_bytes)?;
        fits(kernel, "local memory", kernel.local_bytes.into(), hardware.max_slm_bytes.into())?;
        let prints = kernel.bindings.iter().any(|binding| binding.surface == abi::Surface::Printf);
        let printout = prints.then(|| Printout::new(device, executable.clone(), kernel_index)).transpose()?;
        let (local_bytes, reachable) = (kernel.local_bytes, Vec::new());
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (number, is_builtin) = (COUNT.fetch_add(1, Ordering::Relaxed), false);
        Ok(Self {
            number,
            is_builtin,
            printout,
            local_bytes,
            executable,
            kernel_index,
            args,
            reachable,
            range,
            private_bytes,
        })
    }

    /// Fails while another API has one of its images.
    pub fn check_acquired(&self) -> Result<()> {
        let is_elsewhere = |arg: &BoundArg| matches!(arg, BoundArg::Image(image) if image.is_elsewhere());
        if self.args.iter().any(is_elsewhere) { Err(Error::NotAcquired) } else { Ok(()) }
    }

    pub(crate) fn kernel(&self) -> &abi::Kernel {
        &self.executable.kernels_and_constructors()[self.kernel_index]
    }

    /// The memory of a buffer or an image.
    pub(crate) fn buffer(&self, arg: u16) -> Option<&Arc<Buffer>> {
        match &self.args[usize::from(arg)] {
            BoundArg::Buffer(buffer) => buffer.as_ref(),
            BoundArg::Image(image) => Some(image.storage()),
            _ => None,
        }
    }

    pub(crate) fn image(&self, arg: u16) -> Option<(&Image, ImageAccess)> {
        match (&self.args[usize::from(arg)], self.kernel().signature.args[usize::from(arg)].kind) {
            (BoundArg::Image(image), ArgKind::Image(_, access)) => Some((image, access)),
            _ => None,
        }
    }

    pub(crate) fn threads_per_group(&self) -> u32 {
        self.range.group_items().div_ceil(self.kernel().simd)
    }
}

fn fits(kernel: &abi::Kernel, what: &'static str, needed: u64, available: u64) -> Result<()> {
    if needed > available {
        return Err(Error::KernelTooLarge { kernel: kernel.signature.name.clone(), what, needed, available });
    }
    Ok(())
}
