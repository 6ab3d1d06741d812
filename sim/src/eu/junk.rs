//! Repeatable noise for everything that hardware leaves undefined. Zeros there would hide bugs.

use std::sync::LazyLock;

const TABLE_BYTES: usize = 8192;

/// Spreads every bit of `seed` over the result (the SplitMix64 finaliser).
pub fn mix(seed: u64) -> u64 {
    let x = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Fills `bytes` at the speed of a copy, since every thread starts with this.
pub fn fill(bytes: &mut [u8], seed: u64) {
    static TABLE: LazyLock<Vec<u8>> =
        LazyLock::new(|| (0..TABLE_BYTES as u64 / 4).flat_map(|index| mix(index).to_le_bytes()).collect());
    let start = mix(seed) as usize % TABLE_BYTES / 32 * 32;
    for chunk in bytes.chunks_mut(TABLE_BYTES) {
        chunk.copy_from_slice(&TABLE[start..start + chunk.len()]);
    }
}
