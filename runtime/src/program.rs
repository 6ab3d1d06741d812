//! Programs: from source, from SPIR-V or bitcode, from a stored binary or from a link.

use crate::{Device, Error, Executable, Kernel, Result, lock};
use cruller_abi::binary::{self, BinaryError, BinaryType, Stored};
use cruller_abi::options::{Flags, for_intermediate, link_product, merge};
use cruller_abi::protocol::{Failure, Header, Input, Request};
use cruller_abi::spirv::{self, SpecializationError};
use std::ffi::{OsStr, OsString};
use std::sync::{Arc, Mutex, OnceLock};

pub struct Program {
    device: Arc<Device>,
    origin: Origin,
    state: Mutex<BuildState>,
    /// Each kernel holds a clone, so the count says whether there are any.
    kernel_token: Arc<()>,
    /// Set once the first request for a kernel has loaded a stored executable that was never built.
    implicit_build: OnceLock<()>,
}

enum Origin {
    Source(Vec<u8>),
    /// As it was given, and with the specialisation constants that have been set since.
    Spirv(Vec<u8>, Mutex<spirv::Module>),
    /// Bitcode or SPIR-V that was given as a binary.
    Intermediate(Vec<u8>),
    Binary(Arc<Stored>),
    Link,
}

#[derive(Clone, Default)]
pub struct BuildState {
    pub status: BuildStatus,
    pub options: OsString,
    pub log: String,
}

#[derive(Clone, Default)]
pub enum BuildStatus {
    #[default]
    NotBuilt,
    InProgress,
    Failed,
    Built(Product),
}

#[derive(Clone)]
pub enum Product {
    Executable(Arc<Executable>),
    /// An object, a library, or an executable that is not loaded.
    Stored(Arc<Stored>),
}

impl Program {
    pub fn from_source(device: Arc<Device>, source: Vec<u8>) -> Self {
        Self::new(device, Origin::Source(source))
    }

    pub fn from_spirv(device: Arc<Device>, bytes: &[u8]) -> std::result::Result<Self, String> {
        let module = spirv::Module::parse(bytes)?;
        cruller_abi::intermediate::check_whole(bytes)?;
        Ok(Self::new(device, Origin::Spirv(bytes.into(), module.into())))
    }

    pub fn from_binary(device: Arc<Device>, bytes: &[u8]) -> std::result::Result<Self, BinaryError> {
        if Input::is_intermediate(bytes) {
            cruller_abi::intermediate::check_whole(bytes).map_err(BinaryError::Intermediate)?;
            return Ok(Self::new(device, Origin::Intermediate(bytes.into())));
        }
        Ok(Self::new(device, Origin::Binary(Arc::new(binary::decode(bytes)?))))
    }

    /// The outer error says why the link could not begin. After the inner one, the program holds the log.
    pub fn from_link(device: Arc<Device>, inputs: &[&Self], options: &OsStr) -> Result<(Self, Result<()>)> {
        let product = link_product(&options.to_string_lossy()).map_err(Error::BuildOptions)?;
        if inputs.iter().any(|input| matches!(lock(&input.state).status, BuildStatus::InProgress)) {
            return Err(Error::ProgramInUse("a build of one of its parts is running"));
        }
        let program = Self::new(device, Origin::Link);
        let products: Vec<_> = inputs.iter().map(|input| input.product()).collect();
        // The specification makes this no error: nothing is linked for a device for which nothing was compiled.
        if products.iter().all(Option::is_none) {
            return Ok((program, Ok(())));
        }
        let linkable = |product| match product {
            Some(Product::Stored(part)) if part.binary_type != BinaryType::Executable => Ok(part),
            _ => Err(Error::WrongOrigin("an input of the link is neither a compiled object nor a library")),
        };
        let parts = products.into_iter().map(linkable).collect::<Result<Vec<_>>>()?;
        let input = Input::Parts(parts.iter().map(|part| part.bitcode.clone()).collect());
        let merged = merge(parts.iter().map(|part| part.options.as_str()));
        let request = Request { product, ..program.request(input, merged.as_ref()) };
        let outcome = program.replace_product(options, || program.produce(request));
        Ok((program, outcome))
    }

