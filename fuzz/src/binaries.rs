//! Program binaries, from their bytes to a launch of each kernel on a model that checks walkers and does not run them.
//!
//! An input of our own format gets the right checksum, so that a change reaches what lies behind that.

use crate::{Target, change_a_byte, compiled, device};
use cruller_abi::binary::{self, MAGIC};
use cruller_abi::{ArgKind, BuildId, DebugFlags, ImageType, Program as Compiled};
use cruller_drm::Gpu;
use cruller_runtime::*;
use cruller_sim::{Model, Options};
use std::sync::{Arc, LazyLock};

pub const TARGET: Target = Target { name: "binaries", check, seeds, mutate: change_a_byte };

/// It has a build id, and fails each build at once. LLVM's reader of bitcode is not ours to fuzz.
const WORKER: &str = "/bin/false";
const CHECKSUM: std::ops::Range<usize> = 12..44;
/// The outer blocks alone, bare and in the wrapper.
const BITCODE: [&[u8]; 2] = [
    b"BC\xc0\xde\x35\x14\0\0\x01\0\0\0\0\0\0\0\x21\x0c\0\0\x01\0\0\0\0\0\0\0",
    b"\xde\xc0\x17\x0b\0\0\0\0\x14\0\0\0\x10\0\0\0\0\0\0\0BC\xc0\xde\x21\x0c\0\0\x01\0\0\0\0\0\0\0",
];

/// On Skylake and on Ivy Bridge.
static CONTEXTS: LazyLock<[Arc<Context>; 2]> = LazyLock::new(|| {
    [0, 1].map(|choice| {
        let model = Model::new(device(choice), Options { skips_kernels: true, ..Options::default() }).unwrap();
        let compiler = Compiler::new(WORKER.into(), None, Default::default(), DebugFlags::default());
        Context::new(Device::open(Gpu::new(Arc::new(model)), Arc::new(compiler)).unwrap(), drop).unwrap()
    })
});

fn build_id() -> BuildId {
    CONTEXTS[0].device.compiler.build_id().expect("the linker gave it a build id")
}

fn check(input: &[u8]) -> bool {
    let mut sealed = input.to_vec();
    if input.starts_with(MAGIC) && input.len() >= CHECKSUM.end {
        sealed[CHECKSUM].copy_from_slice(blake3::hash(&input[CHECKSUM.end..]).as_bytes());
    }
    let Ok(stored) = binary::decode(&sealed) else {
        return Program::from_binary(CONTEXTS[0].device.clone(), &sealed).is_ok();
    };
    assert_eq!(binary::decode(&stored.encode()).as_ref(), Ok(&stored));
    let device_id = stored.program(build_id()).map(|program| program.device_id);
    let Some(context) = CONTEXTS.iter().find(|it| Some(it.device.hardware.pci_id()) == device_id) else { return false };
    let program = Program::from_binary(context.device.clone(), &sealed).expect("it has been decoded");
    let kernels = program.kernels(|_| true).unwrap_or_default();
    kernels.iter().filter(|kernel| launch(context, kernel).is_ok_and(|ran| ran)).count() > 0
}

fn launch(context: &Arc<Context>, kernel: &Kernel) -> Result<bool> {
    let buffer = Buffer::new(context, 4096, None)?;
    let format = Format { order: Order::Rgba, channel_type: ChannelType::Float };
    let description = ImageDescription { ty: ImageType::Image2d, format, size: [4, 4, 1] };
    let image = Arc::new(Image::new(context, description, false, None)?);
    for (index, arg) in kernel.compiled().signature.args.iter().enumerate() {
        let value = match arg.kind {
            ArgKind::Value { .. } | ArgKind::Sampler => ArgValue::Value([1].into()),
            ArgKind::Global | ArgKind::Constant | ArgKind::Pipe(_) => ArgValue::Buffer(Some(Arc::downgrade(&buffer))),
            ArgKind::Local { .. } => ArgValue::LocalBytes(64),
            ArgKind::Image(..) => ArgValue::Image(Arc::downgrade(&image)),
        };
        kernel.set_arg(index, value);
    }
    let global = [64, 2, 1];
    let range = NdRange { dimensions: 2, offset: [0; 3], global, local: kernel.default_local_size(global) };
    let queue = Queue::new(context.clone(), QueueMode { out_of_order: false, profiling: false }, Priority::Medium)?;
    queue.enqueue(Command::Launch(kernel.launch(range, &context.unified)?), &[])?;
    Ok(queue.finish().is_none())
}

/// With little code and no bitcode, so that most changes fall on what the runtime reads.
fn seeds() -> Vec<Vec<u8>> {
    let seed = |context: &Arc<Context>| {
        let mut program = Compiled { bitcode: Vec::new(), ..compiled(context.device.hardware) };
        program.kernels.iter_mut().for_each(|kernel| kernel.code.truncate(16));
        binary::encode(&program, "-cl-std=CL1.2", build_id())
    };
    CONTEXTS.iter().map(seed).chain(BITCODE.map(Vec::from)).collect()
}
