//! The structures that cross the seam. Members keep the header's names; pointers are 64-bit integers.
#![allow(non_snake_case)]

use bytemuck::{Pod, Zeroable};

use super::{PlainRequest, Request};

// Directions of Linux's `asm-generic/ioctl.h`.
const WRITE: u32 = 1;
const READ: u32 = 2;
const BOTH: u32 = READ | WRITE;
/// `DRM_COMMAND_BASE`, where a driver's own commands start.
const I915: u32 = 0x40;

macro_rules! structures {
    ($($(#[$doc:meta])* $name:ident = $c_name:literal { $($member:ident: $type:ty),* $(,)? })*) => {
        $(
            $(#[$doc])*
            #[doc = concat!("\n\n`struct ", $c_name, "`")]
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $(pub $member: $type,)* }
        )*

        /// C expressions over the header, each with the value that we believe it has.
        #[doc(hidden)]
        pub const LAYOUT_CLAIMS: &[(&str, u64)] = &[$(
            (concat!("sizeof(struct ", $c_name, ")"), size_of::<$name>() as u64),
            $((
                concat!("offsetof(struct ", $c_name, ", ", stringify!($member), ")"),
                std::mem::offset_of!($name, $member) as u64,
            ),)*
        )*];
    };
}

structures! {
    Version = "drm_version" {
        version_major: i32, version_minor: i32, version_patchlevel: i64,
        name_len: u64, name: u64, date_len: u64, date: u64, desc_len: u64, desc: u64,
    }
    GemClose = "drm_gem_close" { handle: u32, pad: u32 }
    GetCapability = "drm_get_cap" { capability: u64, value: u64 }
    PrimeExport = "drm_prime_handle" { handle: u32, flags: u32, fd: i32 }
    PrimeImport = "drm_prime_handle" { handle: u32, flags: u32, fd: i32 }
    /// `param` is 32 bits and padding; on a little-endian host one wide member does for both.
    GetParam = "drm_i915_getparam" { param: u64, value: u64 }
    GemCreate = "drm_i915_gem_create" { size: u64, handle: u32, pad: u32 }
    GemUserptr = "drm_i915_gem_userptr" { user_ptr: u64, user_size: u64, flags: u32, handle: u32 }
    GemMmapOffset = "drm_i915_gem_mmap_offset" { handle: u32, pad: u32, offset: u64, flags: u64, extensions: u64 }
    GemMmap = "drm_i915_gem_mmap" { handle: u32, pad: u32, offset: u64, size: u64, addr_ptr: u64, flags: u64 }
    GemSetDomain = "drm_i915_gem_set_domain" { handle: u32, read_domains: u32, write_domain: u32 }
    GemSetCaching = "drm_i915_gem_caching" { handle: u32, caching: u32 }
    GemSetTiling = "drm_i915_gem_set_tiling" { handle: u32, tiling_mode: u32, stride: u32, swizzle_mode: u32 }
    GemGetTiling = "drm_i915_gem_get_tiling" {
        handle: u32, tiling_mode: u32, swizzle_mode: u32, phys_swizzle_mode: u32,
    }
    GemMadvise = "drm_i915_gem_madvise" { handle: u32, madv: u32, retained: u32 }
    SyncCreate = "drm_syncobj_create" { handle: u32, flags: u32 }
    SyncDestroy = "drm_syncobj_destroy" { handle: u32, pad: u32 }
    /// The timeout is a time on the monotonic clock.
    SyncWait = "drm_syncobj_wait" {
        handles: u64, timeout_nsec: i64, count_handles: u32, flags: u32, first_signaled: u32, pad: u32,
    }
    ExecFence = "drm_i915_gem_exec_fence" { handle: u32, flags: u32 }
    GemBusy = "drm_i915_gem_busy" { handle: u32, busy: u32 }
    /// A negative timeout waits for ever.
    GemWait = "drm_i915_gem_wait" { bo_handle: u32, flags: u32, timeout_ns: i64 }
    GemGetAperture = "drm_i915_gem_get_aperture" { aper_size: u64, aper_available_size: u64 }
    RelocationEntry = "drm_i915_gem_relocation_entry" {
        target_handle: u32, delta: u32, offset: u64, presumed_offset: u64, read_domains: u32, write_domain: u32,
    }
    ExecObject = "drm_i915_gem_exec_object2" {
        handle: u32, relocation_count: u32, relocs_ptr: u64, alignment: u64, offset: u64, flags: u64,
        pad_to_size: u64, rsvd2: u64,
    }
    /// The low half of `rsvd1` names the context.
    Execbuffer = "drm_i915_gem_execbuffer2" {
        buffers_ptr: u64, buffer_count: u32, batch_start_offset: u32, batch_len: u32, DR1: u32, DR4: u32,
        num_cliprects: u32, cliprects_ptr: u64, flags: u64, rsvd1: u64, rsvd2: u64,
    }
    ContextCreate = "drm_i915_gem_context_create_ext" { ctx_id: u32, flags: u32, extensions: u64 }
    ContextDestroy = "drm_i915_gem_context_destroy" { ctx_id: u32, pad: u32 }
    ContextGetParam = "drm_i915_gem_context_param" { ctx_id: u32, size: u32, param: u64, value: u64 }
    ContextSetParam = "drm_i915_gem_context_param" { ctx_id: u32, size: u32, param: u64, value: u64 }
    VmCreate = "drm_i915_gem_vm_control" { extensions: u64, flags: u32, vm_id: u32 }
    VmDestroy = "drm_i915_gem_vm_control" { extensions: u64, flags: u32, vm_id: u32 }
    RegisterRead = "drm_i915_reg_read" { offset: u64, val: u64 }
    /// `batch_active` counts the context's batches that hung the GPU; `batch_pending` those lost to another's hang.
    ResetStats = "drm_i915_reset_stats" {
        ctx_id: u32, flags: u32, reset_count: u32, batch_active: u32, batch_pending: u32, pad: u32,
    }
    Query = "drm_i915_query" { num_items: u32, flags: u32, items_ptr: u64 }
    /// A `length` of zero asks for the size; a negative one comes back as the error.
    QueryItem = "drm_i915_query_item" { query_id: u64, length: i32, flags: u32, data_ptr: u64 }
    /// Bit masks follow: the slices, each slice's subslices, each subslice's EUs. Offsets count from this one's end.
    TopologyInfo = "drm_i915_query_topology_info" {
        flags: u16, max_slices: u16, max_subslices: u16, max_eus_per_subslice: u16,
        subslice_offset: u16, subslice_stride: u16, eu_offset: u16, eu_stride: u16,
    }
}

macro_rules! requests {
    ($($name:ident = $c_name:literal, $direction:ident, $command:expr $(, $plain:ident)?;)*) => {
        $(
            impl Request for $name {
                const CODE: u32 = $direction << 30 | (size_of::<Self>() as u32) << 16 | (b'd' as u32) << 8 | $command;
            }
            $(impl $plain for $name {})?
        )*

        #[doc(hidden)]
        pub const REQUEST_CLAIMS: &[(&str, u64)] = &[$((concat!("DRM_IOCTL_", $c_name), $name::CODE as u64),)*];
    };
}

requests! {
    Version = "VERSION", BOTH, 0x00;
    GemClose = "GEM_CLOSE", WRITE, 0x09, PlainRequest;
    GetCapability = "GET_CAP", BOTH, 0x0c, PlainRequest;
    PrimeExport = "PRIME_HANDLE_TO_FD", BOTH, 0x2d, PlainRequest;
    PrimeImport = "PRIME_FD_TO_HANDLE", BOTH, 0x2e, PlainRequest;
    SyncCreate = "SYNCOBJ_CREATE", BOTH, 0xbf, PlainRequest;
    SyncDestroy = "SYNCOBJ_DESTROY", BOTH, 0xc0, PlainRequest;
    SyncWait = "SYNCOBJ_WAIT", BOTH, 0xc3;
    GetParam = "I915_GETPARAM", BOTH, I915 + 0x06;
    GemBusy = "I915_GEM_BUSY", BOTH, I915 + 0x17, PlainRequest;
    GemCreate = "I915_GEM_CREATE", BOTH, I915 + 0x1b, PlainRequest;
    GemMmap = "I915_GEM_MMAP", BOTH, I915 + 0x1e, PlainRequest;
    GemSetDomain = "I915_GEM_SET_DOMAIN", WRITE, I915 + 0x1f, PlainRequest;
    GemSetTiling = "I915_GEM_SET_TILING", BOTH, I915 + 0x21, PlainRequest;
    GemGetTiling = "I915_GEM_GET_TILING", BOTH, I915 + 0x22, PlainRequest;
    GemGetAperture = "I915_GEM_GET_APERTURE", READ, I915 + 0x23, PlainRequest;
    GemMmapOffset = "I915_GEM_MMAP_OFFSET", BOTH, I915 + 0x24, PlainRequest;
    GemMadvise = "I915_GEM_MADVISE", BOTH, I915 + 0x26, PlainRequest;
    Execbuffer = "I915_GEM_EXECBUFFER2", WRITE, I915 + 0x29;
    GemWait = "I915_GEM_WAIT", BOTH, I915 + 0x2c, PlainRequest;
    ContextCreate = "I915_GEM_CONTEXT_CREATE_EXT", BOTH, I915 + 0x2d;
    ContextDestroy = "I915_GEM_CONTEXT_DESTROY", WRITE, I915 + 0x2e, PlainRequest;
    GemSetCaching = "I915_GEM_SET_CACHING", WRITE, I915 + 0x2f, PlainRequest;
    RegisterRead = "I915_REG_READ", BOTH, I915 + 0x31, PlainRequest;
    ResetStats = "I915_GET_RESET_STATS", BOTH, I915 + 0x32, PlainRequest;
    GemUserptr = "I915_GEM_USERPTR", BOTH, I915 + 0x33;
    ContextGetParam = "I915_GEM_CONTEXT_GETPARAM", BOTH, I915 + 0x34;
    ContextSetParam = "I915_GEM_CONTEXT_SETPARAM", BOTH, I915 + 0x35;
    Query = "I915_QUERY", BOTH, I915 + 0x39;
    VmCreate = "I915_GEM_VM_CREATE", BOTH, I915 + 0x3a;
    VmDestroy = "I915_GEM_VM_DESTROY", WRITE, I915 + 0x3b;
}
