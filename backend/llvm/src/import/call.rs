//! Calls: of subroutines, of primitives, and of the intrinsics that `lower-intrinsics` leaves.

use super::function::{Importer, Parts};
use super::{layout, unsupported};
use crate::llvm::Value;
use crate::primitive::Primitive;
use cruller_abi::{GROUP_ITEMS, LaunchValue, Surface};
use cruller_codegen::ir::Sign::{Signed, Unsigned};
use cruller_codegen::ir::{FunctionId, ImageOp, MathFunction, Op, Operand, Rounding, Type};
use smallvec::smallvec;

/// Bits of `cl_mem_fence_flags`.
const LOCAL_FENCE: u64 = 1;
const GLOBAL_FENCE: u64 = 2;
const IMAGE_FENCE: u64 = 4;

impl<'c> Importer<'_, '_, 'c> {
    pub fn call(&mut self, call: Value<'c>) -> Result<Parts, String> {
        let callee = call.callee().ok_or("inline assembly and calls through pointers are not supported")?;
        let args = call.arguments();
        let results = layout::scalars(call.ty())?;
        let constant = |index: usize| args.get(index).and_then(|arg| arg.unsigned());

        let (op, operands) = if let Some(name) = call.intrinsic() {
            // LLVM makes one from a branch to unreachable code, also after `lower-intrinsics`.
            if name == "assume" {
                return Ok(Parts::new());
            }
            match intrinsic(name, &args).filter(|_| layout::native(call.ty()).is_some()) {
                Some(found) => found,
                None => return Err(format!("llvm.{name} is not supported")),
            }
        } else if let Some(primitive) = Primitive::called_by(call) {
            match (primitive, constant(0), constant(1)) {
                (Primitive::Plain(op), ..) => (op, &args[..]),
                (Primitive::AssertBuffer, ..) => (Op::AddressOf(Surface::Printf), &[][..]),
                (Primitive::PerDimension(op), Some(dimension @ 0..3), _) => (op(dimension as u8), &[][..]),
                (Primitive::ArgDword, Some(arg), Some(dword)) => {
                    return Ok(smallvec![self.arg_dword(arg as u16, dword as u16)]);
                }
                (Primitive::Constant(value), ..) => return Ok(smallvec![Operand::i32(value)]),
                (Primitive::SubGroupSize, ..) => {
                    let size = self.signature.sub_group_size.expect("a kernel that asks has been given one");
                    return Ok(smallvec![Operand::i32(size.into())]);
                }
                (Primitive::GroupScratch, Some(per_item), Some(more)) => {
                    return Ok(smallvec![self.group_scratch(per_item * u64::from(GROUP_ITEMS) + more)?]);
                }
                (Primitive::BufferBlock(direction), ..) => return self.buffer_block(direction, &args),
                (Primitive::ImageRegion(direction), ..) => return self.image_region(direction, &args),
                (Primitive::Handle | Primitive::Divisor, ..) => return self.parts(args[0]),
                (Primitive::Fence, flags, _) => {
                    let flags = flags.unwrap_or(LOCAL_FENCE | GLOBAL_FENCE | IMAGE_FENCE);
                    if flags & IMAGE_FENCE != 0 {
                        self.emit_many(Op::Image(ImageOp::Fence), &[], &[]);
                    }
                    match (flags & LOCAL_FENCE != 0, flags & GLOBAL_FENCE != 0) {
                        (false, false) => return Ok(Parts::new()),
                        (local, global) => (Op::Fence { local, global }, &[][..]),
                    }
                }
                _ => return unsupported(call),
            }
        } else {
            let id = self.functions.iter().position(|&function| function == callee).expect("every callee is defined");
            (Op::Call(FunctionId(id as u32)), &args[..])
        };

        let mut scalars = Parts::new();
        for &operand in operands {
            scalars.extend(self.parts(operand)?);
        }
        Ok(self.emit_many(op, &scalars, &results))
    }

    /// Bits past the argument's end are junk.
    fn arg_dword(&mut self, arg: u16, dword: u16) -> Operand {
        let Some((_, offset)) = self.signature.narrow_args().find(|&(narrow, _)| narrow == arg) else {
            return self.emit(Op::Launch(LaunchValue::ArgDword { arg, dword }), &[], Type::I32);
        };
        let shared = self.emit(Op::Launch(LaunchValue::NarrowArgs((offset / 4) as u16)), &[], Type::I32);
        self.emit(Op::Shr(Unsigned), &[shared, Operand::i32(offset % 4 * 8)], Type::I32)
    }
}

/// The operation, and the arguments that it takes. The others say what is poison, which nothing is to us.
fn intrinsic<'a, 'c>(name: &str, args: &'a [Value<'c>]) -> Option<(Op, &'a [Value<'c>])> {
    let (op, count) = match name.split('.').next()? {
        "smin" => (Op::Min(Signed), 2),
        "smax" => (Op::Max(Signed), 2),
        "umin" => (Op::Min(Unsigned), 2),
        "umax" => (Op::Max(Unsigned), 2),
        "abs" => (Op::Abs, 1),
        "ctlz" => (Op::LeadingZeros, 1),
        "cttz" => (Op::TrailingZeros, 1),
        "ctpop" => (Op::CountOnes, 1),
        "bitreverse" => (Op::ReverseBits, 1),
        "fshl" if args[0] == args[1] => return Some((Op::RotateLeft, &args[1..])),
        "fabs" => (Op::FAbs, 1),
        "minnum" => (Op::FMin, 2),
        "maxnum" => (Op::FMax, 2),
        "fma" => (Op::Fma, 3),
        "sqrt" => (Op::Math(MathFunction::Sqrt), 1),
        "rint" => (Op::Round(Rounding::NearestEven), 1),
        "floor" => (Op::Round(Rounding::Down), 1),
        "ceil" => (Op::Round(Rounding::Up), 1),
        "trunc" => (Op::Round(Rounding::TowardZero), 1),
        _ => return None,
    };
    Some((op, &args[..count]))
}
