//! The cruller command.

fn main() {}
