//! CUDA device code. clang compiles it with the headers of `include/cuda`, and [`adapt`] makes of the result a module
//! like one from OpenCL C. What a later build must know stays in the bitcode, as attributes of the kernels.

mod refusals;
mod symbols;
mod variables;
mod warps;

pub use symbols::spelled;

use crate::llvm::{self, AttributeLoc, Function, Module, Value};
use cruller_abi::{Arg, ArgKind, GROUP_ITEMS, Signature};
use cruller_isa::device::Capabilities;
use cruller_libocl::CLANG;
use inkwell::context::Context;
use inkwell::module::Linkage;
use std::path::Path;
use std::process::Command;

const WARP_LANES: u32 = 32;
/// These are 32 threads, which every device has in a subslice.
const BLOCK_THREADS: u32 = 1024;

/// Marks a kernel. Its value is the kernel's alias, or is empty.
const KERNEL: &str = "cruller-cuda-kernel";
/// Marks a kernel that uses dynamic shared memory. Its value is the alignment.
const DYNAMIC_SHARED: &str = "cruller-dynamic-shared";

pub fn is_source(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".cu")
}

/// It runs clang's driver, which knows where the host's C and C++ headers are. `common` holds arguments of `-cc1`.
pub fn command(own_headers: &Path, common: &Command) -> Command {
    let mut clang = Command::new(CLANG);
    clang.args(["-x", "cuda", "--cuda-device-only", "--offload=spirv64", "-nocudainc", "-nocudalib", "-std=gnu++17"]);
    // Compute capability 6.0 has warps that run in step, and `atomicAdd` of doubles.
    clang.args(["-D__CUDACC__", "-U__CUDA_ARCH__", "-D__CUDA_ARCH__=600"]);
    clang.arg("-isystem").arg(own_headers).arg("-include").arg(own_headers.join("cuda_runtime.h"));
    // nvcc fuses across statements too.
    clang.args(["-Xclang", "-ffp-contract=fast-honor-pragmas"]);
    clang.args([
        "-O2",
        "-gline-tables-only",
        "-fdebug-compilation-dir=.",
        "-fno-discard-value-names",
        "-Wno-atomic-alignment",
        // A crash would leave a copy of the source in the temporary directory.
        "-fno-crash-diagnostics",
    ]);
    clang.args(common.get_args().flat_map(|argument| ["-Xclang".as_ref(), argument]));
    clang.args(["-Xclang", "-mno-constructor-aliases", "-emit-llvm", "-c", "-o", "-", "-"]);
    clang
}

/// clang itself refuses most of PTX's operands, and does not say why.
pub fn note_on(errors: &str) -> &'static str {
    let is_of_assembly =
        |line: &str| line.contains("error: ") && (line.ends_with(" in asm") || line.contains("assembly"));
    if errors.lines().any(is_of_assembly) { "note: inline PTX assembly is not supported\n" } else { "" }
}

pub fn adapt(bitcode: &[u8], device: &Capabilities, keeps_lines: bool) -> Result<Vec<u8>, String> {
    let context = Context::create();
    // clang compiles CUDA only for `spirv64`, whose types and address spaces are those of `spir64`.
    let module = Module::from_bitcode_for(&context, bitcode, "spirv64")?.retargeted()?;
    refusals::check(&module, device)?;
    if !keeps_lines {
        module.strip_lines();
    }
    let bounded = warps::with_small_blocks(&module);
    for (kernel, alias) in module.kernels().zip(symbols::name_kernels(&module)) {
        module.set_text_attribute(kernel, KERNEL, &alias);
    }
    variables::add_copy_kernels(&module);
    drop_unused_functions(&module);
    let of_any_width = warps::of_any_width(&module, &bounded)?;
    for kernel in module.kernels().filter(|kernel| is_kernel(*kernel) && !of_any_width.contains(kernel)) {
        module.set_number_metadata(kernel, "intel_reqd_sub_group_size", WARP_LANES);
    }
    for (kernel, align) in variables::join_dynamic_shared(&module)? {
        module.set_text_attribute(kernel, DYNAMIC_SHARED, &align.to_string());
    }
    symbols::bind_library(&module);
    Ok(module.bitcode())
}

/// A kernel stays even if it is `static` or a template's instance, which clang leaves to the code that launches it.
fn drop_unused_functions(module: &Module) {
    for function in module.definitions() {
        function.set_linkage(if llvm::is_kernel(function) { Linkage::External } else { Linkage::Internal });
    }
    module.run("globaldce");
}

fn attribute(kernel: Function, name: &str) -> Option<String> {
    Some(kernel.get_string_attribute(AttributeLoc::Function, name)?.get_string_value().to_string_lossy().into_owned())
}

pub fn is_kernel(function: Function) -> bool {
    attribute(function, KERNEL).is_some()
}

/// Adds what a CUDA kernel has beyond its parameters. Dynamic shared memory is one more argument.
pub fn complete(signature: &mut Signature, kernel: Function) {
    let Some(alias) = attribute(kernel, KERNEL) else { return };
    signature.alias = Some(alias).filter(|alias| !alias.is_empty());
    signature.most_group_items = Some(if signature.sub_group_size.is_some() { BLOCK_THREADS } else { GROUP_ITEMS });
    for (arg, parameter) in signature.args.iter_mut().zip(Value::parameters(kernel)) {
        if arg.name.is_empty() {
            arg.name = parameter.name().trim_end_matches(".coerce").to_owned();
        }
    }
    signature.args.extend(attribute(kernel, DYNAMIC_SHARED).and_then(|align| align.parse().ok()).map(|align| Arg {
        kind: ArgKind::Local { align },
        name: "dynamic_shared_memory".to_owned(),
        type_name: "char*".to_owned(),
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    }));
}

/// The argument that a variable stands for, if it is a CUDA kernel's dynamic shared memory.
pub fn argument_for(variable: Value, signature: &Signature) -> Option<u16> {
    let is_dynamic = signature.most_group_items.is_some() && variables::is_dynamic_shared(variable);
    let arg = is_dynamic.then(|| signature.args.iter().position(|arg| matches!(arg.kind, ArgKind::Local { .. })))??;
    Some(arg as u16)
}
