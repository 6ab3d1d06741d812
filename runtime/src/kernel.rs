//! Kernel objects, and the arguments that have been set.

use crate::gpu::CurbeShape;
use crate::launch::{BoundArg, fits};
use crate::{Buffer, Device, Error, Executable, Image, Launch, Limits, NdRange, Result, UnifiedMemory, lock};
use cruller_abi::{self as abi, ArgKind, Untraced};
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
