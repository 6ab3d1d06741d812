//! Instructions that have no vector form on the host, as plain functions of one channel's dwords.

use cruller_isa::Device;
use cruller_isa::inst::{MathFunction, Opcode};

use crate::eu::alu::math;
use crate::eu::float::Format;

pub type Function = fn(Device, u32, u32) -> u32;

/// For sources that fit a dword with this signedness, and a result that is a dword.
pub fn integer(opcode: Opcode, function: Option<MathFunction>, signed: bool) -> Option<Function> {
    const fn signed_limit(dividend: u32) -> i64 {
        (if (dividend as i32) < 0 { i32::MIN } else { i32::MAX }) as i64
    }
    const fn wide(value: u32) -> i64 {
        value as i32 as i64
    }
    Some(match (opcode, function, signed) {
        (Opcode::Lzd, ..) => |_, a, _| a.leading_zeros(),
        (Opcode::Cbit, ..) => |_, a, _| a.count_ones(),
        (_, Some(MathFunction::IntQuotient), false) => |_, a, b| a.checked_div(b).unwrap_or(u32::MAX),
        (_, Some(MathFunction::IntRemainder), false) => |_, a, b| a.checked_rem(b).unwrap_or(u32::MAX),
        (_, Some(MathFunction::IntQuotient), true) => {
            |_, a, b| wide(a).checked_div(wide(b)).unwrap_or(signed_limit(a)) as u32
        }
        (_, Some(MathFunction::IntRemainder), true) => {
            |_, a, b| wide(a).checked_rem(wide(b)).unwrap_or(signed_limit(a)) as u32
        }
        _ => return None,
    })
}

/// For single-precision sources and result.
pub fn single(opcode: Opcode, function: Option<MathFunction>) -> Option<Function> {
    fn evaluate(function: MathFunction, device: Device, a: u32, b: u32) -> u32 {
        let [a, b] = [a, b].map(|bits| f32::from_bits(bits).into());
        (math::evaluate(function, Format::Single, a, b, device) as f32).to_bits()
    }
    Some(match (opcode, function) {
        (Opcode::Rndd, _) => |_, a, _| f32::from_bits(a).floor().to_bits(),
        (Opcode::Rndu, _) => |_, a, _| f32::from_bits(a).ceil().to_bits(),
        (Opcode::Rnde, _) => |_, a, _| f32::from_bits(a).round_ties_even().to_bits(),
        (Opcode::Rndz, _) => |_, a, _| f32::from_bits(a).trunc().to_bits(),
        (_, Some(MathFunction::Inv)) => |device, a, b| evaluate(MathFunction::Inv, device, a, b),
        (_, Some(MathFunction::Sqrt)) => |device, a, b| evaluate(MathFunction::Sqrt, device, a, b),
        (_, Some(MathFunction::Rsqrt)) => |device, a, b| evaluate(MathFunction::Rsqrt, device, a, b),
        (_, Some(MathFunction::Exp)) => |device, a, b| evaluate(MathFunction::Exp, device, a, b),
        (_, Some(MathFunction::Log)) => |device, a, b| evaluate(MathFunction::Log, device, a, b),
        (_, Some(MathFunction::Sin)) => |device, a, b| evaluate(MathFunction::Sin, device, a, b),
        (_, Some(MathFunction::Cos)) => |device, a, b| evaluate(MathFunction::Cos, device, a, b),
        (_, Some(MathFunction::Fdiv)) => |device, a, b| evaluate(MathFunction::Fdiv, device, a, b),
        _ => return None,
    })
}
