//! Tries a GPU from the smallest batch up, so that the first step to fail names the part at fault.

use crate::gpu::Ring;
use crate::{
    ArgValue, Buffer, ChannelType, Command, Context, Device, Error, Format, Image, ImageDescription, NdRange, Order,
    Priority, Program, Queue, Result,
};
use cruller_abi::ImageType;
use std::sync::{Arc, OnceLock};

/// As in the source.
const GROUP: u32 = 64;
/// Several for each subslice of the largest GPU.
const GROUPS: u32 = 64;

fn answer(id: u32) -> u32 {
    id.wrapping_mul(0x9e37_79b1).wrapping_add(1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Batch,
    Store,
    LocalMemory,
    Barriers,
    Atomics,
    Scratch,
    Sampler,
}

impl Step {
    pub const ALL: [Self; 7] =
        [Self::Batch, Self::Store, Self::LocalMemory, Self::Barriers, Self::Atomics, Self::Scratch, Self::Sampler];

    pub fn name(self) -> &'static str {
        ["empty batch", "store", "local memory", "barriers", "atomics", "scratch", "sampler"][self as usize]
    }

    /// Whether the GPU is of no use without it.
    pub fn is_vital(self) -> bool {
        self != Self::Sampler
    }

    fn kernels(self) -> &'static [&'static str] {
        match self {
            Self::Batch => &[],
            Self::Store => &["store"],
            Self::LocalMemory => &["local_memory"],
            Self::Barriers => &["barriers"],
            Self::Atomics => &["atomics"],
            Self::Scratch => &["scratch"],
            Self::Sampler => &["paint", "sample"],
        }
    }
}

pub struct SelfTest {
    device: Arc<Device>,
    program: OnceLock<Program>,
}

impl SelfTest {
    pub fn new(device: Arc<Device>) -> Self {
        Self { device, program: OnceLock::new() }
    }

    /// [`Error::Build`] is no fault of the GPU's.
    pub fn run(&self, step: Step) -> Result<()> {
        if step == Step::Batch {
            return Ring::new(self.device.clone(), Priority::Medium).run_empty_batch();
        }
        let bytes =
            Queue::run_alone(&self.device, |context, queue| self.enqueue(step, context, queue))?.view().to_vec();
        let mut words = (0..).zip(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        match words.find(|&(id, found)| found != answer(id)) {
            Some((id, found)) => Err(Error::WrongAnswer { id, found, expected: answer(id) }),
            None => Ok(()),
        }
    }

    /// Gives the buffer of the results.
    fn enqueue(&self, step: Step, context: &Context, queue: &Queue) -> Result<Arc<Buffer>> {
        let out = Buffer::new(context, (4 * GROUP * GROUPS) as usize, None)?;
        let image = (step == Step::Sampler).then(|| Self::image(context)).transpose()?;

        let kernels = self.program()?.kernels(|it| step.kernels().contains(&&*it.name)).expect("the program is built");
        for kernel in kernels {
            for (index, arg) in kernel.compiled().signature.args.iter().enumerate() {
                let image = image.as_ref().filter(|_| arg.name == "image").map(Arc::downgrade);
                kernel.set_arg(index, image.map_or(ArgValue::Buffer(Some(Arc::downgrade(&out))), ArgValue::Image));
            }
            let range = NdRange { dimensions: 1, offset: [0; 3], global: [GROUP * GROUPS, 1, 1], local: [GROUP, 1, 1] };
            queue.enqueue(Command::Launch(kernel.launch(range, &context.unified)?), &[])?;
        }
        Ok(out)
    }

    fn program(&self) -> Result<&Program> {
        let source = || Program::from_source(self.device.clone(), cruller_kernel_builtins::SELF_TEST.into());
        let program = self.program.get_or_init(source);
        if program.executable().is_none() {
            program.build("")?;
        }
        Ok(program)
    }

    fn image(context: &Context) -> Result<Arc<Image>> {
        let format = Format { order: Order::Rgba, channel_type: ChannelType::Unorm8 };
        let size = [GROUP as usize, GROUPS as usize, 1];
        Image::new(context, ImageDescription { ty: ImageType::Image2d, format, size }, false, None).map(Arc::new)
    }
}
