//! Random OpenCL C kernels with one right answer, and the means to get that answer without our compiler.

mod doubles;
mod expressions;
pub mod launch;
mod reduce;
pub mod reference;
mod statements;
mod types;

pub use reduce::reduce;

/// Every kernel has these parameters, which [`launch`] fills.
const PARAMETERS: &str = "global uint *a, global uint *b, global uchar *bytes, global ushort *shorts, \
    global ulong *longs, global uint *sums, global const uint *in, constant uint *table, uint seed, long wide";
const ARGUMENTS: &str = "a, b, bytes, shorts, longs, sums, in, table, seed, wide";

/// `tame` keeps floats to multiples of 1/16 within 8192, so that no expression overflows or becomes denormal.
const PRELUDE: &str = "\
#pragma OPENCL FP_CONTRACT OFF
#define tame(x) (rint(fmin(fmax((float)(x), -8192.0f), 8192.0f) * 16.0f) * 0.0625f)
typedef struct { char c; long l; ushort s[3]; int i; } Record;
";

/// One kernel with the functions that it calls.
#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub group_size: usize,
    /// Removing a line, or a block from its `{` to its `}`, leaves a kernel that is valid if it compiles.
    pub lines: Vec<String>,
}

impl Case {
    pub fn generate(seed: u64) -> Self {
        statements::generate(seed, false)
    }

    /// Another kernel for the seed, which needs `cl_khr_fp64`.
    pub fn with_doubles(seed: u64) -> Self {
        statements::generate(seed, true)
    }

    pub fn name(&self) -> String {
        format!("k{}", self.seed)
    }
}

/// The source of a program that holds these kernels.
pub fn source(cases: &[Case]) -> String {
    cases.iter().flat_map(|case| &case.lines).fold(PRELUDE.to_owned(), |text, line| text + line + "\n")
}
