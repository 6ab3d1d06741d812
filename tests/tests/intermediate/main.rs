//! Programs that other compilers made: SPIR-V and LLVM bitcode.

mod piglit;
mod producers;
mod utests;
