//! The language's own constructs, each optimised, unoptimised and with every function a subroutine.

use crate::{builtins, import_request, ints, launch, request, run};
use cruller_codegen::interpreter::Argument;

fn check(declarations: &str, body: &str) {
    for options in ["-DCALLED=", "-DCALLED= -cl-opt-disable", "-DCALLED=__attribute__((noinline))"] {
        builtins::check(declarations, body, 1, options);
    }
}

#[test]
fn program_data_holds_pointers_into_itself() {
    let declarations = "
        typedef struct { char tag; constant int *next; float3 v; long wide; } Node;
        constant int primes[] = {2, 3, 5, 7};
        constant Node nodes[2] = {{'a', &primes[2], (float3)(1, 2, -0.0f), -1}, {'b', 0}};
        constant char *constant words[] = {\"one\", \"two\" + 1};";
    let body = "
        CHECK(*nodes[zero].next == 5 && nodes[zero + 1].next == 0 && nodes[zero + 1].tag == 'b');
        CHECK(nodes[zero].v.y == 2 && signbit(nodes[zero].v.z) && nodes[zero].wide == -1);
        CHECK(words[zero][2] == 'e' && *words[zero + 1] == 'w' && nodes[zero].next - primes == 2);
        constant int *p = zero ? &primes[1] : &primes[3];
        CHECK(*p == 7);";
    check(declarations, body);
}

#[test]
fn structs_are_copied_into_and_out_of_calls() {
    let declarations = "
        typedef struct { int a[50]; char last; } Large;
        typedef struct __attribute__((packed)) { char a; long b; short c; } Packed;
        CALLED Large bump(Large x, int i) { x.a[i]++; x.last += 2; return x; }
        CALLED Packed flip(Packed p) { p.b = ~p.b; return p; }
        CALLED int scratch(int i) { int t[9] = {0}; t[i] = 4; return t[0] + t[1]; }
        CALLED float16 wide(float16 a, char3 b) { return a + b.z; }";
    let body = "
        Large x = {{1, 2, 3}, 5}, y = bump(x, zero + 1);
        CHECK(scratch(zero) == 4 && x.a[zero + 1] == 2 && x.last == 5 && y.a[zero + 1] == 3 && y.last == 7);
        *(global Large *)memory = y;
        CHECK(memory[4] == 3 && memory[196] == 0 && memory[200] == 7 && memory[204] == 204);
        Packed p = flip(((global Packed *)memory)[20]);
        CHECK(p.a == (char)220 && p.b == ~0xe4e3e2e1e0dfdeddL && p.c == (short)0xe6e5);
        CHECK(wide((float16)zero, (char3)(1, 2, 3)).sf == 3);";
    check(declarations, body);
}

#[test]
fn overlapping_moves_and_fills() {
    let body = "
        __builtin_memmove(memory + 1, memory, 21);
        CHECK(memory[1] == 0 && memory[21] == 20 && memory[22] == 22);
        __builtin_memmove(memory + 300, memory + 256, zero + 200);
        CHECK(memory[300] == 0 && memory[499] == 199 && memory[500] == 244);
        __builtin_memmove(memory + 1024, memory + 1027, 200);
        CHECK(memory[1024] == 3 && memory[1223] == 202);
        __builtin_memset(memory + 513, zero + 7, 19);
        __builtin_memset(memory + 600, 9, zero + 3);
        CHECK(memory[512] == 0 && memory[531] == 7 && memory[532] == 20 && memory[602] == 9 && memory[603] == 91);";
    check("", body);
}

#[test]
fn vectors_are_reinterpreted_and_indexed() {
    let body = "
        uchar16 bytes = vload16(0, memory);
        CHECK(as_ulong2(bytes).y == 0x0f0e0d0c0b0a0908 && as_short8(as_float4(bytes)).s3 == 0x0706);
        CHECK(as_uint(bytes.s7654) == 0x04050607 && as_char8(0x1122334455667788L + zero).s6 == 0x22);
        union { uchar16 v; struct { char skip[3]; uchar at; } s; ulong l[2]; } u = {bytes};
        u.s.at = 0x80;
        CHECK(u.l[zero] == 0x0706050480020100);
        bytes[zero + 9] = 77;
        CHECK(bytes.s9 == 77 && bytes[zero + 10] == 10);";
    check("", body);
}

#[test]
fn constant_parts_of_addresses_respect_wrapping() {
    let body = "
        uchar small = zero + 250; uint top = zero - 1; int below = zero - 2;
        CHECK(memory[(uchar)(small + 10)] == 4 && memory[top + 3] == 2 && (memory + 9)[below + 1] == 8);
        CHECK(memory[20 - (below + 3) * 4] == 16 && ((global short *)memory)[(zero + 2) << 2 | 1] == 0x1312);
        CHECK((memory + 200)[(char)(small + 1) - 1] == 194);";
    check("", body);
}

#[test]
fn switches_and_irreducible_loops() {
    let declarations = "
        CALLED int pick(long x) { switch (x) { case 1: case 2: x += 10; case 1L << 40: return x + 1; default: return -1; } }
        CALLED int weave(int n) {
            int sum = 0;
            if (n & 1) goto odd;
        even: sum += 10; if (--n <= 0) return sum;
        odd: sum += 1; if (--n > 0) goto even;
            return sum;
        }
        inline int twice(int x) { return 2 * x; }
        kernel void other(global int *p, int2 v) { *p = v.y; }";
    let body = "
        CHECK(pick(zero + 2) == 13 && pick(zero + 3) == -1 && pick(zero + (1L << 40)) == 1);
        CHECK(weave(zero + 3) == 12 && weave(zero + 4) == 22 && twice(zero + 4) == 8);
        other((global int *)memory, (int2)(1, 2));
        CHECK(memory[0] == 2);";
    check(declarations, body);
}

#[test]
fn arguments_by_value_come_from_the_payload() {
    let source = "
        typedef struct __attribute__((packed)) { char a; float b; long c; char d[2]; } Packed;
        kernel void k(global int *out, char a, ushort3 b, long c, Packed p) {
            *out++ = a; *out++ = b.z; *out++ = c >> 28; *out++ = as_int(p.b); *out++ = p.c >> 24; *out++ = p.d[INDEX];
        }";
    for (index, private_bytes) in [("1", 0), ("(a&1)", 16)] {
        let program = import_request(&request(source, &format!("-DINDEX={index}")));
        assert!(program.units[0].private_bytes <= private_bytes);
        let mut launch = launch(1, vec![vec![0; 24]]);
        launch.args.extend([255..=255, 1..=8, 1..=8, 1..=15].map(|bytes| Argument::Value(bytes.collect())));
        assert_eq!(ints(&run(&program, launch)), [-1, 0x0605, 0x8070_6050_u32 as i32, 0x0504_0302, 0x0c0b_0a09, 15]);
    }
}
