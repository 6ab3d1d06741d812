//! CUDA kernels, from `cruller compile` to their results.

mod command;
mod expressions;
mod language;
mod usual;

use std::fs;
use std::process::Command;

use bytemuck::Pod;
use cruller_client::{Arg, Context, Device, NdRange, Program, Queue};
use cruller_tests::child::{child_on, is_child, run_child};
use cruller_tests::{Finished, Target, binary};

/// The program binary, or the log of a failure.
fn compile(source: &str, device: &str, options: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my k.cu"), source).unwrap();
    let mut command = Command::new(binary("cruller"));
    command.args(["compile", "my k.cu", "--device", device, "--options", options]);
    let output = command.current_dir(&folder).output().unwrap();
    fs::read(folder.path().join("my k.bin")).map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())
}

struct Gpu {
    program: Program,
    queue: Queue,
    context: Context,
}

/// Runs `check` in a child on the model of `device`, with a program that was compiled for `compiled_for`.
fn with_program(source: &str, [compiled_for, device]: [&'static str; 2], check: fn(&Gpu)) -> Option<Finished> {
    if !is_child() {
        return Some(run_child(child_on(Target::cruller(device)).env("CRULLER_MODEL_STRICT", "1")));
    }
    let binary = compile(source, compiled_for, "").unwrap_or_else(|log| panic!("{log}"));
    let context = Context::new(Device::first().unwrap()).unwrap();
    let program = context.program_from_binary(&binary).unwrap();
    program.build("").unwrap();
    check(&Gpu { program, queue: context.queue(0).unwrap(), context });
    None
}

impl Gpu {
    fn buffer<T: Pod>(&self, values: &[T]) -> cruller_client::Buffer<T> {
        self.context.buffer_from(values).unwrap()
    }

    /// Launches `name<<<grid, block>>>`, with a copy of `first` as its first argument, and gives what that becomes.
    fn launch<T: Pod>(&self, name: &str, [grid, block]: [[usize; 2]; 2], first: &[T], rest: &[&dyn Arg]) -> Vec<T> {
        let (kernel, first) = (self.program.kernel(name).unwrap(), self.buffer(first));
        let range = NdRange::grouped([grid[0] * block[0], grid[1] * block[1]], block);
        self.queue.run(&kernel, &[&[&first as &dyn Arg], rest].concat(), range).unwrap();
        self.queue.read(&first).unwrap()
    }

    fn copy_to_symbol<T: Pod>(&self, name: &str, offset: usize, values: &[T]) -> cruller_client::Event {
        let (kernel, buffer) =
            (self.program.kernel(&format!("cudaMemcpyToSymbol_{name}")).unwrap(), self.buffer(values));
        kernel.set_args(&[&buffer]).unwrap();
        self.queue.launch(&kernel, NdRange { offset: [offset], ..[size_of_val(values)].into() }, &[]).unwrap()
    }
}

fn line(grid: usize, block: usize) -> [[usize; 2]; 2] {
    [[grid, 1], [block, 1]]
}
