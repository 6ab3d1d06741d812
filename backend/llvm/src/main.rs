//! The compiler worker: clang, the LLVM passes and the importer.

fn main() {}
