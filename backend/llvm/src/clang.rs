//! Runs clang, from OpenCL C or CUDA to unoptimised bitcode.

use crate::clang_process::{self, Output, private_directory};
use crate::embedded_headers::Overlay;
use crate::options::Options;
use crate::own_headers::{self, IMPLICIT_ASSERT};
use crate::{cuda, dialect, inline_definitions, panics};
use cruller_abi::protocol::Request;
use cruller_isa::device::{Capabilities, Device};
use cruller_libocl::{CLANG, CLANG_HEADERS, PRELUDE};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Compiled {
    /// None if the diagnostics hold an error.
    pub bitcode: Option<Vec<u8>>,
    pub diagnostics: String,
    pub includes: Vec<OsString>,
}

pub fn compile(text: &[u8], path: &Path, options: &Options, request: &Request) -> Result<Compiled, String> {
    let device = Device::from_pci_id(request.device_id).ok_or("the device is not one that Cruller supports")?;
    let device = request.fp64.apparent(&device);
    let mut job = Job { text, path, options, request, device: &device, first: &[] };
    let mut compiled = job.run(&[])?;
    // `assert` is no reserved word, so ours is given only to a source that fails for want of one.
    if compiled.bitcode.is_none() && compiled.diagnostics.contains("error: use of undeclared identifier 'assert'") {
        job.first = &[IMPLICIT_ASSERT];
        compiled = job.run(&[])?;
    }
    let Compiled { mut bitcode, mut diagnostics, includes } = compiled;
    if job.is_cuda() {
        diagnostics += cuda::note_on(&diagnostics);
        let adapt = |bitcode: Vec<u8>| panics::catch(|| cuda::adapt(&bitcode, &device, request.debug.notes));
        bitcode = bitcode.map(adapt).and_then(|it| it.map_err(|errors| diagnostics += &(errors + "\n")).ok());
    } else {
        diagnostics += &dialect::notes_on(&diagnostics, &device);
        if let Some(standard) = bitcode.as_ref().filter(|_| job.mentions("noinline", &includes)) {
            let again = || job.run(inline_definitions::FLAGS).ok()?.bitcode;
            bitcode = inline_definitions::complete(standard, again).or(bitcode);
        }
    }
    Ok(Compiled { bitcode, diagnostics, includes })
}

struct Job<'a> {
    text: &'a [u8],
    path: &'a Path,
    options: &'a Options,
    request: &'a Request,
    device: &'a Capabilities,
    /// Headers of our own that go ahead of the source.
    first: &'a [&'a str],
}

impl Job<'_> {
    fn is_cuda(&self) -> bool {
        cuda::is_source(&self.path.to_string_lossy())
    }

    fn mentions(&self, word: &str, includes: &[OsString]) -> bool {
        let has_it = |text: &[u8]| String::from_utf8_lossy(text).contains(word);
        let embedded = self.request.headers.iter().map(|header| header.text.as_slice());
        let files = includes.iter().filter(|path| !Path::new(path).starts_with(CLANG_HEADERS));
        embedded.chain([self.text, self.request.options.as_encoded_bytes()]).any(has_it)
            || files.filter(|path| Path::new(path).is_file()).flat_map(std::fs::read).any(|text| has_it(&text))
    }

    fn run(&self, flags: &[&str]) -> Result<Compiled, String> {
        let &Self { text, path, options, request, device, first } = self;
        // This fails only for a directory that is gone, which holds no headers.
        let working_dir = &std::path::absolute(&request.working_dir).unwrap_or_else(|_| "/".into());
        // For a source on its standard input, clang looks for quoted headers in its working directory first.
        // That is an option and not a change of directory, so a source with no headers builds wherever its user is.
        let source_dir = working_dir.join(path.parent().unwrap_or(Path::new("")));
        let own = private_directory().map_err(|error| format!("cannot make a temporary directory: {error}"))?;
        let include_list = own.path().join("included");
        let is_cuda = self.is_cuda();
        own_headers::write(if is_cuda { own_headers::OF_CUDA } else { own_headers::OF_OPENCL_C }, own.path())?;

        let mut clang = for_any_language(options);
        first.iter().for_each(|header| _ = clang.arg("-include").arg(own.path().join(header)));
        let overlay = (!request.headers.is_empty()).then(|| Overlay::new(&request.headers)).transpose();
        let overlay = overlay.map_err(|error| format!("cannot write the embedded headers: {error}"))?;
        let first_dir = overlay.as_ref().map_or(source_dir.clone(), Overlay::root);
        overlay.iter().for_each(|overlay| overlay.add_to(&mut clang, &source_dir));
        for dir in &options.include_dirs {
            clang.arg("-I").arg(working_dir.join(dir));
        }
        clang.args(flags).arg("-header-include-file").arg(&include_list).arg("-working-directory").arg(&first_dir);
        if request.debug.notes {
            clang.args(["-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=."]);
        } else if request.dump.is_none() && !is_cuda {
            clang.arg("-discard-value-names");
        }
        let (clang, prelude) = match is_cuda {
            true => (cuda::command(own.path(), &clang), ""),
            false => (command(options, device, own.path(), &clang), PRELUDE),
        };
        let source = [prelude.as_bytes(), &named_source(text, &path.to_string_lossy())].concat();
        let Output { bitcode, diagnostics } = clang_process::run(&clang, &source, own.path())?;

        let list = match std::fs::read(include_list) {
            // clang may give up before it makes the file.
            Err(_) if bitcode.is_none() => Vec::new(),
            list => list.map_err(|error| format!("cannot read clang's includes: {error}"))?,
        };
        let mut includes = includes(&list, &first_dir);
        includes.retain(|path| !Path::new(path).starts_with(own.path()));
        includes.retain(|path| !overlay.as_ref().is_some_and(|overlay| overlay.holds(path.as_ref())));
        Ok(Compiled { bitcode, diagnostics, includes })
    }
}

