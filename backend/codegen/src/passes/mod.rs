//! The passes from the importer's IR to the legal subset. None depends on the SIMD width.

pub mod advance_loop_tests;
mod carrier;
pub mod choose_addressing;
pub mod choose_images;
pub mod hoist_invariants;
pub mod if_convert;
pub mod lock_local_atomics;
pub mod lower_blocks;
pub mod lower_doubles;
pub mod merge_load_store;
pub mod reassociate;
pub mod reduce_strength;
pub mod relieve_pressure;
pub mod rematerialise;
pub mod simplify;
pub mod sink;
pub mod split_accesses;
pub mod split_int64;
pub mod unroll_loads;
pub mod widen_integers;
