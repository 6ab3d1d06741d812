//! Bytes within 64-bit integers, which most GPUs keep as two halves.

use super::{Operation, family};
use crate::fixture::Case;
use crate::formula::{Formula, Lanewise};
use crate::numbers::{CHAR, INT, LONG, SHORT, Type, UCHAR, UINT, ULONG, USHORT};

pub fn cases() -> Vec<Case> {
    family("long_bytes", &[LONG, ULONG], OPERATIONS)
}

const OPERATIONS: &[Operation] = &[
    ("extract", |t| {
        let fields =
            [CHAR, UCHAR, SHORT, USHORT, INT].into_iter().flat_map(|field| (0..8).map(move |k| (field, 8 * k)));
        let extract = |(field, shift): (Type, u32)| {
            let text = format!("convert_{t}#(convert_{field}#(a >> {shift}))");
            Lanewise::integer(text, [t], t, move |[a]| field.wrap(a >> shift)).mixed(1 + shift as usize / 8 % 2, &[])
        };
        fields.map(extract).collect()
    }),
    ("extract_indexed", |t| {
        let byte = |[a, b]: [i128; 2]| a >> (8 * (b & 7)) & 255;
        Lanewise::integer("a >> 8 * (b & 7) & 255", [t; 2], t, byte).at_every_width()
    }),
    ("insert", |t| {
        let insert = |k: u32| {
            let text = format!("a & ~(({t})255 << {k}) | convert_{t}#(b) << {k}");
            Lanewise::integer(text, [t, UCHAR], t, move |[a, b]| with_byte(a, k / 8, b)).at(&[1, 2])
        };
        (0..64).step_by(8).flat_map(insert).collect()
    }),
    ("insert_indexed", |t| {
        let text = format!("a & ~(({t}#)255 << 8 * (c & 7)) | convert_{t}#(b) << 8 * (c & 7)");
        Lanewise::integer(text, [t, UCHAR, t], t, |[a, b, c]| with_byte(a, c as u32 & 7, b)).at_every_width()
    }),
    ("swap", |t| {
        let terms = Vec::from_iter((0..64).step_by(8).map(|k| format!("(a >> {k} & 255) << {}", 56 - k)));
        let swap = |text| Lanewise::integer(text, [t], t, |[a]| i128::from((a as u64).swap_bytes()));
        [swap(terms.join(" | ")).at_every_width(), swap(format!("as_{t}(as_uchar8(a).s76543210)")).at(&[1])].concat()
    }),
    ("rotate", |t| {
        let rotate = |k: u32| {
            let text = format!("rotate(a, ({t}#){k})");
            Lanewise::integer(text, [t], t, move |[a]| i128::from((a as u64).rotate_left(k))).at(&[1, 2])
        };
        (8..64).step_by(8).flat_map(rotate).collect()
    }),
    ("assemble", |t| {
        let assemble = |byte: Type, operator: &'static str| {
            let terms = Vec::from_iter((0..8).map(|k| format!("(({t})a.s{k} << {})", 8 * k)));
            Formula::new(terms.join(operator), &[byte.times(8)], t.times(1), move |x, _| {
                let shifted = (0..8).map(|k| x[0][k].integer() << (8 * k));
                shifted.fold(0, |all, term| if operator == " + " { all + term } else { all ^ term })
            })
        };
        vec![assemble(UCHAR, " | "), assemble(CHAR, " ^ "), assemble(CHAR, " + ")]
    }),
    ("union", |t| {
        let union = format!("union {{ {t} whole; uchar bytes[8]; }} u = {{ a }};");
        let read =
            Lanewise::integer(format!("{union} u.bytes[b & 7]"), [t, UINT], t, |[a, b]| a >> (8 * (b & 7)) & 255);
        let text = format!("{union} u.bytes[b & 7] = c; u.whole");
        let write = Lanewise::integer(text, [t, UINT, UCHAR], t, |[a, b, c]| with_byte(a, b as u32 & 7, c));
        [read.at(&[1]), write.at(&[1])].concat()
    }),
    ("mixed_arithmetic", |t| {
        let forms = [CHAR, UCHAR].map(|byte| {
            let form = |text, reference: fn(i128, i128) -> i128| {
                Lanewise::integer(text, [t, byte], t, move |[a, b]| reference(a, t.wrap(b))).at(&[1])
            };
            let product = form("a * b", i128::wrapping_mul);
            [form("a + b", |a, b| a + b), form("a ^ b", |a, b| a ^ b), form("a < b", |a, b| (a < b).into()), product]
        });
        forms.concat().concat()
    }),
    ("hash", |t| {
        let text =
            "ulong h = a; for (int k = 0; k < (c & 7) + 1; k++) h = (h ^ (uchar)(b >> 8 * k)) * 0x100000001b3; h";
        let hash = |[a, b, c]: [i128; 3]| {
            (0..=c & 7).fold(a, |hash, k| ULONG.wrap(hash ^ b >> (8 * k) & 255) * 0x100_0000_01b3)
        };
        Lanewise::integer(text, [t, t, UINT], t, hash).at(&[1])
    }),
];

fn with_byte(whole: i128, index: u32, byte: i128) -> i128 {
    whole & !(255 << (8 * index)) | byte << (8 * index)
}
