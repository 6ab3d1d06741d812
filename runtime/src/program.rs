//! Programs, from source or from a stored binary.

use crate::{Device, Error, Executable, Kernel, Result, lock};
use cruller_abi::binary::{self, BinaryError, Stored};
use cruller_abi::protocol::{Failure, Input};
use std::sync::{Arc, Mutex};

pub struct Program {
    device: Arc<Device>,
    origin: Origin,
    state: Mutex<BuildState>,
    /// Each kernel holds a clone, so the count says whether there are any.
    kernel_token: Arc<()>,
}

enum Origin {
    Source(Vec<u8>),
    Binary { bytes: Vec<u8>, contents: Stored },
}

#[derive(Clone, Default)]
pub struct BuildState {
    pub status: BuildStatus,
    pub options: String,
    pub log: String,
}

#[derive(Clone, Default)]
pub enum BuildStatus {
    #[default]
    NotBuilt,
    InProgress,
    Failed,
    Built(Arc<Executable>),
}

impl Program {
    pub fn from_source(device: Arc<Device>, source: Vec<u8>) -> Self {
        Self::new(device, Origin::Source(source))
    }

    pub fn from_binary(device: Arc<Device>, bytes: &[u8]) -> std::result::Result<Self, BinaryError> {
        Ok(Self::new(device, Origin::Binary { contents: binary::decode(bytes)?, bytes: bytes.into() }))
    }

    fn new(device: Arc<Device>, origin: Origin) -> Self {
        Self { device, origin, state: Mutex::default(), kernel_token: Arc::default() }
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(text) = &self.origin { Some(text) } else { None }
    }

    pub fn build_state(&self) -> BuildState {
        lock(&self.state).clone()
    }

    pub fn executable(&self) -> Option<Arc<Executable>> {
        executable_of(&lock(&self.state))
    }

    /// What was last built, or else the binary that the program was made from.
    pub fn binary(&self) -> Option<Vec<u8>> {
        match (self.executable().zip(self.device.compiler.build_id()), &self.origin) {
            (Some((executable, build_id)), _) => Some(executable.to_binary(build_id)),
            (None, Origin::Binary { bytes, .. }) => Some(bytes.clone()),
            (None, Origin::Source(_)) => None,
        }
    }

    /// An object for each kernel that `wanted` picks by name, if the program is built.
    pub fn kernels(&self, wanted: impl Fn(&str) -> bool) -> Option<Vec<Kernel>> {
        let state = lock(&self.state);
        let executable = executable_of(&state)?;
        let indices = (0..executable.kernels().len()).filter(|&i| wanted(&executable.kernels()[i].signature.name));
        let kernel = |index| Kernel::new(self.device.clone(), executable.clone(), index, self.kernel_token.clone());
        Some(indices.map(kernel).collect())
    }

    pub fn build(&self, options: &str) -> Result<()> {
        {
            let mut state = lock(&self.state);
            if matches!(state.status, BuildStatus::InProgress) {
                return Err(Error::ProgramInUse("another build of it is running"));
            }
            if Arc::strong_count(&self.kernel_token) > 1 {
                return Err(Error::ProgramInUse("kernel objects of it exist"));
            }
            *state = BuildState { status: BuildStatus::InProgress, options: options.into(), log: String::new() };
        }
        let (executable, log) = self.compile(options);
        let mut state = lock(&self.state);
        state.status = executable.as_ref().map_or(BuildStatus::Failed, |built| BuildStatus::Built(built.clone()));
        state.log = log;
        executable.map(drop)
    }

    fn compile(&self, options: &str) -> (Result<Arc<Executable>>, String) {
        let Device { hardware, compiler, .. } = &*self.device;
        let (input, options) = match &self.origin {
            Origin::Source(text) => (Input::Source { text: text.clone(), name: "<source>".into() }, options),
            Origin::Binary { contents, .. } => {
                let current = compiler.build_id().and_then(|build_id| contents.program(build_id));
                if let Some(program) = current.filter(|program| program.device_id == hardware.pci_id()) {
                    return (Executable::load(&self.device, program, contents.options.clone()), String::new());
                }
                (Input::Bitcode(contents.bitcode.clone()), contents.options.as_str())
            }
        };
        let (program, log) = compiler.build(*hardware, input, options);
        let executable = match program {
            Ok(program) => Executable::load(&self.device, program, options.into()),
            Err(Failure::InvalidOptions) => Err(Error::BuildOptions(log.clone())),
            Err(Failure::Build) => Err(Error::Build(log.clone())),
        };
        (executable, log)
    }
}

fn executable_of(state: &BuildState) -> Option<Arc<Executable>> {
    if let BuildStatus::Built(executable) = &state.status { Some(executable.clone()) } else { None }
}
