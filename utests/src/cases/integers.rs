//! Integer operators, built-in functions and conversions at every width, against exact arithmetic on the host.

use crate::fixture::{Case, Fixture, kernels, random};
use anyhow::{Result, ensure};
use cruller_client::{Buffer, Program};

pub fn cases() -> Vec<Case> {
    let case = |t: Type| Case::generated(format!("integer.arithmetic.{}", t.name), move |it| check(it, t));
    [CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG].map(case).into()
}

macro_rules! types {
    ($($constant:ident $name:literal $bits:literal $is_signed:literal,)*) => {$(
        const $constant: Type = Type { name: $name, bits: $bits, is_signed: $is_signed };
    )*};
}

types! {
    CHAR "char" 8 true,
    UCHAR "uchar" 8 false,
    SHORT "short" 16 true,
    USHORT "ushort" 16 false,
    INT "int" 32 true,
    UINT "uint" 32 false,
    LONG "long" 64 true,
    ULONG "ulong" 64 false,
}

#[derive(Clone, Copy)]
struct Type {
    name: &'static str,
    bits: u32,
    is_signed: bool,
}

impl Type {
    fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    fn min(self) -> i128 {
        if self.is_signed { -1 << (self.bits - 1) } else { 0 }
    }

    fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    fn pattern(self, value: i128) -> u128 {
        value as u128 & ((1 << self.bits) - 1)
    }

    fn wrap(self, value: i128) -> i128 {
        self.pattern(value.wrapping_sub(self.min())) as i128 + self.min()
    }

    fn saturate(self, value: i128) -> i128 {
        value.clamp(self.min(), self.max())
    }

    fn shift_count(self, value: i128) -> u32 {
        value as u32 & (self.bits - 1)
    }
}

