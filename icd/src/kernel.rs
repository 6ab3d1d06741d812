//! Kernels, their arguments and their queries.

use crate::answer::Answer;
use crate::context::Context;
use crate::device::Device;
use crate::error::{Result, ensure, error, unknown_query};
use crate::image;
use crate::memory::Memory;
use crate::object::{Kind, Object};
use crate::program::{Program, not_built};
use crate::raw::{Handle, ListOut};
use crate::sampler::Sampler;
use cruller_abi::{Arg, ArgKind, ImageAccess};
use cruller_runtime::{self as runtime, ArgValue};
use opencl_sys::*;
use std::sync::Arc;

pub struct Kernel {
    pub runtime: runtime::Kernel,
    program: Arc<Object<Program>>,
}

impl Kind for Kernel {
    const NAME: &str = "kernel";
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    pub fn context(&self) -> &Object<Context> {
        &self.program.context
    }

    fn arg(&self, index: u32) -> Result<&Arg> {
        let signature = &self.runtime.compiled().signature;
        let missing = || error!(CL_INVALID_ARG_INDEX, "kernel `{}` has no argument {index}", signature.name);
        signature.args.get(index as usize).ok_or_else(missing)
    }
}

fn hand_out(program: &Object<Program>, runtime: runtime::Kernel) -> Handle {
    program.context.object(Kernel { runtime, program: program.hold() }).retain()
}

pub fn create(program: &Object<Program>, name: Option<&[u8]>) -> Result<Handle> {
    let name = name.map(String::from_utf8_lossy);
    let mut found =
        program.runtime.kernels(|it| name.as_ref().is_some_and(|name| it.answers_to(name))).ok_or_else(not_built)?;
    let name = name.ok_or_else(|| error!(CL_INVALID_VALUE, "the name is null"))?;
    let kernel = found.pop().ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "the program has no kernel `{name}`"))?;
    Ok(hand_out(program, kernel))
}

pub fn create_all(program: &Object<Program>, mut out: ListOut) -> Result<()> {
    let kernels = program.runtime.kernels(|_| true).ok_or_else(not_built)?;
    let count = kernels.len();
    ensure!(out.room().is_none_or(|room| room >= count), CL_INVALID_VALUE, "the list has no room for {count} kernels");
    out.fill(kernels.into_iter().map(|kernel| hand_out(program, kernel)));
    Ok(())
}

pub fn clone(kernel: &Object<Kernel>) -> Result<Handle> {
    Ok(hand_out(&kernel.program, kernel.runtime.clone()))
}

/// `memory_at` and `sampler_at` check the handle that an argument's value holds.
pub fn set_arg<'a>(
    kernel: &Object<Kernel>,
    index: u32,
    size: usize,
    value: Option<&[u8]>,
    memory_at: impl FnOnce(Handle) -> Result<&'a Object<Memory>>,
    sampler_at: impl FnOnce(Handle) -> Result<&'a Object<Sampler>>,
) -> Result<()> {
    let Arg { kind, name, .. } = kernel.arg(index)?;
    let check_size = |expected: usize| {
        ensure!(size == expected, CL_INVALID_ARG_SIZE, "argument {index} (`{name}`) has {expected} bytes, not {size}");
        Ok(())
    };
    let handle = || -> Result<Handle> {
        check_size(size_of::<Handle>())?;
        let address = value.and_then(<[u8]>::first_chunk).map_or(0, |&bytes| usize::from_ne_bytes(bytes));
        Ok(std::ptr::with_exposed_provenance_mut(address))
    };
    let check_context = |context: &Object<Context>| {
        let is_own = context.is(&kernel.program.context);
        ensure!(is_own, CL_INVALID_CONTEXT, "argument {index} (`{name}`) is not of the kernel's context");
        Ok(())
    };
    let value = match *kind {
        ArgKind::Value { size } => {
            check_size(size as usize)?;
            let null = || error!(CL_INVALID_ARG_VALUE, "the value of argument {index} (`{name}`) is null");
            ArgValue::Value(value.ok_or_else(null)?.into())
        }
        ArgKind::Local { .. } => {
            ensure!(value.is_none(), CL_INVALID_ARG_VALUE, "the local argument {index} (`{name}`) takes no value");
            ensure!(size > 0, CL_INVALID_ARG_SIZE, "the local argument {index} (`{name}`) has size 0");
            ArgValue::LocalBytes(size as u64)
        }
        ArgKind::Global | ArgKind::Constant if handle()?.is_null() => ArgValue::Buffer(None),
        ArgKind::Global | ArgKind::Constant => {
            let memory = memory_at(handle()?)?;
            check_context(&memory.context)?;
            memory.check_is_buffer()?;
            ArgValue::Buffer(Some(Arc::downgrade(memory.buffer())))
        }
        ArgKind::Pipe(_) => {
            let memory = memory_at(handle()?)?;
            check_context(&memory.context)?;
            crate::pipe::of(memory)?;
            ArgValue::Buffer(Some(Arc::downgrade(memory.buffer())))
        }
        ArgKind::Image(ty, access) => {
            let memory = memory_at(handle()?)?;
            check_context(&memory.context)?;
            ArgValue::Image(Arc::downgrade(image::as_argument(memory, ty, access)?))
        }
        ArgKind::Sampler => {
            let sampler = sampler_at(handle()?)?;
            check_context(&sampler.context)?;
            ArgValue::Value(sampler.modes.bits().to_le_bytes().into())
        }
    };
    kernel.runtime.set_arg(index as usize, value);
    Ok(())
}