    fn new(device: Arc<Device>, origin: Origin) -> Self {
        Self { device, origin, state: Mutex::default(), kernel_token: Arc::default(), implicit_build: OnceLock::new() }
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(text) = &self.origin { Some(text) } else { None }
    }

    pub fn spirv(&self) -> Option<&[u8]> {
        if let Origin::Spirv(given, _) = &self.origin { Some(given) } else { None }
    }

    /// It holds for later builds. `None` if the program is not from SPIR-V.
    pub fn specialize(&self, id: u32, value: &[u8]) -> Option<std::result::Result<(), SpecializationError>> {
        if let Origin::Spirv(_, module) = &self.origin { Some(lock(module).specialize(id, value)) } else { None }
    }

    /// The binary that the program was made from, if that is another compiler's and has not been built.
    pub fn intermediate(&self) -> Option<&[u8]> {
        if let (Origin::Intermediate(bytes), None) = (&self.origin, self.product()) { Some(bytes) } else { None }
    }

    pub fn is_from_binary(&self) -> bool {
        matches!(self.origin, Origin::Binary(_))
    }

    pub fn build_state(&self) -> BuildState {
        lock(&self.state).clone()
    }

    pub fn executable(&self) -> Option<Arc<Executable>> {
        executable_of(&lock(&self.state))
    }

    /// Whether the names and types of kernels' arguments may be queried.
    pub fn has_arg_info(&self) -> bool {
        let has_names = !matches!(self.origin, Origin::Binary(_) | Origin::Spirv(..));
        has_names && self.executable().is_some_and(|built| Flags::of(&built.options).asks_for_arg_info())
    }

    /// What was last built, or else the binary that the program was made from.
    fn product(&self) -> Option<Product> {
        match (&lock(&self.state).status, &self.origin) {
            (BuildStatus::Built(product), _) => Some(product.clone()),
            (_, Origin::Binary(stored)) => Some(Product::Stored(stored.clone())),
            _ => None,
        }
    }

    pub fn binary_type(&self) -> Option<BinaryType> {
        Some(match self.product()? {
            Product::Executable(_) => BinaryType::Executable,
            Product::Stored(stored) => stored.binary_type,
        })
    }

    pub fn binary(&self) -> Option<Vec<u8>> {
        match self.product() {
            Some(Product::Executable(executable)) => Some(executable.to_binary(self.device.compiler.build_id()?)),
            Some(Product::Stored(stored)) => Some(stored.encode()),
            None => self.intermediate().map(Vec::from),
        }
    }

    /// An object for each kernel that `wanted` picks by name, if the program is built or was made from an executable.
    pub fn kernels(&self, wanted: impl Fn(&cruller_abi::Signature) -> bool) -> Option<Vec<Kernel>> {
        self.implicit_build.get_or_init(|| {
            if self.is_from_binary() && matches!(self.build_state().status, BuildStatus::NotBuilt) {
                // A failure leaves its status and its log.
                let _ = self.build("");
            }
        });
        let state = lock(&self.state);
        let executable = executable_of(&state)?;
        let indices = (0..executable.kernels().len()).filter(|&i| wanted(&executable.kernels()[i].signature));
        let kernel = |index| Kernel::new(self.device.clone(), executable.clone(), index, self.kernel_token.clone());
        Some(indices.map(kernel).collect())
    }

    pub fn build(&self, options: impl AsRef<OsStr>) -> Result<()> {
        let options = options.as_ref();
        if let Some(request) = self.translation(options) {
            return self.replace_product(options, || self.produce(request));
        }
        match &self.origin {
            Origin::Binary(stored) if stored.binary_type == BinaryType::Executable => {
                self.replace_product(options, || match self.refusal_of(options, stored) {
                    Some(log) => (Err(Error::BuildOptions(log.clone())), log),
                    None => self.load(stored),
                })
            }
            Origin::Binary(_) => Err(Error::NotAnExecutable),
            _ => Err(Error::WrongOrigin("a program that clLinkProgram made cannot be built again")),
        }
    }

