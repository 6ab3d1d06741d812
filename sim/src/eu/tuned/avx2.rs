//! Eight channels at a time, on a CPU with AVX2 and FMA.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::compute::{self, Compute};
use super::vector::{Pair, Vector};
use super::{Handler, Step};
use crate::eu::group::Group;
use crate::eu::thread::{Registers, Thread};
use crate::eu::violation::Outcome;

/// Proof that the CPU has the features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detected(());

impl Detected {
    /// The widest instruction that these handlers take.
    pub const MAX_CHANNELS: usize = Pair::<Avx2>::CHANNELS;

    pub fn new() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    pub fn handler<C: Compute>(self, channels: usize) -> Handler {
        if channels <= Avx2::CHANNELS { run::<C, Avx2> } else { run::<C, Pair<Avx2>> }
    }
}

#[target_feature(enable = "avx2,fma")]
fn run<C: Compute, V: Vector>(step: &Step, thread: &mut Thread, group: &mut Group) -> Outcome {
    compute::run::<C, V, false>(step, thread, group)
}

/// Private, so that it exists only inside [`run`].
#[derive(Clone, Copy)]
struct Avx2(__m256i);

macro_rules! intrinsics {
    ($body:expr) => {
        // SAFETY: these intrinsics need only AVX2 and FMA, and an `Avx2` is used only where both were detected.
        unsafe { $body }
    };
}

macro_rules! methods {
    ($($name:ident $intrinsic:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(cast(intrinsics!($intrinsic(cast(self.0), cast(other.0)))))
        }
    )*};
}

impl Vector for Avx2 {
    const CHANNELS: usize = 8;

    #[inline(always)]
    fn splat(value: u32) -> Self {
        Self(intrinsics!(_mm256_set1_epi32(value as i32)))
    }

    #[inline(always)]
    fn load(registers: &Registers, offset: usize) -> Self {
        Self(cast(*registers.array::<32>(offset)))
    }

    #[inline(always)]
    fn store(self, registers: &mut Registers, offset: usize) {
        *registers.array_mut::<32>(offset) = cast(self.0);
    }

    #[inline(always)]
    fn load_words(registers: &Registers, offset: usize) -> Self {
        Self(intrinsics!(_mm256_cvtepu16_epi32(cast(*registers.array::<16>(offset)))))
    }

    #[inline(always)]
    fn store_words(self, registers: &mut Registers, offset: usize) {
        let words =
            intrinsics!(_mm_packus_epi32(_mm256_castsi256_si128(self.0), _mm256_extracti128_si256::<1>(self.0)));
        *registers.array_mut::<16>(offset) = cast(words);
    }

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        let own_bit = Self(cast([1u32, 2, 4, 8, 16, 32, 64, 128]));
        Self::splat(bits).and(own_bit).equal(own_bit)
    }

    #[inline(always)]
    fn to_bits(self) -> u32 {
        intrinsics!(_mm256_movemask_ps(cast(self.0))) as u32
    }

    #[inline(always)]
    fn map(self, other: Self, function: &impl Fn(u32, u32) -> u32) -> Self {
        let [a, b]: [[u32; 8]; 2] = cast([self.0, other.0]);
        Self(cast::<[u32; 8], _>(std::array::from_fn(|channel| function(a[channel], b[channel]))))
    }

    methods! {
        and _mm256_and_si256;
        or _mm256_or_si256;
        xor _mm256_xor_si256;
        add _mm256_add_epi32;
        sub _mm256_sub_epi32;
        mul _mm256_mullo_epi32;
        shl _mm256_sllv_epi32;
        shr _mm256_srlv_epi32;
        shr_signed _mm256_srav_epi32;
        equal _mm256_cmpeq_epi32;
        greater_signed _mm256_cmpgt_epi32;
        float_add _mm256_add_ps;
        float_mul _mm256_mul_ps;
        float_equal _mm256_cmp_ps::<_CMP_EQ_OQ>;
        float_less _mm256_cmp_ps::<_CMP_LT_OQ>;
        float_less_or_equal _mm256_cmp_ps::<_CMP_LE_OQ>;
    }

    #[inline(always)]
    fn mul_high_unsigned(self, other: Self) -> Self {
        intrinsics!({
            let even = _mm256_mul_epu32(self.0, other.0);
            let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(self.0), _mm256_srli_epi64::<32>(other.0));
            Self(_mm256_blend_epi32::<0b1010_1010>(_mm256_srli_epi64::<32>(even), odd))
        })
    }

    #[inline(always)]
    fn float_fused(self, factor: Self, addend: Self) -> Self {
        Self(cast(intrinsics!(_mm256_fmadd_ps(cast(self.0), cast(factor.0), cast(addend.0)))))
    }

    #[inline(always)]
    fn signed_to_float(self) -> Self {
        Self(cast(intrinsics!(_mm256_cvtepi32_ps(self.0))))
    }

    #[inline(always)]
    fn float_to_signed(self) -> Self {
        Self(intrinsics!(_mm256_cvttps_epi32(cast(self.0))))
    }
}
