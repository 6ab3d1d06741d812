//! Compiles each file under `cl/` to bitcode, and writes an index of the functions that they define.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

struct Tools {
    bin: PathBuf,
    headers: PathBuf,
    version: String,
}

/// One run of clang.
struct Piece {
    source: PathBuf,
    /// Its outputs' path, less the ending.
    stem: PathBuf,
    flags: &'static [&'static str],
}

fn main() {
    println!("cargo:rerun-if-changed=cl");
    let llvm_config = llvm_config();
    let bin = PathBuf::from(output(Command::new(&llvm_config).arg("--bindir")));
    let headers = Path::new(&output(Command::new(bin.join("clang")).arg("-print-resource-dir"))).join("include");
    let tools = Tools { bin, headers, version: output(Command::new(&llvm_config).arg("--version")) };
    println!("cargo:rustc-env=CLANG={}", tools.bin.join("clang").display());
    println!("cargo:rustc-env=CLANG_HEADERS={}", tools.headers.display());
    println!("cargo:rustc-env=LLVM_VERSION={}", tools.version);

    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let sources: Vec<_> = sources(Path::new("cl")).iter().flat_map(|source| pieces_of(source, &out)).collect();
    let waiting = Mutex::new(sources.iter());
    let next = || waiting.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..env::var("NUM_JOBS").unwrap().parse().unwrap() {
            scope.spawn(|| std::iter::from_fn(next).for_each(|piece| refresh(&tools, piece)));
        }
    });

    let mut pieces = String::new();
    let mut symbols = Vec::new();
    for (piece, Piece { stem, .. }) in sources.iter().enumerate() {
        let defined = fs::read_to_string(stem.with_extension("symbols")).unwrap();
        symbols.extend(defined.lines().map(|name| (name.to_owned(), piece)));
        write!(pieces, "include_bytes!({:?}),", stem.with_extension("bc")).unwrap();
    }
    symbols.sort();
    if let Some([(name, a), (_, b)]) = symbols.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        panic!("{} and {} both define {name}", sources[*a].source.display(), sources[*b].source.display());
    }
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

fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    let paths = entries.into_iter().flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "cl")).collect()
}

/// A file of `cl/real` gives a piece for floats and one for doubles.
fn pieces_of(source: &Path, out: &Path) -> Vec<Piece> {
    let piece = |folder, flags| Piece { source: source.to_owned(), stem: out.join(folder).join(source), flags };
    if !source.starts_with("cl/real") {
        return vec![piece("", &[])];
    }
    vec![piece("float", &["-DIS_DOUBLE=0", "-cl-single-precision-constant"]), piece("double", &["-DIS_DOUBLE=1"])]
}

/// Writes a source's bitcode and its list of symbols, unless the command and the files that it read are as last time.
fn refresh(tools: &Tools, Piece { source, stem, flags }: &Piece) {
    let [bitcode, symbols, inputs, stamp] = ["bc", "symbols", "d", "stamp"].map(|ending| stem.with_extension(ending));
    let mut clang = clang(tools, source);
    clang.args(*flags).args(["-MT", "piece", "-dependency-file"]).arg(&inputs).arg("-o").arg(&bitcode);
    let command = format!("{} {clang:?}", tools.version);
    let fingerprint = || {
        let mut hasher = DefaultHasher::new();
        command.hash(&mut hasher);
        for input in fs::read_to_string(&inputs).ok()?.split_whitespace().filter(|word| word.starts_with("cl/")) {
            fs::read(input).ok()?.hash(&mut hasher);
        }
        Some(hasher.finish().to_string())
    };
    if fingerprint().is_some_and(|now| fs::read_to_string(&stamp).is_ok_and(|then| now == then)) {
        return;
    }
    fs::create_dir_all(stem.parent().unwrap()).unwrap();
    fs::write(&stamp, "").unwrap();
    output(&mut clang);
    let list = ["--defined-only", "--extern-only", "--just-symbol-name"];
    fs::write(symbols, output(Command::new(tools.bin.join("llvm-nm")).args(list).arg(&bitcode))).unwrap();
    fs::write(&stamp, fingerprint().unwrap()).unwrap();
}

/// The library is the same for every device, so it has doubles, halves and images, as clang assumes for SPIR.
fn clang(tools: &Tools, source: &Path) -> Command {
    // Elsewhere a plain pointer is private, which costs nothing to resolve.
    let generic = if source.starts_with("cl/generic") { '+' } else { '-' };
    // clang leaves these to its header, which `-U__SPIR__` keeps from claiming all that there is.
    let features = "atomic_scope_device atomic_scope_all_devices work_group_collective_functions \
        integer_dot_product_input_4x8bit integer_dot_product_input_4x8bit_packed \
        ext_fp32_global_atomic_add ext_fp32_local_atomic_add ext_fp32_global_atomic_min_max ext_fp32_local_atomic_min_max \
        ext_fp64_global_atomic_add ext_fp64_local_atomic_add ext_fp64_global_atomic_min_max ext_fp64_local_atomic_min_max";
    let sub_groups = "ballot clustered_reduce extended_types non_uniform_arithmetic non_uniform_vote rotate shuffle \
        shuffle_relative";
    let mut clang = Command::new(tools.bin.join("clang"));
    clang
        .args(["-cc1", "-triple", "spir64-unknown-unknown", "-cl-std=CL3.0", "-U__SPIR__"])
        .arg(format!(
            "-cl-ext={generic}__opencl_c_generic_address_space,{generic}__opencl_c_pipes,-__opencl_c_device_enqueue"
        ))
        .args(features.split(' ').map(|feature| format!("-D__opencl_c_{feature}=1")))
        .args(sub_groups.split(' ').map(|extension| format!("-Dcl_khr_subgroup_{extension}=1")))
        .args(["-Dcl_khr_extended_bit_ops=1", "-Dcl_khr_integer_dot_product=1", "-Dcl_ext_float_atomics=1"])
        // With the whole of `opencl-c.h`, a definition that matches no standard prototype is an error.
        .args(["-finclude-default-header", "-Wall", "-Wmissing-prototypes", "-Werror"])
        .args(["-O2", "-relaxed-aliasing", "-no-enable-noundef-analysis", "-fno-builtin"])
        .args(["-ffp-contract=on", "-fdenormal-fp-math-f32=preserve-sign", "-emit-llvm-bc"])
        .args(["-I", "cl", "-internal-isystem"])
        .args([&tools.headers, source]);
    clang
}

fn output(command: &mut Command) -> String {
    let program = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {}: {error}", program.display()));
    assert!(output.status.success(), "{} failed:\n{}", program.display(), String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}
