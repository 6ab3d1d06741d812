//! The Gen back end: SSA IR, passes, register allocation and emission.
