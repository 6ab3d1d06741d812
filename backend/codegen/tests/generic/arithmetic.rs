//! The evaluator against Rust's arithmetic; known bits and division by constants against the evaluator.

use crate::random_program::{INTS, interesting_bits, pick, random_compare, random_int_op, random_sign};
use crate::{compilation, parse};
use cruller_codegen::analysis::Facts;
use cruller_codegen::ir::Sign::{Signed, Unsigned};
use cruller_codegen::ir::*;
use cruller_codegen::passes::simplify;
use fastrand::Rng;

macro_rules! integers_match_rust {
    ($($test:ident $ty:ident $unsigned:ty, $signed:ty;)*) => {$(
        #[test]
        fn $test() {
            let (ty, mut rng) = (Type::$ty, Rng::with_seed(1));
            for _ in 0..20_000 {
                let args = [(); 2].map(|()| interesting_bits(&mut rng, ty));
                let [a, b] = args.map(|bits| bits as $unsigned);
                let (x, y, amount) = (a as $signed, b as $signed, b as u32);
                let check = |op, to, expected: u64| {
                    assert_eq!(evaluate(op, ty, to, &args).unwrap()[0], expected, "{op} {a:#x}, {b:#x}");
                };
                let mut cases = vec![
                    (Op::Add, a.wrapping_add(b)),
                    (Op::Sub, a.wrapping_sub(b)),
                    (Op::Mul, a.wrapping_mul(b)),
                    (Op::MulHi(Unsigned), a.carrying_mul(b, 0).1),
                    (Op::MulHi(Signed), ((x as i128 * y as i128) >> <$signed>::BITS) as _),
                    (Op::Min(Unsigned), a.min(b)),
                    (Op::Max(Unsigned), a.max(b)),
                    (Op::Min(Signed), x.min(y) as _),
                    (Op::Max(Signed), x.max(y) as _),
                    (Op::Abs, x.unsigned_abs()),
                    (Op::And, a & b),
                    (Op::Or, a | b),
                    (Op::Xor, a ^ b),
                    (Op::Shl, a.wrapping_shl(amount)),
                    (Op::Shr(Unsigned), a.wrapping_shr(amount)),
                    (Op::Shr(Signed), x.wrapping_shr(amount) as _),
                    (Op::RotateLeft, a.rotate_left(amount)),
                    (Op::LeadingZeros, a.leading_zeros() as _),
                    (Op::TrailingZeros, a.trailing_zeros() as _),
                    (Op::CountOnes, a.count_ones() as _),
                    (Op::ReverseBits, a.reverse_bits()),
                ];
                if b != 0 {
                    cases.extend([(Op::Div(Unsigned), a / b), (Op::Div(Signed), x.wrapping_div(y) as _)]);
                    cases.extend([(Op::Rem(Unsigned), a % b), (Op::Rem(Signed), x.wrapping_rem(y) as _)]);
                }
                cases.into_iter().for_each(|(op, expected)| check(op, ty, expected as u64));
                for (sign, order) in [(Unsigned, a.cmp(&b)), (Signed, x.cmp(&y))] {
                    let holds = [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()];
                    for (relation, holds) in RELATIONS.into_iter().zip(holds) {
                        check(Op::Compare(relation, sign), Type::Bool, holds.into());
                    }
                }
                check(Op::Extend(Signed), Type::I64, x as i64 as u64);
                check(Op::Extend(Unsigned), Type::I64, a as u64);
                check(Op::Truncate, Type::I8, (a as u8).into());
            }
        }
    )*};
}

const RELATIONS: [Relation; 6] = [Relation::Eq, Relation::Ne, Relation::Lt, Relation::Le, Relation::Gt, Relation::Ge];

integers_match_rust! {
    bytes_match_rust I8 u8, i8;
    words_match_rust I16 u16, i16;
    dwords_match_rust I32 u32, i32;
    quadwords_match_rust I64 u64, i64;
}

#[test]
fn floats_carries_and_fields_match_rust() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let args = [(); 3].map(|()| interesting_bits(&mut rng, Type::F32));
        let ([x, y, z], [a, b, _]) = (args.map(|bits| f32::from_bits(bits as u32)), args.map(|bits| bits as u32));
        let run = |op, from, to| evaluate(op, from, to, &args).unwrap();
        for (op, expected) in [
            (Op::FAdd, x + y),
            (Op::FMul, x * y),
            (Op::Fma, x.mul_add(y, z)),
            (Op::FNeg, -x),
            (Op::FAbs, x.abs()),
            (Op::FMin, if x.is_nan() || y < x { y } else { x }),
            (Op::FMax, if x.is_nan() || y > x { y } else { x }),
            (Op::Round(Rounding::NearestEven), x.round_ties_even()),
            (Op::Round(Rounding::Down), x.floor()),
            (Op::Round(Rounding::Up), x.ceil()),
            (Op::Round(Rounding::TowardZero), x.trunc()),
            (Op::Math(MathFunction::Sqrt), x.sqrt()),
            (Op::Math(MathFunction::Reciprocal), 1.0 / x),
            (Op::IntToFloat(Signed), a as i32 as f32),
            (Op::IntToFloat(Unsigned), a as f32),
        ] {
            let actual = f32::from_bits(run(op, Type::F32, Type::F32)[0] as u32);
            assert!(actual == expected || (actual.is_nan() && expected.is_nan()), "{op} {args:x?}");
        }
        for (relation, holds) in RELATIONS.into_iter().zip([x == y, x != y, x < y, x <= y, x > y, x >= y]) {
            assert_eq!(run(Op::FCompare(relation), Type::F32, Type::Bool)[0], u64::from(holds));
        }
        for (op, (low, carry)) in [
            (Op::AddCarry, a.overflowing_add(b)),
            (Op::SubBorrow, a.overflowing_sub(b)),
            (Op::FloatToInt(Signed), (x as i32 as u32, false)),
            (Op::FloatToInt(Unsigned), (x as u32, false)),
            (Op::Extract { offset: 1, bytes: 1, sign: Signed }, (a.to_le_bytes()[1] as i8 as u32, false)),
            (Op::Extract { offset: 2, bytes: 2, sign: Unsigned }, (a >> 16, false)),
        ] {
            assert_eq!(run(op, Type::I32, Type::I32), [u64::from(low), u64::from(carry)], "{op} {args:x?}");
        }
    }
}

