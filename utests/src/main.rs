//! A plain OpenCL client that tests any driver.

fn main() {}
