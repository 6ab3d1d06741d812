//! `cruller compile`: the offline compiler.

use crate::products::beside_us;
use anyhow::{Context, Result, bail};
use cruller_abi::language::Fp64;
use cruller_abi::limits::INPUT_BYTES;
use cruller_abi::options::{Flags, for_intermediate};
use cruller_abi::protocol::{Dump, Input, Request, Response};
use cruller_abi::worker::{self, Worker};
use cruller_abi::{BuildId, DebugFlags, Kernel, Program, binary};
use cruller_cli::output::write;
use cruller_isa::Device;
use std::ffi::OsString;
use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C source, SPIR-V or LLVM bitcode; or CUDA source, if its name ends in .cu
    file: PathBuf,
    /// The GPU to compile for: a name such as skl, or a PCI id such as 0x0a16
    #[arg(long, value_name = "D")]
    device: Device,
    /// OpenCL build options
    #[arg(long, default_value = "", allow_hyphen_values = true, hide_default_value = true)]
    options: OsString,
    /// Where to write [default: the standard output for --emit, and otherwise FILE's name with .bin]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write this stage in place of a program binary
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
    /// Limit --emit, --print-after and --stats to this kernel
    #[arg(long, value_name = "K")]
    kernel: Option<String>,
    /// Print the IR after this pass; an unknown name lists them
    #[arg(long, value_name = "PASS")]
    print_after: Option<String>,
    /// Print a line of JSON for each kernel
    #[arg(long)]
    stats: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Stage {
    /// LLVM IR after the front end's passes, for the whole program
    Llvm,
    /// Cruller's IR before its own passes
    Ir,
    /// Gen assembly
    Asm,
    /// The raw machine code of one kernel
    Isa,
}

#[derive(serde::Serialize)]
struct Stats<'a> {
    kernel: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    alias: Option<&'a str>,
    simd: u32,
    instructions: u32,
    sends: u32,
    spill_bytes: u32,
    moves: u32,
}

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    // As with nvcc. A binary keeps its options, so this holds when it is recompiled.
    let is_cuda = arguments.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cu"));
    if is_cuda && !Flags::of(&arguments.options.to_string_lossy()).relaxes_maths() {
        arguments.options = OsString::from_iter(["-cl-fp32-correctly-rounded-divide-sqrt ".into(), arguments.options]);
    }
    let Arguments { file, output, emit, .. } = &arguments;
    // One byte past the limit is enough for the worker to refuse it.
    let mut text = Vec::new();
    let read = File::open(file).and_then(|file| file.take(INPUT_BYTES as u64 + 1).read_to_end(&mut text));
    read.with_context(|| format!("cannot read {}", file.display()))?;
    let (input, options) = match Input::is_intermediate(&text) {
        true => (Input::Intermediate(text), for_intermediate(&arguments.options.to_string_lossy()).into()),
        false => (Input::Source { text, name: file.into() }, arguments.options.clone()),
    };
    let mut request = Request { options: options.clone(), ..Request::new(input, arguments.device.pci_id()) };
    request.fp64 = Fp64::from_env()?;
    request.debug = debug_flags()?;
    let executable = beside_us(worker::EXECUTABLE)?;
    let worker = Worker::new(&executable);
    let mut build = |dump| {
        request.dump = dump;
        worker.build(&request)
    };

    // A request carries one dump. Dumps are printed even if a later stage fails, since that is when they are needed.
    let stage = match emit {
        Some(Stage::Llvm) => Some(Dump::Llvm),
        Some(Stage::Ir) => Some(Dump::Ir),
        Some(Stage::Asm) => Some(Dump::Asm),
        Some(Stage::Isa) | None => None,
    };
    let mut response = build(arguments.print_after.clone().map(Dump::AfterPass).or(stage.clone()));
    if arguments.print_after.is_some() {
        write(None, dumped(&response, arguments.kernel.as_deref(), ";").as_bytes())?;
        if stage.is_some() && response.result.is_ok() {
            response = build(stage.clone());
        } else {
            response.dump.clear();
        }
    }
    eprint!("{}", response.log);
    let kernels = response.result.as_ref().ok().map(|program| chosen(program, &arguments)).transpose()?;
    if stage.is_some() && (kernels.is_some() || !response.dump.is_empty()) {
        let comment = if *emit == Some(Stage::Asm) { "//" } else { ";" };
        write(output.as_deref(), dumped(&response, arguments.kernel.as_deref(), comment).as_bytes())?;
    }
    let (Ok(program), Some(kernels)) = (&response.result, kernels) else { return Ok(ExitCode::FAILURE) };

    if *emit == Some(Stage::Isa) {
        let [kernel] = kernels[..] else { bail!("--emit isa takes one kernel; {}", offer(program)) };
        if output.is_none() && std::io::stdout().is_terminal() {
            bail!("machine code is not for a terminal; name a file with -o");
        }
        write(output.as_deref(), &kernel.code)?;
    } else if emit.is_none() && (output.is_some() || !arguments.stats && arguments.print_after.is_none()) {
        let build_id = BuildId::of_worker(&executable).context("cannot identify the compiler worker")?;
        let mut default = file.file_stem().unwrap_or_default().to_owned();
        default.push(if file.extension().is_some_and(|extension| extension == "bin") { ".bin.bin" } else { ".bin" });
        let path = output.clone().unwrap_or(default.into());
        write(Some(&path), &binary::encode(program, &options.to_string_lossy(), build_id))?;
    }
    if arguments.stats {
        write(None, kernels.into_iter().map(stats_line).collect::<Result<String>>()?.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn debug_flags() -> Result<DebugFlags> {
    let flags: DebugFlags = std::env::var("CRULLER_DEBUG").unwrap_or_default().parse()?;
    if flags.help {
        DebugFlags::HELP.iter().for_each(|(name, help)| eprintln!("{name:14}{help}"));
    }
    Ok(flags)
}

fn chosen<'p>(program: &'p Program, arguments: &Arguments) -> Result<Vec<&'p Kernel>> {
    let Some(name) = &arguments.kernel else { return Ok(program.kernels.iter().collect()) };
    let kernel = program.kernels.iter().find(|kernel| kernel.signature.answers_to(name));
    Ok(vec![kernel.with_context(|| format!("there is no kernel '{name}'; {}", offer(program)))?])
}

fn offer(program: &Program) -> String {
    let names: Vec<_> = program.kernels.iter().map(|kernel| kernel.signature.name.as_str()).collect();
    if names.is_empty() { "the program has none".to_owned() } else { format!("--kernel takes {}", names.join(", ")) }
}

/// The pieces of a dump that are about the wanted kernel or the whole program.
fn dumped(response: &Response, wanted: Option<&str>, comment: &str) -> String {
    let piece = |(kernel, text): &(Option<String>, String)| match kernel {
        Some(kernel) if wanted.is_some_and(|wanted| wanted != kernel) => String::new(),
        Some(kernel) => format!("{comment} kernel {kernel}\n{}\n", text.trim_end()),
        None => text.clone(),
    };
    response.dump.iter().map(piece).collect()
}

fn stats_line(kernel: &Kernel) -> Result<String> {
    let cruller_abi::KernelStats { instructions, sends, spill_bytes, moves } = kernel.stats;
    let (name, alias) = (&kernel.signature.name, kernel.signature.alias.as_deref());
    let stats = Stats { kernel: name, alias, simd: kernel.simd, instructions, sends, spill_bytes, moves };
    Ok(serde_json::to_string(&stats)? + "\n")
}
