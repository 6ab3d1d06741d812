//! The functions that stand for operations of our IR in LLVM IR. `libocl` and the passes call them.

use crate::llvm::{Builder, Module, Type, Value, calls_of};
use cruller_abi::{Half, ImageProperty, LaunchValue, Surface, pointer};
use cruller_codegen::ir::{ImageOp, MathFunction, Op, Reduction, Sign, SubGroupOp};
use cruller_isa::message::Access;

/// clang calls this for each use of a constant sampler.
pub const SAMPLER_INITIALIZER: &str = "__translate_sampler_initializer";

const PREFIX: &str = "gpu.";

#[derive(Clone, Copy)]
pub enum Primitive {
    /// Takes the operation's own operands.
    Plain(Op),
    /// Takes a constant dimension.
    PerDimension(fn(u8) -> Op),
    /// Takes the constant numbers of a kernel argument and of a dword in it.
    ArgDword,
    /// Takes `cl_mem_fence_flags`.
    Fence,
    /// An `i32` that the library cannot know when it is built.
    Constant(u32),
    /// Local memory for the library. Takes constant sizes: one for each work-item of the largest group, and one more.
    GroupScratch,
    /// The importer gives the answer, and so fixes the kernel's width.
    SubGroupSize,
    /// These two take their shapes as constants; see `import/blocks.rs`.
    BufferBlock(Access),
    ImageRegion(Access),
    /// Between an opaque type, such as an image, and the scalar that stands for it.
    Handle,
    /// Gives its operand, which LLVM then cannot see; see `define-results`.
    Divisor,
    /// `fold-images` gives the answer.
    HasSamplerCacheFlush,
    /// From `lower-assert` to `leave-early`.
    AssertFailed,
    /// The same as `printf_buffer`, of which it needs only the start.
    AssertBuffer,
}

impl Primitive {
    pub fn named(symbol: &str) -> Option<Self> {
        use Primitive::{PerDimension, Plain};
        if symbol == SAMPLER_INITIALIZER {
            return Some(Self::Handle);
        }
        let property = |property| Plain(Op::ImageProperty(property));
        let reduce = |reduction| Plain(Op::SubGroup(SubGroupOp::Reduce(reduction)));
        let element_bytes = |name: &str| name.split('.').nth(1)?.parse().ok();
        Some(match symbol.strip_prefix(PREFIX)? {
            "local_id" => PerDimension(Op::LocalId),
            "group_id" => PerDimension(Op::GroupId),
            "local_size" => PerDimension(|dimension| Op::Launch(LaunchValue::LocalSize(dimension))),
            "enqueued_local_size" => PerDimension(|dimension| Op::Launch(LaunchValue::EnqueuedLocalSize(dimension))),
            "first_group" => PerDimension(|dimension| Op::Launch(LaunchValue::FirstGroup(dimension))),
            "global_size" => PerDimension(|dimension| Op::Launch(LaunchValue::GlobalSize(dimension))),
            "group_count" => PerDimension(|dimension| Op::Launch(LaunchValue::GroupCount(dimension))),
            "global_offset_low" => PerDimension(|d| Op::Launch(LaunchValue::GlobalOffset(d, Half::Low))),
            "global_offset_high" => PerDimension(|d| Op::Launch(LaunchValue::GlobalOffset(d, Half::High))),
            "work_dim" => Plain(Op::Launch(LaunchValue::WorkDim)),
            "arg_dword" => Self::ArgDword,
            "fence" => Self::Fence,
            "local_tag" => Self::Constant(pointer::LOCAL_TAG),
            "private_tag" => Self::Constant(pointer::PRIVATE_TAG),
            "group_scratch" => Self::GroupScratch,
            "printf_buffer" => Plain(Op::AddressOf(Surface::Printf)),
            "assert_failed" => Self::AssertFailed,
            "assert_buffer" => Self::AssertBuffer,
            "sub_group_size" => Self::SubGroupSize,
            "lane" => Plain(Op::Lane),
            "load_block" => Self::BufferBlock(Access::Read),
            "store_block" => Self::BufferBlock(Access::Write),
            "image_load_region" => Self::ImageRegion(Access::Read),
            "image_store_region" => Self::ImageRegion(Access::Write),
            "first_lane" => Plain(Op::FirstLane),
            "ballot" => Plain(Op::SubGroup(SubGroupOp::Ballot)),
            "shuffle" => Plain(Op::SubGroup(SubGroupOp::Shuffle)),
            "reduce.add" => reduce(Reduction::Add),
            "reduce.and" => reduce(Reduction::And),
            "reduce.or" => reduce(Reduction::Or),
            "reduce.xor" => reduce(Reduction::Xor),
            "reduce.smin" => reduce(Reduction::Min(Sign::Signed)),
            "reduce.smax" => reduce(Reduction::Max(Sign::Signed)),
            "reduce.umin" => reduce(Reduction::Min(Sign::Unsigned)),
            "reduce.umax" => reduce(Reduction::Max(Sign::Unsigned)),
            "reduce.fadd" => reduce(Reduction::FAdd),
            "reduce.fmin" => reduce(Reduction::FMin),
            "reduce.fmax" => reduce(Reduction::FMax),
            "barrier" => Plain(Op::Barrier),
            "mul_hi.i32" | "mul_hi.i64" => Plain(Op::MulHi(Sign::Signed)),
            "mul_hi.u32" | "mul_hi.u64" => Plain(Op::MulHi(Sign::Unsigned)),
            "half_to_float" => Plain(Op::HalfToFloat),
            "float_to_half" => Plain(Op::FloatToHalf),
            "float_to_int" => Plain(Op::FloatToInt(Sign::Signed)),
            "float_to_uint" | "double_to_uint" => Plain(Op::FloatToInt(Sign::Unsigned)),
            "reciprocal" => Plain(Op::Math(MathFunction::Reciprocal)),
            "sqrt" => Plain(Op::Math(MathFunction::Sqrt)),
            "rsqrt" => Plain(Op::Math(MathFunction::Rsqrt)),
            "exp2" => Plain(Op::Math(MathFunction::Exp2)),
            "log2" => Plain(Op::Math(MathFunction::Log2)),
            "sin" => Plain(Op::Math(MathFunction::Sin)),
            "cos" => Plain(Op::Math(MathFunction::Cos)),
            "has_sampler_cache_flush" => Self::HasSamplerCacheFlush,
            "image_width" => property(ImageProperty::Width),
            "image_height" => property(ImageProperty::Height),
            "image_slices" => property(ImageProperty::Slices),
            "image_order" => property(ImageProperty::ChannelOrder),
            "image_type" => property(ImageProperty::ChannelType),
            "image_row_pitch" => property(ImageProperty::RowPitch),
            "image_slice_rows" => property(ImageProperty::SliceRows),
            "image_tiling" => property(ImageProperty::Tiling),
            name if name.starts_with("image_sample.") => Plain(Op::Image(ImageOp::Sample)),
            name if name.starts_with("image_load.") => Plain(Op::Image(ImageOp::Load)),
            name if name.starts_with("image_store.") => Plain(Op::Image(ImageOp::Store)),
            name if name.starts_with("image_load_block.") => Plain(Op::Image(ImageOp::LoadBlock(element_bytes(name)?))),
            name if name.starts_with("image_store_block.") => {
                Plain(Op::Image(ImageOp::StoreBlock(element_bytes(name)?)))
            }
            name if name.starts_with("handle.") => Self::Handle,
            name if name.starts_with("divisor.") => Self::Divisor,
            name if name.starts_with("ptr_add.") => Plain(Op::PtrAdd),
            _ => return None,
        })
    }

