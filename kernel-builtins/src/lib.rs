//! The driver's own copy and fill kernels.
