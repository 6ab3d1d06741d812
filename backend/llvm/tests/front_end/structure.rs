//! What the importer hands on: signatures, subroutines, frames, barriers and loops.

use crate::{count, import, import_request, request};
use cruller_abi::ArgKind;
use cruller_codegen::ir::{Op, Unit};

fn names(unit: &Unit) -> Vec<&str> {
    let mut names: Vec<_> = unit.functions.iter().map(|function| function.name.as_str()).collect();
    names.sort();
    names
}

#[test]
fn signatures_follow_the_source() {
    let program = import(
        "typedef struct { char a; long b; } Pair;
        __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(uint4)))
        kernel void k(global const float *restrict in, constant int *c, local volatile float8 *l, char3 v, Pair p) {}",
    );
    let signature = &program.units[0].signature;
    let args: Vec<_> = signature.args.iter().map(|arg| (arg.kind, arg.name.as_str(), arg.type_name.as_str())).collect();
    let expected = [
        (ArgKind::Global, "in", "float*"),
        (ArgKind::Constant, "c", "int*"),
        (ArgKind::Local { align: 32 }, "l", "float8*"),
        (ArgKind::Value { size: 4 }, "v", "char3"),
        (ArgKind::Value { size: 16 }, "p", "Pair"),
    ];
    assert_eq!(args, expected);
    assert!(signature.args[0].is_const && signature.args[0].is_restrict && signature.args[2].is_volatile);
    assert_eq!(signature.required_group_size, Some([8, 2, 1]));
    assert_eq!(signature.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(uint4)");
}

#[test]
fn a_barrier_is_never_copied_to_a_path_that_some_items_skip() {
    // Each invites one transformation: unrolling with a remainder, rotation, unswitching and threading a known condition.
    let bodies = [
        "_Pragma(\"unroll 2\") for (int i = 0; i < n; i++) { p[i]++; WAIT; }",
        "for (int i = 0; WAIT, p[i]; i++) p[i]++;",
        "for (int i = 0; i < n; i++) { if (n & 1) p[i]++; WAIT; }",
        "bool c = false; if (p[get_local_id(0)]) { p[1] = 1; c = true; } WAIT; if (c) p[2] = 2;",
    ];
    for body in bodies {
        let program = import(&format!(
            "__attribute__((noinline)) void wait(void) {{ barrier(CLK_LOCAL_MEM_FENCE); }}
            #define WAIT wait()
            kernel void k(global int *p, int n) {{ {body} }}"
        ));
        assert_eq!(names(&program.units[0]), ["k"]);
        assert_eq!(count(&program.units[0], |op| op == Op::Barrier), 1, "{body}");
        assert_eq!(count(&program.units[0], |op| op == Op::Fence { local: true, global: false }), 1, "{body}");
    }
}

#[test]
fn a_loop_over_the_required_group_size_is_unrolled_with_its_barriers() {
    let barriers = |attribute: &str| {
        let program = import(&format!(
            "kernel {attribute} void k(local int *p) {{
                for (int step = get_local_size(0) / 2; step; step /= 2) {{ p[step]++; barrier(CLK_LOCAL_MEM_FENCE); }}
            }}"
        ));
        count(&program.units[0], |op| op == Op::Barrier)
    };
    assert_eq!([barriers("__attribute__((reqd_work_group_size(64, 1, 1)))"), barriers("")], [6, 1]);
}

#[test]
fn only_a_small_array_with_a_variable_index_stays_in_registers() {
    let private_bytes = |declaration: &str| {
        let source =
            format!("kernel void k(global int *p) {{ {declaration} = {{p[0]}}; a[p[1]] += p[2]; p[3] = a[a[p[4]]]; }}");
        import(&source).units[0].private_bytes
    };
    assert_eq!(["int a[8]", "char a[3]", "int a[16]", "volatile int a[4]"].map(private_bytes), [0, 0, 64, 16]);
}

#[test]
fn a_small_array_of_an_inlined_function_stays_in_registers() {
    let source = "int f(global int *p) { int a[4] = {p[0]}; a[p[1]] += p[2]; return a[p[4]]; }
        kernel void k(global int *p) { p[3] = f(p); }";
    assert_eq!(import(source).units[0].private_bytes, 0);
}

#[test]
fn a_restrict_pointer_is_read_again_after_a_barrier() {
    let program =
        import("kernel void k(global int *restrict p) { int x = *p; barrier(CLK_GLOBAL_MEM_FENCE); p[1] = *p - x; }");
    assert_eq!(count(&program.units[0], |op| matches!(op, Op::Load(_))), 2);
}

