//! What `cruller compile` refuses, and the example.

use cruller_tests::{PYTHON, Target, binary, finish, root};

use crate::compile;

#[test]
fn what_we_lack_is_refused_by_name_and_line() {
    let source = r#"__device__ int lane() { int id; asm("mov.u32 %0, %%laneid;" : "=r"(id)); return id; }
        __device__ int unused() { asm("trap;"); return unused(); }
        __device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        __device__ int elsewhere(int);
        __global__ void k(unsigned long long *p, int (*f)(int)) {
            p[0] = lane() + fib(p[0]) + elsewhere(1);
            p[1] = f(2);
            free(p);
            atomicAdd(p, 1);
        }"#;
    let log = compile(source, "hsw", "").unwrap_err();
    let causes = [
        (1, "inline PTX"),
        (3, "recursion, as in this call of 'fib'"),
        (6, "'elsewhere' is not defined"),
        (7, "function pointers"),
        (8, "'free' is not defined"),
        (9, "no 64-bit atomics"),
    ];
    for (line, cause) in causes {
        assert!(log.lines().any(|it| it.starts_with(&format!("my k.cu:{line}:")) && it.contains(cause)), "{log}");
    }
    assert!(!log.contains("my k.cu:2:"), "{log}");

    let log = compile(r#"__global__ void k(float *p) { asm("ex2.approx.f32 %0, %0;" : "+f"(*p)); }"#, "skl", "");
    assert!(log.as_ref().is_err_and(|log| log.contains("my k.cu:1:") && log.contains("inline PTX")), "{log:?}");

    let log = compile("__global__ void k(float *p) {\n*p = tex2D(p, 0, 0); }\n#include <cuda_fp16.h>", "skl", "");
    let log = log.unwrap_err();
    assert!(log.contains("my k.cu:2:6: error: use of undeclared identifier 'tex2D'"), "{log}");
    assert!(log.contains("my k.cu:3:10: fatal error: 'cuda_fp16.h' file not found"), "{log}");
}

#[test]
fn build_options_apply() {
    let source = "__global__ void k(float *p) { assert(undeclared); p[0] = sinf(p[1]) / FACTOR; }";
    assert!(compile(source, "icl", "-D FACTOR=p[2]").unwrap_err().contains("'undeclared'"));
    compile(source, "icl", "-D FACTOR=p[2] -D NDEBUG -Werror -cl-fast-relaxed-math").unwrap();
    compile(source, "icl", "-D FACTOR=p[2] -D NDEBUG -cl-opt-disable").unwrap();
}

#[test]
fn the_example_runs() {
    let mut command = Target::cruller("skl").command(PYTHON);
    let finished = finish(command.arg(root().join("examples/cuda/smooth.py")).arg(binary("cruller")));
    finished.computed().unwrap_or_else(|failure| panic!("{failure}"));
    assert!(finished.stdout.contains("agree with numpy"), "{}", finished.stdout);
}
