//! The snapshot of a kernel that a launch takes: its arguments, its NDRange and the memory that it needs.

use crate::gpu::CurbeShape;
use crate::printf::Printout;
use crate::{Buffer, Device, Error, Executable, Image, NdRange, Result, UnifiedMemory};
use cruller_abi::{self as abi, ArgKind, ImageAccess};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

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
    pub fn of_pointer(address: usize, unified: &UnifiedMemory) -> Self {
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

pub(crate) fn fits(kernel: &abi::Kernel, what: &'static str, needed: u64, available: u64) -> Result<()> {
    if needed > available {
        return Err(Error::KernelTooLarge { kernel: kernel.signature.name.clone(), what, needed, available });
    }
    Ok(())
}
