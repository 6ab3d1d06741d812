//! Build logs, and sources as users save them.

use crate::{import, import_request, ints, launch, request, run, try_import};
use cruller_abi::binary::BinaryType;
use cruller_abi::protocol::{Dump, Failure, Input, Request};
use cruller_isa::Device;
use std::fs;

#[test]
fn a_refusal_names_its_cause() {
    let cases = [
        ("kernel void k() {\n  int x = ;\n}", "k.cl:2:11: error: expected expression"),
        ("int lost(int); kernel void k(global int *p) { *p = lost(1); }", "undefined function 'lost'"),
        (
            "__attribute__((overloadable)) float4 lost(float4, global int *);
            kernel void k(global int *p) { *p = lost(1, p).x; }",
            "undefined function 'lost(float4, global int *)'",
        ),
        ("extern constant int gone; kernel void k(global int *p) { *p = gone; }", "undefined variable 'gone'"),
        (
            "int g(int); int f(int x) { return x ? g(x) : 0; } int g(int x) { return f(x - 1); }
            kernel void k(global int *p) { *p = f(*p); }",
            "recursion: 'f' calls 'g' calls 'f'",
        ),
        ("kernel void k(global int *p) { k(p + 1); }", "recursion: 'k' calls 'k'"),
        ("kernel void k(global half *p) { *p += 1; }", "half"),
        ("typedef struct { int a[1025]; } S; kernel void k(S s) {}", "larger than 4096 bytes"),
        ("kernel void k() { __asm__ volatile(\"nop\"); }", "inline assembly"),
        ("kernel void k(global int *p) { int t[1 << 28]; t[*p] = 1; *p = t[p[1]]; }", "private variables take more"),
    ];
    for (source, cause) in cases {
        let (result, response) = try_import(&request(source, ""));
        assert!(matches!(result, Err(Failure::Build)) && response.log.contains(cause), "{source}\n{}", response.log);
    }
}

#[test]
fn errors_spell_cpp_names_as_the_source_does() {
    for (declaration, value, cause) in [
        ("template <class T> T lost(global T *);", "lost(p)", "undefined function 'lost<int>(int global*)'"),
        ("template <class T> T f(T x) { return x ? f(x - 1) : 0; }", "f(*p)", "'f<int>(int)' calls 'f<int>(int)'"),
        ("namespace a { extern constant int gone; }", "a::gone", "undefined variable 'a::gone'"),
    ] {
        let source = format!("{declaration} kernel void k(global int *p) {{ *p = {value}; }}");
        let log = try_import(&request(&source, "-cl-std=CLC++")).1.log;
        assert!(log.contains(cause), "{log}");
    }
}

#[test]
fn a_function_may_be_inline_and_noinline_in_several_objects() {
    let header = "inline __attribute__((noinline)) int twice(int x) { return 2 * x; }
        inline __attribute__((noinline, overloadable)) int next(int x) { return x + 1; }";
    let kernel = "int other(int); kernel void k(global int *p) { *p = other(next(twice(*p))); }";
    let other = "extern inline int other(int x) { return twice(x); }";
    let object = |text| {
        let request = Request { product: BinaryType::Object, ..request(&format!("{header}{text}"), "") };
        cruller_llvm::build(&request).result.unwrap().bitcode
    };
    let linked = Request { input: Input::Parts(vec![object(kernel), object(other)]), ..request("", "") };
    for program in [import(&format!("{header}{kernel}{other}")), import_request(&linked)] {
        assert!(program.units[0].functions.len() > 1);
        assert_eq!(ints(&run(&program, launch(1, vec![vec![5, 0, 0, 0]]))), [22]);
    }
}

#[test]
fn without_doubles_a_literal_is_harmless_and_the_type_is_named() {
    let on_icl = |source| {
        let device_id = "icl".parse::<Device>().unwrap().pci_id();
        try_import(&Request { device_id, ..request(source, "-Werror") })
    };
    assert!(on_icl("kernel void k(global float *p) { *p = sqrt(*p * 0.1) + 1.0; }").0.is_ok());
    for source in ["kernel void k(global double *p) {}", "void f() { double4 v; }", "int f() { return as_double(1L); }"]
    {
        let (result, response) = on_icl(source);
        assert!(result.is_err() && response.log.contains("cl_khr_fp64"), "{}", response.log);
    }
}

