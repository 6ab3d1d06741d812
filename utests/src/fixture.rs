//! What a case is, and what it is given.

use crate::numbers::Type;
use anyhow::{Result, bail, ensure};
use bytemuck::Pod;
use cruller_client::sys::{CL_DEVICE_EXTENSIONS, CL_DEVICE_OPENCL_C_FEATURES, cl_int};
use cruller_client::{Arg, Context, Device, Kernel, NdRange, Program, Queue};
use std::collections::BTreeSet;
use std::fmt::Debug;

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub run: &'static (dyn Fn(&Fixture) -> Result<()> + Sync),
}

impl Case {
    /// One of a family of cases. Its name has the form `family.operation.type`.
    pub fn generated(name: String, run: impl Fn(&Fixture) -> Result<()> + Sync + 'static) -> Self {
        Self { name: name.leak(), run: Box::leak(Box::new(run)) }
    }
}

/// Lists a module's functions as its `CASES`.
macro_rules! cases {
    ($($function:ident),* $(,)?) => {
        pub const CASES: &[$crate::fixture::Case] =
            &[$($crate::fixture::Case { name: stringify!($function), run: &$function }),*];
    };
}

/// The text of a file of `utests/kernels`.
macro_rules! kernels {
    ($file:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $file))
    };
}

pub(crate) use {cases, kernels};

/// The error with which a case says that it does not apply to the device.
#[derive(Debug)]
pub struct Skip(pub &'static str);

impl std::fmt::Display for Skip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Skip {}

/// A new context and an in-order queue.
pub struct Fixture {
    pub queue: Queue,
    pub context: Context,
    /// The extensions and features that the device is taken to lack.
    hidden: Vec<String>,
}

impl Fixture {
    pub fn new(device: Device) -> Result<Self> {
        let context = Context::new(device)?;
        Ok(Self { queue: context.queue(0)?, context, hidden: Vec::new() })
    }

    pub fn without(self, hidden: &[String]) -> Self {
        Self { hidden: hidden.to_vec(), ..self }
    }

    pub fn is_cruller(&self) -> Result<bool> {
        Ok(self.context.device().platform_name()? == "Cruller")
    }

    /// For behaviour that the specification leaves open.
    pub fn require_cruller(&self) -> Result<()> {
        ensure!(self.is_cruller()?, Skip("only Cruller promises this"));
        Ok(())
    }

    /// Whether the device has an extension, or a feature of OpenCL C 3.0 such as `__opencl_c_images`.
    pub fn offers(&self, name: &str) -> Result<bool> {
        if self.hidden.iter().any(|hidden| hidden == name) {
            return Ok(false);
        }
        let device = self.context.device();
        // A `cl_name_version` is a version of 4 bytes and a name of 64. Devices before 3.0 refuse the query.
        let features = device.info(CL_DEVICE_OPENCL_C_FEATURES).map_or(Vec::new(), |info| info.0);
        let is_named = |entry: &[u8]| entry[4..].split(|&byte| byte == 0).next() == Some(name.as_bytes());
        Ok(features.chunks(68).any(is_named) || device.info(CL_DEVICE_EXTENSIONS)?.text().split(' ').any(|e| e == name))
    }

    /// Skips the case unless the device [offers](Self::offers) `name`.
    pub fn require(&self, name: &str) -> Result<()> {
        ensure!(self.offers(name)?, Skip(format!("the device lacks {name}").leak()));
        Ok(())
    }

    pub fn require_all(&self, names: &[&str]) -> Result<()> {
        names.iter().try_for_each(|name| self.require(name))
    }

    pub fn build(&self, source: &str) -> Result<Program> {
        Ok(self.context.build(source, "")?)
    }

    pub fn kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        Ok(self.build(source)?.kernel(name)?)
    }

    /// The pragmas that these types need. Skips the case if the device lacks one of them.
    pub fn enable(&self, types: &[Type]) -> Result<String> {
        let extensions = BTreeSet::from_iter(types.iter().filter_map(|t| t.extension()));
        let pragma = |name| self.require(name).map(|()| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
        extensions.into_iter().map(pragma).collect()
    }

    /// A kernel of a source that is written in terms of macros, and that uses `types`.
    pub fn instantiate(&self, source: &str, types: &[Type], macros: &[(&str, String)], name: &str) -> Result<Kernel> {
        let definitions = macros.iter().map(|(name, text)| format!("#define {name} {text}\n"));
        self.kernel(&format!("{}{}{source}", self.enable(types)?, String::from_iter(definitions)), name)
    }

    /// Runs a kernel whose first argument is a zeroed buffer of `len` results, and returns them.
    pub fn compute<T: Pod, const N: usize>(
        &self,
        kernel: &Kernel,
        len: usize,
        inputs: &[&dyn Arg],
        range: impl Into<NdRange<N>>,
    ) -> Result<Vec<T>> {
        let results = self.context.buffer_from(&vec![T::zeroed(); len])?;
        self.queue.run(kernel, &[&[&results as &dyn Arg], inputs].concat(), range)?;
        Ok(self.queue.read(&results)?)
    }
}

/// The same values in every run.
pub fn random<T: Pod>(seed: u64, len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    fastrand::Rng::with_seed(seed).fill(bytemuck::cast_slice_mut(&mut values));
    values
}

/// Names the first difference.
pub fn expect_equal<T: PartialEq + Debug>(found: &[T], expected: impl IntoIterator<Item = T>) -> Result<()> {
    let expected: Vec<T> = expected.into_iter().collect();
    ensure!(found.len() == expected.len(), "there are {} values, and should be {}", found.len(), expected.len());
    match (0..found.len()).find(|&index| found[index] != expected[index]) {
        Some(index) => bail!("value {index} is {:?}, and should be {:?}", found[index], expected[index]),
        None => Ok(()),
    }
}

#[track_caller]
pub fn expect_error<T>(result: cruller_client::Result<T>, code: cl_int) -> Result<()> {
    let caller = std::panic::Location::caller();
    match result {
        Ok(_) => bail!("the call at {caller} succeeded, and should return {code}"),
        // The driver was never asked, so the case is skipped.
        Err(error) if error.call == cruller_client::OUTSIDE_COMPILER => Err(error.into()),
        Err(error) if error.code != code => bail!("{error} at {caller}, and should return {code}"),
        Err(_) => Ok(()),
    }
}
