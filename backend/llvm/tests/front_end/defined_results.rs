//! What OpenCL C leaves unspecified, and LLVM undefined, must not harm the code around it.

use crate::{count, import, import_request, ints, launch, request, run};
use cruller_codegen::ir::Op;

/// Each body runs with `x` = 0 and 1, and leaves its result in `*out`.
fn check(cases: &[(&str, [i32; 2])]) {
    for (body, expected) in cases {
        let source = format!(
            "kernel void k(global int *all) {{
                int x = get_global_id(0); global int *out = all + x, *other = all + 2; {body}
            }}"
        );
        for options in ["-w", "-w -cl-opt-disable"] {
            let found = run(&import_request(&request(&source, options)), launch(2, vec![vec![0xee; 16]]));
            assert_eq!(&ints(&found)[..2], expected, "{body} {options}");
        }
    }
}

#[test]
fn a_division_by_zero_affects_only_its_quotient() {
    check(&[
        ("int q = 1000 / x; *other = x ? q : 0; *out = x ? 33 : 77;", [77, 33]),
        ("int n = 0, s = 0; for (int i = 0; i < x; i++) s += 8, n++; int q = s / n; *out = n ? q : 7;", [7, 8]),
        ("*out = 1; if (x / 0 > 3) other[0] = 1; else other[1] = 2; *out = 2;", [2, 2]),
        ("*out = 1; if (5 % 0 > 3) other[0] = 1; else other[1] = 2; *out = 2;", [2, 2]),
        ("*out = ((int4)(x + 8) / (int4)(2, 2, 2, 0)).x;", [4, 4]),
        ("long4 d; d.x = 3; *out = ((long4)(x + 7) % d).x;", [1, 2]),
        ("ulong q = 9ul / (uint)x; *other = q; *out = x ? q : 5;", [5, 9]),
        ("int d = -1; *other = INT_MIN / d; *out = 3;", [3, 3]),
    ]);
}

#[test]
fn a_harmless_divisor_is_still_folded() {
    let program = import(
        "uint by(uint a, uint b) { return a / b; }
        kernel void k(global uint *p) { p[0] = by(p[0], 16) + p[1] % (1 << p[2]); }",
    );
    assert_eq!(count(&program.units[0], |op| matches!(op, Op::Div(_) | Op::Rem(_))), 0);
}

#[test]
fn a_float_out_of_range_converts_alike_whether_constant_or_not() {
    check(&[
        ("*out = 1; float f = -1; if ((uint)f > 3) other[0] = 1; else other[1] = 2; *out = 2;", [2, 2]),
        ("*out = (uint)(x ? -1.0f : 2.0f);", [2, 0]),
        ("*out = x ? (int)MAXFLOAT : (int)(MAXFLOAT - x);", [i32::MAX; 2]),
        ("*out = x ? (uchar)300.0f : (uchar)(300.0f + x);", [44; 2]),
        ("*out = convert_uint(x ? -1.0f : 2.0f);", [2, 0]),
        ("*out = convert_uchar(x ? 300.0f : 2.0f);", [2, 44]),
        ("*out = convert_long(x ? -1e30f : 2.0f) >> 32;", [0, i32::MIN]),
    ]);
}

#[test]
fn a_trap_that_is_not_reached_does_nothing() {
    check(&[("if (x == 7) __builtin_trap(); *out = 3;", [3, 3])]);
}