/// The results of a kernel for one set of operands, by name and in its order, before they wrap to the result's type.
type Reference = fn(Type, [i128; 3]) -> Vec<(&'static str, i128)>;

fn operators(t: Type, [a, b, c]: [i128; 3]) -> Vec<(&'static str, i128)> {
    let divisor = if b == 0 || b == t.wrap(-1) { 7 } else { b };
    vec![
        ("+", a + b),
        ("-", a - b),
        ("*", a.wrapping_mul(b)),
        ("/", a / divisor),
        ("%", a % divisor),
        ("/ 10", a / 10),
        ("% 7", a % 7),
        ("<<", a << t.shift_count(b)),
        (">>", a >> t.shift_count(b)),
        ("logic", (a & b) ^ (!a | c)),
        ("negation", -a),
        ("comparisons", i128::from(a < b) + 2 * i128::from(a <= c) + 4 * i128::from(b == c)),
        ("?:", if a > b { c } else { a }),
    ]
}

fn functions(t: Type, [a, b, c]: [i128; 3]) -> Vec<(&'static str, i128)> {
    let doubled = t.pattern(a) << t.bits | t.pattern(a);
    vec![
        ("abs", a.abs()),
        ("abs_diff", (a - b).abs()),
        ("add_sat", t.saturate(a + b)),
        ("sub_sat", t.saturate(a - b)),
        ("hadd", (a + b) >> 1),
        ("rhadd", (a + b + 1) >> 1),
        ("clamp", a.clamp(b.min(c), b.max(c))),
        ("clz", (t.pattern(a).leading_zeros() - (128 - t.bits)).into()),
        ("popcount", t.pattern(a).count_ones().into()),
        ("mul_hi", a.wrapping_mul(b) >> t.bits),
        ("mad_sat", t.saturate(a.saturating_mul(b).saturating_add(c))),
        ("rotate", (doubled >> (t.bits - t.shift_count(b))) as i128),
        ("bitselect", a & !c | b & c),
        ("select", if c != 0 { b } else { a }),
    ]
}

fn conversions(_: Type, [a, ..]: [i128; 3]) -> Vec<(&'static str, i128)> {
    vec![
        ("convert_char", CHAR.wrap(a)),
        ("convert_ushort", USHORT.wrap(a)),
        ("convert_long", a),
        ("convert_char_sat", CHAR.saturate(a)),
        ("convert_uchar_sat", UCHAR.saturate(a)),
        ("convert_short_sat", SHORT.saturate(a)),
        ("convert_int_sat", INT.saturate(a)),
        ("convert_uint_sat", UINT.saturate(a)),
        ("convert_long_sat", LONG.saturate(a)),
        ("convert_ulong_sat", ULONG.saturate(a)),
        ("convert_float", (a as f32).to_bits().into()),
    ]
}

fn vectors(t: Type, [a, b, c]: [i128; 3]) -> Vec<(&'static str, i128)> {
    vec![
        ("vector <", -i128::from(a < b)),
        ("vector select", if t.pattern(c) >> (t.bits - 1) == 1 { b } else { a }),
        ("vector >>", a >> t.shift_count(b)),
        ("vector max", a.max(c)),
    ]
}

/// Every pair of 16 edge values, and then random values of every magnitude.
fn operands(t: Type) -> Vec<[i128; 3]> {
    let half = 1 << (t.bits / 2);
    let edges = [
        0,
        1,
        2,
        7,
        -1,
        -2,
        -10,
        half - 1,
        half,
        -half,
        1 << (t.bits - 1),
        t.min() + 1,
        t.max() - 1,
        t.max(),
        127,
        128,
    ];
    let pairs = (0..256).map(|i| [edges[i % 16], edges[i / 16], edges[i * 7 / 3 % 16]]);
    let scale = |bits: i64| {
        i128::from(bits >> (64 - t.bits + if bits & 1 == 0 { 0 } else { t.shift_count((bits >> 1).into()) }))
    };
    let randoms = random::<[i64; 3]>(t.bits.into(), 256).into_iter().map(|bits| bits.map(scale));
    pairs.chain(randoms).map(|values| values.map(|value| t.wrap(value))).collect()
}

struct Subject {
    t: Type,
    program: Program,
    operands: Vec<[i128; 3]>,
    columns: Vec<Buffer<u8>>,
}

impl Subject {
    fn check(&self, it: &Fixture, kernel: &str, per_item: usize, result: Type, reference: Reference) -> Result<()> {
        let (count, [a, b, c]) = (self.operands.len(), [0, 1, 2].map(|column| &self.columns[column]));
        let len = reference(self.t, [0; 3]).len() * count * result.bytes();
        let bytes: Vec<u8> = it.compute(&self.program.kernel(kernel)?, len, &[a, b, c], [count / per_item])?;
        let value =
            |bytes: &[u8]| result.wrap(bytes.iter().rev().fold(0, |value, &byte| value << 8 | i128::from(byte)));
        let results: Vec<_> = bytes.chunks(result.bytes()).map(value).collect();
        for (index, &operands) in self.operands.iter().enumerate() {
            for (row, (name, exact)) in reference(self.t, operands).into_iter().enumerate() {
                let (found, expected) = (results[row * count + index], result.wrap(exact));
                ensure!(found == expected, "{name} of {operands:?} is {found}, and should be {expected}");
            }
        }
        Ok(())
    }
}

fn check(it: &Fixture, t: Type) -> Result<()> {
    let options = format!("-DT={} -DWIDE={}", t.name, if t.bits == 64 { "ulong" } else { "uint" });
    let operands = operands(t);
    let column = |column: usize| {
        let bytes = operands.iter().flat_map(|values| values[column].to_le_bytes().into_iter().take(t.bytes()));
        it.context.buffer_from(&Vec::from_iter(bytes))
    };
    let columns = (0..3).map(column).collect::<Result<_, _>>()?;
    let subject = Subject { t, program: it.context.build(kernels!("integers.cl"), &options)?, operands, columns };
    subject.check(it, "operators", 1, t, operators)?;
    subject.check(it, "functions", 1, t, functions)?;
    subject.check(it, "conversions", 1, LONG, conversions)?;
    subject.check(it, "vectors", 4, t, vectors)
}
