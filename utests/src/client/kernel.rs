//! Kernels and their arguments.

use crate::sys::*;
use crate::{Buffer, Device, Info, Program, Queue, Result, check, create, list_or_null, object};
use bytemuck::Pod;
use std::ffi::CString;
use std::ptr::{null, null_mut};

pub struct Kernel {
    raw: cl_kernel,
    pub(crate) device: Device,
}

object!(Kernel, clReleaseKernel, clGetKernelInfo);

impl Program {
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = CString::new(name).expect("a name has no NUL");
        // SAFETY: the handle is live and the string terminated.
        let raw = create("clCreateKernel", |code| unsafe { clCreateKernel(self.raw, name.as_ptr(), code) })?;
        Ok(Kernel { raw, device: self.device })
    }
}

impl Kernel {
    /// A copy, with the arguments that are set.
    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: the handle is live.
        let raw = create("clCloneKernel", |code| unsafe { clCloneKernel(self.raw, code) })?;
        Ok(Self { raw, device: self.device })
    }

    pub fn set_args(&self, args: &[&dyn Arg]) -> Result<()> {
        (0..).zip(args).try_for_each(|(index, arg)| arg.set(self, index))
    }

    pub fn group_info(&self, name: cl_kernel_work_group_info) -> Result<Info> {
        // SAFETY: the handles are live, and `query` passes room for `size` bytes.
        Info::query("clGetKernelWorkGroupInfo", |size, value, ret| unsafe {
            clGetKernelWorkGroupInfo(self.raw, self.device.raw(), name, size, value, ret)
        })
    }

    /// Every such query gives sizes, and some need to be told how many.
    pub fn sub_group_info(&self, name: cl_kernel_sub_group_info, input: &[usize], count: usize) -> Result<Vec<usize>> {
        let mut sizes = vec![0usize; count];
        let (device, given) = (self.device.raw(), list_or_null(input).cast());
        let (room, out) = (size_of_val(&sizes[..]), sizes.as_mut_ptr().cast());
        // SAFETY: the handles are live, and each list has the size that goes with it.
        let status = unsafe {
            clGetKernelSubGroupInfo(self.raw, device, name, size_of_val(input), given, room, out, null_mut())
        };
        check("clGetKernelSubGroupInfo", status).map(|()| sizes)
    }

    pub fn suggested_local_size(&self, queue: &Queue, global: &[usize]) -> Result<Vec<usize>> {
        type Suggest =
            unsafe extern "C" fn(cl_command_queue, cl_kernel, u32, *const usize, *const usize, *mut usize) -> i32;
        let mut local = vec![0; global.len()];
        // SAFETY: the type is the extension's, the handles are live, and both lists have a size for each dimension.
        let status = unsafe {
            let function: Suggest = self.device.extension(c"clGetKernelSuggestedLocalWorkSizeKHR")?;
            function(queue.raw(), self.raw, global.len() as u32, null(), global.as_ptr(), local.as_mut_ptr())
        };
        check("clGetKernelSuggestedLocalWorkSizeKHR", status).map(|()| local)
    }

    pub fn arg_info(&self, index: u32, name: cl_kernel_arg_info) -> Result<Info> {
        // SAFETY: the handle is live, and `query` passes room for `size` bytes.
        Info::query("clGetKernelArgInfo", |size, value, ret| unsafe {
            clGetKernelArgInfo(self.raw, index, name, size, value, ret)
        })
    }

    fn set_arg(&self, index: u32, size: usize, value: Option<&[u8]>) -> Result<()> {
        // SAFETY: the handle is live, and every caller's value has `size` bytes.
        check("clSetKernelArg", unsafe {
            clSetKernelArg(self.raw, index, size, value.map_or(null(), |bytes| bytes.as_ptr().cast()))
        })
    }
}

/// A kernel argument: a number, a [`Buffer`], a [`Local`], a [`Value`] or [`Bytes`].
pub trait Arg {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()>;
}

/// So many bytes of local memory.
pub struct Local(pub usize);

/// A vector or struct passed by value.
pub struct Value<T>(pub T);

/// A value whose size is known only at run time.
pub struct Bytes<'a>(pub &'a [u8]);

impl Arg for Bytes<'_> {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        kernel.set_arg(index, self.0.len(), Some(self.0))
    }
}

impl Arg for Local {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        kernel.set_arg(index, self.0, None)
    }
}

impl<T: Pod> Arg for Value<T> {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        kernel.set_arg(index, size_of::<T>(), Some(bytemuck::bytes_of(&self.0)))
    }
}

impl<T> Arg for Buffer<T> {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
        Value(self.raw().expose_provenance()).set(kernel, index)
    }
}

macro_rules! number_args {
    ($($number:ty)*) => {$(
        impl Arg for $number {
            fn set(&self, kernel: &Kernel, index: u32) -> Result<()> {
                Value(*self).set(kernel, index)
            }
        }
    )*};
}

number_args!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