/// Any value is valid as long as the kernel does not follow it.
pub fn set_pointer_arg(kernel: &Object<Kernel>, index: u32, address: usize) -> Result<()> {
    crate::unified::check_device(kernel.context())?;
    let Arg { kind, name, .. } = kernel.arg(index)?;
    let is_pointer = matches!(kind, ArgKind::Global | ArgKind::Constant);
    ensure!(is_pointer, CL_INVALID_ARG_VALUE, "argument {index} (`{name}`) is no pointer to global or constant memory");
    kernel.runtime.set_arg(index as usize, ArgValue::Pointer(address));
    Ok(())
}

pub fn info(kernel: &Object<Kernel>, name: cl_kernel_info) -> Result<Answer> {
    let signature = &kernel.runtime.compiled().signature;
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Answer::text(&signature.name),
        CL_KERNEL_NUM_ARGS => Answer::uint(signature.args.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => Answer::uint(kernel.references()),
        CL_KERNEL_CONTEXT => Answer::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Answer::handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES if kernel.program.runtime.is_from_binary() => Answer::text(""),
        CL_KERNEL_ATTRIBUTES => Answer::text(&signature.attributes),
        _ => return Err(unknown_query(name)),
    })
}

pub fn group_info(
    kernel: &Object<Kernel>,
    device: Option<&Object<Device>>,
    name: cl_kernel_work_group_info,
) -> Result<Answer> {
    device.map_or(Ok(()), |device| kernel.program.context.check_device(device))?;
    let compiled = kernel.runtime.compiled();
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Answer::size(kernel.runtime.max_group_items() as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Answer::sizes(&compiled.signature.required_group_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => Answer::ulong(kernel.runtime.local_bytes()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Answer::size(compiled.simd as usize),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => Answer::ulong(compiled.stats.spill_bytes.into()),
        CL_KERNEL_PRIVATE_MEM_SIZE => Answer::ulong(compiled.private_bytes_per_thread.div_ceil(compiled.simd).into()),
        _ => return Err(unknown_query(name)),
    })
}

pub fn sub_group_info(
    kernel: &Object<Kernel>,
    device: Option<&Object<Device>>,
    name: cl_kernel_sub_group_info,
    input: Option<&[u8]>,
    room: usize,
) -> Result<Answer> {
    device.map_or(Ok(()), |device| kernel.program.context.check_device(device))?;
    crate::sub_group::info(&kernel.runtime, name, input, room)
}

pub fn arg_info(kernel: &Object<Kernel>, index: u32, name: cl_kernel_arg_info) -> Result<Answer> {
    let arg = kernel.arg(index)?;
    let has_info = kernel.program.runtime.has_arg_info();
    ensure!(
        has_info,
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        "the program was not built from source with -cl-kernel-arg-info"
    );
    Ok(match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Answer::uint(match arg.kind {
            ArgKind::Value { .. } | ArgKind::Sampler | ArgKind::Pipe(_) => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            ArgKind::Global | ArgKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Answer::uint(match arg.kind {
            ArgKind::Image(_, ImageAccess::ReadOnly) | ArgKind::Pipe(ImageAccess::ReadOnly) => {
                CL_KERNEL_ARG_ACCESS_READ_ONLY
            }
            ArgKind::Image(_, ImageAccess::WriteOnly) | ArgKind::Pipe(ImageAccess::WriteOnly) => {
                CL_KERNEL_ARG_ACCESS_WRITE_ONLY
            }
            ArgKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_NAME => Answer::text(&arg.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let bit = |is_set, qualifier| if is_set { u64::from(qualifier) } else { 0 };
            Answer::ulong(
                bit(arg.is_const || arg.kind == ArgKind::Constant, CL_KERNEL_ARG_TYPE_CONST)
                    | bit(arg.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                    | bit(arg.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE)
                    | bit(matches!(arg.kind, ArgKind::Pipe(_)), CL_KERNEL_ARG_TYPE_PIPE),
            )
        }
        CL_KERNEL_ARG_NAME => Answer::text(&arg.name),
        _ => return Err(unknown_query(name)),
    })
}
