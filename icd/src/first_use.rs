//! The self-test that a GPU behind a render node must pass before it is offered.

use crate::settings;
use cruller_runtime::{Device, Error, SelfTest, Step};
use std::fs;
use std::sync::Arc;

/// A real GPU's pass is remembered in the cache until the machine restarts or Cruller changes.
pub fn check(device: &Arc<Device>, is_model: bool) -> Result<(), String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().filter(|_| !is_model);
    let stamp = boot.zip(device.compiler.build_id()).map(|(boot, build)| format!("{build} {boot}"));
    let record = settings::cache_directory().zip(stamp);
    let name = format!("self-test-{:04x}", device.hardware.pci_id());
    if record.as_ref().is_some_and(|(cache, stamp)| fs::read_to_string(cache.join(&name)).is_ok_and(|it| it == *stamp))
    {
        return Ok(());
    }
    let test = SelfTest::new(device.clone());
    let mut steps = Step::ALL.into_iter().filter(|step| step.is_vital());
    let failure = steps.find_map(|step| test.run(step).err().map(|error| (step, error)));
    device.compiler.unload();
    match (failure, record) {
        // The application's own first build then gets a log that names the cause.
        (Some((_, Error::Build(_))), _) | (None, None) => {}
        (Some((step, error)), _) => return Err(format!("its self-test fails at `{}`: {error}", step.name())),
        // Compiling the test has made the directory. Without the record, the test only runs again.
        (None, Some((cache, stamp))) => _ = fs::write(cache.join(name), stamp),
    }
    Ok(())
}
