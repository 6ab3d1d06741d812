//! The half of a measurement that runs as an OpenCL program, under whichever driver its environment names.

use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context as _, Result};
use bytemuck::Pod;
use cruller_client::{Arg, Context, Device, Kernel, NdRange, Queue};
use cruller_sim::Options;
use serde::{Deserialize, Serialize};

use crate::cpu_time;
use crate::workloads::Workload;

/// A launch is repeated until it has been timed this often, or for this long.
const MOST_LAUNCHES: usize = 5;
const MOST_SECONDS: f64 = 1.0;

/// What one launch cost.
#[derive(Debug, Serialize, Deserialize)]
pub struct Launch {
    /// Of the whole process, in the quickest of the launches.
    pub cpu_seconds: f64,
    /// Empty unless the model ran it.
    pub walkers: Vec<Walker>,
}

/// A line of `cruller run --stats`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Walker {
    pub simd: u32,
    pub instructions: u64,
    pub sends: u64,
    pub cycles: u64,
}

pub struct Launcher {
    context: Context,
    queue: Queue,
    kernel: Kernel,
    stats: Option<PathBuf>,
    launch: Option<Launch>,
}

impl Launcher {
    pub fn run(workload: &Workload) -> Result<Launch> {
        let context = Context::new(Device::first()?)?;
        let kernel = context.build(workload.source, "")?.kernel(workload.name)?;
        let stats = env::var_os(Options::STATS_VARIABLE).map(PathBuf::from);
        let mut launcher = Self { queue: context.queue(0)?, context, kernel, stats, launch: None };
        (workload.run)(&mut launcher)?;
        launcher.launch.context("the workload launched nothing")
    }

    /// Times the kernel, whose arguments are an output of `output_len` elements and then the inputs. Returns the output.
    pub fn measure<T: Pod, const N: usize>(
        &mut self,
        output_len: usize,
        inputs: &[&[T]],
        range: NdRange<N>,
    ) -> Result<Vec<T>> {
        let mut buffers = vec![self.context.buffer_from(&vec![T::zeroed(); output_len])?];
        for input in inputs {
            buffers.push(self.context.buffer_from(input)?);
        }
        self.kernel.set_args(&buffers.iter().map(|buffer| buffer as &dyn Arg).collect::<Vec<_>>())?;
        self.queue.finish()?;

        let mut launches: Vec<Launch> = Vec::new();
        while launches.len() < MOST_LAUNCHES && launches.iter().map(|done| done.cpu_seconds).sum::<f64>() < MOST_SECONDS
        {
            launches.push(self.launch_once(range)?);
        }
        self.launch = launches.into_iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
        Ok(self.queue.read(&buffers[0])?)
    }

    fn launch_once<const N: usize>(&self, range: NdRange<N>) -> Result<Launch> {
        // A driver's own copy kernels are walkers too, so only the lines that this launch adds are counted.
        let mut stats = self.stats.as_ref().map(fs::File::open).transpose()?;
        stats.as_mut().map(|file| file.seek(SeekFrom::End(0))).transpose()?;
        let start = cpu_time::of_this_process();
        self.queue.launch(&self.kernel, range, &[])?;
        self.queue.finish()?;
        let cpu_seconds = cpu_time::of_this_process() - start;
        let lines = stats.into_iter().flat_map(|file| BufReader::new(file).lines());
        Ok(Launch { cpu_seconds, walkers: lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect::<Result<_>>()? })
    }
}
