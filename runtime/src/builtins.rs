//! Launches of the driver's own kernels, which are compiled on first use.

use crate::launch::BoundArg;
use crate::{Buffer, Device, Error, Executable, Launch, NdRange, Result, lock};
use cruller_abi::protocol::{Input, Request};
use cruller_kernel_builtins::{Arg, Call};
use std::sync::{Arc, Mutex};

pub(crate) struct Builtins {
    source: &'static str,
    executable: Mutex<Option<Arc<Executable>>>,
}

impl Builtins {
    pub fn new(source: &'static str) -> Self {
        Self { source, executable: Mutex::default() }
    }

    pub fn launches(
        &self,
        device: &Device,
        calls: Vec<Call>,
        source: &Arc<Buffer>,
        destination: &Arc<Buffer>,
    ) -> Result<Vec<Launch>> {
        let executable = self.executable(device)?;
        let bind = |arg| match arg {
            Arg::Source => BoundArg::Buffer(Some(source.clone())),
            Arg::Destination => BoundArg::Buffer(Some(destination.clone())),
            Arg::Value(bytes) => BoundArg::Value(bytes.into()),
        };
        let launch = |call: Call| {
            let kernel = executable.find_kernel(call.kernel).expect("each call names a kernel of the source");
            let global = std::array::from_fn(|axis| call.groups[axis] * call.local[axis]);
            let range = NdRange { dimensions: 3, offset: [0; 3], global, local: call.local };
            let launch =
                Launch::new(device, executable.clone(), kernel, call.args.into_iter().map(bind).collect(), range);
            launch.map(|launch| Launch { is_builtin: true, ..launch })
        };
        calls.into_iter().map(launch).collect()
    }

    fn executable(&self, device: &Device) -> Result<Arc<Executable>> {
        let mut built = lock(&self.executable);
        if let Some(executable) = &*built {
            return Ok(executable.clone());
        }
        let input = Input::Source { text: self.source.into(), name: "transfer.cl".into() };
        let (program, log) = device.compiler.build(Request::new(input, device.hardware.pci_id()));
        let program = program.map_err(|_| Error::Builtins(log))?;
        Ok(built.insert(Executable::place(device, program, String::new())?).clone())
    }
}
