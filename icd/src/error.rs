//! OpenCL errors: the specified code, and a message that names the cause.

use cruller_runtime as runtime;
use opencl_sys::*;

#[derive(Debug)]
pub struct Error {
    pub code: cl_int,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, Error>;

/// An [`Error`] from a code and a formatted cause.
macro_rules! error {
    ($code:expr, $($cause:tt)+) => {
        $crate::error::Error { code: $code, cause: format!($($cause)+) }
    };
}

/// Returns an error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::error::error!($($error)+));
        }
    };
}

pub(crate) use {ensure, error};

impl Error {
    /// For a call whose specification has another code for the same cause.
    pub fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }
}

pub fn unknown_query(name: u32) -> Error {
    error!(CL_INVALID_VALUE, "there is no query {name:#06x}")
}

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Self {
        use runtime::Error::*;
        let code = match error {
            Allocation { .. } => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            Thread(_) => CL_OUT_OF_HOST_MEMORY,
            Import(_) => CL_INVALID_VALUE,
            ImageLayout(_) => CL_INVALID_IMAGE_DESCRIPTOR,
            ImageBeyondMemory { .. } => CL_INVALID_IMAGE_SIZE,
            NotAcquired => crate::sharing::va_api::CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL,
            ProgramInUse(_) | WrongOrigin(_) | Export(_) => CL_INVALID_OPERATION,
            NotAnExecutable | UnreadableBinary(_) => CL_INVALID_BINARY,
            MissingArg { .. } => CL_INVALID_KERNEL_ARGS,
            _ => CL_OUT_OF_RESOURCES,
        };
        Self { code, cause: error.to_string() }
    }
}