#[test]
fn short_constant_loops_are_unrolled_and_their_arrays_become_values() {
    let program = import(
        "kernel void k(global float *p) {
            float t[16], s = 0;
            for (int i = 0; i < 16; i++) t[i] = p[i];
            for (int i = 0; i < 16; i++) s += t[i] * t[15 - i];
            *p = s;
        }",
    );
    assert_eq!((program.units[0].functions[0].blocks.len(), program.units[0].private_bytes), (1, 0));
}

#[test]
fn a_loop_that_may_end_early_is_unrolled_only_beside_an_array() {
    let program = import(
        "kernel void with_array(global float *p, uint n) {
            float t[24];
            for (int i = 0; i < 24; i++) t[i] = p[i] * p[24];
            for (uint i = 0; i < 12 & i != n; i++) p[i] = t[2 * i] + t[2 * i + 1];
        }
        kernel void without(global float *p, uint n) { for (uint i = 0; i < 12 & i != n; i++) p[i] += 1; }",
    );
    let stores = |unit| count(unit, |op| matches!(op, Op::Store(_)));
    assert_eq!((program.units[0].private_bytes, stores(&program.units[0]), stores(&program.units[1])), (0, 12, 1));
}

#[test]
fn sub_groups_stay_within_rows_of_eight() {
    let size = |group: &str| {
        let attribute = format!("__attribute__((reqd_work_group_size({group})))");
        import(&format!("kernel {attribute} void k(global int *p) {{ *p = get_max_sub_group_size(); }}")).units[0]
            .signature
            .sub_group_size
    };
    assert_eq!(["8, 8, 1", "24, 2, 1", "16, 8, 1", "4, 8, 1", "40, 1, 1"].map(size), [8, 8, 16, 16, 16].map(Some));
}

#[test]
fn only_what_is_marked_cold_or_large_and_repeated_stays_a_subroutine() {
    let steps = "x = x * x + 1; x ^= x >> 3;".repeat(200);
    let source = format!(
        "uint small(uint x) {{ return x + 1; }}
        uint once(uint x) {{ {steps} return x; }}
        uint often(uint x) {{ {steps} return x; }}
        __attribute__((noinline)) uint marked(uint x) {{ return x + 2; }}
        __attribute__((noinline)) uint wide(ulong16 x) {{ return x.sf; }}
        kernel void k(global ulong *p) {{
            *p = often(often(often(often(once(small(small(marked(wide(vload16(0, p)))))))))) + p[1] / p[2];
        }}"
    );
    assert_eq!(names(&import(&source).units[0]), ["k", "marked", "ocl.divide_wide", "often"]);
    let mut request = request(&source, "");
    request.debug.no_inline = true;
    assert_eq!(names(&import_request(&request).units[0]), ["k", "marked", "ocl.divide_wide", "often", "once", "small"]);
}

#[test]
fn a_deep_tree_of_calls_stays_small() {
    let levels: String =
        (1..=40).map(|n| format!("int f{n}(int x) {{ return f{0}(x) * f{0}(x + {n}); }}\n", n - 1)).collect();
    let program = import(&format!(
        "int f0(int x) {{ return x * x; }}\n{levels} kernel void k(global int *p) {{ *p = f40(*p); }}"
    ));
    assert!(count(&program.units[0], |_| true) < 50_000);
}

#[test]
fn memory_is_shared_between_siblings_and_counted_for_each_kernel() {
    let program = import(
        "#define SCRATCH(name, n) __attribute__((noinline)) int name(int i) { volatile int t[n]; t[i] = i; return t[i + 1]; }
        SCRATCH(a, 10) SCRATCH(b, 20)
        kernel void first(global int *p) { volatile int t[5]; t[*p] = a(*p) + b(*p); *p = t[p[1]]; }
        kernel void second(global int *p) { local int l[7]; l[*p] = 1; *p = l[p[1]]; }",
    );
    let sizes: Vec<_> = program.units.iter().map(|unit| (unit.private_bytes, unit.local_bytes)).collect();
    assert_eq!(sizes, [(100, 0), (0, 28)]);
}

#[test]
fn products_fuse_across_statements_only_on_request() {
    let source = "kernel void k(global float *p) { float t = p[0] * p[1]; p[0] = t - p[2]; p[3] = p[4] * p[5] + 1; }";
    let fused = |options| count(&import_request(&request(source, options)).units[0], |op| op == Op::Fma);
    assert_eq!((fused(""), fused("-cl-mad-enable")), (1, 2));
}
