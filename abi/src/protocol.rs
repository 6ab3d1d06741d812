//! What the runtime and `cruller compile` ask of the compiler worker, and what it answers.

use crate::binary::BinaryType;
use crate::intermediate::{BITCODE_MAGIC, WRAPPER_MAGIC};
use crate::language::Fp64;
use crate::{DebugFlags, Program};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub input: Input,
    /// Headers that a source finds before any file. No two have the same name.
    pub headers: Vec<Header>,
    /// For an object or a library, the answer holds only [`Program::bitcode`].
    pub product: BinaryType,
    /// OpenCL build options, as the application gave them.
    pub options: OsString,
    /// The directory that relative include paths start from.
    pub working_dir: OsString,
    pub device_id: u16,
    pub fp64: Fp64,
    pub debug: DebugFlags,
    /// Text to return in [`Response::dump`].
    pub dump: Option<Dump>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    /// OpenCL C, and the file name that diagnostics give it.
    Source { text: Vec<u8>, name: OsString },
    /// SPIR-V, or LLVM bitcode that another compiler wrote.
    Intermediate(Vec<u8>),
    /// [`Program::bitcode`].
    Bitcode(Vec<u8>),
    /// The bitcode of objects and libraries, to be linked.
    Parts(Vec<Vec<u8>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// As `#include` spells it.
    pub name: String,
    pub text: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dump {
    /// LLVM IR as the importer reads it.
    Llvm,
    /// Our IR as the importer writes it.
    Ir,
    /// The IR after the pass of this name.
    AfterPass(String),
    /// The instructions that the back end meant, printed before they are encoded.
    Asm,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Response {
    pub result: Result<Program, Failure>,
    pub log: String,
    /// Each piece of text, with the kernel that it belongs to if it belongs to one.
    pub dump: Vec<(Option<String>, String)>,
    /// The headers that the source included, for the cache.
    pub includes: Vec<OsString>,
    /// The executables and libraries that did the build, for the cache.
    pub tools: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    InvalidOptions,
    Build,
    /// The input is bitcode that is damaged, from a later LLVM or for another target.
    UnreadableBitcode,
}

impl Input {
    /// Whether these bytes are for [`Input::Intermediate`]: SPIR-V, or bitcode that is bare or in its wrapper.
    pub fn is_intermediate(bytes: &[u8]) -> bool {
        crate::spirv::is_spirv(bytes) || bytes.starts_with(BITCODE_MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
    }
}

impl Request {
    /// A request for an executable, with no options, that starts include paths from the worker's own directory.
    pub fn new(input: Input, device_id: u16) -> Self {
        let (options, working_dir, debug) = (OsString::new(), ".".into(), DebugFlags::default());
        let (headers, product) = (Vec::new(), BinaryType::Executable);
        Self { input, headers, product, options, working_dir, device_id, fp64: Fp64::Native, debug, dump: None }
    }
}

impl Response {
    pub fn failed(failure: Failure, log: String) -> Self {
        Self { result: Err(failure), log, dump: Vec::new(), includes: Vec::new(), tools: Vec::new() }
    }
}
