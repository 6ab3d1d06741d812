//! The outside compilers.

use std::fs;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Copy, Debug)]
pub enum Producer {
    /// Intel's compiler, which writes SPIR-V with Khronos's translator.
    Ocloc,
    /// LLVM's own back end for SPIR-V, with this `-O`.
    ClangSpirv(&'static str),
    /// A version of clang, its target and its `-O`.
    Bitcode(u32, &'static str, &'static str),
}

impl Producer {
    /// Its suite among the known failures.
    pub fn name(self) -> String {
        match self {
            Self::Ocloc => "ocloc".to_owned(),
            Self::ClangSpirv(level) => format!("clang-22-spirv64{level}"),
            Self::Bitcode(version, target, level) => format!("clang-{version}-{target}{level}"),
        }
    }

    /// The module, or why the compiler made no valid one.
    pub fn compile(self, source: &Path, options: &str) -> Result<Vec<u8>, String> {
        let directory = tempfile::tempdir().unwrap();
        // Debian's piglit lacks this header.
        fs::write(directory.path().join("include_test.h"), "#define BUILD_OPT 1\n").unwrap();
        let (module, options) = (directory.path().join("module.spv"), format!("-I . -cl-std=CL1.2 {options}"));
        let clang = |version: u32, target: &str, level: &str| {
            let mut clang = Command::new(format!("clang-{version}"));
            clang.args(["-x", "cl", "-c", level, "-target", target, "-Xclang", "-finclude-default-header"]);
            clang.args(options.split_whitespace()).arg(source).arg("-o").arg(&module);
            clang
        };
        let mut command = match self {
            Self::Ocloc => {
                let mut ocloc = Command::new("ocloc");
                ocloc.args(["-q", "-spv_only", "-device", "skl", "-output", "module", "-output_no_suffix"]);
                ocloc.args(["-options", &options, "-file"]).arg(source);
                ocloc
            }
            Self::ClangSpirv(level) => clang(22, "spirv64", level),
            Self::Bitcode(version, target, level) => clang(version, target, level),
        };
        if let Self::Bitcode(..) = self {
            command.arg("-emit-llvm");
        }
        succeed(command.current_dir(&directory))?;
        if let Self::ClangSpirv(_) = self {
            succeed(Command::new("spirv-val").arg(&module))?;
        }
        Ok(fs::read(module).unwrap())
    }
}

pub fn succeed(command: &mut Command) -> Result<(), String> {
    let output = command.output().unwrap_or_else(|error| panic!("./test installs {command:?}: {error}"));
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    if output.status.success() { Ok(()) } else { Err(printed.into_owned()) }
}
