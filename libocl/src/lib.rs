//! The OpenCL C built-in library.