#[test]
fn facts_hold_of_every_result() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..200_000 {
        let (from, other) = (pick(&mut rng, &INTS), pick(&mut rng, &INTS));
        let (op, arity, to) = match rng.u8(..8) {
            0 => (random_compare(&mut rng), 2, Type::Bool),
            1 if other < from => (Op::Truncate, 1, other),
            1 if other > from => (Op::Extend(random_sign(&mut rng)), 1, other),
            2 if from == Type::I32 => (pick(&mut rng, &[Op::AddCarry, Op::SubBorrow]), 2, from),
            _ => {
                let (op, arity) = random_int_op(&mut rng, from);
                (op, arity, from)
            }
        };
        let sets = [(); 2].map(|()| Vec::from_iter((0..rng.u8(1..4)).map(|_| interesting_bits(&mut rng, from))));
        let args =
            sets.each_ref().map(|set| set.iter().map(|&bits| Facts::exactly(from, bits)).reduce(Facts::join).unwrap());
        let mut results = vec![Facts::of_result(op, to, &args[..arity])];
        results.extend(matches!(op, Op::AddCarry | Op::SubBorrow).then(|| Facts::carry(op, args[0], args[1])));
        for (&a, &b) in sets[0].iter().flat_map(|a| sets[1].iter().map(move |b| (a, b))) {
            for (facts, bits) in results.iter().zip(evaluate(op, from, to, &[a, b]).unwrap()) {
                assert_eq!(facts.join(Facts::exactly(to, bits)), *facts, "{op} {a:#x}, {b:#x} with {args:x?}");
            }
        }
    }
}

/// Runs the pure instructions of a kernel that loads one dword and stores one.
fn run_straight_line(function: &Function, input: u64) -> u64 {
    let mut values = vec![input; function.types.len()];
    let read = |values: &[u64], arg: &Operand| arg.constant().unwrap_or_else(|| values[arg.value().unwrap().index()]);
    for inst in function.insts().filter(|inst| inst.op.is_pure()) {
        let args: Vec<_> = inst.args.iter().map(|arg| read(&values, arg)).collect();
        values[inst.results[0].index()] = evaluate(inst.op, Type::I32, Type::I32, &args).unwrap()[0];
    }
    read(&values, &function.insts().next_back().unwrap().args[1])
}

#[test]
fn division_by_constants_is_exact() {
    let (mut rng, cx) = (Rng::with_seed(4), compilation("skl", Default::default()));
    for round in 1..6000 {
        let divisor = if round < 1000 { round / 8 + 1 } else { interesting_bits(&mut rng, Type::I32).max(1) };
        let sign = random_sign(&mut rng);
        let op = pick(&mut rng, &[Op::Div(sign), Op::Rem(sign)]);
        let mask = if rng.bool() { Type::I32.mask() } else { (1 << rng.u32(1..32)) - 1 };
        let mut unit = parse(&format!(
            "function \"f\"\nb:\n%x:i32 = load.local.b4.a4 0\n%a:i32 = and %x, {mask}\n%q:i32 = {op} %a, {divisor}\n\
             store.local.b4.a4 0, %q\nreturn"
        ));
        simplify::run(&mut unit, &cx);
        assert!(!unit.functions[0].insts().any(|inst| matches!(inst.op, Op::Div(_) | Op::Rem(_))));
        // A reciprocal errs first around the largest multiples of the divisor.
        let magnitude = Type::I32.signed(divisor).unsigned_abs();
        let multiples = [0, divisor, mask / divisor * divisor, (1 << 31) / magnitude * magnitude, 1 << 31, rng.u64(..)];
        for input in multiples
            .into_iter()
            .flat_map(|it| [it, it.wrapping_neg()])
            .flat_map(|it| (0..3).map(move |step| it.wrapping_add(step).wrapping_sub(1) & mask))
        {
            let expected = evaluate(op, Type::I32, Type::I32, &[input, divisor]).unwrap()[0];
            assert_eq!(run_straight_line(&unit.functions[0], input), expected, "{op} {input}, {divisor}\n{unit}");
        }
    }
}
