//! OpenCL objects in safe Rust, batch building and the program cache.
