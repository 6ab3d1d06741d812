//! What the arithmetic operations mean. Constant folding and the interpreter both ask here.

use super::{MathFunction, Op, Relation, Rounding, Sign, Type};
use cruller_abi::Half;
use half::f16;

/// Computes an operation whose first operand has type `from` and whose results have type `to`, on zero-extended bits.
/// Gives `None` for operations that depend on more than their operands. Most leave the second result zero.
pub fn evaluate(op: Op, from: Type, to: Type, args: &[u64]) -> Option<[u64; 2]> {
    let [a, b, c] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
    // A double has more than twice the digits of a float, so rounding a sum or a product twice changes nothing.
    let single = |bits: u64| f32::from_bits(bits as u32);
    let [x, y, z] = [a, b, c].map(|bits| if from == Type::F64 { f64::from_bits(bits) } else { single(bits).into() });
    let float = |number: f64| float_bits(number, to);
    let number = |bits: u64, sign: Sign| match sign {
        Sign::Signed => i128::from(from.signed(bits)),
        Sign::Unsigned => i128::from(bits),
    };
    let width = from.bits();
    let amount = b as u32 % width;
    let result = match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHi(sign) => (number(a, sign).wrapping_mul(number(b, sign)) >> width) as u64,
        Op::Div(sign) => number(a, sign).checked_div(number(b, sign)).unwrap_or(-1) as u64,
        Op::Rem(sign) => number(a, sign).checked_rem(number(b, sign)).unwrap_or(-1) as u64,
        Op::AddCarry => return Some([(a + b) & to.mask(), (a + b) >> width]),
        Op::SubBorrow => return Some([a.wrapping_sub(b) & to.mask(), u64::from(a < b)]),
        Op::Min(sign) => number(a, sign).min(number(b, sign)) as u64,
        Op::Max(sign) => number(a, sign).max(number(b, sign)) as u64,
        Op::Abs => from.signed(a).unsigned_abs(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << amount,
        Op::Shr(sign) => (number(a, sign) >> amount) as u64,
        Op::RotateLeft => a << amount | a >> ((width - amount) % width),
        Op::LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
        Op::TrailingZeros => a.trailing_zeros().min(width).into(),
        Op::CountOnes => a.count_ones().into(),
        Op::ReverseBits => a.reverse_bits() >> (64 - width),
        Op::Extract { offset, bytes, sign } => {
            let field = Type::of_bytes(bytes);
            return evaluate(Op::Extend(sign), field, to, &[a >> (8 * offset) & field.mask()]);
        }

        Op::FAdd => float(x + y),
        Op::FMul => float(x * y),
        Op::Fma if from == Type::F32 => float(single(a).mul_add(single(b), single(c)).into()),
        Op::Fma => float(x.mul_add(y, z)),
        Op::FNeg => a ^ 1 << (width - 1),
        Op::FAbs => a & from.mask() >> 1,
        Op::FMin => float(if y.is_nan() || (!x.is_nan() && x.total_cmp(&y).is_le()) { x } else { y }),
        Op::FMax => float(if y.is_nan() || (!x.is_nan() && x.total_cmp(&y).is_ge()) { x } else { y }),
        Op::Round(rounding) => float(match rounding {
            Rounding::NearestEven => x.round_ties_even(),
            Rounding::Down => x.floor(),
            Rounding::Up => x.ceil(),
            Rounding::TowardZero => x.trunc(),
        }),
        Op::Math(function) => float(math(function, x)),

        Op::Compare(relation, sign) => holds(relation, number(a, sign), number(b, sign)),
        Op::FCompare(relation) => holds(relation, x, y),
        Op::Select => [c, b][a as usize],
        Op::Truncate | Op::Bitcast => a,
        Op::Extend(sign) => number(a, sign) as u64,
        Op::FloatToInt(Sign::Signed) => x as i32 as u64,
        Op::FloatToInt(Sign::Unsigned) => (x as u32).into(),
        Op::IntToFloat(sign) => float(number(a, sign) as i64 as f64),
        Op::FloatResize => float(x),
        Op::HalfToFloat => float(f16::from_bits(a as u16).into()),
        Op::FloatToHalf => if x.is_nan() { f16::NAN } else { f16::from_f32(single(a)) }.to_bits().into(),
        Op::JoinDouble => a | b << 32,
        Op::DoubleHalf(Half::Low) => a,
        Op::DoubleHalf(Half::High) => a >> 32,

        Op::AddressOf(_) | Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence { .. } | Op::Barrier => return None,
        Op::Image(_) | Op::ImageProperty(_) | Op::Lane => return None,
        Op::Launch(_) | Op::LocalId(_) | Op::GroupId(_) | Op::FirstLane | Op::SubGroup(_) | Op::Call(_) => return None,
    };
    Some([result & to.mask(), 0])
}

/// All NaNs become one, so that results do not depend on the host.
fn float_bits(number: f64, ty: Type) -> u64 {
    match (ty, number.is_nan()) {
        (Type::F64, true) => 0x7ff8 << 48,
        (Type::F64, false) => number.to_bits(),
        (_, true) => 0x7fc0_0000,
        (_, false) => (number as f32).to_bits().into(),
    }
}

fn holds<T: PartialOrd>(relation: Relation, a: T, b: T) -> u64 {
    u64::from(match relation {
        Relation::Eq => a == b,
        Relation::Ne => a != b,
        Relation::Lt => a < b,
        Relation::Le => a <= b,
        Relation::Gt => a > b,
        Relation::Ge => a >= b,
    })
}

fn math(function: MathFunction, x: f64) -> f64 {
    match function {
        MathFunction::Reciprocal => x.recip(),
        MathFunction::Sqrt => x.sqrt(),
        MathFunction::Rsqrt => x.sqrt().recip(),
        MathFunction::Exp2 => x.exp2(),
        MathFunction::Log2 => x.log2(),
        MathFunction::Sin => x.sin(),
        MathFunction::Cos => x.cos(),
    }
}
