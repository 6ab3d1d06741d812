//! Flags and enumerations. Each name is the header's, less a prefix.

macro_rules! constants {
    (
        flags { $($(#[$flags_doc:meta])* $flags:ident: $bits:ty = $flag_prefix:literal {
            $($flag:ident = $flag_value:expr),* $(,)?
        })* }
        numbers { $($(#[$module_doc:meta])* $module:ident: $type:ty = $prefix:literal {
            $($number:ident = $value:expr),* $(,)?
        })* }
    ) => {
        bitflags::bitflags! {$(
            $(#[$flags_doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $flags: $bits { $(const $flag = $flag_value;)* }
        )*}
        $($(#[$module_doc])* pub mod $module { $(pub const $number: $type = $value;)* })*

        #[doc(hidden)]
        pub const CONSTANT_CLAIMS: &[(&str, u64)] = &[
            $($((concat!($flag_prefix, stringify!($flag)), $flags::$flag.bits() as u64),)*)*
            $($((concat!($prefix, stringify!($number)), $module::$number as u64),)*)*
        ];
    };
}

constants! {
    flags {
        /// For `Execbuffer::flags`. The low six bits are a number that selects the engine.
        ExecFlags: u64 = "I915_EXEC_" {
            RENDER = 1, RING_MASK = 0x3f, NO_RELOC = 1 << 11, HANDLE_LUT = 1 << 12, BATCH_FIRST = 1 << 18,
            FENCE_ARRAY = 1 << 19,
        }
        /// For `ExecFence::flags`.
        FenceFlags: u32 = "I915_EXEC_FENCE_" { WAIT = 1, SIGNAL = 2 }
        /// For `SyncCreate::flags`.
        SyncCreateFlags: u32 = "DRM_SYNCOBJ_CREATE_" { SIGNALED = 1 }
        /// For `SyncWait::flags`.
        SyncWaitFlags: u32 = "DRM_SYNCOBJ_WAIT_FLAGS_" { WAIT_ALL = 1 }
        /// For `ExecObject::flags`.
        ObjectFlags: u64 = "EXEC_OBJECT_" {
            NEEDS_FENCE = 1, WRITE = 1 << 2, SUPPORTS_48B_ADDRESS = 1 << 3, PINNED = 1 << 4, ASYNC = 1 << 6,
            CAPTURE = 1 << 7,
        }
        /// The caches through which an object is read or written.
        Domains: u32 = "I915_GEM_DOMAIN_" {
            CPU = 1, RENDER = 2, SAMPLER = 4, COMMAND = 8, INSTRUCTION = 0x10, VERTEX = 0x20, GTT = 0x40, WC = 0x80,
        }
        /// For `GemUserptr::flags`.
        UserptrFlags: u32 = "I915_USERPTR_" { READ_ONLY = 1, PROBE = 2, UNSYNCHRONIZED = 1 << 31 }
        /// For `ContextCreate::flags`.
        ContextFlags: u32 = "I915_CONTEXT_CREATE_FLAGS_" { USE_EXTENSIONS = 1, SINGLE_TIMELINE = 2 }
        /// For `PrimeExport::flags`.
        ExportFlags: u32 = "DRM_" { RDWR = 2, CLOEXEC = 0x8_0000 }
        /// The value of `capability::PRIME`.
        PrimeSupport: u64 = "DRM_PRIME_CAP_" { IMPORT = 1, EXPORT = 2 }
        /// The value of `param::HAS_SCHEDULER`.
        Scheduler: i32 = "I915_SCHEDULER_CAP_" { ENABLED = 1, PRIORITY = 2 }
    }
    numbers {
        /// For `GetCapability::capability`.
        capability: u64 = "DRM_CAP_" { PRIME = 5 }
        /// The values of `context_param::PRIORITY`.
        priority: i64 = "I915_CONTEXT_" { MIN_USER_PRIORITY = -1023, DEFAULT_PRIORITY = 0, MAX_USER_PRIORITY = 1023 }
        /// For `GetParam::param`.
        param: u32 = "I915_PARAM_" {
            CHIPSET_ID = 4, NUM_FENCES_AVAIL = 6, HAS_EXECBUF2 = 9, HAS_LLC = 17, HAS_ALIASING_PPGTT = 18,
            HAS_WAIT_TIMEOUT = 19, HAS_EXEC_NO_RELOC = 25, HAS_EXEC_HANDLE_LUT = 26, CMD_PARSER_VERSION = 28,
            REVISION = 32, SUBSLICE_TOTAL = 33, EU_TOTAL = 34, HAS_EXEC_SOFTPIN = 37, HAS_POOLED_EU = 38,
            MMAP_GTT_VERSION = 40, HAS_SCHEDULER = 41, HAS_EXEC_BATCH_FIRST = 48, CS_TIMESTAMP_FREQUENCY = 51,
            HAS_EXEC_FENCE_ARRAY = 49, HAS_CONTEXT_ISOLATION = 50, HAS_USERPTR_PROBE = 56,
        }
        /// The values of `param::HAS_ALIASING_PPGTT`.
        ppgtt: i32 = "I915_GEM_PPGTT_" { ALIASING = 1, FULL = 2 }
        /// For `ContextGetParam::param` and `ContextSetParam::param`.
        context_param: u64 = "I915_CONTEXT_PARAM_" {
            GTT_SIZE = 3, PRIORITY = 6, RECOVERABLE = 8, VM = 9, PERSISTENCE = 0xb,
        }
        /// For `GemMmap::flags`.
        mmap: u64 = "I915_MMAP_" { WC = 1 }
        /// For `GemMmapOffset::flags`.
        mmap_offset: u64 = "I915_MMAP_OFFSET_" { GTT = 0, WC = 1, WB = 2, UC = 3 }
        /// For `GemMadvise::madv`.
        advice: u32 = "I915_MADV_" { WILLNEED = 0, DONTNEED = 1 }
        /// For `GemSetCaching::caching`.
        caching: u32 = "I915_CACHING_" { NONE = 0, CACHED = 1, DISPLAY = 2 }
        /// For `GemSetTiling::tiling_mode`.
        tiling: u32 = "I915_TILING_" { NONE = 0, X = 1, Y = 2 }
        /// The address bits that flip bit 6 of a tiled object.
        swizzle: u32 = "I915_BIT_6_" { SWIZZLE_NONE = 0, SWIZZLE_9 = 1, SWIZZLE_9_10 = 2 }
        /// For `QueryItem::query_id`.
        query: u64 = "DRM_I915_QUERY_" { TOPOLOGY_INFO = 1 }
        /// Added to `RegisterRead::offset`.
        register_read: u64 = "I915_" { REG_READ_8B_WA = 1 }
    }
}

/// The render engine's clock, the only register that `RegisterRead` offers (Linux `i915_ioctl.c`).
pub const TIMESTAMP_REGISTER: u64 = 0x2358;
