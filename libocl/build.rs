//! Compiles each file of `cl/` to bitcode, and writes an index of the functions that they define.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo:rerun-if-changed=cl");
    let llvm_config = llvm_config();
    let bin = PathBuf::from(output(Command::new(&llvm_config).arg("--bindir")));
    let clang = bin.join("clang");
    let headers = Path::new(&output(Command::new(&clang).arg("-print-resource-dir"))).join("include");
    println!("cargo:rustc-env=CLANG={}", clang.display());
    println!("cargo:rustc-env=CLANG_HEADERS={}", headers.display());
    println!("cargo:rustc-env=LLVM_VERSION={}", output(Command::new(&llvm_config).arg("--version")));

    let mut sources: Vec<_> = fs::read_dir("cl").unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cl"));
    sources.sort();

    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let mut pieces = String::new();
    let mut symbols = Vec::new();
    for (piece, source) in sources.iter().enumerate() {
        let bitcode = out.join(source.file_name().unwrap()).with_extension("bc");
        compile(&clang, &headers, source, &bitcode);
        let list = ["--defined-only", "--extern-only", "--just-symbol-name"];
        let defined = output(Command::new(bin.join("llvm-nm")).args(list).arg(&bitcode));
        symbols.extend(defined.lines().map(|name| (name.to_owned(), piece)));
        write!(pieces, "include_bytes!({bitcode:?}),").unwrap();
    }
    symbols.sort();
    let index = format!("static PIECES: &[&[u8]] = &[{pieces}];\nstatic SYMBOLS: &[(&str, usize)] = &{symbols:?};\n");
    fs::write(out.join("index.rs"), index).unwrap();
}

/// The one that `llvm-sys` links the worker against, and is told about by the same variable.
fn llvm_config() -> PathBuf {
    let chosen = |major: &u32| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some();
    let major = (20..=22).find(chosen).unwrap_or(19);
    let prefix = format!("LLVM_SYS_{major}1_PREFIX");
    println!("cargo:rerun-if-env-changed={prefix}");
    match env::var_os(prefix) {
        Some(prefix) => Path::new(&prefix).join("bin/llvm-config"),
        None => format!("llvm-config-{major}").into(),
    }
}

fn compile(clang: &Path, headers: &Path, source: &Path, bitcode: &Path) {
    // Programs call the overloads for named address spaces, which the header hides where there is a generic one.
    let extensions = "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue";
    output(
        Command::new(clang)
            .args(["-cc1", "-triple", "spir64-unknown-unknown", "-cl-std=CL3.0", extensions, "-U__SPIR__"])
            // With the whole of `opencl-c.h`, a definition that matches no standard prototype is an error.
            .args(["-finclude-default-header", "-Wall", "-Wmissing-prototypes", "-Werror"])
            .args(["-O2", "-relaxed-aliasing", "-no-enable-noundef-analysis", "-fno-builtin"])
            .args(["-ffp-contract=on", "-fdenormal-fp-math-f32=preserve-sign", "-emit-llvm-bc"])
            .arg("-internal-isystem")
            .args([headers, source, Path::new("-o"), bitcode]),
    );
}

fn output(command: &mut Command) -> String {
    let program = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {}: {error}", program.display()));
    assert!(output.status.success(), "{} failed:\n{}", program.display(), String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}