    /// The primitive that a value is a call of.
    pub fn called_by(value: Value) -> Option<Self> {
        Self::named(&Value::from(value.callee()?).name())
    }

    /// The calls of the primitives of some kind.
    pub fn calls<'c>(module: &Module<'c>, is_wanted: impl Fn(Self) -> bool) -> Vec<Value<'c>> {
        let wanted = module.functions().filter(|&it| Self::named(&Value::from(it).name()).is_some_and(&is_wanted));
        wanted.flat_map(calls_of).collect()
    }

    pub fn synchronises(self) -> bool {
        matches!(self, Self::Fence | Self::Plain(Op::Barrier))
    }

    /// Whether it involves the other work-items that reach it at the same time.
    pub fn is_convergent(self) -> bool {
        self.moves_a_block() || matches!(self, Self::Plain(Op::Barrier | Op::FirstLane | Op::SubGroup(_)))
    }

    /// Whether the size of a sub-group shows in what it does.
    pub fn depends_on_width(self) -> bool {
        self.moves_a_block() || matches!(self, Self::SubGroupSize | Self::Plain(Op::Lane))
    }

    fn moves_a_block(self) -> bool {
        matches!(self, Self::BufferBlock(_) | Self::ImageRegion(_))
            || matches!(self, Self::Plain(Op::Image(ImageOp::LoadBlock(_) | ImageOp::StoreBlock(_))))
    }

    /// The library says what an image access may be moved past.
    pub fn is_pure(self) -> bool {
        !self.synchronises() && !self.is_convergent() && !matches!(self, Self::Plain(Op::Image(_)) | Self::AssertFailed)
    }
}

/// Calls a pure primitive.
pub fn call<'c>(builder: &Builder<'_, 'c>, name: &str, result: Type<'c>, args: &[Value<'c>]) -> Value<'c> {
    let call = builder.call(&format!("{PREFIX}{name}"), result, args);
    builder.module().mark_pure(call.callee().expect("the call is direct"));
    call
}
