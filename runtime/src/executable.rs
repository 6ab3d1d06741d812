//! A compiled program in GPU memory.

use crate::gpu::{Allocation, Usage};
use crate::{Command, Device, Error, Launch, NdRange, Queue, Result, lock};
use cruller_abi::protocol::{Input, Request};
use cruller_abi::{self as abi, BuildId, DebugFlags, pointer};
use cruller_notes::KernelNotes;
use std::sync::{Arc, Mutex};

/// Kernel Start Pointer keeps no lower bits (genxml).
const KERNEL_ALIGNMENT: usize = 64;
/// The instruction fetcher reads this far past the last instruction (compute-runtime `hw_helper_base.inl`).
const PREFETCH_BYTES: usize = 512;

pub struct Executable {
    program: abi::Program,
    /// The options that the program's bitcode was made with.
    pub(crate) options: String,
    pub(crate) code: Arc<Allocation>,
    pub(crate) code_offsets: Vec<usize>,
    pub(crate) data: Option<Arc<Allocation>>,
    untraced: Mutex<Option<Arc<Self>>>,
    /// For each kernel.
    notes: Vec<Option<Arc<KernelNotes>>>,
}

impl Executable {
    /// Runs the program's constructors too.
    pub(crate) fn load(device: &Arc<Device>, program: abi::Program, options: String) -> Result<Arc<Self>> {
        let executable = Self::place(device, program, options)?;
        let mut constructors = executable.kernels().len()..executable.kernels_and_constructors().len();
        if !constructors.is_empty() {
            let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
            let launch = |index| Launch::new(device, executable.clone(), index, Vec::new(), range);
            Queue::run_alone(device, |_, queue| {
                // Only a wait list passes on a failed assert.
                let enqueue = |index| queue.enqueue(Command::Launch(launch(index)?), &queue.pending());
                constructors.try_for_each(|index| enqueue(index).map(drop))
            })?;
        }
        Ok(executable)
    }

    pub(crate) fn place(device: &Device, program: abi::Program, options: String) -> Result<Arc<Self>> {
        let data = (program.data.size() > 0).then(|| load_data(device, &program.data)).transpose()?;
        Self::with_data(device, program, options, data)
    }

    /// The same kernels and variables, compiled on first use so that they reach all memory by address. The usual code
    /// takes a pointer argument for the start of a surface, and can reach nothing before it.
    pub(crate) fn untraced(&self, device: &Device) -> Result<Arc<Self>> {
        let mut built = lock(&self.untraced);
        if let Some(executable) = &*built {
            return Ok(executable.clone());
        }
        let request = Request {
            options: self.options.clone().into(),
            debug: DebugFlags { untraced: true, ..DebugFlags::default() },
            ..Request::new(Input::Bitcode(self.program.bitcode.clone()), self.program.device_id)
        };
        let (program, log) = device.compiler.build(request);
        let program = program.map_err(|_| Error::UntracedBuild(log))?;
        let twin = Self::with_data(device, program, self.options.clone(), self.data.clone())?;
        let signatures = |it: &Self| Vec::from_iter(it.kernels().iter().map(|kernel| kernel.signature.clone()));
        if twin.program.data != self.program.data || signatures(&twin) != signatures(self) {
            return Err(Error::UntracedBuild("its binary was made with another LLVM".into()));
        }
        Ok(built.insert(twin).clone())
    }

    fn with_data(
        device: &Device,
        mut program: abi::Program,
        options: String,
        data: Option<Arc<Allocation>>,
    ) -> Result<Arc<Self>> {
        program.kernels.sort_by_key(|kernel| kernel.signature.constructor_number());
        let mut end = 0;
        let place = |kernel: &abi::Kernel| {
            let start = end;
            end += kernel.code.len().next_multiple_of(KERNEL_ALIGNMENT);
            start
        };
        let code_offsets: Vec<_> = program.kernels.iter().map(place).collect();
        let code = device.memory.allocate((end + PREFETCH_BYTES) as u64, Usage::Code)?;
        for (kernel, &offset) in program.kernels.iter().zip(&code_offsets) {
            code.view().write(offset, &kernel.code);
        }
        let notes = program.kernels.iter().map(|kernel| kernel.notes.clone().map(Arc::from)).collect();
        Ok(Arc::new(Self { program, options, code, code_offsets, data, untraced: Mutex::default(), notes }))
    }

    pub(crate) fn notes(&self, kernel: usize) -> Option<Arc<KernelNotes>> {
        self.notes[kernel].clone()
    }

    /// Those that the application sees.
    pub fn kernels(&self) -> &[abi::Kernel] {
        let all = self.kernels_and_constructors();
        &all[..all.partition_point(|kernel| kernel.signature.constructor_number().is_none())]
    }

    pub(crate) fn kernels_and_constructors(&self) -> &[abi::Kernel] {
        &self.program.kernels
    }

    pub fn find_kernel(&self, name: &str) -> Option<usize> {
        self.kernels().iter().position(|kernel| kernel.signature.name == name)
    }

    pub(crate) fn initial_data(&self) -> &[u8] {
        &self.program.data.bytes
    }

    pub fn data_bytes(&self) -> usize {
        self.program.data.size()
    }

    pub(crate) fn to_binary(&self, build_id: BuildId) -> Vec<u8> {
        abi::binary::encode(&self.program, &self.options, build_id)
    }
}

fn load_data(device: &Device, data: &abi::ProgramData) -> Result<Arc<Allocation>> {
    let allocation = device.memory.allocate(data.size() as u64, Usage::Data)?;
    let start = allocation.pointer(0, pointer::PROGRAM_DATA_SLOT);
    allocation.view().write(0, &data.bytes);
    for &offset in &data.relocations {
        let addend: u64 = bytemuck::pod_read_unaligned(&data.bytes[offset as usize..][..8]);
        allocation.view().write(offset as usize, &addend.wrapping_add(start).to_le_bytes());
    }
    Ok(allocation)
}
