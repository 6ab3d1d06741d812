//! The built-ins that concern work-items, memory and whole vectors.

use crate::{Integer, import, import_request, ints, launch, request, run};
use cruller_codegen::interpreter::Launch;

/// Runs statements in which `CHECK(x)` records its line where `x` is false. `zero` hides a value from the optimiser.
pub fn check(declarations: &str, body: &str, items: usize, options: &str) {
    let source = format!(
        "#define CHECK(x) if (!(x)) out[0] = __LINE__\n{declarations}
        kernel void k(global int *out, global uchar *memory) {{ int zero = out[1];\n{body}\n out[2] = 1; }}"
    );
    let memory = (0..=255).cycle().take(4096).collect();
    let out = ints(&run(&import_request(&request(&source, options)), launch(items, vec![vec![0; 12], memory])));
    assert!(out[0] == 0, "this failed: {}", source.lines().nth(out[0] as usize - 1).unwrap());
    assert_eq!(out[2], 1, "the kernel ran to its end");
}

fn types() -> impl Iterator<Item = &'static str> {
    Integer::all().map(|ty| ty.name).chain(["float"])
}

#[test]
fn vector_overloads_agree_with_scalar_ones() {
    let integer = "abs(a) abs_diff(a,b) add_sat(a,b) sub_sat(a,b) hadd(a,b) rhadd(a,b) clz(a) ctz(a) popcount(a) \
        mul_hi(a,b) mad_hi(a,b,a) mad_sat(a,b,a) rotate(a,b)";
    let float = "fabs(a) fmin(a,s) fmax(a,b) fma(a,b,a) mad(a,b,a) round(a) sqrt(a) rsqrt(a) copysign(a,b) sign(a) \
        step(s,a) mix(a,b,s) smoothstep(s,s+9,a) degrees(a) native_sin(a) native_powr(a,b) half_divide(a,b) a/b";
    for ty in types() {
        let mut body = String::new();
        for width in [2, 3, 4, 8, 16] {
            let calls = if ty == "float" { float } else { integer };
            let last = format!("s{:x}", width - 1);
            body += &format!(
                "{{ {ty}{width} va = convert_{ty}{width}(vload{width}(1, memory + 60)), vb = va; vb.{last} = 3;
                {ty} s = memory[7];\n"
            );
            for call in calls.split(' ').chain(["min(a,s)", "max(a,b)", "clamp(a,s,s)", "bitselect(a,b,a)"]) {
                let (name, args) = call.split_at(call.find('(').unwrap_or(0));
                let with =
                    |lane: &str| name.to_owned() + &args.replace('a', "vaL").replace('b', "vbL").replace('L', lane);
                body += &format!("CHECK(({}).{last} == {});\n", with(""), with(&format!(".{last}")));
            }
            body += &format!("CHECK(convert_char{width}_sat_rtp(va).{last} == convert_char_sat_rtp(va.{last})); }}\n");
        }
        check("", &body, 1, "-cl-std=CL3.0");
    }
}

#[test]
fn vector_truth_is_the_top_bit() {
    let body = "
        int4 mask = (int4)(1, -1, 0, INT_MIN) + zero;
        CHECK(all(select((float4)1, (float4)2, mask) == (float4)(1, 2, 1, 2)));
        CHECK(all(select((int4)1, (int4)2, as_uint4(mask)) == (int4)(1, 2, 1, 2)));
        CHECK(select(1, 2, mask.x) == 2);
        CHECK(any(mask) == 1 && any(mask.xz) == 0 && all(mask.yww) == 1 && all(mask) == 0 && any(mask.x) == 0);
        CHECK(any((char16)(zero)) == 0 && all((long8)(zero - 1)) == 1);
        float3 f = (float3)(NAN, -1, INFINITY) + zero;
        CHECK(all(isnan(f) == (int3)(-1, 0, 0)) && all(signbit(f.yz) == (int2)(-1, 0)) && isinf(f.z) == 1);
        CHECK(all(isless(f, (float3)0) == (int3)(0, -1, 0)) && all(isnormal(f) == (int3)(0, -1, 0)));
        CHECK(all(shuffle((int4)(5, 6, 7, 8), (uint2)(7, 1) + zero) == (int2)(8, 6)));
        CHECK(all(shuffle2((char2)(5, 6), (char2)(7, 8), (uchar4)(3, 0, 6, 1) + (uchar)zero) == (char4)(8, 5, 7, 6)));";
    check("", body, 1, "");
}