#[test]
fn a_warning_reaches_the_log_as_the_options_say() {
    let source = "#warning careful\nkernel void k() {}";
    let outcome = |options| {
        let (result, response) = try_import(&request(source, options));
        (result.is_ok(), response.log.contains("k.cl:1:2"))
    };
    assert_eq!([outcome(""), outcome("-w"), outcome("-Werror")], [(true, true), (true, false), (false, true)]);
}

#[test]
fn an_unknown_pass_lists_the_known_ones() {
    let mut request = request("", "");
    request.dump = Some(Dump::AfterPass("nothing".into()));
    let (result, response) = try_import(&request);
    assert!(matches!(result, Err(Failure::InvalidOptions)));
    assert!(["scalarize", "remove-gep", "merge-load-store"].iter().all(|name| response.log.contains(name)));
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = "#define N \\\n 7\n// comment\nkernel void k(global int *p) { *p = N + __LINE__; }\n";
    let untidy = format!("\u{feff}{}\0", clean.replace('\n', "\r\n").replace("comment", "café").trim_end());
    let latin_1: Vec<u8> = clean.replace("comment", "café").chars().map(|c| c as u8).collect();
    for text in [untidy.into_bytes(), latin_1] {
        let mut request = request("", "-Werror");
        request.input = Input::Source { text, name: "a \"b\" \\é??!.cl".into() };
        assert_eq!(import_request(&request).units, import(clean).units);
    }
}

#[test]
fn headers_are_found_beside_the_source_and_on_the_path_and_are_listed() {
    let root = tempfile::tempdir().unwrap();
    let headers = [("my kernels/a.h", "#define A 1"), ("é \\a $x/b.h", "#define B F(1, 2)"), ("a.h", "#error wrong")];
    for (path, text) in headers {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    }
    let text = "#include \"a.h\"\n#include <b.h>\nkernel void k(global int *p) { *p = A + B; }".into();
    let mut request = request("", r#"-I "é \a $x" -D "F(x, y)=x + y""#);
    request.input = Input::Source { text, name: "my kernels/k.cl".into() };
    request.working_dir = root.path().into();
    let (result, response) = try_import(&request);
    assert_eq!(result.expect(&response.log).units, import("kernel void k(global int *p) { *p = 4; }").units);
    assert_eq!(response.includes, [0, 1].map(|index| root.path().join(headers[index].0).into_os_string()));
}

#[test]
fn a_source_with_no_headers_needs_no_working_directory() {
    for directory in ["", "/no/such/directory"] {
        let mut request = request("kernel void k() {}", "");
        request.working_dir = directory.into();
        assert_eq!(import_request(&request).units.len(), 1);
    }
}

#[test]
fn bitcode_gives_what_its_source_gave_and_junk_is_refused() {
    let program = import("kernel void k(global float4 *p) { *p = sqrt(*p); }");
    let mut request = request("", "");
    request.input = Input::Bitcode(program.bitcode.clone());
    assert_eq!(import_request(&request).units, program.units);
    request.input = Input::Bitcode(program.bitcode[..100].to_vec());
    assert!(try_import(&request).1.log.contains("cannot read the bitcode"));
}

#[test]
fn a_value_argument_outside_private_memory_is_refused() {
    let text = r#"target triple = "spir64-unknown-unknown"
        define spir_kernel void @k(ptr addrspace(1) byval(i32) %p) {
          store i32 1, ptr addrspace(1) %p
          ret void
        }"#;
    let input = Input::Bitcode(cruller_llvm::assemble(text).unwrap());
    let log = try_import(&Request { input, ..request("", "") }).1.log;
    assert!(log.contains("argument 0 of 'k' is passed by value, but not in private memory"), "{log}");
}
