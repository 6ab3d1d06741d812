//! Programs that other compilers made: SPIR-V and LLVM bitcode.

mod assembly;
mod piglit;
mod producers;
mod utests;