    /// Makes an object.
    pub fn compile(&self, options: &OsStr, headers: Vec<Header>) -> Result<()> {
        let request = self.translation(options).ok_or(Error::WrongOrigin("the program has no source"))?;
        let request = Request { headers, product: BinaryType::Object, ..request };
        self.replace_product(options, || self.produce(request))
    }

    /// `make` gives the product and the log, and runs with no lock held.
    fn replace_product(&self, options: &OsStr, make: impl FnOnce() -> (Result<Product>, String)) -> Result<()> {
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
        let (product, log) = make();
        let mut state = lock(&self.state);
        state.status = product.as_ref().map_or(BuildStatus::Failed, |built| BuildStatus::Built(built.clone()));
        state.log = log;
        product.map(drop)
    }

    fn request(&self, input: Input, options: &OsStr) -> Request {
        Request { options: options.into(), ..Request::new(input, self.device.hardware.pci_id()) }
    }

    /// The request that builds a program which is not yet in a form of ours.
    fn translation(&self, options: &OsStr) -> Option<Request> {
        let intermediate =
            |bytes| self.request(Input::Intermediate(bytes), for_intermediate(&options.to_string_lossy()).as_ref());
        match &self.origin {
            Origin::Source(text) => Some(self.source_request(text, options)),
            Origin::Spirv(_, specialized) => Some(intermediate(lock(specialized).bytes())),
            Origin::Intermediate(bytes) => Some(intermediate(bytes.clone())),
            Origin::Binary(_) | Origin::Link => None,
        }
    }

    fn source_request(&self, text: &[u8], options: &OsStr) -> Request {
        self.request(Input::Source { text: text.into(), name: "<source>".into() }, options)
    }

    /// The log for options that are invalid, though a binary has no use for them. Only the compiler knows all options,
    /// so it gets an empty source with any that it has not accepted before.
    fn refusal_of(&self, options: &OsStr, stored: &Stored) -> Option<String> {
        if options.as_encoded_bytes().trim_ascii().is_empty() || *options == *stored.options {
            return None;
        }
        let request = Request { product: BinaryType::Object, ..self.source_request(b"", options) };
        let (result, log) = self.device.compiler.build(request);
        (result == Err(Failure::InvalidOptions)).then_some(log)
    }

    /// Takes the stored code if this compiler made it for this device, and otherwise compiles the bitcode again.
    fn load(&self, stored: &Stored) -> (Result<Product>, String) {
        let current = self.device.compiler.build_id().and_then(|build_id| stored.program(build_id));
        let current = current.filter(|program| self.device.compiler.agrees_on_notes(program));
        match current.filter(|program| program.device_id == self.device.hardware.pci_id()) {
            Some(program) => {
                let executable = Executable::load(&self.device, program, stored.options.clone());
                (executable.map(Product::Executable), String::new())
            }
            None => self.produce(self.request(Input::Bitcode(stored.bitcode.clone()), stored.options.as_ref())),
        }
    }

    fn produce(&self, request: Request) -> (Result<Product>, String) {
        let (binary_type, options) = (request.product, request.options.to_string_lossy().into_owned());
        let (program, log) = self.device.compiler.build(request);
        let product = match program {
            Ok(program) if binary_type == BinaryType::Executable => {
                Executable::load(&self.device, program, options).map(Product::Executable)
            }
            Ok(program) => {
                let build_id = self.device.compiler.build_id().expect("the caller checked that there is a compiler");
                Ok(Product::Stored(Arc::new(Stored::unlinked(binary_type, program.bitcode, options, build_id))))
            }
            Err(Failure::InvalidOptions) => Err(Error::BuildOptions(log.clone())),
            Err(Failure::UnreadableBitcode) if binary_type == BinaryType::Executable => {
                Err(Error::UnreadableBinary(log.clone()))
            }
            Err(Failure::Build | Failure::UnreadableBitcode) => Err(Error::Build(log.clone())),
        };
        (product, log)
    }
}

fn executable_of(state: &BuildState) -> Option<Arc<Executable>> {
    if let BuildStatus::Built(Product::Executable(built)) = &state.status { Some(built.clone()) } else { None }
}
