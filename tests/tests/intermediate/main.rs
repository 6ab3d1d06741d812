//! Programs that other compilers made: SPIR-V and LLVM bitcode.

mod assembly;
mod narrow_pointers;
mod piglit;
mod producers;
mod utests;
