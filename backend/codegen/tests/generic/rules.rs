//! Breaks each rule of the verifier and of the parser.

use crate::parse;
use cruller_codegen::ir::*;

fn kernel(body: &str) -> Unit {
    parse(&format!("arg global \"buffer\"\narg value 4 \"n\"\nfunction \"k\"\nentry:\n{}", body.replace(" | ", "\n")))
}

#[track_caller]
fn assert_breaks(outcome: Result<(), VerifyError>, rule: &str) {
    assert!(outcome.as_ref().is_err_and(|error| error.rule.contains(rule)), "expected `{rule}`, got {outcome:?}");
}

#[test]
fn broken_text_is_refused() {
    for (body, rule) in [
        ("jump entry", "other than the entry"),
        ("%a:i32 = add %a, 1 | return", "dominates"),
        ("branch true, a, b | a: | %x:i32 = local_id.0 | jump b | b: | %y:i32 = abs %x | return", "dominates"),
        ("branch 1, a, a | a: | return", "a condition is a bool"),
        ("return 1", "result types"),
        ("jump a(1) | a: | return", "target's parameters"),
        ("jump a(1) | a(%x:f32): | return", "target's parameters"),
        ("%x:i32 = extract.1.2.u 0 | return", "aligned word"),
        ("call.0 | return", "later ones"),
        ("call.1 | return", "later ones"),
        ("call.1 1 | return | function \"f\" | entry: | return", "the number and the types"),
        ("store.local.b4.a3 0, 0 | return", "power of two"),
        ("store.ptr.global.b4.a4 0, 0 | return", "address operands"),
        ("%x:i32 = load.flat.b4.a4 0 | return", "address operands"),
        ("%x:ptr = address_of.arg.1 | return", "buffer argument"),
        ("store.surface.arg.2.b4.a4 0, 0 | return", "buffer argument"),
        ("%x:i32 = launch.arg.1.1 | return", "by-value argument"),
        ("%x:i32 = launch.local_arg.0 | return", "local argument"),
        ("%x:i32 = group_id.3 | return", "dimension"),
    ] {
        assert_breaks(verify(&kernel(body)), rule);
    }
    assert_breaks(verify(&parse("function \"k\"")), "an entry block");
    assert_breaks(verify(&parse("function \"k\"\nentry(%x:i32):\nreturn")), "takes and returns nothing");
}

#[test]
fn wrong_types_and_arities_are_refused() {
    for inst in [
        "%x:i32 = add 1",
        "%x:i32 = add 1, 1:i64",
        "%x:bool = add true, true",
        "%x:i64 = shl 1:i64, 1",
        "%x:i64 = div.u 1:i64, 1:i64",
        "%x:f32 = and 1.0:f32, 1.0:f32",
        "%x:i32 = add_carry 1, 1",
        "%x:i32 = count_ones 1:i8",
        "%x:i16 = extract.0.1.u 1:i16",
        "%x:i32 = fadd 1, 1",
        "%x:f32 = fma 1.0:f32, 1.0:f32",
        "%x:f32 = fneg 1",
        "%x:bool = cmp.eq.u 1.0:f32, 1.0:f32",
        "%x:bool = fcmp.eq 1, 1",
        "%x:i32 = select 1, 1, 1",
        "%x:i32 = truncate 1",
        "%x:i8 = extend.u 1",
        "%x:f32 = bitcast 1:i64",
        "%x:i64 = float_to_int.s 1.0:f32",
        "%x:f32 = int_to_float.s 1:i8",
        "%x:i64 = address_of.data",
        "%x:ptr = ptr_add 0:ptr, 1",
        "%x:i32, %y:i32 = load.local.b1.a1 0",
        "store.local.b4.a4 0",
        "%x:i32 = atomic.cmpxchg.local.b4.a4 0, 1",
        "barrier 1",
        "%x:i64 = local_id.0",
        "%x:f32 = first_lane 1.0:f32",
    ] {
        assert_breaks(verify(&kernel(&format!("{inst} | return"))), "the number and the types");
    }
}

#[test]
fn broken_tables_are_refused() {
    let broken = |edit: fn(&mut Function)| {
        let mut unit = kernel("%a:i32 = abs 1 | %b:i32 = abs %a | return");
        verify(&unit).unwrap();
        edit(&mut unit.functions[0]);
        verify(&unit)
    };
    assert_breaks(broken(|f| f.types.truncate(1)), "has a type");
    assert_breaks(broken(|f| f.blocks[0].insts[1].results[0] = Value(0)), "defined once");
    assert_breaks(broken(|f| drop(f.blocks[0].insts.remove(0))), "a value is defined");
    assert_breaks(broken(|f| f.blocks[0].insts[0].args[0] = Operand::Const(Type::I32, u64::MAX)), "zero-extended");
    assert_breaks(broken(|f| f.blocks[0].terminator = Terminator::Jump(Edge::to(BlockId(1)))), "leads to a block");
}

#[test]
fn what_is_not_legal_is_refused() {
    for (body, rule) in [
        ("%x:i16 = abs 1:i16 | return", "legal integers"),
        ("%x:i32 = load.ptr.global.b4.a4 0:ptr | return", "legal integers"),
        ("jump a(0:i64) | a(%x:i64): | return", "legal integers"),
        ("%x:bool = truncate 1 | return", "truncation"),
        ("store.local.b4.a2 0, 1, 2 | return", "aligned dwords"),
        ("store.local.b4.a4 0, 1, 2, 3, 4, 5 | return", "aligned dwords"),
        ("store.private.b4.a4 0, 1, 2 | return", "private access"),
        ("store.private.b2.a1 0, 1 | return", "private access"),
        ("return | function \"f\" | entry(%x:bool): | return", "returns dwords"),
        ("return | function \"f\" -> bool | entry: | return true", "returns dwords"),
    ] {
        let unit = kernel(body);
        verify(&unit).unwrap();
        assert_breaks(verify_legal(&unit), rule);
    }
}

#[test]
fn parse_errors_name_their_line() {
    for (body, line, message) in [
        ("%x:i32 = frobnicate 1\nreturn", 3, "expected an operation"),
        ("%x:i32 = abs %y\nreturn", 3, "expected a defined value"),
        ("%x:i32 = abs 1\n%x:i32 = abs 1\nreturn", 4, "defined twice"),
        ("%x:i8 = abs 256:i8\nreturn", 3, "is no i8"),
        ("%x:i32 = abs 1", 2, "no terminator"),
        ("jump nowhere", 3, "expected a defined block"),
        ("return\nentry:\nreturn", 4, "defined twice"),
        ("return 1 2", 3, "expected the end"),
    ] {
        let error = format!("function \"k\"\nentry:\n{body}").parse::<Unit>().unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{body}: {error}");
    }
}