#[test]
fn vload_and_vstore_need_only_an_elements_alignment() {
    for ty in types() {
        let mut body = format!("local {ty} shared[40]; {ty} own[40]; global {ty} *far = (global {ty} *)memory;\n");
        for width in [2, 3, 4, 8, 16] {
            body += &format!("{{ {ty}{width} v = vload{width}(1, table + 1 + zero); CHECK(v.s1 == {width} + 2);\n");
            for p in ["shared", "own", "far"] {
                body += &format!(
                    "{p}[{width}] = 99; {p}[2 * {width} + 1] = 99; vstore{width}(v, 1, {p} + 1 + zero);
                    CHECK({p}[{width}] == 99 && {p}[2 * {width}] == 2 * {width} && {p}[2 * {width} + 1] == 99);
                    CHECK(all(vload{width}(0, {p} + {width} + 1) == v));\n"
                );
            }
            body += "}\n";
        }
        let numbers: Vec<_> = (0..40).map(|number| number.to_string()).collect();
        check(&format!("constant {ty} table[] = {{{}}};", numbers.join(",")), &body, 1, "");
    }
}

#[test]
fn atomics_give_the_old_value() {
    let mut body = "local int cell;\n".to_owned();
    for (space, address) in [("local", "&cell"), ("global", "memory")] {
        for name in ["atomic", "atom"] {
            body += &format!(
                "{{ {space} int *p = ({space} int *){address}; {space} uint *u = ({space} uint *)p; *p = 5;
                CHECK({name}_add(p, 3) == 5 && {name}_sub(u, 1) == 8 && {name}_inc(p) == 7 && {name}_dec(u) == 8);
                CHECK({name}_min(p, -2) == 7 && {name}_max(u, 3) == -2 && {name}_max(p, 3) == -2);
                CHECK({name}_min(u, -1) == 3 && {name}_or(p, 12) == 3 && {name}_and(p, 6) == 15);
                CHECK({name}_xor(p, 5) == 6 && {name}_cmpxchg(p, 4, 9) == 3 && {name}_cmpxchg(p, 3, 9) == 3);
                CHECK({name}_xchg(p, 0) == 9 && atomic_xchg(({space} float *)p, 2.0f) == 0 && *p == 0x40000000); }}\n"
            );
        }
    }
    check("", &body, 1, "");
}

#[test]
fn async_copies_move_every_element_once() {
    let body = "
        local uchar2 tile[10];
        event_t events[2];
        events[zero] = async_work_group_copy(tile, (global uchar2 *)memory, 7, 0);
        events[1] = async_work_group_strided_copy(tile + 7, (global uchar2 *)memory, 3, 5, events[0]);
        wait_group_events(2, events);
        CHECK(tile[6].y == 13 && tile[9].x == 20);
        event_t back = async_work_group_strided_copy((global uchar2 *)memory + 50, tile, 10, 2, 0);
        wait_group_events(1, &back);
        prefetch(memory, 4);
        CHECK(memory[136] == 20 && memory[134] == 134 && memory[140] == 140);";
    check("", body, 3, "");
}

#[test]
fn work_item_functions_take_any_dimension() {
    let program = import_request(&request(
        "kernel void k(global ulong *out) {
            if (get_global_linear_id() != 8 * 9 * 2 - 2) return;
            for (uint d = 0; d < get_work_dim() + 1; d++) {
                *out++ = get_global_id(d); *out++ = get_global_size(d); *out++ = get_global_offset(d);
                *out++ = get_local_id(d); *out++ = get_enqueued_local_size(d);
                *out++ = get_group_id(d); *out++ = get_num_groups(d);
            }
            *out = get_local_linear_id();
        }",
        "-cl-std=CL3.0",
    ));
    let far = (1 << 33) - 1;
    let base = launch(0, vec![vec![0; 29 * 8]]);
    let out =
        run(&program, Launch { group_size: [4, 3, 1], group_count: [2, 3, 2], global_offset: [far, 5, 0], ..base });
    let dimensions =
        [[far + 6, 8, far, 2, 4, 1, 2], [13, 9, 5, 2, 3, 2, 3], [1, 2, 0, 0, 1, 1, 2], [0, 1, 0, 0, 1, 0, 1]];
    let expected: Vec<_> = dimensions.into_iter().flatten().chain([10]).flat_map(u64::to_le_bytes).collect();
    assert_eq!(out, expected);
}

#[test]
fn the_macros_describe_the_device() {
    let source = "
        #if __OPENCL_VERSION__ != 300 || __OPENCL_C_VERSION__ != EXPECTED || !cl_khr_local_int32_base_atomics
        #error versions
        #endif
        #if !__IMAGE_SUPPORT__ || !defined cl_khr_fp64 || defined cl_khr_fp16 || defined cl_khr_mipmap_image \\
            || defined cl_khr_kernel_clock || defined __opencl_c_device_enqueue || defined __FAST_RELAXED_MATH__
        #error claims
        #endif
        #if defined __opencl_c_atomic_scope_device != (EXPECTED == 300)
        #error features
        #endif
        kernel void k(global float *out) { *out *= 0.1; }";
    for options in ["-DEXPECTED=120 -Werror", "-DEXPECTED=300 -Werror -cl-std=CL3.0", "-DEXPECTED=110 -cl-std=CL1.1"] {
        assert_eq!(import_request(&request(source, options)).units.len(), 1);
    }
    assert!(import("").units.is_empty());
}
