//! The OpenCL C built-in library, as pieces of LLVM bitcode: one for each file of `cl/`.
//!
//! A function that treats each element of a vector alike is defined for scalars only, and one that takes pointers for
//! one address space only. The compiler derives the other overloads when a program calls them, which keeps the library
//! quick to build and to load.

#![forbid(unsafe_code)]

include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// The clang that compiled the library. Programs must go through the same one, so that mangled names agree.
pub const CLANG: &str = env!("CLANG");
/// The directory of its `opencl-c-base.h`.
pub const CLANG_HEADERS: &str = env!("CLANG_HEADERS");
pub const LLVM_VERSION: &str = env!("LLVM_VERSION");

/// What a program needs declared beyond clang's own built-ins.
pub const PRELUDE: &str = concat!(include_str!("../cl/sub_group/intel.h"), include_str!("../cl/corrections.h"));

pub fn symbols_starting_with(prefix: &str) -> impl Iterator<Item = &'static str> {
    let first = SYMBOLS.partition_point(|&(name, _)| name < prefix);
    SYMBOLS[first..].iter().map(|&(name, _)| name).take_while(move |name| name.starts_with(prefix))
}

/// One bitcode module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece(usize);

impl Piece {
    /// The piece that defines the function with this mangled name.
    pub fn defining(symbol: &str) -> Option<Self> {
        let found = SYMBOLS.binary_search_by_key(&symbol, |&(name, _)| name).ok()?;
        Some(Self(SYMBOLS[found].1))
    }

    pub fn bitcode(self) -> &'static [u8] {
        PIECES[self.0]
    }
}
