//! Why the runtime could not do what was asked.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cruller does not know the GPU with PCI id {0:#06x}")]
    UnknownGpu(u16),
    #[error("the kernel driver cannot soft-pin buffers, which this GPU's code relies on")]
    NoSoftPinning,
    #[error("the kernel driver could not {action}: {source}")]
    Driver { action: &'static str, source: io::Error },
    #[error("cannot allocate {bytes} bytes of GPU memory: {source}")]
    Allocation { bytes: u64, source: io::Error },
    #[error("the descriptor cannot be imported as a dma-buf: {0}")]
    Import(io::Error),
    #[error("the memory cannot be exported as a dma-buf: {0}")]
    Export(io::Error),
    #[error("{0}")]
    ImageLayout(String),
    #[error("the image needs {needed} bytes at offset {offset}, and there are {available}")]
    ImageBeyondMemory { needed: u64, offset: usize, available: u64 },
    #[error("an image of the command has not been acquired")]
    NotAcquired,
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error("the GPU hung or faulted while it ran this context's commands, and was reset")]
    Hang,
    #[error("the GPU was reset before it ran this context's commands")]
    Reset,
    #[error("commands were dropped because the batch before them failed")]
    Abandoned,
    #[error("{0}")]
    Assert(String),
    #[error("a bug in Cruller has cost this context its unfinished commands")]
    Bug,
    #[error("work-item {id} left {found:#010x}, not {expected:#010x}")]
    WrongAnswer { id: u32, found: u32, expected: u32 },

    #[error("the options are invalid:\n{0}")]
    BuildOptions(String),
    #[error("the build failed:\n{0}")]
    Build(String),
    #[error("the binary cannot be read:\n{0}")]
    UnreadableBinary(String),
    #[error("the program cannot be built while {0}")]
    ProgramInUse(&'static str),
    #[error("{0}")]
    WrongOrigin(&'static str),
    #[error("the binary is an object or a library, which clLinkProgram takes")]
    NotAnExecutable,
    #[error("the driver's copy and fill kernels did not build:\n{0}")]
    Builtins(String),
    #[error("the program did not build again for a pointer argument that is not the start of an allocation:\n{0}")]
    UntracedBuild(String),

    #[error("argument {index} (`{name}`) of kernel `{kernel}` is not set, or its memory object has been released")]
    MissingArg { kernel: String, index: usize, name: String },
    #[error("kernel `{kernel}` needs {needed} bytes of {what}, and the device has {available}")]
    KernelTooLarge { kernel: String, what: &'static str, needed: u64, available: u64 },
}

impl Error {
    pub(crate) fn driver(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Driver { action, source }
    }
}
