//! The right answer: clang compiles the same source for the host, without optimisation, and traps on undefined
//! behaviour. None of our compiler or built-in library takes part.

use std::fmt::Write;
use std::process::Command;

use super::launch::{self, BUFFERS, GROUPS, MAX_GROUP_SIZE, SEED, WIDE};
use super::types::Int;
use super::{ARGUMENTS, Case, PARAMETERS};

/// Each kernel's final memory, one after another.
pub fn run(cases: &[Case]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let files = [
        ("kernels.cl", kernels(cases).into_bytes()),
        ("main.c", driver(cases).into_bytes()),
        ("memory", launch::initial_memory()),
    ];
    for (name, contents) in files {
        std::fs::write(folder.path().join(name), contents).map_err(|error| error.to_string())?;
    }
    let clang = ["clang-19", "clang-20", "clang-21", "clang-22", "clang"].into_iter().find(|name| is_installed(name));
    let mut build = Command::new(clang.ok_or("clang is not installed")?);
    build.args(["-w", "-O0", "-cl-no-stdinc", "-ffp-contract=off", "-fsanitize-trap=all"]);
    build.arg("-fsanitize=signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,array-bounds");
    output(build.args(["kernels.cl", "main.c", "-lm", "-o", "reference"]).current_dir(&folder))?;
    output(Command::new(folder.path().join("reference")).current_dir(&folder))
}

fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

fn output(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))
    }
}

/// The built-in functions that the kernels use, from their definitions in the specification.
fn kernels(cases: &[Case]) -> String {
    let mut text = include_str!("host_builtins.cl").to_owned();
    for ty in Int::all() {
        let element = ty.with_lanes(1);
        if ty.lanes == 1 {
            let wide = if ty.signed { "__int128" } else { "unsigned __int128" };
            let max = u64::MAX >> (64 - ty.bits + u32::from(ty.signed));
            let min = if ty.signed { format!("(-{max}l - 1)") } else { "0".to_owned() };
            writeln!(text, "SCALAR_FUNCTIONS({ty}, {}, {wide}, {}, {min}, {max}ul)", ty.unsigned(), ty.bits)
        } else {
            writeln!(
                text,
                "VECTOR_FUNCTIONS({ty}, {element}, {})\n#define convert_{ty}(x) __builtin_convertvector(x, {ty})",
                ty.lanes
            )
        }
        .expect("a string grows");
    }
    text += "LOAD(2) LOAD(3) LOAD(4) LOAD(8)\n";
    text += &super::source(cases);
    // A kernel's own calling convention need not be that of C.
    cases
        .iter()
        .fold(text, |text, case| text + &format!("void call_{0}({PARAMETERS}) {{ {0}({ARGUMENTS}); }}\n", case.name()))
}

fn driver(cases: &[Case]) -> String {
    let offsets = BUFFERS.iter().scan(0, |offset, buffer| Some(std::mem::replace(offset, *offset + buffer.bytes)));
    let pointers: String = offsets.map(|offset| format!("memory + {offset}, ")).collect();
    let list: String = cases.iter().map(|case| format!("X(call_{}, {}) ", case.name(), case.group_size)).collect();
    format!(
        "#define GROUPS {GROUPS}\n#define MAX_GROUP_SIZE {MAX_GROUP_SIZE}\n#define MEMORY_BYTES {}\n\
         #define ARGUMENTS {pointers}{SEED}u, {WIDE}l\n#define KERNELS {list}\n{}",
        launch::memory_bytes(),
        include_str!("host_driver.c")
    )
}
