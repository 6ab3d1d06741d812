//! `CRULLER_DEBUG`: dumps, stress modes and fault injection.

use serde::{Deserialize, Serialize};

macro_rules! debug_flags {
    ($($field:ident $name:literal $help:literal,)*) => {
        /// Parsed once and passed down as a value. Part of the cache key.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct DebugFlags {
            $(#[doc = $help] pub $field: bool,)*
        }

        impl DebugFlags {
            /// Each flag's name and meaning.
            pub const HELP: &[(&str, &str)] = &[$(($name, $help),)*];

            fn flag(&mut self, name: &str) -> Option<&mut bool> {
                match name {
                    $($name => Some(&mut self.$field),)*
                    _ => None,
                }
            }
        }
    };
}

debug_flags! {
    help "help" "List these flags",
    errors "errors" "Print the cause of each OpenCL error on stderr",
    launches "launches" "Print each kernel that is enqueued, with its sizes, on stderr",
    record "record" "Record submissions in the working directory, for `cruller replay`",
    verify "verify" "Verify the IR after every pass and check the register allocation",
    notes "notes" "Note lines and variables for `cruller run --check` and `--profile`; the code stays the same",
    simd8 "simd8" "Compile at SIMD8 where the work-group size allows",
    simd16 "simd16" "Compile at SIMD16 where the work-group size allows",
    simd32 "simd32" "Compile at SIMD32 where the kernel can run at that width",
    spill "spill" "Give the register allocator as few registers as it can work with",
    no_uniform "no-uniform" "Compute every value in every lane",
    untraced "untraced" "Treat every global pointer as if its buffer were unknown",
    no_inline "no-inline" "Keep functions as subroutines where possible",
    no_schedule "no-schedule" "Keep instructions in source order",
    no_compact "no-compact" "Emit no compacted instructions",
    far_jumps "far-jumps" "Treat all but the shortest branches as out of range",
    crash_worker "crash-worker" "Make the compiler worker crash on the first build of the process",
}

impl DebugFlags {
    /// The SIMD width that is asked for.
    pub fn simd(&self) -> Option<u8> {
        [(self.simd8, 8), (self.simd16, 16), (self.simd32, 32)].into_iter().find(|&(set, _)| set).map(|(_, simd)| simd)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("CRULLER_DEBUG has no flag `{0}`; `help` lists them")]
pub struct UnknownFlag(pub String);

impl std::str::FromStr for DebugFlags {
    type Err = UnknownFlag;

    fn from_str(list: &str) -> Result<Self, UnknownFlag> {
        let mut flags = Self::default();
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            *flags.flag(name).ok_or_else(|| UnknownFlag(name.to_owned()))? = true;
        }
        Ok(flags)
    }
}
