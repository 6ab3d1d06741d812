//! The 64-bit value of a pointer. It is the same in every address space, so a cast changes no bits and null is zero.
//!
//! | Points into | High dword | Low dword |
//! |---|---|---|
//! | Global or constant memory, with A64 messages and soft-pinning | GPU address | GPU address |
//! | Global or constant memory otherwise | Binding-table slot | Offset in that surface |
//! | Local memory | [`LOCAL_TAG`] | Offset in local memory |
//! | Private memory | [`PRIVATE_TAG`] | Offset in the lane's own frame |
//!
//! Where one buffer is bound to several arguments, all their pointers name the first of its slots, so they compare equal.

/// Above every 48-bit address and every slot.
pub const LOCAL_TAG: u32 = 0x4000_0000;
pub const PRIVATE_TAG: u32 = 0x2000_0000;

/// The same in every kernel, so that program-scope data can hold pointers to itself.
pub const PROGRAM_DATA_SLOT: u8 = 1;

/// The pointer to the start of a surface, on a device whose pointers name slots.
pub const fn slot_pointer(slot: u8) -> u64 {
    (slot as u64) << 32
}
