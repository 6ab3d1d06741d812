//! `run-kernels FILE NAME:GROUP_SIZE...` runs random kernels on the first OpenCL device, and writes each one's final
//! memory to stdout. It is a process of its own, so that `cruller run` can choose its driver.

use std::error::Error;
use std::io::Write;

use cruller_client::{Arg, Context, Device, NdRange, Value};
use cruller_tests::generator::launch::{self, BUFFERS, GROUPS, SEED, WIDE};

const USAGE: &str = "usage: run-kernels FILE NAME:GROUP_SIZE...";

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let source = std::fs::read_to_string(arguments.next().ok_or(USAGE)?)?;
    let context = Context::new(Device::first()?)?;
    let (queue, program) = (context.queue(0)?, context.build(&source, "-w")?);
    let initial = launch::initial_memory();
    for argument in arguments {
        let (name, group_size) = argument.split_once(':').ok_or(USAGE)?;
        let group_size: usize = group_size.parse()?;
        let mut rest = &initial[..];
        let contents = BUFFERS.iter().filter_map(|buffer| rest.split_off(..buffer.bytes));
        let buffers = contents.map(|bytes| context.buffer_from(bytes)).collect::<Result<Vec<_>, _>>()?;
        let mut args: Vec<&dyn Arg> = buffers.iter().map(|buffer| buffer as _).collect();
        args.extend([&Value(SEED) as &dyn Arg, &Value(WIDE)]);
        queue.run(&program.kernel(name)?, &args, NdRange::grouped([GROUPS * group_size], [group_size]))?;
        for buffer in &buffers {
            std::io::stdout().write_all(&queue.read(buffer)?)?;
        }
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    run().inspect_err(|error| eprintln!("run-kernels: {error}")).map_or(1, |()| 0).into()
}