fn command(options: &Options, device: &Capabilities, own_headers: &Path, common: &Command) -> Command {
    let mut clang = Command::new(CLANG);
    clang.args(["-cc1", "-triple", "spir64-unknown-unknown", "-x", "cl", "-disable-free", "-ferror-limit", "50"]);
    clang.args(dialect::flags(device, options.language));
    // Declaring built-ins on demand takes a sixth of the time of parsing `opencl-c.h`.
    clang.args(["-finclude-default-header", "-fdeclare-opencl-builtins", "-internal-isystem", CLANG_HEADERS]);
    clang.arg("-internal-isystem").arg(own_headers);
    clang.arg(if options.contract_freely { "-ffp-contract=fast-honor-pragmas" } else { "-ffp-contract=on" });
    clang.args(common.get_args()).args(["-emit-llvm-bc", "-o", "-", "-"]);
    clang
}

/// It only gathers arguments of `-cc1`, for the language's own command.
fn for_any_language(options: &Options) -> Command {
    let mut clang = Command::new(CLANG);
    clang.args(["-fdenormal-fp-math-f32=preserve-sign", "-cl-kernel-arg-info"]);
    // Real kernels pun types through pointers and pass uninitialised values that they never use.
    clang.args(["-relaxed-aliasing", "-no-enable-noundef-analysis", "-fno-builtin"]);
    clang.arg("-fno-strict-float-cast-overflow");
    // At -O0 every function would be marked `optnone`.
    clang.args(["-O2", "-disable-llvm-passes", "-disable-llvm-verifier", "-disable-lifetime-markers"]);
    clang.args(&options.clang_flags);
    clang
}

/// The source behind a `#line` that names it. Applications often count the terminating null in a source's length.
pub fn named_source(text: &[u8], name: &str) -> Vec<u8> {
    // Applications join files, so a byte-order mark may open any line.
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let text = lines.map(|line| line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)).collect::<Vec<_>>().concat();
    let length = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let escape = |c: char| match c {
        '"' | '\\' | '?' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    let name: String = name.chars().map(escape).collect();
    [format!("#line 1 \"{name}\"\n").as_bytes(), &text[..length]].concat()
}

/// clang writes a path on each line, with a backslash before each quote and backslash.
fn includes(list: &[u8], source_dir: &Path) -> Vec<OsString> {
    let unescape = |line: &[u8]| {
        let mut bytes = line.iter().copied();
        let path = std::iter::from_fn(|| bytes.next().and_then(|b| if b == b'\\' { bytes.next() } else { Some(b) }));
        source_dir.join(OsString::from_vec(path.collect())).components().collect::<PathBuf>().into_os_string()
    };
    let mut paths: Vec<_> = list.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).map(unescape).collect();
    paths.sort();
    paths.dedup();
    paths
}
